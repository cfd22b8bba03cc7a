# The rows at which something happened. Only the latest are kept.

cdef enum:
    MAX_EVENTS = 1024


cdef struct Events:
    int64_t count  # of all that there have been
    int64_t[MAX_EVENTS] rows  # a ring: event n is at n % MAX_EVENTS


cdef inline int64_t first_kept(const Events* events) noexcept nogil:
    return max(events.count - MAX_EVENTS, 0)


cdef void add_event(Events* events, const Tree* t) noexcept nogil:
    """For the row that the tree is learning."""
    events.rows[events.count % MAX_EVENTS] = <int64_t>min(t.rows_learnt, 1e15)
    events.count += 1


cdef list events_since(const Events* events, int64_t start):
    """The newest first."""
    cdef int64_t n = events.count - 1
    rows = []
    while n >= first_kept(events) and events.rows[n % MAX_EVENTS] >= start:
        rows.append(events.rows[n % MAX_EVENTS])
        n -= 1
    return rows
