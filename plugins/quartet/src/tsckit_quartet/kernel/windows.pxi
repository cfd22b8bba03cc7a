# Sums over one window: `points` vectors that lie `step` floats apart.

cdef inline void correlate(
    lanes *window, Py_ssize_t step, Py_ssize_t points,
    const float *weights, Py_ssize_t pitch, int filters, lanes *products,
) noexcept nogil:
    # The window's dot product with each filter. A point's weights start `pitch` after the last's.
    cdef Py_ssize_t point
    cdef int i
    cdef lanes value = window[0]
    for i in range(filters):
        products[i] = value * weights[i]
    for point in range(1, points):
        value = shifted(window, point * step)[0]
        for i in range(filters):
            products[i] = products[i] + value * weights[point * pitch + i]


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
