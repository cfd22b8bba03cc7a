"""Lets Python decide what a cell means once, and the scanner look it up ever after."""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport isnan
from libc.string cimport memset


@cython.final
cdef class Memo:
    """Remembers the number that `convert` gives for each cell's text.

    With `only_missing` it remembers just the texts that give NaN, of which there are few.
    """

    def __cinit__(self, convert, bint only_missing=False):
        self.convert = convert
        self.only_missing = only_missing
        self.texts = []
        self.resize(4)

    def __dealloc__(self):
        PyMem_Free(self.entries)

    def clear(self):
        """Forget every text."""
        memset(self.entries, 0, sizeof(Entry) << self.bits)
        self.texts = []

    cdef int resize(self, int bits) except -1:
        cdef Entry* entries = <Entry*>PyMem_Calloc(<size_t>1 << bits, sizeof(Entry))
        cdef Entry old
        cdef size_t index
        if entries == NULL:
            raise MemoryError
        if self.entries != NULL:
            for index in range(<size_t>1 << self.bits):
                old = self.entries[index]
                if old.text != NULL:
                    find_entry(entries, bits, old.text, old.length)[0] = old
        PyMem_Free(self.entries)
        self.entries, self.bits = entries, bits
        return 0

    cdef int learn(self, const char* text, Py_ssize_t length, double* value) except -1:
        cdef bytes kept = text[:length]
        value[0] = self.convert(kept.decode())
        if self.only_missing and not isnan(value[0]):
            return 0
        self.texts.append(kept)
        if 4 * len(self.texts) > <Py_ssize_t>1 << self.bits:
            self.resize(self.bits + 1)
        find_entry(self.entries, self.bits, text, length)[0] = Entry(
            key_of(text, length), <const char*>kept, length, value[0]
        )
        return 0
