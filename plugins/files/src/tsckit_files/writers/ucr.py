"""Writes the UCR archive's tab-separated text."""

import re

from tsckit import Batch, notify
from tsckit_files.infer import is_ucr_name
from tsckit_files.text.dialect import tidy
from tsckit_files.text.numbers import ucr_label
from tsckit_files.writers.base import Writer


class UcrWriter(Writer):
    """Labelled series of one channel, padded with NaN."""

    title = "UCR text"
    missing = b"NaN"
    separator = b"\t"

    def accept(self, batch: Batch) -> None:
        """Refuse several channels and unlabelled cases."""
        if self.channels > 1:
            raise self.refusal(f"multivariate series ({self.channels} channels)", ".ts")
        super().accept(batch)
        self._refuse_weights(batch)
        self._refuse_missing_ends(batch)
        if batch.y.min() < 0:
            raise self.refusal(
                f"{batch.row_name(int(batch.y.argmin()))}, which has no label", ".ts"
            )

    def header(self) -> bytes:
        """There is none."""
        self._tell_what_is_dropped()
        if not is_ucr_name(self.output):
            notify("UCR text is known by a name like NAME_TRAIN.tsv; this file may need format=ucr")
        return b""

    def rows(self, batch: Batch) -> bytes:
        """The label, then the values."""
        return self._render(batch.X, self._label_parts(batch), [b"\n"] * len(batch))

    def spell_label(self, text: str) -> str:
        """Numbers that are equal are one class, so each must have its plainest spelling."""
        if ucr_label(text) != text:
            raise self.refusal(
                f"the label {text!r}, which would read as {ucr_label(text)!r}", "CSV"
            )
        if text in ("", "?") or re.search(r'[\t\r\n\0"]|^[#@%]', text) or tidy(text) != text:
            raise self.refusal(f"the label {text!r}", "ARFF")
        return text

    def around_label(self, spelt: str | None) -> str:
        """The label comes first."""
        return f"{spelt}\t"
