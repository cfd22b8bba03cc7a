# Allocation. Model.bytes counts it all, and depends only on the learner's logical state, so that
# a restored learner meets its memory limit on the same row. Functions return -1 if memory is out.

cdef enum:
    CACHE_LINE = 64
    MALLOC_OVERHEAD = 16

cdef double NO_COUNTS = 0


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


cdef inline size_t block_size(const Model* m) noexcept nogil:
    return m.counts_at * sizeof(double) + m.n_nominal * sizeof(Counts)


cdef inline int64_t block_bytes(const Model* m) noexcept nogil:
    return block_size(m) + CACHE_LINE + MALLOC_OVERHEAD


cdef inline int64_t node_bytes(const Model* m) noexcept nogil:
    """Allows for tables that are half empty, and for its entry in the ranking of leaves."""
    cdef size_t in_tables = 2 * (sizeof(Node) + sizeof(Hop))
    return in_tables + m.n_classes * sizeof(ClassRecord) + 4 * MALLOC_OVERHEAD


cdef inline void charge(Model* m, Node* leaf, int64_t size) noexcept nogil:
    leaf.bytes += size
    m.leaf_bytes += size
    m.bytes += size


cdef void fill_blank(Model* m) noexcept nogil:
    cdef Py_ssize_t k
    cdef double* cell
    for k in range(m.padded):
        cell = cell_of(m.blank, k)
        cell[WEIGHT] = cell[SQUARES] = cell[LOG_SCALE] = 0
        cell[MEAN] = cell[PRECISION] = cell[LOW] = INFINITY
        cell[HIGH] = -INFINITY
    for k in range(m.n_nominal):
        counts_in(m, m.blank)[k] = Counts(&NO_COUNTS, 0, 0, 0)


cdef rare_int open_block(Model* m, Node* leaf, ClassRecord* record) noexcept nogil:
    cdef double* block = new_aligned(block_size(m))
    if block == NULL:
        return -1
    record.block = <double*>memcpy(block, m.blank, block_size(m))
    charge(m, leaf, block_bytes(m))
    return 0


