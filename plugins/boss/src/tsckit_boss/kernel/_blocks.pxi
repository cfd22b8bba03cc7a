# Series side by side, one to a lane. Lanes never mix, so a series gets the same numbers whatever
# else is in its block.
#
# A block is [length + 2][LANES] doubles: the samples, scaled to a magnitude of about 1 so that
# their squares stay in range; a row of zeros; and the factors that would scale them back.


cdef struct Cases:
    # Some series of one channel: series i starts at values + rows[i] * stride.
    const double *values
    const int32_t *rows
    Py_ssize_t stride
    Py_ssize_t count
    Py_ssize_t length
    double *blocks  # the same series, once they are loaded


cdef inline size_t blocks_bytes(Py_ssize_t count, Py_ssize_t length) noexcept nogil:
    return round_up(count, LANES) * (length + 2) * sizeof(double)


cdef inline double *block_at(const Cases *cases, Py_ssize_t first_series) noexcept nogil:
    return cases.blocks + first_series * (cases.length + 2)


cdef inline double gain_of(double magnitude) noexcept nogil:
    """The power of two that brings a magnitude near 1."""
    cdef int64_t bits
    cdef double gain
    memcpy(&bits, &magnitude, sizeof(double))
    bits = (0x7FE - min(bits >> 52 & 0x7FF, 0x7FD)) << 52
    memcpy(&gain, &bits, sizeof(double))
    return gain


cdef inline void load_block(
    double *block, const double **series, Py_ssize_t length, lanes *like
) noexcept nogil:
    cdef double gains[LANES]
    cdef lanes largest[MOST_PARTS]
    cdef lanes samples
    cdef lanes *value
    cdef const double *own[LANES]
    cdef const double **some
    cdef Py_ssize_t t, part, lane
    for lane in range(LANES):
        own[lane] = series[lane]
    for part in range(parts_of(like)):
        largest[part] = filled(like[0], 0)
    for t in range(length):
        for part in range(parts_of(like)):
            some = &own[part * (LANES // parts_of(like))]
            samples = across(like[0], some, t)
            part_of(block + t * LANES, part, like)[0] = samples
            largest[part] = larger(largest[part], larger(samples, -samples))
    for part in range(parts_of(like)):
        part_of(gains, part, like)[0] = largest[part]
    for lane in range(LANES):
        gains[lane] = gain_of(gains[lane])
        block[length * LANES + lane] = 0
        block[(length + 1) * LANES + lane] = 1 / gains[lane]
    for t in range(length):
        for part in range(parts_of(like)):
            value = part_of(block + t * LANES, part, like)
            value[0] = value[0] * part_of(gains, part, like)[0]


cdef inline void load_cases(const Cases *cases, lanes *like) noexcept nogil:
    """Fill the blocks. Spare lanes repeat the last series."""
    cdef const double *series[LANES]
    cdef Py_ssize_t begin, lane, row
    for begin from 0 <= begin < cases.count by LANES:
        for lane in range(LANES):
            row = cases.rows[min(begin + lane, cases.count - 1)]
            series[lane] = cases.values + row * cases.stride
        load_block(block_at(cases, begin), series, cases.length, like)
