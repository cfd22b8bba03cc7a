# The products of all pairs of rows, in integers of 16 bits, of which x86-64 multiplies twice as
# many at a time as of floats.
#
# The columns are taken a slab at a time. Each row's part of it is scaled to a length of LENGTH and
# rounded, which moves it by about 1e-4 of that length. No sum of products can then overflow.

cdef enum:
    SLAB = 256
    LENGTH = 32700
    LEFT_ROWS = 4  # that are multiplied with a panel at once

cdef float LEAST_SQUARES = 1e-30  # below this, the squares have lost their precision


cdef struct Rows:
    const float *values
    Py_ssize_t count, row_step, column_step  # the steps are in floats
    # The slab at hand, rounded. A panel is two vectors of rows, and a lane holds two columns.
    float *panels  # panels x SLAB / 2 x 2 vectors
    float *units  # for each row, what 1 stands for


cdef struct ProductJob:
    Rows left, right
    bint is_square  # both are the same rows, and only the lower triangle is wanted
    Py_ssize_t columns
    Table out


cdef inline void gather_panel(
    Rows *rows, Py_ssize_t first, Py_ssize_t start, Py_ssize_t columns, lanes *values
) noexcept nogil:
    # Columns x 2 vectors, with zeros for missing rows and to make the columns even.
    cdef Py_ssize_t width = 2 * lane_count(values), count = min(width, rows.count - first), i, j
    cdef Py_ssize_t row_step = rows.row_step, column_step = rows.column_step
    cdef const float *source = rows.values + first * row_step + start * column_step
    if count < width or columns % 2:
        memset(values, 0, 2 * SLAB * sizeof(lanes))
    for j in range(columns):
        if count == width and row_step == 1:
            prefetch(source + j * column_step + 2 * width)
            for i in range(2):
                values[2 * j + i] = (<lanes *>(source + j * column_step))[i]
        else:
            for i in range(count):
                (<float *>values)[j * width + i] = source[i * row_step + j * column_step]


cdef inline lanes nearest_whole(lanes value) noexcept nogil:
    return (value + <float>0xC00000) - <float>0xC00000


cdef inline void round_panel(
    lanes *values, Py_ssize_t pairs, lanes *panel, lanes *units
) noexcept nogil:
    cdef lanes zero = filled(values, 0), squares, gain, low, high
    cdef Py_ssize_t i, j
    for i in range(2):
        squares = zero
        for j in range(pairs):
            low, high = values[4 * j + i], values[4 * j + 2 + i]
            squares = squares + (low * low + high * high)
        units[i] = divide(root(squares), filled(values, LENGTH))
        gain = divide(filled(values, 1), units[i])
        gain = if_above(squares, filled(values, LEAST_SQUARES), gain, zero)
        for j in range(pairs):
            low, high = values[4 * j + i] * gain, values[4 * j + 2 + i] * gain
            panel[2 * j + i] = halves(nearest_whole(low), nearest_whole(high))


cdef inline void round_slab(
    Rows *rows, lanes *like, Py_ssize_t start, Py_ssize_t columns
) noexcept nogil:
    cdef lanes values[2 * SLAB]
    cdef Py_ssize_t width = 2 * lane_count(like), first
    for first from 0 <= first < rows.count by width:
        gather_panel(rows, first, start, columns, values)
        round_panel(
            values, (columns + 1) // 2, <lanes *>(rows.panels + first * (SLAB // 2)),
            <lanes *>(rows.units + first),
        )


cdef inline void multiply_panel(
    ProductJob *job, Py_ssize_t down, Py_ssize_t across, Py_ssize_t pairs, lanes *products
) noexcept nogil:
    # LEFT_ROWS x 2 vectors: the left rows from `down` times the right panel at `across`.
    cdef lanes sums[2 * LEFT_ROWS]
    cdef Py_ssize_t width = 2 * lane_count(products), lane = down % width, pair
    cdef const int32_t *left = <int32_t *>job.left.panels + (down - lane) * (SLAB // 2) + lane
    cdef lanes *right = <lanes *>(job.right.panels + across * (SLAB // 2))
    cdef lanes *units = <lanes *>(job.right.units + across)
    cdef int i, j
    for i in range(LEFT_ROWS):
        sums[2 * i] = sums[2 * i + 1] = filled(products, 0)
        prefetch(part_of(job.out, down + i, across).values)
        prefetch(part_of(job.out, down + i, across + width - 1).values)
    for pair in range(pairs):
        for i in range(LEFT_ROWS):
            for j in range(2):
                add_half_products(sums + 2 * i + j, right + 2 * pair + j, left[pair * width + i])
    for i in range(LEFT_ROWS):
        for j in range(2):
            products[2 * i + j] = floats_of(sums[2 * i + j]) * (units[j] * job.left.units[down + i])


cdef inline void add_products_to(
    Table out, Py_ssize_t rows, Py_ssize_t columns, lanes *products
) noexcept nogil:
    cdef Py_ssize_t width = 2 * lane_count(products), i, j
    cdef float *row
    for i in range(min(rows, <Py_ssize_t>LEFT_ROWS)):
        row = part_of(out, i, 0).values
        if columns >= width:
            for j in range(2):
                (<lanes *>row)[j] = (<lanes *>row)[j] + products[2 * i + j]
        else:
            for j in range(columns):
                row[j] += (<float *>products)[i * width + j]


cdef inline void run_products(ProductJob *job, lanes *like) noexcept nogil:
    cdef lanes products[2 * LEFT_ROWS]
    cdef Py_ssize_t width = 2 * lane_count(like), start, columns, top, down, across
    for start from 0 <= start < job.columns by SLAB:
        columns = min(<Py_ssize_t>SLAB, job.columns - start)
        round_slab(&job.left, like, start, columns)
        if not job.is_square:
            round_slab(&job.right, like, start, columns)
        for across from 0 <= across < job.right.count by width:
            top = across if job.is_square else 0
            for down from top <= down < job.left.count by LEFT_ROWS:
                multiply_panel(job, down, across, (columns + 1) // 2, products)
                add_products_to(
                    part_of(job.out, down, across), job.left.count - down,
                    job.right.count - across, products,
                )


cdef Rows rows_of(const float[:, :] values, Scratch scratch) except *:
    cdef Py_ssize_t room = round_up(values.shape[0], 2 * WIDEST), size = sizeof(float)
    return Rows(
        &values[0, 0], values.shape[0], values.strides[0] // size, values.strides[1] // size,
        scratch.floats(room * (SLAB // 2)), scratch.floats(room),
    )


def add_rounded_product(left, right, out):
    """Add about `left @ right.T`. If `left is right`, only the lower triangle is of use."""
    cdef ProductJob job
    cdef Scratch scratch = Scratch()
    job.is_square, job.columns, job.left = left is right, left.shape[1], rows_of(left, scratch)
    job.right = job.left if job.is_square else rows_of(right, scratch)
    job.out = table_of(out, job.left.count, 0)
    dispatch(&job, cpu_level())
