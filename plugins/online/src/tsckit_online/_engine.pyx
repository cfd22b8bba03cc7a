"""The compiled learners, which all stand on one Hoeffding tree. The parts are in kernel/.

data/ is how a tree is stored, leaf/ how a leaf learns and votes, and split/ how it splits. drift/
detects change, learners/ has the loops over rows, and python/ the classes that Python calls.
"""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, NAN, exp, fabs, fmax, hypot, isnan, log, pow, sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, malloc, qsort, realloc
from libc.string cimport memcpy, memmove, memset, strcmp

from tsckit_native.dispatch cimport avx2_int, avx512_int, baseline_int, cpu_level
from tsckit_online.lanes cimport (
    choose, divide, fetch_line, first_lane, gather, lanes, lanes2, lanes4, lanes8, larger,
    magnitude, pair_of, prefetch, rare_int, rarely, rough_exp, rough_log, smaller, spread,
    sum_lanes, top_lane,
)

import os
import threading
import weakref

import numpy as np

from tsckit.data import is_missing, label_text
from tsckit.toolkit import WorkerPool

include "kernel/drift/adwin.pxi"
include "kernel/drift/random.pxi"
include "kernel/drift/events.pxi"

include "kernel/data/features.pxi"
include "kernel/data/scratch.pxi"
include "kernel/data/tree.pxi"
include "kernel/data/storage.pxi"
include "kernel/data/freeing.pxi"
include "kernel/data/weighting.pxi"
include "kernel/data/memory.pxi"

include "kernel/leaf/approximate_vote.pxi"
include "kernel/leaf/lazy_variance.pxi"
include "kernel/leaf/statistics.pxi"
include "kernel/leaf/votes.pxi"
include "kernel/leaf/forest_vote.pxi"

include "kernel/split/normal.pxi"
include "kernel/split/merit.pxi"
include "kernel/split/bounds.pxi"
include "kernel/split/growth.pxi"

include "kernel/learners/routing.pxi"
include "kernel/learners/rows.pxi"
include "kernel/learners/adaptive.pxi"
include "kernel/learners/forest.pxi"

include "kernel/data/serialise.pxi"
include "kernel/drift/serialise.pxi"

include "kernel/python/engine.pxi"
include "kernel/python/tree_engine.pxi"
include "kernel/python/forest_engine.pxi"
include "kernel/python/detector.pxi"
include "kernel/python/single_rows.pxi"
include "kernel/python/forking.pxi"
