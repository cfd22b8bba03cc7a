cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

cdef struct Entry:
    uint64_t key
    const char* text  # NULL in a free entry
    Py_ssize_t length
    double value


@cython.final
cdef class Memo:
    cdef Entry* entries  # open addressing, at most a quarter full
    cdef int bits  # there are 2**bits entries
    cdef list texts  # keeps the entries' bytes alive
    cdef object convert
    cdef bint only_missing

    cdef int resize(self, int bits) except -1
    cdef int learn(self, const char* text, Py_ssize_t length, double* value) except -1


cdef inline uint64_t key_of(const char* text, Py_ssize_t length) noexcept nogil:
    """A hash that is different for all texts of one length up to eight bytes."""
    cdef const unsigned char* letters = <const unsigned char*>text
    cdef uint64_t key = 0, word
    cdef uint32_t head, tail
    if length < 4:
        return letters[0] << 16 | letters[length >> 1] << 8 | letters[length - 1] if length else 0
    if length <= 8:  # the halves may overlap
        memcpy(&head, text, 4)
        memcpy(&tail, text + length - 4, 4)
        return <uint64_t>head << 32 | tail
    while length > 0:
        length -= 8
        memcpy(&word, text + max(length, 0), 8)
        key = (key ^ word) * 0x9E3779B97F4A7C15ULL
        key ^= key >> 32
    return key


cdef inline Entry* find_entry(
    Entry* entries, int bits, const char* text, Py_ssize_t length
) noexcept nogil:
    """The entry that holds a text, or the free one where it belongs."""
    cdef uint64_t key = key_of(text, length)
    cdef uint64_t index = key * 0x9E3779B97F4A7C15ULL >> (64 - bits)
    cdef Entry* entry = entries + index
    while entry.text != NULL:
        if entry.key == key and entry.length == length:
            if length <= 8 or memcmp(entry.text, text, length) == 0:
                break
        index = (index + 1) & ((1ULL << bits) - 1)
        entry = entries + index
    return entry


cdef inline bint knows(
    Memo memo, const char* text, Py_ssize_t length, double* value
) noexcept nogil:
    """Give the value of a text if it has been learnt."""
    cdef Entry* entry = find_entry(memo.entries, memo.bits, text, length)
    value[0] = entry.value
    return entry.text != NULL


cdef inline int recall(Memo memo, const char* text, Py_ssize_t length, double* value) except -1:
    return 0 if knows(memo, text, length, value) else memo.learn(text, length, value)
