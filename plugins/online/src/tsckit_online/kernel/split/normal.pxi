# The normal distribution function, with the rational approximations of Moshier's Cephes library.
# MOA uses them; the C library's erfc differs in the last bits, and that changes trees.

cdef double[5] ERF_ABOVE = [
    9.604973739870516, 90.02601972038427, 2232.005345946843, 7003.325141128051, 55592.30130103949,
]
cdef double[6] ERF_BELOW = [
    1, 33.56171416475031, 521.3579497801527, 4594.323829709801, 22629.000061389095,
    49267.39426086359,
]
cdef double[9] TAIL_ABOVE = [
    2.461969814735305e-10, 0.5641895648310689, 7.463210564422699, 48.63719709856814,
    196.5208329560771, 526.4451949954773, 934.5285271719576, 1027.5518868951572, 557.5353353693994,
]
cdef double[9] TAIL_BELOW = [
    1, 13.228195115474499, 86.70721408859897, 354.9377788878199, 975.7085017432055,
    1823.9091668790973, 2246.3376081871097, 1656.6630919416134, 557.5353408177277,
]
cdef double[6] FAR_TAIL_ABOVE = [
    0.5641895835477551, 1.275366707599781, 5.019050422511805, 6.160210979930536,
    7.4097426995044895, 2.9788666537210022,
]
cdef double[7] FAR_TAIL_BELOW = [
    1, 2.2605286322011726, 9.396035249380015, 12.048953980809666, 17.08144507475659,
    9.608968090632859, 3.369076451000815,
]


cdef inline double horner(const double* coefficients, int count, double x) noexcept nogil:
    cdef double result = coefficients[0]
    cdef int i
    for i in range(1, count):
        result = result * x + coefficients[i]
    return result


cdef inline double small_erf(double x) noexcept nogil:
    return x * horner(ERF_ABOVE, 5, x * x) / horner(ERF_BELOW, 6, x * x)


cdef double normal_share(double deviations) noexcept nogil:
    """The share of a normal distribution that lies below this many standard deviations."""
    cdef double x = deviations * 0.7071067811865476, z = fabs(x), tails
    if z < 0.7071067811865476:
        return 0.5 + 0.5 * small_erf(x)
    if z < 1:
        tails = 1 - small_erf(z)
    elif z * z > 709.782712893384:
        tails = 0
    elif z < 8:
        tails = exp(-z * z) * horner(TAIL_ABOVE, 9, z) / horner(TAIL_BELOW, 9, z)
    else:
        tails = exp(-z * z) * horner(FAR_TAIL_ABOVE, 6, z) / horner(FAR_TAIL_BELOW, 7, z)
    return 1 - 0.5 * tails if x > 0 else 0.5 * tails


cdef inline lanes rough_normal_share(lanes deviations) noexcept nogil:
    """The same within 2e-7 (Abramowitz and Stegun, formula 26.2.19)."""
    cdef lanes z = magnitude(deviations)
    z = smaller(z, 10.0)
    cdef lanes tail = 1.0 + z * (0.0498673470 + z * (0.0211410061 + z * (
        0.0032776263 + z * (0.0000380036 + z * (0.0000488906 + z * 0.0000053830))
    )))
    for _ in range(4):
        tail = tail * tail
    tail = divide(0.5, tail)
    return choose(deviations < 0.0, tail, 1.0 - tail)
