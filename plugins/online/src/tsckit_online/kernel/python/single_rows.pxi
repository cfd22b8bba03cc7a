# Takes one plain row straight to the engine. Whatever is new or unusual, such as an unseen label or
# an infinite value, is declined untouched, and the caller then takes the core's general way.

cdef enum:
    DECLINED = -2

cdef object ndarray = np.ndarray


@cython.final
cdef class SingleRows:
    """It knows the classes and categories of one schema, and declines those that came later."""

    cdef Engine engine
    cdef dict columns  # the position of each name
    cdef list categories  # per feature: None, or its texts; once needed, the code of each text
    cdef dict codes  # by the label's text
    cdef dict recent_codes  # by (type, label), since 1 == True
    cdef list single_labels  # by code: an array of just that label, once it has been needed
    cdef readonly object schema
    cdef object labels

    def __cinit__(self, Engine engine not None, schema, labels):
        self.engine, self.schema, self.labels = engine, schema, labels
        self.columns = {name: j for j, name in enumerate(schema.columns[:len(engine.nominal)])}
        self.categories = [None] * len(engine.nominal)
        for column, texts in schema.nominal.items():
            self.categories[column] = texts
        self.codes = {text: code for code, text in enumerate(schema.classes)}
        self.recent_codes, self.single_labels = {}, [None] * len(labels)

    def __reduce__(self):
        return SingleRows, (self.engine, self.schema, self.labels)

    def step(self, x, label):
        """Predicts one row, then learns it unless the label is None. Negative if declined."""
        return self.step_row(x, 1, label)

    def step_table(self, X, y):
        """`step` for a table of one row, and `y` of one label or None. None if declined."""
        cdef int32_t answer = DECLINED
        if not (y is None or is_single(y)):
            return None
        label = None if y is None else y[0]
        if type(X) is ndarray:
            answer = self.step_row(X, 2, label)
        elif is_single(X) and type(X[0]) is not dict:
            answer = self.step_row(X[0], 1, label)
        if answer < 0:
            return None
        if self.single_labels[answer] is None:
            self.single_labels[answer] = self.labels[answer:answer + 1]
        return self.single_labels[answer].copy()

    cdef int32_t step_row(self, x, int rank, label) except? -1:
        cdef int32_t code = -1 if label is None else self.code_of(label)
        if code == DECLINED or not self.codes:
            return DECLINED
        # Not a buffer of the object's own: another thread may run while this waits for the lock.
        cdef double* row = <double*>malloc(len(self.categories) * sizeof(double))
        if row == NULL:
            raise MemoryError
        try:
            return self.engine.run_one(row, code) if self.read(x, rank, row) else DECLINED
        finally:
            free(row)

    def as_table(self, x):
        """One row as a table of numbers and codes. None if declined."""
        table = np.empty((1, len(self.categories)))
        cdef double[:, ::1] cells = table
        return table if self.codes and self.read(x, 1, &cells[0, 0]) else None

    def knows(self, labels):
        """Whether this is a list or array of labels that are all classes already."""
        if type(labels) is ndarray and labels.ndim == 1:
            labels = labels.tolist() if labels.dtype.kind in "iuUO" else list(labels)
        return type(labels) in (list, tuple) and all([self.code_of(item) >= 0 for item in labels])

    cdef int32_t code_of(self, label) except? -1:
        key = type(label), label
        try:
            return self.recent_codes[key]
        except TypeError:
            return DECLINED
        except KeyError:
            code = None if is_missing(label) else self.codes.get(label_text(label))
        if code is None:
            return DECLINED
        if len(self.recent_codes) < 4 * len(self.codes):
            self.recent_codes[key] = code
        return code

    cdef bint read(self, x, int rank, double* row) except -1:
        cdef Py_ssize_t j, width = len(self.categories)
        if type(x) is ndarray:
            return not self.engine.layout.most_nominal and read_floats(x, rank, row, width)
        if type(x) is dict:
            return len(self.columns) == width and self.read_named(x, row)
        if not (type(x) is list or type(x) is tuple) or len(x) != width:
            return False
        for j in range(width):
            if not self.read_cell(x[j], j, row):
                return False
        return True

    cdef bint read_named(self, dict x, double* row) except -1:
        cdef Py_ssize_t j
        for j in range(len(self.columns)):
            row[j] = NAN
        for name, cell in x.items():
            place = self.columns.get(name if type(name) is str else str(name))
            if place is None or not self.read_cell(cell, place, row):
                return False
        return True

    cdef inline bint read_cell(self, cell, Py_ssize_t j, double* row) except -1:
        if cell is None:
            row[j] = NAN
            return True
        texts = self.categories[j]
        if type(texts) is tuple:
            texts = self.categories[j] = {text: code for code, text in enumerate(texts)}
        if texts is not None:
            cell = code_in(texts, cell) if type(cell) is str else None
        if not isinstance(cell, (float, int)):
            return False
        row[j] = cell
        return not fabs(row[j]) > DBL_MAX


cdef inline code_in(texts, text):
    """From a dict, or from the core's texts of a growing column, which have an index already."""
    if type(texts) is dict:
        return (<dict>texts).get(text)
    try:
        return texts.index(text)
    except ValueError:
        return None


cdef inline bint is_single(table) except -1:
    if type(table) is ndarray:
        return table.ndim > 0 and len(table) == 1
    return type(table) is list and len(<list>table) == 1


cdef bint read_floats(array, int rank, double* row, Py_ssize_t width) except -1:
    """From an array of shape (width,), or of shape (1, width) if `rank` is 2."""
    cdef Py_buffer view
    cdef Py_ssize_t j
    try:
        PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO)
    except ValueError:  # dates have no buffer
        return False
    try:
        if view.ndim != rank or view.shape[rank - 1] != width or (rank == 2 and view.shape[0] != 1):
            return False
        if strcmp(view.format, "d"):
            return array.dtype.kind in "fiub" and read_floats(array.astype("d"), rank, row, width)
        for j in range(width):
            memcpy(row + j, <char*>view.buf + j * view.strides[rank - 1], sizeof(double))
        return not any_beyond(row, width, DBL_MAX)
    finally:
        PyBuffer_Release(&view)
