# RandomRBF: rows around centroids, which may drift.

cdef enum:
    BLOCK_ROWS = 32  # each step is done for all of them, so that a vector holds several rows
    GUIDES = 2048


cdef struct Draws:
    # For each row of a block.
    uint64_t[BLOCK_ROWS] states  # of the generator, before the row's direction is drawn
    double[BLOCK_ROWS] picks  # the uniform number that picks its centroid
    double[BLOCK_ROWS] coordinates  # of the point that makes its normal number: see gaussian.pxi
    double[BLOCK_ROWS] squares


@cython.final
cdef class RbfRows(Rows):
    cdef int level
    cdef double speed
    cdef double spare_coordinate, spare_square  # of the last point; the square is 0 once it is used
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
        # Rows that lie a multiple of 2kB apart compete for the same cache lines.
        cdef Py_ssize_t start = 0, step = BLOCK_ROWS if self.features % 256 else 8
        while start < count:
            self.fill_block(X + start * self.features, y + start, min(count - start, step))
            start += step
        return 0

    cdef inline void fill_block(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        cdef Draws draws
        cdef double[BLOCK_ROWS] lengths, normals
        cdef Py_ssize_t features = self.features, i, j, centroid
        cdef const double* centre
        cdef double scale
        self.draw(&draws, count)
        self.write_directions(&draws, X, lengths, count)
        for i in range(count):
            lengths[i] = sqrt(lengths[i])
            normals[i] = draws.coordinates[i] * polar_factor(draws.squares[i])
        for i in range(count):
            if self.directions.shape[0]:
                drift(&self.centres[0, 0], &self.directions[0, 0],
                      self.directions.shape[0] * features, self.speed)
            centroid = self.pick_centroid(draws.picks[i])
            centre = &self.centres[centroid, 0]
            scale = normals[i] * self.spreads[centroid] / lengths[i]
            for j in range(features):
                X[i * features + j] = centre[j] + X[i * features + j] * scale
            y[i] = self.labels[centroid]

    cdef inline void draw(self, Draws* draws, Py_ssize_t count) noexcept nogil:
        """The only step that must go row by row. It jumps over the directions."""
        cdef Random random = self.random
        cdef Py_ssize_t i, last = self.features - 1
        cdef uint64_t factor = self.jumps[2, last], term = self.jumps[3, last]
        cdef double coordinate = self.spare_coordinate, square = self.spare_square
        for i in range(count):
            draws.picks[i] = uniform(&random)
            draws.states[i] = random.state
            random.state = random.state * factor + term
            if square:
                draws.coordinates[i], draws.squares[i], square = coordinate, square, 0
            else:
                square = draws.squares[i] = draw_point(&random, &draws.coordinates[i], &coordinate)
        self.random, self.spare_coordinate, self.spare_square = random, coordinate, square

    cdef inline void write_directions(
        self, const Draws* draws, double* X, double* squared_lengths, Py_ssize_t count
    ) noexcept nogil:
        cdef Py_ssize_t features = self.features, i, j
        cdef uint64_t[4] jump
        cdef uint64_t state
        cdef double x
        for i in range(count):
            squared_lengths[i] = 0
        for j in range(features):
            for i in range(4):
                jump[i] = self.jumps[i, j]
            for i in range(count):
                state = draws.states[i]
                x = centred_of(state * jump[0] + jump[1], state * jump[2] + jump[3])
                X[i * features + j] = x
                squared_lengths[i] += x * x

    cdef inline Py_ssize_t pick_centroid(self, double u) noexcept nogil:
        cdef Py_ssize_t last = self.running_weights.shape[0] - 1
        cdef Py_ssize_t centroid = self.guides[<Py_ssize_t>(u * <double>GUIDES)]
        cdef double weight = u * self.running_weights[last]
        while centroid < last and self.running_weights[centroid] <= weight:
            centroid += 1
        return centroid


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
