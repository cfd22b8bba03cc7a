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


cdef extern from "vectors.h" nogil:
    ctypedef struct float4:
        pass
    ctypedef struct float8:
        pass
    ctypedef struct float16:
        pass
    # Macros, which take pointers to any one of the three types.
    void add_scaled "VECTOR_ADD_SCALED"(...)
    void fill "VECTOR_FILL"(...)
    void copy_if_above "VECTOR_COPY_IF_ABOVE"(...)

ctypedef fused vector:
    float4
    float8
    float16

cdef enum:
    MOST_LANES = 16
    TILE_VECTORS = 2  # a tile of sums fills half of AVX2's registers
    TILE_POSITIONS = 4

SLACK = MOST_LANES  # a vector may be read from the last tap onwards
FILTER_BLOCK = TILE_VECTORS * MOST_LANES
MAX_LENGTH = 2**24  # floats count exactly up to here

cdef struct Branch:
    Py_ssize_t cases, channels, length, taps, filters, bins
    const float *series
    Py_ssize_t series_row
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


cdef inline void convolve_tile(
    const Branch *branch, const float *case, const vector *packed, const Py_ssize_t *positions,
    vector *sums,
) noexcept nogil:
    cdef Py_ssize_t _channel, tap, row, column
    for row in range(TILE_POSITIONS * TILE_VECTORS):
        fill(&sums[row], <float>0)
    for _channel in range(branch.channels):
        for tap in range(branch.taps):
            for row in range(TILE_POSITIONS):
                for column in range(TILE_VECTORS):
                    add_scaled(
                        &sums[row * TILE_VECTORS + column],
                        &packed[column],
                        case[positions[row] + tap],
                    )
            packed += TILE_VECTORS
        case += branch.series_row


cdef inline void pool_bin(
    const Branch *branch, const float *case, const vector *packed, Py_ssize_t index,
    Py_ssize_t output,
) noexcept nogil:
    cdef Py_ssize_t start = index * branch.length // branch.bins
    cdef Py_ssize_t last = ((index + 1) * branch.length - 1) // branch.bins
    cdef Py_ssize_t row, column
    cdef Py_ssize_t[TILE_POSITIONS] positions
    cdef vector sums[TILE_POSITIONS * TILE_VECTORS]
    cdef vector best[TILE_VECTORS]
    cdef vector winner[TILE_VECTORS]
    cdef vector position
    cdef vector *response
    for column in range(TILE_VECTORS):
        fill(&best[column], <float>-INFINITY)
        fill(&winner[column], <float>0)
    while start <= last:
        for row in range(TILE_POSITIONS):
            positions[row] = min(start + row, last)  # a repeat cannot win
        convolve_tile(branch, case, packed, positions, sums)
        for row in range(TILE_POSITIONS):
            fill(&position, <float>positions[row])
            for column in range(TILE_VECTORS):
                response = &sums[row * TILE_VECTORS + column]
                copy_if_above(&winner[column], &position, response, &best[column])
                copy_if_above(&best[column], response, response, &best[column])
        start += TILE_POSITIONS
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
    const Branch *branch, Py_ssize_t channel, Py_ssize_t tap, vector *sums
) noexcept nogil:
    """For each filter, the gradient of one vector of taps, from `tap` onwards."""
    cdef Py_ssize_t case, index, which, filters = branch.filters
    cdef const float *row
    cdef const float *winners
    cdef const float *upstream
    cdef const vector *patch
    for which in range(filters):
        fill(&sums[which], <float>0)
    for case in range(branch.cases):
        row = branch.series + (case * branch.channels + channel) * branch.series_row + tap
        for index in range(branch.bins):
            winners = branch.winners + (case * branch.bins + index) * filters
            upstream = branch.peaks + (case * branch.bins + index) * filters
            for which in range(filters):
                patch = <const vector *>(row + <int>winners[which])
                add_scaled(&sums[which], patch, upstream[which])


cdef inline void find_gradient(const Branch *branch, vector *sums) noexcept nogil:
    cdef Py_ssize_t lanes = sizeof(vector) // sizeof(float), channel, tap, which, lane
    cdef float *gradient
    for channel in range(branch.channels):
        tap = 0
        while tap < branch.taps:
            sum_winning_patches(branch, channel, tap, sums)
            for which in range(branch.filters):
                gradient = branch.weights + (which * branch.channels + channel) * branch.taps + tap
                for lane in range(min(lanes, branch.taps - tap)):
                    gradient[lane] = (<float *>&sums[which])[lane]
            tap += lanes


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
    cdef Branch branch = Branch(
        cases=series.shape[0],
        channels=series.shape[1],
        length=series.shape[2] - filters.shape[2] + 1 - MOST_LANES,
        taps=filters.shape[2],
        filters=filters.shape[0],
        bins=peaks.shape[1],
        series=&series[0, 0, 0],
        series_row=series.shape[2],
        weights=<float *>&filters[0, 0, 0],
        peaks=<float *>&peaks[0, 0, 0],
        winners=<float *>&winners[0, 0, 0],
    )
    if min(branch.length, branch.taps) < 1 or branch.filters % FILTER_BLOCK:
        raise ValueError("the kernel needs padded series and whole blocks of filters")
    cdef Py_ssize_t vectors = max(branch.filters, TILE_VECTORS * branch.channels * branch.taps)
    cdef float[::1] memory = np.empty((vectors + 1) * MOST_LANES, np.float32)
    cdef void *scratch = <void *>((<size_t>&memory[0] + 63) // 64 * 64)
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
