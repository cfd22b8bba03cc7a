# Finds the leaf that a row reaches, and brings that leaf into the cache before it is needed.

cdef extern from *:
    int lowest_bit "__builtin_ctzll"(uint64_t bits) nogil

cdef enum:
    BLOCK_ROWS = 64  # that are routed together; no more than a word has bits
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


cdef inline int32_t hop(const Hop* hops, uint32_t index, const double* row) noexcept nogil:
    cdef double x = row[hops[index].feature]
    return index if rarely(x != x) else hops[index].left + (x > hops[index].threshold)


cdef inline void route_ahead(
    const Tree* t, const double* X, size_t count, int32_t* reached
) noexcept nogil:
    """Takes a block of rows through the threshold tests side by side, which hides their latency.

    Splits never move a node, so `route` can finish from here even if the tree grows meanwhile.
    """
    cdef const Hop* hops = t.hops
    cdef uint32_t[BLOCK_ROWS] moving, at  # the rows that still move, and their nodes
    cdef size_t width = t.layout.width, k
    cdef uint64_t moved = 0  # a bit for each of them
    cdef uint32_t index
    for k in range(count):
        reached[k] = at[k] = 0
        moving[k] = k
    while count and hops[0].left:
        # Loops of one hop each overlap more rows than one loop of three hops would.
        for k in range(count):
            at[k] = hop(hops, at[k], X + moving[k] * width)
        for k in range(count):
            at[k] = hop(hops, at[k], X + moving[k] * width)
        for k in range(count):
            index = hop(hops, at[k], X + moving[k] * width)
            moved |= <uint64_t>(index != at[k]) << k
            at[k] = reached[moving[k]] = index
        count = 0
        while moved:
            k = lowest_bit(moved)
            moving[count], at[count] = moving[k], at[k]
            count, moved = count + 1, moved & (moved - 1)


cdef inline void fetch_nodes(const Tree* t, const int32_t* reached, size_t count) noexcept nogil:
    """Outside the cache, each of these reads would wait for the last."""
    cdef size_t i
    for i in range(count):
        fetch(&t.nodes[reached[i]], sizeof(Node))
    for i in range(count):
        fetch(t.nodes[reached[i]].classes, CACHE_LINE)
        fetch(t.nodes[reached[i]].features, CACHE_LINE)


cdef inline void fetch_blocks(const Tree* t, const Node* node) noexcept nogil:
    cdef Py_ssize_t c, size = block_size(&t.layout)
    for c in range(t.n_classes if t.n_classes * size <= MOST_FETCHED else 0):
        fetch(node.classes[c].block, size - 1)


cdef inline void fetch(const void* start, size_t span) noexcept nogil:
    cdef size_t line
    for line in range(span // CACHE_LINE + 1):
        fetch_line(<const char*>start + line * CACHE_LINE)


cdef inline void look_ahead(
    const Tree* t, const Rows* rows, size_t i, int32_t* reached, bint fetches
) noexcept nogil:
    """Before row `i`, routes the rows after it, and if it `fetches`, loads their leaves early."""
    cdef size_t place = i % BLOCK_ROWS, count = min(rows.count - (i - place), <size_t>BLOCK_ROWS)
    if rarely(place == 0):
        route_ahead(t, rows.X + i * t.layout.width, count, reached)
        fetch_nodes(t, reached, count if fetches else 0)
    if fetches and place + FETCH_AHEAD < count:
        fetch_blocks(t, &t.nodes[reached[place + FETCH_AHEAD]])
