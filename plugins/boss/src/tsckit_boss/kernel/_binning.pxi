# Learning the breakpoints that turn each feature of a window into one of four letters.

cdef enum:
    FEATURES = 2 * COEFFICIENTS
    COUNT_CHUNK = 32768  # values that a 16-bit counter can count
    SHORT_VECTOR = 32
    SERIES_PER_CHECK = 32

# A feature this close to a breakpoint equals it, and one this close to a rounding boundary is on
# it. Otherwise rounding residue would choose the letters of stepped or whole-number data.
cdef double TIE = 1e-9


cdef struct Breakpoints:
    double of[FEATURES][3]  # feature 2k is Re F_k, and 2k + 1 is Im F_k


cdef struct Pool:
    # The features of the binning windows, in hundredths. Parseval's theorem bounds all but the
    # level by sqrt(window), so they fit 16 bits.
    int16_t *bounded  # [FEATURES][stride]
    double *levels
    Spectra *firsts  # of each block, kept since its slide starts there
    Py_ssize_t count
    Py_ssize_t stride
    int bound


cdef inline Py_ssize_t pool_stride(Py_ssize_t count) noexcept nogil:
    return round_up(count + SHORT_VECTOR, SHORT_VECTOR)


cdef inline void to_hundredths(
    const double *features, Py_ssize_t count, int bound, int16_t *out
) noexcept nogil:
    cdef double shift = bound + 0.5 + 100 * TIE, top = 2 * bound, value
    cdef Py_ssize_t i
    for i in range(count):
        value = 100 * features[i] + shift
        value = value if value > 0 else 0
        out[i] = <int32_t>(value if value < top else top) - bound


cdef inline void pool_window(
    const Transform *f, const Spectra *s, Pool *pool, Py_ssize_t count, lanes *like
) noexcept nogil:
    cdef double features[FEATURES][LANES]
    cdef int16_t rounded[FEATURES][LANES]
    cdef Py_ssize_t first = 2 * f.first, last = 2 * f.last, k, part
    cdef int16_t *out = pool.bounded + pool.count
    cdef lanes scale
    for k in range(f.first, f.last):
        for part in range(parts_of(like)):
            scale = part_of(s.scale, part, like)[0]
            part_of(features[2 * k], part, like)[0] = part_of(s.real[k], part, like)[0] * scale
            scale *= part_of(s.imaginary[k], part, like)[0]
            part_of(features[2 * k + 1], part, like)[0] = scale
    to_hundredths(
        <double *>features + first * LANES, (last - first) * LANES, pool.bound,
        <int16_t *>rounded + first * LANES,
    )
    # All the lanes, used or not: a whole vector is quicker, and the surplus is overwritten.
    for k in range(first, last):
        memcpy(out + k * pool.stride, rounded[k], sizeof(rounded[k]))
    for k in range(f.first, f.last):
        if is_level(k, f.window):
            memcpy(pool.levels + pool.count, features[2 * k], sizeof(features[0]))
    pool.count += count


