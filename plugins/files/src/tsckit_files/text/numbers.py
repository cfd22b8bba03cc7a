"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsckit_files._native.numbers import plain_numbers
from tsckit_files._native.render import render_rows
from tsckit_files.errors import BadCell

MISSING = frozenset({"", "?", "nan", "-nan", "na", "n/a", "null"})
INFINITE = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
PLAIN_POINT = re.compile(r"-?\d+\.(\d\d?|\d{4,})", re.ASCII)
MARK_NAMES = {".": "point", ",": "comma"}
OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> re.Pattern[str]:
    group = f"[{OTHER_MARK[mark]} '\u2019]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


NUMBER = {mark: _number_pattern(mark) for mark in MARK_NAMES}
UNCALCULATED = "#FORMULA:"  # and the cell's address: a formula whose result was never saved
ERROR_VALUE = re.compile(rf"#[A-Z/0]+[!?]|#N/A|#NV|#{{3,}}|Err:\d+|{UNCALCULATED}\w+")
WHOLE = re.compile(r"-?(0|[1-9]\d{0,14})([.,]0*)?|-?\d\.\d+[eE]\+\d\d", re.ASCII)
# Meant as a number, though it is not one: an error value, an amount, a number with a unit.
SPOILT_NUMBER = re.compile(
    ERROR_VALUE.pattern + r"|0[xX][\da-fA-F]+|[<>]=? ?-?\d+[.,]\d+"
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


def numbers_in(texts: list[str]) -> NDArray[np.float64]:
    """The value of each text that is a number in any spelling, and NaN for the others."""
    values = plain_numbers(texts)
    others = np.flatnonzero(np.isnan(values)).tolist()
    if others:
        distinct = list({texts[index] for index in others})
        found = dict(zip(distinct, plain_numbers(distinct, ",").tolist(), strict=True))
        for text, value in found.items():
            if math.isnan(value) and (number := read_any_number(text)) is not None:
                found[text] = number
        values[others] = [found[texts[index]] for index in others]
    return values


def number_texts(values: NDArray[Any] | list[float]) -> list[str]:
    """The shortest text of each number, without `.0`; NaN has none. Many times as fast as repr."""
    if not len(values):
        return []
    series = np.ascontiguousarray(values, np.float64)[None, None]
    marks = {"separator": b",", "between_channels": b"", "missing": b""}
    text = render_rows(series, np.array([len(values)]), [b""], [b","], **marks, words=None)
    return text.replace(b".0,", b",").decode().split(",")[:-1]


def is_measurement(text: str) -> bool:
    """Whether a text is a number with a fraction, which is never taken for a category."""
    number = float(plain_numbers([text.replace(",", ".")])[0])
    return math.isfinite(number) and not number.is_integer()


def ucr_label(text: str) -> str:
    """One spelling for each number: 2, 2.0 and 2.0000000e+00 are all the class 2."""
    if text.isdecimal() and text.isascii():
        return text.lstrip("0") or "0"
    number = read_any_number(text)
    return text if number is None else repr(number + 0.0).removesuffix(".0")


def whole_spelling(text: str) -> str:
    """`1` for `1.0` and `1.00e+00`. Any other text, such as `01` or `1.10`, stays as it is."""
    number = read_any_number(text) if WHOLE.fullmatch(text) and text[-4:] != ",000" else None
    return str(int(number)) if number is not None and number.is_integer() else text


def refuse_error_value(text: str) -> str:
    """Any text but what a spreadsheet shows in place of a result."""
    if text.startswith(UNCALCULATED):
        raise BadCell(
            f"cell {text.removeprefix(UNCALCULATED)} holds a formula that was never calculated. "
            "Open the workbook in a spreadsheet and save it"
        )
    if text[:1] in "#E" and ERROR_VALUE.fullmatch(text):
        raise BadCell(f"{text!r} is a spreadsheet's error. Correct the cell, or empty it")
    return text


def is_missing(text: str) -> bool:
    """Whether a cell among numbers says that there is no value."""
    return text.lower() in MISSING


def mark_shown(text: str) -> str | None:
    """The only decimal mark with which a text is a number, if there is just one."""
    if PLAIN_POINT.fullmatch(text):
        return "."
    fitting = [mark for mark in MARK_NAMES if read_number(text, mark) is not None]
    return fitting[0] if len(fitting) == 1 else None


def ambiguous_mark(text: str) -> str:
    """The message for a number like 1,234."""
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
            raise BadCell(ambiguous_mark(text))
        if number is not None:
            return number
        if text.startswith(UNCALCULATED):
            refuse_error_value(text)
        shown = repr(text if len(text) < 60 else text[:57] + "...")
        if self.mark and read_any_number(text) is not None:
            raise BadCell(f"{shown} is not a number with a decimal {MARK_NAMES[self.mark]}")
        advice = "" if SPOILT_NUMBER.fullmatch(text) else self.advice
        raise BadCell(f"{shown} is not a number{advice}")
