"""The per-row loop of the prequential metrics. scoreboard.py owns the arrays and reads them."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t

from tsckit_native.dispatch cimport LEVEL_BASELINE, avx2_int, baseline_int, cpu_level

cdef enum:
    # Columns of a tally. After them come two per class: its weight as label and as prediction.
    WEIGHT
    CORRECT
    REPEATED  # the label was the latest that had arrived
    MAJOR  # the label was the majority class
    PER_CLASS

FIXED_COLUMNS = PER_CLASS

cdef extern from *:
    """
    typedef double fixed_columns __attribute__((vector_size(32), aligned(8)));
    """
    ctypedef double fixed_columns  # all four, as a vector that stays in a register

# What a row of weight 1 adds to the fixed columns, by correct + 2 * repeated + 4 * major.
cdef double[8][4] HITS = [[1, hits & 1, hits >> 1 & 1, hits >> 2] for hits in range(8)]
# What a label's weight adds to the lead, by whether it is the majority. These are look-ups, since a
# branch would often be mispredicted, with a margin for rounding. Another class's loss is sure to
# widen the lead only if there are two classes, which is the first index.
cdef double[2] GAIN = [-1, 1 - 1e-9]
cdef double[2][2] GAIN_BY_LEAVING = [[0, -1], [1 - 1e-9, -1]]


cdef struct Recent:
    double weight
    int32_t label
    int32_t predicted
    uint8_t repeated
    uint8_t major


cdef struct Tally:
    fixed_columns fixed  # a copy, which is written back at the end
    double* per_class
    Py_ssize_t majority
    double lead  # of the majority over every other class, or less


cdef struct Board:
    # A Scoreboard's arrays and counts.
    double* tallies
    Recent* recent
    double* chunks
    double* confusion  # NULL if there are too many classes
    Py_ssize_t n_classes, n_recent, n_chunks
    int64_t scored, chunk_rows
    # Rather than fade every sum at every row, each row counts for more than the one before.
    double emphasis, growth


cdef struct Rows:
    Py_ssize_t count
    const int32_t* labels
    const int32_t* predicted
    const double* weights  # NULL if all are 1
    const int32_t* newest  # NULL if no label is late


cdef inline Tally open_tally(const Board* board, Py_ssize_t which) noexcept nogil:
    cdef double* sums = board.tallies + which * (PER_CLASS + 2 * board.n_classes)
    return Tally((<fixed_columns*>sums)[0], sums + PER_CLASS, 0, -INFINITY)


cdef inline void close_tally(const Tally* tally) noexcept nogil:
    (<fixed_columns*>(tally.per_class - PER_CLASS))[0] = tally.fixed


cdef inline bint add_label(
    Tally* tally, Py_ssize_t n_classes, Py_ssize_t label, double weight
) noexcept nogil:
    """Returns whether it is then the majority, which is sought only once the lead is used up."""
    cdef double top, second = 0, other
    cdef Py_ssize_t c
    tally.per_class[2 * label] += weight
    tally.lead += weight * GAIN[label == tally.majority]
    if not tally.lead > 0:
        tally.majority, top = 0, tally.per_class[0]
        for c in range(1, n_classes):
            other = tally.per_class[2 * c]
            second = max(second, min(top, other))
            tally.majority = c if other > top else tally.majority
            top = max(top, other)
        tally.lead = top * (1 - 1e-9) - second
    return label == tally.majority


cdef inline void count(
    Tally* tally, Py_ssize_t n_classes, const Recent* row, double weight
) noexcept nogil:
    cdef bint major = add_label(tally, n_classes, row.label, weight)
    cdef size_t hits = (row.label == row.predicted) + 2 * row.repeated + 4 * major
    tally.fixed += (<fixed_columns*>HITS[hits])[0] * weight
    if row.predicted >= 0:
        tally.per_class[2 * row.predicted + 1] += weight


cdef inline void leave_window(Tally* window, bint two_classes, const Recent* row) noexcept nogil:
    window.per_class[2 * row.label] -= row.weight
    window.lead += row.weight * GAIN_BY_LEAVING[two_classes][row.label == window.majority]


cdef void recount_window(const Board* board, double* per_class) noexcept nogil:
    """Clears the rounding errors that adding and removing fractional weights leaves."""
    cdef Py_ssize_t i
    for i in range(board.n_classes):
        per_class[2 * i] = 0
    for i in range(board.n_recent):
        per_class[2 * board.recent[i].label] += board.recent[i].weight


cdef inline void scale_down(Tally* faded, Py_ssize_t n_classes, double factor) noexcept nogil:
    cdef Py_ssize_t column
    for column in range(2 * n_classes):
        faded.per_class[column] *= factor
    faded.fixed, faded.lead = faded.fixed * factor, -INFINITY


cdef void merge_chunks(double* chunks, Py_ssize_t size) noexcept nogil:
    """Halves the resolution of the curve, whose entries are (weight, correct weight)."""
    cdef Py_ssize_t i, column
    for i in range(size):
        for column in range(2):
            chunks[2 * i + column] = (
                chunks[4 * i + column] + chunks[4 * i + 2 + column] if 2 * i < size else 0
            )


cdef inline double weight_at(Rows rows, Py_ssize_t i) noexcept nogil:
    return rows.weights[i] if rows.weights else 1


cdef inline bint is_scored(Rows rows, Py_ssize_t i) noexcept nogil:
    return rows.labels[i] >= 0 and weight_at(rows, i) > 0


cdef inline Py_ssize_t first_for_window(Rows rows, Py_ssize_t size) noexcept nogil:
    """The rows before this one leave no trace in the window, so they need not pass through it.

    Of the last three windows of rows, the first fills it, the second has its sums recounted, and
    the third is what stays.
    """
    cdef Py_ssize_t first = rows.count, wanted = 3 * size
    while first and wanted:
        first -= 1
        wanted -= is_scored(rows, first)
    return first


cdef inline int score(Board* shared, Rows rows) noexcept nogil:
    """Returns -1 at a class code that is out of range."""
    cdef Board board = shared[0]  # a copy that no store through a pointer can change
    cdef Tally total = open_tally(&board, 0), window = open_tally(&board, 1)
    cdef Tally faded = open_tally(&board, 2)
    cdef Py_ssize_t n_classes = board.n_classes, i
    cdef Py_ssize_t slot = board.scored % board.n_recent, chunk = board.scored // board.chunk_rows
    cdef int64_t chunk_end = (chunk + 1) * board.chunk_rows
    cdef int32_t previous = board.recent[(slot or board.n_recent) - 1].label
    cdef Py_ssize_t first_kept = first_for_window(rows, board.n_recent)
    cdef Recent row
    for i in range(rows.count):
        if not is_scored(rows, i):
            continue
        row.weight, row.label, row.predicted = weight_at(rows, i), rows.labels[i], rows.predicted[i]
        if max(row.label, row.predicted) >= n_classes:
            return -1
        row.repeated = row.label == (rows.newest[i] if rows.newest else previous)
        previous = row.label

        count(&total, n_classes, &row, row.weight)
        board.emphasis *= board.growth
        count(&faded, n_classes, &row, row.weight * board.emphasis)
        if board.emphasis > 1e30:
            scale_down(&faded, n_classes, 1 / board.emphasis)
            board.emphasis = 1

        if i >= first_kept:
            leave_window(&window, n_classes == 2, &board.recent[slot])
            row.major = add_label(&window, n_classes, row.label, row.weight)
            board.recent[slot] = row
        slot += 1
        if slot == board.n_recent:
            slot = 0
            if rows.weights and i >= first_kept:
                recount_window(shared, window.per_class)
                window.lead = -INFINITY

        if board.confusion and row.predicted >= 0:
            board.confusion[row.label * n_classes + row.predicted] += row.weight
        board.chunks[2 * chunk] += row.weight
        board.chunks[2 * chunk + 1] += row.weight * HITS[row.label == row.predicted][<int>CORRECT]
        board.scored += 1
        if board.scored == chunk_end:
            chunk += 1
            if chunk == board.n_chunks:
                merge_chunks(board.chunks, chunk)
                chunk, board.chunk_rows = chunk // 2, board.chunk_rows * 2
            chunk_end += board.chunk_rows
    close_tally(&total)
    close_tally(&faded)
    shared[0] = board
    return 0


cdef inline int score_any(Board* board, Rows rows) noexcept nogil:
    """Plain rows get a loop of their own, without the tests and products that they do not need."""
    if not rows.weights and not rows.newest:
        return score(board, Rows(rows.count, rows.labels, rows.predicted, NULL, NULL))
    return score(board, rows)


cdef baseline_int score_baseline(Board* board, Rows rows) noexcept nogil:
    return score_any(board, rows)


cdef avx2_int score_avx2(Board* board, Rows rows) noexcept nogil:
    return score_any(board, rows)


def score_rows(
    scoreboard,
    const int32_t[::1] y,
    const int32_t[::1] predicted,
    const double[::1] weights,
    const int32_t[::1] newest,
):
    """Adds the labelled rows of positive weight to a Scoreboard, which must have their classes."""
    cdef double[:, ::1] tallies = scoreboard.tallies, chunks = scoreboard.chunks
    cdef double[:, ::1] confusion = scoreboard.confusion
    cdef Recent[::1] recent = scoreboard.recent
    cdef Py_ssize_t n_classes = (tallies.shape[1] - PER_CLASS) // 2, n_rows = y.shape[0]
    cdef bint plain_cpu = cpu_level() == LEVEL_BASELINE
    cdef int status
    if (
        predicted.shape[0] != n_rows
        or (weights is not None and weights.shape[0] != n_rows)
        or (newest is not None and newest.shape[0] != n_rows)
    ):
        raise ValueError("the arrays differ in length")
    if not n_rows:
        return
    cdef Board board = Board(
        &tallies[0, 0], &recent[0], &chunks[0, 0], NULL,
        n_classes, recent.shape[0], chunks.shape[0],
        scoreboard.n_scored, scoreboard.chunk_rows, scoreboard.emphasis, 1 / scoreboard.fading,
    )
    if confusion.shape[0] == n_classes:
        board.confusion = &confusion[0, 0]
    cdef Rows rows = Rows(n_rows, &y[0], &predicted[0], NULL, NULL)
    if weights is not None:
        rows.weights = &weights[0]
    if newest is not None:
        rows.newest = &newest[0]
    with nogil:
        status = score_baseline(&board, rows) if plain_cpu else score_avx2(&board, rows)
    if status < 0:
        raise ValueError("a class code is out of range")
    scoreboard.n_scored, scoreboard.chunk_rows = board.scored, board.chunk_rows
    scoreboard.emphasis = board.emphasis
