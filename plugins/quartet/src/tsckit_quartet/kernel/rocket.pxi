# MiniRocket and MultiRocket. A pair is one of the 84 kernels at one dilation; pairs are numbered
# by dilation and then kernel, and their biases follow in the same order.

cdef enum:
    KERNELS = 84
    REACH = 4  # taps on either side of the centre
    MOST_BIASES = 8  # that one pass over the responses pools

cdef int32_t HEAVY_TAPS[KERNELS][3]  # where each kernel has the weight 2, from the centre
HEAVY_TAPS = [
    [a - REACH, b - REACH, c - REACH]
    for a in range(9) for b in range(a + 1, 9) for c in range(b + 1, 9)
]


cdef struct RocketJob:
    Transform work
    const int32_t *dilations
    const int32_t *channels  # pairs x most_channels; a shorter list ends with -1
    Py_ssize_t dilation_count, most_channels
    const int32_t *bias_counts  # for each kernel of a dilation
    const float *biases
    bint four_features  # MultiRocket's for each bias, or else MiniRocket's one
    const int32_t *examples  # if not null: only give each pair's responses to this case
    float *tap_sums  # channels x length vectors: the sum of all nine taps
    int32_t *summed_at  # for each channel, the dilation of its tap sums; 0 for none
    float *responses
    float *side_by_side  # for a lone case: length vectors, with a bias's responses in each lane


cdef struct Responses:
    # A pair's responses. Unless they are stored, each is worked out from one channel when needed.
    float *stored
    float *heavy[3]  # the channel, shifted to each heavy tap
    float *tap_sums
    Py_ssize_t start, stop  # the vectors that are wanted


cdef struct LoneBiases:
    # The biases of a lone case that wait in the lanes of `side_by_side`.
    float values[WIDEST]
    Py_ssize_t numbers[WIDEST]
    Py_ssize_t count


cdef inline void sum_taps(lanes *x, Py_ssize_t step, Py_ssize_t count, lanes *sums) noexcept nogil:
    cdef Py_ssize_t i, tap
    cdef lanes total
    for i in range(count):
        total = shifted(x, -REACH * step)[i]
        for tap in range(1 - REACH, REACH + 1):
            total = total + shifted(x, tap * step)[i]
        sums[i] = total


