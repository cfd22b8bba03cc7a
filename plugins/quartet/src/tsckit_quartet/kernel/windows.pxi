# Sums over one window: `points` vectors that lie `step` floats apart.

cdef inline void correlate(
    lanes *first, int windows, Py_ssize_t step, Py_ssize_t points,
    const float *weights, Py_ssize_t pitch, int filters, lanes *products,
) noexcept nogil:
    # Windows x filters: the dot products of successive windows, which share the loading of each
    # weight. A point's weights start `pitch` after the last's. Eight sums keep the adders busy.
    cdef Py_ssize_t point
    cdef int i, j
    cdef lanes *values
    for i in range(filters):
        for j in range(windows):
            products[j * filters + i] = first[j] * weights[i]
    for point in range(1, points):
        values = shifted(first, point * step)
        for i in range(filters):
            for j in range(windows):
                products[j * filters + i] += values[j] * weights[point * pitch + i]


cdef inline lanes variance_of(lanes *window, Py_ssize_t step, Py_ssize_t points) noexcept nogil:
    # Measured from the first point, so that a high level costs no precision.
    cdef lanes zero = filled(window, 0), total = zero, squares = zero, offset
    cdef float share = <float>1 / points
    cdef Py_ssize_t point
    for point in range(1, points):
        offset = shifted(window, point * step)[0] - window[0]
        total = total + offset
        squares = squares + offset * offset
    total = total * share
    return larger(squares * share - total * total, zero)


cdef inline lanes squares_of(lanes *window, Py_ssize_t step, Py_ssize_t points) noexcept nogil:
    cdef lanes total = filled(window, 0), value
    cdef Py_ssize_t point
    for point in range(points):
        value = shifted(window, point * step)[0]
        total = total + value * value
    return total
