# How much weight counts as one row. MOA says 1: a class has no spread until it weighs more, and a
# leaf waits for `grace_period` of it. Weights far below 1 would then teach nothing, so Model.unit
# takes the place of that 1 in every formula. The statistics hold the weights as they were given.

cdef inline void count_row(Model* m, double weight) noexcept nogil:
    """After a row has been learnt."""
    m.rows_learnt += 1
    m.weight_learnt += weight
    if rarely(weight > m.heaviest or weight < 1 or m.unit < 1):
        m.heaviest = max(m.heaviest, weight)
        choose_unit(m)


cdef void choose_unit(Model* m) noexcept nogil:
    """The heaviest weight, up to 1. The cap by the mean keeps a few heavy rows from setting it."""
    cdef double unit = 1
    if m.heaviest > 0 and m.weight_learnt > 0:
        unit = min(1.0, m.heaviest, 4 * m.weight_learnt / m.rows_learnt)
    m.unit_version += unit != m.unit
    m.unit = unit
    # The allowance is for rounding: 200 weights of 0.005 may sum to less than 1.
    m.grace_weight = m.growth.grace_period * (unit * (1 - 1e-9) if unit < 1 else 1)


cdef inline void follow_unit(const Model* m, Node* leaf) noexcept nogil:
    """Call this before reading a leaf's derived fields."""
    if rarely(leaf.unit_version != m.unit_version):
        derive_leaf(m, leaf)


cdef rare_int derive_leaf(const Model* m, Node* leaf) noexcept nogil:
    cdef lanes2* like = <lanes2*>m.numbers
    cdef Py_ssize_t c, k
    cdef Counts* seen
    for c in range(leaf.length):
        if leaf.classes[c].block != m.blank:
            derive_costs(variant_of(m, like), &leaf.classes[c], m.unit, like)
            for k in range(m.n_nominal):
                seen = counts_in(m, leaf.classes[c].block) + k
                if seen.length:
                    set_total(seen, seen.total, m.unit)
    leaf.unit_version = m.unit_version
    return 0
