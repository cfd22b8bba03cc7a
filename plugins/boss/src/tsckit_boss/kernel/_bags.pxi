# From tokens to the bags of one member, held as an inverted index.
#
# Each word has a number, and owns entries[offsets[number]:offsets[number + 1]]. An entry is
# series << count_bits | count. A common word has a dense row of counts instead, and its first
# entry is DENSE | row. In training, a word's number is the position of one of its tokens.
#
# The "record" of a word's first token in a series is rank << count_bits | count, where `rank`
# counts the earlier series with that word. Its later tokens have rank + 1 and a count of 0.
#
# A pass that writes where an earlier write of its own tells it to is several times slower than two
# passes, and so is one with a branch that depends on the words. Hence the many short loops.

cdef enum:
    COMMON = 20  # a word held by one series in this many is quicker to add as a dense row
    FEWEST_IN_ROW = 4
    MANY_TOKENS = 100_000  # enough to check for a stop between passes

cdef uint32_t DENSE = 1U << 31
cdef uint32_t SCRAMBLER = 0x9E3779B1U


ctypedef fused slot_t:  # short slots, where they can name any token, stay in a nearer cache
    uint16_t
    uint32_t


cdef struct Index:
    uint32_t *offsets
    uint32_t *entries  # null in a table: see _table.pxi
    int16_t *rows  # [row][width]: the count of a common word in each series
    Py_ssize_t series
    Py_ssize_t word_count
    Py_ssize_t entry_count  # a common word counts as one
    Py_ssize_t row_count
    bint narrow  # whether the squared norm of each bag fits 16 bits
    int count_bits


cdef struct Indexing:
    # Scratch memory.
    uint32_t *slots  # a hash table; afterwards the index's offsets and entries
    Py_ssize_t most_tokens
    uint32_t *common  # the numbers of the words that get a row
    Py_ssize_t most_rows


cdef inline Py_ssize_t width_of(Py_ssize_t series) noexcept nogil:
    return round_up(series, SHORT_VECTOR)


