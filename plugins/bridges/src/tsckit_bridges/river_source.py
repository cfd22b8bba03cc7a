"""river's streams and data sets, and any other iterable of `(dict, label)`, as a source."""

import hashlib
import itertools
import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from pathlib import Path
from typing import Any, Self

import numpy as np

import tsckit
from tsckit import Batch, DataError, param, rules
from tsckit.data import UNLABELLED, Floats, is_missing, label_text
from tsckit.toolkit import fingerprint
from tsckit_bridges.objects import as_text, comes_from, fresh, settings_of

HEAD_ROWS = 1000  # these settle the columns, and which of them are text
_PLAIN = frozenset({float, int, bool, np.float64})
_PAIR, _MAPPING = (tuple, list), (dict, Mapping)  # the first of each is the quicker test
Row = tuple[Mapping[Any, Any], Any]


class Pairs:
    """The user's iterable, which copies of a source share: a generator cannot be copied."""

    def __init__(self, given: Iterable[Any]) -> None:
        self.given: Any = given
        self.from_river = comes_from(given, "river.datasets")
        self.generated = self.from_river and settings_of(given) is not None
        self.started = False

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        if self.generated:
            return f"river:{as_text(self.given)}"
        name = type(self.given).__name__
        return f"river:{name}()" if self.from_river else f"rows from a {name}"


@tsckit.define
class RiverSource(tsckit.Source):
    """Rows as river has them. A key that a row lacks is a missing value, and text is nominal."""

    rows: Pairs = param(tsckit.REQUIRED, "The pairs of a dict and a label.")
    n: int | None = param(None, "The most rows to take.", rules.integer(1))
    seed: int = param(0, "Seeds a generator of river's that has no seed.", rules.integer())

    @property
    def replayable(self) -> bool:
        """An iterator, such as a generator or what `take` gives, is used up by one pass."""
        return not isinstance(self.rows.given, Iterator)

    @property
    def n_rows(self) -> int | None:
        """The length of a list, or `n` of an endless generator."""
        if isinstance(given := self.rows.given, Sized):
            return min(len(given), self.n or len(given))
        return self.n if self._endless else None

    @property
    def spec(self) -> str:
        """What gives the rows, and the settings."""
        return (
            repr(self.rows) + f",n={self.n}" * bool(self.n) + f",seed={self.seed}" * bool(self.seed)
        )

    def plain_settings(self) -> dict[str, Any]:
        """The rows count by their content, since nothing else shows where they come from."""
        if not self.replayable:
            return {"rows": repr(self.rows)}
        content = hashlib.sha256()
        for batch in self.batches():
            schema = batch.schema
            texts = [schema.columns, schema.classes, dict(schema.nominal)]
            content.update(fingerprint([batch.X, batch.y, texts]).encode())
        return {"rows": f"{self.rows!r} {content.hexdigest()[:32]}"}

    def inputs(self) -> list[Path]:
        """The file of a data set that comes with river, or that it has downloaded."""
        path = getattr(self.rows.given, "path", None) if self.rows.from_river else None
        return [path] if isinstance(path, Path) and path.exists() else []

    @property
    def _endless(self) -> bool:
        return self.rows.generated and self.rows.given.n_samples is None

    def _batches(self, size: int) -> Iterator[Batch]:
        rows = self._checked_rows()
        if not (head := list(itertools.islice(rows, HEAD_ROWS))):
            return
        coder, rows = _Coder(head, self.title), itertools.chain(head, rows)
        while block := list(itertools.islice(rows, size)):
            yield coder.batch(block)

    def _checked_rows(self) -> Iterator[Row]:
        pairs = self.rows
        if self._endless and self.n is None:
            raise tsckit.ParameterError(
                f"{self.title} has no end: say how many rows, as in tsckit.source(stream, n=10_000)"
            )
        if pairs.from_river and pairs.given.task.startswith(("Regression", "Multi-output")):
            raise DataError(
                f"{self.title} is for {pairs.given.task.lower()}, not for one class a row"
            )
        if pairs.started and not self.replayable:
            raise DataError(f"the {self.title} can be read only once: make a list of them")
        pairs.started = True
        given = fresh(pairs.given, self.seed) if pairs.generated else pairs.given
        for number, row in enumerate(itertools.islice(given, self.n)):
            if not (isinstance(row, _PAIR) and len(row) == 2 and isinstance(row[0], _MAPPING)):
                raise DataError(
                    f"{self.title}: row {number} (counting from 0) must be a pair of a dict and a "
                    f"label, not {row!r:.80}"
                )
            yield row[0], row[1]


