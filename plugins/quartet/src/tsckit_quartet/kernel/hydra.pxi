# Hydra: in each group, eight kernels compete at every point.

cdef enum:
    RIVALS = 8
    RIVALS_AT_ONCE = 4
    OUTER_TAPS = 8
    GROUP_WEIGHTS = OUTER_TAPS * RIVALS


cdef struct HydraJob:
    Transform work
    Py_ssize_t groups, summed_channels
    Py_ssize_t rivals  # RIVALS; GCC would unroll a constant, and run out of registers
    const int32_t *dilations
    const int32_t *channels  # groups x summed_channels
    # Groups x OUTER_TAPS x RIVALS. A kernel sums to zero, so its centre is left out, and the other
    # taps weigh differences from the centre. A flat stretch then gives exactly zero.
    const float *weights
    float *spread  # RIVALS x OUTER_TAPS vectors: the weights at hand
    float *summed  # length vectors of input, with the block's margins


cdef inline void rival_responses(
    lanes *centre, Py_ssize_t dilation, Py_ssize_t rivals, lanes *weights, lanes *responses
) noexcept nogil:
    cdef lanes offsets[OUTER_TAPS]
    cdef lanes sums[RIVALS_AT_ONCE]
    cdef Py_ssize_t first
    cdef int tap, i
    for tap in range(OUTER_TAPS):
        offsets[tap] = centre[(tap - REACH + (tap >= REACH)) * dilation] - centre[0]
    for first from 0 <= first < rivals by RIVALS_AT_ONCE:
        for i in range(RIVALS_AT_ONCE):
            sums[i] = offsets[0] * weights[(first + i) * OUTER_TAPS]
        for tap in range(1, OUTER_TAPS):
            for i in range(RIVALS_AT_ONCE):
                sums[i] = right_now(
                    sums[i] + offsets[tap] * weights[(first + i) * OUTER_TAPS + tap]
                )
        for i in range(RIVALS_AT_ONCE):
            responses[first + i] = sums[i]


cdef inline void judge(lanes *responses, lanes *wins, lanes *losses) noexcept nogil:
    # One point's contest.
    cdef lanes most = responses[0], least = most
    cdef int i
    for i in range(1, RIVALS):
        most = larger(most, responses[i])
        least = smaller(least, responses[i])
    least = if_above(most, least, least, filled(wins, INFINITY))  # no last place if all are equal
    for i in range(RIVALS):
        wins[i] = add_if_equal(responses[i], most, wins[i], most)
        losses[i] = tally_if_equal(responses[i], least, losses[i])


cdef inline void compete(
    HydraJob *job, lanes *x, Py_ssize_t dilation, lanes *weights, Table out
) noexcept nogil:
    # For each kernel, the roots of the sum of its winning responses and of its last places. The
    # responses and the contests take turns, since the registers cannot hold both.
    cdef lanes responses[TILE * RIVALS]
    cdef lanes wins[RIVALS]
    cdef lanes losses[RIVALS]
    cdef lanes zero = filled(x, 0)
    cdef Py_ssize_t length = job.work.length, rivals = job.rivals, start, count, t
    cdef int i
    for i in range(RIVALS):
        wins[i], losses[i] = zero, new_tally(x)
    for start from 0 <= start < length by TILE:
        count = min(<Py_ssize_t>TILE, length - start)
        for t in range(count):
            rival_responses(x + start + t, dilation, rivals, weights, responses + t * RIVALS)
        for t in range(count):
            judge(responses + t * RIVALS, wins, losses)
    for i in range(RIVALS):
        put(out, 2 * i, <lanes>root(larger(wins[i], zero)))
        put(out, 2 * i + 1, <lanes>root(tallied(losses[i])))


