"""Writes ARFF files."""

import re

import numpy as np

from tsckit import Batch
from tsckit_files.text.dialect import ESCAPES, OUR_ARFF
from tsckit_files.writers.base import Writer, id_heads

ESCAPED = str.maketrans({"\\": "\\\\", "'": "\\'"} | {v: "\\" + k for k, v in ESCAPES.items()})


class ArffWriter(Writer):
    """Tables and univariate series as plain attributes, other series as a relational one."""

    title = "ARFF"
    missing = b"?"
    between_channels = b"\\n"
    header_comes_last = True

    def __init__(self, first: Batch, output: str) -> None:
        super().__init__(first, output)
        self._relational = self.channels > 1
        self._tried = self.rank == 3

    def accept(self, batch: Batch) -> None:
        """Also check that the columns keep their roles."""
        super().accept(batch)
        self._refuse_missing_ends(batch)
        if (
            batch.weights is not None
            and not (np.isfinite(batch.weights) & (batch.weights >= 0)).all()
        ):
            raise self.refusal("weights that are negative or not finite")
        if not self._tried and self.schema.columns:
            self._try_reading(batch, self.schema.columns, "CSV")
        self._tried = True

    def header(self) -> bytes:
        """The attributes."""
        if self.rank == 3:
            self._tell_what_is_dropped(ids=False)
        elif self.only_in_csv:
            self._tell_what_is_dropped(ids=False, names=False)
        attributes = [
            f"@attribute {self.spell_label(name)} {self._type(self._words.get(column))}"
            for column, name in enumerate(self._names("att"))
        ]
        if self._relational:
            attributes = ["@attribute series relational", *attributes, "@end series"]
        label = "class" if "class" not in self.schema.columns else "label"
        classes = self._type([text.encode() for text in self._labels])
        lines = [
            OUR_ARFF,
            f"@relation {self.name}",
            "",
            *["@attribute id string"] * self.has_ids,
            *attributes,
        ]
        return "\n".join([*lines, f"@attribute {label} {classes}", "", "@data", ""]).encode()

    @staticmethod
    def _type(words: list[bytes] | None) -> str:
        if words is None:
            return "numeric"
        return "{" + b",".join(words).decode() + "}" if words else "string"

    def rows(self, batch: Batch) -> bytes:
        """Any id, the values, the label and any weight."""
        quote = b"'" * self._relational
        heads = id_heads(batch, self.spell_label, quote) if self.has_ids else [quote] * len(batch)
        tails = self._label_parts(batch)
        if batch.weights is not None:
            tails = [
                tail if weight == 1 else b"%s,{%r}\n" % (tail[:-1], weight)
                for tail, weight in zip(tails, batch.weights.tolist(), strict=True)
            ]
        return self._render(batch.X, heads, tails)

    def spell_label(self, text: str) -> str:
        """Any text, quoted unless it is plain."""
        if "\0" in text:
            raise self.refusal(f"the NUL character in {text!r}")
        return text if re.fullmatch(r"[\w.+-]+", text, re.ASCII) else f"'{text.translate(ESCAPED)}'"

    def spell_value(self, text: str, column: int) -> str:
        """Categories are spelt as labels are."""
        return self.spell_label(text)

    def around_label(self, spelt: str | None) -> str:
        """A question mark stands for an unknown label."""
        return "'" * self._relational + f",{spelt or '?'}\n"
