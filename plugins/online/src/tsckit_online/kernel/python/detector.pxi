# The compiled part of the public ADWIN.

@cython.final
cdef class Detector:
    """A window. It keeps the GIL, and so needs no lock."""

    cdef Window window

    def __cinit__(self, saved=None):
        cdef Cursor cursor
        if saved is not None:
            cursor = reader_of(saved)
            read_window(&self.window, &cursor)
            require(cursor.position == cursor.size)

    def __dealloc__(self):
        clear_window(&self.window)

    def __reduce__(self):
        cdef Cursor writer = Cursor(NULL, 0, 0, NULL)
        write_window(&self.window, &writer)
        result = np.empty(writer.position)
        cdef double[::1] numbers = result
        writer = Cursor(&numbers[0], 0, 0, NULL)
        write_window(&self.window, &writer)
        return Detector, (result,)

    def summary(self):
        """The width, mean and variance; the last two are NaN while it is empty."""
        cdef const Window* window = &self.window
        return <int64_t>window.width, mean_of(window), window.squares / window.width

    def add(self, double x, double delta, int32_t clock, bint rises_only):
        return self.causes_cut(x, delta, clock, rises_only)

    def add_all(self, const double[::1] values, double delta, int32_t clock, bint rises_only):
        result = np.empty(values.shape[0], dtype=np.uint8)
        cdef uint8_t[::1] cuts = result
        cdef Py_ssize_t i
        for i in range(values.shape[0]):
            cuts[i] = self.causes_cut(values[i], delta, clock, rises_only)
            if i % 65536 == 65535:
                PyErr_CheckSignals()
        return result.view(bool)

    cdef inline bint causes_cut(
        self, double x, double delta, int32_t clock, bint rises_only
    ) except -1:
        cdef int change = add_value(&self.window, x, delta, clock)
        allocated(change)
        return change == ROSE if rises_only else change != NO_CUT
