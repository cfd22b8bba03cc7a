"""Convolution fused with max pooling, and its gradient with respect to the filters.

Layout, for one branch:
    series      cases x channels x (length + taps - 1 + SLACK), already padded with zeros
    filters     filters x channels x taps; the number of filters is a multiple of FILTER_BLOCK
    peaks       cases x bins x filters: the largest response of a filter within a bin
    winners     like peaks: the first position with that response, as a float

The lanes of a vector never mix, so every instruction set gives the same bits.
"""

import numpy as np

from libc.math cimport INFINITY

from tsckit_native.dispatch cimport (
    LEVEL_AVX2, LEVEL_AVX512, avx2_int, avx512_int, baseline_int, cpu_level,
)

from tsckit_mcnn.vectors cimport add_scaled, align, copy_if_above, fill, float4, float8, float16

ctypedef fused vector:
    float4
    float8
    float16

cdef enum:
    MOST_LANES = 16
    TILE_VECTORS = 2
    TILE_POSITIONS = 5  # a tile of sums and its operands fit AVX2's registers
    BLOCK = TILE_VECTORS * MOST_LANES
    PIECES = 4  # vectors of one filter's gradient that are held in registers

SLACK = MOST_LANES  # a vector may be read from the last tap onwards
FILTER_BLOCK = BLOCK
MAX_LENGTH = 2**24  # floats count exactly up to here

cdef struct Branch:
    Py_ssize_t cases, channels, length, taps, filters, bins
    const float *series
    Py_ssize_t series_row
    const Py_ssize_t *offsets  # within a case, of each tap of each channel
    float *weights  # the filters, or their gradient
    float *peaks  # or their gradient
    float *winners


cdef inline void pack_filters(
    const Branch *branch, Py_ssize_t first, vector *packed
) noexcept nogil:
    """Transposes a tile's filters, so that one tap of them all is contiguous."""
    cdef Py_ssize_t count = TILE_VECTORS * sizeof(vector) // sizeof(float)
    cdef Py_ssize_t size = branch.channels * branch.taps, lane, tap
    for lane in range(count):
        for tap in range(size):
            (<float *>packed)[tap * count + lane] = branch.weights[(first + lane) * size + tap]


cdef inline void pool_tile(
    const Branch *branch, const float *case, const vector *packed, Py_ssize_t start,
    Py_ssize_t rows, vector *best, vector *winner,
) noexcept nogil:
    """Convolves at `rows` positions from `start`, and keeps the responses that beat `best`."""
    cdef Py_ssize_t tap, row, column
    cdef const float *samples
    cdef vector sums[TILE_POSITIONS * TILE_VECTORS]
    cdef vector position
    cdef vector *response
    for row in range(rows * TILE_VECTORS):
        fill(&sums[row], <float>0)
    for tap in range(branch.channels * branch.taps):
        samples = case + start + branch.offsets[tap]
        for row in range(rows):
            for column in range(TILE_VECTORS):
                add_scaled(&sums[row * TILE_VECTORS + column], &packed[column], samples[row])
        packed += TILE_VECTORS
    for row in range(rows):
        fill(&position, <float>(start + row))
        for column in range(TILE_VECTORS):
            response = &sums[row * TILE_VECTORS + column]
            copy_if_above(&winner[column], &position, response, &best[column])
            copy_if_above(&best[column], response, response, &best[column])


