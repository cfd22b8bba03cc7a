# Pools the responses of MiniRocket's and MultiRocket's kernels against biases.
#
# MultiRocket pools two kernels at once, so that the counts of both fit the halves of one lane.

cdef enum:
    MOST_BIASES = 8  # that one pass over a kernel's responses pools
    STRETCH = 256  # responses whose counts, and sums of counts, fit half a lane


cdef struct Responses:
    # A kernel's responses. Unless they are stored, each is worked out from one channel when needed.
    float *stored
    float *heavy[3]  # the channel, shifted to each heavy tap
    float *tap_sums
    Py_ssize_t start, stop  # the vectors that are wanted


cdef enum:
    # What is known of the responses above a bias. An array of these has a vector for each.
    HIGH, LONGEST, TOTAL, POSITIONS, RUN, MEASURES


cdef inline lanes response_at(
    Responses *responses, lanes *like, Py_ssize_t i, bint is_stored
) noexcept nogil:
    if is_stored:
        return (<lanes *>responses.stored)[i]
    cdef lanes heavy = (<lanes *>responses.heavy[0])[i] + (<lanes *>responses.heavy[1])[i]
    heavy = heavy + (<lanes *>responses.heavy[2])[i]
    return heavy * <float>3 - (<lanes *>responses.tap_sums)[i]


cdef inline void pool_share(
    Responses *responses, bint is_stored, lanes *biases, int held, Table out
) noexcept nogil:
    # For each of `held` biases, a constant: the share of responses above it.
    cdef lanes high[MOST_BIASES]
    cdef lanes response
    cdef float share = <float>1 / (responses.stop - responses.start)
    cdef Py_ssize_t t
    cdef int i
    for i in range(held):
        high[i] = new_tally(biases)
    for t in range(responses.start, responses.stop):
        response = response_at(responses, biases, t, is_stored)
        for i in range(held):
            high[i] = tally_if_above(response, biases[i], high[i])
    for i in range(held):
        put(out, i, tallied(high[i]) * share)


cdef inline Py_ssize_t pool_held(
    Responses *responses, lanes *like, bint is_stored, const float *values, int held, Table out
) noexcept nogil:
    # Each combination of these constants becomes a loop of its own.
    cdef lanes biases[MOST_BIASES]
    cdef int i
    for i in range(held):
        biases[i] = filled(like, values[i])
    if is_stored:
        pool_share(responses, True, biases, held, out)
    else:
        pool_share(responses, False, biases, held, out)
    return held


cdef inline Py_ssize_t pool_some_shares(
    Responses *responses, lanes *like, bint is_stored, const float *biases, Py_ssize_t left,
    Table out,
) noexcept nogil:
    # Pools some of the biases that are left, and returns how many. Most kernels have 3, 4, 7 or 8.
    if left >= 8:
        return pool_held(responses, like, is_stored, biases, 8, out)
    if left >= 7:
        return pool_held(responses, like, is_stored, biases, 7, out)
    if left >= 4:
        return pool_held(responses, like, is_stored, biases, 4, out)
    if left >= 3:
        return pool_held(responses, like, is_stored, biases, 3, out)
    return pool_held(responses, like, is_stored, biases, 1, out)


cdef inline void add_counts(
    lanes *measures, lanes high, lanes sums, lanes run, lanes longest, float steps, float end
) noexcept nogil:
    # Adds a stretch of `steps` responses, which ends at the position `end`. Its first run began
    # with at most STRETCH; if that was cut, the run is still the longest of the stretch.
    cdef lanes zero = filled(measures, 0)
    cdef lanes cut = larger(measures[RUN] - <float>STRETCH, zero)
    measures[HIGH] = measures[HIGH] + high
    measures[POSITIONS] = measures[POSITIONS] + (high * end - sums)
    measures[LONGEST] = larger(measures[LONGEST], longest + cut)
    measures[RUN] = add_if_equal(high, filled(measures, steps), run, cut)


cdef inline void pool_stretch(
    Responses *twins, bint is_stored, lanes *biases, Py_ssize_t start, Py_ssize_t stop,
    lanes *first, lanes *second,
) noexcept nogil:
    # A high response is counted in `sums` once for each step from it to the end of the stretch.
    cdef lanes most = filled(biases, STRETCH), high = filled(biases, 0), sums = high, a, b, above
    cdef lanes run = halves(smaller(first[RUN], most), smaller(second[RUN], most)), longest = run
    cdef lanes first_total = first[TOTAL], second_total = second[TOTAL]
    cdef Py_ssize_t t
    for t in range(start, stop):
        a = response_at(twins, biases, t, is_stored)
        b = response_at(twins + 1, biases, t, is_stored)
        first_total = add_if_above(a, biases[0], first_total, a)
        second_total = add_if_above(b, biases[1], second_total, b)
        above = halves_above(a, biases[0], b, biases[1])
        high = halves_minus(high, above)
        sums = halves_plus(sums, high)
        run = halves_and(halves_minus(run, above), above)
        longest = halves_larger(longest, run)
    first[TOTAL], second[TOTAL] = first_total, second_total
    add_counts(
        first, half_of(high, 0), half_of(sums, 0), half_of(run, 0), half_of(longest, 0),
        stop - start, stop - twins.start,
    )
    add_counts(
        second, half_of(high, 1), half_of(sums, 1), half_of(run, 1), half_of(longest, 1),
        stop - start, stop - twins.start,
    )


cdef inline void put_four(lanes *measures, lanes bias, float share, Table out) noexcept nogil:
    # The share of responses above the bias, their longest run, mean excess and mean position.
    cdef lanes zero = filled(measures, 0), one = filled(measures, 1), high = measures[HIGH]
    cdef lanes each = divide(one, larger(high, one))
    put(out, 0, high * share)
    put(out, 1, measures[LONGEST])
    put(out, 2, <lanes>if_above(high, zero, measures[TOTAL] * each - bias, zero))
    put(out, 3, <lanes>if_above(high, zero, measures[POSITIONS] * each, -one))


cdef inline void pool_four(
    Responses *twins, bint is_stored, lanes *biases, Table first_out, Table second_out
) noexcept nogil:
    # Two kernels that pool the same points, each against one bias.
    cdef lanes first[MEASURES]
    cdef lanes second[MEASURES]
    cdef float share = <float>1 / (twins.stop - twins.start)
    cdef Py_ssize_t start = twins.start, stop
    cdef int i
    for i in range(MEASURES):
        first[i] = second[i] = filled(biases, 0)
    while start < twins.stop:
        stop = min(start + STRETCH, twins.stop)
        pool_stretch(twins, is_stored, biases, start, stop, first, second)
        start = stop
    put_four(first, biases[0], share, first_out)
    put_four(second, biases[1], share, second_out)
