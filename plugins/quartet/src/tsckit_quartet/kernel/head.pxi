# A linear head's work on a table of features: scaling its rows, and scoring its cases.
#
# A feature enters as (value - centre) * gain. A sparse one, as Hydra's are, stays 0 where it is 0.

cdef enum:
    UNSCALED_RULE, STANDARD_RULE, SPARSE_RULE

UNSCALED, STANDARD, SPARSE = UNSCALED_RULE, STANDARD_RULE, SPARSE_RULE

cdef enum:
    CLASSES_AT_ONCE = 4
    ROWS_AT_ONCE = 128  # scored while they are in the cache, and summed in single precision

CLASS_STEP = CLASSES_AT_ONCE
cdef float LEAST_SPREAD = 1e-12, LEAST_RELATIVE_SPREAD = 1e-6


cdef struct ScalingJob:
    Table table
    Py_ssize_t rows, columns  # the columns are a multiple of WIDEST
    int rule
    const float *roots  # for each column, the root of its weight; 0 past the last case
    const float *shares  # if not null, learn the scaling first: the weights, with a sum of 1
    float correction  # turns a variance into a sample variance
    float *scaling  # rows x (centre, gain, the mean of what enters)


cdef struct ScoringJob:
    Table table
    Py_ssize_t rows, cases, classes  # the classes are a multiple of CLASSES_AT_ONCE
    bint is_sparse
    const float *centres
    const float *weights  # rows x classes, with the gains folded in
    double *scores  # cases x classes


cdef inline float sum_of(float *partial) noexcept nogil:
    # Sums along a row keep WIDEST partial sums at any width, so that all round alike.
    cdef float4 *parts = <float4 *>partial
    cdef float4 total = (parts[0] + parts[1]) + (parts[2] + parts[3])
    return (lane_of(total, 0) + lane_of(total, 2)) + (lane_of(total, 1) + lane_of(total, 3))


cdef enum Moment:
    FIRST, SECOND, NONZERO


