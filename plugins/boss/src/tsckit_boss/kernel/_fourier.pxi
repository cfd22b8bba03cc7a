# The Fourier transform of a window of a block, and the sums that give its standard deviation.

cdef enum:
    COEFFICIENTS = 9  # F_0 to F_8 serve 16 letters with or without F_0
    FOLD = 4  # pairs of samples that a direct transform adds in one sweep
    MOST_STEPS = 64  # that the window slides at a time

# Running sums are recomputed once the spread falls this far below what they have held.
cdef double STALE = 1e-6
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
    # For each window of a slide: its scale, and the sample that enters next less that which leaves.
    double scales[MOST_STEPS][LANES]
    double changes[MOST_STEPS][LANES]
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
    lanes *real, lanes *imaginary, const lanes *even, const lanes *odd, const Twiddle *at
) noexcept nogil:
    cdef const Twiddle *a = at
    cdef const Twiddle *b = at + COEFFICIENTS
    cdef const Twiddle *c = at + 2 * COEFFICIENTS
    cdef const Twiddle *d = at + 3 * COEFFICIENTS
    real[0] += (even[0] * a.cosine + even[1] * b.cosine) + (even[2] * c.cosine + even[3] * d.cosine)
    imaginary[0] += (odd[0] * a.sine + odd[1] * b.sine) + (odd[2] * c.sine + odd[3] * d.sine)


cdef inline void transform_part(
    const Transform *f, Spectra *s, Py_ssize_t start, Py_ssize_t part, lanes *like
) noexcept nogil:
    """Samples t and window - t meet the same cosine and opposite sines, so they are added first."""
    cdef Py_ssize_t window = f.window, half = f.window // 2, first = f.first, last = f.last
    cdef Py_ssize_t t, row, k, early, late
    cdef const double *samples = f.block + start * LANES
    cdef const Twiddle *twiddles = f.twiddles
    cdef lanes centre = part_of(samples, part, like)[0], zero = filled(like[0], 0)
    cdef lanes total = zero, energy = zero, a, b, spread
    cdef lanes even[FOLD]
    cdef lanes odd[FOLD]
    for k in range(first, last):
        part_of(s.real[k], part, like)[0] = zero
        part_of(s.imaginary[k], part, like)[0] = zero
    for t from 1 <= t < half + 1 by FOLD:
        for row in range(FOLD):
            # Sample 0 is the centre, so it stands in for a sample that does not exist.
            early = t + row if t + row <= half else 0
            late = window - t - row if 2 * (t + row) < window else 0
            a = part_of(samples + early * LANES, part, like)[0] - centre
            b = part_of(samples + late * LANES, part, like)[0] - centre
            even[row] = a + b
            odd[row] = b - a
            total += a + b
            energy += a * a + b * b
        for k in range(max(first, 1), last):
            add_folded(
                part_of(s.real[k], part, like), part_of(s.imaginary[k], part, like), &even[0],
                &odd[0], twiddles + t * COEFFICIENTS + k,
            )
    for k in range(first, last):
        if is_level(k, window):
            part_of(s.real[k], part, like)[0] = total + <double>window * centre
    part_of(s.centre, part, like)[0] = centre
    part_of(s.total, part, like)[0] = total
    part_of(s.energy, part, like)[0] = energy
    part_of(s.peak_energy, part, like)[0] = energy
    spread = energy - total * total * (1.0 / window)
    set_scale(part_of(s.scale, part, like), &spread, part_of(f.flat_scale, part, like))


cdef inline void transform_directly(Transform *f, Py_ssize_t start, lanes *like) noexcept nogil:
    """Compute the window at `start` from its samples."""
    cdef Py_ssize_t part
    for part in range(parts_of(like)):
        transform_part(f, &f.now, start, part, like)


cdef inline int step_sums(
    Transform *f, const double *leaving, const double *entering, double per_sample,
    Py_ssize_t step, Py_ssize_t part, lanes *like,
) noexcept nogil:
    """Note a step's scale and change, take the step, and tell whether any lane has gone stale."""
    cdef Spectra *s = &f.now
    cdef lanes old = part_of(leaving, part, like)[0], new = part_of(entering, part, like)[0]
    cdef lanes centre = part_of(s.centre, part, like)[0], total, energy, peak, spread
    part_of(f.scales[step], part, like)[0] = part_of(s.scale, part, like)[0]
    part_of(f.changes[step], part, like)[0] = new - old
    old -= centre
    new -= centre
    total = part_of(s.total, part, like)[0] + (new - old)
    energy = part_of(s.energy, part, like)[0] + (new * new - old * old)
    peak = larger(energy, part_of(s.peak_energy, part, like)[0])
    spread = energy - total * total * per_sample
    part_of(s.total, part, like)[0] = total
    part_of(s.energy, part, like)[0] = energy
    part_of(s.peak_energy, part, like)[0] = peak
    set_scale(part_of(s.scale, part, like), &spread, part_of(f.flat_scale, part, like))
    peak *= STALE
    spread += FLAT
    return any_above(peak, spread)


cdef inline Py_ssize_t slide_sums(Transform *f, Py_ssize_t start, lanes *like) noexcept nogil:
    """Move all but the coefficients on, until a lane goes stale, and return the steps taken."""
    cdef Py_ssize_t most = min(positions_of(f) - start, <Py_ssize_t>MOST_STEPS), step = 0, part
    cdef const double *leaving = f.block + start * LANES
    cdef const double *entering = leaving + f.window * LANES
    cdef double per_sample = 1.0 / f.window
    cdef int stale = 0
    while step < most and not stale:
        for part in range(parts_of(like)):
            stale |= step_sums(
                f, leaving + step * LANES, entering + step * LANES, per_sample, step, part, like
            )
        step += 1
    return step


cdef inline void refresh_stale_lanes(Transform *f, Py_ssize_t start, lanes *like) noexcept nogil:
    cdef Spectra fresh
    cdef Spectra *s = &f.now
    cdef Py_ssize_t lane, part, cell, computed = -1
    cdef double per_sample = 1.0 / f.window, spread
    for lane in range(LANES):
        spread = s.energy[lane] - s.total[lane] * s.total[lane] * per_sample
        if spread + FLAT < STALE * s.peak_energy[lane]:
            part = lane * parts_of(like) // LANES
            if part != computed:
                fresh, computed = s[0], part
                transform_part(f, &fresh, start, part, like)
            for cell from lane <= cell < <Py_ssize_t>(sizeof(Spectra) // sizeof(double)) by LANES:
                (<double *>s)[cell] = (<double *>&fresh)[cell]
