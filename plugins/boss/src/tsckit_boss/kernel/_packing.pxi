# An index that is kept for prediction: its words are numbered without gaps, and can be looked up.

cdef enum:
    WORDS_PER_BUCKET = 3


cdef struct Vocabulary:
    # The words of bucket b have the numbers from directory[b] to directory[b + 1].
    uint32_t *words
    uint32_t *directory
    uint32_t buckets


cdef inline uint32_t bucket_of(uint32_t word, uint32_t buckets) noexcept nogil:
    return <uint32_t>(word * SCRAMBLER) * <uint64_t>buckets >> 32


cdef size_t lay_out_packed(Index *index, Vocabulary *vocabulary, void *base) noexcept nogil:
    """Carve the arrays for the counts that `index` holds."""
    cdef Arena arena = Arena(<uintptr_t>base, 0)
    vocabulary.buckets = index.word_count // WORDS_PER_BUCKET + 1
    vocabulary.words = <uint32_t *>take(&arena, 4 * (index.word_count + STRIDE))
    vocabulary.directory = <uint32_t *>take(&arena, 4 * (vocabulary.buckets + 1))
    index.offsets = <uint32_t *>take(&arena, 4 * (index.word_count + 1))
    index.entries = <uint32_t *>take(&arena, 4 * (index.entry_count + STRIDE))
    index.rows = <int16_t *>take(&arena, 2 * index.row_count * width_of(index.series))
    return arena.used + ALIGNMENT


cdef not_inlined fill_vocabulary(
    Vocabulary vocabulary, const Index *index, Tokens t, uint32_t *old_numbers
) noexcept nogil:
    """Sort the words by bucket, and note the number that each had. This spoils the tokens."""
    cdef uint32_t *directory = vocabulary.directory
    cdef const uint32_t *offsets = index.offsets
    cdef uint32_t total = 0, size, word, place
    cdef Py_ssize_t i, count = 0
    cdef Py_ssize_t bucket
    for i in range(t.count):
        t.numbers[count] = i
        count += offsets[i] != offsets[i + 1]
    memset(directory, 0, (vocabulary.buckets + 1) * sizeof(uint32_t))
    for i in range(count):
        bucket = bucket_of(t.words[t.numbers[i]], vocabulary.buckets)
        t.records[i] = size = directory[bucket]
        directory[bucket] = size + 1
    for bucket in range(vocabulary.buckets + 1):
        size, directory[bucket] = directory[bucket], total
        total += size
    for i in range(count):
        word = t.words[t.numbers[i]]
        place = directory[bucket_of(word, vocabulary.buckets)] + t.records[i]
        vocabulary.words[place], old_numbers[place] = word, t.numbers[i]
    for i in range(STRIDE):  # a search meets the last word before it meets these
        vocabulary.words[count + i] = vocabulary.words[count - 1]


cdef not_inlined pack_index(
    const Index *index, const Tokens *t, Index packed, Vocabulary vocabulary
) noexcept nogil:
    cdef const uint32_t *entries
    cdef uint32_t number, size, total = 0
    cdef Py_ssize_t word, i
    fill_vocabulary(vocabulary, index, t[0], packed.offsets)
    for word in range(packed.word_count):
        number, packed.offsets[word] = packed.offsets[word], total
        entries = index.entries + index.offsets[number]
        size = index.offsets[number + 1] - index.offsets[number]
        size = (size - 1 & (entries[0] >> 31) - 1) + 1  # a common word keeps one entry
        for i from 0 <= i < size by STRIDE:
            memcpy(packed.entries + total + i, entries + i, STRIDE * sizeof(uint32_t))
        total += size
    packed.offsets[packed.word_count] = total
    memcpy(packed.rows, index.rows, 2 * packed.row_count * width_of(packed.series))


cdef inline Py_ssize_t look_up(
    Vocabulary vocabulary, const uint32_t *words, Py_ssize_t count, uint32_t *numbers, lanes *like
) noexcept nogil:
    """Write the numbers of the words that are known, and return how many those are."""
    cdef const uint32_t *bucket
    cdef Py_ssize_t i
    cdef size_t place
    for i in range(count):
        numbers[i] = bucket_of(words[i], vocabulary.buckets)
    for i in range(count):
        bucket = vocabulary.directory + numbers[i]
        place = bucket[0]
        if seldom(bucket[1] - bucket[0] > STRIDE):
            while place + STRIDE < bucket[1] and vocabulary.words[place] != words[i]:
                place += 1
        numbers[i] = place + FIRST_BIT[matches_in(like[0], vocabulary.words + place, words[i])]
    return copy_unless_negative(numbers, count, numbers, like)
