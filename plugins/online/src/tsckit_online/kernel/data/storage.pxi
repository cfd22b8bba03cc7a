# Allocation. Tree.bytes counts it all, and depends only on the learner's logical state, so that
# a restored learner meets its memory limit on the same row. Functions return -1 if memory is out.

cdef enum:
    CACHE_LINE = 64
    MALLOC_OVERHEAD = 16


cdef double* new_aligned(size_t size) noexcept nogil:
    """Aligned by hand, as glibc cannot reuse the holes that freed posix_memalign blocks leave."""
    cdef char* start = <char*>malloc(size + CACHE_LINE)
    if start == NULL:
        return NULL
    cdef char* aligned = start + (CACHE_LINE - <size_t>start % CACHE_LINE)
    (<char**>aligned - 1)[0] = start
    return <double*>aligned


cdef void free_aligned(double* aligned) noexcept nogil:
    if aligned != NULL:
        free((<char**>aligned - 1)[0])


cdef inline int64_t block_bytes(const Tree* t) noexcept nogil:
    return block_size(&t.layout) + CACHE_LINE + MALLOC_OVERHEAD


cdef inline int64_t node_bytes(const Tree* t) noexcept nogil:
    """Allows for tables that are half empty, and for its entry in the ranking of leaves."""
    cdef size_t in_tables = 2 * (sizeof(Node) + sizeof(Hop) + t.adapts * sizeof(Monitor))
    return in_tables + t.n_classes * sizeof(ClassRecord) + 4 * MALLOC_OVERHEAD


cdef inline void charge(Tree* t, Node* leaf, int64_t size) noexcept nogil:
    leaf.bytes += size
    t.leaf_bytes += size
    t.bytes += size


cdef rare_int open_block(Tree* t, Node* leaf, ClassRecord* record) noexcept nogil:
    cdef double* block = new_aligned(block_size(&t.layout))
    if block == NULL:
        return -1
    record.block = <double*>memcpy(block, t.layout.blank, block_size(&t.layout))
    charge(t, leaf, block_bytes(t))
    return 0