cdef inline void aim_at_channel(
    RocketJob *job, lanes *like, Py_ssize_t pair, Py_ssize_t channel, Responses *responses
) noexcept nogil:
    cdef Block *block = &job.work.block
    cdef Py_ssize_t dilation = job.dilations[pair // KERNELS], step = dilation * block.width
    cdef float *x = channel_of(block, channel)
    cdef int i
    for i in range(3):
        responses.heavy[i] = x + HEAVY_TAPS[pair % KERNELS][i] * step
    responses.tap_sums = job.tap_sums + channel * job.work.span
    if job.summed_at[channel] != dilation:
        job.summed_at[channel] = dilation
        sum_taps(
            <lanes *>x, step, vectors_for(like, block, job.work.length), <lanes *>responses.tap_sums
        )


cdef inline lanes response_at(
    Responses *responses, lanes *like, Py_ssize_t i, bint is_stored
) noexcept nogil:
    if is_stored:
        return (<lanes *>responses.stored)[i]
    cdef lanes heavy = (<lanes *>responses.heavy[0])[i] + (<lanes *>responses.heavy[1])[i]
    heavy = heavy + (<lanes *>responses.heavy[2])[i]
    return heavy * <float>3 - (<lanes *>responses.tap_sums)[i]


cdef inline Responses store_responses(
    RocketJob *job, lanes *like, Py_ssize_t pair, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    # Summed over the pair's channels.
    cdef const int32_t *channels = job.channels + pair * job.most_channels
    cdef lanes *stored = <lanes *>job.responses
    cdef Responses responses
    cdef Py_ssize_t slot, i
    responses.stored, responses.start, responses.stop = job.responses, start, stop
    aim_at_channel(job, like, pair, channels[0], &responses)
    for i in range(start, stop):
        stored[i] = response_at(&responses, like, i, False)
    for slot in range(1, job.most_channels):
        if channels[slot] < 0:
            break
        aim_at_channel(job, like, pair, channels[slot], &responses)
        for i in range(start, stop):
            stored[i] = stored[i] + response_at(&responses, like, i, False)
    return responses


cdef inline void pool_share(
    Responses *responses, bint is_stored, lanes *biases, int held, Table out
) noexcept nogil:
    # For each of `held` biases, a constant: the share of responses above it.
    cdef lanes high[MOST_BIASES]
    cdef lanes response
    cdef float share = <float>1 / (responses.stop - responses.start)
    cdef Py_ssize_t t
    cdef int i
    for i in range(held):
        high[i] = new_tally(biases)
    for t in range(responses.start, responses.stop):
        response = response_at(responses, biases, t, is_stored)
        for i in range(held):
            high[i] = tally_if_above(response, biases[i], high[i])
    for i in range(held):
        put(out, i, tallied(high[i]) * share)


cdef inline void pool_four(
    Responses *responses, bint is_stored, lanes *biases, int held, Table out
) noexcept nogil:
    # Also the longest run of those responses, their mean excess and their mean position.
    cdef lanes high[MOST_BIASES]
    cdef lanes run[MOST_BIASES]
    cdef lanes longest[MOST_BIASES]
    cdef lanes total[MOST_BIASES]
    cdef lanes positions[MOST_BIASES]
    cdef lanes zero = filled(biases, 0), one = filled(biases, 1), position = zero
    cdef lanes response, found, each
    cdef float share = <float>1 / (responses.stop - responses.start)
    cdef Py_ssize_t t
    cdef int i
    for i in range(held):
        high[i] = new_tally(biases)
        run[i] = longest[i] = total[i] = positions[i] = zero
    for t in range(responses.start, responses.stop):
        response = response_at(responses, biases, t, is_stored)
        for i in range(held):
            high[i] = tally_if_above(response, biases[i], high[i])
            total[i] = add_if_above(response, biases[i], total[i], response)
            positions[i] = add_if_above(response, biases[i], positions[i], position)
            run[i] = if_above(response, biases[i], run[i] + one, zero)
            longest[i] = larger(longest[i], run[i])
        position = position + one
    for i in range(held):
        found = tallied(high[i])
        each = divide(one, larger(found, one))
        put(out, 4 * i, found * share)
        put(out, 4 * i + 1, longest[i])
        put(out, 4 * i + 2, <lanes>if_above(found, zero, total[i] * each - biases[i], zero))
        put(out, 4 * i + 3, <lanes>if_above(found, zero, positions[i] * each, -one))


cdef inline Py_ssize_t pool(
    Responses *responses, bint is_stored, lanes *biases, int held, bint four_features, Table out
) noexcept nogil:
    # Each combination of these constants becomes a loop of its own.
    if four_features and is_stored:
        pool_four(responses, True, biases, held, out)
    elif four_features:
        pool_four(responses, False, biases, held, out)
    elif is_stored:
        pool_share(responses, True, biases, held, out)
    else:
        pool_share(responses, False, biases, held, out)
    return held


cdef inline Py_ssize_t most_held(RocketJob *job, lanes *like) noexcept nogil:
    # The biases whose sums fit the registers.
    return MOST_BIASES if not job.four_features else 3 if lanes is float16 else 2


cdef inline Py_ssize_t pool_some(
    RocketJob *job, lanes *like, Responses *responses, bint is_stored, Py_ssize_t first,
    Py_ssize_t left, Table out,
) noexcept nogil:
    # Pools some of the biases that are left, and returns how many.
    cdef lanes biases[MOST_BIASES]
    cdef int i
    for i in range(MOST_BIASES):
        biases[i] = filled(like, job.biases[first + min(i, left - 1)])
    if job.four_features:
        if left >= 3 and lanes is float16:
            return pool(responses, is_stored, biases, 3, True, out)
        if left >= 2:
            return pool(responses, is_stored, biases, 2, True, out)
        return pool(responses, is_stored, biases, 1, True, out)
    if left >= 8:
        return pool(responses, is_stored, biases, 8, False, out)
    if left >= 4:
        return pool(responses, is_stored, biases, 4, False, out)
    if left >= 3:
        return pool(responses, is_stored, biases, 3, False, out)
    return pool(responses, is_stored, biases, 1, False, out)


cdef inline Py_ssize_t unpooled_edge(RocketJob *job, Py_ssize_t pair) noexcept nogil:
    # Every second pair leaves out the responses that reach into the padding.
    cdef Py_ssize_t level = pair // KERNELS
    return REACH * job.dilations[level] if (level + pair) % 2 else 0


cdef inline void rocket_block(RocketJob *job, lanes *like, Table out) noexcept nogil:
    cdef Py_ssize_t length = job.work.length, features = 4 if job.four_features else 1
    cdef Py_ssize_t bias = 0, pair, edge, stop
    cdef const int32_t *channels
    cdef Responses responses
    cdef bint is_stored
    for pair in range(job.dilation_count * KERNELS):
        if stops_at(&job.work, pair):
            return
        edge, stop = unpooled_edge(job, pair), bias + job.bias_counts[pair // KERNELS]
        channels = job.channels + pair * job.most_channels
        is_stored = stop - bias > most_held(job, like) or job.most_channels > 1 and channels[1] >= 0
        if is_stored:
            responses = store_responses(job, like, pair, edge, length - edge)
        else:
            responses.start, responses.stop = edge, length - edge
            aim_at_channel(job, like, pair, channels[0], &responses)
        while bias < stop:
            bias += pool_some(
                job, like, &responses, is_stored, bias, stop - bias,
                part_of(out, features * bias, 0),
            )


cdef inline void pool_lone_biases(
    RocketJob *job, lanes *like, Py_ssize_t count, LoneBiases *waiting
) noexcept nogil:
    cdef float pooled[4 * WIDEST]
    cdef Py_ssize_t features = 4 if job.four_features else 1, lane
    cdef Responses responses
    responses.stored, responses.start, responses.stop = job.side_by_side, 0, count
    pool(&responses, True, <lanes *>waiting.values, 1, job.four_features, Table(&pooled[0], WIDEST))
    for lane in range(waiting.count):
        put_lane(part_of(job.work.out, features * waiting.numbers[lane], 0), features, pooled, lane)
    waiting.count = 0


cdef inline void rocket_lone_half(
    RocketJob *job, lanes *like, Py_ssize_t level, Py_ssize_t first_bias, int parity
) noexcept nogil:
    # Every second kernel of a dilation. These pool the same points, so they can share vectors.
    cdef LoneBiases waiting
    cdef Py_ssize_t width = lane_count(like), each = job.bias_counts[level], kernel, bias, t
    cdef Py_ssize_t edge = unpooled_edge(job, level * KERNELS + parity)
    cdef Py_ssize_t count = job.work.length - 2 * edge
    cdef Py_ssize_t stop = vectors_for(like, &job.work.block, edge + count)
    cdef const float *pooled = job.responses + edge
    cdef float *column
    memset(&waiting, 0, sizeof(waiting))
    for kernel in range(parity, KERNELS, 2):
        store_responses(job, like, level * KERNELS + kernel, edge // width, stop)
        for bias in range(first_bias + kernel * each, first_bias + (kernel + 1) * each):
            column = job.side_by_side + waiting.count
            for t in range(count):
                column[t * width] = pooled[t]
            waiting.values[waiting.count], waiting.numbers[waiting.count] = job.biases[bias], bias
            waiting.count += 1
            if waiting.count == width:
                pool_lone_biases(job, like, count, &waiting)
    pool_lone_biases(job, like, count, &waiting)


cdef inline void rocket_lone_case(RocketJob *job, lanes *like) noexcept nogil:
    cdef Py_ssize_t bias = 0, level
    cdef int parity
    for level in range(job.dilation_count):
        if must_stop(&job.work.watch):
            return
        for parity in range(2):
            rocket_lone_half(job, like, level, bias, parity)
        bias += KERNELS * job.bias_counts[level]


cdef inline void respond_to_examples(RocketJob *job, lanes *like) noexcept nogil:
    cdef Transform *work = &job.work
    cdef Py_ssize_t pair, i, channel
    for pair in range(job.dilation_count * KERNELS):
        for i in range(job.most_channels):
            channel = job.channels[pair * job.most_channels + i]
            if channel >= 0:
                pack_channel(work, job.examples[pair], channel)
                job.summed_at[channel] = 0
        store_responses(job, like, pair, 0, vectors_for(like, &work.block, work.length))
        memcpy(part_of(work.out, pair, 0).values, job.responses, work.length * sizeof(float))


cdef inline void run_rocket(RocketJob *job, lanes *like) noexcept nogil:
    cdef Py_ssize_t first = 0
    if job.examples:
        respond_to_examples(job, like)
        return
    while first < job.work.cases:
        pack(&job.work, first)
        memset(job.summed_at, 0, job.work.channels * sizeof(int32_t))
        if job.work.cases == 1:
            rocket_lone_case(job, like)
        else:
            rocket_block(job, like, part_of(job.work.out, 0, first))
        first += lane_count(like)


cdef Scratch start_rocket(
    RocketJob *job, series, const int32_t[::1] dilations, const int32_t[:, ::1] channels,
    bint one_at_a_time, token,
):
    cdef Py_ssize_t margin = REACH * dilations[dilations.shape[0] - 1]
    cdef Scratch scratch = start_transform(&job.work, series, margin, one_at_a_time, token)
    job.dilations, job.dilation_count = &dilations[0], dilations.shape[0]
    job.channels, job.most_channels = &channels[0, 0], channels.shape[1]
    job.tap_sums = scratch.floats(job.work.channels * job.work.span)
    job.responses = scratch.floats(job.work.span)
    job.summed_at = scratch.integers(job.work.channels)
    job.examples = NULL
    return scratch


def rocket(
    series, dilations, channels, const int32_t[::1] bias_counts, const float[::1] biases,
    bint four_features, out, token,
):
    """Write one or four features for each bias. The dilations ascend."""
    cdef RocketJob job
    cdef Scratch scratch = start_rocket(&job, series, dilations, channels, len(series) == 1, token)
    if job.work.cases == 1:
        job.side_by_side = scratch.floats(job.work.length * WIDEST)
    job.bias_counts, job.biases, job.four_features = &bias_counts[0], &biases[0], four_features
    job.work.out = table_of(out, biases.shape[0] * (4 if four_features else 1), job.work.cases)
    dispatch(&job, job.work.level)
    raise_if_stopped(&job.work.watch)


def rocket_responses(series, dilations, channels, const int32_t[::1] examples, token):
    """Pairs x length: each pair's responses to its own example among the series."""
    cdef RocketJob job
    _scratch = start_rocket(&job, series, dilations, channels, True, token)
    responses = np.empty((examples.shape[0], job.work.length), np.float32)
    job.examples, job.work.out = &examples[0], table_of(responses, examples.shape[0], 0)
    dispatch(&job, job.work.level)
    return responses
