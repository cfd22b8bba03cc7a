# Hyperplane: a plane through the middle of the unit cube, whose weights drift.

@cython.final
cdef class HyperplaneRows(Rows):
    cdef double[::1] weights
    cdef double[::1] steps  # of the first weights, which drift: the speed, with its direction
    cdef int noise, reversal

    def __cinit__(
        self, *, Py_ssize_t features, drifting, double speed, int noise, int reversal, int64_t seed
    ):
        self.features, self.random = features, seeded(seed)
        self.noise, self.reversal = noise, reversal
        self.weights = np.array([uniform(&self.random) for _ in range(features)])
        self.steps = np.full(min(drifting, features), speed)

    cdef void fill(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        cdef Random random = self.random
        cdef Py_ssize_t i, j
        cdef double x, height, total
        for i in range(count):
            height = total = 0
            for j in range(self.features):
                x = X[i * self.features + j] = uniform(&random)
                height += self.weights[j] * x
                total += self.weights[j]
            y[i] = (height >= total * 0.5) ^ chance(&random, self.noise)
            for j in range(self.steps.shape[0]):
                self.weights[j] += self.steps[j]
                self.steps[j] *= 1 - 2 * chance(&random, self.reversal)
        self.random = random
