# SEA: a threshold on the sum of two of three features.

@cython.final
cdef class SeaRows(Rows):
    cdef double threshold
    cdef int noise
    cdef bint balance
    cdef bint last_label  # before noise

    def __cinit__(self, *, function, int noise, bint balance, int64_t seed):
        self.features, self.random = 3, seeded(seed)
        self.threshold = {1: 8, 2: 9, 3: 7, 4: 9.5}[function]
        self.noise, self.balance = noise, balance

    cdef void fill(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        cdef Random random = self.random
        cdef Py_ssize_t i, j
        cdef bint label
        for i in range(count):
            while True:
                for j in range(3):
                    X[3 * i + j] = 10 * uniform(&random)
                label = X[3 * i] + X[3 * i + 1] > self.threshold
                if not self.balance or label != self.last_label:
                    break
            self.last_label = label
            y[i] = label ^ chance(&random, self.noise)
        self.random = random
