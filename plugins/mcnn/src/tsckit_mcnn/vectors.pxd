cdef extern from "vectors.h" nogil:
    ctypedef struct float4:
        pass
    ctypedef struct float8:
        pass
    ctypedef struct float16:
        pass
    # Macros, which take pointers to any one of the three types.
    void add "VECTOR_ADD"(...)
    void add_scaled "VECTOR_ADD_SCALED"(...)
    void multiply "VECTOR_MULTIPLY"(...)
    void fill "VECTOR_FILL"(...)
    void copy_if_above "VECTOR_COPY_IF_ABOVE"(...)

    void prefetch "__builtin_prefetch"(const void *address, int for_writing, int locality)


cdef inline void *align(void *memory) noexcept nogil:
    # The next cache line, at most 63 bytes on.
    return <void *>((<size_t>memory + 63) // 64 * 64)
