"""Convolution fused with max pooling, and its gradient with respect to the filters.

Layout, for one branch:
    series      cases x channels x length
    filters     filters x channels x taps; the number of filters is a multiple of FILTER_BLOCK
    plan        which samples are convolved, and which responses each window pools: see plan.py
    peaks       (cases x windows) x bins x filters: the largest response of a filter within a bin
    winners     like peaks: the first position with that response, as a float

Two responses to two taps take three products instead of four (Karatsuba's rule):

    a g + b h = (a - b) g + b (g + h)        b g + c h = b (g + h) + (c - b) h

Applied twice, this gives a block of four responses to four taps from nine terms instead of 16.
Each term is summed over the channels and the blocks of taps before the terms are combined.

The lanes of a vector never mix, so every instruction set gives the same bits.
"""

from libc.math cimport INFINITY

from tsckit_native.dispatch cimport (
    LEVEL_AVX2, LEVEL_AVX512, avx2_int, avx512_int, baseline_int, cpu_level,
)

from tsckit_mcnn.vectors cimport (
    add_scaled, allocate, copy_if_above, fill, float4, float8, float16, store_sum,
)

ctypedef fused vector:
    float4
    float8
    float16

cdef enum:
    MOST_LANES = 16
    SIDE = 4  # the positions in a block of responses, and the taps in a block of taps
    TERMS = 9
    TILE_VECTORS = 2  # of filters
    TILE_BLOCKS = 6  # a tile of sums and its operands fit AVX2's registers
    RUN_BLOCKS = 4 * TILE_BLOCKS  # that use one term's weights while they are in the cache
    PIECES = 4  # vectors of one filter's gradient that are held in registers

BLOCK = SIDE
SLACK = sizeof(float8) // sizeof(float)  # the gradient may read a vector from the last tap onwards
FILTER_BLOCK = TILE_VECTORS * MOST_LANES
MAX_LENGTH = 2**24  # floats count exactly up to here

cdef struct Forward:
    Py_ssize_t cases, channels, taps, filters, windows, length, bins
    Py_ssize_t depth  # the products in a term: blocks of taps x channels
    Py_ssize_t blocks  # of responses, for each case
    Py_ssize_t group  # cases that are convolved together, so that short ones fill the tiles
    Py_ssize_t term_size  # of one term in `samples`
    const float *weights
    const float *samples  # TERMS x cases x blocks of the strip x channels
    const Py_ssize_t *starts  # cases x blocks: where each block's patch is in a term of `samples`
    const Py_ssize_t *slots  # windows x length
    float *peaks
    float *winners  # or NULL
    void *packed  # TERMS x depth x TILE_VECTORS
    void *sums  # TERMS x RUN_BLOCKS x TILE_VECTORS
    void *responses  # group x blocks x SIDE x TILE_VECTORS

cdef struct Winner:
    Py_ssize_t patch  # where it starts in the padded series
    float upstream

cdef struct Backward:
    Py_ssize_t channels, taps, filters, series_row
    Py_ssize_t count  # of winners for each filter
    const float *series
    const Winner *winners  # filters x count
    float *gradient


cdef inline void split_samples(
    float a, float b, float c, float *terms, Py_ssize_t step
) noexcept nogil:
    terms[0], terms[step], terms[2 * step] = a - b, b, c - b


