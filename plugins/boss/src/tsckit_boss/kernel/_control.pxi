# What every kernel needs around it: scratch memory, and a way to be stopped midway.

cdef enum:
    STOPPED = -1  # what a kernel returns once its Watch has told it to stop
    ALIGNMENT = 64
    PAGE = 4096

cdef double SIGNAL_INTERVAL = 0.05


class Abandoned(Exception):
    """A kernel stopped midway because its `Brake` was pulled or its time ran out."""


cdef inline double now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


@cython.final
cdef class Brake:
    """Stops every kernel that shares it, after `seconds` or when pulled."""

    cdef double deadline

    def __init__(self, double seconds=INFINITY):
        self.deadline = now() + seconds

    def pull(self):
        """Stop the kernels now."""
        self.deadline = -INFINITY

    def allow(self, double seconds):
        """Move the deadline to `seconds` from now, unless the brake has been pulled."""
        if self.deadline != -INFINITY:
            self.deadline = now() + seconds


cdef struct Watch:
    const double *deadline
    double time  # of the last check
    double next_signal_check
    PyObject *errors  # a list; receives what a signal handler raised


cdef bint signal_raised(Watch *watch) noexcept with gil:
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        (<list>watch.errors).append(error)
        return True
    return False


cdef inline bint must_stop(Watch *watch) noexcept nogil:
    cdef double time = now()
    watch.time = time
    if time >= watch.deadline[0]:
        return True
    if time < watch.next_signal_check:
        return False
    watch.next_signal_check = time + SIGNAL_INTERVAL
    return signal_raised(watch)


cdef struct Arena:
    # Hands out aligned pieces of one block. With a null base it only measures.
    uintptr_t base
    size_t used


cdef inline Py_ssize_t round_up(Py_ssize_t value, Py_ssize_t step) noexcept nogil:
    return (value + step - 1) // step * step


cdef inline void *take(Arena *arena, size_t size) noexcept nogil:
    cdef void *piece = <void *>(arena.base + arena.used)
    arena.used += round_up(size, ALIGNMENT)
    return piece


cdef void *address_of(array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    PyBuffer_Release(&view)  # the array keeps its memory for as long as it lives
    return view.buf


cdef copy_of(const void *values, Py_ssize_t count, dtype):
    array = np.empty(count, dtype)
    memcpy(address_of(array), values, array.nbytes)
    return array


cdef class Scratch:
    """One thread's view of some series, with its block of working memory."""

    cdef const double[:, :, ::1] series
    cdef object memory
    cdef Brake brake
    cdef list errors
    cdef int level

    cdef attach(self, series, Brake brake, Watch *watch):
        self.series, self.brake, self.errors, self.level = series, brake, [], cpu_level()
        if series is None or series.size == 0 or self.series.shape[2] > MAX_LENGTH:
            raise ValueError("the series are empty or too long")
        watch[0] = Watch(&brake.deadline, 0, now() + SIGNAL_INTERVAL, <PyObject *>self.errors)

    cdef void *allocate(self, size) except? NULL:
        self.memory = np.empty(size, np.uint8)
        return <void *>round_up(<Py_ssize_t>address_of(self.memory), ALIGNMENT)

    cdef int checked(self, int result) except? -1:
        if result != STOPPED:
            return result
        raise self.errors.pop() if self.errors else Abandoned()

    def claim_memory(self):
        """Make the whole block resident now, so that its cost does not depend on the data."""
        cdef volatile_bytes block = <volatile_bytes>address_of(self.memory)
        cdef Py_ssize_t size = self.memory.nbytes, i
        with nogil:
            for i from 0 <= i < size by PAGE:
                block[i] = block[i]
