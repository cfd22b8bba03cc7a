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
    void store_sum "VECTOR_STORE_SUM"(...)
    void multiply "VECTOR_MULTIPLY"(...)
    void fill "VECTOR_FILL"(...)
    void copy_if_above "VECTOR_COPY_IF_ABOVE"(...)

    void prefetch "__builtin_prefetch"(const void *address, int for_writing, int locality)


cdef inline void *allocate(list owner, Py_ssize_t size) except NULL:
    # Zeros that start on a cache line, and live as long as `owner`.
    cdef bytearray memory = bytearray(size + 63)
    owner.append(memory)
    return <void *>((<size_t><char *>memory + 63) // 64 * 64)
