# Dilated shapelets, in groups that share a dilation, channels and whether they normalise.
#
# A squared distance is |shapelet|^2 + |window|^2 - 2 shapelet.window, summed over the channels.
# A normalised shapelet sums to zero, so its window needs no centring, only a gain.

cdef enum:
    POINTS = 11
    SHAPELETS = 4  # in a group
    MOST_CHANNELS = 3  # of a group
    FEW_CASES = 4  # are quicker one at a time

cdef float FLAT_VARIANCE = 1e-8


cdef struct ShapeletJob:
    Transform work
    Py_ssize_t groups, group_channels
    Py_ssize_t point_count  # POINTS; GCC would unroll a constant, and run out of registers
    const int32_t *dilations
    const int32_t *normalises
    const int32_t *channels  # groups x group_channels
    const float *points  # groups x group_channels x POINTS x SHAPELETS
    const float *squares  # groups x SHAPELETS: each |shapelet|^2
    const float *thresholds  # groups x SHAPELETS
    const int32_t *examples  # if not null: only give each shapelet's distances to this case
    float *window_terms  # channels x 2 x span: each window's |window|^2, then its gain times -2
    int32_t *measured_for  # for each channel, the kind of group that its terms suit; 0 for none


cdef struct Group:
    # The group at hand. Its windows take an even number of vectors; their points are `step` apart.
    Py_ssize_t channels, vectors, point_count, step, span
    const float *points
    const float *squares
    float *series[MOST_CHANNELS]
    float *terms[MOST_CHANNELS]


cdef struct Match:
    # A shapelet's features, in each lane: its least distance, where that is, and how many windows
    # are within its threshold.
    float least[WIDEST]
    float place[WIDEST]
    float close[WIDEST]


cdef inline void measure_windows(
    Group *group, lanes *x, bint normalises, Py_ssize_t floats, lanes *squares
) noexcept nogil:
    # The windows take `floats` floats. Lanes past them get an infinite distance.
    cdef lanes *gains = shifted(squares, group.span)
    cdef lanes zero = filled(x, 0), flat = filled(x, FLAT_VARIANCE), gain = filled(x, -2), variance
    cdef Py_ssize_t step = group.step, i
    for i in range(group.vectors):
        if normalises:
            variance = variance_of(x + i, step, POINTS)
            squares[i] = if_above(variance, flat, filled(x, POINTS), zero)
            gains[i] = if_above(variance, flat, divide(gain, root(variance)), zero)
        else:
            squares[i], gains[i] = squares_of(x + i, step, POINTS), gain
    for i in range(floats, group.vectors * lane_count(x)):
        (<float *>squares)[i] = INFINITY


cdef inline Group load_shapelets(ShapeletJob *job, lanes *like, Py_ssize_t number) noexcept nogil:
    cdef Block *block = &job.work.block
    cdef Py_ssize_t dilation = job.dilations[number], i, channel
    cdef Py_ssize_t windows = job.work.length - (POINTS - 1) * dilation
    cdef int32_t kind = 2 * dilation + job.normalises[number]
    cdef Group group
    group.channels, group.point_count = job.group_channels, job.point_count
    group.vectors = round_up(vectors_for(like, block, windows), 2)
    group.step, group.span = dilation * block.width, job.work.span
    group.points = job.points + number * group.channels * POINTS * SHAPELETS
    group.squares = job.squares + number * SHAPELETS
    for i in range(group.channels):
        channel = job.channels[number * group.channels + i]
        group.series[i] = channel_of(block, channel)
        group.terms[i] = job.window_terms + 2 * channel * group.span
        if job.measured_for[channel] != kind:
            job.measured_for[channel] = kind
            measure_windows(
                &group, <lanes *>group.series[i], job.normalises[number], windows * block.width,
                <lanes *>group.terms[i],
            )
    return group


