# MiniRocket and MultiRocket. A pair is one of the 84 kernels at one dilation; pairs are numbered
# by dilation and then kernel, and their biases follow in the same order.

cdef enum:
    KERNELS = 84
    REACH = 4  # taps on either side of the centre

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
    float *responses  # 2 x span
    float *side_by_side  # for a lone case: 2 x length vectors, with a bias's responses in each lane


cdef struct LoneBiases:
    # The biases of a lone case that wait in the lanes of `side_by_side`.
    float values[2 * WIDEST]
    Py_ssize_t numbers[2 * WIDEST]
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


cdef inline void store_responses(
    RocketJob *job, lanes *like, Py_ssize_t pair, Responses *responses
) noexcept nogil:
    # Summed over the pair's channels.
    cdef const int32_t *channels = job.channels + pair * job.most_channels
    cdef Responses own = responses[0]  # which no store can change, so it stays in registers
    cdef lanes *stored = <lanes *>own.stored
    cdef Py_ssize_t slot, i
    aim_at_channel(job, like, pair, channels[0], &own)
    for i in range(own.start, own.stop):
        stored[i] = response_at(&own, like, i, False)
    for slot in range(1, job.most_channels):
        if channels[slot] < 0:
            break
        aim_at_channel(job, like, pair, channels[slot], &own)
        for i in range(own.start, own.stop):
            stored[i] = stored[i] + response_at(&own, like, i, False)


cdef inline Py_ssize_t unpooled_edge(RocketJob *job, Py_ssize_t pair) noexcept nogil:
    # Every second pair leaves out the responses that reach into the padding.
    cdef Py_ssize_t level = pair // KERNELS
    return REACH * job.dilations[level] if (level + pair) % 2 else 0


cdef inline bint sums_channels(RocketJob *job, Py_ssize_t pair) noexcept nogil:
    return job.most_channels > 1 and job.channels[pair * job.most_channels + 1] >= 0


cdef inline Responses responses_of(
    RocketJob *job, lanes *like, Py_ssize_t pair, bint is_stored, float *room
) noexcept nogil:
    cdef Responses responses
    responses.stored, responses.start = room, unpooled_edge(job, pair)
    responses.stop = job.work.length - responses.start
    if is_stored:
        store_responses(job, like, pair, &responses)
    else:
        aim_at_channel(job, like, pair, job.channels[pair * job.most_channels], &responses)
    return responses


cdef inline void minirocket_pair(
    RocketJob *job, lanes *like, Py_ssize_t pair, Py_ssize_t bias, Py_ssize_t count, Table out
) noexcept nogil:
    # The pair's biases are the `count` from `bias` on.
    cdef bint is_stored = count > MOST_BIASES or sums_channels(job, pair)
    cdef Responses responses = responses_of(job, like, pair, is_stored, job.responses)
    cdef Py_ssize_t stop = bias + count
    while bias < stop:
        bias += pool_some_shares(
            &responses, like, is_stored, job.biases + bias, stop - bias, part_of(out, bias, 0)
        )


cdef inline void multirocket_twins(
    RocketJob *job, lanes *like, Py_ssize_t pair, Py_ssize_t bias, Py_ssize_t count, Table out
) noexcept nogil:
    # The pair and the next but one, which pools the same points.
    cdef bint is_stored = count > 1 or sums_channels(job, pair) or sums_channels(job, pair + 2)
    cdef Responses twins[2]
    cdef lanes biases[2]
    cdef Table first, second
    cdef Py_ssize_t i
    twins[0] = responses_of(job, like, pair, is_stored, job.responses)
    twins[1] = responses_of(job, like, pair + 2, is_stored, job.responses + job.work.span)
    for i in range(bias, bias + count):
        biases[0], biases[1] = filled(like, job.biases[i]), filled(like, job.biases[i + 2 * count])
        first, second = part_of(out, 4 * i, 0), part_of(out, 4 * (i + 2 * count), 0)
        if is_stored:
            pool_four(twins, True, biases, first, second)
        else:
            pool_four(twins, False, biases, first, second)


cdef inline void rocket_block(RocketJob *job, lanes *like, Table out) noexcept nogil:
    cdef Py_ssize_t bias = 0, pair, count
    for pair in range(job.dilation_count * KERNELS):
        if stops_at(&job.work, pair):
            return
        count = job.bias_counts[pair // KERNELS]
        if not job.four_features:
            minirocket_pair(job, like, pair, bias, count, out)
        elif pair % 4 < 2:
            multirocket_twins(job, like, pair, bias, count, out)
        bias += count


cdef inline void pool_lone_biases(
    RocketJob *job, lanes *like, Py_ssize_t count, LoneBiases *waiting
) noexcept nogil:
    cdef float pooled[2 * 4 * WIDEST]
    cdef Py_ssize_t features = 4 if job.four_features else 1, width = lane_count(like), i
    cdef lanes *biases = <lanes *>waiting.values
    cdef Responses twins[2]
    cdef Table outs[2]
    for i in range(2):
        twins[i].stored = job.side_by_side + i * count * width
        twins[i].start, twins[i].stop = 0, count
        outs[i] = Table(&pooled[i * 4 * WIDEST], WIDEST)
        if not job.four_features:
            pool_share(twins + i, True, biases + i, 1, outs[i])
    if job.four_features:
        pool_four(twins, True, biases, outs[0], outs[1])
    for i in range(waiting.count):
        put_lane(
            part_of(job.work.out, features * waiting.numbers[i], 0), features,
            outs[i // width].values, i % width,
        )
    waiting.count = 0


cdef inline void rocket_lone_half(
    RocketJob *job, lanes *like, Py_ssize_t level, Py_ssize_t first_bias, int parity
) noexcept nogil:
    # Every second kernel of a dilation. These pool the same points, so they can share vectors.
    cdef LoneBiases waiting
    cdef Responses responses
    cdef Py_ssize_t width = lane_count(like), each = job.bias_counts[level], kernel, bias, t
    cdef Py_ssize_t edge = unpooled_edge(job, level * KERNELS + parity)
    cdef Py_ssize_t count = job.work.length - 2 * edge
    cdef const float *pooled = job.responses + edge
    cdef float *column
    responses.stored, responses.start = job.responses, edge // width
    responses.stop = vectors_for(like, &job.work.block, edge + count)
    memset(&waiting, 0, sizeof(waiting))
    for kernel in range(parity, KERNELS, 2):
        store_responses(job, like, level * KERNELS + kernel, &responses)
        for bias in range(first_bias + kernel * each, first_bias + (kernel + 1) * each):
            column = job.side_by_side + waiting.count // width * count * width
            column += waiting.count % width
            for t in range(count):
                column[t * width] = pooled[t]
            waiting.values[waiting.count], waiting.numbers[waiting.count] = job.biases[bias], bias
            waiting.count += 1
            if waiting.count == 2 * width:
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
    cdef Responses responses
    responses.stored, responses.start = job.responses, 0
    responses.stop = vectors_for(like, &work.block, work.length)
    for pair in range(job.dilation_count * KERNELS):
        for i in range(job.most_channels):
            channel = job.channels[pair * job.most_channels + i]
            if channel >= 0:
                pack_channel(work, job.examples[pair], channel)
                job.summed_at[channel] = 0
        store_responses(job, like, pair, &responses)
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
    job.responses = scratch.floats(2 * job.work.span)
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
        job.side_by_side = scratch.floats(2 * job.work.length * WIDEST)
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
