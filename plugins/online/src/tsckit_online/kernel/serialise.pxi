# A learner's state as one sequence of numbers. Only what cannot be derived is written, and
# whatever is later used as an index is checked as it is read.
#
#   learner: classes, nodes, rows_to_review, limit_reached, extreme, each node,
#            then rows_learnt, weight_learnt and heaviest, which the files of 0.1.0 lack
#   node:    kind, length, class weights, then a split's or an active leaf's part
#   split:   feature, value, branches, children
#   leaf:    attempted_at, majority_hits, bayes_hits, dropped features (count first),
#            and per class 0, or 1 and its block
#   block:   per numeric feature STORED_FIELDS; per nominal feature length, total, counts

cdef int[5] STORED_FIELDS = [WEIGHT, MEAN, SQUARES, LOW, HIGH]


cdef struct Cursor:
    double* numbers  # NULL to only count them
    Py_ssize_t position, size
    const char* nominal  # in writing, which features are to be nominal; some empty ones may change


cdef inline void put(Cursor* cursor, double number) noexcept nogil:
    if cursor.numbers:
        cursor.numbers[cursor.position] = number
    cursor.position += 1


cdef void write_block(const Model* m, double* block, Cursor* cursor) noexcept nogil:
    cdef Py_ssize_t j, i
    cdef Counts nothing = Counts(NULL, 0, 0, 0)
    cdef const Counts* seen
    for j in range(m.n_features):
        for i in range(0 if cursor.nominal[j] else 5):
            put(cursor, cell_of(block, m.places[j])[STORED_FIELDS[i]])
    for j in range(m.n_features):
        if not cursor.nominal[j]:
            continue
        seen = counts_in(m, block) + ~m.places[j] if m.places[j] < 0 else &nothing
        put(cursor, seen.length)
        put(cursor, seen.total)
        for i in range(seen.length):
            put(cursor, seen.weights[i])


cdef void write_leaf(const Model* m, const Node* leaf, Cursor* cursor) noexcept nogil:
    cdef Py_ssize_t i, dropped = 0
    put(cursor, leaf.attempted_at)
    put(cursor, leaf.majority_hits)
    put(cursor, leaf.bayes_hits)
    for i in range(m.n_features):
        dropped += not is_candidate(leaf, i)
    put(cursor, dropped)
    for i in range(m.n_features):
        if not is_candidate(leaf, i):
            put(cursor, i)
    for i in range(leaf.length):
        put(cursor, leaf.classes[i].block != m.blank)
        if leaf.classes[i].block != m.blank:
            write_block(m, leaf.classes[i].block, cursor)


cdef void write_model(const Model* m, Cursor* cursor) noexcept nogil:
    cdef Py_ssize_t index, i
    cdef const Node* node
    put(cursor, m.n_classes)
    put(cursor, m.n_nodes)
    put(cursor, m.rows_to_review)
    put(cursor, m.limit_reached)
    put(cursor, m.extreme)
    for index in range(m.n_nodes):
        node = &m.nodes[index]
        put(cursor, <int>node.kind)
        put(cursor, node.length)
        for i in range(node.length):
            put(cursor, node.classes[i].weight)
        if node.kind == ACTIVE_LEAF:
            write_leaf(m, node, cursor)
        elif node.kind != INACTIVE_LEAF:
            put(cursor, node.feature)
            put(cursor, node.value)
            put(cursor, node.n_children)
            for i in range(node.n_children):
                put(cursor, node.children[i])
    put(cursor, m.rows_learnt)
    put(cursor, m.weight_learnt)
    put(cursor, m.heaviest)


cdef int require(bint condition) except -1:
    if not condition:
        raise ValueError("the learner's saved state is inconsistent")
    return 0


cdef int allocated(int status) except -1:
    if status < 0:
        raise MemoryError
    return 0


cdef inline double take(Cursor* cursor) except? -1:
    require(cursor.position < cursor.size)
    cursor.position += 1
    return cursor.numbers[cursor.position - 1]


cdef double take_weight(Cursor* cursor) except -1:
    cdef double weight = take(cursor)
    require(weight >= 0)
    return weight


cdef int64_t take_integer(Cursor* cursor, int64_t least, int64_t most) except -1:
    cdef double number = take(cursor)
    require(least <= number <= most and number == <int64_t>number)
    return <int64_t>number


