# The saved form of what the adaptive learners add to a tree: see data/serialise.pxi.
#
#   adaptive tree: tree, with a monitor after each node; events
#   monitor:       random, alternate, window
#   forest:        members, features per leaf, each member
#   member:        tree, background tree, warned, limit_reached, random, seen, right,
#                  the windows and then the events of its warnings and drifts
#   window:        total, squares, ticks, levels, and per level its buckets (count first)
#   events:        count, the rows that are kept

cdef void write_window(const Window* window, Cursor* cursor) noexcept nogil:
    cdef Py_ssize_t height, i
    put(cursor, window.total)
    put(cursor, window.squares)
    put(cursor, window.ticks)
    put(cursor, window.n_levels)
    for height in range(window.n_levels):
        put(cursor, window.levels[height].count)
        for i in range(window.levels[height].count):
            put(cursor, window.levels[height].buckets[i].total)
            put(cursor, window.levels[height].buckets[i].squares)


cdef int read_window(Window* window, Cursor* cursor) except -1:
    cdef Py_ssize_t height, i
    cdef Level* level
    window.total, window.squares = take(cursor), take_weight(cursor)
    window.ticks = take_integer(cursor, 0, INT32_MAX - 1)
    for height in range(take_integer(cursor, 0, MAX_LEVELS - 2)):
        allocated(add_level(window))
        level = &window.levels[height]
        level.count = take_integer(cursor, 1, FULL_LEVEL - 1)
        window.width += level.count * oldest_size(window)
        for i in range(level.count):
            level.buckets[i].total = take(cursor)
            level.buckets[i].squares = take_weight(cursor)
    return 0


cdef void write_events(const Events* events, Cursor* cursor) noexcept nogil:
    cdef int64_t n
    put(cursor, events.count)
    for n in range(first_kept(events), events.count):
        put(cursor, events.rows[n % MAX_EVENTS])


cdef int read_events(Events* events, Cursor* cursor) except -1:
    cdef int64_t n, row = 0
    events.count = take_integer(cursor, 0, 1LL << 53)
    for n in range(first_kept(events), events.count):
        row = events.rows[n % MAX_EVENTS] = take_integer(cursor, row, 1LL << 53)
    return 0


cdef void write_monitor(const Monitor* monitor, Cursor* cursor) noexcept nogil:
    put(cursor, monitor.random)
    put(cursor, monitor.alternate)
    write_window(&monitor.errors, cursor)


cdef int read_monitor(Tree* t, int32_t index, bytearray roles, Cursor* cursor) except -1:
    cdef Monitor* monitor = &t.monitors[index]
    monitor.random = take_integer(cursor, 0, STATE_MASK)
    monitor.alternate = take_integer(cursor, 0, 0 if is_leaf(&t.nodes[index]) else len(roles) - 1)
    if monitor.alternate:
        claim_node(roles, index, monitor.alternate, ALTERNATE)
    read_window(&monitor.errors, cursor)
    t.bytes += window_bytes(&monitor.errors)
    return 0


cdef void write_member(Member* member, Cursor* cursor) noexcept nogil:
    write_tree(&member.tree, cursor)
    write_tree(&member.background, cursor)
    put(cursor, member.warned)
    put(cursor, member.limit_reached)
    put(cursor, member.random)
    put(cursor, member.seen)
    put(cursor, member.right)
    write_window(&member.warning_errors, cursor)
    write_window(&member.drift_errors, cursor)
    write_events(&member.warnings, cursor)
    write_events(&member.drifts, cursor)


cdef int read_member(Member* member, Cursor* cursor) except -1:
    read_tree(&member.tree, cursor)
    read_tree(&member.background, cursor)
    require(member.tree.n_classes == member.background.n_classes)
    member.warned = take_integer(cursor, 0, 1)
    member.limit_reached = take_integer(cursor, 0, 1)
    member.random = take_integer(cursor, 0, STATE_MASK)
    member.seen = take_weight(cursor)
    member.right = take_weight(cursor)
    read_window(&member.warning_errors, cursor)
    read_window(&member.drift_errors, cursor)
    read_events(&member.warnings, cursor)
    return read_events(&member.drifts, cursor)
