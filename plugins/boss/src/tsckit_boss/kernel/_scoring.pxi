# Scoring a member: how many of its series have a nearest other series of their own class.

cdef enum:
    CACHED_CELLS = 1 << 17  # of dense rows, that stay in the cache
    NARROWEST_TILE = 128
    QUERIES_AT_ONCE = 64  # when the rows do not stay in the cache
    QUERIES_PER_CHECK = 32
    CUT_SHORT = -2  # scoring could no longer reach the number it needed, or took too long


cdef struct Folds:
    # A bit for each fold.
    uint16_t tested  # the one that tests a series
    uint16_t barred  # those that may not learn from it


cdef struct Trial:
    int32_t *queries  # series of the index, in any order
    Py_ssize_t count
    Py_ssize_t needed
    double most_seconds  # that the queries may take
    const int32_t *labels  # of the series in the index
    Folds *folds  # likewise; null if each series is left out alone
    int32_t *neighbours  # likewise: receives that of each query, or -1 if all are barred
    double seconds  # a running total of the time spent on queries
    # Scratch memory for the queries under way.
    void *query_room
    void *scores
    Terms terms


cdef inline Py_ssize_t most_at_once(Py_ssize_t series) noexcept nogil:
    return QUERIES_AT_ONCE if width_of(series) > 4 * NARROWEST_TILE else 1


cdef inline int32_t nearest_other(
    score_t *scores, Py_ssize_t series, Py_ssize_t query, const Folds *folds
) noexcept nogil:
    cdef score_t worst = worst_score(scores)
    cdef uint16_t fold = folds[query].tested if folds else 0
    cdef Py_ssize_t i
    scores[query] = worst
    if folds:
        for i in range(series):
            scores[i] = worst if folds[i].barred & fold else scores[i]
    i = lowest(scores, series)
    return -1 if folds and scores[i] == worst else i


cdef inline void find_neighbours(
    score_t *scores, const Index *index, const Tokens *t, Trial *trial, Py_ssize_t first,
    Py_ssize_t count, Py_ssize_t tile, lanes *like,
) noexcept nogil:
    """All the queries use one tile of columns of the dense rows while it is in the cache."""
    cdef Py_ssize_t width = width_of(index.series)
    cdef Py_ssize_t begin, size, i
    cdef const int32_t *chosen = trial.queries + first
    cdef Arena room = Arena(<uintptr_t>trial.query_room, 0)
    cdef Query queries[QUERIES_AT_ONCE]
    for i in range(count):
        begin = t.starts[chosen[i]]
        size = t.starts[chosen[i] + 1] - begin
        take_query(&room, &queries[i], size)
        if index.entries:
            fill_query(&queries[i], index, t.numbers + begin, t.records + begin, size, 1, like)
        else:
            fill_inside_query(&queries[i], index, chosen[i], t.numbers + begin, size, like)
    for begin from 0 <= begin < width by tile:
        for i in range(count):
            score_common_words(
                scores + i * width, index, &queries[i], begin, min(begin + tile, width), like
            )
    for i in range(count):
        add_rare_words(scores, index, &queries[i], trial.terms)
        trial.neighbours[chosen[i]] = nearest_other(scores, index.series, chosen[i], trial.folds)
        scores += width


cdef inline int count_correct(
    const Index *index, const Tokens *t, Trial *trial, Watch *watch, lanes *like
) noexcept nogil:
    """Queries that fail move to the front, so that the next poor member is cut short sooner."""
    cdef Py_ssize_t tile = width_of(index.series), at_once = 1, wrong = 0, begin, count, i
    cdef int32_t *queries = trial.queries
    cdef int32_t found
    cdef double started = now()
    if index.row_count * tile > CACHED_CELLS and most_at_once(index.series) > 1:
        at_once = QUERIES_AT_ONCE
        tile = round_up(CACHED_CELLS // index.row_count + 1, NARROWEST_TILE)
    for begin from 0 <= begin < trial.count by at_once:
        if begin and begin % QUERIES_PER_CHECK == 0:
            if must_stop(watch):
                return STOPPED
            if watch.time - started > trial.most_seconds:
                return CUT_SHORT
        count = min(at_once, trial.count - begin)
        if index.narrow:
            find_neighbours(<int16_t *>trial.scores, index, t, trial, begin, count, tile, like)
        else:
            find_neighbours(<int32_t *>trial.scores, index, t, trial, begin, count, tile, like)
        for i in range(begin, begin + count):
            found = trial.neighbours[queries[i]]
            if found < 0 or trial.labels[found] != trial.labels[queries[i]]:
                queries[wrong], queries[i] = queries[i], queries[wrong]
                wrong += 1
        if trial.count - wrong < trial.needed:
            break
    trial.seconds += now() - started
    return trial.count - wrong if trial.count - wrong >= trial.needed else CUT_SHORT
