"""The per-row loop of the prequential metrics. scoreboard.py owns the arrays and reads them."""

from libc.stdint cimport int32_t, int64_t, uint8_t

cdef enum:
    # Columns of a tally. After them come two per class: its weight as label and as prediction.
    WEIGHT
    CORRECT
    REPEATED  # the label was the latest that had arrived
    MAJOR  # the label was the majority class
    PER_CLASS

FIXED_COLUMNS = PER_CLASS


cdef struct Recent:
    double weight
    int32_t label
    int32_t predicted
    uint8_t repeated
    uint8_t major


cdef struct Tally:
    double* sums
    Py_ssize_t n_classes
    int32_t majority
    double lead  # how much weight may come or go before the majority could change


cdef inline bint is_majority(Tally* tally, int32_t label, double change) noexcept nogil:
    """Call it after every change to the labels' weights."""
    cdef const double* labelled = tally.sums + PER_CLASS
    cdef double top, second = 0
    cdef int32_t c
    tally.lead -= change
    if not tally.lead > 0:
        tally.majority, top = 0, labelled[0]
        for c in range(1, tally.n_classes):
            second = max(second, min(top, labelled[2 * c]))
            tally.majority = c if labelled[2 * c] > top else tally.majority
            top = max(top, labelled[2 * c])
        tally.lead = top * (1 - 1e-9) - second
    return label == tally.majority


cdef inline void count(Tally* tally, const Recent* row, double weight) noexcept nogil:
    cdef double[2] weight_if = [0, weight]  # a look-up, since a branch would often be mispredicted
    tally.sums[PER_CLASS + 2 * row.label] += weight
    if row.predicted >= 0:
        tally.sums[PER_CLASS + 2 * row.predicted + 1] += weight
    tally.sums[<int>WEIGHT] += weight
    tally.sums[<int>CORRECT] += weight_if[row.label == row.predicted]
    tally.sums[<int>REPEATED] += weight_if[row.repeated]
    tally.sums[<int>MAJOR] += weight_if[is_majority(tally, row.label, weight)]


cdef void recount_labels(Tally* window, const Recent* rows, Py_ssize_t size) noexcept nogil:
    """Clears the rounding errors that adding and removing fractional weights leaves."""
    cdef Py_ssize_t i
    for i in range(window.n_classes):
        window.sums[PER_CLASS + 2 * i] = 0
    for i in range(size):
        window.sums[PER_CLASS + 2 * rows[i].label] += rows[i].weight
    window.lead = 0


cdef void merge_chunks(double* chunks, Py_ssize_t size) noexcept nogil:
    """Halves the resolution of the curve, whose entries are (weight, correct weight)."""
    cdef Py_ssize_t i, column
    for i in range(size):
        for column in range(2):
            chunks[2 * i + column] = (
                chunks[4 * i + column] + chunks[4 * i + 2 + column] if 2 * i < size else 0
            )


def score_rows(
    board,
    const int32_t[::1] y,
    const int32_t[::1] predicted,
    const double[::1] weights,
    const int32_t[::1] newest,
):
    """Adds the labelled rows of positive weight to a Scoreboard, which must have their classes."""
    cdef double[:, ::1] tallies = board.tallies, chunks = board.chunks, confusion = board.confusion
    cdef Recent[::1] recent = board.recent
    cdef Py_ssize_t n_classes = (tallies.shape[1] - PER_CLASS) // 2, i, column
    cdef Tally total = Tally(&tallies[0, 0], n_classes, 0, 0)
    cdef Tally window = Tally(&tallies[1, 0], n_classes, 0, 0)
    cdef Tally faded = Tally(&tallies[2, 0], n_classes, 0, 0)
    cdef int64_t scored = board.n_scored, chunk_rows = board.chunk_rows
    cdef Py_ssize_t slot = scored % recent.shape[0], chunk = scored // chunk_rows
    cdef int64_t chunk_end = (chunk + 1) * chunk_rows
    cdef int32_t previous = recent[(scored - 1) % recent.shape[0]].label if scored else 0
    # Rather than fade every sum at every row, each row counts for more than the one before.
    cdef double emphasis = board.emphasis, growth = 1 / board.fading
    cdef bint weighted = weights is not None, delayed = newest is not None
    cdef Recent row
    if (
        predicted.shape[0] != y.shape[0]
        or (weighted and weights.shape[0] != y.shape[0])
        or (delayed and newest.shape[0] != y.shape[0])
    ):
        raise ValueError("the arrays differ in length")
    for i in range(y.shape[0]):
        if delayed:
            previous = newest[i]
        row = Recent(weights[i] if weighted else 1, y[i], predicted[i], y[i] == previous, False)
        if row.label < 0 or not row.weight > 0:
            continue
        if max(row.label, row.predicted) >= n_classes:
            raise ValueError("a class code is out of range")
        count(&total, &row, row.weight)
        emphasis *= growth
        count(&faded, &row, row.weight * emphasis)
        if emphasis > 1e30:
            for column in range(tallies.shape[1]):
                faded.sums[column] /= emphasis
            emphasis, faded.lead = 1, 0

        window.sums[PER_CLASS + 2 * recent[slot].label] -= recent[slot].weight
        window.sums[PER_CLASS + 2 * row.label] += row.weight
        row.major = is_majority(&window, row.label, row.weight + recent[slot].weight)
        recent[slot] = row
        slot += 1
        if slot == recent.shape[0]:
            slot = 0
            if weighted:
                recount_labels(&window, &recent[0], recent.shape[0])

        if confusion.shape[0] == n_classes and row.predicted >= 0:
            confusion[row.label, row.predicted] += row.weight
        chunks[chunk, 0] += row.weight
        chunks[chunk, 1] += row.weight * (row.label == row.predicted)
        previous = row.label
        scored += 1
        if scored == chunk_end:
            chunk += 1
            if chunk == chunks.shape[0]:
                merge_chunks(&chunks[0, 0], chunk)
                chunk, chunk_rows = chunk // 2, chunk_rows * 2
            chunk_end += chunk_rows
    board.n_scored, board.chunk_rows, board.emphasis = scored, chunk_rows, emphasis
