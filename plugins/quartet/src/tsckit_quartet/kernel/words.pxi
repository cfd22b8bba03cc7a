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
    float *spelt  # each window's word, laid out as the block is
    float *counts  # WORDS x the block's width


cdef inline lanes deviation_of(lanes *window, Py_ssize_t step, Py_ssize_t points) noexcept nogil:
    return larger(root(variance_of(window, step, points)), filled(window, LEAST_DEVIATION))


cdef inline lanes word_of(
    lanes *window, Py_ssize_t step, Py_ssize_t points, const float *filters, const float *medians
) noexcept nogil:
    cdef lanes products[LETTERS]
    cdef lanes deviation = deviation_of(window, step, points), word = filled(window, 0)
    cdef int i
    correlate(window, 1, step, points, filters, LETTERS, LETTERS, products)
    for i in range(LETTERS):
        word = add_if_above(products[i], deviation * medians[i], word, filled(window, 1 << i))
    return word


cdef inline void put_root_counts(
    Block *block, lanes *spelt, Py_ssize_t windows, float *counts, Table out
) noexcept nogil:
    cdef Py_ssize_t width = lane_count(spelt), t, lane, word
    memset(counts, 0, WORDS * block.width * sizeof(float))
    if block.width == 1:
        for t in range(windows):
            counts[<int32_t>(<float *>spelt)[t]] += 1
        for word in range(WORDS):
            out.values[word * out.pitch] = sqrtf(counts[word])
        return
    for t in range(windows):
        for lane in range(width):
            counts[<int32_t>(<float *>spelt)[t * width + lane] * width + lane] += 1
    for word in range(WORDS):
        put(out, word, <lanes>root((<lanes *>counts)[word]))


cdef inline void count_words(
    WordJob *job, Py_ssize_t table, lanes *spelt, Table out
) noexcept nogil:
    cdef Block *block = &job.work.block
    cdef const int32_t *window = job.windows + 3 * table
    cdef lanes *x = <lanes *>channel_of(block, window[0])
    cdef Py_ssize_t points = window[1], dilation = window[2], step = dilation * block.width, i
    cdef Py_ssize_t windows = job.work.length - (points - 1) * dilation
    cdef const float *filters = job.filters + table * job.widest * LETTERS
    cdef const float *medians = job.medians + table * LETTERS
    for i in range(vectors_for(x, block, windows)):
        spelt[i] = word_of(x + i, step, points, filters, medians)
    put_root_counts(block, spelt, windows, job.counts, out)


cdef inline void run_words(WordJob *job, lanes *like) noexcept nogil:
    cdef Transform *work = &job.work
    cdef Py_ssize_t first = 0, table
    while first < work.cases:
        pack(work, first)
        for table in range(job.tables):
            if stops_at(work, table):
                return
            count_words(job, table, <lanes *>job.spelt, part_of(work.out, WORDS * table, first))
        first += lane_count(like)


def words(
    series, const int32_t[:, ::1] windows, const float[:, :, ::1] filters,
    const float[:, ::1] medians, out, token,
):
    """Write the root of the count of each word of each table."""
    cdef WordJob job
    cdef Scratch scratch = start_transform(&job.work, series, 0, len(series) == 1, token)
    job.tables, job.widest = filters.shape[0], filters.shape[1]
    job.windows, job.filters, job.medians = &windows[0, 0], &filters[0, 0, 0], &medians[0, 0]
    job.spelt = scratch.floats(job.work.span)
    job.counts = scratch.floats(WORDS * job.work.block.width)
    job.work.out = table_of(out, WORDS * job.tables, job.work.cases)
    dispatch(&job, job.work.level)
    raise_if_stopped(&job.work.watch)


def scaled_windows(
    const float[::1] values, const Py_ssize_t[::1] starts, Py_ssize_t points, Py_ssize_t dilation
):
    """Points x starts: windows, each divided by its deviation. Give a multiple of four starts."""
    cdef Py_ssize_t count = starts.shape[0], i, point
    cdef Py_ssize_t pitch = count + WIDEST  # so that a window is not all in one set of the cache
    windows = np.empty((points, pitch), np.float32)
    cdef float *gathered = table_of(windows, points, 0).values
    cdef float4 *window
    cdef float4 gain
    with nogil:
        for point in range(points):
            for i in range(count):
                gathered[point * pitch + i] = values[starts[i] + point * dilation]
        for i in range(count // 4):
            window = <float4 *>gathered + i
            gain = divide(filled(window, 1), deviation_of(window, pitch, points))
            for point in range(points):
                shifted(window, point * pitch)[0] = shifted(window, point * pitch)[0] * gain
    return windows[:, :count]
