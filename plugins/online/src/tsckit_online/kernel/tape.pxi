# A learner's state as one sequence of numbers. Only what cannot be derived is written, and
# whatever is later used as an index is checked as it is read.
#
#   learner: classes, nodes, rows_to_review, limit_reached, extreme, each node
#   node:    kind, length, class weights, then a split's or an active leaf's part
#   split:   feature, value, branches, children
#   leaf:    attempted_at, majority_hits, bayes_hits, dropped features (count first),
#            and per class 0, or 1 and its block
#   block:   per numeric feature STORED_FIELDS; per nominal feature length, total, counts

cdef int[5] STORED_FIELDS = [WEIGHT, MEAN, SQUARES, LOW, HIGH]


cdef struct Tape:
    double* numbers  # NULL to only count them
    Py_ssize_t position, size


cdef inline void put(Tape* tape, double number) noexcept nogil:
    if tape.numbers:
        tape.numbers[tape.position] = number
    tape.position += 1


cdef void write_block(const Model* m, double* block, Tape* tape) noexcept nogil:
    cdef Py_ssize_t k, i
    cdef const Tally* tally
    for k in range(m.n_numeric):
        for i in range(5):
            put(tape, cell_of(block, k)[STORED_FIELDS[i]])
    for k in range(m.n_nominal):
        tally = tallies_of(m, block) + k
        put(tape, tally.length)
        put(tape, tally.total)
        for i in range(tally.length):
            put(tape, tally.counts[i])


cdef void write_leaf(const Model* m, const Node* leaf, Tape* tape) noexcept nogil:
    cdef Py_ssize_t i, dropped = 0
    put(tape, leaf.attempted_at)
    put(tape, leaf.majority_hits)
    put(tape, leaf.bayes_hits)
    for i in range(m.n_features):
        dropped += not is_candidate(leaf, i)
    put(tape, dropped)
    for i in range(m.n_features):
        if not is_candidate(leaf, i):
            put(tape, i)
    for i in range(leaf.length):
        put(tape, leaf.classes[i].block != m.blank)
        if leaf.classes[i].block != m.blank:
            write_block(m, leaf.classes[i].block, tape)


cdef void write_model(const Model* m, Tape* tape) noexcept nogil:
    cdef Py_ssize_t index, i
    cdef const Node* node
    put(tape, m.n_classes)
    put(tape, m.n_nodes)
    put(tape, m.rows_to_review)
    put(tape, m.limit_reached)
    put(tape, m.extreme)
    for index in range(m.n_nodes):
        node = &m.nodes[index]
        put(tape, <int>node.kind)
        put(tape, node.length)
        for i in range(node.length):
            put(tape, node.classes[i].weight)
        if node.kind == ACTIVE_LEAF:
            write_leaf(m, node, tape)
        elif node.kind != INACTIVE_LEAF:
            put(tape, node.feature)
            put(tape, node.value)
            put(tape, node.n_children)
            for i in range(node.n_children):
                put(tape, node.children[i])


cdef int require(bint condition) except -1:
    if not condition:
        raise ValueError("the learner's saved state is inconsistent")
    return 0


cdef int allocated(int status) except -1:
    if status < 0:
        raise MemoryError
    return 0


cdef inline double take(Tape* tape) except? -1:
    require(tape.position < tape.size)
    tape.position += 1
    return tape.numbers[tape.position - 1]


cdef double take_weight(Tape* tape) except -1:
    cdef double weight = take(tape)
    require(weight >= 0)
    return weight


cdef int64_t take_integer(Tape* tape, int64_t least, int64_t most) except -1:
    cdef double number = take(tape)
    require(least <= number <= most and number == <int64_t>number)
    return <int64_t>number


cdef int read_block(Model* m, Node* leaf, ClassRecord* record, Tape* tape) except -1:
    cdef Py_ssize_t k, i, length
    cdef Tally* tally
    allocated(open_block(m, leaf, record))
    for k in range(m.n_numeric):
        for i in range(5):
            cell_of(record.block, k)[STORED_FIELDS[i]] = take(tape)
    derive_costs(shape_of(m, <lanes2*>m.numbers), record, <lanes2*>m.numbers)
    for k in range(m.n_nominal):
        tally = tallies_of(m, record.block) + k
        length = take_integer(tape, 0, min(tape.size - tape.position, <Py_ssize_t>MAX_CATEGORIES))
        allocated(extend_tally(m, leaf, tally, length))
        tally.total = take_weight(tape)
        for i in range(length):
            tally.counts[i] = take_weight(tape)
        if length:
            set_total(tally, tally.total)
    return 0


cdef int read_leaf(Model* m, Node* leaf, Tape* tape) except -1:
    cdef Py_ssize_t c
    leaf.attempted_at = take_weight(tape)
    leaf.majority_hits = take_weight(tape)
    leaf.bayes_hits = take_weight(tape)
    for _ in range(take_integer(tape, 0, m.n_features)):
        allocated(drop_feature(m, leaf, take_integer(tape, 0, m.n_features - 1)))
    for c in range(leaf.length):
        if take_integer(tape, 0, 1):
            read_block(m, leaf, &leaf.classes[c], tape)
    return 0


cdef int read_split(Model* m, int32_t index, Kind kind, bytearray has_parent, Tape* tape) except -1:
    cdef Node* node = &m.nodes[index]
    cdef int32_t feature = take_integer(tape, 0, m.n_features - 1), child
    cdef double value = take(tape)
    cdef Py_ssize_t branch
    allocated(extend_children(m, node, take_integer(tape, 2, tape.size - tape.position)))
    for branch in range(node.n_children):
        child = node.children[branch] = take_integer(tape, 0, len(has_parent) - 1)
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


cdef int read_model(Model* m, Tape* tape) except -1:
    """Into a model that has just been opened, and that is of no use if this fails."""
    cdef Py_ssize_t index, c, length
    cdef Kind kind
    remove_nodes_from(m, 0)
    allocated(extend_classes(m, take_integer(tape, 1, MAX_CLASSES)))
    has_parent = bytearray(take_integer(tape, 1, min(tape.size, INT32_MAX) if m.is_tree else 1))
    m.rows_to_review = take_integer(tape, 0, 1LL << 62)
    m.limit_reached = take_integer(tape, 0, 1)
    m.extreme = take_integer(tape, 0, 1)
    for index in range(len(has_parent)):
        require(index == 0 or has_parent[index])
        kind = <Kind>take_integer(tape, 0, MULTIWAY_SPLIT if m.is_tree else ACTIVE_LEAF)
        length = take_integer(tape, 0, m.n_classes)
        for c in range(length):
            m.scores[c] = take_weight(tape)
        allocated(append_leaf(m, m.scores, length))
        if kind == ACTIVE_LEAF:
            read_leaf(m, &m.nodes[index], tape)
        elif kind == INACTIVE_LEAF:
            m.nodes[index].kind = kind
        else:
            read_split(m, index, kind, has_parent, tape)
    return require(tape.position == tape.size)
