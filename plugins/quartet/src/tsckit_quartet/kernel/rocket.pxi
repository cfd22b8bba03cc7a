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


cdef inline void sum_taps(lanes *x, Py_ssize_t step, Py_ssize_t count, lanes *sums) noexcept nogil:
    cdef Py_ssize_t i, tap
    cdef lanes total
    for i in range(count):
        total = shifted(x, -REACH * step)[i]
        for tap in range(1 - REACH, REACH + 1):
            total = total + shifted(x, tap * step)[i]
        sums[i] = total


cdef inline void add_responses(
    lanes *x, lanes *sums, Py_ssize_t step, const int32_t *taps,
    Py_ssize_t start, Py_ssize_t stop, bint is_first, lanes *responses,
) noexcept nogil:
    cdef lanes *a = shifted(x, taps[0] * step)
    cdef lanes *b = shifted(x, taps[1] * step)
    cdef lanes *c = shifted(x, taps[2] * step)
    cdef lanes response
    cdef Py_ssize_t i
    for i in range(start, stop):
        response = (a[i] + b[i] + c[i]) * <float>3 - sums[i]
        responses[i] = response if is_first else responses[i] + response


cdef inline void respond(
    RocketJob *job, Py_ssize_t pair, Py_ssize_t start, Py_ssize_t stop, lanes *responses
) noexcept nogil:
    # The vectors of the pair's responses from `start` to `stop`, summed over its channels.
    cdef Block *block = &job.work.block
    cdef const int32_t *channels = job.channels + pair * job.most_channels
    cdef Py_ssize_t dilation = job.dilations[pair // KERNELS], step = dilation * block.width, i
    cdef Py_ssize_t count = vectors_for(responses, block, job.work.length)
    cdef lanes *x
    cdef lanes *sums
    for i in range(job.most_channels):
        if channels[i] < 0:
            break
        x = <lanes *>channel_of(block, channels[i])
        sums = <lanes *>job.tap_sums + channels[i] * count
        if job.summed_at[channels[i]] != dilation:
            job.summed_at[channels[i]] = dilation
            sum_taps(x, step, count, sums)
        if i == 0:
            add_responses(x, sums, step, HEAVY_TAPS[pair % KERNELS], start, stop, True, responses)
        else:
            add_responses(x, sums, step, HEAVY_TAPS[pair % KERNELS], start, stop, False, responses)


cdef inline void pool_share(
    lanes *responses, Py_ssize_t count, const float *biases, Py_ssize_t wanted, int held, Table out
) noexcept nogil:
    # The share of responses above each of `wanted` biases. `held` is a constant, and no less.
    cdef lanes bias[MOST_BIASES]
    cdef lanes high[MOST_BIASES]
    cdef lanes one = filled(responses, 1), response
    cdef Py_ssize_t t
    cdef int i
    for i in range(held):
        bias[i], high[i] = filled(responses, biases[min(i, wanted - 1)]), filled(responses, 0)
    for t in range(count):
        response = responses[t]
        for i in range(held):
            high[i] = add_if_above(response, bias[i], high[i], one)
    for i in range(held):
        if i < wanted:
            put(out, i, high[i] * (<float>1 / count))


cdef inline void pool_four(
    lanes *responses, Py_ssize_t count, const float *biases, int held, Table out
) noexcept nogil:
    # For each of `held` biases, a constant: the share of responses above it, their longest run,
    # their mean excess and their mean position.
    cdef lanes bias[MOST_BIASES]
    cdef lanes high[MOST_BIASES]
    cdef lanes run[MOST_BIASES]
    cdef lanes longest[MOST_BIASES]
    cdef lanes total[MOST_BIASES]
    cdef lanes positions[MOST_BIASES]
    cdef lanes zero = filled(responses, 0), one = filled(responses, 1), position = zero
    cdef lanes response, each
    cdef Py_ssize_t t
    cdef int i
    for i in range(held):
        bias[i] = filled(responses, biases[i])
        high[i] = run[i] = longest[i] = total[i] = positions[i] = zero
    for t in range(count):
        response = responses[t]
        for i in range(held):
            high[i] = add_if_above(response, bias[i], high[i], one)
            total[i] = add_if_above(response, bias[i], total[i], response)
            positions[i] = add_if_above(response, bias[i], positions[i], position)
            run[i] = if_above(response, bias[i], run[i] + one, zero)
            longest[i] = larger(longest[i], run[i])
        position = position + one
    for i in range(held):
        each = divide(one, larger(high[i], one))
        put(out, 4 * i, high[i] * (<float>1 / count))
        put(out, 4 * i + 1, longest[i])
        put(out, 4 * i + 2, <lanes>if_above(high[i], zero, total[i] * each - bias[i], zero))
        put(out, 4 * i + 3, <lanes>if_above(high[i], zero, positions[i] * each, -one))


cdef inline Py_ssize_t pool_some(
    RocketJob *job, lanes *responses, Py_ssize_t count, const float *biases, Py_ssize_t left,
    Table out,
) noexcept nogil:
    # Pools as many of the biases as the registers hold, and returns that number.
    if not job.four_features:
        if left > 4:
            pool_share(responses, count, biases, left, 8, out)
        else:
            pool_share(responses, count, biases, left, 4, out)
        return min(left, 8)
    if left >= 4 and lanes is float16:
        pool_four(responses, count, biases, 4, out)
        return 4
    if left >= 2:
        pool_four(responses, count, biases, 2, out)
        return 2
    pool_four(responses, count, biases, 1, out)
    return 1


cdef inline void rocket_block(RocketJob *job, lanes *responses, Table out) noexcept nogil:
    cdef Py_ssize_t length = job.work.length, features = 4 if job.four_features else 1
    cdef Py_ssize_t bias = 0, pair, level, edge, stop
    memset(job.summed_at, 0, job.work.channels * sizeof(int32_t))
    for pair in range(job.dilation_count * KERNELS):
        if stops_at(&job.work, pair):
            return
        level = pair // KERNELS
        edge = REACH * job.dilations[level] if (level + pair) % 2 else 0
        respond(job, pair, edge, length - edge, responses)
        stop = bias + job.bias_counts[level]
        while bias < stop:
            bias += pool_some(
                job, responses + edge, length - 2 * edge, job.biases + bias, stop - bias,
                part_of(out, features * bias, 0),
            )


cdef inline void respond_to_examples(RocketJob *job, lanes *responses) noexcept nogil:
    cdef Transform *work = &job.work
    cdef Py_ssize_t pair, i, channel
    set_width(work, 1)
    for pair in range(job.dilation_count * KERNELS):
        for i in range(job.most_channels):
            channel = job.channels[pair * job.most_channels + i]
            if channel >= 0:
                pack_channel(work, job.examples[pair], channel)
                job.summed_at[channel] = 0
        respond(job, pair, 0, vectors_for(responses, &work.block, work.length), responses)
        memcpy(part_of(work.out, pair, 0).values, responses, work.length * sizeof(float))


cdef inline void run_rocket(RocketJob *job, lanes *like) noexcept nogil:
    cdef Py_ssize_t first = 0
    if job.examples:
        respond_to_examples(job, <lanes *>job.responses)
        return
    set_width(&job.work, lane_count(like))
    while first < job.work.cases:
        pack(&job.work, first)
        rocket_block(job, <lanes *>job.responses, part_of(job.work.out, 0, first))
        first += lane_count(like)


cdef Scratch start_rocket(
    RocketJob *job, series, const int32_t[::1] dilations, const int32_t[:, ::1] channels,
    Py_ssize_t width, token,
):
    cdef Py_ssize_t margin = REACH * dilations[dilations.shape[0] - 1]
    cdef Scratch scratch = start_transform(&job.work, series, margin, width, token)
    cdef Py_ssize_t floats = round_up(job.work.length * width, WIDEST)
    job.dilations, job.dilation_count = &dilations[0], dilations.shape[0]
    job.channels, job.most_channels = &channels[0, 0], channels.shape[1]
    job.tap_sums, job.responses = scratch.floats(job.work.channels * floats), scratch.floats(floats)
    job.summed_at = scratch.integers(job.work.channels)
    job.examples = NULL
    return scratch


def rocket(
    series, dilations, channels, const int32_t[::1] bias_counts, const float[::1] biases,
    bint four_features, out, token,
):
    """Write one or four features for each bias. The dilations ascend."""
    cdef RocketJob job
    _scratch = start_rocket(&job, series, dilations, channels, WIDEST, token)
    job.bias_counts, job.biases, job.four_features = &bias_counts[0], &biases[0], four_features
    job.work.out = table_of(out, biases.shape[0] * (4 if four_features else 1), job.work.cases)
    dispatch(&job)
    raise_if_stopped(&job.work.watch)


def rocket_responses(series, dilations, channels, const int32_t[::1] examples, token):
    """Pairs x length: each pair's responses to its own example among the series."""
    cdef RocketJob job
    _scratch = start_rocket(&job, series, dilations, channels, 1, token)
    responses = np.empty((examples.shape[0], job.work.length), np.float32)
    job.examples, job.work.out = &examples[0], table_of(responses, examples.shape[0], 0)
    dispatch(&job)
    return responses
