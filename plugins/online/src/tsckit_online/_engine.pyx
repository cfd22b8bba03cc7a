"""The compiled Hoeffding tree and Naive Bayes. The parts are in kernel/."""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, exp, fabs, fmax, hypot, isnan, log, pow, sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, qsort, realloc
from libc.string cimport memcpy, memset, strcmp

from tsckit_native.dispatch cimport avx2_int, avx512_int, baseline_int, cpu_level
from tsckit_online.lanes cimport (
    choose, divide, first_lane, lanes, lanes2, lanes4, lanes8, larger, magnitude, pair_of, prefetch,
    rare_int, rarely, rough_log, smaller, spread, sum_lanes,
)

import os
import threading
import weakref

import numpy as np

from tsckit.data import is_missing
from tsckit.data import label_text

include "kernel/layout.pxi"
include "kernel/storage.pxi"
include "kernel/approximate_vote.pxi"
include "kernel/lazy_variance.pxi"
include "kernel/statistics.pxi"
include "kernel/weighting.pxi"
include "kernel/votes.pxi"
include "kernel/normal.pxi"
include "kernel/merit.pxi"
include "kernel/bounds.pxi"
include "kernel/memory.pxi"
include "kernel/growth.pxi"
include "kernel/rows.pxi"
include "kernel/serialise.pxi"
include "kernel/single_rows.pxi"
include "kernel/forking.pxi"

MOST_CLASSES, MOST_CATEGORIES = MAX_CLASSES, MAX_CATEGORIES
UNLIMITED = 2**62
LEAF_RULES = {"mc": MAJORITY, "nb": BAYES, "adaptive": ADAPTIVE}
cdef tuple KIND_NAMES = ("active", "inactive", "threshold", "equality", "multiway")


