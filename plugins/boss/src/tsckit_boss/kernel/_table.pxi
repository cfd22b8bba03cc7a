# A "table" is a quicker index of a few series: every word has a dense row, so there are no entries.
# It is too large to keep, and is made when needed, from pruned tokens or from a packed index.

cdef enum:
    MOST_TABULATED = 128  # series, beyond which a row is slower to add than a rare word's entries


cdef inline Py_ssize_t list_repeated(
    const uint32_t *marks, Py_ssize_t count, const Indexing *space, lanes *like
) noexcept nogil:
    cdef uint32_t *common = space.common
    cdef Py_ssize_t rows = 0, most_rows = space.most_rows, i
    cdef uint32x8 some
    cdef unsigned chosen
    for i from 0 <= i < count by STRIDE:
        some = counting_from(i)
        chosen = matches_in(like[0], marks + i, DENSE) & first_bits(count - i)
        rows += keep(common + rows, &some, chosen, like)
        if rows > most_rows:
            break
    return rows


cdef not_inlined fill_table(
    const Tokens *t, Index *index, const uint32_t *row_of, uint32_t *holders
) noexcept nogil:
    """Count the tokens into the rows, and the series that hold each row's word into `holders`.

    A token's number becomes its row, or negative if its series has had that word already.
    """
    cdef uint32_t *numbers = t.numbers
    cdef size_t width = width_of(index.series), row, before, square
    cdef Py_ssize_t series, i
    cdef int16_t *column
    memset(index.rows, 0, index.row_count * width * sizeof(int16_t))
    memset(holders, 0, index.row_count * sizeof(uint32_t))
    index.narrow = True
    for series in range(index.series):
        column, square = index.rows + series, 0
        for i in range(<Py_ssize_t>t.starts[series], <Py_ssize_t>t.starts[series + 1]):
            row = row_of[numbers[i]]
            before = <uint16_t>column[row * width]
            column[row * width] = before + 1
            numbers[i] = row | -before
            holders[row] += before == 0
            square += 2 * before + 1
        index.narrow &= square < INT16_MAX


cdef inline void count_as_indexed(Index *index, const uint32_t *holders) noexcept nogil:
    """Leave the counts of entries and rows that a full index would have, which give its size."""
    cdef uint32_t fewest = fewest_in_row(index.series), entries = 0, rows = 0
    cdef Py_ssize_t row
    for row in range(index.row_count):
        rows += holders[row] >= fewest
        entries += (holders[row] - 1) * (holders[row] < fewest)
    index.word_count, index.entry_count = index.row_count, index.row_count + entries
    index.row_count = rows


cdef inline bint tabulate(
    const Tokens *t, Py_ssize_t count, Index *index, const Indexing *space, lanes *like
) noexcept nogil:
    """From pruned tokens and `count` marks. It is false, and spoils neither, if it does not pay."""
    cdef uint32_t *marks = space.slots
    cdef Py_ssize_t row
    if index.series > MOST_TABULATED:
        return False
    index.row_count = list_repeated(marks, count, space, like)
    if index.row_count > space.most_rows:
        return False
    for row in range(index.row_count):
        marks[space.common[row]] = row
    fill_table(t, index, marks, space.common)
    count_as_indexed(index, space.common)
    index.entries = NULL
    return True


cdef inline void fill_inside_query(
    Query *query, const Index *index, Py_ssize_t series, const uint32_t *rows, Py_ssize_t count,
    lanes *like,
) noexcept nogil:
    """For a series that the table holds."""
    cdef const int16_t *column = index.rows + series
    cdef uint32_t *kept = query.rows
    cdef uint32_t *twice = query.common_twice
    cdef Py_ssize_t width = width_of(index.series), i
    query.common_count, query.rare_count = copy_unless_negative(rows, count, kept, like), 0
    for i in range(query.common_count):
        twice[i] = 2 * column[kept[i] * width]


cdef not_inlined spread_out(Index *index, int16_t *rows) noexcept nogil:
    """Turn a packed index into a table in which a word's number is its row."""
    cdef Index old = index[0]
    cdef Py_ssize_t width = width_of(old.series), i
    cdef uint32_t mask = count_mask(old.count_bits), entry
    cdef const uint32_t *ends = old.offsets + 1
    index.rows, index.entries = rows, NULL
    memset(rows, 0, old.word_count * width * sizeof(int16_t))
    for i in range(old.entry_count):
        entry = old.entries[i]
        if entry & DENSE:
            memcpy(rows, old.rows + (entry ^ DENSE) * width, width * sizeof(int16_t))
        else:
            rows[entry >> old.count_bits] = entry & mask
        rows += width * (ends[0] == i + 1)
        ends += ends[0] == i + 1


cdef inline void fill_outside_query(
    Query *query, const uint32_t *rows, const uint32_t *counts, Py_ssize_t count, lanes *like
) noexcept nogil:
    """For a series that the table does not hold. A word's later tokens have a count of 0."""
    cdef Query q = query[0]
    cdef Py_ssize_t kept = 0, i
    cdef uint32x8 some, twice
    cdef unsigned counted
    for i from 0 <= i < count by STRIDE:
        some = eight_at(rows + i)[0]
        twice = eight_at(counts + i)[0] << 1
        counted = signs_of(like[0], -twice) & first_bits(count - i)
        keep(q.rows + kept, &some, counted, like)
        kept += keep(q.common_twice + kept, &twice, counted, like)
    query.common_count, query.rare_count = kept, 0
