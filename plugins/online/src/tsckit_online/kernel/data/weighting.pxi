# How much weight counts as one row. MOA says 1: a class has no spread until it weighs more, and a
# leaf waits for `grace_period` of it. Weights far below 1 would then teach nothing, so Tree.unit
# takes the place of that 1 in every formula. The statistics hold the weights as they were given.

cdef inline void count_row(Tree* t, double weight) noexcept nogil:
    """After a row has been learnt."""
    t.rows_learnt += 1
    t.weight_learnt += weight
    if rarely(weight > t.heaviest or weight < 1 or t.unit < 1):
        t.heaviest = max(t.heaviest, weight)
        choose_unit(t)


cdef inline bint keeps_unit(const Tree* t, const Rows* rows) noexcept nogil:
    """Whether all weights are and have been 1, so that these rows can be counted in one go."""
    return rows.weights == NULL and t.heaviest == 1 and t.weight_learnt == t.rows_learnt


cdef void choose_unit(Tree* t) noexcept nogil:
    """The heaviest weight, up to 1. The cap by the mean keeps a few heavy rows from setting it."""
    cdef double unit = 1
    if t.heaviest > 0 and t.weight_learnt > 0:
        unit = min(1.0, t.heaviest, 4 * t.weight_learnt / t.rows_learnt)
    t.unit_version += unit != t.unit
    t.unit, t.per_unit = unit, min(1 / unit, 1e100)
    # The allowance is for rounding: 200 weights of 0.005 may sum to less than 1.
    t.grace_weight = t.growth.grace_period * (unit * (1 - 1e-9) if unit < 1 else 1)


cdef inline bint has_waited(const Tree* t, double waited, double weight) noexcept nogil:
    """Whether a leaf may try to split, now that it has learnt a row of that weight.

    One row offers no split, so a leaf that tried after it would start afresh for ever. So a row
    that fills the grace period by itself ends only a wait of that many such rows, and over one.
    """
    return waited >= t.grace_weight and (
        weight < t.grace_weight or waited >= weight * max(t.growth.grace_period, 1.5)
    )


cdef inline void follow_unit(const Tree* t, Node* leaf) noexcept nogil:
    """Call this before reading a leaf's derived fields."""
    if rarely(leaf.unit_version != t.unit_version):
        derive_leaf(t, leaf)


cdef rare_int derive_leaf(const Tree* t, Node* leaf) noexcept nogil:
    cdef lanes2* like = <lanes2*>t.scratch.numbers
    cdef Py_ssize_t c, k
    cdef Counts* seen
    for c in range(leaf.length):
        if leaf.classes[c].weight > 0:
            leaf.classes[c].prior_cost = prior_cost(t, leaf.classes[c].weight)
        if leaf.classes[c].block != t.layout.blank:
            derive_costs(variant_of(t, like), &leaf.classes[c], t.unit, like)
            for k in range(leaf.features.n_nominal):
                seen = counts_in(t, leaf.classes[c].block) + k
                if seen.length:
                    set_total(seen, seen.total, t.unit)
    leaf.unit_version = t.unit_version
    return 0
