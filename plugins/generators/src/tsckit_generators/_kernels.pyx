"""Draws the rows of MOA's generators, bit for bit. The order of the draws is part of each."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, sqrt
from libc.stdint cimport int32_t, uint8_t

from tsckit_native.dispatch cimport (
    LEVEL_AVX2, LEVEL_AVX512, avx2_int, avx512_int, baseline_int, cpu_level,
)

import numpy as np

include "kernel/java_random.pxi"
include "kernel/gaussian.pxi"

cdef enum:
    VALUES_BETWEEN_SIGNAL_CHECKS = 1 << 18


cdef class Rows:
    """One pass over a stream, by one thread. Each `take` continues where the one before stopped."""

    cdef Random random
    cdef Py_ssize_t features

    def take(self, Py_ssize_t count):
        """The features and the labels of the next `count` rows."""
        features, labels = np.empty((count, self.features)), np.empty(count, np.int32)
        cdef double[:, ::1] X = features
        cdef int32_t[::1] y = labels
        cdef Py_ssize_t start = 0, step = 1 + VALUES_BETWEEN_SIGNAL_CHECKS // self.features
        while start < count:
            with nogil:
                self.fill(&X[start, 0], &y[start], min(step, count - start))
            PyErr_CheckSignals()
            start += step
        return features, labels

    cdef void fill(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        # Each generator writes `count` rows here, one after another. It works on a local copy of
        # `random`, which the compiler can keep in a register.
        pass


include "kernel/agrawal.pxi"
include "kernel/hyperplane.pxi"
include "kernel/join.pxi"
include "kernel/led.pxi"
include "kernel/random_tree.pxi"
include "kernel/rbf.pxi"
include "kernel/sea.pxi"