cdef inline void add_distances(
    Group *group, Py_ssize_t channel, Py_ssize_t start, Py_ssize_t stop, lanes *earlier,
    Py_ssize_t pitch, lanes *distances,
) noexcept nogil:
    # Vectors x SHAPELETS: one channel's part of the distances, plus earlier rows, `pitch` apart.
    cdef lanes products[2 * SHAPELETS]
    cdef lanes *series = <lanes *>group.series[channel]
    cdef lanes *squares = <lanes *>group.terms[channel]
    cdef lanes *gains = shifted(squares, group.span)
    cdef lanes square, gain
    cdef const float *points = group.points + channel * POINTS * SHAPELETS
    cdef Py_ssize_t i
    cdef int j, k
    for i from start <= i < stop by 2:
        correlate(
            series + i, 2, group.step, group.point_count, points, SHAPELETS, SHAPELETS, products
        )
        for j in range(2):
            square, gain = squares[i + j], gains[i + j]
            for k in range(SHAPELETS):
                distances[k] = earlier[k] + square + gain * products[j * SHAPELETS + k]
            earlier += pitch
            distances += SHAPELETS


cdef inline Py_ssize_t find_distances(
    Group *group, Py_ssize_t start, lanes *distances
) noexcept nogil:
    # For a tile of windows. Returns how many vectors it has.
    cdef Py_ssize_t stop = min(start + TILE, group.vectors), channel
    cdef lanes squares[SHAPELETS]
    cdef lanes *earlier = squares
    cdef int j
    for j in range(SHAPELETS):
        squares[j] = filled(distances, group.squares[j])
    for channel in range(group.channels):
        add_distances(group, channel, start, stop, earlier, SHAPELETS if channel else 0, distances)
        earlier = distances
    return stop - start


cdef inline void update_matches(
    lanes *distances, Py_ssize_t start, Py_ssize_t count, const float *thresholds, Match *matches
) noexcept nogil:
    # With a tile of windows, for two shapelets, whose matches fit the registers.
    cdef lanes least[2]
    cdef lanes place[2]
    cdef lanes close[2]
    cdef lanes position = new_tally(distances) + <float>start, distance
    cdef Py_ssize_t i
    cdef int j
    for j in range(2):
        least[j] = (<lanes *>matches[j].least)[0]
        place[j], close[j] = (<lanes *>matches[j].place)[0], (<lanes *>matches[j].close)[0]
    for i in range(count):
        for j in range(2):
            distance = distances[i * SHAPELETS + j]
            place[j] = if_above(least[j], distance, position, place[j])
            least[j] = smaller(least[j], distance)
            close[j] = tally_if_above(filled(distances, thresholds[j]), distance, close[j])
        position = one_more(position)
    for j in range(2):
        (<lanes *>matches[j].least)[0] = least[j]
        (<lanes *>matches[j].place)[0], (<lanes *>matches[j].close)[0] = place[j], close[j]


cdef inline void find_matches(
    Group *group, lanes *like, const float *thresholds, Match *matches
) noexcept nogil:
    # Places count vectors.
    cdef lanes distances[TILE * SHAPELETS]
    cdef Py_ssize_t start, count
    cdef int j
    for j in range(SHAPELETS):
        (<lanes *>matches[j].least)[0] = filled(like, INFINITY)
        (<lanes *>matches[j].place)[0] = (<lanes *>matches[j].close)[0] = new_tally(like)
    for start from 0 <= start < group.vectors by TILE:
        count = find_distances(group, start, distances)
        for j in range(0, <int>SHAPELETS, 2):
            update_matches(distances + j, start, count, thresholds + j, matches + j)
    for j in range(SHAPELETS):
        (<lanes *>matches[j].place)[0] = tallied((<lanes *>matches[j].place)[0])
        (<lanes *>matches[j].close)[0] = tallied((<lanes *>matches[j].close)[0])


cdef inline void put_merged_lanes(lanes *like, Match *match, Table out) noexcept nogil:
    # In a block of width 1, each lane has seen some of the case's windows.
    cdef Py_ssize_t width = lane_count(like), lane
    cdef float least = INFINITY, place = INFINITY, close = 0, window
    for lane in range(width):
        least = min(least, match.least[lane])
        close += match.close[lane]
    for lane in range(width):
        window = match.place[lane] * width + lane
        place = min(place, window if match.least[lane] == least else place)
    out.values[0] = sqrtf(least) if least > 0 else 0
    out.values[out.pitch], out.values[2 * out.pitch] = place, close


cdef inline void put_lanes(lanes *like, Match *match, Table out) noexcept nogil:
    put(out, 0, <lanes>root(larger((<lanes *>match.least)[0], filled(like, 0))))
    put(out, 1, (<lanes *>match.place)[0])
    put(out, 2, (<lanes *>match.close)[0])


