# The nearest training series of a series that is not in the index.

cdef struct Query:
    # The bag of one series, with the hash table that builds it.
    uint32_t *words
    int32_t *counts
    uint32_t *places  # where each word stands, or would stand, in the index
    uint16_t *slots  # 0, or 1 + a position in `words`
    int32_t *scores
    Py_ssize_t size


cdef inline int slot_bits(Py_ssize_t words) noexcept nogil:
    return bit_length(4 * words)


cdef inline void gather_bag(
    Query *query, const Index *index, const uint64_t *long_words, Py_ssize_t count
) noexcept nogil:
    """Count the words of one series, which were spelt at the index's own length."""
    cdef int bits = slot_bits(count)
    cdef uint32_t word, slot
    cdef Py_ssize_t i, size = 0, held
    memset(query.slots, 0, sizeof(uint16_t) << bits)
    for i in range(count):
        word = cut_word(long_words[i], index.word_length, index.norm)
        slot = <uint32_t>(word * 0x9E3779B1U) >> (32 - bits)
        while query.slots[slot] and query.words[query.slots[slot] - 1] != word:
            slot = (slot + 1) & ((1U << bits) - 1)
        held = query.slots[slot]
        if held:
            query.counts[held - 1] += 1
        else:
            query.words[size] = word
            query.counts[size] = 1
            size += 1
            query.slots[slot] = size
    query.size = size


cdef inline void locate_words(Query *query, const Index *index) noexcept nogil:
    """Binary search for all the words in step, so that their memory reads overlap."""
    cdef const uint64_t *entries = index.entries
    cdef uint32_t remaining = index.count, half, place
    cdef Py_ssize_t i
    memset(query.places, 0, query.size * sizeof(uint32_t))
    while remaining > 1:
        half = remaining // 2
        for i in range(query.size):
            place = query.places[i]
            query.places[i] += half * (word_of(entries[place + half - 1]) < query.words[i])
        remaining -= half


cdef inline int32_t nearest_series(
    Query *query, const Index *index, const uint64_t *long_words, Py_ssize_t count
) noexcept nogil:
    """Leave every series' score in query.scores, and return the series with the least."""
    cdef const uint64_t *entry
    cdef Py_ssize_t i
    gather_bag(query, index, long_words, count)
    locate_words(query, index)
    memset(query.scores, 0, index.series * sizeof(int32_t))
    for i in range(query.size):
        entry = index.entries + query.places[i]
        if word_of(entry[0]) == query.words[i]:
            add_rare_word(query.scores, entry, index.count_bits, query.counts[i])
    return lowest(query.scores, index.series, index.series)
