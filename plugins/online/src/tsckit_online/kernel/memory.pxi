# Holds a tree to its memory limit by keeping only the most promising leaves active.

cdef struct Ranked:
    double promise  # the weight that its majority class gets wrong
    int32_t index


cdef inline int64_t memory_budget(const Model* m) noexcept nogil:
    """A tenth stays free, so that the leaves need not be ranked again for a while."""
    return m.growth.memory_limit - m.growth.memory_limit // 10


cdef bint has_room(Model* m, Py_ssize_t new_nodes, Py_ssize_t new_branches) noexcept nogil:
    """Whether the tree may grow by that much, were all its leaves made inactive."""
    if m.limit_reached and m.growth.stop_at_limit:
        return False
    cdef int64_t added = new_nodes * node_bytes(m) + new_branches * sizeof(int32_t)
    return m.bytes - m.leaf_bytes + added <= memory_budget(m)


cdef int by_promise(const void* first, const void* second) noexcept nogil:
    cdef const Ranked* a = <const Ranked*>first
    cdef const Ranked* b = <const Ranked*>second
    if a.promise != b.promise:
        return -1 if a.promise > b.promise else 1
    return a.index - b.index


cdef int64_t expected_bytes(const Model* m) noexcept nogil:
    """What an empty leaf is likely to take for nominal counts, going by those that have learnt."""
    cdef Py_ssize_t i, learning = 0
    for i in range(m.n_nodes if m.n_nominal else 0):
        learning += m.nodes[i].bytes > 0
    return m.leaf_bytes // learning if learning else 0


cdef rare_int review_memory(Model* m) noexcept nogil:
    cdef Py_ssize_t i, n_leaves = 0
    cdef int64_t free_bytes = memory_budget(m) - (m.bytes - m.leaf_bytes), needed
    cdef Node* leaf
    m.rows_to_review = max(100_000, 200 * m.n_nodes)
    m.limit_reached |= m.bytes > m.growth.memory_limit
    if not m.limit_reached:
        return 0
    cdef Ranked* ranking = <Ranked*>malloc(m.n_nodes * sizeof(Ranked))
    if ranking == NULL:
        return -1
    for i in range(m.n_nodes):
        leaf = &m.nodes[i]
        if is_leaf(leaf):
            ranking[n_leaves] = Ranked(
                fmax(total_weight(m, leaf) - leaf.classes[leaf.majority].weight, 0), i
            )
            n_leaves += 1
    cdef int64_t expected = expected_bytes(m)
    qsort(ranking, n_leaves, sizeof(Ranked), by_promise)
    for i in range(n_leaves):
        leaf = &m.nodes[ranking[i].index]
        needed = max(leaf.bytes or expected, max(classes_present(leaf), 1) * block_bytes(m))
        if needed > free_bytes:
            reset_node(m, leaf, INACTIVE_LEAF)
            continue
        free_bytes -= needed
        if leaf.kind == INACTIVE_LEAF:
            reset_node(m, leaf, ACTIVE_LEAF)
    free(ranking)
    # New classes can enlarge even a tree of inactive leaves. Reviewing it again would not help.
    m.review_above = max(m.growth.memory_limit, m.bytes)
    return 0
