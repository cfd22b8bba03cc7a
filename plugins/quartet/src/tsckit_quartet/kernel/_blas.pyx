"""SciPy's BLAS and LAPACK on parts of float32 matrices, in place and without the GIL.

A matrix may be any view with contiguous rows or columns. Those that are written must have
contiguous rows, which Fortran sees as the transpose. Triangular matrices are lower ones.
"""

from scipy.linalg.cython_blas cimport sgemm, ssyrk, strsm
from scipy.linalg.cython_lapack cimport spotrf


cdef struct Matrix:
    float *values
    int rows, columns, pitch
    bint by_rows


cdef Matrix matrix_of(const float[:, :] view) noexcept:
    cdef bint by_rows = view.strides[1] == sizeof(float)
    cdef Py_ssize_t pitch = view.strides[not by_rows] // <Py_ssize_t>sizeof(float)
    pitch = max(pitch, view.shape[by_rows])  # the stride of a lone row may be anything
    return Matrix(<float *>&view[0, 0], view.shape[0], view.shape[1], pitch, by_rows)


cdef inline char *transposed_if(bint condition) noexcept nogil:
    return "T" if condition else "N"


def add_product(left, right, out, float factor=1):
    """out += factor * left @ right.T"""
    cdef Matrix a = matrix_of(left), b = matrix_of(right), c = matrix_of(out)
    cdef float one = 1
    with nogil:
        sgemm(
            transposed_if(b.by_rows), transposed_if(not a.by_rows), &b.rows, &a.rows, &a.columns,
            &factor, b.values, &b.pitch, a.values, &a.pitch, &one, c.values, &c.pitch,
        )


def add_square(left, out, float factor=1):
    """out += factor * left @ left.T, in the lower triangle."""
    cdef Matrix a = matrix_of(left), c = matrix_of(out)
    cdef float one = 1
    with nogil:
        ssyrk(
            "U", transposed_if(a.by_rows), &a.rows, &a.columns, &factor, a.values, &a.pitch, &one,
            c.values, &c.pitch,
        )


def cholesky(square):
    """Replace the lower triangle with L, where L @ L.T is the matrix. False if there is none."""
    cdef Matrix a = matrix_of(square)
    cdef int fault
    with nogil:
        spotrf("U", &a.rows, a.values, &a.pitch, &fault)
    return fault == 0


def solve_triangle(triangle, rows, bint transposed=False):
    """Replace each row r with the x that solves triangle @ x = r, or triangle.T @ x = r."""
    cdef Matrix a = matrix_of(triangle), b = matrix_of(rows)
    cdef float one = 1
    with nogil:
        strsm(
            "L", "U", transposed_if(not transposed), "N", &b.columns, &b.rows, &one, a.values,
            &a.pitch, b.values, &b.pitch,
        )
