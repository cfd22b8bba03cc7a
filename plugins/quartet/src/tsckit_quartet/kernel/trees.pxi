# Extremely randomised trees. Here the lanes hold different features: a node draws whole bundles of
# WIDEST features, and tries a threshold for each.

cdef enum:
    LEAF = -1
    MOST_PARTS = 4  # the narrowest vectors in a bundle, which all pass over the cases together
    CASES_PER_CHECK = 64  # a larger node looks at the clock


cdef struct Node:
    # A case whose feature is above the threshold goes to the second child.
    int32_t feature  # or LEAF
    int32_t target  # how far ahead the two children are; in a leaf, its class
    float threshold


cdef struct Pending:
    int32_t node, start, stop  # its cases are rows[start:stop]


cdef struct Splits:
    # In each lane, the best split so far.
    float cost[WIDEST]
    float threshold[WIDEST]
    float bundle[WIDEST]


cdef struct TreeJob:
    const float *table  # bundles x cases x WIDEST
    const int32_t *labels
    const float *uniforms  # UNIFORMS + WIDEST draws between 0 and 1
    Py_ssize_t bundles, cases, draws  # a node draws that many bundles
    int32_t *rows  # the tree's cases; each node's are together, in order of class
    Py_ssize_t row_count
    double rank  # from 0 to 1: which case of a leaf that cannot be split gives it its class
    uint64_t random
    Node *nodes
    Py_ssize_t node_count
    Pending *pending
    int32_t *bundle_order
    int32_t *class_ends  # where each class of the node at hand ends, counting from its start
    int32_t *moved  # room for the rows
    Watch watch

cdef enum:
    UNIFORMS = 4096

UNIFORM_COUNT = UNIFORMS + WIDEST


cdef inline Py_ssize_t draw_below(TreeJob *job, Py_ssize_t bound) noexcept nogil:
    # The high half of a linear congruential generator with Knuth's constants.
    job.random = job.random * 6364136223846793005ULL + 1442695040888963407ULL
    return ((job.random >> 32) * <uint64_t>bound) >> 32


cdef inline lanes times_log(lanes count) noexcept nogil:
    # count * log2(count), with the logarithm within 3e-5. It is exactly 0 at 0 and 1.
    cdef lanes rest = rebit(count, 0, 0x007FFFFF, 0x3F800000) - <float>1
    cdef lanes exponent = rebit(count, 23, 0xFF, 0x4B000000) - <float>(0x800000 + 127)
    cdef lanes curve = rest * <float>0.04526690 - <float>0.19351346
    curve = (curve * rest + <float>0.41524326) * rest - <float>0.70886455
    return count * (exponent + rest * (curve * rest + <float>1.44187984))


