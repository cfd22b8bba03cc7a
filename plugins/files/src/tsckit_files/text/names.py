"""Compares and sorts names, and lists the words that mark a row of totals."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from tsckit_files.text.numbers import numbers_in


def _in_any_case(*words: str) -> frozenset[str]:
    cases = (str.lower, str.upper, str.title, str.capitalize)
    return frozenset(case(word) + end for word in words for case in cases for end in ("", ":"))


TOTALS = _in_any_case(
    "total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totaal"
)
SUMMARIES = TOTALS | _in_any_case("average", "mean")  # never an id, though these may be classes


def key(name: str) -> str:
    """What remains of a name when case, spacing and the spelling of a number are ignored."""
    if name[:1] in "-0123456789" and np.isfinite(number := numbers_in([name])[0]):
        return repr(float(number))
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_:]|(?<=[^\W\d])[-.](?=[^\W\d])", "", name)


def natural_order(texts: Sequence[str]) -> list[int]:
    """The indices that sort texts as people would: pump2 before pump10."""

    def padded(index: int) -> tuple[str, str]:
        if (text := texts[index]).isdecimal():  # as most ids are
            return text.zfill(24), text
        return re.sub(r"\d+", lambda digits: digits[0].zfill(24), text), text

    return sorted(range(len(texts)), key=padded)