class _Coder:
    """Gives keys their columns, and texts and labels their codes, by first appearance."""

    def __init__(self, head: list[Row], title: str) -> None:
        keys = list(dict.fromkeys(itertools.chain.from_iterable(x for x, _ in head)))
        numbered = set(keys) == set(range(len(keys)))  # as the rows of an array are
        self._names = () if numbered else tuple(map(str, keys))
        # So that river's own models can be given the keys back, as `Select(3)` needs.
        self._layout = {"river": [k if isinstance(k, int) else str(k) for k in keys]}
        self._columns = {key: key if numbered else place for place, key in enumerate(keys)}
        self._keys = sorted(keys, key=self._columns.__getitem__)
        texts = {key for x, _ in head for key, cell in x.items() if isinstance(cell, str)}
        self._codes: dict[int, dict[str, int]] = {self._columns[k]: {} for k in keys if k in texts}
        self._classes: dict[str, int] = {}
        self._labels: list[Any] = []
        self._title, self._count = title, 0

    def batch(self, block: list[Row]) -> Batch:
        rows, labels = zip(*block, strict=True)
        if (X := self._plain_values(rows)) is None:
            X = np.array(list(map(self._values, rows, itertools.count(self._count))), float)
        self._count += len(rows)
        if set(map(type, labels)) in ({bool}, {int}, {str}):  # so equal labels have one text
            codes = {label: self._class(label) for label in dict.fromkeys(labels)}
            y = list(map(codes.__getitem__, labels))
        else:
            y = list(map(self._class, labels))
        schema = tsckit.Schema(
            columns=self._names,
            nominal={column: tuple(codes) for column, codes in self._codes.items()},
            classes=tuple(self._classes),
            labels=tuple(self._labels),
            layout=self._layout,
        )
        return Batch(X, y, schema)

    def _plain_values(self, rows: Sequence[Mapping[Any, Any]]) -> Floats | None:
        """The usual case, which is quick: each row has a number under every key, in order."""
        if self._codes or not all(map(self._keys.__eq__, map(list, rows))):
            return None
        cells = list(itertools.chain.from_iterable(x.values() for x in rows))
        if not _PLAIN.issuperset(map(type, cells)):
            return None
        return np.fromiter(cells, float, len(cells)).reshape(len(rows), len(self._keys))

    def _values(self, x: Mapping[Any, Any], row: int) -> list[float]:
        values = [math.nan] * len(self._columns)
        for key, cell in x.items():
            if (column := self._columns.get(key)) is None:
                raise self._refusal(
                    row, f"the key {key!r}, which the first {HEAD_ROWS:,} rows lack"
                )
            plain = type(cell) is float and column not in self._codes
            values[column] = cell if plain else self._number(cell, key, row, column)
        return values

    def _number(self, cell: Any, key: object, row: int, column: int) -> float:
        if is_missing(cell):
            return math.nan
        if (codes := self._codes.get(column)) is not None:
            return codes.setdefault(label_text(cell), len(codes))
        if isinstance(cell, numbers.Real | np.bool_):
            return float(cell)
        raise self._refusal(row, f"{cell!r:.80} under {key!r}, where a number belongs")

    def _class(self, label: Any) -> int:
        if is_missing(label):
            return UNLABELLED
        code = self._classes.setdefault(label_text(label), len(self._classes))
        if code == len(self._labels):
            self._labels.append(label)
        return code

    def _refusal(self, row: int, what: str) -> DataError:
        return DataError(f"{self._title}: row {row} (counting from 0) has {what}")
