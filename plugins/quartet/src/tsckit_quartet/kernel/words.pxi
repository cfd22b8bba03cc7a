# Dilated words: each window gives a word of eight bits, and a table counts the words.

cdef enum:
    LETTERS = 8
    WORDS = 1 << LETTERS

cdef float LEAST_DEVIATION = 1e-5


cdef struct WordJob:
    Transform work
    Py_ssize_t tables, widest
    const int32_t *windows  # tables x (channel, points, dilation)
    const float *filters  # tables x widest x LETTERS
    const float *medians  # tables x LETTERS
    float *spelt  # a vector for each window: its word
    int32_t *counts  # WORDS x lanes


cdef inline lanes deviation_of(lanes *window, Py_ssize_t step, Py_ssize_t points) noexcept nogil:
    return larger(root(variance_of(window, step, points)), filled(window, LEAST_DEVIATION))


cdef inline lanes word_of(
    lanes *window, Py_ssize_t step, Py_ssize_t points, const float *filters, const float *medians
) noexcept nogil:
    cdef lanes products[LETTERS]
    cdef lanes deviation = deviation_of(window, step, points), word = filled(window, 0)
    cdef int i
    correlate(window, step, points, filters, LETTERS, LETTERS, products)
    for i in range(LETTERS):
        word = add_if_above(products[i], deviation * medians[i], word, filled(window, 1 << i))
    return word


cdef inline void put_root_counts(
    lanes *spelt, Py_ssize_t windows, int32_t *counts, Table out
) noexcept nogil:
    cdef Py_ssize_t width = lane_count(spelt), t, lane, word
    memset(counts, 0, WORDS * width * sizeof(int32_t))
    for t in range(windows):
        for lane in range(width):
            counts[<int32_t>(<float *>spelt)[t * width + lane] * width + lane] += 1
    for word in range(WORDS):
        for lane in range(width):
            out.values[word * out.pitch + lane] = sqrtf(counts[word * width + lane])


cdef inline void count_words(
    WordJob *job, Py_ssize_t table, lanes *spelt, Table out
) noexcept nogil:
    cdef const int32_t *window = job.windows + 3 * table
    cdef lanes *x = <lanes *>channel_of(&job.work.block, window[0])
    cdef Py_ssize_t points = window[1], dilation = window[2], t
    cdef Py_ssize_t windows = job.work.length - (points - 1) * dilation
    cdef const float *filters = job.filters + table * job.widest * LETTERS
    cdef const float *medians = job.medians + table * LETTERS
    for t in range(windows):
        spelt[t] = word_of(x + t, dilation * lane_count(x), points, filters, medians)
    put_root_counts(spelt, windows, job.counts, out)


cdef inline void run_words(WordJob *job, lanes *like) noexcept nogil:
    cdef Transform *work = &job.work
    cdef Py_ssize_t first = 0, table
    set_width(work, lane_count(like))
    while first < work.cases and not must_stop(&work.watch):
        pack(work, first)
        for table in range(job.tables):
            count_words(job, table, <lanes *>job.spelt, part_of(work.out, WORDS * table, first))
        first += lane_count(like)


def words(
    series, const int32_t[:, ::1] windows, const float[:, :, ::1] filters,
    const float[:, ::1] medians, out, token,
):
    """Write the root of the count of each word of each table."""
    cdef WordJob job
    cdef Scratch scratch = start_transform(&job.work, series, 0, WIDEST, token)
    job.tables, job.widest = filters.shape[0], filters.shape[1]
    job.windows, job.filters, job.medians = &windows[0, 0], &filters[0, 0, 0], &medians[0, 0]
    job.spelt = scratch.floats(job.work.length * WIDEST)
    job.counts = scratch.integers(WORDS * WIDEST)
    job.work.out = table_of(out, WORDS * job.tables, job.work.cases)
    dispatch(&job)
    raise_if_stopped(&job.work.watch)


def scaled_windows(
    const float[::1] values, const Py_ssize_t[::1] starts, Py_ssize_t points, Py_ssize_t dilation
):
    """Points x starts: windows, each divided by its deviation. Give a multiple of four starts."""
    cdef Py_ssize_t count = starts.shape[0], i, point
    windows = np.empty((points, count), np.float32)
    cdef float *gathered = table_of(windows, points, 0).values
    cdef float4 *window
    cdef float4 gain
    with nogil:
        for i in range(count):
            for point in range(points):
                gathered[point * count + i] = values[starts[i] + point * dilation]
        for i in range(count // 4):
            window = <float4 *>gathered + i
            gain = divide(filled(window, 1), deviation_of(window, count, points))
            for point in range(points):
                shifted(window, point * count)[0] = shifted(window, point * count)[0] * gain
    return windows
