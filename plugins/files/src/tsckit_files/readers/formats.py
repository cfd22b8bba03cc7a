"""Recognises a file's format by its content, and hands it to that format's reader."""

import contextlib
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files.infer.preamble import find_separator, split_rows
from tsckit_files.readers.delimited import Reopen, delimited_cases
from tsckit_files.settings import Settings
from tsckit_files.tables.cases import Cases
from tsckit_files.text.lines import Text

STANDARD_INPUT = "standard input"
SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet", b"\xd0\xcf\x11\xe0": "xls"}
FIRST_CONTENT = re.compile(r"^[ \t]*([^\s#%].*)", re.MULTILINE)
MARKUP = re.compile(r'[\[{]+\s*($|"[^"]*"\s*:)|\[\[|<(\?xml|!doctype|html)', re.IGNORECASE)
TAG_LINE = re.compile(r"^@\w+ [^,;\t]*$", re.MULTILINE)
ARFF_TAG = re.compile(r"@(relation|attribute)\s", re.IGNORECASE)
TS_TAG = re.compile(
    r"@(problemname|timestamps|missing|univariate|dimensions?|equallength|serieslength"
    r"|classlabel|targetlabel|data)(\s|$)",
    re.IGNORECASE,
)


@contextlib.contextmanager
def open_file(path: Path | None, settings: Settings, one_case: bool = False) -> Iterator[Cases]:
    """Understand a file, or standard input if `path` is None."""
    name = STANDARD_INPUT if path is None else str(path)

    @contextlib.contextmanager
    def reopen() -> Iterator[Text]:
        with Path(name).open("rb") as stream:
            yield Text(stream, name, False, settings.encoding)

    with _open(path) as stream:
        is_file = path is not None and path.is_file()
        yield open_reader(stream, name, settings, reopen if is_file else None, one_case)


def read_small_table(path: Path, settings: Settings) -> list[list[str]]:
    """All the rows of a delimited text or a workbook, as text."""
    with _open(path) as stream:
        content, encoding = stream.read(), settings.encoding
    if SIGNATURES.get(content[:4]) == "xlsx":
        from tsckit_files.readers.workbook import sheet_as_csv

        content, encoding = sheet_as_csv(content, str(path), None).text, "utf-8"
    text = b"".join(Text(io.BytesIO(content), str(path), False, encoding).blocks()).decode()
    return [row for _, _, row in split_rows(text, find_separator(text), str(path), None)]


def _open(path: Path | None) -> contextlib.AbstractContextManager[io.BufferedReader]:
    if path is None:
        if sys.stdin is None:
            raise DataError("standard input is closed")
        return contextlib.nullcontext(sys.stdin.buffer)  # type: ignore[arg-type]
    try:
        return path.open("rb")
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None


def open_reader(
    stream: "io.BufferedReader[Any]",
    name: str,
    settings: Settings,
    reopen: Reopen | None,
    one_case: bool,
) -> Cases:
    """Read as much of a stream as it takes to know its format and layout."""
    live = not stream.seekable()
    start = stream.peek(4)[:4] if hasattr(stream, "peek") else b""
    kind = settings.format or SIGNATURES.get(start)
    if start == b"PAR1" and not live and settings.format is None:
        kind = "parquet" if b"\0" in stream.peek() or not stream.peek().isascii() else None
    if kind == "xls":
        raise DataError(f"{name} is an old or encrypted workbook. Save it as .xlsx or CSV")
    if kind == "parquet":
        from tsckit_files.readers.frames import parquet_cases

        seekable = io.BytesIO(stream.read()) if live else stream
        cases: Cases = parquet_cases(seekable, settings, name, one_case)
        cases.facts["format"] = "Parquet"
        return cases
    if kind == "xlsx":
        return _workbook_cases(stream.read(), name, settings, one_case)
    text = Text(stream, name, live, settings.encoding)
    kind = kind or _text_format(text)
    if kind == "ts":
        from tsckit_files.readers.ts import ts_cases

        cases = ts_cases(text)
    elif kind == "arff":
        from tsckit_files.readers.arff import arff_cases

        cases = arff_cases(text, settings)
    else:
        cases = delimited_cases(text, settings, reopen, one_case)
    if text.encoding:
        cases.facts["encoding"] = text.encoding.replace("_", "-")
    return cases


def _text_format(text: Text) -> str:
    size = 1 << 12
    while (content := FIRST_CONTENT.search(text.head(size))) is None:
        if size > 1 << 24 or (size >= text.held and not text.read_ahead()):
            return "csv"
        size *= 2 if size < text.held else 1
    if MARKUP.match(content[1]):
        raise DataError(f"{text.name} looks like JSON, XML or a web page, not a table")
    # A tag under a stray line also counts, so that the stray line is reported.
    for line in [content[1], *TAG_LINE.findall(content.string)[:1]]:
        if ARFF_TAG.match(line) or TS_TAG.match(line):
            return "arff" if ARFF_TAG.match(line) else "ts"
    return "csv"


def _workbook_cases(content: bytes, name: str, settings: Settings, one_case: bool) -> Cases:
    from tsckit_files.readers.workbook import sheet_as_csv

    sheet, others, data = sheet_as_csv(content, name, settings.sheet)

    def as_text() -> Text:
        return Text(io.BytesIO(data), name, False, "utf-8", row_word="row")

    with_commas = settings.varied(separator="comma")
    cases = delimited_cases(
        as_text(), with_commas, lambda: contextlib.nullcontext(as_text()), one_case
    )
    del cases.facts["separator"]
    if others and settings.sheet is None:
        cases.notices.append(f"reading the sheet {sheet!r}; sheet= chooses {quote_list(others)}")
    cases.facts["format"] = f"workbook, sheet {sheet!r}"
    return cases
