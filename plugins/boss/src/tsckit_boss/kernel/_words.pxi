# From series to words: learning the breakpoints, then spelling every window.
#
# A "long word" holds the 18 letters of F_0 to F_8 in its top 36 bits, first letter highest, and
# the number of its series in the rest. Every member's word is a run of those letters.

cdef enum:
    SERIES_BITS = 28
    FEATURES = 2 * COEFFICIENTS
    COUNT_CHUNK = 32768  # values that a 16-bit counter can count
    SHORT_VECTOR = 32

# A feature this close to a breakpoint equals it, and one this close to a rounding boundary is on
# it. Otherwise rounding residue would choose the letters of stepped or whole-number data.
cdef double TIE = 1e-9


cdef struct Breakpoints:
    double of[FEATURES][3]  # feature 2k is Re F_k, and 2k + 1 is Im F_k


cdef struct Cases:
    # Some series of one channel: series i starts at values + rows[i] * stride.
    const double *values
    const int32_t *rows
    Py_ssize_t stride
    Py_ssize_t count


cdef struct Pool:
    # The features of the binning windows, in hundredths. Parseval's theorem bounds all but the
    # level by sqrt(window), so with an offset they fit 16 bits.
    uint16_t *bounded  # [FEATURES][stride]
    double *levels
    Py_ssize_t count
    Py_ssize_t stride
    int offset


cdef inline Py_ssize_t pool_stride(Py_ssize_t count) noexcept nogil:
    return round_up(count + LANES, SHORT_VECTOR)


cdef inline Py_ssize_t load_cases(Spectra *s, const Cases *cases, Py_ssize_t begin) noexcept nogil:
    cdef const double *series[LANES]
    cdef Py_ssize_t count = min(<Py_ssize_t>LANES, cases.count - begin), lane
    for lane in range(count):
        series[lane] = cases.values + cases.rows[begin + lane] * cases.stride
    load_block(s, series, count)
    return count


cdef inline void pool_feature(
    uint16_t *out, const double *values, const double *scale, Py_ssize_t lanes, int offset
) noexcept nogil:
    cdef double shift = offset + 0.5 + 100 * TIE, top = 2 * offset, value
    cdef Py_ssize_t lane
    for lane in range(lanes):
        value = 100 * (values[lane] * scale[lane]) + shift
        value = value if value > 0 else 0
        out[lane] = <uint16_t><int32_t>(value if value < top else top)


