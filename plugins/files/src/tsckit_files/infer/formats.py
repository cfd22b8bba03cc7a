"""Recognises a file's format by its content or its name."""

import io
import re
from typing import Any

from tsckit import DataError
from tsckit_files.text.lines import Text

SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet", b"\xd0\xcf\x11\xe0": "xls"}
ARRAY_STARTS = {
    "npy": re.compile(rb"\x93NUMPY"),
    "npz": re.compile(rb"PK\x03\x04.{26}[^\0/]{1,200}?\.npy", re.DOTALL),
    "mat": re.compile(rb"MATLAB \d\.\d MAT-file"),
    "wav": re.compile(rb"(RIFF|RIFX|RF64).{4}WAVE", re.DOTALL),
}
JSON_OBJECT = re.compile(r'\{\s*".*\}\s*')
FIRST_CONTENT = re.compile(r"^[ \t]*([^\s#%].*)", re.MULTILINE)
MARKUP = re.compile(r'[\[{]+\s*($|"[^"]*"\s*:)|\[\[|<(\?xml|!doctype|html)', re.IGNORECASE)
TAG_LINE = re.compile(r"^@\w+ [^,;\t]*$", re.MULTILINE)
ARFF_TAG = re.compile(r"@(relation|attribute)\s", re.IGNORECASE)
TS_TAG = re.compile(
    r"@(problemname|timestamps|missing|univariate|dimensions?|equallength|serieslength"
    r"|classlabel|targetlabel|data)(\s|$)",
    re.IGNORECASE,
)
UCR_NAME = re.compile(r".*_(TRAIN|TEST)(\.\w+){0,2}", re.DOTALL)


def is_ucr_name(name: str) -> bool:
    """Whether a file is named like NAME_TRAIN or NAME_TEST.tsv."""
    return UCR_NAME.fullmatch(name) is not None


def is_workbook(content: bytes) -> bool:
    """Whether a file starts as an .xlsx workbook does."""
    return SIGNATURES.get(content[:4]) == "xlsx"


def array_format(start: bytes) -> str | None:
    """`npy`, `npz`, `mat` or `wav`, by a file's first bytes."""
    return next((kind for kind, pattern in ARRAY_STARTS.items() if pattern.match(start)), None)


def binary_format(stream: "io.BufferedReader[Any]", live: bool) -> str | None:
    """A format of workbooks, Parquet or arrays, or None for text. Nothing is consumed."""
    start = stream.peek(4)[:4] if hasattr(stream, "peek") else b""
    if start == b"PAR1" and not live:  # which may be a column's name
        return "parquet" if b"\0" in stream.peek() or not stream.peek().isascii() else None
    return (array_format(stream.peek(4)[:256]) if start else None) or SIGNATURES.get(start)


def text_format(text: Text) -> str:
    """`ts`, `arff`, `jsonl` or `csv`, by the first lines."""
    size = 1 << 12
    while (content := FIRST_CONTENT.search(text.head(size))) is None:
        if size > 1 << 24 or (size >= text.held and not text.read_ahead()):
            return "csv"
        size *= 2 if size < text.held else 1
    if content[1].startswith("version https://git-lfs"):
        raise DataError(f"{text.name} is a Git LFS pointer. Fetch the data with: git lfs pull")
    cut = text.live and content[1].rstrip().endswith("}") and content[1][0] != "@"
    second = text.live and JSON_OBJECT.fullmatch([*text.peek(1 << 16).split("\n", 2), ""][1])
    if cut or second or JSON_OBJECT.fullmatch(content[1]):
        return "jsonl"
    if MARKUP.match(content[1]):
        raise DataError(f"{text.name} looks like JSON, XML or a web page, not a table")
    # A tag under a stray line also counts, so that the stray line is reported.
    stray_tag = [] if TS_TAG.match(content[1]) else TAG_LINE.findall(content.string)[:1]
    for line in [content[1], *stray_tag]:
        if ARFF_TAG.match(line) or TS_TAG.match(line):
            return "arff" if ARFF_TAG.match(line) else "ts"
    return "csv"
