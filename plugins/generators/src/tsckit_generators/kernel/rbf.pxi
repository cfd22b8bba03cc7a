# RandomRBF: rows around centroids, which may drift.

cdef enum:
    BLOCK_ROWS = 32  # drawn before any is finished, so that their square roots overlap
    GUIDES = 2048


cdef struct Draw:
    Py_ssize_t centroid
    double distance


@cython.final
cdef class RbfRows(Rows):
    cdef int level
    cdef double speed
    cdef double[:, ::1] centres
    cdef double[:, ::1] directions  # of the first centroids, which drift
    cdef double[::1] spreads
    cdef double[::1] running_weights
    cdef int64_t[::1] labels
    # guides[g] is the first centroid that a uniform number of at least g / GUIDES can pick.
    cdef int64_t[::1] guides
    # Column j takes the generator straight to the two states of a row's j-th uniform number:
    # the first's factor and term, then the second's.
    cdef uint64_t[:, ::1] jumps

    def __cinit__(
        self,
        *,
        Py_ssize_t features,
        Py_ssize_t classes,
        Py_ssize_t centroids,
        int64_t model_seed,
        int64_t instance_seed,
        double drift_speed,
        Py_ssize_t drift_centroids,
    ):
        if min(features, classes, centroids) < 1 or classes > 0x7FFFFFFF:
            raise ValueError("the number of features, classes or centroids is out of range")
        self.features = features
        self.level = cpu_level()
        self.speed = drift_speed
        self.random = seeded(instance_seed)
        self.place_centroids(seeded(model_seed), centroids, classes)
        self.aim_centroids(seeded(model_seed), min(drift_centroids, centroids) * (drift_speed != 0))
        self.tabulate_jumps()

    cdef place_centroids(self, Random random, Py_ssize_t count, Py_ssize_t classes):
        cdef Py_ssize_t centroid, j
        cdef double total = 0
        self.centres = np.empty((count, self.features))
        self.labels = np.empty(count, np.int64)
        self.spreads = np.empty(count)
        self.running_weights = np.empty(count)
        for centroid in range(count):
            for j in range(self.features):
                self.centres[centroid, j] = uniform(&random)
            self.labels[centroid] = integer(&random, classes)
            self.spreads[centroid] = uniform(&random)
            total += uniform(&random)
            self.running_weights[centroid] = total
        self.guides = np.searchsorted(
            self.running_weights[:count - 1], np.arange(GUIDES) / GUIDES * total, side="right"
        ).astype(np.int64)

    cdef aim_centroids(self, Random random, Py_ssize_t count):
        cdef Py_ssize_t centroid, j
        cdef double length
        self.directions = np.empty((count, self.features))
        for centroid in range(count):
            for j in range(self.features):
                self.directions[centroid, j] = uniform(&random)
            length = norm(&self.directions[centroid, 0], self.features)
            for j in range(self.features):
                self.directions[centroid, j] /= length

    cdef tabulate_jumps(self):
        cdef Py_ssize_t k
        cdef uint64_t factor = 1, term = 0
        self.jumps = np.empty((4, self.features), np.uint64)
        for k in range(2 * self.features):
            factor *= MULTIPLIER
            term = successor(term)
            self.jumps[k % 2 * 2, k // 2] = factor
            self.jumps[k % 2 * 2 + 1, k // 2] = term

    cdef void fill(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        if self.level == LEVEL_AVX512:
            fill_avx512(self, X, y, count)
        elif self.level == LEVEL_AVX2:
            fill_avx2(self, X, y, count)
        else:
            fill_baseline(self, X, y, count)

    cdef inline int fill_blocks(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t start = 0
        while start < count:
            self.fill_block(X + start * self.features, y + start, min(count - start, BLOCK_ROWS))
            start += BLOCK_ROWS
        return 0

    cdef inline void fill_block(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        cdef Draw draws[BLOCK_ROWS]
        cdef double scales[BLOCK_ROWS]
        cdef Random random = self.random
        cdef Py_ssize_t features = self.features, i, j
        cdef const double* centre
        for i in range(count):
            draws[i].centroid = self.pick_centroid(uniform(&random))
            self.draw_direction(&random, X + i * features)
            draws[i].distance = gaussian(&random) * self.spreads[draws[i].centroid]
        self.random = random
        for i in range(count):
            scales[i] = draws[i].distance / norm(X + i * features, features)
        for i in range(count):
            if self.directions.shape[0]:
                drift(&self.centres[0, 0], &self.directions[0, 0],
                      self.directions.shape[0] * features, self.speed)
            centre = &self.centres[draws[i].centroid, 0]
            for j in range(features):
                X[i * features + j] = centre[j] + X[i * features + j] * scales[i]
            y[i] = self.labels[draws[i].centroid]

    cdef inline Py_ssize_t pick_centroid(self, double u) noexcept nogil:
        cdef Py_ssize_t last = self.running_weights.shape[0] - 1
        cdef Py_ssize_t centroid = self.guides[<Py_ssize_t>(u * <double>GUIDES)]
        cdef double weight = u * self.running_weights[last]
        while centroid < last and self.running_weights[centroid] <= weight:
            centroid += 1
        return centroid

    cdef inline void draw_direction(self, Random* random, double* row) noexcept nogil:
        cdef const uint64_t* jump = &self.jumps[0, 0]
        cdef uint64_t state = random.state
        cdef Py_ssize_t j, n = self.features
        for j in range(n):
            row[j] = 2 * uniform_of(
                state * jump[j] + jump[n + j], state * jump[2 * n + j] + jump[3 * n + j]
            ) - 1
        random.state = state * jump[3 * n - 1] + jump[4 * n - 1]


cdef baseline_int fill_baseline(RbfRows rows, double* X, int32_t* y, Py_ssize_t n) noexcept nogil:
    return rows.fill_blocks(X, y, n)


cdef avx2_int fill_avx2(RbfRows rows, double* X, int32_t* y, Py_ssize_t n) noexcept nogil:
    return rows.fill_blocks(X, y, n)


cdef avx512_int fill_avx512(RbfRows rows, double* X, int32_t* y, Py_ssize_t n) noexcept nogil:
    return rows.fill_blocks(X, y, n)


cdef inline double norm(const double* vector, Py_ssize_t size) noexcept nogil:
    cdef double squares = 0
    cdef Py_ssize_t j
    for j in range(size):
        squares += vector[j] * vector[j]
    return sqrt(squares)


cdef void drift(double* centres, double* directions, Py_ssize_t size, double speed) noexcept nogil:
    """Moves each coordinate one step, bouncing off the walls of the unit cube."""
    cdef Py_ssize_t j
    cdef double moved, inside
    for j in range(size):
        moved = centres[j] + directions[j] * speed
        inside = min(max(moved, 0.0), 1.0)
        centres[j] = inside
        directions[j] = directions[j] if inside == moved else -directions[j]