cdef inline float moment_of(
    ScalingJob *job, lanes *row, float origin, Moment moment
) noexcept nogil:
    # The weighted mean of the row's offsets from the origin, or their squares, or being above it.
    cdef lanes partial[4]
    cdef lanes *shares = <lanes *>job.shares
    cdef lanes zero = filled(row, 0), offset
    cdef Py_ssize_t parts = WIDEST // lane_count(row), i, part
    for part in range(parts):
        partial[part] = zero
    for i in range(job.columns // WIDEST):
        for part in range(parts):
            offset = row[i * parts + part] - origin
            if moment == SECOND:
                offset = offset * offset
            elif moment == NONZERO:
                offset = if_above(offset, zero, filled(row, 1), zero)
            partial[part] = partial[part] + offset * shares[i * parts + part]
    return sum_of(<float *>partial)


cdef inline void learn_scaling(ScalingJob *job, lanes *row, float *scaling) noexcept nogil:
    cdef float first = lane_of(row[0], 0)
    cdef float mean = first + moment_of(job, row, first, FIRST), spread, zeros
    scaling[0], scaling[1], scaling[2] = mean, 1, 0
    if job.rule == UNSCALED_RULE:
        return
    spread = sqrtf(moment_of(job, row, mean, SECOND))
    if spread <= max(LEAST_SPREAD, LEAST_RELATIVE_SPREAD * fabsf(mean)):
        scaling[1] = 0
    elif job.rule == STANDARD_RULE:
        scaling[1] = <float>1 / spread
    else:
        zeros = <float>1 - moment_of(job, row, 0, NONZERO)
        spread = spread * sqrtf(job.correction) + (zeros * zeros) * (zeros * zeros) + <float>1e-8
        scaling[1], scaling[2] = <float>1 / spread, zeros * mean / spread


cdef inline lanes centred(lanes value, float centre, bint is_sparse) noexcept nogil:
    cdef lanes zero = filled(&value, 0)
    if is_sparse:
        return if_above(value, zero, value - centre, zero)
    return value - centre


cdef inline void run_scaling(ScalingJob *job, lanes *like) noexcept nogil:
    cdef lanes *roots = <lanes *>job.roots
    cdef lanes *row
    cdef float *scaling
    cdef float centre, gain, mean
    cdef bint is_sparse = job.rule == SPARSE_RULE
    cdef Py_ssize_t count = job.columns // lane_count(like), feature, i
    for feature in range(job.rows):
        row, scaling = <lanes *>part_of(job.table, feature, 0).values, job.scaling + 3 * feature
        if job.shares:
            learn_scaling(job, row, scaling)
        centre, gain, mean = scaling[0], scaling[1], scaling[2]
        for i in range(count):
            row[i] = (centred(row[i], centre, is_sparse) * gain - mean) * roots[i]


cdef inline void score_rows(
    ScoringJob *job, Py_ssize_t first_row, Py_ssize_t first_case, int vectors, lanes *values
) noexcept nogil:
    # One or two vectors of cases.
    cdef lanes products[2 * CLASSES_AT_ONCE]
    cdef Table table = part_of(job.table, first_row, first_case)
    cdef Py_ssize_t width = lane_count(values), classes = job.classes
    cdef Py_ssize_t rows = min(<Py_ssize_t>ROWS_AT_ONCE, job.rows - first_row), i, case, j
    cdef const float *weights = job.weights + first_row * classes
    cdef const float *centres = job.centres + first_row
    cdef double *scores = job.scores + first_case * classes
    cdef float *own
    cdef bint is_sparse = job.is_sparse
    for i in range(rows):
        for j in range(vectors):
            values[i * vectors + j] = centred(
                (<lanes *>part_of(table, i, 0).values)[j], centres[i], is_sparse
            )
    for i from 0 <= i < classes by CLASSES_AT_ONCE:
        correlate(
            values, vectors, vectors * width, rows, weights + i, classes, CLASSES_AT_ONCE, products
        )
        for case in range(min(vectors * width, job.cases - first_case)):
            own = <float *>(products + case // width * CLASSES_AT_ONCE) + case % width
            for j in range(CLASSES_AT_ONCE):
                scores[case * classes + i + j] += own[j * width]


cdef inline void run_scoring(ScoringJob *job, lanes *like) noexcept nogil:
    cdef lanes values[2 * ROWS_AT_ONCE]
    cdef Py_ssize_t width = lane_count(like), row, case
    for row from 0 <= row < job.rows by ROWS_AT_ONCE:
        for case from 0 <= case < job.cases by 2 * width:
            if job.cases - case > width:
                score_rows(job, row, case, 2, values)
            else:
                score_rows(job, row, case, 1, values)


def scale_rows(table, int rule, float[:, ::1] scaling, const float[::1] roots, bint learn):
    """Scale and centre each row in place, and weigh each column by its root of a weight.

    With `learn`, each row's centre, gain and resulting mean are first written to `scaling`.
    """
    cdef ScalingJob job
    cdef const float[::1] shares
    job.rows, job.columns, job.rule = scaling.shape[0], roots.shape[0], rule
    job.table = table_of(table, job.rows, job.columns)
    job.scaling, job.roots, job.shares = &scaling[0, 0], &roots[0], NULL
    if learn:
        weights, cases = np.square(roots), np.count_nonzero(roots)
        shares = weights / weights.sum()
        job.shares, job.correction = &shares[0], cases / max(cases - 1.0, 1.0)
    dispatch(&job, cpu_level())


def add_scores(
    table, int rule, const float[::1] centres, const float[:, ::1] weights, double[:, ::1] scores
):
    """Add the centred features, times their weights, to the scores."""
    cdef ScoringJob job
    job.rows, job.cases, job.classes = weights.shape[0], scores.shape[0], scores.shape[1]
    job.table, job.is_sparse = table_of(table, job.rows, job.cases), rule == SPARSE_RULE
    job.centres, job.weights, job.scores = &centres[0], &weights[0, 0], &scores[0, 0]
    dispatch(&job, cpu_level())
