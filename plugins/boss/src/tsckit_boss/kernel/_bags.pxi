# From long words to the bags of one member, held as an inverted index.
#
# An entry is word << 32 | series << count_bits | count. The entries of one word stand together,
# and after the last come STRIDE entries of another word, so that a scan needs no other bound.
#
# A member's index holds its words scrambled, one to one, so that their leading bits are even.
#
# A token is an entry for one run of a word, before counting. In place of a count it holds its
# depth: the number of times that the words must be lengthened before it starts a run of its own.

cdef enum:
    MAX_DIGIT_BITS = 11
    SMALL_SORT = 4096  # below this, clearing 2 ** MAX_DIGIT_BITS buckets costs more than a pass
    STRIDE = 4
    DEPTH_BITS = 3
    SHORTEST_WORD_BITS = 16
    LENGTHENING_BITS = 4  # two letters


cdef struct Index:
    uint64_t *entries
    Py_ssize_t count
    int16_t *rows  # [row][width]: the count of a common word in each series; row 0 is zero
    uint32_t *directory  # for each value of a word's leading bits, an entry at or before it
    int directory_bits
    uint32_t span  # the entries from there among which the word must be
    Py_ssize_t series
    int count_bits
    int word_length
    bint norm


cdef struct Tokens:
    uint64_t *values  # grouped by word, and by series within a word
    uint64_t *spare
    Py_ssize_t count
    Py_ssize_t dropped  # tokens whose word no other has
    uint64_t word_mask  # the letters that count so far
    int depth


cdef inline uint32_t word_of(uint64_t entry) noexcept nogil:
    return entry >> 32


cdef inline uint32_t series_of(uint64_t entry, int count_bits) noexcept nogil:
    return <uint32_t>entry >> count_bits


cdef inline int32_t count_of(uint64_t entry, int count_bits) noexcept nogil:
    return <uint32_t>entry & ((1U << count_bits) - 1)


cdef inline uint32_t scrambler(int word_length) noexcept nogil:
    return 0x9E3779B1U >> (32 - 2 * word_length) | 1


cdef inline uint64_t scrambled_word(uint64_t long_word, int word_length, bint norm) noexcept nogil:
    cdef uint64_t word = <uint32_t>cut_word(long_word, word_length, norm)
    return word * scrambler(word_length) & ((<uint64_t>1 << 2 * word_length) - 1)


cdef inline uint64_t token_of(uint64_t word, uint64_t long_word, uint64_t shift) noexcept nogil:
    return word << 32 | (long_word & ((1 << SERIES_BITS) - 1)) << shift


cdef inline void cut_deep_tokens(
    const uint64_t *words, Py_ssize_t count, bint norm, int count_bits, uint64s out
) noexcept nogil:
    """Tokens of all 16 letters, each with its depth."""
    cdef uint64_t token, change, depth, bit
    cdef Py_ssize_t i
    out[0] = token_of(cut_word(words[0], 16, norm), words[0], count_bits)
    for i in range(1, count):
        token = token_of(cut_word(words[i], 16, norm), words[i], count_bits)
        change = token ^ token_of(cut_word(words[i - 1], 16, norm), words[i - 1], count_bits)
        depth = 0
        for bit from 32 <= bit <= 64 - SHORTEST_WORD_BITS by LENGTHENING_BITS:
            depth += change >> bit == 0
        out[i] = token | (depth if change << 32 == 0 else 0)  # a new series starts a run


cdef inline int sort_tokens(Tokens *t, int shift, int word_bits, Watch *watch) noexcept nogil:
    """A stable radix sort on `word_bits` bits from `shift` up."""
    cdef uint64_t *tokens = t.values
    cdef uint64_t *spare = t.spare
    cdef Py_ssize_t count = t.count
    cdef int widest = MAX_DIGIT_BITS if count >= SMALL_SORT else 8
    cdef int passes = (word_bits + widest - 1) // widest
    cdef int bits = (word_bits + passes - 1) // passes, done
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
            return STOPPED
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
                sizes[token >> shift >> bits & mask] += 1
        tokens, spare = spare, tokens
        shift += bits
    t.values, t.spare = tokens, spare
    return 0


cdef inline void drop_lone_tokens(Tokens *t, int word_bits) noexcept nogil:
    """A word that occurs once cannot be shared when it is longer either."""
    cdef uint64_t *tokens = t.values
    cdef uint64_t token
    cdef Py_ssize_t i, kept = 0, continues, continued = 0
    tokens[t.count] = ~tokens[max(t.count - 1, 0)]
    for i in range(t.count):
        token = tokens[i]
        continues = (token ^ tokens[i + 1]) >> (64 - word_bits) == 0
        tokens[kept] = token
        kept += continues | continued
        continued = continues
    t.dropped += t.count - kept
    t.count = kept


cdef inline void count_tokens(const Tokens *t, Index *index) noexcept nogil:
    """Merge the tokens of one word and series into an entry. The two may share a buffer."""
    cdef const uint64_t *tokens = t.values
    cdef uint64_t *entries = index.entries
    cdef uint64_t depths = (1 << DEPTH_BITS) - 1, depth = t.depth
    cdef uint64_t mask = (t.word_mask | UINT32_MAX) ^ depths
    cdef uint64_t key, previous = 1, run = 0, repeated
    cdef Py_ssize_t i, last = -1
    for i in range(t.count):
        key = tokens[i] & mask
        repeated = key == previous
        run = (run & -repeated) + (tokens[i] & depths <= depth)
        last += 1 - repeated
        entries[last] = key + run
        previous = key
    end_index(index, last + 1)


cdef inline void end_index(Index *index, Py_ssize_t count) noexcept nogil:
    cdef uint64_t other_word = ~word_of(index.entries[count - 1]) if count else 0
    cdef Py_ssize_t i
    index.count = count
    for i in range(STRIDE):
        index.entries[count + i] = other_word << 32


cdef inline int group_member(
    Tokens *tokens, const Index *index, const uint64_t *words, Py_ssize_t count, Watch *watch
) noexcept nogil:
    """The tokens, sorted by word, of words that were spelt at the index's own length."""
    cdef uint64_t *out = tokens.values
    cdef int word_length = index.word_length, count_bits = index.count_bits
    cdef bint norm = index.norm
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = token_of(scrambled_word(words[i], word_length, norm), words[i], count_bits)
    tokens.count = count
    tokens.depth = tokens.dropped = 0
    tokens.word_mask = UINT64_MAX
    return sort_tokens(tokens, 32, 2 * index.word_length, watch)


cdef inline int group_next_length(
    Tokens *tokens, const Index *index, const uint64_t *words, Py_ssize_t count, Watch *watch
) noexcept nogil:
    """The tokens of 8 letters, or from those of the last call for two more. For scoring only.

    Scoring needs words grouped, not sorted, so one stable pass on the new letters is enough.
    """
    cdef int word_bits = 2 * index.word_length, new_bits = LENGTHENING_BITS
    tokens.depth = (word_bits - SHORTEST_WORD_BITS) // LENGTHENING_BITS
    if tokens.depth == 0:
        cut_deep_tokens(words, count, index.norm, index.count_bits, tokens.values)
        tokens.count, tokens.dropped, new_bits = count, 0, word_bits
    else:
        drop_lone_tokens(tokens, word_bits - LENGTHENING_BITS)
    tokens.word_mask = <uint64_t>UINT64_MAX << (64 - word_bits)
    return sort_tokens(tokens, 64 - word_bits, new_bits, watch)
