# What every transform shares: its input and output, and a block of cases laid out for vectors.

cdef enum:
    ALIGNMENT = 64
    UNITS_PER_CHECK = 32  # how many kernels or groups pass between two looks at the clock
    TILE = 32  # points or windows that pass together from one stage of a kernel to the next


cdef struct Table:
    # Features x cases. Rows have room for the cases rounded up to WIDEST.
    float *values
    Py_ssize_t pitch  # floats from one row to the next


cdef struct Block:
    # `width` cases, interleaved: point t of a channel of the case in lane l is at
    # values[channel * pitch + t * width + l]. Each channel has `margin` points of zeros on either
    # side. With a width of 1, a vector holds successive points of one case instead.
    float *values
    Py_ssize_t width, pitch, margin


cdef struct Transform:
    const float *series
    Py_ssize_t cases, channels, length
    Table out
    Block block
    Py_ssize_t span  # floats that hold a value for each point of the block, in whole vectors
    int level  # the instruction set that the block is laid out for
    Watch watch


cdef class Scratch:
    """Hands out aligned memory that lasts as long as it does."""

    cdef list arrays

    def __cinit__(self):
        self.arrays = []

    cdef float *floats(self, Py_ssize_t count) except NULL:
        # They start as zeros, and a vector may run over their end.
        cdef float[::1] array = np.zeros(count + 3 * WIDEST, np.float32)
        self.arrays.append(array)
        return <float *>round_up(<uintptr_t>&array[0], ALIGNMENT)

    cdef int32_t *integers(self, Py_ssize_t count) except NULL:
        return <int32_t *>self.floats(count)


cdef inline Py_ssize_t round_up(Py_ssize_t value, Py_ssize_t step) noexcept nogil:
    return (value + step - 1) // step * step


cdef Table table_of(float[:, :] values, Py_ssize_t rows, Py_ssize_t cases) except *:
    if values.shape[0] != rows or values.shape[1] < round_up(cases, WIDEST):
        raise ValueError("the table has the wrong shape")
    if values.strides[1] != sizeof(float):
        raise ValueError("the table's rows must be contiguous")
    return Table(&values[0, 0], values.strides[0] // <Py_ssize_t>sizeof(float))


cdef Scratch start_transform(
    Transform *work, const float[:, :, ::1] series, Py_ssize_t margin, bint one_at_a_time, token
):
    cdef Scratch scratch = Scratch()
    work.level = cpu_level()
    cdef Py_ssize_t width = 1 if one_at_a_time else 4 << work.level  # 4, 8 or 16 lanes
    work.series = &series[0, 0, 0]
    work.cases, work.channels, work.length = series.shape[0], series.shape[1], series.shape[2]
    work.block.width, work.block.margin = width, margin
    work.block.pitch = (work.length + margin) * width
    work.block.values = scratch.floats(work.channels * work.block.pitch + margin * width)
    work.span = round_up(work.length * width, WIDEST)
    start_watch(&work.watch, token)
    return scratch


cdef inline float *channel_of(Block *block, Py_ssize_t channel) noexcept nogil:
    return block.values + block.margin * block.width + channel * block.pitch


cdef inline void pack_channel(Transform *work, Py_ssize_t first, Py_ssize_t channel) noexcept nogil:
    # Lanes past the last case keep what they held, and their results are never read.
    cdef Py_ssize_t width = work.block.width, length = work.length, lane, t
    cdef float *packed = channel_of(&work.block, channel)
    cdef const float *series
    for lane in range(min(width, work.cases - first)):
        series = work.series + ((first + lane) * work.channels + channel) * length
        for t in range(length):
            packed[t * width + lane] = series[t]


cdef inline void pack(Transform *work, Py_ssize_t first) noexcept nogil:
    cdef Py_ssize_t channel
    for channel in range(work.channels):
        pack_channel(work, first, channel)


cdef inline Py_ssize_t vectors_for(lanes *like, Block *block, Py_ssize_t points) noexcept nogil:
    return (points * block.width + lane_count(like) - 1) // lane_count(like)


cdef inline Table part_of(Table table, Py_ssize_t row, Py_ssize_t case) noexcept nogil:
    table.values += row * table.pitch + case
    return table


cdef inline void put(Table table, Py_ssize_t row, lanes features) noexcept nogil:
    (<lanes *>(table.values + row * table.pitch))[0] = features


cdef inline void put_lane(
    Table table, Py_ssize_t rows, const float *features, Py_ssize_t lane
) noexcept nogil:
    # Writes one lane of rows x WIDEST features as the features of a lone case.
    cdef Py_ssize_t row
    for row in range(rows):
        table.values[row * table.pitch] = features[row * WIDEST + lane]


cdef inline bint stops_at(Transform *work, Py_ssize_t unit) noexcept nogil:
    return unit % UNITS_PER_CHECK == 0 and must_stop(&work.watch)
