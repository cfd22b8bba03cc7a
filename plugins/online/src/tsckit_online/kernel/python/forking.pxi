# A forked child has only the thread that forked, so a lock that another held would stay held.
# A fork therefore waits until no engine is at work, and holds them all until it is done.

cdef set live_engines = set()  # weak references
cdef list held_engines = []
cdef object engines_lock = threading.Lock()


cdef int track_engine(engine) except -1:
    with engines_lock:
        live_engines.add(weakref.ref(engine, live_engines.discard))
    return 0


def hold_engines():
    engines_lock.acquire()
    for reference in live_engines.copy():
        engine = reference()
        if engine is not None:
            (<Engine>engine).lock.acquire()
            held_engines.append(engine)


def release_engines():
    while held_engines:
        engine = held_engines.pop()
        (<Engine>engine).lock.release()
    engines_lock.release()


os.register_at_fork(
    before=hold_engines, after_in_parent=release_engines, after_in_child=release_engines
)
