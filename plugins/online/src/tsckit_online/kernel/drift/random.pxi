# The random numbers of java.util.Random, whose state is 48 bits, and Poisson draws from them.

cdef extern from *:
    """
    #define STATE_MASK 0xFFFFFFFFFFFFULL
    #define MULTIPLIER 0x5DEECE66DULL
    """
    const uint64_t STATE_MASK, MULTIPLIER

cdef enum:
    MAX_POISSON_MEAN = 50
    MAX_DRAW = 128
    USUAL_DRAWS = 16


cdef struct Poisson:
    double scale  # e to the mean
    double[MAX_DRAW] sums  # the cumulative probabilities times that; the last is infinite


cdef inline uint64_t seeded(uint64_t seed) noexcept nogil:
    return (seed ^ MULTIPLIER) & STATE_MASK


cdef inline int64_t draw_bits(uint64_t* state, int count) noexcept nogil:
    state[0] = (state[0] * MULTIPLIER + 11) & STATE_MASK
    return state[0] >> (48 - count)


cdef inline double draw_uniform(uint64_t* state) noexcept nogil:
    cdef int64_t high = draw_bits(state, 26) << 27
    return (high + draw_bits(state, 27)) / 9007199254740992.0


cdef void set_poisson(Poisson* poisson, double mean) noexcept nogil:
    cdef double term = 1, total = 1
    cdef Py_ssize_t k
    poisson.scale = exp(mean)
    for k in range(MAX_DRAW):
        poisson.sums[k] = total if k + 1 < MAX_DRAW else INFINITY
        term *= mean / (k + 1)
        total += term


cdef inline int64_t draw_poisson(const Poisson* poisson, uint64_t* state) noexcept nogil:
    """The usual draws are counted without a branch."""
    cdef double drawn = draw_uniform(state) * poisson.scale
    cdef int64_t k, count = 0
    for k in range(USUAL_DRAWS):
        count += poisson.sums[k] <= drawn
    while rarely(poisson.sums[count] <= drawn):
        count += 1
    return count