cdef inline float weight_of(HydraJob *job, Py_ssize_t group, Py_ssize_t i) noexcept nogil:
    # Counting by kernel, and then by tap.
    return job.weights[group * GROUP_WEIGHTS + i % OUTER_TAPS * RIVALS + i // OUTER_TAPS]


cdef inline lanes *load_group(
    HydraJob *job, Py_ssize_t group, lanes *summed, lanes *weights
) noexcept nogil:
    # Spreads its weights over the lanes, and returns its input.
    cdef const int32_t *channels = job.channels + group * job.summed_channels
    cdef lanes *total = <lanes *>channel_of(&job.work.block, channels[0])
    cdef lanes *x
    cdef Py_ssize_t length = job.work.length, i, t
    for i in range(GROUP_WEIGHTS):
        weights[i] = filled(summed, weight_of(job, group, i))
    for i in range(1, job.summed_channels):
        x = <lanes *>channel_of(&job.work.block, channels[i])
        for t in range(length):
            summed[t] = total[t] + x[t]
        total = summed
    return total


cdef inline Py_ssize_t load_lone_groups(
    HydraJob *job, Py_ssize_t first, lanes *summed, lanes *weights
) noexcept nogil:
    # For a lone case, puts groups of one dilation in the lanes. Returns how many.
    cdef Py_ssize_t width = lane_count(summed), length = job.work.length, lane, group, i, t
    cdef const float *x
    cdef float *column
    memset(summed, 0, length * sizeof(lanes))
    memset(weights, 0, GROUP_WEIGHTS * sizeof(lanes))
    for lane in range(width):
        group, column = first + lane, <float *>summed + lane
        if group == job.groups or job.dilations[group] != job.dilations[first]:
            return lane
        for i in range(GROUP_WEIGHTS):
            (<float *>weights)[i * width + lane] = weight_of(job, group, i)
        for i in range(job.summed_channels):
            x = channel_of(&job.work.block, job.channels[group * job.summed_channels + i])
            for t in range(length):
                column[t * width] += x[t]
    return width


cdef inline void hydra_block(HydraJob *job, lanes *summed, Table out) noexcept nogil:
    cdef lanes *weights = <lanes *>job.spread
    cdef float lone[2 * RIVALS * WIDEST]
    cdef Py_ssize_t group = 0, loaded = 1, lane
    cdef lanes *x = summed
    cdef Table target = Table(&lone[0], WIDEST)
    while group < job.groups and not stops_at(&job.work, group):
        if job.work.cases == 1:
            loaded = load_lone_groups(job, group, summed, weights)
        else:
            x, target = load_group(job, group, summed, weights), part_of(out, 2 * RIVALS * group, 0)
        compete(job, x, job.dilations[group], weights, target)
        for lane in range(loaded if job.work.cases == 1 else 0):
            put_lane(part_of(out, 2 * RIVALS * (group + lane), 0), 2 * RIVALS, lone, lane)
        group += loaded


cdef inline void run_hydra(HydraJob *job, lanes *like) noexcept nogil:
    cdef Transform *work = &job.work
    cdef Py_ssize_t first = 0
    while first < work.cases:
        pack(work, first)
        hydra_block(job, <lanes *>job.summed + work.block.margin, part_of(work.out, 0, first))
        first += lane_count(like)


def hydra(
    series, const int32_t[::1] dilations, const int32_t[:, ::1] channels,
    const float[:, :, ::1] weights, out, token,
):
    """Write two features for each kernel of each group. The dilations ascend."""
    cdef HydraJob job
    cdef Py_ssize_t margin = REACH * dilations[dilations.shape[0] - 1]
    cdef Scratch scratch = start_transform(&job.work, series, margin, len(series) == 1, token)
    job.groups, job.summed_channels = channels.shape[0], channels.shape[1]
    job.dilations, job.channels, job.weights = &dilations[0], &channels[0, 0], &weights[0, 0, 0]
    job.rivals, job.spread = RIVALS, scratch.floats(GROUP_WEIGHTS * WIDEST)
    job.summed = scratch.floats((job.work.length + 2 * margin) * WIDEST)
    job.work.out = table_of(out, 2 * RIVALS * job.groups, job.work.cases)
    dispatch(&job, job.work.level)
    raise_if_stopped(&job.work.watch)
