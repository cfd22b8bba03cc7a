# From long words to the bags of one member, held as an inverted index.
#
# An entry is word << 32 | series << count_bits | count. Entries are sorted, so those of one word
# stand together, and one more that holds another word ends the last group.

cdef enum:
    MAX_DIGIT_BITS = 11
    SMALL_SORT = 4096  # below this, clearing 2 ** MAX_DIGIT_BITS buckets costs more than a pass


cdef struct Index:
    uint64_t *entries
    Py_ssize_t count
    Py_ssize_t series
    int count_bits
    int word_length
    bint norm


cdef inline uint32_t word_of(uint64_t entry) noexcept nogil:
    return entry >> 32


cdef inline uint32_t series_of(uint64_t entry, int count_bits) noexcept nogil:
    return <uint32_t>entry >> count_bits


cdef inline int32_t count_of(uint64_t entry, int count_bits) noexcept nogil:
    return <uint32_t>entry & ((1U << count_bits) - 1)


cdef inline Py_ssize_t cut_tokens(
    const uint64_t *words, Py_ssize_t count, const Index *index, uint64_t *out
) noexcept nogil:
    """Shorten the long words and keep one token (an entry with count 0) for each run."""
    cdef int word_length = index.word_length, count_bits = index.count_bits
    cdef bint norm = index.norm
    cdef uint64_t token, previous = 1  # no token has a count
    cdef Py_ssize_t i, kept = 0
    for i in range(count):
        token = (
            <uint64_t>cut_word(words[i], word_length, norm) << 32
            | (words[i] & ((1 << SERIES_BITS) - 1)) << count_bits
        )
        out[kept] = token
        kept += token != previous
        previous = token
    return kept


cdef inline uint64_t *sort_by_word(
    uint64_t *tokens, uint64_t *spare, Py_ssize_t count, int word_bits, Watch *watch
) noexcept nogil:
    """A stable radix sort. Returns whichever buffer holds the result, or NULL if stopped."""
    cdef int widest = MAX_DIGIT_BITS if count >= SMALL_SORT else 8
    cdef int passes = (word_bits + widest - 1) // widest
    cdef int bits = (word_bits + passes - 1) // passes, shift = 32, done
    cdef uint32_t mask = (1U << bits) - 1, total, bucket
    cdef uint32_t sizes[1 << MAX_DIGIT_BITS]
    cdef uint32_t places[1 << MAX_DIGIT_BITS]
    cdef uint64_t token
    cdef Py_ssize_t i
    memset(sizes, 0, sizeof(uint32_t) << bits)
    for i in range(count):
        sizes[tokens[i] >> shift & mask] += 1
    for done in range(1, passes + 1):
        if count >= SMALL_SORT and must_stop(watch):
            return NULL
        total = 0
        for i in range(1 << bits):
            places[i] = total
            total += sizes[i]
        memset(sizes, 0, sizeof(uint32_t) << bits)
        for i in range(count):
            token = tokens[i]
            bucket = token >> shift & mask
            spare[places[bucket]] = token
            places[bucket] += 1
            if done < passes:
                sizes[token >> (shift + bits) & mask] += 1
        tokens, spare = spare, tokens
        shift += bits
    return tokens


cdef inline Py_ssize_t count_tokens(
    const uint64_t *tokens, Py_ssize_t count, uint64_t *entries
) noexcept nogil:
    """Merge equal neighbours into entries. The two buffers may be the same."""
    cdef uint64_t token, previous = 1, run = 0, repeated
    cdef Py_ssize_t i, last = -1
    for i in range(count):
        token = tokens[i]
        repeated = token == previous
        run = (run & -repeated) + 1
        last += 1 - repeated
        entries[last] = token + run
        previous = token
    entries[last + 1] = ~entries[last]
    return last + 1


cdef inline int build_index(
    Index *index, const uint64_t *words, Py_ssize_t count, uint64_t *spare, Watch *watch
) noexcept nogil:
    """Fill index.entries, which may be the buffer that holds the words."""
    count = cut_tokens(words, count, index, index.entries)
    cdef uint64_t *tokens = sort_by_word(index.entries, spare, count, 2 * index.word_length, watch)
    if tokens == NULL:
        return STOPPED
    index.count = count_tokens(tokens, count, index.entries)
    return 0
