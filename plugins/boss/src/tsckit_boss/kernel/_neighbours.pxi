# Nearest neighbours under the BOSS distance.
#
# D(q, r) = |q|^2 + the sum over shared words of r_u (r_u - 2 q_u). A query's "scores" are that sum
# for every training series, added up word by word, so no table of all pairs is needed.

cdef enum:
    COMMON = 40  # a word held by one series in this many is quicker to add as a dense row
    CACHED_CELLS = 1 << 18  # of dense rows, that stay in the cache
    CACHED_ENTRIES = 1 << 20
    NARROWEST_TILE = 256
    QUERIES_AT_ONCE = 64  # when the rows do not stay in the cache
    ROWS_AT_ONCE = 4
    QUERIES_PER_CHECK = 32
    CUT_SHORT = -2  # scoring could no longer reach the number it needed, or took too long

ctypedef fused score_t:
    int16_t
    int32_t


cdef struct Group:
    uint32_t begin
    uint32_t end


cdef struct Link:
    uint32_t target  # a dense row, or the first entry of a word
    int32_t count


cdef struct Links:
    # For each training series, its words that another series holds too. Series i owns
    # links[starts[i]:starts[i + 1]]: common words fill that from the front, rare from the back.
    Link *links
    const uint32_t *starts
    uint32_t *common_end
    uint32_t *rare_begin
    Group *groups
    Py_ssize_t shared  # the number of groups
    Py_ssize_t cells  # the room for dense rows


cdef inline Py_ssize_t width_of(Py_ssize_t series) noexcept nogil:
    return round_up(series, SHORT_VECTOR)


cdef inline void add_rare_word(
    score_t *scores, const uint64_t *entry, int count_bits, int32_t in_query
) noexcept nogil:
    cdef uint32_t word = word_of(entry[0])
    cdef int32_t count
    cdef Py_ssize_t i
    while word_of(entry[0]) == word:
        # Running past the word's end, to add nothing, is quicker than a branch that ends it.
        for i in range(STRIDE):
            count = count_of(entry[i], count_bits) & -<int32_t>(word_of(entry[i]) == word)
            scores[series_of(entry[i], count_bits)] += count * (count - 2 * in_query)
        entry += STRIDE


