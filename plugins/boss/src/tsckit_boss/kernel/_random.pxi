# Subsamples. A model stores each member's seed and not its rows, so this generator (SplitMix64)
# and the way it is used are part of the model format.

cdef enum:
    REDRAWS = 100


cdef inline uint64_t random_bits(uint64_t *state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return bits ^ bits >> 31


cdef inline Py_ssize_t random_below(uint64_t *state, Py_ssize_t bound) noexcept nogil:
    return (random_bits(state) >> 32) * <uint64_t>bound >> 32


cdef void draw_rows(
    int32_t *rows, const int32_t *labels, Py_ssize_t cases, Py_ssize_t size, uint64_t seed
) noexcept nogil:
    """Order the case numbers so that the first `size` are a sample, if possible of two classes."""
    cdef Py_ssize_t i, j
    cdef bint mixed = False
    for i in range(cases):
        rows[i] = i
    if size == cases:
        return
    for _ in range(REDRAWS):
        for i in range(size):
            j = i + random_below(&seed, cases - i)
            rows[i], rows[j] = rows[j], rows[i]
            mixed |= labels[rows[i]] != labels[rows[0]]
        if mixed:
            return
    # One class all but fills the data: bring in a case of another, if there is any.
    for i in range(size, cases):
        if labels[rows[i]] != labels[rows[0]]:
            rows[size - 1], rows[i] = rows[i], rows[size - 1]
            return


def sample_rows(const int32_t[::1] labels not None, Py_ssize_t size, uint64_t seed):
    """The cases that the member with this seed samples, in its order."""
    if not 0 < size <= labels.shape[0]:
        raise ValueError("the sample does not fit the cases")
    rows = np.empty(labels.shape[0], np.int32)
    cdef int32_t[::1] view = rows
    draw_rows(&view[0], &labels[0], labels.shape[0], size, seed)
    return rows[:size]


def random_numbers(uint64_t seed, Py_ssize_t count):
    """Uniform whole numbers from 0 to below 2 ** 63, the same on every machine."""
    numbers = np.empty(count, np.int64)
    cdef int64_t *values = <int64_t *>address_of(numbers)
    cdef Py_ssize_t i
    seed = random_bits(&seed)  # neighbouring seeds must not give overlapping sequences
    for i in range(count):
        values[i] = random_bits(&seed) >> 1
    return numbers