cdef inline uint32_t fewest_in_row(Py_ssize_t series) noexcept nogil:
    return max(width_of(series) // COMMON, <Py_ssize_t>FEWEST_IN_ROW)


cdef inline uint32_t count_mask(int count_bits) noexcept nogil:
    return (1U << count_bits) - 1


cdef not_inlined contest_slots(const Tokens *t, slot_t *slots) noexcept nogil:
    """Replace each token's slot by the token that wins it, and put that one's word in `records`.

    Each slot that is read has been written, so none needs clearing.
    """
    cdef const uint32_t *words = t.words
    cdef uint32_t *numbers = t.numbers
    cdef uint32_t *won = t.records
    cdef Py_ssize_t count = round_up(t.count, STRIDE), begin, i
    cdef size_t winner
    for begin from count - STRIDE >= begin >= 0 by STRIDE:  # so that padding wins nothing
        for i in range(STRIDE - 1, -1, -1):
            slots[numbers[begin + i]] = begin + i
    for begin from 0 <= begin < count by STRIDE:
        for i in range(STRIDE):
            winner = slots[numbers[begin + i]]
            numbers[begin + i] = winner
            won[begin + i] = words[winner]


cdef not_inlined contest_again(
    const Tokens *t, Py_ssize_t count, uint32_t *slots, uint32_t scrambler, int shift
) noexcept nogil:
    """The same for the tokens that `records` lists. Those that are now done become negative."""
    cdef const uint32_t *words = t.words
    cdef uint32_t *listed = t.records
    cdef uint32_t token, winner
    cdef Py_ssize_t i
    for i in range(count):
        slots[words[listed[i]] * scrambler >> shift] = listed[i]
    for i in range(count):
        token = listed[i]
        winner = slots[words[token] * scrambler >> shift]
        listed[i] = token | -<uint32_t>(words[winner] == words[token])
        t.numbers[token] = winner


cdef inline void number_words(const Tokens *t, const Indexing *space, lanes *like) noexcept nogil:
    """Hash the words. One that loses its slot to another tries again, with another hash."""
    cdef Tokens own = t[0]
    cdef int bits = min(bit_length(2 * own.count), bit_length(space.most_tokens))
    cdef uint32_t scrambler = SCRAMBLER
    cdef Py_ssize_t left = 0, i
    cdef uint32x8 some
    cdef unsigned lost
    for i in range(STRIDE):
        own.words[own.count + i] = own.words[0]
    for i from 0 <= i < own.count by STRIDE:
        eight_at(own.numbers + i)[0] = eight_at(own.words + i)[0] * scrambler >> (32 - bits)
    if own.count <= UINT16_MAX:
        contest_slots(t, <uint16_t *>space.slots)
    else:
        contest_slots(t, space.slots)
    for i from 0 <= i < own.count by STRIDE:
        lost = ~equal_in(like[0], eight_at(own.records + i)[0], eight_at(own.words + i)[0])
        some = counting_from(i)
        left += keep(own.records + left, &some, lost & first_bits(own.count - i), like)
    while left:
        scrambler *= SCRAMBLER
        contest_again(t, left, space.slots, scrambler, 32 - min(bits, bit_length(8 * left)))
        left = copy_unless_negative(own.records, left, own.records, like)
    memset(own.numbers + own.count, 0, STRIDE * sizeof(uint32_t))


cdef inline bint count_bag(
    const uint32_t *numbers, Py_ssize_t count, uint32_t *tallies, int count_bits, bint ranks,
    uint32_t *records,
) noexcept nogil:
    """Write the records of one series, and tell whether its squared norm fits 16 bits.

    Between calls, the tally of a word is the number of series that have it, << count_bits. Without
    `ranks` it is 0.
    """
    cdef uint32_t mask = count_mask(count_bits), record, square = 0
    cdef Py_ssize_t i
    for i in range(count):
        tallies[numbers[i]] += 1
    for i in range(count):
        record = tallies[numbers[i]]
        tallies[numbers[i]] = (record + mask) & ~mask if ranks else 0
        records[i] = record
    if count * count >= INT16_MAX:
        for i in range(count):
            square += (records[i] & mask) * (records[i] & mask)
    return square < INT16_MAX


cdef not_inlined count_bags(const Tokens *t, Py_ssize_t numbers, Index *index) noexcept nogil:
    """Leave the tallies in the index's offsets."""
    cdef Py_ssize_t series, begin
    memset(index.offsets, 0, (numbers + STRIDE) * sizeof(uint32_t))
    index.narrow = True
    for series in range(index.series):
        begin = t.starts[series]
        index.narrow &= count_bag(
            t.numbers + begin, t.starts[series + 1] - begin, index.offsets, index.count_bits,
            True, t.records + begin,
        )


cdef inline bint list_common(
    Index *index, Py_ssize_t numbers, uint32_t fewest, const Indexing *space, lanes *like
) noexcept nogil:
    """List the words that at least `fewest` series hold, and tell whether their rows fit."""
    cdef const uint32_t *tallies = index.offsets
    cdef uint32_t *common = space.common
    cdef int count_bits = index.count_bits
    cdef Py_ssize_t i, rows = 0, words = 0, most_rows = space.most_rows
    cdef uint32x8 sizes, some
    for i from 0 <= i < numbers by STRIDE:
        sizes, some = eight_at(tallies + i)[0] >> count_bits, counting_from(i)
        words += __builtin_popcount(signs_of(like[0], -sizes))
        rows += keep(common + rows, &some, signs_of(like[0], (fewest - 1) - sizes), like)
        if rows > most_rows:
            return False
    index.row_count, index.word_count = rows, words
    return True


cdef inline void tallies_to_offsets(Index *index, Py_ssize_t numbers) noexcept nogil:
    cdef uint32_t *offsets = index.offsets
    cdef uint32_t total = 0, size
    cdef int count_bits = index.count_bits
    cdef Py_ssize_t begin, i
    for begin from 0 <= begin < numbers by STRIDE:
        for i in range(STRIDE):
            size = offsets[begin + i] >> count_bits
            offsets[begin + i] = total
            total += size
    offsets[numbers] = index.entry_count = total


cdef not_inlined place_entries(const Tokens *t, const Index *index) noexcept nogil:
    """Backwards, so that a word's first token in a series, which has the count, writes last."""
    cdef const uint32_t *numbers = t.numbers
    cdef const uint32_t *records = t.records
    cdef const uint32_t *offsets = index.offsets
    cdef uint32_t *entries = index.entries
    cdef int count_bits = index.count_bits
    cdef uint32_t mask = count_mask(count_bits), owner, record
    cdef Py_ssize_t series, i
    for series in range(index.series):
        owner = series << count_bits
        for i in range(<Py_ssize_t>t.starts[series + 1] - 1, <Py_ssize_t>t.starts[series] - 1, -1):
            record = records[i]
            entries[offsets[numbers[i]] + ((record - 1) >> count_bits)] = owner | record & mask


cdef not_inlined fill_rows(Index *index, const uint32_t *common) noexcept nogil:
    cdef Py_ssize_t width = width_of(index.series), row, begin, end, i
    cdef int count_bits = index.count_bits
    cdef uint32_t mask = count_mask(count_bits)
    cdef uint32_t *entries = index.entries
    cdef int16_t *cells
    memset(index.rows, 0, index.row_count * width * sizeof(int16_t))
    for row in range(index.row_count):
        begin, end = index.offsets[common[row]], index.offsets[common[row] + 1]
        cells = index.rows + row * width
        for i in range(begin, end):
            cells[entries[i] >> count_bits] = entries[i] & mask
        entries[begin] = DENSE | row
        index.entry_count -= end - begin - 1


cdef inline int index_tokens(
    const Tokens *t, Py_ssize_t numbers, Index *index, const Indexing *space, Watch *watch,
    lanes *like,
) noexcept nogil:
    """From tokens whose numbers are below `numbers`."""
    cdef uint32_t fewest = fewest_in_row(index.series)
    index.offsets, index.entries = space.slots, space.slots + numbers + 1
    if t.count > MANY_TOKENS and must_stop(watch):
        return STOPPED
    count_bags(t, numbers, index)
    while not list_common(index, numbers, fewest, space, like):
        fewest += fewest // 2 + 1
    tallies_to_offsets(index, numbers)
    if t.count > MANY_TOKENS and must_stop(watch):
        return STOPPED
    place_entries(t, index)
    fill_rows(index, space.common)
    return 0
