# A member of the adaptive random forest (Gomes and others, 2017). It depends on nothing but itself
# and the rows, so a block of rows goes through one member at a time, on any thread.

cdef enum:
    MAX_TREES = 10_000
    BACKGROUND_SHARE = 4  # the background tree may take one part in so many of the memory


cdef struct Ensemble:
    # The forest's settings. A delta of 0 turns its detector off.
    double warning_delta, drift_delta
    bint weighted_votes
    Poisson poisson


cdef struct Member:
    Tree tree
    Tree background  # a lone empty leaf unless `warned`
    bint warned
    bint limit_reached  # by a tree that it has discarded
    uint64_t random
    double seen, right  # the weight since the tree was replaced, and how much of it that got right
    Window warning_errors, drift_errors
    Events warnings, drifts


cdef struct Block:
    # The rows that a thread takes through its members.
    Rows rows  # without answers
    Py_ssize_t first_extreme  # the first row to be learnt that has extreme numbers, or -1
    const Ensemble* ensemble
    double* votes  # rows x classes, added to by each member; NULL to learn only


cdef struct Reached:
    # How far each of the next rows has been routed.
    int32_t[BLOCK_ROWS] tree
    int32_t[BLOCK_ROWS] background


cdef inline int64_t member_overhead() noexcept nogil:
    """All but its trees, with its windows at their largest."""
    return sizeof(Member) + 2 * (MAX_LEVELS * sizeof(Level) + MALLOC_OVERHEAD)


cdef rare_int pick_subspace(Tree* t, Node* leaf, uint64_t* random) noexcept nogil:
    """Takes each column in turn with the chance that makes all subsets equally likely."""
    cdef int32_t j = 0, taken = 0
    if open_subspace(t, leaf) < 0:
        return -1
    while taken < t.layout.subspace:
        leaf.features.ids[taken] = j
        taken += (draw_bits(random, 31) * (t.layout.width - j) >> 31) < t.layout.subspace - taken
        j += 1
    place_features(leaf.features, t.layout.all.places)
    return 0


cdef inline Opinion poll(
    Tree* t, Variant variant, Node* node, Example example, bint weighing, lanes* numbers
) noexcept nogil:
    """As `consult`, and reads the row. If `weighing`, Scratch.scores gets the classes' odds."""
    cdef Opinion opinion = Opinion(node.majority, 0, node.majority)
    cdef bint bayes = False
    if node.n_rows:
        read_features(t, variant, node.features, example.row, numbers)
    if node.n_rows == ENOUGH_ROWS:
        bayes = asks_bayes(t, node)
        if (t.growth.leaf == ADAPTIVE and example.label >= 0) or bayes:
            opinion.bayes = bayes_winner(t, variant, node, example.row, weighing & bayes, numbers)
            opinion.answer += (opinion.bayes - opinion.answer) & -bayes
    if weighing and not bayes:
        weigh_by_majority(t, node)
    return opinion


cdef inline int train_polled(
    Tree* t, Variant variant, int32_t index, Example example, int32_t bayes, uint64_t* random,
    lanes* numbers,
) noexcept nogil:
    """At the node that has just been polled."""
    if rarely(not is_leaf(&t.nodes[index])):
        index, bayes = open_branch(t, index, example.row), 0
        if index <= 0:
            return index
    cdef Node* leaf = &t.nodes[index]
    if rarely(leaf.n_rows < ENOUGH_ROWS and leaf.kind == ACTIVE_LEAF):
        if not leaf.n_rows and subspace_bytes(t) and pick_subspace(t, leaf, random) < 0:
            return -1
        leaf.n_rows += 1
        read_features(t, variant, leaf.features, example.row, numbers)
    return -1 if teach(t, variant, index, example, bayes, numbers) < 0 else keep_to_limit(t)


cdef inline int train_background(
    Member* member, Variant variant, int32_t start, Example example, lanes* numbers
) noexcept nogil:
    cdef Tree* t = &member.background
    cdef int32_t index = route(t, start, example.row)
    cdef int32_t bayes = poll(t, variant, &t.nodes[index], example, False, numbers).bayes
    return train_polled(t, variant, index, example, bayes, &member.random, numbers)


cdef void discard_tree(Member* member, Tree* t) noexcept nogil:
    member.limit_reached |= t.limit_reached
    clear_tree(t)


cdef rare_int start_background(Member* member) noexcept nogil:
    discard_tree(member, &member.background)
    clear_window(&member.warning_errors)
    add_event(&member.warnings, &member.tree)
    member.warned = True
    return 0


cdef rare_int replace_tree(Member* member) noexcept nogil:
    """With the background tree, which is empty if there has been no warning."""
    member.tree, member.background = member.background, member.tree
    member.tree.growth, member.background.growth = member.background.growth, member.tree.growth
    member.tree.review_above, member.tree.rows_to_review = member.tree.growth.memory_limit, 0
    discard_tree(member, &member.background)
    if member.warned:
        clear_window(&member.warning_errors)
    clear_window(&member.drift_errors)
    add_event(&member.drifts, &member.tree)
    member.warned, member.seen, member.right = False, 0, 0
    return 0


