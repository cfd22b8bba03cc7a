"""The full convolution of rectified features, and its gradients, visiting only positive features.

Batch norm and dropout leave about two features in five above zero. The others add nothing to the
result or to the weights' gradient, and have no gradient themselves.

Layout:
    features    cases x bins x inputs, before rectifying
    weights     a matrix for each tap, inputs x outputs; outputs are a multiple of OUTPUT_BLOCK
    results     cases x bins x outputs; tap t reads bin b + t - (taps - 1) // 2 for bin b

Vectors have eight lanes on every processor, so that all give the same bits.
"""

import numpy as np

from tsckit_native.dispatch cimport LEVEL_AVX2, avx2_int, baseline_int, cpu_level

from tsckit_mcnn.vectors cimport (
    add, add_scaled, allocate, fill, float8, multiply, prefetch,
)

cdef enum:
    LANES = 8
    LINE = 16  # floats in a cache line
    FORWARD_VECTORS = 8  # of outputs, held in registers
    FORWARD_INPUTS = 96  # whose weights for those outputs fit the first-level cache
    BACKWARD_VECTORS = 4  # half as many, since both the weights and their gradient are held
    BACKWARD_INPUTS = LINE
    FORWARD_OUTPUTS = FORWARD_VECTORS * LANES
    BACKWARD_OUTPUTS = BACKWARD_VECTORS * LANES

INPUT_BLOCK = BACKWARD_INPUTS
OUTPUT_BLOCK = FORWARD_OUTPUTS
MAX_ROWS = 2**24  # cases x bins, so that offsets fit 32 bits

cdef struct Layer:
    Py_ssize_t cases, bins, inputs, outputs, taps
    const float *features
    float **weights

# A positive feature, and the byte offset of the vectors that it multiplies.
cdef struct Active:
    float value
    unsigned int offset

cdef struct Forward:
    float *results
    float8 *packed  # FORWARD_INPUTS x FORWARD_VECTORS weights
    Active *active  # for each case and bin, its features within a block of inputs
    Py_ssize_t *starts  # of those lists, and the end of the last

cdef struct Backward:
    Py_ssize_t first, stop  # the blocks of inputs to work on
    const float8 *upstream  # tiles of outputs x bins x cases x BACKWARD_VECTORS
    float *feature_gradient
    float **weight_gradients
    Active *active  # for each input of a block, its features in order of bin and then case
    Py_ssize_t *starts  # BACKWARD_INPUTS x (bins + 1): where each bin starts in `active`
    float8 *dots  # like `active`: the feature's gradient, with its lanes not yet added up


cdef inline const float8 *at(const float8 *vectors, Active feature) noexcept nogil:
    return <const float8 *>(<const char *>vectors + feature.offset)


