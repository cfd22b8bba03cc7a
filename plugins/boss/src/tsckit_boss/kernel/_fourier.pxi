# The sliding Fourier transform of a block of series, one series to a vector lane.
#
# Lanes never mix, so a series gets the same numbers whatever else is in its block.

cdef enum:
    LANES = 32  # series in a block
    VECTOR = 8  # lanes in use are padded to a multiple of this
    COEFFICIENTS = 9  # F_0 to F_8 serve 16 letters with or without F_0
    FOLD = 4  # pairs of samples that a direct transform adds in one sweep

# Running sums are recomputed once the spread falls this far below what they have held.
cdef double STALE = 1e-6
# Series are scaled to a magnitude of about 1, so a spread below this is underflow or zero.
cdef double FLAT = 1e-280


cdef struct Twiddle:
    double cosine
    double sine


cdef struct Spectra:
    # One entry a lane, for the current window. Sums are taken about `centre`, a value from the
    # window, so that an offset costs no precision and a flat window gives exact zeros.
    double real[COEFFICIENTS][LANES]
    double imaginary[COEFFICIENTS][LANES]
    double centre[LANES]
    double total[LANES]
    double energy[LANES]
    double peak_energy[LANES]
    double scale[LANES]  # 1 / (sigma sqrt(window))
    double flat_scale[LANES]  # the same with a sigma of 1 in the series' own units
    double change[LANES]  # the sample that enters next, less the one that leaves
    double even[FOLD][LANES]
    double odd[FOLD][LANES]
    int64_t stale[LANES]

    double *block  # [length + 1][LANES]; the last row is zero
    Twiddle *twiddles  # [window / 2 + FOLD][COEFFICIENTS]: the angle 2 pi k t / window
    Py_ssize_t length
    Py_ssize_t window
    Py_ssize_t vectors  # lanes in use / VECTOR
    Py_ssize_t first  # the coefficients wanted are first <= k < last
    Py_ssize_t last


