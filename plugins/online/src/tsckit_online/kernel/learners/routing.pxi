# Finds the leaf that a row reaches, and brings that leaf into the cache before it is needed.

cdef enum:
    BLOCK_ROWS = 64  # that are routed together
    MOST_ABREAST = 8  # rows whose nodes are kept in registers
    HOPS_IN_A_ROUND = 4
    FETCH_AHEAD = 4  # rows
    MOST_FETCHED = 4096  # bytes of a leaf; the processor keeps up with more by itself
    CACHED_BYTES = 1 << 19  # a lone tree that is smaller stays in the cache


cdef inline int32_t child_for(const Node* split, const double* row) noexcept nogil:
    """0 if the tested value is missing, or its branch does not exist."""
    cdef double x = row[split.feature]
    cdef Py_ssize_t branch
    if split.kind == MULTIWAY_SPLIT:
        branch = category_of(x)
    else:
        branch = (x > split.value) | ((x < split.value) & (split.kind == EQUALITY_SPLIT))
    return 0 if rarely(x != x or not 0 <= branch < split.n_children) else split.children[branch]


cdef inline int32_t route(const Tree* t, int32_t index, const double* row) noexcept nogil:
    """The leaf that the row reaches from there, or the split where it stops."""
    cdef int32_t child
    while not is_leaf(&t.nodes[index]):
        child = child_for(&t.nodes[index], row)
        if not child:
            break
        index = child
    return index


cdef inline uint32_t hop(
    const Hop* hops, uint32_t index, const double* row, bint has_nominal, double* tested
) noexcept nogil:
    """One step down, without a branch. It is wrong if it makes `tested` NaN."""
    cdef const Hop* node = &hops[index]
    cdef uint32_t flags = node.test % sizeof(double) if has_nominal else 0
    cdef double x = (<const double*>(<const char*>row + (node.test - flags)))[0]
    tested[0] += x
    cdef uint32_t two_way = node.left + ((x > node.value) | ((x < node.value) & flags))
    cdef uint32_t exists = -<uint32_t>((x >= 0) & (x < node.value) & (flags == HOP_MULTIWAY))
    cdef uint32_t category = <int32_t>double_of(bits_of(x) & <int32_t>exists)
    cdef uint32_t multiway = index + ((node.left + category - index) & exists)
    return two_way + ((multiway - two_way) & -<uint32_t>(flags == HOP_MULTIWAY))


cdef inline size_t abreast(bint has_nominal) noexcept nogil:
    """A nominal hop needs more registers."""
    return MOST_ABREAST // 2 if has_nominal else <size_t>MOST_ABREAST


cdef inline size_t hop_abreast(
    const Tree* t, bint has_nominal, const double* X, const uint32_t* rows, int32_t* reached,
    uint32_t* moving,
) noexcept nogil:
    """A round of hops for a few rows. Lists those that may go further, and returns how many."""
    cdef uint32_t[MOST_ABREAST] row, at
    cdef double[MOST_ABREAST] tested
    cdef size_t k, count = 0
    cdef bint moved
    for k in range(abreast(has_nominal)):
        row[k], at[k], tested[k] = rows[k], reached[rows[k]], -0.0
    for _ in range(<size_t>HOPS_IN_A_ROUND):
        for k in range(abreast(has_nominal)):
            at[k] = hop(t.hops, at[k], X + row[k] * t.layout.width, has_nominal, &tested[k])
    for k in range(abreast(has_nominal)):
        if not rarely(tested[k] != tested[k]):
            moved = at[k] != <uint32_t>reached[row[k]]
            reached[row[k]], moving[count] = at[k], row[k]
            count += moved & (<uint32_t>t.hops[at[k]].left != at[k])
    return count


