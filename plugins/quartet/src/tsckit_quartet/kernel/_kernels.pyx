"""Features, their products, scores and trees, in one module so that each is inlined whole.

A kernel is a job: a struct of arguments, and a `run_` function that is written once for vectors of
any width. The lanes of a vector hold different cases, so nothing needs a shuffle or a branch. A
lone case would waste all lanes but one, so then they hold its windows or its kernels. Each case
meets the same operations in the same order, whatever its batch and the width.

Series come as cases x channels x length, and features go out as features x cases. All are float32.
"""

from libc.math cimport INFINITY, fabsf, sqrtf
from libc.stdint cimport int32_t, uint64_t, uintptr_t
from libc.string cimport memcpy, memset

from tsckit_native.cancel cimport Watch, must_stop, raise_if_stopped, start_watch
from tsckit_native.dispatch cimport (
    LEVEL_AVX2, LEVEL_AVX512, avx2_int, avx512_int, baseline_int, cpu_level,
)

from tsckit_quartet.kernel.lanes cimport (
    add_half_products, add_if_above, add_if_equal, divide, filled, float4, float8, float16,
    floats_of, half_of, halves, halves_above, halves_and, halves_larger, halves_minus, halves_plus,
    if_above, lane_count, lane_of, lanes, larger, new_tally, one_more, prefetch, rebit, right_now,
    root, shifted, smaller, tallied, tally_if_above, tally_if_equal,
)

import numpy as np

cdef enum:
    WIDEST = 16  # the lanes of the widest vector

LANES = WIDEST

include "blocks.pxi"
include "windows.pxi"
include "pooling.pxi"
include "rocket.pxi"
include "hydra.pxi"
include "shapelets.pxi"
include "words.pxi"
include "quantiles.pxi"
include "head.pxi"
include "products.pxi"
include "trees.pxi"
include "dispatch.pxi"
