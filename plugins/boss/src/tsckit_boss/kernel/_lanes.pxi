# The vector types of lanes.h. A function that takes `lanes *like` is compiled for each of them,
# and never reads what `like` points to.

cdef extern from "lanes.h" nogil:
    # Cython knows no vectors. These base types only make it treat them as distinct numbers and
    # pass their arithmetic on to C unchanged.
    ctypedef float double2
    ctypedef double double4
    ctypedef long double double8
    ctypedef unsigned int uint32x8

    # Macros: where these say `double2`, they take and give vectors of any one width. Keep them out
    # of tuple assignments, where Cython would make a temporary of the declared type.
    double2 filled "lanes_of"(double2 like, double value)
    double2 across "lanes_across"(double2 like, const double **series, Py_ssize_t t)
    double2 larger "lanes_larger"(double2 a, double2 b)
    double2 inverse_root "lanes_inverse_root"(double2 a)
    double2 if_above "lanes_if_above"(double2 a, double2 b, double2 yes, double2 no)
    int any_above "lanes_any_above"(double2 a, double2 b)
    double2 add_scores "lanes_add_scores"(double2 sums, double2 counts, int twice)

    uint32x8 counting_from "eight_from"(Py_ssize_t first)
    uint32x8 gather "eight_gather"(const uint32_t *values, const uint32_t *at)
    # These give a bit for each of the eight values.
    unsigned signs_of "eight_signs"(double2 like, uint32x8 values)
    unsigned equal_in "eight_equal"(double2 like, uint32x8 a, uint32x8 b)
    unsigned matches_in "eight_matches"(double2 like, const uint32_t *values, uint32_t wanted)
    void pick "eight_pick"(double2 like, uint32_t *out, uint32x8 values, const uint32_t *order)
    void pair_up "eight_pair"(double2 like, uint32_t *out, const double *low, const double *high)
    void append_letters "eight_append"(
        double2 like, uint32x8 *words, const uint32_t *pairs, const uint32_t *limits
    )
    void transpose "eight_transpose"(
        double2 like, uint32_t *out, Py_ssize_t stride, const uint32x8 *rows
    )

    # For loops that write to places that they have just read. Within a large function they would
    # keep variables on the stack, and each read of those would wait for all the earlier writes.
    ctypedef void not_inlined "TSCKIT_NOT_INLINED void"

ctypedef fused lanes:
    double2
    double4
    double8

cdef enum:
    LANES = 8  # doubles in a row, which is one vector or several: its parts
    MOST_PARTS = 4
    STRIDE = 8  # integers that are read or written at once; their arrays have this many to spare

cdef uint32_t SET_BITS[256][STRIDE]  # of each byte, lowest first
cdef uint32_t FIRST_BIT[256]  # negative for a byte that has none
for _byte in range(256):
    SET_BITS[_byte] = sorted(range(STRIDE), key=lambda bit: ~_byte >> bit & 1)
    FIRST_BIT[_byte] = SET_BITS[_byte][0] if _byte else 1 << 31


cdef inline Py_ssize_t parts_of(lanes *like) noexcept nogil:
    return LANES * sizeof(double) // sizeof(lanes)


cdef inline lanes *part_of(const double *row, Py_ssize_t part, lanes *like) noexcept nogil:
    return <lanes *>row + part


cdef inline uint32x8 *eight_at(const uint32_t *values) noexcept nogil:
    return <uint32x8 *>values


cdef inline unsigned first_bits(Py_ssize_t count) noexcept nogil:
    return (1U << min(count, <Py_ssize_t>STRIDE)) - 1


cdef inline Py_ssize_t keep(
    uint32_t *out, const uint32x8 *values, unsigned chosen, lanes *like
) noexcept nogil:
    """Write the values whose bits are chosen, and return their number. What follows is spoilt."""
    pick(like[0], out, values[0], SET_BITS[chosen])
    return __builtin_popcount(chosen)


cdef inline Py_ssize_t copy_unless_negative(
    const uint32_t *values, Py_ssize_t count, uint32_t *out, lanes *like
) noexcept nogil:
    """Return the number copied. `out` may be `values`."""
    cdef Py_ssize_t i, kept = 0
    cdef uint32x8 some
    for i from 0 <= i < count by STRIDE:
        some = eight_at(values + i)[0]
        kept += keep(out + kept, &some, ~signs_of(like[0], some) & first_bits(count - i), like)
    return kept