cdef int read_block(Model* m, Node* leaf, ClassRecord* record, Cursor* cursor) except -1:
    cdef Py_ssize_t k, i, length, most
    cdef Counts* seen
    allocated(open_block(m, leaf, record))
    for k in range(m.n_numeric):
        for i in range(5):
            cell_of(record.block, k)[STORED_FIELDS[i]] = take(cursor)
    for k in range(m.n_nominal):
        seen = counts_in(m, record.block) + k
        most = min(cursor.size - cursor.position, <Py_ssize_t>MAX_CATEGORIES)
        length = take_integer(cursor, 0, most)
        allocated(extend_counts(m, leaf, seen, length))
        seen.total = take_weight(cursor)
        for i in range(length):
            seen.weights[i] = take_weight(cursor)
    return 0


cdef int read_leaf(Model* m, Node* leaf, Cursor* cursor) except -1:
    cdef Py_ssize_t c
    leaf.attempted_at = take_weight(cursor)
    leaf.majority_hits = take_weight(cursor)
    leaf.bayes_hits = take_weight(cursor)
    for _ in range(take_integer(cursor, 0, m.n_features)):
        allocated(drop_feature(m, leaf, take_integer(cursor, 0, m.n_features - 1)))
    for c in range(leaf.length):
        if take_integer(cursor, 0, 1):
            read_block(m, leaf, &leaf.classes[c], cursor)
    return 0


cdef int read_split(
    Model* m, int32_t index, Kind kind, bytearray has_parent, Cursor* cursor
) except -1:
    cdef Node* node = &m.nodes[index]
    cdef int32_t feature = take_integer(cursor, 0, m.n_features - 1), child
    cdef double value = take(cursor)
    cdef Py_ssize_t branch
    allocated(extend_children(m, node, take_integer(cursor, 2, cursor.size - cursor.position)))
    for branch in range(node.n_children):
        child = node.children[branch] = take_integer(cursor, 0, len(has_parent) - 1)
        if child or kind != MULTIWAY_SPLIT:
            require(child > index and not has_parent[child])
            has_parent[child] = True
    if kind == THRESHOLD_SPLIT:
        require(m.places[feature] >= 0 and node.children[1] == node.children[0] + 1)
    else:
        require(m.places[feature] < 0 and value == category_of(value) >= 0)
    require(kind == MULTIWAY_SPLIT or node.n_children == 2)
    install_test(m, index, kind, feature, value)
    return 0


cdef int read_weighting(Model* m, Cursor* cursor) except -1:
    if cursor.position == cursor.size:
        m.rows_learnt = m.weight_learnt = total_weight(m, m.nodes)
        m.heaviest = m.rows_learnt > 0
    else:
        m.rows_learnt = take_weight(cursor)
        m.weight_learnt = take_weight(cursor)
        m.heaviest = take_weight(cursor)
    choose_unit(m)  # no leaf has its version yet, so each derives its fields when first used
    return 0


cdef int read_model(Model* m, Cursor* cursor) except -1:
    """Into a model that has just been opened, and that is of no use if this fails."""
    cdef Py_ssize_t index, c, length
    cdef Kind kind
    remove_nodes_from(m, 0)
    allocated(extend_classes(m, take_integer(cursor, 1, MAX_CLASSES)))
    has_parent = bytearray(take_integer(cursor, 1, min(cursor.size, INT32_MAX) if m.is_tree else 1))
    m.rows_to_review = take_integer(cursor, 0, 1LL << 62)
    m.limit_reached = take_integer(cursor, 0, 1)
    m.extreme = take_integer(cursor, 0, 1)
    for index in range(len(has_parent)):
        require(index == 0 or has_parent[index])
        kind = <Kind>take_integer(cursor, 0, MULTIWAY_SPLIT if m.is_tree else ACTIVE_LEAF)
        length = take_integer(cursor, 0, m.n_classes)
        for c in range(length):
            m.scores[c] = take_weight(cursor)
        allocated(append_leaf(m, m.scores, length))
        if kind == ACTIVE_LEAF:
            read_leaf(m, &m.nodes[index], cursor)
        elif kind == INACTIVE_LEAF:
            m.nodes[index].kind = kind
        else:
            read_split(m, index, kind, has_parent, cursor)
    read_weighting(m, cursor)
    return require(cursor.position == cursor.size)
