# The nearest neighbour of one bag under the BOSS distance.
#
# D(q, r) = |q|^2 + the sum over shared words of r_u (r_u - 2 q_u). A query's "scores" are that sum
# for every training series, added up word by word, so no table of all pairs is needed.
#
# A score lies between -|q|^2 and |r|^2. If those fit 16 bits, so do the scores: a partial sum that
# wraps round does no harm.

cdef enum:
    TERMS_AT_ONCE = 512
    MOST_SUMS = 8  # vectors of scores that stay in registers

ctypedef fused score_t:
    int16_t
    int32_t


cdef struct Query:
    # The words of a bag that the index has too. A "twice" is twice a word's count in the bag.
    uint32_t *rows
    uint32_t *common_twice
    Py_ssize_t common_count
    uint32_t *begins  # of a rare word's entries
    uint32_t *sizes
    uint32_t *rare_twice
    Py_ssize_t rare_count


cdef struct Terms:
    # What the rare words add to which score.
    uint32_t *series
    uint32_t *amounts


cdef inline size_t query_bytes(Py_ssize_t tokens) noexcept nogil:
    return 5 * round_up(4 * (tokens + STRIDE), ALIGNMENT)


cdef inline void take_query(Arena *arena, Query *query, Py_ssize_t tokens) noexcept nogil:
    query.rows = <uint32_t *>take(arena, 4 * (tokens + STRIDE))
    query.common_twice = <uint32_t *>take(arena, 4 * (tokens + STRIDE))
    query.begins = <uint32_t *>take(arena, 4 * (tokens + STRIDE))
    query.sizes = <uint32_t *>take(arena, 4 * (tokens + STRIDE))
    query.rare_twice = <uint32_t *>take(arena, 4 * (tokens + STRIDE))


cdef Terms take_terms(Arena *arena, Py_ssize_t series) noexcept nogil:
    cdef Terms terms
    terms.series = <uint32_t *>take(arena, 4 * (TERMS_AT_ONCE + series + STRIDE))
    terms.amounts = <uint32_t *>take(arena, 4 * (TERMS_AT_ONCE + series + STRIDE))
    return terms


cdef inline void fill_query(
    Query *query, const Index *index, const uint32_t *numbers, const uint32_t *records,
    Py_ssize_t count, uint32_t own, lanes *like,
) noexcept nogil:
    """From the tokens of one series. `own` is 1 if the index holds that series, and else 0.

    The STRIDE numbers that follow the tokens' must be those of words too.
    """
    cdef const uint32_t *offsets = index.offsets
    cdef const uint32_t *entries = index.entries
    cdef Query q = query[0]
    cdef uint32_t mask = count_mask(index.count_bits), counted, common, rare
    cdef Py_ssize_t i, j, rows = 0, rares = 0
    cdef uint32x8 twice, firsts, begins, sizes
    cdef uint32_t places[STRIDE]
    cdef const uint32_t *some
    for i from 0 <= i < count by STRIDE:
        some = numbers + i
        for j in range(STRIDE):
            places[j] = offsets[some[j]]
        begins = gather(offsets, some)
        sizes = gather(offsets + 1, some) - begins
        firsts = gather(entries, places)
        twice = (eight_at(records + i)[0] & mask) << 1
        counted = signs_of(like[0], -twice) & first_bits(count - i)
        common = counted & signs_of(like[0], firsts)
        rare = counted & signs_of(like[0], (own - sizes) & ~firsts)
        firsts ^= DENSE
        keep(q.rows + rows, &firsts, common, like)
        rows += keep(q.common_twice + rows, &twice, common, like)
        keep(q.begins + rares, &begins, rare, like)
        keep(q.sizes + rares, &sizes, rare, like)
        rares += keep(q.rare_twice + rares, &twice, rare, like)
    query.common_count, query.rare_count = rows, rares


cdef inline void sum_rows(
    lanes *scores, const int16_t *rows, Py_ssize_t width, const Query *query, Py_ssize_t vectors
) noexcept nogil:
    cdef lanes sums[MOST_SUMS]
    cdef const lanes *row
    cdef Py_ssize_t i, j
    for j in range(vectors):
        sums[j] = filled(scores[0], 0)
    for i in range(query.common_count):
        row = <const lanes *>(rows + width * query.rows[i])
        for j in range(vectors):
            sums[j] = add_scores(sums[j], row[j], query.common_twice[i])
    for j in range(vectors):
        scores[j] = sums[j]


