# A tree's state as one sequence of numbers. Only what cannot be derived is written, and
# whatever is later used as an index is checked as it is read.
#
#   tree:    classes, nodes, rows_to_review, limit_reached, extreme, each node,
#            then rows_learnt, weight_learnt and heaviest, which the files of 0.1.0 lack
#   node:    kind, length, class weights, then a split's or an active leaf's part
#   split:   feature, value, branches, children
#   leaf:    attempted_at, majority_hits, bayes_hits, dropped features (count first),
#            in a forest n_rows and any columns of its own, and per class 0, or 1 and its block
#   block:   per numeric feature STORED_FIELDS; per nominal feature length, total, counts

cdef int[5] STORED_FIELDS = [WEIGHT, MEAN, SQUARES, LOW, HIGH]

cdef enum Role:
    # What the nodes read so far make of a later one.
    UNCLAIMED
    CHILD
    ALTERNATE


cdef struct Cursor:
    double* numbers  # NULL to only count them
    Py_ssize_t position, size
    const char* nominal  # in writing, which features are to be nominal; some empty ones may change


cdef inline void put(Cursor* cursor, double number) noexcept nogil:
    if cursor.numbers:
        cursor.numbers[cursor.position] = number
    cursor.position += 1


cdef void write_block(
    const Tree* t, const Features* features, double* block, Cursor* cursor
) noexcept nogil:
    cdef Py_ssize_t j, i
    cdef Counts nothing = Counts(NULL, 0, 0, 0)
    cdef const Counts* seen
    for j in range(features.count):
        for i in range(0 if cursor.nominal[features.ids[j]] else 5):
            put(cursor, cell_of(block, features.places[j])[STORED_FIELDS[i]])
    for j in range(features.count):
        if not cursor.nominal[features.ids[j]]:
            continue
        seen = counts_in(t, block) + ~features.places[j] if features.places[j] < 0 else &nothing
        put(cursor, seen.length)
        put(cursor, seen.total)
        for i in range(seen.length):
            put(cursor, seen.weights[i])


cdef void write_leaf(const Tree* t, const Node* leaf, Cursor* cursor) noexcept nogil:
    cdef Py_ssize_t i, dropped = 0
    put(cursor, leaf.attempted_at)
    put(cursor, leaf.majority_hits)
    put(cursor, leaf.bayes_hits)
    for i in range(leaf.features.count):
        dropped += not is_candidate(leaf, i)
    put(cursor, dropped)
    for i in range(leaf.features.count):
        if not is_candidate(leaf, i):
            put(cursor, i)
    if t.in_forest:
        put(cursor, leaf.n_rows)
        for i in range(leaf.features.count if leaf.features != t.layout.all else 0):
            put(cursor, leaf.features.ids[i])
    for i in range(leaf.length):
        put(cursor, leaf.classes[i].block != t.layout.blank)
        if leaf.classes[i].block != t.layout.blank:
            write_block(t, leaf.features, leaf.classes[i].block, cursor)


cdef void write_tree(Tree* t, Cursor* cursor) noexcept nogil:
    cdef Py_ssize_t index, i
    cdef const Node* node
    close_gaps(t)
    put(cursor, t.n_classes)
    put(cursor, t.n_nodes)
    put(cursor, t.rows_to_review)
    put(cursor, t.limit_reached)
    put(cursor, t.extreme)
    for index in range(t.n_nodes):
        node = &t.nodes[index]
        put(cursor, <int>node.kind)
        put(cursor, node.length)
        for i in range(node.length):
            put(cursor, node.classes[i].weight)
        if node.kind == ACTIVE_LEAF:
            write_leaf(t, node, cursor)
        elif node.kind != INACTIVE_LEAF:
            put(cursor, node.feature)
            put(cursor, node.value)
            put(cursor, node.n_children)
            for i in range(node.n_children):
                put(cursor, node.children[i])
        if t.adapts:
            write_monitor(&t.monitors[index], cursor)
    put(cursor, t.rows_learnt)
    put(cursor, t.weight_learnt)
    put(cursor, t.heaviest)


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


cdef int read_block(Tree* t, Node* leaf, ClassRecord* record, Cursor* cursor) except -1:
    cdef Py_ssize_t k, i, length, most
    cdef Counts* seen
    allocated(open_block(t, leaf, record))
    for k in range(leaf.features.n_numeric):
        for i in range(5):
            cell_of(record.block, k)[STORED_FIELDS[i]] = take(cursor)
    for k in range(leaf.features.n_nominal):
        seen = counts_in(t, record.block) + k
        most = min(cursor.size - cursor.position, <Py_ssize_t>MAX_CATEGORIES)
        length = take_integer(cursor, 0, most)
        allocated(extend_counts(t, leaf, seen, length))
        seen.total = take_weight(cursor)
        for i in range(length):
            seen.weights[i] = take_weight(cursor)
    return 0


