"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Iterable

from tsckit import DataError
from tsckit_files.errors import BadCell

MISSING = frozenset({"", "?", "nan", "-nan", "na", "n/a", "null"})
INFINITE = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
MARK_NAMES = {".": "point", ",": "comma"}
OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> re.Pattern[str]:
    group = f"[{OTHER_MARK[mark]} '\u2019]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


NUMBER = {mark: _number_pattern(mark) for mark in MARK_NAMES}
# Meant as a number, though it is not one: an error value, an amount, a number with a unit.
SPOILT_NUMBER = re.compile(
    r"#[A-Z/0]+[!?]|#N/A|#{3,}|Err:\d+"
    r"|[-+]?[$€£¥] ?-?\d[\d.,]*|[-+]?\d[\d.,]* ?[%$€£¥]|\(\d[\d.,]*\)|\d[\d.,]*-"
    r"|[-+]?\d+\.\d+(?:;|[dD][-+]\d+)"
    r"|[-+]?\d+(?:[.,]\d+ ?| )[^\W\d][^\s\d]{0,3}|[-+]?\d+[.,]\d+ ?°\w?"
)


def read_number(text: str, mark: str) -> float | None:
    """The value of a number with this decimal mark and any thousands marks, else None."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    if NUMBER[mark].fullmatch(text):
        return float(re.sub(f"[{OTHER_MARK[mark]} '\u2019]", "", text).replace(",", "."))
    return float(text) if INFINITE.fullmatch(text) else None


def read_any_number(text: str) -> float | None:
    """The value with a decimal point or, failing that, with a decimal comma."""
    number = read_number(text, ".")
    return read_number(text, ",") if number is None else number


def is_missing(text: str) -> bool:
    """Whether a cell among numbers says that there is no value."""
    return text.lower() in MISSING


def mark_shown(text: str) -> str | None:
    """The only decimal mark with which a text is a number, if there is just one."""
    fitting = [mark for mark in MARK_NAMES if read_number(text, mark) is not None]
    return fitting[0] if len(fitting) == 1 else None


def find_mark(columns: Iterable[list[str]], separator: str, name: str) -> str | None:
    """The decimal mark of a file's numeric columns, or None if they do not show one."""
    votes = dict.fromkeys(MARK_NAMES, 0)
    doubtful: dict[str, tuple[str, bool]] = {}  # a cell like 1,234, and whether it is beside 987
    for cells in columns:
        for text in cells:
            if "." not in text and "," not in text:
                continue
            if mark := mark_shown(text):
                votes[mark] += 1
                if votes[mark] > 20:
                    return mark
            elif read_any_number(text) is not None:
                mark = "," if "," in text else "."
                if mark not in doubtful or not doubtful[mark][1]:
                    doubtful[mark] = text, any(cell.lstrip("-").isdigit() for cell in cells)
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    for mark, (text, beside_whole) in sorted(doubtful.items()):
        usual = "," if separator == ";" else "."
        if mark != usual and (beside_whole or mark == ","):
            raise DataError(f"{name}: {_ambiguity(text)}")
    return min(doubtful, default=None)


def _ambiguity(text: str) -> str:
    return (
        f"{text!r} is ambiguous, since its mark may set off decimals or thousands. "
        "Add decimal=point or decimal=comma"
    )


class NumberReader:
    """Converts the cells that are not plain numbers. `mark` is None until a cell shows it."""

    def __init__(self, mark: str | None, advice: str = "") -> None:
        self.mark = mark
        self.advice = advice

    def __call__(self, text: str) -> float:
        """The cell's value: NaN if it is missing."""
        if is_missing(text):
            return math.nan
        self.mark = self.mark or mark_shown(text)
        number = read_number(text, self.mark or ".")
        if number is not None and not self.mark and "," in text:
            raise BadCell(_ambiguity(text))
        if number is not None:
            return number
        shown = repr(text if len(text) < 60 else text[:57] + "...")
        if self.mark and read_any_number(text) is not None:
            raise BadCell(f"{shown} is not a number with a decimal {MARK_NAMES[self.mark]}")
        advice = "" if SPOILT_NUMBER.fullmatch(text) else self.advice
        raise BadCell(f"{shown} is not a number{advice}")