cdef inline void route_ahead(
    const Tree* t, bint has_nominal, const double* X, size_t count, int32_t* reached
) noexcept nogil:
    """Takes a block of rows down the tree side by side, which hides the latency of each step.

    A row stops short of a missing value, or of a branch that was added later. Splits never move a
    node, so `route` can finish from there even if the tree grows meanwhile.
    """
    cdef uint32_t[BLOCK_ROWS + MOST_ABREAST] moving
    cdef size_t k, left
    for k in range(count):
        reached[k], moving[k] = 0, k
    while count > 1 and t.hops[0].left:  # a lone row has no other's work to overlap with
        for k in range(abreast(has_nominal)):  # a repeated row will seem not to have moved
            moving[count + k] = moving[count - 1]
        k = left = 0
        while k < count:
            left += hop_abreast(t, has_nominal, X, moving + k, reached, moving + left)
            k += abreast(has_nominal)
        count = left


cdef inline void fetch_nodes(const Tree* t, const int32_t* reached, size_t count) noexcept nogil:
    """Outside the cache, each of these reads would wait for the last."""
    cdef size_t i
    for i in range(count):
        fetch(&t.nodes[reached[i]], sizeof(Node))
    for i in range(count):
        fetch(t.nodes[reached[i]].classes, CACHE_LINE)
        fetch(t.nodes[reached[i]].features, CACHE_LINE)


cdef inline void fetch_blocks(
    const Tree* t, Variant variant, const Node* node, int32_t label, const lanes* like
) noexcept nogil:
    """Of each class what a vote reads, and of the row's own class the rest too."""
    cdef size_t group, groups = (variant.n_vectors * lane_count(like) + GROUP - 1) // GROUP
    cdef Py_ssize_t c
    cdef double* block
    if t.n_classes * block_size(&t.layout) > MOST_FETCHED:
        return
    for c in range(t.n_classes):
        block = node.classes[c].block
        for group in range(groups):
            fetch(block + group * GROUP_SIZE + MEAN, (LOG_SCALE - MEAN) * sizeof(double))
        if variant.has_nominal:
            fetch(counts_in(t, block), t.layout.most_nominal * sizeof(Counts) - 1)
    block = node.classes[label if 0 <= label < t.n_classes else 0].block
    for group in range(groups):
        fetch_line(block + group * GROUP_SIZE + WEIGHT)
        fetch(block + group * GROUP_SIZE + SQUARES, (HIGH - SQUARES) * sizeof(double))


cdef inline void fetch_counts(const Tree* t, const Node* node) noexcept nogil:
    """The blocks, which say where these are, should have been fetched."""
    # A forest's new leaf lists all the features, which is more than a block has room for.
    cdef Py_ssize_t c, k, count = min(node.features.n_nominal, t.layout.most_nominal)
    for c in range(t.n_classes if t.n_classes * block_size(&t.layout) <= MOST_FETCHED else 0):
        for k in range(count):
            fetch_line(counts_in(t, node.classes[c].block)[k].weights)


cdef inline void fetch(const void* start, size_t span) noexcept nogil:
    cdef size_t line
    for line in range(span // CACHE_LINE + 1):
        fetch_line(<const char*>start + line * CACHE_LINE)


cdef inline void look_ahead(
    const Tree* t, Variant variant, const Rows* rows, size_t i, int32_t* reached, bint fetches,
    const lanes* like,
) noexcept nogil:
    """Before row `i`, routes the rows after it, and if it `fetches`, loads their leaves early."""
    cdef size_t place = i % BLOCK_ROWS, count = min(rows.count - (i - place), <size_t>BLOCK_ROWS)
    cdef int32_t label
    if rarely(place == 0):
        if variant.has_nominal:  # two calls, so that each is compiled for its case
            route_ahead(t, True, rows.X + i * t.layout.width, count, reached)
        else:
            route_ahead(t, False, rows.X + i * t.layout.width, count, reached)
        fetch_nodes(t, reached, count if fetches else 0)
    if fetches and place + FETCH_AHEAD < count:
        label = rows.labels[i + FETCH_AHEAD] if rows.labels else 0
        fetch_blocks(t, variant, &t.nodes[reached[place + FETCH_AHEAD]], label, like)
        if variant.has_nominal:
            fetch_counts(t, &t.nodes[reached[place + 1]])