cdef inline size_t counts_size(Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t capacity = 4
    while capacity <= length:
        capacity *= 2
    return capacity * sizeof(double) if length else 0


cdef rare_int extend_counts(Model* m, Node* leaf, Counts* seen, Py_ssize_t length) noexcept nogil:
    cdef size_t old = counts_size(seen.length), new = counts_size(length)
    cdef char* counts
    if new > old:
        counts = <char*>realloc(seen.weights if old else NULL, new)
        if counts == NULL:
            return -1
        memset(counts + old, 0, new - old)
        seen.weights = <double*>counts
        charge(m, leaf, new - old + (0 if old else MALLOC_OVERHEAD))
    seen.length = length
    return 0


cdef int drop_feature(Model* m, Node* leaf, Py_ssize_t feature) noexcept nogil:
    if leaf.dropped == NULL:
        leaf.dropped = <uint8_t*>calloc(m.n_features, 1)
        if leaf.dropped == NULL:
            return -1
        charge(m, leaf, m.n_features + MALLOC_OVERHEAD)
    leaf.dropped[feature] = True
    return 0


cdef void reset_node(Model* m, Node* node, Kind kind) noexcept nogil:
    """Makes it a new node of that kind with the same class weights."""
    cdef Py_ssize_t c, k
    cdef ClassRecord* record
    for c in range(m.n_classes):
        record = &node.classes[c]
        if record.block != m.blank:
            for k in range(m.n_nominal):
                if counts_in(m, record.block)[k].length:
                    free(counts_in(m, record.block)[k].weights)
            free_aligned(record.block)
        record[0] = new_record(m, record.weight)
    free(node.dropped)
    node.dropped = NULL
    charge(m, node, -node.bytes)
    node.kind = kind
    node.majority_hits = node.bayes_hits = 0
    node.attempted_at = total_weight(m, node)


cdef inline ClassRecord new_record(const Model* m, double weight) noexcept nogil:
    return ClassRecord(weight, prior_cost(weight) if weight > 0 else INFINITY, 0, m.blank)


cdef int32_t append_leaf(Model* m, const double* weights, Py_ssize_t length) noexcept nogil:
    """Returns its index. Pointers to nodes do not survive this."""
    cdef Py_ssize_t c
    cdef int32_t index = m.n_nodes
    if index == m.node_capacity and grow_node_table(m) < 0:
        return -1
    cdef Node* leaf = <Node*>memset(&m.nodes[index], 0, sizeof(Node))
    leaf.classes = <ClassRecord*>malloc(m.n_classes * sizeof(ClassRecord))
    if leaf.classes == NULL:
        return -1
    for c in range(m.n_classes):
        leaf.classes[c] = new_record(m, weights[c] if c < length else 0)
    leaf.length = length
    leaf.majority = argmax(weights, length)
    leaf.attempted_at = total_weight(m, leaf)
    m.hops[index] = Hop(INFINITY, 0, index)
    m.n_nodes += 1
    m.bytes += node_bytes(m)
    return index


cdef int grow_node_table(Model* m) noexcept nogil:
    cdef Py_ssize_t capacity = 2 * m.node_capacity + 1
    cdef void* grown = realloc(m.nodes, capacity * sizeof(Node)) if capacity <= INT32_MAX else NULL
    if grown == NULL:
        return -1
    m.nodes = <Node*>grown
    grown = realloc(m.hops, capacity * sizeof(Hop))
    if grown == NULL:
        return -1
    m.hops = <Hop*>grown
    m.node_capacity = capacity
    return 0


cdef int extend_children(Model* m, Node* node, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t added = count - node.n_children
    if added <= 0:
        return 0
    cdef int32_t* children = <int32_t*>realloc(node.children, count * sizeof(int32_t))
    if children == NULL:
        return -1
    memset(children + node.n_children, 0, added * sizeof(int32_t))
    node.children = children
    node.n_children = count
    m.bytes += added * sizeof(int32_t)
    return 0


cdef void remove_nodes_from(Model* m, Py_ssize_t first) noexcept nogil:
    cdef Node* node
    while m.n_nodes > first:
        m.n_nodes -= 1
        node = &m.nodes[m.n_nodes]
        reset_node(m, node, INACTIVE_LEAF)
        free(node.classes)
        free(node.children)
        m.bytes -= node_bytes(m) + node.n_children * sizeof(int32_t)


cdef int extend_classes(Model* m, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, c
    cdef void* grown = realloc(m.scores, count * sizeof(double))
    if grown == NULL:
        return -1
    m.scores = <double*>grown
    for i in range(m.n_nodes):
        grown = realloc(m.nodes[i].classes, count * sizeof(ClassRecord))
        if grown == NULL:
            return -1
        m.nodes[i].classes = <ClassRecord*>grown
        for c in range(m.n_classes, count):
            m.nodes[i].classes[c] = new_record(m, 0)
    m.bytes += m.n_nodes * (count - m.n_classes) * sizeof(ClassRecord)
    m.n_classes = count
    return 0


cdef int open_model(Model* m, const uint8_t* nominal, Py_ssize_t n_features) noexcept nogil:
    """Sets up a zeroed Model, whose `growth` is filled in, with one class and an empty root."""
    cdef Py_ssize_t j, numeric = 0, n_sums = m.growth.split_points * N_SUMS * GROUP
    m.n_features = n_features
    for j in range(n_features):
        m.n_nominal += nominal[j] != 0
    m.n_numeric = n_features - m.n_nominal
    m.padded = (m.n_numeric + GROUP - 1) // GROUP * GROUP
    m.counts_at = m.padded // GROUP * GROUP_SIZE
    m.cost_error = COST_ERROR * (m.n_numeric + 4)
    m.places = <int32_t*>malloc(2 * n_features * sizeof(int32_t))
    m.readings = <Reading*>malloc((m.n_nominal + 1) * sizeof(Reading))
    m.numbers = new_aligned((4 * m.padded + n_sums + 2 * n_features) * sizeof(double))
    m.blank = new_aligned(block_size(m))
    if m.places == NULL or m.readings == NULL or m.numbers == NULL or m.blank == NULL:
        return -1
    m.columns = m.places + n_features
    m.padding = m.numbers + m.padded
    m.lower = m.padding + m.padded
    m.upper = m.lower + m.padded
    m.sums = m.upper + m.padded
    m.merits = m.sums + n_sums
    m.kept_row = m.merits + n_features
    choose_unit(m)
    m.review_above = m.growth.memory_limit
    for j in range(n_features):
        m.places[j] = ~(j - numeric) if nominal[j] else numeric
        m.columns[m.n_numeric + j - numeric if nominal[j] else numeric] = j
        numeric += not nominal[j]
    for j in range(m.padded):
        m.numbers[j] = m.padding[j] = 0 if j < m.n_numeric else NAN
    fill_blank(m)
    return -1 if extend_classes(m, 1) < 0 else append_leaf(m, NULL, 0)


cdef void close_model(Model* m) noexcept nogil:
    remove_nodes_from(m, 0)
    free(m.nodes)
    free(m.hops)
    free(m.scores)
    free(m.places)
    free(m.readings)
    free_aligned(m.numbers)
    free_aligned(m.blank)
