"""Scans rows of delimited text into arrays: CSV, ARFF (dense and sparse), .ts and UCR."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport PyObject
from libc.math cimport NAN
from libc.string cimport memchr, memcpy

from tsckit_files._native.cells cimport (
    BLANK, COMMENT, QUOTE, STOP, Cell, Syntax, cut_cell, has_kind, line_end, plain_end,
    skip_blanks, without_quotes,
)
from tsckit_files._native.clocks cimport TimeSplitter
from tsckit_files._native.memo cimport Memo, knows, recall
from tsckit_files._native.numbers cimport (
    Powers, Run, is_digit, likely, powers_of_ten, read_number, read_run,
)
from tsckit_files._native.repeats cimport Above, ends_alike, note_minutes, note_word, starts_alike
from tsckit_files._native.series cimport SeriesReader

from tsckit_files.errors import BadRow

cdef const Powers* POWERS = powers_of_ten()

# The values of Kind and MetaColumn in tables/columns.py.
cdef enum:
    NUMBER, TIME, CODE, TEXT, SKIP, SERIES

cdef enum:
    LINE, WEIGHT, GAP, OFFSET, LABEL, CASE, CLOCK, DAY

cdef enum:
    MAX_SERIES_VALUES = 1 << 19  # a batch of series ends once it holds this many

cdef struct Column:
    int kind
    Py_ssize_t slot  # a column of X, or ~slot is a row of `meta`
    PyObject* memo  # a Memo, or the TimeSplitter of a TIME column
    double* out  # where the batch's first value goes
    Py_ssize_t stride
    int run  # how many numbers from here on go to neighbouring features and have a separator
    Above above  # unless the column is a feature, whose texts seldom come in runs

cdef struct Cursor:
    const char* at  # the next cell of a row, or else the end of its line
    Py_ssize_t index  # of that cell
    bint ended  # the line had no separator after the last cell


def unix_line_ends(bytes block not None):
    """The text with each CRLF or lone CR replaced by LF."""
    cdef const char* at = block
    cdef const char* end = at + len(block)
    cdef const char* found
    cdef bytes copy = PyBytes_FromStringAndSize(NULL, len(block))
    cdef char* start = copy
    cdef char* out = start
    while at < end:
        found = <const char*>memchr(at, c'\r', end - at)
        if found == NULL:
            found = end
        memcpy(out, at, found - at)
        out += found - at
        if found < end and found[1] != c'\n':
            out[0] = c'\n'
            out += 1
        at = found + 1
    return start[:out - start]


def count_lines(bytes block not None):
    """How many line feeds there are. `bytes.count` takes ten times as long."""
    return len(block) - after_lines(block, 0, len(block))[1]


def after_lines(bytes block not None, Py_ssize_t start, Py_ssize_t lines):
    """Where so many lines from `start` end, or else the block does; and how many were lacking."""
    cdef const char* text = block
    cdef const char* found
    while lines > 0 and 0 <= start < len(block):
        found = <const char*>memchr(text + start, c'\n', len(block) - start)
        if found == NULL:
            return len(block), lines
        start, lines = found - text + 1, lines - 1
    return start, lines


@cython.final
cdef class RowScanner:
    """Reads the rows of the blocks that it is fed. After an error, `line` and `column` say where.

    `columns` holds (kind, slot, memo) for each cell of a row, which may end after `required`.
    """

    cdef Syntax syntax
    cdef char bare_mark  # of a number without quotes, in which a separator cannot be the mark
    cdef Column* columns
    cdef list memos  # keeps the columns' memos alive
    cdef Py_ssize_t width, required
    cdef Py_ssize_t wanted  # the cells from here on are neither read nor counted
    cdef Py_ssize_t capacity  # the rows of a batch, and so the length of a row of `meta`
    cdef double* meta
    cdef SeriesReader series
    cdef readonly bytes block
    cdef readonly Py_ssize_t fed  # the bytes so far, which end with `block`
    cdef const char* at
    cdef const char* end
    cdef const char* last_start
    cdef Py_ssize_t breaks  # line breaks inside the quotes of this row
    cdef Py_ssize_t gap  # empty lines since the last row
    cdef readonly Py_ssize_t line, column, row
    cdef readonly bytes last_row
    cdef readonly bint weighted
    cdef public bint places  # whether to give each row's GAP and OFFSET
    cdef public list texts  # the TEXT cells, with their quotes

    def __cinit__(
        self, list columns not None, Py_ssize_t required, dialect, Py_ssize_t line,
        SeriesReader series=None,
    ):
        cdef Column* column
        self.width, self.required, self.line = len(columns), required, line
        self.series = series
        self.block, self.last_row, self.texts = b"", b"", []
        self.columns = <Column*>PyMem_Calloc(self.width + 1, sizeof(Column))
        if self.columns == NULL:
            raise MemoryError
        self.memos = [memo for _, _, memo in columns]
        for index, (kind, slot, memo) in enumerate(columns):
            if not isinstance(memo, TimeSplitter if kind == TIME else Memo):
                raise TypeError("a column has the wrong kind of memo")
            column = self.columns + <Py_ssize_t>index
            column.kind, column.slot, column.memo = kind, slot, <PyObject*>memo
        self.wanted = self.width
        while not required and self.wanted and self.columns[self.wanted - 1].kind == SKIP:
            self.wanted -= 1
        separator = dialect.separator
        if separator != " ":
            self.find_runs()
        self.syntax.separator, self.syntax.mark = ord(separator), ord(dialect.mark)
        self.bare_mark = self.syntax.mark if dialect.mark != separator else 0
        self.syntax.arff = dialect.arff
        self.flag(" " if separator == "\t" else " \t", BLANK)
        self.flag("\n" + separator + "\t" * (separator == " ") + "%" * dialect.arff, STOP)
        self.flag("," * dialect.loose, BLANK | STOP)
        self.syntax.loose = dialect.loose
        self.flag(dialect.quotes, QUOTE)
        self.flag(dialect.comments, COMMENT)

    def __dealloc__(self):
        PyMem_Free(self.columns)

    cdef void find_runs(self) noexcept:
        cdef Column* column
        cdef Py_ssize_t index
        for index in range(self.width - 2, -1, -1):
            column = self.columns + index
            if column.kind == NUMBER and column.slot >= 0:
                column.run = 1 + (column[1].run if column[1].slot == column.slot + 1 else 0)

    cdef flag(self, str letters, int kind):
        for letter in letters.encode():
            self.syntax.kinds[<unsigned char>letter] |= kind

    @property
    def unread(self):
        """How many bytes are left: after a short scan, those of a row with an open quote."""
        return self.end - self.at

    def feed(self, bytes block not None):
        if not block.endswith(b"\n"):
            raise ValueError("a block must end with a line feed")
        self.block = self.at[:self.end - self.at] + block if self.at != self.end else block
        self.fed += len(block)
        self.at = self.block
        self.end = self.at + len(self.block)

    def scan(self, double[:, ::1] X not None, double[:, ::1] meta not None, Py_ssize_t row):
        """Fill X and `meta` from `row` on. Return the next row, and whether the batch is full.

        The GIL is released until a row needs Python, and then kept: taking it back for each cell
        would mean a wait for each, if another thread is busy.
        """
        cdef const char* after
        self.aim(X, meta)
        self.last_start = NULL
        with nogil:
            row = self.read_plain_rows(row)
        cdef bint full = row >= self.capacity
        while self.at < self.end and not full:
            self.breaks = 0
            after = self.skip_empty(self.at)
            if after != NULL:
                self.gap += 1
                self.at, self.line = after + 1, self.line + 1
                continue
            self.start_row(row)
            after = self.read_row(row)
            if after == NULL:
                break
            self.end_row(after)
            row += 1
            full = row == self.capacity or (
                self.series is not None and self.series.size >= MAX_SERIES_VALUES
            )
        if self.last_start != NULL:
            self.last_row = self.last_start[:line_end(self.last_start) - self.last_start]
        return row, full

    def drop_line(self):
        """Pass over the line at which `scan` stopped, and return it."""
        if self.at == self.end:
            raise ValueError("there is no line left")
        cdef bytes line = self.at[:line_end(self.at) - self.at]
        self.at += len(line) + 1
        self.line, self.gap = self.line + 1, 0
        return line

    cdef int aim(self, double[:, ::1] X, double[:, ::1] meta) except -1:
        cdef Column* column
        cdef Py_ssize_t index
        if meta.shape[0] <= OFFSET or meta.shape[1] != X.shape[0] or X.shape[0] == 0:
            raise ValueError("the arrays do not match")
        self.meta, self.capacity = &meta[0, 0], X.shape[0]
        for index in range(self.width):
            column = self.columns + index
            column.above.text = NULL
            if column.kind > CODE:
                continue
            if column.kind == TIME and ~column.slot != DAY:
                raise ValueError("times must go to DAY and CLOCK")
            if 0 <= column.slot < X.shape[1]:
                column.out, column.stride = &X[0, column.slot], X.shape[1]
            elif 0 <= ~column.slot < meta.shape[0]:
                column.out, column.stride = &meta[~column.slot, 0], 1
            else:
                raise ValueError("a column has no place in the arrays")
        return 0

    cdef inline double* place(self, int meta_column, Py_ssize_t row) noexcept nogil:
        return self.meta + meta_column * self.capacity + row

    cdef inline void start_row(self, Py_ssize_t row) noexcept nogil:
        self.row, self.breaks = row, 0
        self.place(LINE, row)[0] = self.line
        if self.syntax.arff:
            self.place(WEIGHT, row)[0] = 1
        if self.places:
            self.place(GAP, row)[0] = self.gap
            self.place(OFFSET, row)[0] = self.fed - (self.end - self.at)

    cdef inline void end_row(self, const char* line_feed) noexcept nogil:
        self.last_start, self.at = self.at, line_feed + 1
        self.line += 1 + self.breaks
        self.gap = 0

    cdef Py_ssize_t read_plain_rows(self, Py_ssize_t row) noexcept nogil:
        """Read rows that have every cell and need no Python, and return the next row."""
        cdef Cursor cursor
        while row < self.capacity and self.at < self.end and self.skip_empty(self.at) == NULL:
            cursor = Cursor(skip_blanks(&self.syntax, self.at), 0, False)
            if self.syntax.arff and cursor.at[0] == c'{':
                break
            self.read_plain_cells(&cursor, row)
            if cursor.index < self.width or cursor.at[0] != c'\n':
                break
            self.start_row(row)
            self.end_row(cursor.at)
            row += 1
        return row

    cdef inline void read_plain_cells(self, Cursor* cursor, Py_ssize_t row) noexcept nogil:
        """Move past numbers, and texts that have been seen before."""
        cdef Run run = Run(NULL, self.end, self.syntax.separator, self.bare_mark)
        cdef Column* column
        cdef const char* after
        cdef int count
        while cursor.index < self.wanted and not cursor.ended:
            column = self.columns + cursor.index
            if column.run > 1:
                run.at = cursor.at
                count = read_run(&run, column.out + row * column.stride, column.run)
                cursor.at = run.at
                cursor.index += count
                if count == column.run:
                    continue
                column += count
            after = self.read_plain_cell(cursor.at, column, row)
            if after == NULL:
                return
            self.pass_cell(cursor, after)

    cdef inline const char* read_plain_cell(
        self, const char* at, Column* column, Py_ssize_t row
    ) noexcept nogil:
        """Read one cell and return the byte that stops it, or NULL if that takes `read_cell`."""
        cdef const char* last
        if column.kind > CODE:
            return plain_end(&self.syntax, at, self.end) if column.kind == SKIP else NULL
        cdef double* out = column.out + row * column.stride
        if column.kind == NUMBER:
            last = read_number(at, self.end, self.bare_mark, POWERS, out)
            if likely(last != NULL and (last[0] == self.syntax.separator or last[0] == c'\n')):
                return last
        elif starts_alike(&column.above, at, self.end):
            if column.kind == CODE or ends_alike(&column.above, at, self.place(CLOCK, row)):
                out[0] = column.above.code
                return at + column.above.length
        last = plain_end(&self.syntax, at, self.end)
        if last == NULL:
            return NULL
        if column.kind == TIME:
            return last if self.read_known_time(Cell(at, last), column, row) else NULL
        if not knows(<Memo>column.memo, at, last - at, out):
            return NULL
        if column.slot < 0:
            note_word(&column.above, at, last, out[0])
        return last

    cdef bint read_known_time(self, Cell cell, Column* column, Py_ssize_t row) noexcept nogil:
        cdef Cell bare = without_quotes(&self.syntax, cell)
        cdef double* clock = self.place(CLOCK, row)
        cdef Cell minutes
        if not (<TimeSplitter>column.memo).split_known(
            bare.first, bare.last, column.out + row, clock
        ):
            return False
        minutes = (<TimeSplitter>column.memo).minutes
        if minutes.first:
            note_word(&column.above, cell.first, cell.last, column.out[row])
            note_minutes(&column.above, minutes.first, minutes.last, clock[0])
        return True

    cdef inline void pass_cell(self, Cursor* cursor, const char* stop) noexcept nogil:
        cdef bint spaced = self.syntax.separator == c' '
        if spaced:
            stop = skip_blanks(&self.syntax, stop)
        cursor.ended = stop[0] == c'\n'
        cursor.at = stop if cursor.ended or spaced else stop + 1
        cursor.index += 1

    cdef inline const char* skip_empty(self, const char* at) noexcept nogil:
        """The end of this line if it is a comment or has only empty cells, else NULL."""
        at = skip_blanks(&self.syntax, at)
        if has_kind(&self.syntax, at[0], COMMENT):
            return line_end(at)
        while at[0] == self.syntax.separator or has_kind(&self.syntax, at[0], BLANK) or (
            at[0] == c'"' and at[1] == c'"' and self.width > 1
        ):
            at += 1 + (at[0] == c'"')
        return at if at[0] == c'\n' else NULL

    cdef inline const char* read_row(self, Py_ssize_t row) except? NULL:
        """Read one row and return its line end, or NULL if the block ends inside a quote."""
        cdef const char* at = skip_blanks(&self.syntax, self.at)
        cdef Py_ssize_t texts = len(self.texts)
        if self.syntax.arff and at[0] == c'{':
            at = self.read_sparse(at + 1, row)
        else:
            at = self.read_dense(at, row)
        if at != NULL and at[0] != c'\n':
            at = self.read_rest(at, self.place(WEIGHT, row))
        if at == NULL:
            del self.texts[texts:]
        return at

    cdef inline const char* read_dense(self, const char* at, Py_ssize_t row) except? NULL:
        cdef Cursor cursor = Cursor(at, 0, False)
        cdef const char* after
        while True:
            self.read_plain_cells(&cursor, row)
            if cursor.ended or cursor.index == self.width:
                break
            if cursor.index == self.wanted:
                after = <const char*>memchr(cursor.at, c'\n', self.end - cursor.at)
                if memchr(cursor.at, c'"', after - cursor.at) == NULL:  # which could hold a break
                    return after
            after = self.read_cell(cursor.at, cursor.index, row)
            if after == NULL:
                return NULL
            self.pass_cell(&cursor, after)
        if cursor.index < self.required:
            raise BadRow(f"has {cursor.index} of the {self.width} fields that a row needs")
        if cursor.index < self.width:
            self.fill(cursor.index, row, NAN)
        return cursor.at

    cdef inline int fill(self, Py_ssize_t first, Py_ssize_t row, double value) except -1:
        """Give the columns from `first` on the value that they have when left out."""
        cdef Py_ssize_t index
        for index in range(first, self.width):
            if self.columns[index].kind <= CODE:
                self.columns[index].out[row * self.columns[index].stride] = value
            elif self.columns[index].kind == TEXT:
                self.texts.append("0" if value == 0 else "")
            elif self.columns[index].kind == SERIES:
                raise BadRow("has no series")
        return 0

    cdef const char* read_cell(self, const char* at, Py_ssize_t index, Py_ssize_t row) except? NULL:
        cdef Column* column = self.columns + index
        cdef Cell cell, bare
        cdef double* out
        self.column = index
        if column.kind == SERIES:
            return self.read_series(skip_blanks(&self.syntax, at), index + 1 == self.width)
        at = cut_cell(&self.syntax, at, self.end, &cell)
        if at == NULL:
            return NULL
        bare = cell
        if has_kind(&self.syntax, cell.first[0], QUOTE):
            bare = without_quotes(&self.syntax, cell)
            self.count_breaks(cell)
        if column.kind == TEXT:
            self.texts.append(cell.first[:cell.last - cell.first].decode())
        elif column.kind == TIME:
            out = column.out + row
            (<TimeSplitter>column.memo).split(bare.first, bare.last, out, self.place(CLOCK, row))
        elif column.kind != SKIP:
            out = column.out + row * column.stride
            if column.kind == CODE or (
                read_number(bare.first, self.end, self.syntax.mark, POWERS, out) != bare.last
            ):
                recall(<Memo>column.memo, cell.first, cell.last - cell.first, out)
        return at

    cdef inline int count_breaks(self, Cell cell) except -1:
        """Count the line breaks inside quotes, and refuse two stray quotes around whole rows."""
        cdef Py_ssize_t breaks = 0, separators = 0, each = self.width - 1
        if memchr(cell.first, c'\n', cell.last - cell.first) == NULL:
            return 0
        while cell.first < cell.last:
            breaks += cell.first[0] == c'\n'
            separators += cell.first[0] == self.syntax.separator
            cell.first += 1
        self.breaks += breaks
        if breaks and each and not self.syntax.arff and (
            separators == each * breaks or (each > 1 and separators >= each * max(breaks - 1, 2))
        ):
            raise BadRow(f"opens a quote that takes in the next {breaks} row(s). Remove it")
        return 0

    cdef const char* read_series(self, const char* at, bint last) except NULL:
        """A series is quoted in ARFF; elsewhere it takes the line, up to a final label if any."""
        cdef const char* stop = <const char*>memchr(at, c'\n', self.end - at)
        if self.syntax.arff:
            if has_kind(&self.syntax, at[0], QUOTE):
                stop = <const char*>memchr(at + 1, at[0], stop - at)
            if stop == NULL or stop[0] == c'\n':
                raise BadRow("has a series that is not inside a pair of quotes")
            self.series.read(at + 1, stop, self.end)
            at = skip_blanks(&self.syntax, stop + 1)
            if at[0] != self.syntax.separator and at[0] != c'\n':
                raise BadRow("has no comma after its series")
            return at
        if not last:
            while stop > at and has_kind(&self.syntax, (stop - 1)[0], BLANK):
                stop -= 1
            stop -= 1
            while stop > at and not has_kind(&self.syntax, stop[0], STOP):
                stop -= 1
            if stop <= at:
                raise BadRow("has no label after its series")
        self.series.read(at, stop, self.end)
        return stop

    cdef const char* read_sparse(self, const char* at, Py_ssize_t row) except? NULL:
        """Read `index value, ...}`. What is left out is 0: a number, or the first category."""
        cdef Py_ssize_t index, previous = -1, texts = len(self.texts)
        self.fill(0, row, 0)
        at = skip_blanks(&self.syntax, at)
        while at[0] != c'}':
            if not is_digit(at[0]):
                raise BadRow("is not a sparse row of the form {index value, index value}")
            index = 0
            while is_digit(at[0]):
                index = min(index * 10 + (at[0] - c'0'), self.width)
                at += 1
            if not previous < index < self.width or not has_kind(&self.syntax, at[0], BLANK):
                raise BadRow(f"needs rising indices below {self.width}, each with a value")
            self.syntax.kinds[<unsigned char>c'}'] = STOP
            at = self.read_cell(at, index, row)
            self.syntax.kinds[<unsigned char>c'}'] = 0
            if at == NULL:
                return NULL
            if self.columns[index].kind == TEXT:
                del self.texts[texts]
            previous = index
            at = skip_blanks(&self.syntax, at + (at[0] == c','))
        return at + 1

    cdef const char* read_rest(self, const char* at, double* weight) except? NULL:
        """After the last column there may be empty cells and, in ARFF, a {weight}."""
        cdef Cell cell
        cdef const char* after
        while True:
            at = skip_blanks(&self.syntax, at)
            if has_kind(&self.syntax, at[0], COMMENT):
                return line_end(at)
            at = cut_cell(&self.syntax, at, self.end, &cell)
            if at == NULL:
                return NULL
            cell = without_quotes(&self.syntax, cell)
            if self.syntax.arff and cell.first[0] == c'{':
                after = skip_blanks(&self.syntax, cell.first + 1)
                after = read_number(after, self.end, c'.', POWERS, weight)
                if after == NULL or skip_blanks(&self.syntax, after)[0] != c'}' or weight[0] < 0:
                    raise BadRow("has a weight that is not a number from 0 up")
                self.weighted = True
            elif cell.last > cell.first:
                raise BadRow(f"has more than the {self.width} fields that a row needs")
            if at[0] == c'\n':
                return at
            at += 1