cdef inline void shapelet_block(ShapeletJob *job, lanes *like, Table out) noexcept nogil:
    cdef Match matches[SHAPELETS]
    cdef Group group
    cdef Py_ssize_t number
    cdef int j
    memset(job.measured_for, 0, job.work.channels * sizeof(int32_t))
    for number in range(job.groups):
        if stops_at(&job.work, number):
            return
        group = load_shapelets(job, like, number)
        find_matches(&group, like, job.thresholds + number * SHAPELETS, matches)
        for j in range(SHAPELETS):
            if job.work.block.width == 1:
                put_merged_lanes(like, &matches[j], out)
            else:
                put_lanes(like, &matches[j], out)
            out = part_of(out, 3, 0)


cdef inline void measure_examples(ShapeletJob *job, lanes *like) noexcept nogil:
    cdef lanes distances[TILE * SHAPELETS]
    cdef Group group
    cdef Py_ssize_t shapelet, number, start, i, channel
    cdef lanes *row
    for shapelet in range(job.groups * SHAPELETS):
        number, row = shapelet // SHAPELETS, <lanes *>part_of(job.work.out, shapelet, 0).values
        for i in range(job.group_channels):
            channel = job.channels[number * job.group_channels + i]
            pack_channel(&job.work, job.examples[shapelet], channel)
            job.measured_for[channel] = 0
        group = load_shapelets(job, like, number)
        for start from 0 <= start < group.vectors by TILE:
            for i in range(find_distances(&group, start, distances)):
                row[start + i] = distances[i * SHAPELETS + shapelet % SHAPELETS]


cdef inline void run_shapelets(ShapeletJob *job, lanes *like) noexcept nogil:
    cdef Py_ssize_t first = 0
    if job.examples:
        measure_examples(job, like)
        return
    while first < job.work.cases:
        pack(&job.work, first)
        shapelet_block(job, like, part_of(job.work.out, 0, first))
        first += job.work.block.width


cdef Scratch start_shapelets(
    ShapeletJob *job, series, const int32_t[::1] dilations, const int32_t[::1] normalises,
    const int32_t[:, ::1] channels, const float[:, :, :, ::1] points, const float[:, ::1] squares,
    bint one_at_a_time, token,
):
    cdef Scratch scratch = start_transform(&job.work, series, 0, one_at_a_time, token)
    job.groups, job.group_channels = channels.shape[0], channels.shape[1]
    job.dilations, job.normalises, job.channels = &dilations[0], &normalises[0], &channels[0, 0]
    job.points, job.squares, job.examples = &points[0, 0, 0, 0], &squares[0, 0], NULL
    job.point_count, job.work.span = POINTS, round_up(job.work.span, 2 * WIDEST)
    job.window_terms = scratch.floats(2 * job.work.channels * job.work.span)
    job.measured_for = scratch.integers(job.work.channels)
    return scratch


def shapelets(
    series, dilations, normalises, channels, points, squares, const float[:, ::1] thresholds,
    out, token,
):
    """Write three features for each shapelet. Groups of one kind should be next to each other."""
    cdef ShapeletJob job
    _scratch = start_shapelets(
        &job, series, dilations, normalises, channels, points, squares, len(series) <= FEW_CASES,
        token,
    )
    job.thresholds = &thresholds[0, 0]
    job.work.out = table_of(out, 3 * SHAPELETS * job.groups, job.work.cases)
    dispatch(&job, job.work.level)
    raise_if_stopped(&job.work.watch)


def shapelet_distances(
    series, dilations, normalises, channels, points, squares, const int32_t[::1] examples, token
):
    """For each shapelet, its distances to the windows of its own example, and then infinities."""
    cdef ShapeletJob job
    _scratch = start_shapelets(
        &job, series, dilations, normalises, channels, points, squares, True, token
    )
    shape = examples.shape[0], round_up(job.work.length - POINTS + 1, 2 * WIDEST)
    distances = np.full(shape, np.inf, np.float32)
    job.examples, job.work.out = &examples[0], table_of(distances, SHAPELETS * job.groups, 0)
    dispatch(&job, job.work.level)
    return distances