cdef inline void draw_thresholds(
    lanes *values, const int32_t *rows, Py_ssize_t count, lanes *uniforms, lanes *thresholds
) noexcept nogil:
    # Below the greatest value, so that any feature that varies splits the cases.
    cdef lanes least[MOST_PARTS]
    cdef lanes most[MOST_PARTS]
    cdef lanes a, b, threshold
    cdef Py_ssize_t parts = WIDEST // lane_count(values), i, part
    for part in range(parts):
        least[part] = most[part] = values[rows[count - 1] * parts + part]
    for i in range(count // 2):
        for part in range(parts):
            a, b = values[rows[2 * i] * parts + part], values[rows[2 * i + 1] * parts + part]
            least[part] = smaller(least[part], smaller(a, b))
            most[part] = larger(most[part], larger(a, b))
    for part in range(parts):
        threshold = least[part] + (most[part] - least[part]) * uniforms[part]
        thresholds[part] = if_above(most[part], threshold, threshold, least[part])


cdef inline void count_above(
    lanes *values, const int32_t *rows, Py_ssize_t count, lanes *thresholds, lanes *above
) noexcept nogil:
    cdef Py_ssize_t parts = WIDEST // lane_count(values), i, part
    cdef lanes value
    for part in range(parts):
        above[part] = new_tally(values)
    for i in range(count):
        for part in range(parts):
            value = values[rows[i] * parts + part]
            above[part] = tally_if_above(value, thresholds[part], above[part])
    for part in range(parts):
        above[part] = tallied(above[part])


cdef inline lanes both_sides(lanes above, float size) noexcept nogil:
    return times_log(above) + times_log(filled(&above, size) - above)


cdef inline void split_costs(
    lanes *values, const int32_t *rows, const int32_t *class_ends, Py_ssize_t count,
    lanes *thresholds, lanes *costs,
) noexcept nogil:
    # The entropy of each side times its size; infinite if nothing is above the threshold.
    cdef lanes above[MOST_PARTS]
    cdef lanes all_above[MOST_PARTS]
    cdef lanes zero = filled(values, 0), cost
    cdef Py_ssize_t parts = WIDEST // lane_count(values), start = 0, size, part
    for part in range(parts):
        all_above[part] = costs[part] = zero
    while start < count:
        size = class_ends[0] - start
        count_above(values, rows + start, size, thresholds, above)
        for part in range(parts):
            all_above[part] = all_above[part] + above[part]
            if size > 1:
                costs[part] = costs[part] - both_sides(above[part], size)
        start += size
        class_ends += 1
    for part in range(parts):
        cost = costs[part] + both_sides(all_above[part], count)
        costs[part] = if_above(all_above[part], zero, cost, filled(values, INFINITY))


cdef inline void try_bundle(
    TreeJob *job, lanes *like, Py_ssize_t bundle, const int32_t *rows, Py_ssize_t count,
    Splits *best,
) noexcept nogil:
    cdef lanes *values = <lanes *>(job.table + bundle * job.cases * WIDEST)
    cdef lanes *uniforms = <lanes *>(job.uniforms + draw_below(job, UNIFORMS))
    cdef lanes *least = <lanes *>best.cost
    cdef lanes *chosen = <lanes *>best.threshold
    cdef lanes *bundles = <lanes *>best.bundle
    cdef lanes thresholds[MOST_PARTS]
    cdef lanes costs[MOST_PARTS]
    cdef Py_ssize_t i
    draw_thresholds(values, rows, count, uniforms, thresholds)
    split_costs(values, rows, job.class_ends, count, thresholds, costs)
    for i in range(WIDEST // lane_count(like)):
        chosen[i] = if_above(least[i], costs[i], thresholds[i], chosen[i])
        bundles[i] = if_above(least[i], costs[i], filled(like, bundle), bundles[i])
        least[i] = smaller(least[i], costs[i])


cdef inline Py_ssize_t best_lane(TreeJob *job, Splits *best) noexcept nogil:
    # Small nodes have many perfect splits, so the search starts at a random lane.
    cdef Py_ssize_t first = draw_below(job, WIDEST), chosen = first, i, lane
    cdef float least = best.cost[first]
    for i in range(1, WIDEST):
        lane = (first + i) & (WIDEST - 1)
        chosen = lane if best.cost[lane] < least else chosen
        least = min(least, best.cost[lane])
    return chosen


cdef inline void note_class_ends(
    TreeJob *job, const int32_t *rows, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t found = 0, i
    for i in range(1, count):
        job.class_ends[found] = i
        found += job.labels[rows[i]] != job.labels[rows[i - 1]]
    job.class_ends[found] = count


cdef inline bint choose_split(
    TreeJob *job, lanes *like, const int32_t *rows, Py_ssize_t count, Node *node
) noexcept nogil:
    # False if no feature varies. Any split of two cases is perfect, so the first will do.
    cdef Splits best
    cdef int32_t *order = job.bundle_order
    cdef Py_ssize_t draws = job.draws if count > 2 else 1, drawn, other, lane
    for lane in range(WIDEST):
        best.cost[lane], best.threshold[lane], best.bundle[lane] = INFINITY, 0, 0
    note_class_ends(job, rows, count)
    for drawn in range(job.bundles):
        other = drawn + draw_below(job, job.bundles - drawn)
        order[drawn], order[other] = order[other], order[drawn]
        try_bundle(job, like, order[drawn], rows, count, &best)
        if drawn + 1 >= draws:
            lane = best_lane(job, &best)
            if best.cost[lane] < INFINITY:
                node.feature = <int32_t>best.bundle[lane] * WIDEST + lane
                node.threshold = best.threshold[lane]
                return True
    return False


cdef inline Py_ssize_t partition(
    TreeJob *job, int32_t *rows, Py_ssize_t count, Node *node
) noexcept nogil:
    # Moves the second child's rows to the end, keeping their order. Returns how many stay.
    cdef const float *values = job.table + node.feature // WIDEST * job.cases * WIDEST
    cdef Py_ssize_t stayed = 0, i
    cdef int32_t row
    values += node.feature % WIDEST
    for i in range(count):
        row = rows[i]
        rows[stayed] = job.moved[i - stayed] = row
        stayed += not values[row * WIDEST] > node.threshold
    memcpy(rows + stayed, job.moved, (count - stayed) * sizeof(int32_t))
    return stayed


cdef inline void run_tree(TreeJob *job, lanes *like) noexcept nogil:
    cdef Py_ssize_t waiting = 1, count, middle
    cdef Pending task
    cdef int32_t *rows
    cdef Node *node
    job.pending[0], job.node_count = Pending(0, 0, job.row_count), 1
    while waiting:
        waiting -= 1
        task = job.pending[waiting]
        rows, count, node = job.rows + task.start, task.stop - task.start, job.nodes + task.node
        if count > CASES_PER_CHECK and must_stop(&job.watch):
            return
        if job.labels[rows[0]] == job.labels[rows[count - 1]] or not choose_split(
            job, like, rows, count, node
        ):
            node[0] = Node(LEAF, job.labels[rows[<Py_ssize_t>(job.rank * count)]], 0)
            continue
        middle = task.start + partition(job, rows, count, node)
        node.target = job.node_count - task.node
        job.pending[waiting] = Pending(job.node_count + 1, middle, task.stop)
        job.pending[waiting + 1] = Pending(job.node_count, task.start, middle)
        waiting += 2
        job.node_count += 2


def grow_trees(
    const float[:, :, ::1] table, const int32_t[::1] labels, const float[::1] uniforms,
    Py_ssize_t draws, trees, token,
):
    """The nodes of each tree, as rows of three int32 with the fields of Node.

    A tree is given as its rows in order of class, which may repeat; its seed; and its rank.
    """
    cdef TreeJob job
    cdef Scratch scratch = Scratch()
    cdef const int32_t[::1] rows
    cdef Py_ssize_t most = max([len(tree[0]) for tree in trees]), i
    cdef int32_t[:, ::1] nodes = np.empty((2 * most, 3), np.int32)
    job.table, job.labels, job.uniforms = &table[0, 0, 0], &labels[0], &uniforms[0]
    job.bundles, job.cases, job.draws = table.shape[0], table.shape[1], draws
    job.rows, job.moved = scratch.integers(most), scratch.integers(most)
    job.class_ends, job.bundle_order = scratch.integers(most), scratch.integers(job.bundles)
    job.nodes, job.pending = <Node *>&nodes[0, 0], <Pending *>scratch.integers(3 * most)
    start_watch(&job.watch, token)
    grown, all_nodes = [], np.asarray(nodes)
    for rows, job.random, job.rank in trees:
        job.row_count = rows.shape[0]
        memcpy(job.rows, &rows[0], job.row_count * sizeof(int32_t))
        for i in range(job.bundles):
            job.bundle_order[i] = i
        dispatch(&job, cpu_level())
        raise_if_stopped(&job.watch)
        grown.append(all_nodes[: job.node_count].copy())
    return grown


cdef inline void vote_with_tree(
    const Node *tree, Table table, Py_ssize_t cases, Py_ssize_t classes, double *votes
) noexcept nogil:
    # Up to WIDEST cases descend together, so that they wait for memory at the same time.
    cdef const Node *nodes[WIDEST]
    cdef const Node *node
    cdef Py_ssize_t case, jump, moved = True
    for case in range(cases):
        nodes[case] = tree
    while moved:
        moved = False
        for case in range(cases):
            node = nodes[case]
            jump = table.values[max(node.feature, 0) * table.pitch + case] > node.threshold
            jump = (node.target + jump) * (node.feature != LEAF)
            nodes[case] = node + jump
            moved |= jump
    for case in range(cases):
        votes[case * classes + nodes[case].target] += 1


def add_votes(
    features, const int32_t[:, ::1] nodes, const int32_t[::1] roots, double[:, ::1] votes
):
    """Add each tree's vote to `votes`, which is cases x classes."""
    cdef Py_ssize_t cases = votes.shape[0], tree, first
    cdef Table table = table_of(features, len(features), cases)
    with nogil:
        for first from 0 <= first < cases by WIDEST:
            for tree in range(roots.shape[0]):
                vote_with_tree(
                    <const Node *>&nodes[roots[tree], 0], part_of(table, 0, first),
                    min(<Py_ssize_t>WIDEST, cases - first), votes.shape[1], &votes[first, 0],
                )


def bundle_features(
    features, const Py_ssize_t[::1] order, float[:, :, ::1] table, Py_ssize_t first,
    Py_ssize_t cases,
):
    """Copy the features of some cases, in this order, to their places in the trees' table."""
    cdef Table source = table_of(features, len(features), cases)
    cdef Py_ssize_t i, case
    with nogil:
        for i in range(order.shape[0]):
            for case in range(cases):
                table[i // WIDEST, first + case, i % WIDEST] = (
                    source.values[order[i] * source.pitch + case]
                )