cdef inline void list_by_row(
    const Layer *layer, Forward *work, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t row, which, end = 0
    cdef Active *active = work.active
    cdef const float *values
    for row in range(layer.cases * layer.bins):
        work.starts[row] = end
        values = layer.features + row * layer.inputs + first
        for which in range(count // LINE):
            prefetch(values + 2 * layer.inputs + which * LINE, 0, 3)
        for which in range(count):
            active[end] = Active(values[which], which * FORWARD_VECTORS * sizeof(float8))
            end += not values[which] <= 0  # so that a NaN is kept
    work.starts[layer.cases * layer.bins] = end


cdef inline void add_weighted(
    float8 *results, const float8 *packed, const Active *feature, const Active *end
) noexcept nogil:
    cdef float8 sums[FORWARD_VECTORS]
    cdef Py_ssize_t column
    for column in range(FORWARD_VECTORS):
        sums[column] = results[column]
    while feature < end:
        for column in range(FORWARD_VECTORS):
            add_scaled(&sums[column], at(packed, feature[0]) + column, feature.value)
        feature += 1
    for column in range(FORWARD_VECTORS):
        results[column] = sums[column]


cdef inline void convolve_tap(
    const Layer *layer, Forward *work, Py_ssize_t tap, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    """Adds one tap's share for a block of inputs, and meanwhile fetches the next weights."""
    cdef Py_ssize_t shift = tap - (layer.taps - 1) // 2
    cdef Py_ssize_t tile, output, which, case, index, row, line
    cdef const float *weights = layer.weights[tap] + first * layer.outputs
    cdef const float *ahead = layer.weights[0] + (first + count) * layer.outputs
    if tap + 1 < layer.taps:
        ahead = layer.weights[tap + 1] + first * layer.outputs
    cdef Py_ssize_t rows = layer.cases * (layer.bins - max(shift, -shift))
    cdef Py_ssize_t lines = (count * FORWARD_OUTPUTS // LINE + rows - 1) // rows  # for each row
    for tile in range(layer.outputs // FORWARD_OUTPUTS):
        output = tile * FORWARD_OUTPUTS
        for which in range(count):
            for line in range(FORWARD_VECTORS):
                work.packed[which * FORWARD_VECTORS + line] = (
                    <const float8 *>(weights + which * layer.outputs + output)
                )[line]
        for case in range(layer.cases):
            for index in range(max(0, shift), layer.bins + min(0, shift)):
                for _ in range(lines):
                    prefetch(ahead, 0, 2)
                    ahead += LINE
                row = case * layer.bins + index
                add_weighted(
                    <float8 *>(work.results + (row - shift) * layer.outputs + output),
                    work.packed,
                    work.active + work.starts[row],
                    work.active + work.starts[row + 1],
                )


cdef inline int forward(const Layer *layer, Forward *work) noexcept nogil:
    cdef Py_ssize_t first = 0, count, tap
    while first < layer.inputs:
        count = min(<Py_ssize_t>FORWARD_INPUTS, layer.inputs - first)
        list_by_row(layer, work, first, count)
        for tap in range(layer.taps):
            convolve_tap(layer, work, tap, first, count)
        first += count
    return 0


cdef inline void list_by_input(const Layer *layer, Backward *work, Py_ssize_t first) noexcept nogil:
    """Lists the positive features of a block of inputs, and clears the block's gradient."""
    cdef Py_ssize_t[BACKWARD_INPUTS] ends
    cdef Py_ssize_t which, index, case, place
    cdef unsigned int offset = 0
    cdef Active *active = work.active
    cdef float value
    for which in range(BACKWARD_INPUTS):
        ends[which] = work.starts[which * (layer.bins + 1)] = which * (layer.cases * layer.bins + 1)
    for index in range(layer.bins):
        for case in range(layer.cases):
            place = (case * layer.bins + index) * layer.inputs + first
            prefetch(layer.features + place + LINE, 0, 2)
            prefetch(work.feature_gradient + place + LINE, 0, 2)
            for which in range(BACKWARD_INPUTS):
                value = layer.features[place + which]
                work.feature_gradient[place + which] = 0
                active[ends[which]] = Active(value, offset)
                ends[which] += not value <= 0
            offset += BACKWARD_VECTORS * sizeof(float8)
        for which in range(BACKWARD_INPUTS):
            work.starts[which * (layer.bins + 1) + index + 1] = ends[which]


cdef inline void differentiate_run(
    const float8 *weights, float8 *gradient, const float8 *upstream, const Active *feature,
    const Active *end, float8 *dot,
) noexcept nogil:
    """For one input, tap and tile of outputs. Each upstream vector serves both gradients."""
    cdef float8 held[BACKWARD_VECTORS]
    cdef float8 sums[BACKWARD_VECTORS]
    cdef float8 products[BACKWARD_VECTORS]
    cdef float8 vector
    cdef const float8 *vectors
    cdef Active current
    cdef Py_ssize_t column
    for column in range(BACKWARD_VECTORS):
        held[column] = weights[column]
        fill(&sums[column], <float>0)
    while feature < end:
        current = feature[0]
        vectors = at(upstream, current)
        for column in range(BACKWARD_VECTORS):
            vector = vectors[column]
            add_scaled(&sums[column], &vector, current.value)
            multiply(&products[column], &vector, &held[column])
        # In pairs, since a chain of additions would keep the processor waiting.
        add(&products[0], &products[1])
        add(&products[2], &products[3])
        add(&products[0], &products[2])
        add(dot, &products[0])
        feature += 1
        dot += 1
    for column in range(BACKWARD_VECTORS):
        gradient[column] = sums[column]


cdef inline void differentiate_tile(
    const Layer *layer, Backward *work, Py_ssize_t first, Py_ssize_t output
) noexcept nogil:
    cdef const float8 *upstream = work.upstream + output // LANES * layer.cases * layer.bins
    cdef Py_ssize_t which, tap, shift, start, place, line, ahead
    cdef const Py_ssize_t *starts
    for which in range(BACKWARD_INPUTS):
        starts = work.starts + which * (layer.bins + 1)
        place = (first + which) * layer.outputs + output
        # The tiles of this block fetch the weights of the next, in the order of memory.
        ahead = (first + BACKWARD_INPUTS) * layer.outputs + output * BACKWARD_INPUTS
        ahead += which * BACKWARD_OUTPUTS
        for tap in range(layer.taps):
            for line in range(BACKWARD_OUTPUTS // LINE):
                prefetch(layer.weights[tap] + ahead + line * LINE, 0, 2)
                prefetch(work.weight_gradients[tap] + ahead + line * LINE, 0, 2)
                prefetch(layer.weights[tap] + place + layer.outputs + line * LINE, 0, 3)
            shift = tap - (layer.taps - 1) // 2
            start = starts[max(0, shift)]
            differentiate_run(
                <const float8 *>(layer.weights[tap] + place),
                <float8 *>(work.weight_gradients[tap] + place),
                upstream - shift * layer.cases * BACKWARD_VECTORS,
                work.active + start,
                work.active + starts[layer.bins + min(0, shift)],
                work.dots + start,
            )


cdef inline void store_dots(const Layer *layer, Backward *work, Py_ssize_t first) noexcept nogil:
    """Moves the finished dots to the features' gradient, and leaves them zero."""
    cdef Py_ssize_t which, index, entry, case, place
    cdef const Py_ssize_t *starts
    cdef const float *dot
    for which in range(BACKWARD_INPUTS):
        starts = work.starts + which * (layer.bins + 1)
        for index in range(layer.bins):
            for entry in range(starts[index], starts[index + 1]):
                case = work.active[entry].offset // (BACKWARD_VECTORS * sizeof(float8))
                case -= index * layer.cases
                dot = <const float *>&work.dots[entry]
                place = (case * layer.bins + index) * layer.inputs + first + which
                work.feature_gradient[place] = (
                    (dot[0] + dot[4]) + (dot[2] + dot[6]) + ((dot[1] + dot[5]) + (dot[3] + dot[7]))
                )
                fill(&work.dots[entry], <float>0)


cdef inline int backward(const Layer *layer, Backward *work) noexcept nogil:
    cdef Py_ssize_t block, tile
    for block in range(work.first, work.stop):
        list_by_input(layer, work, block * BACKWARD_INPUTS)
        for tile in range(layer.outputs // BACKWARD_OUTPUTS):
            differentiate_tile(layer, work, block * BACKWARD_INPUTS, tile * BACKWARD_OUTPUTS)
        store_dots(layer, work, block * BACKWARD_INPUTS)
    return 0


cdef baseline_int forward_baseline(const Layer *layer, Forward *work) noexcept nogil:
    return forward(layer, work)


cdef avx2_int forward_avx2(const Layer *layer, Forward *work) noexcept nogil:
    return forward(layer, work)


cdef baseline_int backward_baseline(const Layer *layer, Backward *work) noexcept nogil:
    return backward(layer, work)


cdef avx2_int backward_avx2(const Layer *layer, Backward *work) noexcept nogil:
    return backward(layer, work)


cdef float **addresses(list owner, list matrices) except NULL:
    cdef float **pointers = <float **>allocate(owner, len(matrices) * sizeof(float *))
    cdef const float[:, ::1] matrix
    cdef Py_ssize_t tap
    for tap, matrix in enumerate(matrices):
        pointers[tap] = <float *>&matrix[0, 0]
    return pointers


cdef Layer describe(list owner, const float[:, :, ::1] features, list weights, results) except *:
    cases, bins, inputs = features.shape[0], features.shape[1], features.shape[2]
    outputs = results.shape[2]
    if (
        results.shape != (cases, bins, outputs)
        or {weight.shape for weight in weights} != {(inputs, outputs)}
        or len(weights) > bins
        or outputs % OUTPUT_BLOCK
        or inputs % INPUT_BLOCK
        or not 0 < cases * bins <= MAX_ROWS
        or not inputs * outputs
    ):
        raise ValueError(
            f"the weights do not map features {(cases, bins, inputs)} to whole blocks of results "
            f"{results.shape}"
        )
    return Layer(
        cases, bins, inputs, outputs, len(weights), &features[0, 0, 0], addresses(owner, weights)
    )


def add_convolution(features, list weights, results):
    """Adds the convolution of the positive features to `results`."""
    cdef list owner = []
    cdef Layer layer = describe(owner, features, weights, results)
    cdef float[:, :, ::1] sums = results
    cdef Py_ssize_t rows = layer.cases * layer.bins
    cdef Forward work = Forward(
        results=&sums[0, 0, 0],
        packed=<float8 *>allocate(owner, FORWARD_INPUTS * FORWARD_VECTORS * sizeof(float8)),
        active=<Active *>allocate(owner, rows * FORWARD_INPUTS * sizeof(Active)),
        starts=<Py_ssize_t *>allocate(owner, (rows + 1) * sizeof(Py_ssize_t)),
    )
    cdef int level = cpu_level()
    with nogil:
        if level >= LEVEL_AVX2:
            forward_avx2(&layer, &work)
        else:
            forward_baseline(&layer, &work)


def fill_gradients(
    features, list weights, upstream, feature_gradient, list weight_gradients, slice blocks
):
    """Fills both gradients, for those inputs that are in `blocks` of INPUT_BLOCK."""
    cdef list owner = []
    cdef Layer layer = describe(owner, features, weights, upstream)
    cdef Layer gradients = describe(owner, feature_gradient, weight_gradients, upstream)
    if (gradients.inputs, gradients.taps) != (layer.inputs, layer.taps):
        raise ValueError("the gradients must have the shapes of the features and the weights")
    first, stop, _ = blocks.indices(layer.inputs // INPUT_BLOCK)
    tiles = upstream.reshape(layer.cases, layer.bins, -1, BACKWARD_OUTPUTS).transpose(2, 1, 0, 3)
    cdef float *packed = <float *>allocate(owner, tiles.nbytes)
    np.copyto(np.reshape(<float[:tiles.size]>packed, tiles.shape), tiles)
    cdef Py_ssize_t entries = BACKWARD_INPUTS * (layer.cases * layer.bins + 1)
    cdef Backward work = Backward(
        first=first,
        stop=stop,
        upstream=<float8 *>packed,
        feature_gradient=<float *>gradients.features,
        weight_gradients=gradients.weights,
        active=<Active *>allocate(owner, entries * sizeof(Active)),
        starts=<Py_ssize_t *>allocate(owner, BACKWARD_INPUTS * (layer.bins + 1) * sizeof(size_t)),
        dots=<float8 *>allocate(owner, entries * sizeof(float8)),
    )
    cdef int level = cpu_level()
    with nogil:
        if level >= LEVEL_AVX2:
            backward_avx2(&layer, &work)
        else:
            backward_baseline(&layer, &work)