cdef inline void pool_bin(
    const Branch *branch, const float *case, const vector *packed, Py_ssize_t index,
    Py_ssize_t output,
) noexcept nogil:
    cdef Py_ssize_t start = index * branch.length // branch.bins
    cdef Py_ssize_t stop = ((index + 1) * branch.length - 1) // branch.bins + 1, rows, column
    cdef vector best[TILE_VECTORS]
    cdef vector winner[TILE_VECTORS]
    for column in range(TILE_VECTORS):
        fill(&best[column], <float>-INFINITY)
        fill(&winner[column], <float>0)
    while start < stop:
        # The last two tiles share what is left, since a small one waits for its own additions.
        rows = stop - start
        if rows > TILE_POSITIONS:
            rows = min(rows - rows // 2, <Py_ssize_t>TILE_POSITIONS)
        # Each call has a constant number of rows, so that its sums stay in registers.
        if rows == 5:
            pool_tile(branch, case, packed, start, 5, best, winner)
        elif rows == 4:
            pool_tile(branch, case, packed, start, 4, best, winner)
        elif rows == 3:
            pool_tile(branch, case, packed, start, 3, best, winner)
        elif rows == 2:
            pool_tile(branch, case, packed, start, 2, best, winner)
        else:
            pool_tile(branch, case, packed, start, 1, best, winner)
        start += rows
    for column in range(TILE_VECTORS):
        (<vector *>(branch.peaks + output))[column] = best[column]
        (<vector *>(branch.winners + output))[column] = winner[column]


cdef inline void find_peaks(const Branch *branch, vector *packed) noexcept nogil:
    cdef Py_ssize_t first = 0, case, index
    while first < branch.filters:
        pack_filters(branch, first, packed)
        for case in range(branch.cases):
            for index in range(branch.bins):
                pool_bin(
                    branch,
                    branch.series + case * branch.channels * branch.series_row,
                    packed,
                    index,
                    (case * branch.bins + index) * branch.filters + first,
                )
        first += TILE_VECTORS * sizeof(vector) // sizeof(float)


cdef inline void sum_winning_patches(
    const Branch *branch, Py_ssize_t first, const Py_ssize_t *offsets, vector *totals
) noexcept nogil:
    """For a block of filters, the gradient of the vectors of taps at `offsets` within a patch."""
    cdef Py_ssize_t case, which, index, piece, place
    cdef const float *patch
    cdef const float *series
    cdef float upstream
    cdef vector sums[PIECES]
    for which in range(BLOCK * PIECES):
        fill(&totals[which], <float>0)
    for case in range(branch.cases):
        series = branch.series + case * branch.channels * branch.series_row
        for which in range(BLOCK):
            for piece in range(PIECES):
                sums[piece] = totals[which * PIECES + piece]
            for index in range(branch.bins):
                place = (case * branch.bins + index) * branch.filters + first + which
                patch, upstream = series + <int>branch.winners[place], branch.peaks[place]
                for piece in range(PIECES):
                    add_scaled(&sums[piece], <const vector *>(patch + offsets[piece]), upstream)
            for piece in range(PIECES):
                totals[which * PIECES + piece] = sums[piece]


cdef inline void find_gradient(const Branch *branch, vector *totals) noexcept nogil:
    """Cuts each filter's taps into pieces of one vector, and takes a few pieces at a time."""
    cdef Py_ssize_t lanes = sizeof(vector) // sizeof(float)
    cdef Py_ssize_t per_channel = (branch.taps + lanes - 1) // lanes
    cdef Py_ssize_t pieces = branch.channels * per_channel, group, block, first, piece, which, lane
    cdef Py_ssize_t[PIECES] channels, taps, offsets
    cdef float *gradient
    for group in range((pieces + PIECES - 1) // PIECES):
        for piece in range(PIECES):
            which = min(group * PIECES + piece, pieces - 1)  # repeats fill the last group
            channels[piece], taps[piece] = which // per_channel, which % per_channel * lanes
            offsets[piece] = channels[piece] * branch.series_row + taps[piece]
        for block in range(branch.filters // BLOCK):
            first = block * BLOCK
            sum_winning_patches(branch, first, offsets, totals)
            for which in range(BLOCK):
                for piece in range(PIECES):
                    gradient = branch.weights + taps[piece]
                    gradient += ((first + which) * branch.channels + channels[piece]) * branch.taps
                    for lane in range(min(lanes, branch.taps - taps[piece])):
                        gradient[lane] = (<float *>&totals[which * PIECES + piece])[lane]


cdef inline int run(const Branch *branch, bint backward, vector *scratch) noexcept nogil:
    if backward:
        find_gradient(branch, scratch)
    else:
        find_peaks(branch, scratch)
    return 0


cdef baseline_int run_baseline(const Branch *branch, bint backward, void *scratch) noexcept nogil:
    return run(branch, backward, <float4 *>scratch)


cdef avx2_int run_avx2(const Branch *branch, bint backward, void *scratch) noexcept nogil:
    return run(branch, backward, <float8 *>scratch)


cdef avx512_int run_avx512(const Branch *branch, bint backward, void *scratch) noexcept nogil:
    return run(branch, backward, <float16 *>scratch)


cdef dispatch(
    const float[:, :, ::1] series,
    const float[:, :, ::1] filters,
    const float[:, :, ::1] peaks,
    const float[:, :, ::1] winners,
    bint backward,
):
    cdef const Py_ssize_t[:, ::1] offsets = np.add.outer(
        np.arange(series.shape[1]) * series.shape[2], np.arange(filters.shape[2])
    )
    cdef Branch branch = Branch(
        cases=series.shape[0],
        channels=series.shape[1],
        length=series.shape[2] - filters.shape[2] + 1 - MOST_LANES,
        taps=filters.shape[2],
        filters=filters.shape[0],
        bins=peaks.shape[1],
        series=&series[0, 0, 0],
        series_row=series.shape[2],
        offsets=&offsets[0, 0],
        weights=<float *>&filters[0, 0, 0],
        peaks=<float *>&peaks[0, 0, 0],
        winners=<float *>&winners[0, 0, 0],
    )
    if min(branch.length, branch.taps) < 1 or branch.filters % FILTER_BLOCK:
        raise ValueError("the kernel needs padded series and whole blocks of filters")
    cdef Py_ssize_t vectors = max(BLOCK * PIECES, TILE_VECTORS * branch.channels * branch.taps)
    cdef float[::1] memory = np.empty((vectors + 1) * MOST_LANES, np.float32)
    cdef void *scratch = align(&memory[0])
    cdef int level = cpu_level()
    with nogil:
        if level == LEVEL_AVX512:
            run_avx512(&branch, backward, scratch)
        elif level == LEVEL_AVX2:
            run_avx2(&branch, backward, scratch)
        else:
            run_baseline(&branch, backward, scratch)


cdef check_shapes(series, filters, peaks, winners):
    pooled = (len(series), peaks.shape[1], len(filters))
    if series.shape[1] != filters.shape[1] or not peaks.shape == winners.shape == pooled:
        raise ValueError(
            f"series {series.shape} and filters {filters.shape} do not give peaks {peaks.shape}"
        )


def convolve_and_pool(series, filters, peaks, winners):
    """Fills `peaks` and `winners`."""
    check_shapes(series, filters, peaks, winners)
    dispatch(series, filters, peaks, winners, False)


def filter_gradient(series, gradient, peak_gradient, winners):
    """Fills `gradient`, which has the shape of the filters. `winners` is trusted."""
    check_shapes(series, gradient, peak_gradient, winners)
    dispatch(series, gradient, peak_gradient, winners, True)
