# Dilated shapelets, in groups that share a dilation, channels and whether they normalise.
#
# A squared distance is |shapelet|^2 + |window|^2 - 2 shapelet.window, summed over the channels.
# A normalised shapelet sums to zero, so its window needs no centring, only a gain.

cdef enum:
    POINTS = 11
    SHAPELETS = 4  # in a group

cdef float FLAT_VARIANCE = 1e-8


cdef struct ShapeletJob:
    Transform work
    Py_ssize_t groups, group_channels
    const int32_t *dilations
    const int32_t *normalises
    const int32_t *channels  # groups x group_channels
    const float *points  # groups x group_channels x POINTS x SHAPELETS
    const float *squares  # groups x SHAPELETS: each |shapelet|^2
    const float *thresholds  # groups x SHAPELETS
    const int32_t *examples  # if not null: only give each shapelet's distances to this case
    float *window_terms  # channels x length x 2 vectors: |window|^2, and the gain times -2
    int32_t *measured_for  # for each channel, the kind of group that its terms suit; 0 for none
    float *distances  # windows x SHAPELETS vectors


cdef struct Match:
    # A shapelet's features, in each lane: its least distance, where that is, and how many windows
    # are within its threshold.
    float least[WIDEST]
    float place[WIDEST]
    float close[WIDEST]


cdef inline Py_ssize_t window_count(ShapeletJob *job, Py_ssize_t group) noexcept nogil:
    return job.work.length - (POINTS - 1) * job.dilations[group]


cdef inline void measure_windows(
    lanes *x, Py_ssize_t step, Py_ssize_t count, bint normalises, lanes *terms
) noexcept nogil:
    cdef lanes zero = filled(x, 0), flat = filled(x, FLAT_VARIANCE), gain = filled(x, -2), variance
    cdef Py_ssize_t i
    for i in range(count):
        if normalises:
            variance = variance_of(x + i, step, POINTS)
            terms[2 * i] = if_above(variance, flat, filled(x, POINTS), zero)
            terms[2 * i + 1] = if_above(variance, flat, divide(gain, root(variance)), zero)
        else:
            terms[2 * i], terms[2 * i + 1] = squares_of(x + i, step, POINTS), gain


cdef inline void add_distances(
    lanes *x, Py_ssize_t step, Py_ssize_t count, const float *points, lanes *terms,
    const float *squares, bint is_first, lanes *distances,
) noexcept nogil:
    # One channel's part.
    cdef lanes products[SHAPELETS]
    cdef lanes so_far
    cdef Py_ssize_t i
    cdef int j
    for i in range(count):
        correlate(x + i, step, POINTS, points, SHAPELETS, SHAPELETS, products)
        for j in range(SHAPELETS):
            so_far = filled(x, squares[j]) if is_first else distances[SHAPELETS * i + j]
            distances[SHAPELETS * i + j] = so_far + terms[2 * i] + terms[2 * i + 1] * products[j]


cdef inline void find_distances(
    ShapeletJob *job, Py_ssize_t group, lanes *distances
) noexcept nogil:
    cdef Block *block = &job.work.block
    cdef Py_ssize_t step = job.dilations[group] * block.width, i, slot, channel
    cdef Py_ssize_t count = vectors_for(distances, block, window_count(job, group))
    cdef int32_t kind = 2 * job.dilations[group] + job.normalises[group]
    cdef lanes *x
    cdef lanes *terms
    for i in range(job.group_channels):
        slot = group * job.group_channels + i
        channel = job.channels[slot]
        x = <lanes *>channel_of(block, channel)
        terms = <lanes *>job.window_terms + 2 * channel * vectors_for(x, block, job.work.length)
        if job.measured_for[channel] != kind:
            job.measured_for[channel] = kind
            measure_windows(x, step, count, job.normalises[group], terms)
        add_distances(
            x, step, count, job.points + slot * POINTS * SHAPELETS, terms,
            job.squares + group * SHAPELETS, i == 0, distances,
        )


cdef inline void find_matches(
    lanes *distances, Py_ssize_t count, const float *thresholds, Match *matches
) noexcept nogil:
    # Places count vectors.
    cdef lanes least[SHAPELETS]
    cdef lanes place[SHAPELETS]
    cdef lanes close[SHAPELETS]
    cdef lanes zero = filled(distances, 0), one = filled(distances, 1), position = zero, distance
    cdef Py_ssize_t i
    cdef int j
    for j in range(SHAPELETS):
        least[j], place[j], close[j] = filled(distances, INFINITY), zero, zero
    for i in range(count):
        for j in range(SHAPELETS):
            distance = distances[SHAPELETS * i + j]
            place[j] = if_above(least[j], distance, position, place[j])
            least[j] = smaller(least[j], distance)
            close[j] = add_if_above(filled(distances, thresholds[j]), distance, close[j], one)
        position = position + one
    for j in range(SHAPELETS):
        (<lanes *>matches[j].least)[0] = least[j]
        (<lanes *>matches[j].place)[0] = place[j]
        (<lanes *>matches[j].close)[0] = close[j]


