"""Writes .ts files."""

import re

import numpy as np

from tsckit import Batch
from tsckit.data import series_lengths
from tsckit_files.text.dialect import tidy
from tsckit_files.writers.base import Writer


class TsWriter(Writer):
    """Series of any lengths and channels."""

    title = ".ts"
    missing = b"?"
    between_channels = b":"
    header_comes_last = True

    def __init__(self, first: Batch, output: str) -> None:
        super().__init__(first, output)
        self._labelled = bool(first.schema.classes)
        self._lengths: set[int] = set()
        self._has_gaps = False

    def accept(self, batch: Batch) -> None:
        """Also note what the header must say."""
        super().accept(batch)
        self._refuse_weights(batch)
        if self._labelled != bool(batch.schema.classes):
            raise self.refusal("labels that start only after many unlabelled rows", "CSV")
        lengths = series_lengths(batch)
        if not lengths.all():
            raise self.refusal(f"{batch.row_name(int(lengths.argmin()))}, which has no values")
        self._lengths |= {int(lengths.min()), int(lengths.max())}
        present = batch.X.size - np.count_nonzero(np.isnan(batch.X))
        self._has_gaps |= bool(present < self.channels * int(lengths.sum()))

    def header(self) -> bytes:
        """The tags."""
        self._tell_what_is_dropped()
        equal = len(self._lengths) == 1
        tags = {
            "problemName": self.name,
            "timeStamps": False,
            "missing": self._has_gaps,
            "univariate": self.channels == 1,
            "dimensions": self.channels if self.channels > 1 else None,
            "equalLength": equal,
            "seriesLength": max(self._lengths) if equal else None,
            "classLabel": " ".join(["true", *self._labels]) if self._labelled else False,
        }
        lines = [
            f"@{tag} {str(value).lower() if isinstance(value, bool) else value}\n"
            for tag, value in tags.items()
            if value is not None
        ]
        return "".join([*lines, "@data\n"]).encode()

    def rows(self, batch: Batch) -> bytes:
        """Channels, then the label."""
        heads = [b""] * len(batch)
        return self._render(batch.X, heads, self._label_parts(batch), series_lengths(batch))

    def spell_label(self, text: str) -> str:
        """The format has no quotes."""
        if text in ("", "?") or re.search(r"[\s:\0]", text) or tidy(text) != text:
            raise self.refusal(f"the label {text!r}, since it has no quotes", "ARFF")
        return text

    def around_label(self, spelt: str | None) -> str:
        """A question mark stands for an unknown label."""
        return f":{spelt or '?'}\n" if self._labelled else "\n"
