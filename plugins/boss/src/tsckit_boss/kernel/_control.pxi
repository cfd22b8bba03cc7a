# What every kernel needs around it: scratch memory, and a way to be stopped midway.

cdef enum:
    STOPPED = -1  # what a kernel returns once its Watch has told it to stop
    ALIGNMENT = 64
    PAGE = 4096


cdef struct Arena:
    # Hands out aligned pieces of one block. With a null base it only measures.
    uintptr_t base
    size_t used


cdef inline Py_ssize_t round_up(Py_ssize_t value, Py_ssize_t step) noexcept nogil:
    return <size_t>(value + step - 1) // step * step


cdef inline void *take(Arena *arena, size_t size) noexcept nogil:
    cdef void *piece = <void *>(arena.base + arena.used)
    arena.used += round_up(size, ALIGNMENT)
    return piece


cdef void *address_of(array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    PyBuffer_Release(&view)  # the array keeps its memory for as long as it lives
    return view.buf


cdef void *aligned_address_of(array) except? NULL:
    return <void *>round_up(<Py_ssize_t>address_of(array), ALIGNMENT)


cdef copy_of(const void *values, Py_ssize_t count, dtype):
    array = np.empty(count, dtype)
    memcpy(address_of(array), values, array.nbytes)
    return array


cdef class Scratch:
    """One thread's view of some series, with its block of working memory."""

    cdef const double[:, :, ::1] series
    cdef object memory
    cdef object token  # kept for the watch, which borrows it
    cdef Watch *watch
    cdef int level

    cdef attach(self, series, token, Watch *watch):
        self.series, self.token, self.watch, self.level = series, token, watch, cpu_level()
        if series is None or series.size == 0 or self.series.shape[2] > MAX_LENGTH:
            raise ValueError("the series are empty or too long")
        start_watch(watch, token)

    cdef void *allocate(self, size) except? NULL:
        self.memory = np.empty(size, np.uint8)
        return aligned_address_of(self.memory)

    cdef int checked(self, int result) except? -1:
        raise_if_stopped(self.watch)
        return result

    def claim_memory(self):
        """Make the whole block resident now, so that its cost does not depend on the data."""
        cdef volatile_bytes block = <volatile_bytes>address_of(self.memory)
        cdef Py_ssize_t size = self.memory.nbytes, i
        with nogil:
            for i from 0 <= i < size by PAGE:
                block[i] = block[i]
