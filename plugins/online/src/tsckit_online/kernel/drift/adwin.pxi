# ADWIN (Bifet and Gavalda, 2007): a window of recent values that drops its older part once that
# differs from the newer. A bucket of level l sums up 2**l values; higher levels are older.

cdef enum:
    FULL_LEVEL = 6  # buckets, at which the two oldest merge
    MAX_LEVELS = 52
    CLOCK = 32  # the values between the learners' looks for a cut

cdef enum Change:
    # Whether a value has caused a cut, and if so how the mean has moved.
    NO_CUT
    FELL
    STAYED
    ROSE


cdef struct Bucket:
    double total
    double squares  # of the deviations from its mean


cdef struct Level:
    Bucket[FULL_LEVEL] buckets  # the oldest first
    Py_ssize_t count


cdef struct Window:
    double width, total, squares
    Level* levels  # none is empty
    int32_t n_levels
    int32_t ticks  # the values added since the last look


cdef inline Window empty_window() noexcept nogil:
    return Window(0, 0, 0, NULL, 0, 0)


cdef void clear_window(Window* window) noexcept nogil:
    free(window.levels)
    window[0] = empty_window()


cdef inline int64_t window_bytes(const Window* window) noexcept nogil:
    """Allows half as much again for the holes that its growth leaves in the heap."""
    return window.n_levels * sizeof(Level) * 3 // 2


cdef inline double mean_of(const Window* window) noexcept nogil:
    return window.total / window.width


cdef inline double oldest_size(const Window* window) noexcept nogil:
    return 1LL << (window.n_levels - 1)


cdef rare_int add_level(Window* window) noexcept nogil:
    cdef void* levels = realloc(window.levels, (window.n_levels + 1) * sizeof(Level))
    if levels == NULL:
        return -1
    window.levels = <Level*>levels
    window.levels[window.n_levels].count = 0
    window.n_levels += 1
    return 0


cdef inline Bucket merge_oldest(Level* level, double size) noexcept nogil:
    """Takes two buckets of that size from a full level."""
    cdef Bucket first = level.buckets[0], second = level.buckets[1]
    cdef double gap = (first.total - second.total) / size
    cdef Py_ssize_t i
    for i in range(FULL_LEVEL - 2):
        level.buckets[i] = level.buckets[i + 2]
    level.count = FULL_LEVEL - 2
    return Bucket(first.total + second.total, first.squares + second.squares + size * gap * gap / 2)


cdef inline int insert_value(Window* window, double x) noexcept nogil:
    cdef Bucket bucket = Bucket(x, 0)
    cdef double size = 1, gap = x - mean_of(window)
    cdef Level* level
    cdef int32_t height = 0
    if window.width:
        window.squares += window.width * gap * gap / (window.width + 1)
    window.width += 1
    window.total += x
    while True:
        if rarely(height == window.n_levels) and add_level(window) < 0:
            return -1
        level = &window.levels[height]
        level.buckets[level.count] = bucket
        level.count += 1
        if level.count < FULL_LEVEL:
            return 0
        bucket = merge_oldest(level, size)
        height, size = height + 1, 2 * size


cdef void drop_oldest(Window* window) noexcept nogil:
    cdef Level* level = &window.levels[window.n_levels - 1]
    cdef Bucket bucket = level.buckets[0]
    cdef double size = oldest_size(window)
    window.width -= size
    window.total -= bucket.total
    cdef double gap = bucket.total / size - mean_of(window)
    window.squares -= bucket.squares + size * window.width * gap * gap / (size + window.width)
    window.squares = max(window.squares, 0.0)  # below 0 by rounding, it would hide every change
    level.count -= 1
    memmove(level.buckets, &level.buckets[1], level.count * sizeof(Bucket))
    window.n_levels -= level.count == 0


cdef inline bint means_differ(
    double older, double n_older, double newer, double n_newer, double variance, double caution
) noexcept nogil:
    """For two parts with those totals. A cheap test that is less strict rules out most."""
    cdef double scaled_gap = older * n_newer - newer * n_older
    cdef double scaled_bound = 2 * variance * caution * (n_older + n_newer) * (n_older * n_newer)
    if not rarely(scaled_gap * scaled_gap > scaled_bound) or n_older <= 6 or n_newer <= 6:
        return False
    cdef double scarcity = 1 / (n_older - 4) + 1 / (n_newer - 4)
    return fabs(older / n_older - newer / n_newer) > (
        sqrt(2 * scarcity * variance * caution) + 2.0 / 3 * caution * scarcity
    )


cdef bint has_cut(const Window* window, double delta) noexcept nogil:
    cdef double caution = log(2 * log(window.width) / delta), size = oldest_size(window)
    cdef double variance = window.squares / window.width
    cdef double older = 0, n_older = 0, newer = window.total
    cdef const Level* level
    cdef Py_ssize_t height, i
    for height in range(window.n_levels - 1, -1, -1):
        level = &window.levels[height]
        for i in range(level.count):
            older, newer = older + level.buckets[i].total, newer - level.buckets[i].total
            n_older += size
            if means_differ(older, n_older, newer, window.width - n_older, variance, caution):
                return True
        size /= 2
    return False


cdef rare_int look_for_cut(Window* window, double delta, double old_mean) noexcept nogil:
    cdef double width = window.width
    window.ticks = 0
    while window.width > 10 and has_cut(window, delta):
        drop_oldest(window)
    if window.width == width:
        return NO_CUT
    return <int>STAYED + (mean_of(window) > old_mean) - (mean_of(window) < old_mean)


cdef inline int add_value(Window* window, double x, double delta, int32_t clock) noexcept nogil:
    """Returns a Change, or -1 if memory is out."""
    cdef double old_mean = mean_of(window)
    if insert_value(window, x) < 0:
        return -1
    window.ticks += 1
    if rarely(window.ticks >= clock):
        return look_for_cut(window, delta, old_mean)
    return NO_CUT
