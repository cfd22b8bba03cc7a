# Working space. Nothing in it outlasts a row, so one thread's serves any number of trees.

cdef struct Reading:
    Py_ssize_t index  # among the leaf's nominal features
    Py_ssize_t category


cdef struct Scratch:
    double* numbers  # the row's numeric features, padded with NaN
    Reading* readings  # the row's nominal features that are not missing
    Py_ssize_t n_readings
    double* lower  # bounds on the merit of each numeric feature, padded, then of each nominal one
    double* upper
    double* sums  # 4 groups per split point
    double* point_merits  # a group per split point: bounds on the merits of its thresholds
    Py_ssize_t bounded_group  # the group of numeric features that those belong to
    double* merits  # one per feature
    double* kept_row  # the row, with the features that are left out of its vote missing
    double* scores  # one per class


cdef int open_scratch(
    Scratch* scratch, const Layout* layout, Py_ssize_t split_points
) noexcept nogil:
    cdef Py_ssize_t n_bounds = layout.padded + (layout.most_nominal // GROUP + 1) * GROUP
    scratch.readings = <Reading*>malloc((layout.most_nominal + 1) * sizeof(Reading))
    scratch.numbers = new_aligned(sizeof(double) * (
        layout.padded + 2 * n_bounds + split_points * (N_SUMS + 1) * GROUP + MAX_CLASSES
        + layout.subspace + layout.width
    ))
    if scratch.readings == NULL or scratch.numbers == NULL:
        return -1
    scratch.lower = scratch.numbers + layout.padded
    scratch.upper = scratch.lower + n_bounds
    scratch.sums = scratch.upper + n_bounds
    scratch.point_merits = scratch.sums + split_points * N_SUMS * GROUP
    scratch.scores = scratch.point_merits + split_points * GROUP
    scratch.merits = scratch.scores + MAX_CLASSES
    scratch.kept_row = scratch.merits + layout.subspace
    return 0


cdef void close_scratch(Scratch* scratch) noexcept nogil:
    free(scratch.readings)
    free_aligned(scratch.numbers)
