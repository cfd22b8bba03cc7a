cdef extern from "dispatch.h" nogil:
    # Return types that compile a function, and all that it calls, for one instruction set.
    ctypedef int baseline_int "TSCKIT_BASELINE int"
    ctypedef int avx2_int "TSCKIT_AVX2 int"
    ctypedef int avx512_int "TSCKIT_AVX512 int"

    enum:
        LEVEL_BASELINE "TSCKIT_LEVEL_BASELINE"
        LEVEL_AVX2 "TSCKIT_LEVEL_AVX2"
        LEVEL_AVX512 "TSCKIT_LEVEL_AVX512"

    int cpu_level "tsckit_cpu_level"()
