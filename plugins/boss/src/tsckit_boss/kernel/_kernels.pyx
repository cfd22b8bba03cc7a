"""The BOSS kernels. They are one module so that each CPU's version can be inlined whole."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, M_PI, cos, floor, nextafter, sin, sqrt
from libc.stdint cimport (
    INT16_MAX, INT32_MAX, UINT16_MAX, UINT32_MAX, int16_t, int32_t, int64_t, uint8_t, uint16_t,
    uint32_t, uint64_t, uintptr_t,
)
from libc.string cimport memcpy, memset

from tsckit_native.cancel cimport Watch, must_stop, now, raise_if_stopped, start_watch
from tsckit_native.dispatch cimport (
    LEVEL_AVX2, LEVEL_AVX512, avx2_int, avx512_int, baseline_int, cpu_level,
)

import numpy as np

cdef extern from * nogil:
    int __builtin_clzll(uint64_t)
    bint seldom "unlikely"(bint)
    int __builtin_popcount(unsigned)

    ctypedef char *volatile_bytes "volatile char *"

# Beyond these, a distance or an entry's series and count would not fit 32 bits.
MAX_LENGTH = 65_000
MAX_VALUES = 1_000_000_000


cdef inline int bit_length(uint64_t value) noexcept nogil:
    return 64 - __builtin_clzll(value | 1)


include "_control.pxi"
include "_random.pxi"
include "_lanes.pxi"
include "_blocks.pxi"
include "_fourier.pxi"
include "_binning.pxi"
include "_sliding.pxi"
include "_words.pxi"
include "_bags.pxi"
include "_neighbours.pxi"
include "_pruning.pxi"
include "_table.pxi"
include "_scoring.pxi"
include "_packing.pxi"
include "_training.pxi"
include "_workspace.pxi"
include "_matching.pxi"
include "_matcher.pxi"
