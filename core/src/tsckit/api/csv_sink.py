"""The CSV file of an evaluation's predictions."""

from collections.abc import Callable, Sequence

from tsckit.base.result import Predictions
from tsckit.storage.csv import csv_cell, csv_lines, csv_row, id_cells, label_cells


class CsvSink:
    """Writes `id,label,prediction`, and `start,end`, `classifier` and `resample` where needed."""

    needs_proba = False

    def __init__(self, write: Callable[[bytes], None], names: Sequence[str]) -> None:
        self._write, self._names = write, names
        self._started = False

    def __call__(self, made: Predictions) -> None:
        """Write some predictions, after the header if they are the first."""
        keys = {"classifier": self._names[made.classifier]} if len(self._names) > 1 else {}
        if made.resample is not None:
            keys["resample"] = str(made.resample)
        places = {"id": made.ids}
        if made.starts_at is not None and made.ends_at is not None:
            places |= {"start": made.starts_at, "end": made.ends_at}
        if not self._started:
            self._write(csv_row([*places, "label", "prediction", *keys]))
            self._started = True
        labels = [label_cells(codes, made.classes) for codes in (made.y, made.predicted)]
        constants = [[csv_cell(text)] * len(made.ids) for text in keys.values()]
        self._write(csv_lines([*map(id_cells, places.values()), *labels, *constants]))
