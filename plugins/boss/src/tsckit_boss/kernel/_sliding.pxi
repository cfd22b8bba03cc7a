# Sliding the window along a block, STRIDE windows at a time.
#
# Breakpoints are whole hundredths, so a feature that is rounded up to one gets the same letter.
# Rounded, the two features of a coefficient are a "pair" of 16-bit integers, the real part in the
# low half. Only the level is too large for that, and is left as it is.

# Running sums are recomputed once the spread falls this far below what they have held.
cdef double STALE = 1e-6
# Adding this leaves a number of hundredths, less a tie and rounded up, in bits 32 to 47.
cdef double ROUND_UP = 1.5 * 2 ** 20 + 1 - 100 * TIE
# 100 times the largest scale of a window that is not flat. That of a flat one could overflow.
cdef double LARGEST_SCALE = 100 / sqrt(FLAT)


cdef struct Steps:
    # For each window of a slide: -100 times its scale (negative, so that `larger` can cap it), and
    # the sample that enters next less that which leaves.
    double scales[STRIDE][LANES]
    double changes[STRIDE][LANES]


cdef inline int step_sums(
    Transform *f, const double *leaving, const double *entering, double per_sample, Steps *steps,
    Py_ssize_t step, Py_ssize_t part, lanes *like,
) noexcept nogil:
    """Note a window's step and level, take the step, and tell whether any lane has gone stale."""
    cdef Spectra *s = &f.now
    cdef lanes old = part_of(leaving, part, like)[0], new = part_of(entering, part, like)[0]
    cdef lanes centre = part_of(s.centre, part, like)[0], level = part_of(s.real[0], part, like)[0]
    cdef lanes scale = part_of(s.scale, part, like)[0], cap = filled(like[0], -LARGEST_SCALE)
    cdef lanes total, energy, peak, spread
    part_of(f.levels[step], part, like)[0] = level * scale
    part_of(s.real[0], part, like)[0] = level + (new - old)
    part_of(steps.changes[step], part, like)[0] = new - old
    scale = larger(scale * -100.0, cap)
    part_of(steps.scales[step], part, like)[0] = scale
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


cdef inline Py_ssize_t slide_sums(
    Transform *f, Py_ssize_t start, Steps *steps, Py_ssize_t step, Py_ssize_t end, lanes *like
) noexcept nogil:
    """Take the steps up to `end`, and return 0, or where it stopped because a lane went stale."""
    cdef const double *leaving = f.block + start * LANES
    cdef const double *entering = leaving + f.window * LANES
    cdef double per_sample = 1.0 / f.window
    cdef Py_ssize_t part
    cdef int stale = 0
    while step < end and not stale:
        for part in range(parts_of(like)):
            stale |= step_sums(
                f, leaving + step * LANES, entering + step * LANES, per_sample, steps, step, part,
                like,
            )
        step += 1
    return step if stale else 0


cdef inline void slide_coefficient(
    Transform *f, Py_ssize_t k, const Steps *steps, Py_ssize_t begin, Py_ssize_t end, lanes *like
) noexcept nogil:
    """At each step, write the pairs of F_k and move it on to the next window."""
    cdef lanes cosine = filled(like[0], f.twiddles[COEFFICIENTS + k].cosine)
    cdef lanes sine = filled(like[0], f.twiddles[COEFFICIENTS + k].sine)
    cdef lanes round_up = filled(like[0], ROUND_UP), scale, moved
    cdef lanes real[MOST_PARTS]
    cdef lanes imaginary[MOST_PARTS]
    cdef double rounded[2][LANES]
    cdef Py_ssize_t step, part
    for part in range(parts_of(like)):
        real[part] = part_of(f.now.real[k], part, like)[0]
        imaginary[part] = part_of(f.now.imaginary[k], part, like)[0]
    for step in range(begin, end):
        for part in range(parts_of(like)):
            scale = part_of(steps.scales[step], part, like)[0]
            part_of(rounded[0], part, like)[0] = round_up - real[part] * scale
            part_of(rounded[1], part, like)[0] = round_up - imaginary[part] * scale
            moved = real[part] + part_of(steps.changes[step], part, like)[0]
            real[part] = moved * cosine - imaginary[part] * sine
            imaginary[part] = moved * sine + imaginary[part] * cosine
        pair_up(like[0], f.hundredths[k][step], rounded[0], rounded[1])
    for part in range(parts_of(like)):
        part_of(f.now.real[k], part, like)[0] = real[part]
        part_of(f.now.imaginary[k], part, like)[0] = imaginary[part]


cdef inline void refresh_stale_lanes(Transform *f, Py_ssize_t start, lanes *like) noexcept nogil:
    cdef Spectra fresh
    cdef Spectra *s = &f.now
    cdef Py_ssize_t lane, cell
    cdef double per_sample = 1.0 / f.window, spread
    transform_directly(f, &fresh, start, like)
    for lane in range(LANES):
        spread = s.energy[lane] - s.total[lane] * s.total[lane] * per_sample
        if spread + FLAT < STALE * s.peak_energy[lane]:
            for cell from lane <= cell < <Py_ssize_t>(sizeof(Spectra) // sizeof(double)) by LANES:
                (<double *>s)[cell] = (<double *>&fresh)[cell]


cdef inline void slide(Transform *f, Py_ssize_t start, lanes *like) noexcept nogil:
    """Fill in the hundredths and the levels of the windows from `start` on, and move past them."""
    cdef Py_ssize_t count = min(positions_of(f) - start, <Py_ssize_t>STRIDE), begin = 0, stale, k
    cdef Steps steps
    while begin < count:
        stale = slide_sums(f, start, &steps, begin, count, like)
        for k in range(1, f.last):
            slide_coefficient(f, k, &steps, begin, stale or count, like)
        begin = stale or count
        if seldom(stale) and start + stale < positions_of(f):
            refresh_stale_lanes(f, start + stale, like)