cdef int read_subspace(Tree* t, Node* leaf, Cursor* cursor) except -1:
    cdef int32_t j, column = -1
    allocated(open_subspace(t, leaf))
    for j in range(leaf.features.count):
        column = leaf.features.ids[j] = take_integer(cursor, column + 1, t.layout.width - 1)
    place_features(leaf.features, t.layout.all.places)
    return 0


cdef int read_leaf(Tree* t, Node* leaf, Cursor* cursor) except -1:
    cdef Py_ssize_t c
    leaf.attempted_at = take_weight(cursor)
    leaf.majority_hits = take_weight(cursor)
    leaf.bayes_hits = take_weight(cursor)
    for _ in range(take_integer(cursor, 0, 0 if t.in_forest else t.layout.width)):
        allocated(drop_feature(t, leaf, take_integer(cursor, 0, t.layout.width - 1)))
    leaf.n_rows = take_integer(cursor, 0, ENOUGH_ROWS) if t.in_forest else 0
    if leaf.n_rows and subspace_bytes(t):
        read_subspace(t, leaf, cursor)
    for c in range(leaf.length):
        if take_integer(cursor, 0, leaf.features.count == t.layout.subspace):
            read_block(t, leaf, &leaf.classes[c], cursor)
    return 0


cdef int claim_node(bytearray roles, int32_t parent, int32_t below, Role role) except -1:
    require(below > parent and roles[below] == UNCLAIMED)
    roles[below] = <int>role
    return 0


cdef int read_split(Tree* t, int32_t index, Kind kind, bytearray roles, Cursor* cursor) except -1:
    cdef Node* node = &t.nodes[index]
    cdef int32_t feature = take_integer(cursor, 0, t.layout.width - 1), child
    cdef double value = take(cursor)
    cdef Py_ssize_t branch
    allocated(extend_children(t, node, take_integer(cursor, 2, cursor.size - cursor.position)))
    for branch in range(node.n_children):
        child = node.children[branch] = take_integer(cursor, 0, len(roles) - 1)
        if child or kind != MULTIWAY_SPLIT:
            claim_node(roles, index, child, CHILD)
    if kind == THRESHOLD_SPLIT:
        require(t.layout.all.places[feature] >= 0 and node.children[1] == node.children[0] + 1)
    else:
        require(t.layout.all.places[feature] < 0 and value == category_of(value) >= 0)
    require(kind == MULTIWAY_SPLIT or node.n_children == 2)
    install_test(t, index, kind, feature, value)
    return 0


cdef int read_weighting(Tree* t, Cursor* cursor) except -1:
    if cursor.position == cursor.size:
        t.rows_learnt = t.weight_learnt = total_weight(t, t.nodes)
        t.heaviest = t.rows_learnt > 0
    else:
        t.rows_learnt = take_weight(cursor)
        t.weight_learnt = take_weight(cursor)
        t.heaviest = take_weight(cursor)
    choose_unit(t)  # no leaf has its version yet, so each derives its fields when first used
    return 0


cdef int read_tree(Tree* t, Cursor* cursor) except -1:
    """Into a tree that has just been opened, and that is of no use if this fails."""
    cdef Py_ssize_t index, c, length
    cdef Kind kind
    remove_nodes_from(t, 0)
    allocated(extend_classes(t, take_integer(cursor, 1, MAX_CLASSES)))
    roles = bytearray(take_integer(cursor, 1, min(cursor.size, INT32_MAX) if t.grows else 1))
    t.rows_to_review = take_integer(cursor, 0, 1LL << 62)
    t.limit_reached = take_integer(cursor, 0, 1)
    t.extreme = take_integer(cursor, 0, 1)
    for index in range(len(roles)):
        kind = <Kind>take_integer(cursor, 0, MULTIWAY_SPLIT if t.grows else ACTIVE_LEAF)
        require(index == 0 or roles[index] == CHILD or (roles[index] and kind <= INACTIVE_LEAF))
        length = take_integer(cursor, 0, t.n_classes)
        for c in range(length):
            t.scratch.scores[c] = take_weight(cursor)
        allocated(append_leaf(t, t.scratch.scores, length))
        if kind == ACTIVE_LEAF:
            read_leaf(t, &t.nodes[index], cursor)
        elif kind == INACTIVE_LEAF:
            t.nodes[index].kind = kind
        else:
            read_split(t, index, kind, roles, cursor)
        if t.adapts:
            read_monitor(t, index, roles, cursor)
    return read_weighting(t, cursor)
