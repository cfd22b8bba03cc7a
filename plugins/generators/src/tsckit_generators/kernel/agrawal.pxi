# Agrawal: applicants for a loan, and ten rules that sort them into two groups.

cdef struct Applicant:  # the nine values of a row
    double salary, commission, age, level, car, zip, house, years, loan


@cython.final
cdef class AgrawalRows(Rows):
    cdef int function
    cdef double perturbation
    cdef bint balance
    cdef bint last_label

    def __cinit__(self, *, int function, double perturbation, bint balance, int64_t seed):
        self.features, self.random = 9, seeded(seed)
        self.function, self.perturbation, self.balance = function, perturbation, balance

    cdef void fill(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        cdef Random random = self.random
        cdef Applicant person
        cdef Py_ssize_t i
        for i in range(count):
            while True:
                draw_applicant(&random, &person)
                y[i] = not in_first_group(&person, self.function)
                if not self.balance or y[i] != self.last_label:
                    break
            self.last_label = y[i]
            if self.perturbation > 0:
                perturb(&random, &person, self.perturbation)
            memcpy(X + 9 * i, &person, sizeof(person))
        self.random = random


cdef inline void draw_applicant(Random* random, Applicant* p) noexcept nogil:
    p.salary = 20000 + 130000 * uniform(random)
    p.commission = 0 if p.salary >= 75000 else 10000 + 65000 * uniform(random)
    p.age = 20 + integer(random, 61)
    p.level = integer(random, 5)
    p.car = integer(random, 20)
    p.zip = integer(random, 9)
    p.house = (9 - p.zip) * 100000 * (0.5 + uniform(random))
    p.years = 1 + integer(random, 30)
    p.loan = uniform(random) * 500000


cdef inline bint in_band(double amount, int start, int width) noexcept nogil:
    """The start and the width are in thousands."""
    return (1000 * start <= amount) & (amount <= 1000 * (start + width))


cdef inline int by_age(const Applicant* p, int young, int middle, int old) noexcept nogil:
    return young + (p.age >= 40) * (middle - young) + (p.age >= 60) * (old - middle)


cdef inline bint usual_pay(const Applicant* p, double pay) noexcept nogil:
    return in_band(pay, by_age(p, 50, 75, 25), 50)


cdef inline bint usual_level(const Applicant* p) noexcept nogil:
    return (by_age(p, 0, 1, 2) <= p.level) & (p.level <= by_age(p, 1, 3, 4))


cdef inline bint in_first_group(const Applicant* p, int function) noexcept nogil:
    cdef double income = 2 * (p.salary + p.commission) / 3
    if function == 1:
        return by_age(p, True, False, True)
    if function == 2:
        return usual_pay(p, p.salary)
    if function == 3:
        return usual_level(p)
    if function == 4:
        if usual_level(p):
            return in_band(p.salary, by_age(p, 25, 50, 50), 50)
        return usual_pay(p, p.salary)
    if function == 5:
        if usual_pay(p, p.salary):
            return in_band(p.loan, by_age(p, 100, 200, 300), 200)
        return in_band(p.loan, by_age(p, 200, 300, 100), 200)
    if function == 6:
        return usual_pay(p, p.salary + p.commission)
    if function == 7:
        return income - p.loan / 5 - 20000 > 0
    if function == 8:
        return income - 5000 * p.level - 20000 > 0
    if function == 9:
        return income - 5000 * p.level - p.loan / 5 - 10000 > 0
    return income - 5000 * p.level + p.house * max(p.years - 20, 0.0) / 10 / 5 - 10000 > 0


cdef inline void perturb(Random* random, Applicant* p, double share) noexcept nogil:
    p.salary = clamp(p.salary + shift(random, 130000, share), 20000, 150000)
    if p.commission != 0:
        p.commission = clamp(p.commission + shift(random, 65000, share), 10000, 75000)
    p.age = <int>(clamp(p.age + shift(random, 60, share), 20, 80) + 0.5)
    p.house = clamp(p.house + shift(random, (9 - p.zip) * 100000, share), 0, 135000)
    p.years = <int>(clamp(p.years + shift(random, 29, share), 1, 30) + 0.5)
    p.loan = clamp(p.loan + shift(random, 500000, share), 0, 500000)


cdef inline double shift(Random* random, double span, double share) noexcept nogil:
    return span * (2 * (uniform(random) - 0.5)) * share


cdef inline double clamp(double value, double low, double high) noexcept nogil:
    return min(max(value, low), high)