@cython.final
cdef class Engine:
    """A learner of class and category codes. Its lock lets one thread in at a time."""

    cdef Model model
    cdef cython.pymutex lock
    cdef readonly bytes nominal
    cdef dict growth
    cdef object __weakref__

    def __cinit__(self, bytes nominal not None, dict growth, const double[::1] saved=None):
        cdef Cursor reader
        require(0 < len(nominal) <= INT32_MAX)
        self.nominal, self.growth = nominal, growth
        self.model.level = cpu_level()
        self.model.growth.leaf = BAYES
        if growth is not None:
            self.model.is_tree = True
            self.model.growth = growth
        allocated(open_model(&self.model, nominal, len(nominal)))
        if saved is not None:
            require(saved.shape[0] > 0)
            reader = Cursor(<double*>&saved[0], 0, saved.shape[0], NULL)
            read_model(&self.model, &reader)
        track_engine(self)

    def __dealloc__(self):
        close_model(&self.model)

    def __reduce__(self):
        return Engine, (self.nominal, self.growth, self.serialise())

    @property
    def n_classes(self):
        return self.model.n_classes

    @property
    def n_nodes(self):
        return self.model.n_nodes

    @property
    def n_bytes(self):
        return self.model.bytes

    @property
    def memory_limit(self):
        return self.model.growth.memory_limit if self.model.is_tree else UNLIMITED

    @property
    def limit_reached(self):
        return self.model.limit_reached

    def leaf_bytes(self, Py_ssize_t n_classes):
        """What a leaf takes once it has seen that many classes."""
        return node_bytes(&self.model) + n_classes * block_bytes(&self.model)

    def reserve_classes(self, Py_ssize_t count):
        """Makes room for class codes below `count`."""
        require(count <= MAX_CLASSES)
        with self.lock:
            if count > self.model.n_classes:
                allocated(extend_classes(&self.model, count))

    def run(
        self,
        const double[:, ::1] X not None,
        const int32_t[::1] labels=None,
        const double[::1] weights=None,
        int32_t[::1] answers=None,
    ):
        """For each row in turn, predicts it if there are `answers`, then learns its label."""
        cdef Py_ssize_t start, count = self.row_count(X), step = self.rows_at_a_time()
        cdef Rows rows = Rows(NULL, 0, NULL, NULL, NULL)
        cdef int status
        if (
            (labels is not None and labels.shape[0] != count)
            or (weights is not None and weights.shape[0] != count)
            or (answers is not None and answers.shape[0] != count)
        ):
            raise ValueError("the arrays differ in length")
        for start in range(0, count, step):
            rows.X, rows.count = &X[start, 0], min(step, count - start)
            if labels is not None:
                rows.labels = &labels[start]
            if weights is not None:
                rows.weights = &weights[start]
            if answers is not None:
                rows.answers = &answers[start]
            with nogil, self.lock:
                status = RUNNERS[self.model.level](&self.model, &rows)
            if status == MET_INFINITY:
                raise FloatingPointError("a row to be learnt has an infinite value")
            allocated(status)
            PyErr_CheckSignals()

    cdef int32_t run_one(self, const double* row, int32_t label) except -1:
        """Keeps the GIL, which would take longer to hand over than the row takes."""
        cdef int32_t answer = 0
        cdef Rows rows = Rows(row, 1, NULL, NULL, &answer)
        if label >= 0:
            rows.labels = &label
        with self.lock:
            allocated(RUNNERS[self.model.level](&self.model, &rows))
        return answer

    def probabilities(self, const double[:, ::1] X not None):
        """Rows x classes."""
        cdef Py_ssize_t start, i, count = self.row_count(X), step = self.rows_at_a_time()
        cdef Model* m = &self.model
        result = np.empty((count, m.n_classes))
        cdef double[:, ::1] out = result
        for start in range(0, count, step):
            with self.lock:
                if out.shape[1] != m.n_classes:
                    raise RuntimeError("another thread added a class during the prediction")
                with nogil:
                    for i in range(start, min(start + step, count)):
                        write_probabilities(m, route(m, 0, &X[i, 0]), &X[i, 0], &out[i, 0])
            PyErr_CheckSignals()
        return result

    def is_unused(self, Py_ssize_t feature):
        """Whether a feature is numeric, and nothing that was learnt from it remains."""
        with self.lock:
            numeric = 0 <= feature < self.model.n_features and self.model.places[feature] >= 0
            return numeric and is_unused(&self.model, feature)

    def serialise(self, bytes nominal=None):
        """The state, as the constructor takes it. `nominal` may add some unused features."""
        nominal = nominal or self.nominal
        if nominal != self.nominal:
            require(all([new >= old for new, old in zip(nominal, self.nominal, strict=True)]))
        cdef Cursor writer = Cursor(NULL, 0, 0, nominal)
        cdef double[::1] numbers
        with self.lock:
            write_model(&self.model, &writer)
            result = np.empty(writer.position)
            numbers = result
            writer = Cursor(&numbers[0], 0, 0, nominal)
            write_model(&self.model, &writer)
        return result

    def node(self, Py_ssize_t index):
        """Its kind, class weights, feature, value and children."""
        cdef const Node* node
        cdef Py_ssize_t i
        with self.lock:
            if not 0 <= index < self.model.n_nodes:
                raise IndexError(index)
            node = &self.model.nodes[index]
            weights = [node.classes[i].weight for i in range(self.model.n_classes)]
            children = [node.children[i] for i in range(node.n_children)]
            return KIND_NAMES[<int>node.kind], weights, node.feature, node.value, children

    cdef Py_ssize_t row_count(self, const double[:, ::1] X) except -1:
        if X.shape[1] != self.model.n_features:
            raise ValueError(f"expected {self.model.n_features} features, not {X.shape[1]}")
        return X.shape[0]

    cdef Py_ssize_t rows_at_a_time(self) noexcept:
        """Few enough for Ctrl-C to be prompt, and for the lag to keep pace with the weight."""
        return min(1 + (1 << 24) // (self.model.n_features * self.model.n_classes), 4096)