cdef inline void pool_window(Spectra *s, Pool *pool, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t k, lane
    cdef uint16_t *out
    for k in range(s.first, s.last):
        out = pool.bounded + 2 * k * pool.stride + pool.count
        # All the lanes, used or not: a whole vector is quicker, and the surplus is overwritten.
        pool_feature(out, s.real[k], s.scale, LANES, pool.offset)
        pool_feature(out + pool.stride, s.imaginary[k], s.scale, LANES, pool.offset)
        if is_level(k, s.window):
            for lane in range(count):
                pool.levels[pool.count + lane] = s.real[k][lane] * s.scale[lane]
    pool.count += count


cdef inline void refine_quartiles(
    const uint16_t *values, Py_ssize_t count, uint16_t *found, uint16_t bit
) noexcept nogil:
    """Settle one more bit of each quartile, by counting the values below a trial."""
    cdef uint16_t low = found[0] | bit, middle = found[1] | bit, high = found[2] | bit, a, b, c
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
    found[0] |= bit * (below_low <= count // 4)
    found[1] |= bit * (below_middle <= count // 2)
    found[2] |= bit * (below_high <= 3 * count // 4)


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
    Spectra *s, Pool *pool, Breakpoints *out, Watch *watch
) noexcept nogil:
    cdef uint16_t found[FEATURES][3]
    cdef Py_ssize_t feature, i, bit
    memset(found, 0, sizeof(found))
    memset(out, 0, sizeof(Breakpoints))
    for feature in range(2 * s.first, 2 * s.last):
        memset(pool.bounded + feature * pool.stride + pool.count, 0xFF, 2 * SHORT_VECTOR)
    for bit in range(bit_length(2 * pool.offset) - 1, -1, -1):
        for feature in range(2 * max(s.first, 1), 2 * s.last):
            refine_quartiles(
                pool.bounded + feature * pool.stride, pool.count, found[feature], 1 << bit
            )
        if pool.count > COUNT_CHUNK and must_stop(watch):
            return STOPPED
    for feature in range(2 * max(s.first, 1), 2 * s.last):
        for i in range(3):
            out.of[feature][i] = (found[feature][i] - pool.offset) / 100.0
    for i in range(s.first, s.last):
        if is_level(i, s.window):
            level_quartiles(pool, out.of[2 * i])
    return 0


cdef inline int learn_breakpoints(
    Spectra *s, const Cases *cases, Pool *pool, Breakpoints *out, Watch *watch
) noexcept nogil:
    """Multiple coefficient binning: the quartiles of each feature over disjoint windows."""
    cdef Py_ssize_t windows = (s.length + s.window - 1) // s.window, begin, count, j
    pool.count = 0
    pool.stride = pool_stride(cases.count * windows)
    pool.offset = <int>(100 * sqrt(<double>s.window)) + 2
    for begin from 0 <= begin < cases.count by LANES:
        if must_stop(watch):
            return STOPPED
        count = load_cases(s, cases, begin)
        for j in range(windows):
            transform_directly(s, min(j * s.window, s.length - s.window), 0, s.vectors * VECTOR)
            pool_window(s, pool, count)
    return pool_quartiles(s, pool, out, watch)


cdef inline void spell_and_rotate(
    Spectra *s, Py_ssize_t k, const Breakpoints *limits, uint64s words
) noexcept nogil:
    """Add the two letters of F_k to each lane's word, then move F_k on to the next window."""
    cdef double r0 = limits.of[2 * k][0], r1 = limits.of[2 * k][1], r2 = limits.of[2 * k][2]
    cdef double i0 = limits.of[2 * k + 1][0], i1 = limits.of[2 * k + 1][1]
    cdef double i2 = limits.of[2 * k + 1][2], real, imaginary, feature
    cdef Twiddle turn = s.twiddles[COEFFICIENTS + k]
    cdef uint64_t second = (<uint64_t>1) << (60 - 4 * k), first = second << 2, word
    cdef Py_ssize_t lane
    for lane in range(s.vectors * VECTOR):
        real = s.real[k][lane]
        imaginary = s.imaginary[k][lane]
        word = words[lane]
        feature = real * s.scale[lane]
        word += first if feature > r0 else 0
        word += first if feature > r1 else 0
        word += first if feature > r2 else 0
        feature = imaginary * s.scale[lane]
        word += second if feature > i0 else 0
        word += second if feature > i1 else 0
        word += second if feature > i2 else 0
        words[lane] = word
        real += s.change[lane]
        s.real[k][lane] = real * turn.cosine - imaginary * turn.sine
        s.imaginary[k][lane] = real * turn.sine + imaginary * turn.cosine


cdef inline void spell_block(
    Spectra *s, const Breakpoints *breakpoints, Py_ssize_t first_series, Py_ssize_t count,
    uint64_t *out, Py_ssize_t *ends, bint keep_repeats,
) noexcept nogil:
    """Write lane i's long words from out[i * positions] up to out[ends[i]], one for each run."""
    cdef Py_ssize_t positions = s.length - s.window + 1, start, k, lane
    cdef uint64_t words[LANES]
    cdef uint64_t previous[LANES]
    cdef Py_ssize_t cursors[LANES]
    cdef uint64_t disguise = <uint64_t>keep_repeats  # a changed series number never repeats
    cdef Breakpoints limits
    for k in range(FEATURES):
        for lane in range(3):
            limits.of[k][lane] = breakpoints.of[k][lane] + TIE
    for lane in range(LANES):
        cursors[lane] = lane * positions
        previous[lane] = ~(<uint64_t>(first_series + lane))
    transform_directly(s, 0, 0, s.vectors * VECTOR)
    for start in range(positions):
        if start:
            arrive_at(s, start)
        note_change(s, s.block + start * LANES, s.block + (start + s.window) * LANES)
        for lane in range(s.vectors * VECTOR):
            words[lane] = first_series + lane
        for k in range(s.first, s.last):
            spell_and_rotate(s, k, &limits, words)
        for lane in range(count):
            out[cursors[lane]] = words[lane]
        for lane in range(s.vectors * VECTOR):
            cursors[lane] += 1 if words[lane] != previous[lane] else 0
            previous[lane] = words[lane] ^ disguise
    memcpy(ends, cursors, sizeof(cursors))


cdef inline int spell_cases(
    Spectra *s, const Cases *cases, const Breakpoints *breakpoints, bint keep_repeats,
    uint64_t *words, uint32_t *starts, Watch *watch,
) noexcept nogil:
    """Write the long words of series i to words[starts[i]:starts[i + 1]]."""
    cdef Py_ssize_t positions = s.length - s.window + 1, begin, count, lane, size
    cdef Py_ssize_t ends[LANES]
    cdef uint64_t *out
    starts[0] = 0
    for begin from 0 <= begin < cases.count by LANES:
        if must_stop(watch):
            return STOPPED
        count = load_cases(s, cases, begin)
        out = words + starts[begin]
        spell_block(s, breakpoints, begin, count, out, ends, keep_repeats)
        for lane in range(count):
            size = ends[lane] - lane * positions
            memmove(words + starts[begin + lane], out + lane * positions, size * sizeof(uint64_t))
            starts[begin + lane + 1] = starts[begin + lane] + size
    return 0


cdef inline uint64_t cut_word(uint64_t long_word, int word_length, bint norm) noexcept nogil:
    return long_word << <uint64_t>(4 * norm) >> <uint64_t>(64 - 2 * word_length)
