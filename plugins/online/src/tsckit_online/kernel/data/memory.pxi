# Holds a tree to its memory limit by keeping only the most promising leaves active.

cdef struct Ranked:
    double promise  # the weight that its majority class gets wrong
    int32_t index


cdef inline int64_t memory_budget(const Tree* t) noexcept nogil:
    """A tenth stays free, so that the leaves need not be ranked again for a while."""
    return t.growth.memory_limit - t.growth.memory_limit // 10


cdef inline bint fits(const Tree* t, int64_t added) noexcept nogil:
    """Whether that many more bytes are within the budget, were all the leaves made inactive."""
    return t.bytes - t.leaf_bytes + added <= memory_budget(t)


cdef bint has_room(Tree* t, Py_ssize_t new_nodes, Py_ssize_t new_branches) noexcept nogil:
    if t.limit_reached and t.growth.stop_at_limit:
        return False
    return fits(t, new_nodes * node_bytes(t) + new_branches * sizeof(int32_t))


cdef int by_promise(const void* first, const void* second) noexcept nogil:
    cdef const Ranked* a = <const Ranked*>first
    cdef const Ranked* b = <const Ranked*>second
    if a.promise != b.promise:
        return -1 if a.promise > b.promise else 1
    return a.index - b.index


cdef int64_t expected_bytes(const Tree* t) noexcept nogil:
    """What an empty leaf is likely to take for nominal counts, going by those that have learnt."""
    cdef Py_ssize_t i, learning = 0
    for i in range(t.n_nodes if t.layout.most_nominal else 0):
        learning += t.nodes[i].bytes > 0
    return t.leaf_bytes // learning if learning else 0


cdef rare_int review_memory(Tree* t) noexcept nogil:
    cdef Py_ssize_t i, n_leaves = 0
    cdef int64_t free_bytes = memory_budget(t) - (t.bytes - t.leaf_bytes), needed
    cdef Node* leaf
    t.rows_to_review = max(100_000, 200 * live_nodes(t))
    t.limit_reached |= t.bytes > t.growth.memory_limit
    if not t.limit_reached:
        return 0
    cdef Ranked* ranking = <Ranked*>malloc(t.n_nodes * sizeof(Ranked))
    if ranking == NULL:
        return -1
    for i in range(t.n_nodes):
        leaf = &t.nodes[i]
        if is_leaf(leaf):
            ranking[n_leaves] = Ranked(
                fmax(total_weight(t, leaf) - leaf.classes[leaf.majority].weight, 0), i
            )
            n_leaves += 1
    cdef int64_t expected = expected_bytes(t)
    qsort(ranking, n_leaves, sizeof(Ranked), by_promise)
    for i in range(n_leaves):
        leaf = &t.nodes[ranking[i].index]
        needed = max(classes_present(leaf), 1) * block_bytes(t) + subspace_bytes(t)
        needed = max(leaf.bytes or expected, needed)
        if needed > free_bytes:
            reset_node(t, leaf, INACTIVE_LEAF)
            continue
        free_bytes -= needed
        if leaf.kind == INACTIVE_LEAF:
            reset_node(t, leaf, ACTIVE_LEAF)
    free(ranking)
    # New classes can enlarge even a tree of inactive leaves. Reviewing it again would not help.
    t.review_above = max(t.growth.memory_limit, t.bytes)
    return 0


cdef int shrink_to_limit(Tree* t) noexcept nogil:
    """After the limit has been lowered. If even the bare nodes do not fit, the newest splits go."""
    cdef int32_t index = t.n_nodes
    if t.bytes <= t.growth.memory_limit:
        return 0
    while index and not fits(t, 0):
        index -= 1
        if t.nodes[index].n_children and t.nodes[index].kind != FREED:
            prune(t, index)
    close_gaps(t)
    t.limit_reached = True
    return review_memory(t)


cdef inline int keep_to_limit(Tree* t) noexcept nogil:
    """After a row has been learnt."""
    t.rows_to_review -= 1
    if rarely(t.rows_to_review < 0 or t.bytes > t.review_above):
        return review_memory(t)
    return 0
