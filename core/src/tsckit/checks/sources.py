"""The checks of every source. Only the first rows are read, so a source may be endless."""

import copy
import itertools
from collections.abc import Iterator

import numpy as np

from tsckit.base.source import Source
from tsckit.checks.suite import NotApplicable, Suite, require, require_same
from tsckit.data.batch import Batch, concatenate

CHECKS = Suite()
ROWS = 300


def _first_batches(source: Source, size: int) -> Iterator[Batch]:
    for batch in source.batches(size):
        yield batch
        if batch.start + len(batch) >= ROWS:
            return


def _first_rows(source: Source, size: int) -> Batch:
    batches = [copy.deepcopy(batch) for batch in _first_batches(source, size)]
    require(batches, "it gave no rows")
    return concatenate(batches).take(slice(ROWS))


def _require_replayable(source: Source) -> None:
    if not source.replayable:
        raise NotApplicable("it can be read only once")


def _require_same_rows(first: Batch, second: Batch, when: str) -> None:
    width = min(first.X.shape[-1], second.X.shape[-1])  # later rows may have widened the padding
    require_same(first.X[..., :width], second.X[..., :width], f"in X {when}")
    require_same(first.y, second.y, f"in y {when}")
    require_same(first.labels, second.labels, f"in the labels {when}")
    require_same(first.ids, second.ids, f"in the ids {when}")


@CHECKS.add("Yield tsckit.Batch objects of at most `size` rows; only append to a schema's texts.")
def batches_are_well_formed(source: Source) -> None:
    """Batches respect the size, every code has a text, and no code changes meaning."""
    batches = list(_first_batches(source, 7))
    require(batches, "it gave no rows")
    for batch in batches:
        require(len(batch) <= 7, f"asked for 7 rows, it gave {len(batch)}")
        names = batch.schema.columns
        require(len(names) in (0, batch.X.shape[1]), f"{len(names)} names for X of {batch.X.shape}")
        for column, texts in [(None, batch.schema.classes), *batch.schema.nominal.items()]:
            distinct = len(set(texts)) == len(texts) and all(isinstance(t, str) for t in texts)
            require(distinct, f"{texts} are not distinct texts")
            if column is not None:
                codes = batch.X[:, column]
                valid = np.isin(codes[~np.isnan(codes)], range(len(texts))).all()
                require(valid, f"column {column} has the codes {codes} for {texts}")
    for old, new in itertools.pairwise(batch.schema for batch in batches):
        pairs = [
            (old.classes, new.classes),
            *((old.nominal[c], new.nominal[c]) for c in old.nominal),
        ]
        for before, after in pairs:
            require(after[: len(before)] == before, f"{before} became {after}")


@CHECKS.add("Create the generator, or open the file, inside _batches.")
def a_source_restarts(source: Source) -> None:
    """Each call of batches starts afresh and gives the same rows."""
    _require_replayable(source)
    _require_same_rows(_first_rows(source, 50), _first_rows(source, 50), "on a second pass")


@CHECKS.add("Draw each row's random numbers together, or give each quantity its own generator.")
def rows_are_independent_of_batch_size(source: Source) -> None:
    """The rows are the same for any batch size."""
    _require_replayable(source)
    for size in (1, 7):
        _require_same_rows(_first_rows(source, ROWS), _first_rows(source, size), f"at size {size}")


@CHECKS.add("Give each batch arrays of its own.")
def batches_are_not_overwritten(source: Source) -> None:
    """A batch stays as it was while later ones are read."""
    _require_replayable(source)
    pairs = [(item, copy.deepcopy(item)) for item in _first_batches(source, 7)]
    if len(pairs) < 2:
        raise NotApplicable("its rows fit in one batch")
    for batch, copied in pairs:
        _require_same_rows(copied, batch, "after later batches")


@CHECKS.add("Return the true count from n_rows, or None.")
def declared_row_count_is_true(source: Source) -> None:
    """n_rows is the number of rows."""
    _require_replayable(source)
    if source.n_rows is None:
        raise NotApplicable("it declares no row count")
    rows = sum(map(len, _first_batches(source, ROWS + 1)))
    require(min(rows, ROWS) == min(source.n_rows, ROWS), f"n_rows is {source.n_rows}, not {rows}")
