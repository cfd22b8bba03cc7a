# The Fourier transform of a window of a block, and the sums that give its standard deviation.

cdef enum:
    COEFFICIENTS = 9  # F_0 to F_8 serve 16 letters with or without F_0
    FOLD = 4  # pairs of samples that a direct transform adds in one sweep

# Series are scaled to a magnitude of about 1, so a spread below this is underflow or zero.
cdef double FLAT = 1e-280


cdef struct Twiddle:
    double cosine
    double sine


cdef struct Spectra:
    # Rows of LANES doubles, for one window. Sums are taken about `centre`, a value from the
    # window, so that an offset costs no precision and a flat window gives exact zeros.
    double real[COEFFICIENTS][LANES]
    double imaginary[COEFFICIENTS][LANES]
    double centre[LANES]
    double total[LANES]
    double energy[LANES]
    double peak_energy[LANES]
    double scale[LANES]  # 1 / (sigma sqrt(window))


cdef struct Transform:
    Spectra now
    double flat_scale[LANES]  # the scale for a sigma of 1 in the series' own units
    # What a slide leaves for each of its windows: see _sliding.pxi.
    uint32_t hundredths[COEFFICIENTS][STRIDE][LANES]
    double levels[STRIDE][LANES]
    const double *block
    Twiddle *twiddles  # [window / 2 + FOLD][COEFFICIENTS]: the angle 2 pi k t / window
    Py_ssize_t length
    Py_ssize_t window
    Py_ssize_t first  # the coefficients wanted are first <= k < last
    Py_ssize_t last


cdef Transform *take_transform(Arena *arena, Py_ssize_t length) noexcept nogil:
    cdef Transform *f = <Transform *>take(arena, sizeof(Transform))
    cdef void *twiddles = take(arena, (length // 2 + FOLD) * COEFFICIENTS * sizeof(Twiddle))
    if arena.base:
        f.twiddles, f.length, f.window = <Twiddle *>twiddles, length, 0
    return f


cdef inline Py_ssize_t positions_of(const Transform *f) noexcept nogil:
    return f.length - f.window + 1


cdef inline void set_window(Transform *f, Py_ssize_t window) noexcept nogil:
    """Tabulate the angles, with exact zeros where the mathematics has them."""
    cdef Py_ssize_t half = window // 2, t, k, phase
    cdef Twiddle *table = f.twiddles
    cdef Twiddle entry
    cdef double angle
    if window == f.window:
        return
    f.window = window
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


cdef inline void set_block(Transform *f, const double *block) noexcept nogil:
    cdef double root = sqrt(<double>f.window)
    cdef Py_ssize_t lane
    f.block = block
    for lane in range(LANES):
        f.flat_scale[lane] = block[(f.length + 1) * LANES + lane] / root


cdef inline bint is_level(Py_ssize_t k, Py_ssize_t window) noexcept nogil:
    """Whether F_k is the window's sum: F_0, and its aliases in a very short window."""
    return k == 0 or (k >= window and k % window == 0)


cdef inline void set_scale(lanes *scale, lanes *spread, const lanes *flat_scale) noexcept nogil:
    cdef lanes flat = filled(scale[0], FLAT)
    cdef lanes usual = inverse_root(larger(spread[0], flat))
    scale[0] = if_above(spread[0], flat, usual, flat_scale[0])


cdef inline void add_folded(
    Spectra *s, Py_ssize_t k, const lanes *evens, const lanes *odds, const Twiddle *at
) noexcept nogil:
    """`evens` and `odds` are [part][FOLD]."""
    cdef Twiddle a = at[0], b = at[COEFFICIENTS], c = at[2 * COEFFICIENTS], d = at[3 * COEFFICIENTS]
    cdef lanes *like = NULL
    cdef const lanes *x
    cdef Py_ssize_t part
    for part in range(parts_of(like)):
        x = evens + part * FOLD
        part_of(s.real[k], part, like)[0] += (
            (x[0] * a.cosine + x[1] * b.cosine) + (x[2] * c.cosine + x[3] * d.cosine)
        )
        x = odds + part * FOLD
        part_of(s.imaginary[k], part, like)[0] += (
            (x[0] * a.sine + x[1] * b.sine) + (x[2] * c.sine + x[3] * d.sine)
        )


cdef inline void start_sums(
    const Transform *f, Spectra *s, Py_ssize_t part, lanes *centre, lanes *total, lanes *energy
) noexcept nogil:
    cdef lanes spread = energy[0] - total[0] * total[0] * (1.0 / f.window)
    cdef Py_ssize_t k
    for k from 0 <= k < f.last by f.window:  # a slide keeps the level in F_0, wanted or not
        part_of(s.real[k], part, total)[0] = total[0] + <double>f.window * centre[0]
    part_of(s.centre, part, total)[0] = centre[0]
    part_of(s.total, part, total)[0] = total[0]
    part_of(s.energy, part, total)[0] = energy[0]
    part_of(s.peak_energy, part, total)[0] = energy[0]
    set_scale(part_of(s.scale, part, total), &spread, part_of(f.flat_scale, part, total))


cdef inline void transform_directly(
    const Transform *f, Spectra *s, Py_ssize_t start, lanes *like
) noexcept nogil:
    """Compute the window at `start` from its samples.

    Samples t and window - t meet the same cosine and opposite sines, so they are added first.
    """
    cdef Py_ssize_t window = f.window, half = f.window // 2, last = f.last
    cdef Py_ssize_t t, row, k, early, late, part
    cdef const double *samples = f.block + start * LANES
    cdef const Twiddle *twiddles = f.twiddles
    cdef lanes a, b
    cdef lanes centre[MOST_PARTS]
    cdef lanes total[MOST_PARTS]
    cdef lanes energy[MOST_PARTS]
    cdef lanes evens[MOST_PARTS * FOLD]
    cdef lanes odds[MOST_PARTS * FOLD]
    for part in range(parts_of(like)):
        centre[part] = part_of(samples, part, like)[0]
        total[part] = filled(like[0], 0)
        energy[part] = total[part]
        for k in range(COEFFICIENTS):
            part_of(s.real[k], part, like)[0] = total[part]
            part_of(s.imaginary[k], part, like)[0] = total[part]
    for t from 1 <= t < half + 1 by FOLD:
        for row in range(FOLD):
            # Sample 0 is the centre, so it stands in for a sample that does not exist.
            early = t + row if t + row <= half else 0
            late = window - t - row if 2 * (t + row) < window else 0
            for part in range(parts_of(like)):
                a = part_of(samples + early * LANES, part, like)[0] - centre[part]
                b = part_of(samples + late * LANES, part, like)[0] - centre[part]
                evens[part * FOLD + row] = a + b
                odds[part * FOLD + row] = b - a
                total[part] += a + b
                energy[part] += a * a + b * b
        for k in range(1, last):
            add_folded(s, k, &evens[0], &odds[0], twiddles + t * COEFFICIENTS + k)
    for part in range(parts_of(like)):
        start_sums(f, s, part, &centre[part], &total[part], &energy[part])