cdef Spectra *take_spectra(Arena *arena, Py_ssize_t length) noexcept nogil:
    cdef Spectra *s = <Spectra *>take(arena, sizeof(Spectra))
    cdef void *block = take(arena, (length + 1) * LANES * sizeof(double))
    cdef void *twiddles = take(arena, (length // 2 + FOLD) * COEFFICIENTS * sizeof(Twiddle))
    if arena.base:
        s.block = <double *>block
        s.twiddles = <Twiddle *>twiddles
        s.length = length
        s.window = 0
        memset(s.block + length * LANES, 0, LANES * sizeof(double))
    return s


cdef inline void set_window(Spectra *s, Py_ssize_t window) noexcept nogil:
    """Tabulate the angles, with exact zeros where the mathematics has them."""
    cdef Py_ssize_t half = window // 2, t, k, phase
    cdef Twiddle *table = s.twiddles
    cdef Twiddle entry
    cdef double angle
    if window == s.window:
        return
    s.window = window
    for t in range(half + 1):
        angle = 2 * M_PI * t / window
        table[t * COEFFICIENTS + 1].cosine = 0 if 4 * t == window else cos(angle)
        table[t * COEFFICIENTS + 1].sine = 0 if 2 * t == window else sin(angle)
    for t in range(half + 1):
        phase = 0
        for k in range(COEFFICIENTS):
            entry = table[min(phase, window - phase) * COEFFICIENTS + 1]
            table[t * COEFFICIENTS + k].cosine = entry.cosine
            table[t * COEFFICIENTS + k].sine = entry.sine if phase <= half else -entry.sine
            phase += t
            phase -= window if phase >= window else 0
    memset(table + (half + 1) * COEFFICIENTS, 0, (FOLD - 1) * COEFFICIENTS * sizeof(Twiddle))


cdef inline double gain_of(const double *series, Py_ssize_t length) noexcept nogil:
    """The power of two that brings a series near 1, so that its squares stay in range."""
    cdef int64_t bits, exponent = 0
    cdef double gain
    cdef Py_ssize_t t
    for t in range(length):
        memcpy(&bits, series + t, sizeof(double))
        exponent = max(exponent, bits >> 52 & 0x7FF)
    bits = (0x7FE - min(exponent, 0x7FD)) << 52
    memcpy(&gain, &bits, sizeof(double))
    return gain


cdef inline void interleave(
    doubles out, const double **series, const double *gains, Py_ssize_t length
) noexcept nogil:
    cdef const double *a = series[0]
    cdef const double *b = series[1]
    cdef const double *c = series[2]
    cdef const double *d = series[3]
    cdef Py_ssize_t t
    for t in range(length):
        out[t * LANES] = a[t] * gains[0]
        out[t * LANES + 1] = b[t] * gains[1]
        out[t * LANES + 2] = c[t] * gains[2]
        out[t * LANES + 3] = d[t] * gains[3]


cdef inline void load_block(Spectra *s, const double **series, Py_ssize_t count) noexcept nogil:
    """Put `count` series in the lanes. Spare lanes repeat the last one."""
    cdef double gains[LANES]
    cdef double root = sqrt(<double>s.window)
    cdef Py_ssize_t lane
    s.vectors = (count + VECTOR - 1) // VECTOR
    for lane in range(s.vectors * VECTOR):
        if lane < count:
            gains[lane] = gain_of(series[lane], s.length)
        else:
            series[lane] = series[count - 1]
            gains[lane] = gains[count - 1]
        s.flat_scale[lane] = 1 / gains[lane] / root
    for lane in range(0, s.vectors * VECTOR, 4):
        interleave(s.block + lane, series + lane, gains + lane, s.length)


cdef inline double spread_of(Spectra *s, Py_ssize_t lane, double per_sample) noexcept nogil:
    return s.energy[lane] - s.total[lane] * s.total[lane] * per_sample


cdef inline double scale_of(double spread, double flat_scale) noexcept nogil:
    cdef double scale = 1 / sqrt(spread if spread > FLAT else FLAT)
    return scale if spread > FLAT else flat_scale


cdef inline void fold_pair(
    Spectra *s, Py_ssize_t row, const_doubles early, const_doubles late,
    Py_ssize_t begin, Py_ssize_t lanes,
) noexcept nogil:
    """Samples t and window - t meet the same cosine and opposite sines: combine them first."""
    cdef Py_ssize_t i
    cdef double a, b
    for i in range(lanes):
        a = early[begin + i] - s.centre[begin + i]
        b = late[begin + i] - s.centre[begin + i]
        s.even[row][begin + i] = a + b
        s.odd[row][begin + i] = b - a
        s.total[begin + i] += a + b
        s.energy[begin + i] += a * a + b * b


cdef inline void add_weighted_rows(
    doubles sums, const_doubles rows, double a, double b, double c, double d, Py_ssize_t lanes
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(lanes):
        sums[i] += (
            (rows[i] * a + rows[LANES + i] * b)
            + (rows[2 * LANES + i] * c + rows[3 * LANES + i] * d)
        )


cdef inline void add_folded(
    Spectra *s, Py_ssize_t k, const Twiddle *at, Py_ssize_t begin, Py_ssize_t lanes
) noexcept nogil:
    cdef Twiddle a = at[0], b = at[COEFFICIENTS]
    cdef Twiddle c = at[2 * COEFFICIENTS], d = at[3 * COEFFICIENTS]
    cdef const double *even = <double *>s.even + begin
    cdef const double *odd = <double *>s.odd + begin
    add_weighted_rows(&s.real[k][begin], even, a.cosine, b.cosine, c.cosine, d.cosine, lanes)
    add_weighted_rows(&s.imaginary[k][begin], odd, a.sine, b.sine, c.sine, d.sine, lanes)


cdef inline void transform_directly(
    Spectra *s, Py_ssize_t start, Py_ssize_t begin, Py_ssize_t lanes
) noexcept nogil:
    """Compute the window at `start` from its samples, for `lanes` lanes from `begin`."""
    cdef Py_ssize_t window = s.window, half = s.window // 2, t, row, k, i, lane
    cdef const double *samples = s.block + start * LANES
    for i in range(lanes):
        s.centre[begin + i] = samples[begin + i]
        s.total[begin + i] = s.energy[begin + i] = 0
    for k in range(s.first, s.last):
        for i in range(lanes):
            s.real[k][begin + i] = s.imaginary[k][begin + i] = 0
    for t from 1 <= t < half + 1 by FOLD:
        for row in range(FOLD):
            # Sample 0 is the centre, so it stands in for a sample that does not exist.
            fold_pair(
                s, row,
                samples + (t + row if t + row <= half else 0) * LANES,
                samples + (window - t - row if 2 * (t + row) < window else 0) * LANES,
                begin, lanes,
            )
        for k in range(max(s.first, 1), s.last):
            add_folded(s, k, s.twiddles + t * COEFFICIENTS + k, begin, lanes)
    for k in range(s.first, s.last):
        if is_level(k, window):
            for i in range(lanes):
                s.real[k][begin + i] = s.total[begin + i] + window * s.centre[begin + i]
    for i in range(lanes):
        lane = begin + i
        s.peak_energy[lane] = s.energy[lane]
        s.scale[lane] = scale_of(spread_of(s, lane, 1.0 / window), s.flat_scale[lane])


cdef inline bint is_level(Py_ssize_t k, Py_ssize_t window) noexcept nogil:
    """Whether F_k is the window's sum: F_0, and its aliases in a very short window."""
    return k == 0 or (k >= window and k % window == 0)


cdef inline void note_change(
    Spectra *s, const_doubles leaving, const_doubles entering
) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(s.vectors * VECTOR):
        s.change[lane] = entering[lane] - leaving[lane]


cdef inline bint slide_scales(
    Spectra *s, const_doubles leaving, const_doubles entering
) noexcept nogil:
    """Move the running sums one step, and tell whether any lane has lost its precision."""
    cdef double per_sample = 1.0 / s.window, old, new, spread, peak
    cdef int64_t stale, any_stale = 0
    cdef Py_ssize_t lane
    for lane in range(s.vectors * VECTOR):
        old = leaving[lane] - s.centre[lane]
        new = entering[lane] - s.centre[lane]
        s.total[lane] += new - old
        s.energy[lane] += new * new - old * old
        peak = max(s.energy[lane], s.peak_energy[lane])
        spread = spread_of(s, lane, per_sample)
        stale = 1 if spread + FLAT < STALE * peak else 0
        s.peak_energy[lane] = peak
        s.scale[lane] = scale_of(spread, s.flat_scale[lane])
        s.stale[lane] = stale
        any_stale |= stale
    return any_stale != 0


cdef inline void arrive_at(Spectra *s, Py_ssize_t start) noexcept nogil:
    """Complete a step to `start`, once the coefficients have been rotated."""
    cdef const double *leaving = s.block + (start - 1) * LANES
    cdef Py_ssize_t lane
    if slide_scales(s, leaving, leaving + s.window * LANES):
        for lane in range(s.vectors * VECTOR):
            if s.stale[lane]:
                transform_directly(s, start, lane, 1)