cdef void fill_sample_terms(
    const float[:, :, :] series, const Py_ssize_t[::1] strip, float *terms, Py_ssize_t step
) noexcept nogil:
    """The samples' side of the terms, which are `step` apart."""
    cdef Py_ssize_t case, block, channel, which, source
    cdef float[2 * SIDE - 1] x
    for case in range(series.shape[0]):
        for block in range(strip.shape[0] // SIDE - 1):
            for channel in range(series.shape[1]):
                for which in range(2 * SIDE - 1):
                    source = strip[block * SIDE + which]
                    x[which] = series[case, channel, source] if source >= 0 else 0
                split_samples(x[0] - x[2], x[1] - x[3], x[2] - x[4], terms, step)
                split_samples(x[2], x[3], x[4], terms + 3 * step, step)
                split_samples(x[4] - x[2], x[5] - x[3], x[6] - x[4], terms + 6 * step, step)
                terms += 1


cdef inline void pack_filters(const Forward *work, Py_ssize_t first, vector *packed) noexcept nogil:
    """The filters' side of the terms, for one tile. Zeros fill the last block of taps."""
    cdef Py_ssize_t count = TILE_VECTORS * sizeof(vector) // sizeof(float)
    cdef Py_ssize_t size = work.channels * work.taps, step = work.depth * TILE_VECTORS
    cdef Py_ssize_t channel, tap, lane, place, term
    cdef const float *source
    cdef float *target
    for channel in range(work.channels):
        for tap in range(work.taps):
            term = tap % SIDE // 2 * 6 + tap % 2 * 2  # the four that are single taps: 0, 2, 6, 8
            place = (tap // SIDE * work.channels + channel) * TILE_VECTORS
            target = <float *>(packed + term * step + place)
            source = work.weights + first * size + channel * work.taps + tap
            for lane in range(count):
                target[lane] = source[lane * size]
    for _ in range(step):
        store_sum(packed + step, packed, packed + 2 * step)
        store_sum(packed + 7 * step, packed + 6 * step, packed + 8 * step)
        for term in range(3):
            store_sum(packed + (term + 3) * step, packed + term * step, packed + (term + 6) * step)
        packed += 1


cdef inline void sum_tile(
    const float *samples, const Py_ssize_t *starts, const vector *packed, Py_ssize_t depth,
    vector *results,
) noexcept nogil:
    """One term, for a tile of blocks and filters."""
    cdef vector sums[TILE_BLOCKS * TILE_VECTORS]
    cdef Py_ssize_t which, row, column
    for row in range(TILE_BLOCKS * TILE_VECTORS):
        fill(&sums[row], <float>0)
    for which in range(depth):
        for row in range(TILE_BLOCKS):
            for column in range(TILE_VECTORS):
                add_scaled(
                    &sums[row * TILE_VECTORS + column],
                    &packed[column],
                    samples[starts[row] + which],
                )
        packed += TILE_VECTORS
    for row in range(TILE_BLOCKS * TILE_VECTORS):
        results[row] = sums[row]


cdef inline void combine_terms(const vector *sums, vector *responses) noexcept nogil:
    """The four responses of one block, for one vector of filters."""
    cdef vector pairs[3]
    cdef Py_ssize_t step = RUN_BLOCKS * TILE_VECTORS, odd, third
    for odd in range(2):
        for third in range(3):
            store_sum(
                &pairs[third], sums + (3 * third + odd) * step, sums + (3 * third + odd + 1) * step
            )
        store_sum(responses + odd * TILE_VECTORS, &pairs[0], &pairs[1])
        store_sum(responses + (odd + 2) * TILE_VECTORS, &pairs[1], &pairs[2])


cdef inline void convolve_run(
    const Forward *work, const Py_ssize_t *starts, Py_ssize_t blocks, vector *responses
) noexcept nogil:
    cdef vector *sums = <vector *>work.sums
    cdef Py_ssize_t term, tile, block, column
    for term in range(TERMS):
        for tile in range((blocks + TILE_BLOCKS - 1) // TILE_BLOCKS):
            sum_tile(
                work.samples + term * work.term_size,
                starts + tile * TILE_BLOCKS,
                <vector *>work.packed + term * work.depth * TILE_VECTORS,
                work.depth,
                sums + (term * RUN_BLOCKS + tile * TILE_BLOCKS) * TILE_VECTORS,
            )
    for block in range(blocks):
        for column in range(TILE_VECTORS):
            combine_terms(
                sums + block * TILE_VECTORS + column,
                responses + block * SIDE * TILE_VECTORS + column,
            )


cdef inline void pool_bin(
    const Forward *work, const vector *responses, const Py_ssize_t *slots, Py_ssize_t index,
    Py_ssize_t output,
) noexcept nogil:
    cdef Py_ssize_t start = index * work.length // work.bins, position, column
    cdef Py_ssize_t stop = ((index + 1) * work.length - 1) // work.bins + 1
    cdef vector best[TILE_VECTORS]
    cdef vector winner[TILE_VECTORS]
    cdef vector here
    cdef const vector *response
    for column in range(TILE_VECTORS):
        fill(&best[column], <float>-INFINITY)
        fill(&winner[column], <float>0)
    for position in range(start, stop):
        fill(&here, <float>position)
        for column in range(TILE_VECTORS):
            response = responses + slots[position] * TILE_VECTORS + column
            if work.winners:
                copy_if_above(&winner[column], &here, response, &best[column])
            copy_if_above(&best[column], response, response, &best[column])
    for column in range(TILE_VECTORS):
        (<vector *>(work.peaks + output))[column] = best[column]
        if work.winners:
            (<vector *>(work.winners + output))[column] = winner[column]


cdef inline void find_group_peaks(
    const Forward *work, Py_ssize_t first_case, Py_ssize_t first_filter, vector *responses
) noexcept nogil:
    cdef Py_ssize_t cases = min(work.group, work.cases - first_case), run, case, window, index, row
    for run in range((cases * work.blocks + RUN_BLOCKS - 1) // RUN_BLOCKS):
        convolve_run(
            work,
            work.starts + first_case * work.blocks + run * RUN_BLOCKS,
            min(<Py_ssize_t>RUN_BLOCKS, cases * work.blocks - run * RUN_BLOCKS),
            responses + run * RUN_BLOCKS * SIDE * TILE_VECTORS,
        )
    for case in range(cases):
        for window in range(work.windows):
            row = (first_case + case) * work.windows + window
            for index in range(work.bins):
                pool_bin(
                    work,
                    responses + case * work.blocks * SIDE * TILE_VECTORS,
                    work.slots + window * work.length,
                    index,
                    (row * work.bins + index) * work.filters + first_filter,
                )


cdef inline void find_peaks(const Forward *work, vector *packed) noexcept nogil:
    cdef Py_ssize_t count = TILE_VECTORS * sizeof(vector) // sizeof(float), tile, group
    for tile in range(work.filters // count):
        pack_filters(work, tile * count, packed)
        for group in range((work.cases + work.group - 1) // work.group):
            find_group_peaks(work, group * work.group, tile * count, <vector *>work.responses)


cdef inline void sum_winning_patches(
    const Backward *work, const Winner *winners, const Py_ssize_t *offsets, vector *totals
) noexcept nogil:
    """For one filter, the gradient of the vectors of taps at `offsets` within a patch."""
    cdef vector sums[PIECES]
    cdef Py_ssize_t which, piece
    cdef const float *bases[PIECES]
    cdef Winner winner
    for piece in range(PIECES):
        bases[piece] = work.series + offsets[piece]
        fill(&sums[piece], <float>0)
    for which in range(work.count):
        winner = winners[which]
        for piece in range(PIECES):
            add_scaled(&sums[piece], <const vector *>(bases[piece] + winner.patch), winner.upstream)
    for piece in range(PIECES):
        totals[piece] = sums[piece]


cdef inline void find_gradient(const Backward *work, vector *totals) noexcept nogil:
    """Cuts each filter's taps into pieces of one vector, and takes a few pieces at a time."""
    cdef Py_ssize_t lanes = sizeof(vector) // sizeof(float)
    cdef Py_ssize_t per_channel = (work.taps + lanes - 1) // lanes
    cdef Py_ssize_t pieces = work.channels * per_channel, group, piece, which, lane
    cdef Py_ssize_t[PIECES] channels, taps, offsets
    cdef float *gradient
    for group in range((pieces + PIECES - 1) // PIECES):
        for piece in range(PIECES):
            which = min(group * PIECES + piece, pieces - 1)  # repeats fill the last group
            channels[piece], taps[piece] = which // per_channel, which % per_channel * lanes
            offsets[piece] = channels[piece] * work.series_row + taps[piece]
        for which in range(work.filters):
            sum_winning_patches(work, work.winners + which * work.count, offsets, totals)
            for piece in range(PIECES):
                gradient = work.gradient + (which * work.channels + channels[piece]) * work.taps
                for lane in range(min(lanes, work.taps - taps[piece])):
                    gradient[taps[piece] + lane] = (<float *>&totals[piece])[lane]


cdef inline int run(const void *work, bint backward, vector *scratch) noexcept nogil:
    if backward:
        find_gradient(<const Backward *>work, scratch)
    else:
        find_peaks(<const Forward *>work, scratch)
    return 0


cdef baseline_int run_baseline(const void *work, bint backward, void *scratch) noexcept nogil:
    return run(work, backward, <float4 *>scratch)


cdef avx2_int run_avx2(const void *work, bint backward, void *scratch) noexcept nogil:
    return run(work, backward, <float8 *>scratch)


cdef avx512_int find_peaks_avx512(const Forward *work, float16 *packed) noexcept nogil:
    find_peaks(work, packed)
    return 0


cdef dispatch(const void *work, bint backward, void *scratch):
    cdef int level = cpu_level()
    with nogil:
        # A patch starts anywhere, so nearly every load of 16 lanes would span two cache lines.
        if level == LEVEL_AVX512 and not backward:
            find_peaks_avx512(<const Forward *>work, <float16 *>scratch)
        elif level >= LEVEL_AVX2:
            run_avx2(work, backward, scratch)
        else:
            run_baseline(work, backward, scratch)


cdef check_shapes(series, filters, peaks, winners, Py_ssize_t windows):
    pooled = (len(series) * windows, peaks.shape[1], len(filters))
    if (
        series.shape[1] != filters.shape[1]
        or len(filters) % FILTER_BLOCK
        or not (filters.size and peaks.size)
        or peaks.shape != pooled
        or (winners is not None and winners.shape != pooled)
    ):
        raise ValueError(
            f"series {series.shape} and filters {filters.shape} do not give peaks {peaks.shape}"
        )


cdef const Py_ssize_t *list_patches(
    list owner, const Forward *work, const Py_ssize_t[::1] blocks
) except NULL:
    """`starts`, and after them zeros for the last tile to read."""
    cdef Py_ssize_t size = (work.cases * work.blocks + TILE_BLOCKS) * sizeof(Py_ssize_t)
    cdef Py_ssize_t *starts = <Py_ssize_t *>allocate(owner, size)
    cdef Py_ssize_t case, block, case_size = work.term_size // work.cases
    for case in range(work.cases):
        for block in range(work.blocks):
            starts[case * work.blocks + block] = case * case_size + blocks[block] * work.channels
    return starts


def convolve_and_pool(series, filters, plan, peaks, winners=None):
    """Fills `peaks`, and `winners` if given. The plan is trusted to suit the sizes it names."""
    check_shapes(series, filters, peaks, winners, len(plan.slots))
    if plan.length > series.shape[2] or plan.taps != filters.shape[2]:
        raise ValueError(f"series {series.shape} and filters {filters.shape} need another plan")
    cdef const float[:, :, :] values = series
    cdef const float[:, :, ::1] weights = filters
    cdef float[:, :, ::1] best = peaks, where = winners
    cdef const Py_ssize_t[::1] strip = plan.strip, blocks = plan.blocks
    cdef const Py_ssize_t[:, ::1] slots = plan.slots
    cdef list owner = []
    cdef Py_ssize_t tile = TILE_VECTORS * sizeof(float16)
    cdef Forward work
    work.cases, work.channels = values.shape[0], values.shape[1]
    work.filters, work.taps, work.weights = weights.shape[0], weights.shape[2], &weights[0, 0, 0]
    work.windows, work.length, work.slots = slots.shape[0], slots.shape[1], &slots[0, 0]
    work.bins, work.peaks = best.shape[1], &best[0, 0, 0]
    work.winners = NULL if winners is None else &where[0, 0, 0]
    work.depth = (work.taps + SIDE - 1) // SIDE * work.channels
    work.blocks = blocks.shape[0]
    work.group = TILE_BLOCKS if work.blocks < 2 * RUN_BLOCKS else 1
    work.term_size = work.cases * (strip.shape[0] // SIDE - 1) * work.channels
    work.starts = list_patches(owner, &work, blocks)
    work.packed = allocate(owner, TERMS * work.depth * tile)
    work.sums = allocate(owner, TERMS * RUN_BLOCKS * tile)
    work.responses = allocate(owner, work.group * work.blocks * SIDE * tile)
    work.samples = <float *>allocate(owner, TERMS * work.term_size * sizeof(float))
    with nogil:
        fill_sample_terms(values, strip, <float *>work.samples, work.term_size)
    dispatch(&work, False, work.packed)


cdef void list_winners(
    const float[:, :, :] upstream, const float[:, :, ::1] positions, Py_ssize_t case_size,
    Winner *winners,
) noexcept nogil:
    cdef Py_ssize_t bins = upstream.shape[1], count = upstream.shape[0] * bins, case, index, which
    for case in range(upstream.shape[0]):
        for which in range(upstream.shape[2]):
            for index in range(bins):
                winners[which * count + case * bins + index] = Winner(
                    case * case_size + <int>positions[case, index, which],
                    upstream[case, index, which],
                )


def filter_gradient(padded, gradient, peak_gradient, winners):
    """Fills `gradient`, which has the shape of the filters, for one window of each case.

    `padded` has the convolution's zeros, and SLACK more at the end. `winners` is trusted.
    """
    check_shapes(padded, gradient, peak_gradient, winners, 1)
    cdef const float[:, :, ::1] series = padded, positions = winners
    cdef const float[:, :, :] upstream = peak_gradient
    cdef float[:, :, ::1] results = gradient
    cdef list owner = []
    cdef Winner *listed = <Winner *>allocate(owner, winners.size * sizeof(Winner))
    with nogil:
        list_winners(upstream, positions, series.shape[1] * series.shape[2], listed)
    cdef Backward work = Backward(
        channels=results.shape[1],
        taps=results.shape[2],
        filters=results.shape[0],
        series_row=series.shape[2],
        count=upstream.shape[0] * upstream.shape[1],
        series=&series[0, 0, 0],
        winners=listed,
        gradient=&results[0, 0, 0],
    )
    dispatch(&work, True, allocate(owner, PIECES * sizeof(float8)))