cdef inline void refine_quartiles(
    const int16_t *values, Py_ssize_t count, int32_t *found, int32_t bit
) noexcept nogil:
    """Settle one more bit of each quartile, by counting the values below a trial."""
    cdef int16_t low = min(found[0] + bit, INT16_MAX), middle = min(found[1] + bit, INT16_MAX)
    cdef int16_t high = min(found[2] + bit, INT16_MAX)
    cdef uint16_t a, b, c
    cdef Py_ssize_t below_low = 0, below_middle = 0, below_high = 0, begin, vectors, i
    for begin from 0 <= begin < count by COUNT_CHUNK:
        a = b = c = 0
        vectors = (min(count - begin, <Py_ssize_t>COUNT_CHUNK) + SHORT_VECTOR - 1) // SHORT_VECTOR
        for i in range(vectors * SHORT_VECTOR):
            a += values[begin + i] < low
            b += values[begin + i] < middle
            c += values[begin + i] < high
        below_low += a
        below_middle += b
        below_high += c
    found[0] += bit * (below_low <= count // 4)
    found[1] += bit * (below_middle <= count // 2)
    found[2] += bit * (below_high <= 3 * count // 4)


cdef inline Py_ssize_t partition(
    double *values, Py_ssize_t begin, Py_ssize_t end, double pivot
) noexcept nogil:
    """Move the values below `pivot` to the front, without a branch, and return their end."""
    cdef Py_ssize_t i, split = begin
    cdef double value
    for i in range(begin, end):
        value = values[i]
        values[i] = values[split]
        values[split] = value
        split += value < pivot
    return split


cdef inline double select(
    double *values, Py_ssize_t begin, Py_ssize_t end, Py_ssize_t rank
) noexcept nogil:
    """Quickselect: put the value of this rank in its sorted place and return it."""
    cdef uint64_t state = 0
    cdef Py_ssize_t split
    cdef double pivot
    while end - begin > 1:
        pivot = values[begin + random_below(&state, end - begin)]
        split = partition(values, begin, end, pivot)
        if split == begin:  # the pivot is the least value: set its equals aside
            split = partition(values, begin, end, nextafter(pivot, INFINITY))
            if rank < split or split == begin:
                return pivot
        if rank < split:
            end = split
        else:
            begin = split
    return values[rank]


cdef inline void level_quartiles(Pool *pool, double *out) noexcept nogil:
    cdef Py_ssize_t count = pool.count, i
    out[1] = select(pool.levels, 0, count, count // 2)
    out[0] = select(pool.levels, 0, count // 2 + 1, count // 4)
    out[2] = select(pool.levels, count // 2, count, 3 * count // 4)
    for i in range(3):
        out[i] = floor(100 * out[i] + 0.5 + 100 * TIE) / 100


cdef inline int pool_quartiles(
    const Transform *f, Pool *pool, Breakpoints *out, Watch *watch
) noexcept nogil:
    cdef int32_t found[FEATURES][3]
    cdef Py_ssize_t feature, i, bit
    memset(out, 0, sizeof(Breakpoints))
    for feature in range(2 * f.first, 2 * f.last):
        for i in range(3):
            found[feature][i] = -pool.bound
        for i in range(SHORT_VECTOR):
            pool.bounded[feature * pool.stride + pool.count + i] = INT16_MAX
    for bit in range(bit_length(2 * pool.bound) - 1, -1, -1):
        for feature in range(2 * max(f.first, 1), 2 * f.last):
            refine_quartiles(
                pool.bounded + feature * pool.stride, pool.count, found[feature], 1 << bit
            )
        if pool.count > COUNT_CHUNK and must_stop(watch):
            return STOPPED
    for feature in range(2 * max(f.first, 1), 2 * f.last):
        for i in range(3):
            out.of[feature][i] = found[feature][i] / 100.0
    for i in range(f.first, f.last):
        if is_level(i, f.window):
            level_quartiles(pool, out.of[2 * i])
    return 0


cdef inline int learn_breakpoints(
    Transform *f, const Cases *cases, Pool *pool, Breakpoints *out, Watch *watch, lanes *like
) noexcept nogil:
    """Multiple coefficient binning: the quartiles of each feature over disjoint windows."""
    cdef Py_ssize_t windows = (f.length + f.window - 1) // f.window, begin, j
    cdef Spectra *s
    pool.count = 0
    pool.stride = pool_stride(cases.count * windows)
    pool.bound = <int>(100 * sqrt(<double>f.window)) + 2
    for begin from 0 <= begin < cases.count by LANES:
        if begin % SERIES_PER_CHECK == 0 and must_stop(watch):
            return STOPPED
        set_block(f, block_at(cases, begin))
        for j in range(windows):
            s = &f.now if j else &pool.firsts[begin // LANES]
            transform_directly(f, s, min(j * f.window, f.length - f.window), like)
            pool_window(f, s, pool, min(<Py_ssize_t>LANES, cases.count - begin), like)
    return pool_quartiles(f, pool, out, watch)
