# Quantiles of intervals. A sorting network sorts every lane at once.

cdef enum:
    POINTS_PER_QUANTILE = 4


cdef struct QuantileJob:
    Transform work
    Py_ssize_t interval_count
    const int32_t *intervals  # interval_count x (channel, start, width)
    float *ordered  # the interval at hand


cdef inline void order_pair(lanes *low, lanes *high) noexcept nogil:
    cdef lanes a = low[0], b = high[0]
    low[0] = smaller(a, b)
    high[0] = larger(a, b)


cdef inline void order_runs(
    lanes *values, Py_ssize_t count, Py_ssize_t start, Py_ssize_t run, Py_ssize_t gap
) noexcept nogil:
    # Orders each value with the one `gap` later, in every second run from `start`.
    cdef Py_ssize_t i = start, done = 0
    while i + gap < count:
        order_pair(values + i, values + i + gap)
        done += 1
        i = start + done + (done & -run)


cdef inline void sort_lanes(lanes *values, Py_ssize_t count) noexcept nogil:
    # Batcher's merge exchange, which takes any count.
    cdef Py_ssize_t top = 1, run, span
    while 2 * top < count:
        top *= 2
    run = top
    while run:
        order_runs(values, count, 0, run, run)
        span = top
        while span > run:
            order_runs(values, count, run, run, span - run)
            span //= 2
        run //= 2


cdef inline lanes value_at(lanes *ordered, Py_ssize_t above, Py_ssize_t below) noexcept nogil:
    # Interpolates at the position above / below.
    cdef Py_ssize_t left = above // below, rest = above % below
    if rest == 0:
        return ordered[left]
    return ordered[left] + (ordered[left + 1] - ordered[left]) * (<float>rest / below)


cdef inline Py_ssize_t put_quantiles(
    lanes *x, Py_ssize_t width, lanes *ordered, Table out
) noexcept nogil:
    # Returns how many. Those of odd index are measured from the mean.
    cdef Py_ssize_t gaps = (width - 1) // POINTS_PER_QUANTILE, i
    cdef lanes mean = filled(x, 0), quantile
    for i in range(width):
        ordered[i] = x[i]
        mean = mean + (x[i] - x[0])
    mean = x[0] + mean * (<float>1 / width)
    sort_lanes(ordered, width)
    if gaps == 0:
        put(out, 0, value_at(ordered, width - 1, 2))
        return 1
    for i in range(gaps + 1):
        quantile = value_at(ordered, i * (width - 1), gaps)
        put(out, i, quantile - mean if i % 2 else quantile)
    return gaps + 1


cdef inline void run_quantiles(QuantileJob *job, lanes *like) noexcept nogil:
    cdef Transform *work = &job.work
    cdef Py_ssize_t first = 0, row, i
    cdef const int32_t *interval
    while first < work.cases:
        pack(work, first)
        row = 0
        for i in range(job.interval_count):
            if stops_at(work, i):
                return
            interval = job.intervals + 3 * i
            row += put_quantiles(
                <lanes *>channel_of(&work.block, interval[0]) + interval[1], interval[2],
                <lanes *>job.ordered, part_of(work.out, row, first),
            )
        first += lane_count(like)


def quantiles(series, const int32_t[:, ::1] intervals, out, token):
    """Write the quantiles of each interval."""
    cdef QuantileJob job
    cdef Scratch scratch = start_transform(&job.work, series, 0, False, token)
    cdef Py_ssize_t rows = 0, i
    job.intervals, job.interval_count = &intervals[0, 0], intervals.shape[0]
    for i in range(job.interval_count):
        rows += 1 + (intervals[i, 2] - 1) // POINTS_PER_QUANTILE
    job.ordered = scratch.floats(job.work.span)
    job.work.out = table_of(out, rows, job.work.cases)
    dispatch(&job, job.work.level)
    raise_if_stopped(&job.work.watch)