cdef inline int watch_member(Member* member, const Ensemble* ensemble, bint error) noexcept nogil:
    """Returns 1 if either tree has been replaced."""
    cdef int warning = NO_CUT, drift
    if not ensemble.drift_delta:
        return 0
    if ensemble.warning_delta:
        warning = add_value(&member.warning_errors, error, ensemble.warning_delta, CLOCK)
    drift = add_value(&member.drift_errors, error, ensemble.drift_delta, CLOCK)
    if rarely(warning == ROSE):
        start_background(member)
    if rarely(drift == ROSE):
        replace_tree(member)
    return -1 if min(warning, drift) < 0 else warning == ROSE or drift == ROSE


cdef inline double say_of(const Member* member, const Ensemble* ensemble) noexcept nogil:
    """How much its vote counts."""
    cdef double accuracy = member.right / member.seen
    return (accuracy if 0 < accuracy <= 1 else 0.01) if ensemble.weighted_votes else 1


cdef inline int visit_member(
    Member* member, Variant variant, const Block* block, size_t i, const Reached* reached,
    lanes* numbers,
) noexcept nogil:
    """Votes on a row and then learns it. Returns 1 if either tree has been replaced."""
    cdef Tree* t = &member.tree
    cdef Example example = example_at(t, &block.rows, i)
    cdef int32_t index = route(t, reached.tree[i % BLOCK_ROWS], example.row)
    cdef Node* node = &t.nodes[index]
    cdef Opinion opinion = poll(t, variant, node, example, block.votes != NULL, numbers)
    if block.votes:
        add_votes(t, node, say_of(member, block.ensemble), block.votes + i * t.n_classes)
    if example.label < 0:
        return 0
    if rarely(<Py_ssize_t>i == block.first_extreme):
        t.extreme = member.background.extreme = True
    member.seen += example.weight
    member.right += weight_if(example.weight, opinion.answer == example.label)
    cdef int64_t times = draw_poisson(&block.ensemble.poisson, &member.random)
    cdef int status = 0
    if times:
        if train_polled(
            t, variant, index, multiplied(example, times), opinion.bayes, &member.random, numbers
        ) < 0:
            return -1
        if member.warned and train_background(
            member, variant, reached.background[i % BLOCK_ROWS], example, numbers
        ) < 0:
            return -1
        status = watch_member(member, block.ensemble, opinion.answer != example.label)
    count_row(t, example.weight)
    count_row(&member.background, example.weight)
    return status


cdef inline int run_block(
    Member* member, Variant variant, const Block* block, lanes* numbers
) noexcept nogil:
    cdef Reached reached
    cdef size_t i
    cdef int status
    for i in range(<size_t>block.rows.count):
        look_ahead(&member.tree, variant, &block.rows, i, reached.tree, True, numbers)
        if member.warned:
            look_ahead(
                &member.background, variant, &block.rows, i, reached.background, True, numbers
            )
        status = visit_member(member, variant, block, i, &reached, numbers)
        if rarely(status):
            if status < 0:
                return -1
            memset(&reached, 0, sizeof(reached))
    return 0


cdef inline int serve(Member* member, const Block* block, lanes* numbers) noexcept nogil:
    cdef Variant variant = variant_of(&member.tree, numbers)
    if variant.n_vectors == 1 and not variant.has_nominal:
        return run_block(member, Variant(True, False, 1), block, numbers)
    return run_block(member, Variant(True, variant.has_nominal, variant.n_vectors), block, numbers)


cdef baseline_int serve_baseline(Member* member, const Block* block) noexcept nogil:
    return serve(member, block, <lanes2*>member.tree.scratch.numbers)


cdef avx2_int serve_avx2(Member* member, const Block* block) noexcept nogil:
    return serve(member, block, <lanes4*>member.tree.scratch.numbers)


cdef avx512_int serve_avx512(Member* member, const Block* block) noexcept nogil:
    return serve(member, block, <lanes8*>member.tree.scratch.numbers)


ctypedef int (*Server)(Member*, const Block*) noexcept nogil
cdef Server[3] SERVERS = [<Server>serve_baseline, <Server>serve_avx2, <Server>serve_avx512]


cdef int run_member(Member* member, const Block* block, const Scratch* scratch) noexcept nogil:
    """Lends it the calling thread's scratch, which its trees use only within this call."""
    member.tree.scratch = member.background.scratch = scratch[0]
    return SERVERS[member.tree.layout.level](member, block)


cdef Py_ssize_t find_extreme(const Tree* t, const Rows* rows) noexcept nogil:
    """The first row to be learnt that has extreme numbers, -1, or MET_INFINITY."""
    cdef Py_ssize_t i
    if not are_extreme(t, rows, 0, rows.count):
        return -1
    if any_beyond(rows.X, rows.count * t.layout.width, DBL_MAX):
        return MET_INFINITY
    for i in range(rows.count):
        if example_at(t, rows, i).label >= 0 and are_extreme(t, rows, i, 1):
            return i
    return -1


cdef void close_member(Member* member) noexcept nogil:
    close_tree(&member.tree)
    close_tree(&member.background)
    clear_window(&member.warning_errors)
    clear_window(&member.drift_errors)