cdef inline void sum_wide_rows(
    int32_t *scores, const Index *index, const Query *query, Py_ssize_t begin, Py_ssize_t end
) noexcept nogil:
    cdef const int16_t *row
    cdef int32_t twice
    cdef Py_ssize_t i, j
    memset(scores + begin, 0, (end - begin) * sizeof(int32_t))
    for i in range(query.common_count):
        row, twice = index.rows + width_of(index.series) * query.rows[i], query.common_twice[i]
        for j in range(begin, end):
            scores[j] += row[j] * (row[j] - twice)


cdef inline void sum_narrow_rows(
    int16_t *scores, const Index *index, const Query *query, Py_ssize_t begin, Py_ssize_t end,
    lanes *like,
) noexcept nogil:
    cdef Py_ssize_t width = width_of(index.series), step = sizeof(lanes) // sizeof(int16_t)
    while end - begin >= MOST_SUMS * step:
        sum_rows(<lanes *>(scores + begin), index.rows + begin, width, query, MOST_SUMS)
        begin += MOST_SUMS * step
    while end - begin >= 2 * SHORT_VECTOR:
        sum_rows(<lanes *>(scores + begin), index.rows + begin, width, query, 2 * parts_of(like))
        begin += 2 * SHORT_VECTOR
    if begin < end:
        sum_rows(<lanes *>(scores + begin), index.rows + begin, width, query, parts_of(like))


cdef inline void score_common_words(
    score_t *scores, const Index *index, const Query *query, Py_ssize_t begin, Py_ssize_t end,
    lanes *like,
) noexcept nogil:
    """Start the scores of the series from `begin` to `end`."""
    if score_t is int16_t:
        sum_narrow_rows(scores, index, query, begin, end, like)
    else:
        sum_wide_rows(scores, index, query, begin, end)


cdef inline void write_terms(
    const uint32_t *entries, int count_bits, uint32_t twice, uint32_t *series, uint32_t *amounts
) noexcept nogil:
    """STRIDE of them. To run past a word's end is quicker than a branch that ends it."""
    cdef uint32x8 held = eight_at(entries)[0]
    cdef uint32x8 counts = held & count_mask(count_bits)
    eight_at(series)[0] = held >> count_bits
    eight_at(amounts)[0] = counts * (counts - twice)


cdef not_inlined add_terms(score_t *scores, Terms terms, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        scores[terms.series[i]] += <int32_t>terms.amounts[i]


cdef inline void add_rare_words(
    score_t *scores, const Index *index, const Query *query, Terms terms
) noexcept nogil:
    cdef const uint32_t *entries = index.entries
    cdef Query q = query[0]
    cdef int count_bits = index.count_bits
    cdef Py_ssize_t word, count = 0, size, i
    for word in range(q.rare_count):
        size, i = q.sizes[word], 0
        while True:
            write_terms(
                entries + q.begins[word] + i, count_bits, q.rare_twice[word],
                terms.series + count + i, terms.amounts + count + i,
            )
            i += STRIDE
            if i >= size:
                break
        count += size
        if count >= TERMS_AT_ONCE:
            add_terms(scores, terms, count)
            count = 0
    add_terms(scores, terms, count)


cdef inline score_t worst_score(const score_t *scores) noexcept nogil:
    return INT16_MAX if score_t is int16_t else INT32_MAX


cdef inline int32_t lowest(score_t *scores, Py_ssize_t series) noexcept nogil:
    """The first series with the least score."""
    cdef score_t best = worst_score(scores)
    cdef Py_ssize_t width = width_of(series), i
    cdef uint32_t first = UINT32_MAX, position = 0
    cdef int32_t least = INT32_MAX
    cdef score_t *last = scores + width - SHORT_VECTOR
    cdef score_t used = series - (width - SHORT_VECTOR), column = 0
    for i in range(SHORT_VECTOR):
        last[i] = last[i] if column < used else best
        column += 1
    if score_t is int16_t and width <= UINT16_MAX:  # one pass, with the series below its score
        for i in range(width):
            least = min(least, <int32_t>(<uint32_t>scores[i] << 16 | position))
            position += 1
        return least & UINT16_MAX
    for i in range(width):
        best = min(best, scores[i])
    for i in range(width):
        first = min(first, position | -<uint32_t>(scores[i] != best))
        position += 1
    return first
