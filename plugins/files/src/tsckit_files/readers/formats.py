"""Opens a file, and hands it to the reader of its format."""

import contextlib
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files import infer
from tsckit_files.settings import Settings, as_list
from tsckit_files.tables.cases import Cases
from tsckit_files.text.cells import split_rows
from tsckit_files.text.lines import Reopen, Text

STANDARD_INPUT = "standard input"
TITLES = {"ts": "a .ts file", "arff": "ARFF", "ucr": "UCR text", "jsonl": "JSON Lines"}


@contextlib.contextmanager
def open_file(
    path: Path | None, settings: Settings, one_case: bool = False, in_folder: bool = False
) -> Iterator[Cases]:
    """The cases of a file, or of standard input if `path` is None."""
    name = STANDARD_INPUT if path is None else str(path)

    @contextlib.contextmanager
    def reopen() -> Iterator[Text]:
        with Path(name).open("rb") as stream:
            yield Text(stream, name, False, settings.encoding)

    with _open(path) as stream:
        is_file = path is not None and path.is_file()
        yield open_reader(stream, name, settings, reopen if is_file else None, one_case, in_folder)


def read_small_table(path: Path, settings: Settings) -> list[list[str]]:
    """All the rows of a delimited text or a workbook, as text."""
    with _open(path) as stream:
        content, encoding = stream.read(), settings.encoding
    if kind := infer.array_format(content[:256]):
        from tsckit_files.readers.arrays import array_as_texts

        return array_as_texts(io.BytesIO(content), kind, str(path))
    if infer.is_workbook(content):
        from tsckit_files.readers.workbook import sheet_as_csv

        content, encoding = sheet_as_csv(content, str(path), None).text, "utf-8"
    text = b"".join(Text(io.BytesIO(content), str(path), False, encoding).blocks()).decode()
    return [row for _, _, row in split_rows(text, infer.find_separator(text), str(path))]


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
    in_folder: bool = False,
) -> Cases:
    """Read as much of a stream as it takes to know its format and layout."""
    live = not stream.seekable()
    kind = settings.format or infer.binary_format(stream, live)
    if kind == "xls":
        raise DataError(f"{name} is an old or encrypted workbook. Save it as .xlsx or CSV")

    def check(title: str) -> None:
        if not (one_case or in_folder):  # a folder's files may differ in format
            settings.refuse_unused(title, name)

    if kind == "parquet":
        check("Parquet")
        from tsckit_files.readers.parquet import parquet_cases

        file = Path(name) if reopen else io.BytesIO(stream.read())
        cases: Cases = parquet_cases({name: file}, settings, name, one_case)
        return cases
    if kind in ("npy", "npz", "mat", "wav"):
        check("a .wav file" if kind == "wav" else "a file of arrays")
        from tsckit_files.readers.arrays import ArrayCases

        whole = io.BytesIO(stream.read()) if live else stream
        return ArrayCases(whole, kind, name, settings, one_case, mapped=reopen is not None)
    if kind == "xlsx":
        check("a workbook")
        return _workbook_cases(stream.read(), name, settings, one_case)
    text = Text(stream, name, live, settings.encoding)
    kind = kind or infer.text_format(text)
    check(TITLES.get(kind, "delimited text"))
    if kind == "ts":
        from tsckit_files.readers.ts import ts_cases

        cases = ts_cases(text)
    elif kind == "arff":
        from tsckit_files.readers.arff import arff_cases

        cases = arff_cases(text, settings, reopen)
    elif kind == "jsonl":
        cases = _json_cases(text, settings, reopen, one_case)
    else:
        from tsckit_files.readers.delimited import delimited_cases

        cases = delimited_cases(text, settings, reopen, one_case)
    if text.encoding:
        cases.facts["encoding"] = text.encoding.replace("_", "-")
    return cases


def _json_cases(lines: Text, settings: Settings, reopen: Reopen | None, one_case: bool) -> Cases:
    from tsckit_files.readers.delimited import delimited_cases
    from tsckit_files.text.json_lines import JsonText, Keys

    def names(given: Any) -> list[str]:
        return [name for name in as_list(given) if isinstance(name, str)]

    trained = settings.trained if settings.trained.get("named") else {}
    # No window is due before so many objects have come, and the first may lack a key.
    first = (
        min(infer.FIRST_ROWS, settings.expected.window or 1)
        if settings.expected
        else infer.FIRST_ROWS
    )
    values, label = names(trained.get("values")), names(trained.get("label"))
    keys = Keys(values, names(settings.keep), label, infer.names_time_or_id, first)

    @contextlib.contextmanager
    def afresh() -> Iterator[Text]:
        assert reopen is not None
        with reopen() as text:
            yield JsonText(text, keys, quiet=True)

    text = JsonText(lines, keys, quiet=settings.expected is not None)
    as_csv = settings.varied(separator="comma", header=True, decimal=settings.decimal or "point")
    cases = delimited_cases(text, as_csv, afresh if reopen else None, one_case)
    for fact in ("separator", "header", "decimal mark"):
        del cases.facts[fact]
    cases.facts["format"] = "JSON Lines"
    return cases


def _workbook_cases(content: bytes, name: str, settings: Settings, one_case: bool) -> Cases:
    from tsckit_files.readers.delimited import delimited_cases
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
        cases.notices.append(f"reading the sheet {sheet!r} (sheet= chooses {quote_list(others)})")
    cases.facts["format"] = f"workbook, sheet {sheet!r}"
    return cases
