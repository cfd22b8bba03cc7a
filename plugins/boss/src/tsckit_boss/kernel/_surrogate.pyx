"""The update of a Gaussian process over a finite set of points."""


def observe(double[::1] mean, double[:, ::1] covariance, points, values, double noise):
    """Condition, in place, on a value at each of `points`, seen with the variance `noise`."""
    cdef Py_ssize_t size = mean.shape[0], point, i, j
    cdef double[::1] column = mean.copy()
    cdef double value, gain, variance, surprise
    if covariance.shape[0] != size or covariance.shape[1] != size:
        raise ValueError("the covariance does not fit the mean")
    for point, value in zip(points, values, strict=True):
        if not 0 <= point < size:
            raise IndexError("there is no such point")
        # The covariance is symmetric, so only its lower triangle is kept.
        for i in range(size):
            column[i] = covariance[max(i, point), min(i, point)]
        variance, surprise = column[point] + noise, value - mean[point]
        for i in range(size):
            gain = column[i] / variance
            mean[i] += gain * surprise
            for j in range(i + 1):
                covariance[i, j] -= gain * column[j]