cdef inline size_t counts_size(Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t capacity = 4
    while capacity <= length:
        capacity *= 2
    return capacity * sizeof(double) if length else 0


cdef rare_int extend_counts(Tree* t, Node* leaf, Counts* seen, Py_ssize_t length) noexcept nogil:
    cdef size_t old = counts_size(seen.length), new = counts_size(length)
    cdef char* counts
    if new > old:
        counts = <char*>realloc(seen.weights if old else NULL, new)
        if counts == NULL:
            return -1
        memset(counts + old, 0, new - old)
        seen.weights = <double*>counts
        charge(t, leaf, new - old + (0 if old else MALLOC_OVERHEAD))
    seen.length = length
    return 0


cdef int drop_feature(Tree* t, Node* leaf, Py_ssize_t feature) noexcept nogil:
    if leaf.dropped == NULL:
        leaf.dropped = <uint8_t*>calloc(leaf.features.count, 1)
        if leaf.dropped == NULL:
            return -1
        charge(t, leaf, leaf.features.count + MALLOC_OVERHEAD)
    leaf.dropped[feature] = True
    return 0


cdef inline int64_t subspace_bytes(const Tree* t) noexcept nogil:
    cdef bint shares = t.layout.subspace == t.layout.width
    return 0 if shares else features_size(t.layout.subspace) + MALLOC_OVERHEAD


cdef int open_subspace(Tree* t, Node* leaf) noexcept nogil:
    """Gives a leaf features of its own, for the caller to fill in."""
    cdef Features* features = new_features(t.layout.subspace)
    if features == NULL:
        return -1
    leaf.features = features
    charge(t, leaf, subspace_bytes(t))
    return 0


cdef void reset_node(Tree* t, Node* node, Kind kind) noexcept nogil:
    """Makes it a new node of that kind with the same class weights."""
    cdef Py_ssize_t c, k
    cdef ClassRecord* record
    for c in range(t.n_classes):
        record = &node.classes[c]
        if record.block != t.layout.blank:
            for k in range(node.features.n_nominal):
                if counts_in(t, record.block)[k].length:
                    free(counts_in(t, record.block)[k].weights)
            free_aligned(record.block)
        record[0] = new_record(t, record.weight)
    if node.features != t.layout.all:
        free(node.features)
    free(node.dropped)
    node.features, node.dropped = t.layout.all, NULL
    charge(t, node, -node.bytes)
    node.kind, node.n_rows, node.unit_version = kind, 0, 0
    node.majority_hits = node.bayes_hits = 0
    node.attempted_at = total_weight(t, node)
    if t.adapts:
        t.monitors[node - t.nodes].random = seeded(1)


cdef inline ClassRecord new_record(const Tree* t, double weight) noexcept nogil:
    return ClassRecord(weight, INFINITY, 0, t.layout.blank)


cdef int32_t append_leaf(Tree* t, const double* weights, Py_ssize_t length) noexcept nogil:
    """Returns its index. Pointers to nodes do not survive this."""
    cdef Py_ssize_t c
    cdef int32_t index = t.n_nodes
    if index == t.node_capacity and resize_tables(t, 2 * t.node_capacity + 1) < 0:
        return -1
    cdef Node* leaf = <Node*>memset(&t.nodes[index], 0, sizeof(Node))
    leaf.classes = <ClassRecord*>malloc(t.n_classes * sizeof(ClassRecord))
    if leaf.classes == NULL:
        return -1
    for c in range(t.n_classes):
        leaf.classes[c] = new_record(t, weights[c] if c < length else 0)
    leaf.features, leaf.length = t.layout.all, length
    leaf.majority = argmax(weights, length)
    leaf.attempted_at = total_weight(t, leaf)
    set_hop(t, index)
    if t.adapts:
        t.monitors[index] = Monitor(empty_window(), seeded(1), 0)
    t.n_nodes += 1
    t.bytes += node_bytes(t)
    return index


cdef void set_hop(Tree* t, int32_t index) noexcept nogil:
    cdef const Node* node = &t.nodes[index]
    cdef uint32_t offset = node.feature * sizeof(double)
    cdef int32_t first = 0 if is_leaf(node) else node.children[0], adjacent = 1
    while first and adjacent < node.n_children and node.children[adjacent] - adjacent == first:
        adjacent += 1
    if node.kind == THRESHOLD_SPLIT:
        t.hops[index] = Hop(node.value, offset, first)
    elif node.kind == EQUALITY_SPLIT and adjacent == 2:
        t.hops[index] = Hop(node.value, offset + HOP_EQUALITY, first)
    elif node.kind == MULTIWAY_SPLIT and first:
        t.hops[index] = Hop(adjacent, offset + HOP_MULTIWAY, first)
    else:
        t.hops[index] = Hop(INFINITY, 0, index)


cdef int resize_tables(Tree* t, Py_ssize_t capacity) noexcept nogil:
    cdef void* table = realloc(t.nodes, capacity * sizeof(Node)) if capacity <= INT32_MAX else NULL
    if table == NULL:
        return -1
    t.nodes, t.node_capacity = <Node*>table, min(capacity, t.node_capacity)
    table = realloc(t.hops, capacity * sizeof(Hop))
    if table == NULL:
        return -1
    t.hops = <Hop*>table
    if t.adapts:
        table = realloc(t.monitors, capacity * sizeof(Monitor))
        if table == NULL:
            return -1
        t.monitors = <Monitor*>table
    t.node_capacity = capacity
    return 0


cdef int extend_children(Tree* t, Node* node, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t added = count - node.n_children
    if added <= 0:
        return 0
    cdef int32_t* children = <int32_t*>realloc(node.children, count * sizeof(int32_t))
    if children == NULL:
        return -1
    memset(children + node.n_children, 0, added * sizeof(int32_t))
    node.children = children
    node.n_children = count
    t.bytes += added * sizeof(int32_t)
    return 0


cdef int extend_classes(Tree* t, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, c
    cdef void* grown
    close_gaps(t)
    for i in range(t.n_nodes):
        grown = realloc(t.nodes[i].classes, count * sizeof(ClassRecord))
        if grown == NULL:
            return -1
        t.nodes[i].classes = <ClassRecord*>grown
        for c in range(t.n_classes, count):
            t.nodes[i].classes[c] = new_record(t, 0)
    t.bytes += t.n_nodes * (count - t.n_classes) * sizeof(ClassRecord)
    t.n_classes = count
    return 0


cdef int open_tree(Tree* t, const Layout* layout, const Scratch* scratch) noexcept nogil:
    """Gives a zeroed Tree, whose settings are filled in, one class and an empty root."""
    t.layout, t.scratch, t.n_classes = layout[0], scratch[0], 1
    t.review_above = t.growth.memory_limit
    choose_unit(t)
    return append_leaf(t, NULL, 0)
