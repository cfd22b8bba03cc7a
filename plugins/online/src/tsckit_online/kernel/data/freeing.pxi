# Freeing nodes. They leave gaps in the table, which are closed once there are enough of them.
# That keeps the order of the other nodes, so no answer depends on when it happens.

cdef void clear_errors(Tree* t, int32_t index) noexcept nogil:
    t.bytes -= window_bytes(&t.monitors[index].errors)
    clear_window(&t.monitors[index].errors)


cdef void free_node(Tree* t, int32_t index) noexcept nogil:
    cdef Node* node = &t.nodes[index]
    reset_node(t, node, FREED)
    free(node.classes)
    free(node.children)
    t.bytes -= node_bytes(t) + node.n_children * sizeof(int32_t)
    t.n_freed += 1
    if t.adapts:
        clear_errors(t, index)


cdef rare_int free_subtree(Tree* t, int32_t top) noexcept nogil:
    """With any alternates in it. The nodes that wait are linked by hops."""
    cdef int32_t waiting, below
    cdef Py_ssize_t branch
    cdef const Node* node
    t.hops[top].left = 0
    while top:
        node, waiting = &t.nodes[top], t.hops[top].left
        for branch in range(-t.adapts, node.n_children):
            below = t.monitors[top].alternate if branch < 0 else node.children[branch]
            if below:
                t.hops[below].left, waiting = waiting, below
        free_node(t, top)
        top = waiting
    return 0


cdef rare_int drop_alternate(Tree* t, int32_t index) noexcept nogil:
    free_subtree(t, t.monitors[index].alternate)
    t.monitors[index].alternate = 0
    return 0


cdef void remove_nodes_from(Tree* t, Py_ssize_t first) noexcept nogil:
    while t.n_nodes > first:
        if t.nodes[t.n_nodes - 1].kind != FREED:
            free_node(t, t.n_nodes - 1)
        t.n_nodes -= 1
        t.n_freed -= 1


cdef void move_node(Tree* t, int32_t old, int32_t new) noexcept nogil:
    """Down the table, while the hops of all later nodes hold their new indexes."""
    cdef Node* node = &t.nodes[new]
    cdef Py_ssize_t branch
    node[0] = t.nodes[old]
    for branch in range(node.n_children):
        if node.children[branch]:
            node.children[branch] = t.hops[node.children[branch]].left
    if t.adapts:
        t.monitors[new] = t.monitors[old]
        if t.monitors[new].alternate:
            t.monitors[new].alternate = t.hops[t.monitors[new].alternate].left
    set_hop(t, new)


cdef rare_int close_gaps(Tree* t) noexcept nogil:
    """Indexes of nodes do not survive this."""
    cdef int32_t index, kept = 0
    if not t.n_freed:
        return 0
    for index in range(t.n_nodes):
        t.hops[index].left = kept
        kept += t.nodes[index].kind != FREED
    for index in range(t.n_nodes):
        if t.nodes[index].kind != FREED:
            move_node(t, index, t.hops[index].left)
    t.n_nodes, t.n_freed = kept, 0
    resize_tables(t, min(t.node_capacity, 2 * t.n_nodes))  # should this fail, the old ones serve
    return 0


cdef void prune(Tree* t, int32_t index) noexcept nogil:
    """Makes it a leaf with the same class weights, and frees all that is below it."""
    cdef Node* node = &t.nodes[index]
    cdef Py_ssize_t branch
    for branch in range(node.n_children):
        if node.children[branch]:
            free_subtree(t, node.children[branch])
    if t.adapts:
        if t.monitors[index].alternate:
            drop_alternate(t, index)
        clear_errors(t, index)
    reset_node(t, node, ACTIVE_LEAF)
    free(node.children)
    t.bytes -= node.n_children * sizeof(int32_t)
    node.children, node.n_children = NULL, 0
    set_hop(t, index)


cdef rare_int clear_node(Tree* t, int32_t index) noexcept nogil:
    """Makes it an empty leaf."""
    cdef Node* node = &t.nodes[index]
    cdef Py_ssize_t c
    for c in range(t.n_classes):
        node.classes[c].weight = 0
    node.length = node.majority = 0
    prune(t, index)
    return 0


cdef rare_int clear_tree(Tree* t) noexcept nogil:
    """Leaves an empty root. The counts of the rows and their weights go on."""
    clear_node(t, 0)
    remove_nodes_from(t, 1)
    t.limit_reached, t.review_above = False, t.growth.memory_limit
    resize_tables(t, 1)
    return 0


cdef void close_tree(Tree* t) noexcept nogil:
    remove_nodes_from(t, 0)
    free(t.nodes)
    free(t.hops)
    free(t.monitors)
