# LED: the segments of a digit on a faulty display.

# The seven segments of each digit, the first in the highest bit.
cdef int[10] SEGMENTS = [
    0b1110111, 0b0010010, 0b1011101, 0b1011011, 0b0111010,
    0b1101011, 0b1101111, 0b1010010, 0b1111111, 0b1111011,
]


@cython.final
cdef class LedRows(Rows):
    cdef int noise, swapped

    def __cinit__(self, *, int noise, bint irrelevant, int swapped, int64_t seed):
        self.features, self.random = 24 if irrelevant else 7, seeded(seed)
        self.noise, self.swapped = noise, min(swapped, 7) * irrelevant

    cdef void fill(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        cdef Random random = self.random
        cdef Py_ssize_t i, j
        cdef double* row
        for i in range(count):
            row = X + i * self.features
            y[i] = integer(&random, 10)
            for j in range(7):
                row[j] = (SEGMENTS[y[i]] >> (6 - j) & 1) ^ chance(&random, self.noise)
            for j in range(7, self.features):
                row[j] = integer(&random, 2)
            for j in range(self.swapped):
                row[j], row[j + 7] = row[j + 7], row[j]
        self.random = random
