# Hydra: in each group, eight kernels compete at every point.

cdef enum:
    RIVALS = 8
    OUTER_TAPS = 8


cdef struct HydraJob:
    Transform work
    Py_ssize_t groups, summed_channels
    const int32_t *dilations
    const int32_t *channels  # groups x summed_channels
    # Groups x OUTER_TAPS x RIVALS. A kernel sums to zero, so its centre is left out, and the other
    # taps weigh differences from the centre. A flat stretch then gives exactly zero.
    const float *weights
    float *summed  # a group's input, with the block's margins


cdef inline lanes *group_input(HydraJob *job, Py_ssize_t group, lanes *summed) noexcept nogil:
    cdef const int32_t *channels = job.channels + group * job.summed_channels
    cdef lanes *total = <lanes *>channel_of(&job.work.block, channels[0])
    cdef lanes *x
    cdef Py_ssize_t length = job.work.length, i, t
    for i in range(1, job.summed_channels):
        x = <lanes *>channel_of(&job.work.block, channels[i])
        for t in range(length):
            summed[t] = total[t] + x[t]
        total = summed
    return total


cdef inline void rival_responses(
    lanes *centre, Py_ssize_t dilation, const float *weights, lanes *responses
) noexcept nogil:
    cdef lanes offset = centre[-REACH * dilation] - centre[0]
    cdef int tap, i
    for i in range(RIVALS):
        responses[i] = offset * weights[i]
    for tap in range(1, OUTER_TAPS):
        offset = centre[(tap - REACH + (tap >= REACH)) * dilation] - centre[0]
        for i in range(RIVALS):
            responses[i] = responses[i] + offset * weights[tap * RIVALS + i]


cdef inline void compete(
    lanes *x, Py_ssize_t length, Py_ssize_t dilation, const float *weights, Table out
) noexcept nogil:
    # For each kernel, the roots of the sum of its winning responses and of its last places.
    cdef lanes responses[RIVALS]
    cdef lanes wins[RIVALS]
    cdef lanes losses[RIVALS]
    cdef lanes zero = filled(x, 0), one = filled(x, 1), most, least, contested
    cdef Py_ssize_t t
    cdef int i
    for i in range(RIVALS):
        wins[i] = losses[i] = zero
    for t in range(length):
        rival_responses(x + t, dilation, weights, responses)
        most = least = responses[0]
        for i in range(1, RIVALS):
            most = larger(most, responses[i])
            least = smaller(least, responses[i])
        contested = if_above(most, least, one, zero)
        for i in range(RIVALS):
            wins[i] = add_if_equal(responses[i], most, wins[i], most)
            losses[i] = add_if_equal(responses[i], least, losses[i], contested)
    for i in range(RIVALS):
        put(out, 2 * i, <lanes>root(larger(wins[i], zero)))
        put(out, 2 * i + 1, <lanes>root(losses[i]))


cdef inline void run_hydra(HydraJob *job, lanes *like) noexcept nogil:
    cdef Transform *work = &job.work
    cdef Py_ssize_t first = 0, group
    set_width(work, lane_count(like))
    while first < work.cases:
        pack(work, first)
        for group in range(job.groups):
            if stops_at(work, group):
                return
            compete(
                group_input(job, group, <lanes *>job.summed + work.block.margin),
                work.length,
                job.dilations[group],
                job.weights + group * OUTER_TAPS * RIVALS,
                part_of(work.out, 2 * RIVALS * group, first),
            )
        first += lane_count(like)


def hydra(
    series, const int32_t[::1] dilations, const int32_t[:, ::1] channels,
    const float[:, :, ::1] weights, out, token,
):
    """Write two features for each kernel of each group. The dilations ascend."""
    cdef HydraJob job
    cdef Py_ssize_t margin = REACH * dilations[dilations.shape[0] - 1]
    cdef Scratch scratch = start_transform(&job.work, series, margin, WIDEST, token)
    job.groups, job.summed_channels = channels.shape[0], channels.shape[1]
    job.dilations, job.channels, job.weights = &dilations[0], &channels[0, 0], &weights[0, 0, 0]
    job.summed = scratch.floats((job.work.length + 2 * margin) * WIDEST)
    job.work.out = table_of(out, 2 * RIVALS * job.groups, job.work.cases)
    dispatch(&job)
    raise_if_stopped(&job.work.watch)