cdef inline void add_dense_rows(
    score_t *scores, const int16_t *rows, Py_ssize_t width, Py_ssize_t columns, const Link *links,
    Py_ssize_t count,
) noexcept nogil:
    """Add some columns of up to ROWS_AT_ONCE rows in one sweep."""
    cdef const int16_t *a = rows + width * links[0].target
    cdef const int16_t *b = rows + width * (links[1].target * (count > 1))
    cdef const int16_t *c = rows + width * (links[2].target * (count > 2))
    cdef const int16_t *d = rows + width * (links[3].target * (count > 3))
    cdef score_t twice_a = 2 * links[0].count, twice_b = 2 * <int16_t>links[1].count
    cdef score_t twice_c = 2 * <int16_t>links[2].count, twice_d = 2 * <int16_t>links[3].count
    cdef Py_ssize_t i
    for i in range(columns // SHORT_VECTOR * SHORT_VECTOR):
        scores[i] += (
            a[i] * <score_t>(a[i] - twice_a) + b[i] * <score_t>(b[i] - twice_b)
            + c[i] * <score_t>(c[i] - twice_c) + d[i] * <score_t>(d[i] - twice_d)
        )


cdef inline int32_t lowest(score_t *scores, Py_ssize_t series, Py_ssize_t barred) noexcept nogil:
    """The first series with the least score, other than `barred` (which may be `series`)."""
    cdef score_t worst = INT16_MAX if score_t is int16_t else INT32_MAX
    cdef score_t best = worst
    cdef Py_ssize_t width = width_of(series), i
    cdef uint32_t first = UINT32_MAX, position = 0
    for i in range(SHORT_VECTOR):
        scores[series + i] = worst
    scores[barred] = worst
    for i in range(width):
        best = min(best, scores[i])
    for i in range(width):
        first = min(first, position | -<uint32_t>(scores[i] != best))
        position += 1
    return first


cdef inline Py_ssize_t find_shared_words(const Index *index, Group *groups) noexcept nogil:
    cdef const uint64_t *entries = index.entries
    cdef uint32_t *edges = <uint32_t *>groups  # begins and ends alternate
    cdef Py_ssize_t i, found = 0, continues, continued = 0
    for i in range(index.count):
        continues = word_of(entries[i]) == word_of(entries[i + 1])
        edges[found] = i + continued
        found += continues ^ continued
        continued = continues
    return found // 2


cdef struct Common:
    uint32_t threshold  # a word that this many series hold gets a dense row
    Py_ssize_t rows


cdef inline Common choose_common(
    const Links *links, Py_ssize_t width, uint32_t least
) noexcept nogil:
    """The lowest threshold, from `least` up, at which the rows fit."""
    cdef uint32_t rows
    cdef Py_ssize_t i
    while True:
        rows = 1
        for i in range(links.shared):
            rows += links.groups[i].end - links.groups[i].begin >= least
        if rows * width <= links.cells:
            return Common(least, rows)
        least += least // 2 + 1


cdef inline int link_series(Links *links, Index *index, Watch *watch) noexcept nogil:
    """Fill in the links and the dense rows, and return the number of rows."""
    cdef Py_ssize_t width = width_of(index.series), g, i
    cdef uint32_t threshold = choose_common(links, width, width // COMMON).threshold
    cdef uint32_t row = 0, series
    cdef int count_bits = index.count_bits
    cdef const uint64_t *entries = index.entries
    cdef int32_t count
    cdef Group group
    memcpy(links.common_end, links.starts, index.series * sizeof(uint32_t))
    memcpy(links.rare_begin, links.starts + 1, index.series * sizeof(uint32_t))
    memset(index.rows, 0, width * sizeof(int16_t))
    for g in range(links.shared):
        if g % 4096 == 4095 and must_stop(watch):
            return STOPPED
        group = links.groups[g]
        if group.end - group.begin >= threshold:
            row += 1
            memset(index.rows + row * width, 0, width * sizeof(int16_t))
            for i in range(group.begin, group.end):
                series, count = series_of(entries[i], count_bits), count_of(entries[i], count_bits)
                index.rows[row * width + series] = count
                links.links[links.common_end[series]] = Link(row, count)
                links.common_end[series] += 1
        else:
            for i in range(group.begin, group.end):
                series, count = series_of(entries[i], count_bits), count_of(entries[i], count_bits)
                links.rare_begin[series] -= 1
                links.links[links.rare_begin[series]] = Link(group.begin, count)
    return row + 1


cdef inline bint scores_fit_16_bits(const Index *index, const uint32_t *starts) noexcept nogil:
    """No score exceeds the squared norm of a bag, nor that its largest count times its size."""
    cdef int32_t largest = 0
    cdef uint32_t longest = 0
    cdef Py_ssize_t i
    for i in range(index.count):
        largest = max(largest, count_of(index.entries[i], index.count_bits))
    for i in range(index.series):
        longest = max(longest, starts[i + 1] - starts[i])
    return <int64_t>largest * longest < INT16_MAX


cdef inline void score_common_words(
    score_t *scores, const Index *index, const Link *links, Py_ssize_t count, Py_ssize_t begin,
    Py_ssize_t columns,
) noexcept nogil:
    """Start the scores of `columns` series from `begin`."""
    cdef Py_ssize_t width = width_of(index.series), i
    memset(scores + begin, 0, columns * sizeof(score_t))
    for i from 0 <= i < count by ROWS_AT_ONCE:
        add_dense_rows(scores + begin, index.rows + begin, width, columns, links + i, count - i)


cdef inline void add_rare_words(
    score_t *scores, const Index *index, const Link *links, Py_ssize_t count
) noexcept nogil:
    cdef const uint64_t *entries = index.entries
    cdef int count_bits = index.count_bits
    cdef Py_ssize_t lines = 0 if index.count < CACHED_ENTRIES else min(index.series // 64, 32)
    cdef Py_ssize_t i, line
    cdef uintptr_t ahead
    for i in range(count):
        ahead = <uintptr_t>(entries + links[min(i + 2, count - 1)].target)
        for line in range(lines):  # waiting for memory would otherwise be most of the time
            __builtin_prefetch(<void *>(ahead + ALIGNMENT * line))
        add_rare_word(scores, entries + links[i].target, count_bits, links[i].count)


cdef inline void find_neighbours(
    score_t *scores, const Index *index, const Links *links, const int32_t *queries,
    Py_ssize_t count, Py_ssize_t tile, int32_t *out,
) noexcept nogil:
    """All the queries use one tile of columns of the dense rows while it is in the cache."""
    cdef Py_ssize_t width = width_of(index.series), stride = width + SHORT_VECTOR
    cdef Py_ssize_t begin, i, first, query
    for begin from 0 <= begin < width by tile:
        for i in range(count):
            first = links.starts[queries[i]]
            score_common_words(
                scores + i * stride, index, links.links + first,
                links.common_end[queries[i]] - first, begin, min(tile, width - begin),
            )
    for i in range(count):
        query = queries[i]
        first = links.rare_begin[query]
        add_rare_words(scores, index, links.links + first, links.starts[query + 1] - first)
        out[i] = lowest(scores, index.series, query)
        scores += stride


cdef struct Trial:
    # Leave-one-out scoring of some series against all the others.
    int32_t *queries
    Py_ssize_t count
    Py_ssize_t needed
    double most_seconds  # the seconds that the queries may take
    const int32_t *labels  # of the series in the index
    int32_t *neighbours  # receives one for each query
    void *scores  # [QUERIES_AT_ONCE][width + SHORT_VECTOR]
    double seconds  # a running total of the time spent on queries


cdef inline int leave_one_out(
    Index *index, Links *links, Trial *trial, Watch *watch
) noexcept nogil:
    """The number of queries whose nearest other series has their label."""
    cdef bint narrow = scores_fit_16_bits(index, links.starts)
    cdef Py_ssize_t rows = link_series(links, index, watch), tile = width_of(index.series)
    cdef Py_ssize_t at_once = 1, reachable = trial.count, begin, count, i
    cdef const int32_t *queries
    cdef int32_t *found
    if rows == STOPPED:
        return STOPPED
    if rows * tile > CACHED_CELLS and tile > NARROWEST_TILE:
        at_once, tile = QUERIES_AT_ONCE, max(width_of(CACHED_CELLS // rows), NARROWEST_TILE)
    cdef double started = now()
    for begin from 0 <= begin < trial.count by at_once:
        if begin and begin % QUERIES_PER_CHECK == 0:
            if must_stop(watch):
                return STOPPED
            if watch.time - started > trial.most_seconds:
                return CUT_SHORT
        count = min(at_once, trial.count - begin)
        queries, found = trial.queries + begin, trial.neighbours + begin
        if narrow:
            find_neighbours(<int16_t *>trial.scores, index, links, queries, count, tile, found)
        else:
            find_neighbours(<int32_t *>trial.scores, index, links, queries, count, tile, found)
        for i in range(count):
            reachable -= trial.labels[found[i]] != trial.labels[queries[i]]
        if reachable < trial.needed:
            reachable = CUT_SHORT
            break
    trial.seconds += now() - started
    return reachable
