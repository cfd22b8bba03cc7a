# Join: which of two sources gives each row.

cdef enum:
    FAR = 40  # beyond this exponent, the chance is nearer to 0 or 1 than any two uniform numbers


@cython.final
cdef class Choices:
    """One pass over a join's draws. Each `take` continues where the one before stopped."""

    cdef Random random
    cdef int64_t position, width, row

    def __cinit__(self, *, int64_t position, int64_t width, int64_t seed):
        self.position, self.width, self.random = position, width, seeded(seed)

    def take(self, Py_ssize_t count):
        """For each of the next `count` rows, whether it comes from the second source."""
        choices = np.ones(count, np.uint8)
        cdef uint8_t[::1] second = choices
        cdef Random random = self.random
        cdef double exponent, u
        cdef Py_ssize_t i
        for i in range(count):
            # With no width it is infinite, and NaN at the position itself.
            exponent = -4.0 * (self.row + i + 1 - self.position) / <double>self.width
            if not exponent > -<double>FAR:
                break  # no later draw can matter either
            u = uniform(&random)
            second[i] = u == 0 if exponent > <double>FAR else u <= 1 / (1 + exp(exponent))
        self.random = random
        self.row += count
        return choices.view(bool)
