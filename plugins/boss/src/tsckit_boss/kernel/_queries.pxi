# The nearest training series of a series that is not in the index.
#
# An index that is kept for prediction is packed: a common word has one entry, with a count of 0
# and the number of its dense row in place of a series. A scan that runs into such an entry adds
# 0 to the score of that number, so the scores have room for row numbers too.

cdef enum:
    KEPT_COMMON = 20  # as COMMON, but these rows last, so their memory counts too
    FEWEST_IN_ROW = 4
    SEARCHES = 8


cdef struct Query:
    # The bag of one series, from position 1 on, with the hash table that builds it.
    uint32_t *words
    int32_t *counts
    uint16_t *slots  # positions in `words`; 0 is empty
    uint32_t *places  # in the index, of each word
    Link *common
    Link *rare
    int32_t *scores
    Py_ssize_t size


cdef inline Common kept_rows(const Links *links, const Index *index) noexcept nogil:
    cdef Py_ssize_t width = width_of(index.series)
    return choose_common(links, width, max(width // KEPT_COMMON, <Py_ssize_t>FEWEST_IN_ROW))


cdef inline void pack_index(Index *index, const Links *links, uint32_t threshold) noexcept nogil:
    cdef Py_ssize_t width = width_of(index.series), read = 0, written = 0, g, i
    cdef uint64_t *entries = index.entries
    cdef int16_t *row = index.rows
    cdef uint64_t number = 0
    cdef Group group
    memset(row, 0, width * sizeof(int16_t))
    for g in range(links.shared):
        group = links.groups[g]
        if group.end - group.begin < threshold:
            continue
        row += width
        number += 1
        memset(row, 0, width * sizeof(int16_t))
        for i in range(group.begin, group.end):
            row[series_of(entries[i], index.count_bits)] = count_of(entries[i], index.count_bits)
        memmove(entries + written, entries + read, (group.begin - read) * sizeof(uint64_t))
        written += group.begin - read
        entries[written] = entries[group.begin] >> 32 << 32 | number << index.count_bits
        written += 1
        read = group.end
    memmove(entries + written, entries + read, (index.count - read) * sizeof(uint64_t))
    end_index(index, written + index.count - read)
    fill_directory(index)


cdef inline int directory_bits(Py_ssize_t entries, int word_length) noexcept nogil:
    return min(bit_length(entries) - 1, 2 * word_length)


cdef inline void fill_directory(Index *index) noexcept nogil:
    cdef int bits = directory_bits(index.count, index.word_length)
    cdef int shift = 2 * index.word_length - bits
    cdef uint32_t *directory = index.directory
    cdef uint32_t size, total = 0, span = 0, last
    cdef Py_ssize_t i, buckets = <Py_ssize_t>1 << bits
    memset(directory, 0, buckets * sizeof(uint32_t))
    for i in range(index.count):
        directory[<uint64_t>word_of(index.entries[i]) >> shift] += 1
    for i in range(buckets):
        size, directory[i] = directory[i], total
        total += size
        span = max(span, size)
    last = index.count - span
    for i in range(buckets):
        directory[i] = min(directory[i], last)
    index.directory_bits, index.span = bits, span


cdef inline int slot_bits(Py_ssize_t words) noexcept nogil:
    return bit_length(8 * words)


cdef inline void gather_bag(
    Query *query, const Index *index, const uint64_t *long_words, Py_ssize_t count
) noexcept nogil:
    """Count the words of one series, which were spelt at the index's own length."""
    cdef int bits = slot_bits(count), word_length = index.word_length
    cdef bint norm = index.norm
    cdef uint32_t *words = query.words
    cdef int32_t *counts = query.counts
    cdef uint16_t *slots = query.slots
    cdef uint32_t word, slot, size = 0, held, is_new
    cdef Py_ssize_t i
    memset(slots, 0, sizeof(uint16_t) << bits)
    memset(counts, 0, (count + 1) * sizeof(int32_t))
    for i in range(count):
        word = scrambled_word(long_words[i], word_length, norm)
        words[0] = word  # so that an empty slot ends the probing as a match does
        slot = <uint64_t>word << bits >> 2 * word_length
        while words[slots[slot]] != word:
            slot = (slot + 1) & ((1U << bits) - 1)
        held = slots[slot]
        is_new = held == 0
        size += is_new
        held |= size & -is_new
        slots[slot] = held
        words[held] = word
        counts[held] += 1
    query.size = size
    memset(words + size + 1, 0, (SEARCHES - 1) * sizeof(uint32_t))  # searched for, and ignored


cdef inline void locate(const Index *index, const uint32_t *words, uint32_t *out) noexcept nogil:
    """The first entry, if it has any, of each of SEARCHES words, whose reads overlap."""
    cdef const uint64_t *probe
    cdef size_t remaining = index.span, half, i
    cdef int shift = 2 * index.word_length - index.directory_bits
    cdef size_t places[SEARCHES]
    cdef int64_t keys[SEARCHES]
    for i in range(SEARCHES):
        keys[i] = words[i]
        places[i] = index.directory[keys[i] >> shift]
    while remaining > 1:
        half = remaining // 2
        probe = index.entries + half - 1
        for i in range(SEARCHES):
            places[i] += half & <size_t>(<int64_t>word_of(probe[places[i]]) - keys[i] >> 63)
        remaining -= half
    for i in range(SEARCHES):
        out[i] = places[i]


cdef inline int32_t nearest_series(
    Query *query, const Index *index, const uint64_t *long_words, Py_ssize_t count
) noexcept nogil:
    """Leave every series' score in query.scores, and return the series with the least."""
    cdef const uint32_t *words = query.words + 1
    cdef const int32_t *counts = query.counts + 1
    cdef const uint64_t *entries = index.entries
    cdef Link *common = query.common
    cdef Link *rare = query.rare
    cdef uint32_t *places = query.places
    cdef int count_bits = index.count_bits
    cdef Py_ssize_t i, found, dense
    cdef uint64_t entry
    gather_bag(query, index, long_words, count)
    for i from 0 <= i < query.size by SEARCHES:
        locate(index, words + i, places + i)
    for i in range(query.size):
        entry = entries[places[i]]
        found = word_of(entry) == words[i]
        dense = count_of(entry, count_bits) == 0
        common.target, rare.target = series_of(entry, count_bits), places[i]
        common.count = rare.count = counts[i]
        common += found & dense
        rare += found & (1 - dense)
    score_common_words(
        query.scores, index, query.common, common - query.common, 0, width_of(index.series)
    )
    add_rare_words(query.scores, index, query.rare, rare - query.rare)
    return lowest(query.scores, index.series, index.series)
