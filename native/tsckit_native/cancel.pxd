# Lets a kernel see a tsckit.toolkit.CancelToken, and Ctrl-C, while it runs without the GIL:
#
#     cdef Watch watch
#     start_watch(&watch, token)
#     with nogil:
#         for row in range(rows):
#             if must_stop(&watch):  # costs one reading of the clock
#                 break
#             ...
#     raise_if_stopped(&watch)
#
# Each thread needs a Watch of its own. It borrows the token, which must outlive it.

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec


cdef enum:
    SIGNAL_CHECKS_PER_SECOND = 20  # each takes the GIL


cdef struct Watch:
    PyObject *token
    const double *state  # the token's: its deadline, then 1 if it is cancelled
    PyObject *error  # owned: what a signal handler raised, or null
    double time  # of the last check
    double next_signal_check
    bint stopped


cdef inline double now() noexcept nogil:
    # Seconds on the clock of the token's deadline.
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef inline int start_watch(Watch *watch, token) except -1:
    cdef Py_buffer view
    cdef double time = now()
    PyObject_GetBuffer(token.state, &view, PyBUF_SIMPLE)
    watch.token, watch.state, watch.error = <PyObject *>token, <const double *>view.buf, NULL
    PyBuffer_Release(&view)  # the token keeps that memory for as long as it lives
    watch.time, watch.next_signal_check = time, time + 1.0 / SIGNAL_CHECKS_PER_SECOND
    watch.stopped = False
    return 0


cdef inline void run_signal_handlers(Watch *watch) noexcept with gil:
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        Py_INCREF(error)
        watch.error, watch.stopped = <PyObject *>error, True


cdef inline bint must_stop(Watch *watch) noexcept nogil:
    # Once true, it stays true.
    watch.time = now()
    if watch.stopped or watch.state[1] != 0 or watch.time >= watch.state[0]:
        watch.stopped = True
    elif watch.time >= watch.next_signal_check:
        watch.next_signal_check = watch.time + 1.0 / SIGNAL_CHECKS_PER_SECOND
        run_signal_handlers(watch)
    return watch.stopped


cdef inline int raise_if_stopped(Watch *watch) except -1:
    # Cancels the token, and raises Cancelled or what a signal handler raised.
    if not watch.stopped:
        return 0
    token = <object>watch.token
    token.cancel()
    if watch.error == NULL:
        token.check()
    error = <object>watch.error
    watch.error = NULL
    Py_DECREF(error)
    raise error
