# Runs any job, without the GIL, in the version for this CPU.

ctypedef fused Job:
    RocketJob
    HydraJob
    ShapeletJob
    WordJob
    QuantileJob
    ScalingJob
    ScoringJob
    ProductJob
    TreeJob


cdef inline int run(Job *job, lanes *like) noexcept nogil:
    # Here and elsewhere, `like` only says which type of vector to use.
    if Job is RocketJob:
        run_rocket(job, like)
    elif Job is HydraJob:
        run_hydra(job, like)
    elif Job is ShapeletJob:
        run_shapelets(job, like)
    elif Job is WordJob:
        run_words(job, like)
    elif Job is QuantileJob:
        run_quantiles(job, like)
    elif Job is ScalingJob:
        run_scaling(job, like)
    elif Job is ScoringJob:
        run_scoring(job, like)
    elif Job is ProductJob:
        run_products(job, like)
    else:
        run_tree(job, like)
    return 0


cdef baseline_int run_baseline(Job *job) noexcept nogil:
    return run(job, <float4 *>NULL)


cdef avx2_int run_avx2(Job *job) noexcept nogil:
    return run(job, <float8 *>NULL)


cdef avx512_int run_avx512(Job *job) noexcept nogil:
    return run(job, <float16 *>NULL)


cdef void dispatch(Job *job, int level) noexcept:
    with nogil:
        if level == LEVEL_AVX512:
            run_avx512(job)
        elif level == LEVEL_AVX2:
            run_avx2(job)
        else:
            run_baseline(job)
