# The Hoeffding adaptive tree (Bifet and Gavalda, 2009), as MOA has it. Each split watches the
# tree's errors on the rows that pass it. When they rise it starts an alternate: a single leaf,
# which takes the place of the whole subtree once it does better, or splits.

cdef extern from *:
    """
    #define MONITOR_DELTA 0.002
    """
    const double MONITOR_DELTA

cdef enum:
    COMPARABLE_WIDTH = 300  # the rows above which a split and its alternate are compared

cdef Poisson LEAF_POISSON
set_poisson(&LEAF_POISSON, 1)


cdef rare_int count_levels(Tree* t, Window* errors, int64_t old_bytes) noexcept nogil:
    """After a window has changed in size. Without room for a new level, it forgets instead."""
    if window_bytes(errors) > old_bytes > 0 and not fits(t, window_bytes(errors) - old_bytes):
        drop_oldest(errors)
    t.bytes += window_bytes(errors) - old_bytes
    return 0


cdef inline int add_error(Tree* t, int32_t index, bint error) noexcept nogil:
    """Returns a Change, or -1 if memory is out."""
    cdef Window* errors = &t.monitors[index].errors
    cdef Window old = errors[0]
    cdef int change = add_value(errors, error, MONITOR_DELTA, CLOCK)
    if rarely(errors.n_levels != old.n_levels):
        count_levels(t, errors, window_bytes(&old))
    return change


cdef rare_int start_alternate(Tree* t, int32_t index, Events* drifts) noexcept nogil:
    """One change gives several cuts in succession, so only the first counts as a drift."""
    if t.monitors[index].alternate:
        drop_alternate(t, index)
    else:
        add_event(drifts, t)
    if not fits(t, node_bytes(t)):  # a tree with no room for an alternate must still adapt
        clear_node(t, index)
        return 0
    cdef int32_t alternate = append_leaf(t, NULL, 0)
    t.monitors[index].alternate = max(alternate, 0)
    return min(alternate, 0)


cdef rare_int promote_alternate(Tree* t, int32_t index) noexcept nogil:
    cdef int32_t alternate = t.monitors[index].alternate
    t.monitors[index].alternate = 0
    t.nodes[index], t.nodes[alternate] = t.nodes[alternate], t.nodes[index]
    t.monitors[index], t.monitors[alternate] = t.monitors[alternate], t.monitors[index]
    free_subtree(t, alternate)
    clear_errors(t, index)
    set_hop(t, index)
    return 0


cdef inline void compare_with_alternate(Tree* t, int32_t index) noexcept nogil:
    """Keeps only one of the two, if it is clearly the better."""
    cdef const Window* own = &t.monitors[index].errors
    cdef const Window* other = &t.monitors[t.monitors[index].alternate].errors
    if min(own.width, other.width) <= COMPARABLE_WIDTH:
        return
    cdef double error = mean_of(own), gain = error - mean_of(other)
    cdef double bound = sqrt(
        2 * error * (1 - error) * log(2 / 0.05) * (1 / other.width + 1 / own.width)
    )
    if rarely(bound < gain):
        promote_alternate(t, index)
    elif rarely(bound < -gain):
        drop_alternate(t, index)


cdef inline int teach_resampled(
    Tree* t, Variant variant, int32_t index, Example example, int32_t bayes, const lanes* numbers
) noexcept nogil:
    cdef int64_t times = max(draw_poisson(&LEAF_POISSON, &t.monitors[index].random), 1)
    return teach(t, variant, index, multiplied(example, times), bayes, numbers)