cdef inline float *distance_at(lanes *distances, Py_ssize_t window, int shapelet) noexcept nogil:
    # In a block of width 1.
    cdef Py_ssize_t width = lane_count(distances)
    return <float *>(distances + window // width * SHAPELETS + shapelet) + window % width


cdef inline void hide_overrun(lanes *distances, Py_ssize_t windows) noexcept nogil:
    # In a block of width 1, the last vector runs past the last window.
    cdef Py_ssize_t window
    cdef int j
    for window in range(windows, round_up(windows, lane_count(distances))):
        for j in range(SHAPELETS):
            distance_at(distances, window, j)[0] = INFINITY


cdef inline void put_merged_lanes(lanes *like, Match *match, Table out) noexcept nogil:
    # In a block of width 1, each lane has seen some of the case's windows.
    cdef Py_ssize_t width = lane_count(like), lane
    cdef float least = INFINITY, place = INFINITY, close = 0
    for lane in range(width):
        least = min(least, match.least[lane])
        close += match.close[lane]
    for lane in range(width):
        if match.least[lane] == least:
            place = min(place, match.place[lane] * width + lane)
    out.values[0] = sqrtf(least) if least > 0 else 0
    out.values[out.pitch], out.values[2 * out.pitch] = place, close


cdef inline void put_lanes(lanes *like, Match *match, Table out) noexcept nogil:
    put(out, 0, <lanes>root(larger((<lanes *>match.least)[0], filled(like, 0))))
    put(out, 1, (<lanes *>match.place)[0])
    put(out, 2, (<lanes *>match.close)[0])


cdef inline void shapelet_block(ShapeletJob *job, lanes *distances, Table out) noexcept nogil:
    cdef Match matches[SHAPELETS]
    cdef Block *block = &job.work.block
    cdef Py_ssize_t group, count
    cdef int j
    memset(job.measured_for, 0, job.work.channels * sizeof(int32_t))
    for group in range(job.groups):
        if stops_at(&job.work, group):
            return
        find_distances(job, group, distances)
        if block.width == 1:
            hide_overrun(distances, window_count(job, group))
        count = vectors_for(distances, block, window_count(job, group))
        find_matches(distances, count, job.thresholds + group * SHAPELETS, matches)
        for j in range(SHAPELETS):
            if block.width == 1:
                put_merged_lanes(distances, &matches[j], out)
            else:
                put_lanes(distances, &matches[j], out)
            out = part_of(out, 3, 0)


cdef inline void measure_examples(ShapeletJob *job, lanes *distances) noexcept nogil:
    cdef Transform *work = &job.work
    cdef Py_ssize_t shapelet, group, i, channel
    cdef float *row
    set_width(work, 1)
    for shapelet in range(job.groups * SHAPELETS):
        group, row = shapelet // SHAPELETS, part_of(work.out, shapelet, 0).values
        for i in range(job.group_channels):
            channel = job.channels[group * job.group_channels + i]
            pack_channel(work, job.examples[shapelet], channel)
            job.measured_for[channel] = 0
        find_distances(job, group, distances)
        hide_overrun(distances, window_count(job, group))
        for i in range(vectors_for(distances, &work.block, window_count(job, group))):
            (<lanes *>row)[i] = distances[SHAPELETS * i + shapelet % SHAPELETS]


cdef inline void run_shapelets(ShapeletJob *job, lanes *like) noexcept nogil:
    # A few cases go one at a time, which wastes no lanes and gives the same bits.
    cdef Transform *work = &job.work
    cdef Py_ssize_t first = 0
    if job.examples:
        measure_examples(job, <lanes *>job.distances)
        return
    while first < work.cases:
        set_width(work, lane_count(like) if 4 * (work.cases - first) > lane_count(like) else 1)
        pack(work, first)
        shapelet_block(job, <lanes *>job.distances, part_of(work.out, 0, first))
        first += work.block.width


cdef Scratch start_shapelets(
    ShapeletJob *job, series, const int32_t[::1] dilations, const int32_t[::1] normalises,
    const int32_t[:, ::1] channels, const float[:, :, :, ::1] points, const float[:, ::1] squares,
    Py_ssize_t width, token,
):
    cdef Scratch scratch = start_transform(&job.work, series, 0, width, token)
    cdef Py_ssize_t floats = round_up(job.work.length * width, WIDEST)
    job.groups, job.group_channels = channels.shape[0], channels.shape[1]
    job.dilations, job.normalises, job.channels = &dilations[0], &normalises[0], &channels[0, 0]
    job.points, job.squares, job.examples = &points[0, 0, 0, 0], &squares[0, 0], NULL
    job.window_terms = scratch.floats(2 * job.work.channels * floats)
    job.measured_for = scratch.integers(job.work.channels)
    job.distances = scratch.floats(SHAPELETS * floats)
    return scratch


def shapelets(
    series, dilations, normalises, channels, points, squares, const float[:, ::1] thresholds,
    out, token,
):
    """Write three features for each shapelet. Groups of one kind should be next to each other."""
    cdef ShapeletJob job
    _scratch = start_shapelets(
        &job, series, dilations, normalises, channels, points, squares,
        WIDEST if len(series) > 1 else 1, token,
    )
    job.thresholds = &thresholds[0, 0]
    job.work.out = table_of(out, 3 * SHAPELETS * job.groups, job.work.cases)
    dispatch(&job)
    raise_if_stopped(&job.work.watch)


def shapelet_distances(
    series, dilations, normalises, channels, points, squares, const int32_t[::1] examples, token
):
    """For each shapelet, its distances to the windows of its own example, and then infinities."""
    cdef ShapeletJob job
    _scratch = start_shapelets(
        &job, series, dilations, normalises, channels, points, squares, 1, token
    )
    shape = examples.shape[0], round_up(job.work.length - POINTS + 1, WIDEST)
    distances = np.full(shape, np.inf, np.float32)
    job.examples, job.work.out = &examples[0], table_of(distances, SHAPELETS * job.groups, 0)
    dispatch(&job)
    return distances
