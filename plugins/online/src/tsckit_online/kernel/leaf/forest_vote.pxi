# A leaf's vote in a forest: class probabilities, from the costs of approximate_vote.pxi.
#
# Rough logarithms make them good to about 1e-4, and the winner is the exact one. Every step gives
# the same bits whatever the width of a vector. Votes are rounded so that their sums are exact,
# and so the same in whatever order the trees are added.

cdef extern from *:
    """
    #define VOTE_ROUNDER 16384.0
    #define NEGLIGIBLE_COST 64.0
    """
    const double VOTE_ROUNDER  # adding it rounds to 2**-38; it is more than the most trees
    const double NEGLIGIBLE_COST  # a class that is this far behind rounds to no vote


cdef inline int32_t cost_classes(
    Tree* t, Variant variant, const Node* leaf, const lanes* numbers
) noexcept nogil:
    """Puts the costs in Scratch.scores. Returns the winner, or UNSURE if they are of no use."""
    cdef double cost, likelihood, best = INFINITY, second = INFINITY, underflowed = INFINITY
    cdef const ClassRecord* record
    cdef int32_t c, winner = 0
    for c in range(leaf.length):
        record = &leaf.classes[c]
        cost = record.prior_cost + numbers_cost(variant, record.block, numbers)
        if variant.has_nominal:
            likelihood = readings_likelihood(t, record.block)
            cost -= 2 * rough_log_of(likelihood)
            if rarely(likelihood < 1e-290):
                underflowed = min(underflowed, cost)
        t.scratch.scores[c] = cost
        winner += (c - winner) & -(cost < best)
        second = min(second, max(best, cost))
        best = min(best, cost)
    cdef bint sure = second - best > t.layout.cost_error and underflowed - best > NEGLIGIBLE_COST
    return winner if sure and best < 1e9 and not t.extreme else UNSURE


cdef inline void costs_to_odds(lanes* scores, Py_ssize_t count, int32_t winner) noexcept nogil:
    cdef double best = (<double*>scores)[winner]
    cdef lanes log_odds
    cdef size_t v
    for v in range((count + lane_count(scores) - 1) // lane_count(scores)):
        log_odds = (best - scores[v]) * 0.5
        log_odds = smaller(log_odds, 0.0)  # past the classes, lanes hold anything
        scores[v] = rough_exp(log_odds)


cdef inline int32_t bayes_winner(
    Tree* t, Variant variant, Node* leaf, const double* row, bint weighing, const lanes* numbers
) noexcept nogil:
    """For the row that has been read. If `weighing`, Scratch.scores gets the classes' odds."""
    follow_unit(t, leaf)
    cdef int32_t winner = cost_classes(t, variant, leaf, numbers)
    if rarely(winner == UNSURE):
        if not weigh_by_bayes(t, leaf, row):
            weigh_by_majority(t, leaf)
        return argmax(t.scratch.scores, leaf.length)
    if weighing:
        costs_to_odds(<lanes*>t.scratch.scores, leaf.length, winner)
    return winner


cdef inline void add_votes(
    const Tree* t, const Node* node, double say, double* votes
) noexcept nogil:
    """Shares out `say`, which is at most 1, by the odds in Scratch.scores."""
    cdef double total = sum_of(t.scratch.scores, node.length), scale = say / total
    cdef Py_ssize_t c
    if rarely(not 1e-300 < total < INFINITY):
        votes[node.majority] += rounded_vote(say) if total else 0
        return
    for c in range(node.length):
        votes[c] += rounded_vote(t.scratch.scores[c] * scale)


cdef inline double rounded_vote(double vote) noexcept nogil:
    return vote + VOTE_ROUNDER - VOTE_ROUNDER