cdef inline int train_alternate(
    Tree* t, Variant variant, int32_t index, Example example, const lanes* numbers
) noexcept nogil:
    """For a split with an alternate, or the leaf just put in its place. Returns 1 if replaced."""
    cdef bint promoted = is_leaf(&t.nodes[index])
    cdef int32_t leaf = index if promoted else t.monitors[index].alternate
    cdef Opinion opinion = consult(t, variant, &t.nodes[leaf], example, numbers)
    if not promoted and add_error(t, leaf, opinion.raw != example.label) < 0:
        return -1
    cdef int outcome = teach_resampled(t, variant, leaf, example, opinion.bayes, numbers)
    if rarely(outcome > 0 and not promoted):
        promote_alternate(t, index)
    return -1 if outcome < 0 else outcome or promoted


cdef inline int watch_split(
    Tree* t, Variant variant, int32_t index, Example example, bint error, Events* drifts,
    const lanes* numbers,
) noexcept nogil:
    """Returns 1 if the split has been replaced, which ends the row."""
    cdef int change = add_error(t, index, error)
    if rarely(change < 0 or change >= STAYED):
        if change < 0 or start_alternate(t, index, drifts) < 0:
            return -1
    elif t.monitors[index].alternate:
        compare_with_alternate(t, index)
    if t.monitors[index].alternate or is_leaf(&t.nodes[index]):
        return train_alternate(t, variant, index, example, numbers)
    return 0


cdef inline int learn_along_path(
    Tree* t, Variant variant, Example example, Opinion opinion, Events* drifts, const lanes* numbers
) noexcept nogil:
    cdef int32_t index = 0, child
    cdef bint error = opinion.raw != example.label
    cdef int status
    while not is_leaf(&t.nodes[index]):
        status = watch_split(t, variant, index, example, error, drifts, numbers)
        if rarely(status):
            return status
        child = child_for(&t.nodes[index], example.row)
        if rarely(not child):
            child = open_branch(t, index, example.row)
            if child <= 0:
                return child
        index = child
    return teach_resampled(t, variant, index, example, opinion.bayes, numbers)


cdef inline int adapt_to_rows(
    Tree* t, Variant variant, Rows rows, Events* drifts, lanes* numbers
) noexcept nogil:
    cdef Py_ssize_t i, with_overrun = rows_with_overrun(t, &rows)
    cdef Example example
    cdef Opinion opinion
    for i in range(rows.count):
        if rarely(<size_t>i % BLOCK_ROWS == 0) and check_block(t, &rows, i) < 0:
            return MET_INFINITY
        example = example_at(t, &rows, i)
        read_row(t, variant, example.row, i < with_overrun, numbers)
        opinion = consult(t, variant, &t.nodes[route(t, 0, example.row)], example, numbers)
        if rows.answers:
            rows.answers[i] = opinion.answer
        if example.label < 0:
            continue
        if learn_along_path(t, variant, example, opinion, drifts, numbers) < 0:
            return -1
        if keep_to_limit(t) < 0:
            return -1
        if rarely(8 * t.n_freed > t.n_nodes):
            close_gaps(t)
        count_row(t, example.weight)
    return 0


cdef inline int adapt(Tree* t, const Rows* rows, Events* drifts, lanes* numbers) noexcept nogil:
    return adapt_to_rows(t, variant_of(t, numbers), rows[0], drifts, numbers)


cdef baseline_int adapt_baseline(Tree* t, const Rows* rows, Events* drifts) noexcept nogil:
    return adapt(t, rows, drifts, <lanes2*>t.scratch.numbers)


cdef avx2_int adapt_avx2(Tree* t, const Rows* rows, Events* drifts) noexcept nogil:
    return adapt(t, rows, drifts, <lanes4*>t.scratch.numbers)


cdef avx512_int adapt_avx512(Tree* t, const Rows* rows, Events* drifts) noexcept nogil:
    return adapt(t, rows, drifts, <lanes8*>t.scratch.numbers)


ctypedef int (*Adapter)(Tree*, const Rows*, Events*) noexcept nogil
cdef Adapter[3] ADAPTERS = [<Adapter>adapt_baseline, <Adapter>adapt_avx2, <Adapter>adapt_avx512]
