"""Large symmetric float32 matrices, of which only the lower triangle is kept.

Each product runs on one thread, on tiles whose sizes follow from the matrix alone. The fit's own
threads share the tiles out, so the result is the same for any number of them, and work can stop
between two tiles. Importing this module imports SciPy.
"""

import contextlib
import platform
import threading
from collections.abc import Callable, Iterator

import numpy as np
import threadpoolctl

from tsckit.data import Array
from tsckit_quartet.arrays import even_slices, slices
from tsckit_quartet.fitting.planning import PARTIAL_SUMS, PRODUCT_OPERATIONS, TILE
from tsckit_quartet.fitting.workers import Workers
from tsckit_quartet.kernel import _blas, _kernels

_DEPTH = 4096  # of one call, between two looks at the token
_PANEL = 256
_THIN_ROWS, _THIN_VALUES = 64, 2**15  # BLAS multiplies so small a part without first copying it


class _BlasThreads:
    """BLAS's thread count belongs to the process, so fits that overlap share one limit."""

    def __init__(self) -> None:
        self._libraries = threadpoolctl.ThreadpoolController().select(user_api="blas")
        self._lock, self._users, self._limit = threading.Lock(), 0, contextlib.ExitStack()

    @contextlib.contextmanager
    def only_one(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(self._libraries.limit(limits=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


single_threaded_blas = _BlasThreads().only_one


def add_square(rows: Array, out: Array, workers: Workers, factor: float = 1) -> None:
    """Add `factor * rows @ rows.T` to the lower triangle."""

    def add(left: Array, right: Array, total: Array) -> None:
        if left is right:
            _blas.add_square(left, total, factor)
        else:
            _blas.add_product(left, right, total, factor)

    _add_by_tiles(add, rows, out, workers)


def add_feature_square(rows: Array, out: Array, workers: Workers) -> None:
    """Add about `rows @ rows.T`, with the rows rounded to four digits where that is quicker.

    The ridge's penalty hides the rounding. The upper triangle is left with no meaning.
    """
    if platform.machine() == "x86_64":
        _add_by_tiles(_kernels.add_rounded_product, rows, out, workers)
    else:
        add_square(rows, out, workers)


def _add_by_tiles(
    add: Callable[[Array, Array, Array], None], rows: Array, out: Array, workers: Workers
) -> None:
    size, depth = rows.shape
    edges = even_slices(size, TILE)

    def add_tile(task: tuple[slice, slice, slice, Array]) -> None:
        down, across, columns, total = task
        for part in slices(columns.stop, _DEPTH, columns.start):
            workers.token.check()
            left = rows[down, part]
            add(left, left if down == across else rows[across, part], total[down, across])

    # A single tile is shared out by its columns instead.
    parts = even_slices(
        depth, max(_DEPTH // 2, -(-depth // PARTIAL_SUMS)) if size <= TILE else depth
    )
    totals = [out, *(np.zeros_like(out) for _ in parts[1:])]
    tiles = [(down, across) for i, down in enumerate(edges) for across in edges[:i]]
    tiles += [(edge, edge) for edge in edges]  # the cheaper ones go last
    tasks = [(*tile, *part) for tile in tiles for part in zip(parts, totals, strict=True)]
    workers.run(add_tile, tasks, PRODUCT_OPERATIONS * size * size * depth)
    for total in totals[1:]:
        out += total


def product(left: Array, right: Array, workers: Workers) -> Array:
    """`left @ right.T`, for a tall `left`."""
    out = np.zeros((len(left), len(right)), np.float32)
    step = max(_THIN_ROWS, _THIN_VALUES // left.shape[1])

    def multiply(part: slice) -> None:
        for rows in slices(part.stop, step, part.start):
            _blas.add_product(left[rows], right, out[rows])

    workers.run(multiply, slices(len(left), _DEPTH))
    return out


def factorise(square: Array, workers: Workers) -> bool:
    """Replace a matrix with its Cholesky factor. False if rounding has left it without one."""
    for panel in even_slices(len(square), _PANEL):
        corner, below = square[panel, panel], square[panel.stop :, panel]
        if not _blas.cholesky(corner):
            return False
        if len(below):
            _solve_rows(corner, below, workers)
            add_square(below, square[panel.stop :, panel.stop :], workers, -1)
    return True


def solve(factor: Array, rows: Array) -> Array:
    """For each row r, the x with `factor @ factor.T @ x = r`."""
    solutions = np.array(rows, np.float32, order="C")
    _blas.solve_triangle(factor, solutions)
    _blas.solve_triangle(factor, solutions, transposed=True)
    return solutions


def inverse_root(factor: Array, workers: Workers) -> Array:
    """The R for which `R @ R.T` is the inverse of `factor @ factor.T`."""
    root = np.eye(len(factor), dtype=np.float32)

    def invert(rows: slice) -> None:
        rest = slice(rows.start, None)
        _blas.solve_triangle(factor[rest, rest], root[rows, rest])

    workers.run(
        invert, even_slices(len(root), _PANEL // 2), PRODUCT_OPERATIONS * len(root) ** 3 / 3
    )
    return root


def _solve_rows(triangle: Array, rows: Array, workers: Workers) -> None:
    workers.run(lambda part: _blas.solve_triangle(triangle, rows[part]), slices(len(rows), TILE))
