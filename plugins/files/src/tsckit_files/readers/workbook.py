"""Reads a sheet of an .xlsx workbook as CSV text, so that both forms are read alike."""

import datetime
import io
import re
import zipfile
import zlib
from typing import Any, NamedTuple
from xml.etree import ElementTree

from tsckit import DataError
from tsckit_files import infer
from tsckit_files.limits import MAX_GROWTH, MAX_SHEET_CELLS, grows_too_much
from tsckit_files.text.numbers import UNCALCULATED, number_texts

FILLED_CELL = re.compile(rb"""\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")
# Without such a cell, a sheet is within the limits.
FAR_CELL = re.compile(rb"""r=["'](?:[A-Z]{2}|[A-Z]\d{6})""")
NEEDED_PART = re.compile(r"xl/(?!sharedStrings).*\.(xml|rels)$")
FORMULA = re.compile(
    rb"""<c r="([A-Z]+)(\d+)"([^>]*)><f[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*)</v>)?"""
)


class Sheet(NamedTuple):
    """The sheet that was read."""

    title: str
    others: list[str]
    text: bytes


def sheet_as_csv(content: bytes, name: str, sheet: str | None) -> Sheet:
    """A sheet: by default, the first visible one that holds a table."""
    import python_calamine as calamine

    try:
        parts = _unpack(content, name)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in book.sheet_names:
            raise DataError(f"{name} has no sheet {sheet!r}, only {', '.join(book.sheet_names)}")
        visible = [
            found.name
            for found in book.sheets_metadata
            if found.visible == calamine.SheetVisibleEnum.Visible
            and found.typ == calamine.SheetTypeEnum.WorkSheet
        ]

        # Looking for them makes the library parse a sheet twice.
        has_merged = any(b"mergeCell" in xml for xml in parts.values())

        def cells(title: str) -> list[list[Any]]:
            found = book.get_sheet_by_name(title, load_merged_cells=has_merged)
            rows: list[list[Any]] = found.to_python(False, preserve_errors=True)
            _fill_merged(rows, (has_merged and found.merged_cell_ranges) or [])
            return rows

        chosen, rows = infer.choose_sheet(visible if sheet is None else [sheet], cells)
        _mark_uncalculated(rows, parts, chosen)
        return Sheet(chosen, [title for title in visible if title != chosen], _as_csv(rows))
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        ElementTree.ParseError,
        RuntimeError,
    ) as error:
        raise DataError(f"{name} is not a readable .xlsx workbook ({error})") from None


def _fill_merged(rows: list[list[Any]], ranges: list[Any]) -> None:
    """A cell that is merged downwards, among the rows of data, counts for each of them."""
    numeric = (n for n, row in enumerate(rows) if any(type(cell) in (int, float) for cell in row))
    start, left = next(numeric, 0), sum(map(len, rows))
    for (top, column), (bottom, _) in ranges:
        if start <= top < len(rows) and column < len(rows[top]) and left > 0:
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
                left -= 1  # only ranges that overlap could use this up


def _mark_uncalculated(rows: list[list[Any]], parts: dict[str, bytes], title: str) -> None:
    """Programs that write formulas leave their results empty, or 0, for a spreadsheet to fill."""
    book, links = parts["xl/workbook.xml"], parts["xl/_rels/workbook.xml.rels"]
    targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.XML(links)}
    sheets = ElementTree.XML(book).iterfind(".//{*}sheet")
    found = [v for s in sheets if s.get("name") == title for k, v in s.items() if k[-3:] == "}id"]
    xml = parts["xl/" + targets[found[0]].split("xl/")[-1]] if found else b""
    formulas = FORMULA.findall(xml) if b"<f" in xml else []
    zeros = b"fullCalcOnLoad" in book and all(value == b"0" for *_, value in formulas)
    for letters, number, attributes, value in formulas:
        row, column = int(number[:12]) - 1, _column_number(letters) - 1
        if 0 <= row < len(rows) and (zeros or not (value or b'"str"' in attributes)):
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = UNCALCULATED + (letters + number).decode()


def _unpack(content: bytes, name: str) -> dict[str, bytes]:
    """The XML of the sheets and of their list, unless reading them would exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        listed = archive.infolist()
        if not any(part.filename.startswith("xl/") for part in listed):
            raise DataError(f"{name} is a zip archive, not an .xlsx workbook. Unpack it first")
        if grows_too_much(len(content), sum(part.file_size for part in listed)):
            raise DataError(
                f"{name} unpacks to over {MAX_GROWTH} times its size, which is the limit"
            )
        wanted = (part for part in listed if NEEDED_PART.match(part.filename))
        parts = {part.filename: archive.read(part) for part in wanted}
    for xml in filter(FAR_CELL.search, parts.values()):
        # The library holds each sheet as one full rectangle.
        cells = FILLED_CELL.findall(xml)
        width = max(map(_column_number, {letters for letters, _ in cells}), default=0)
        height = max((int(row[:12]) for row in {row for _, row in cells}), default=0)
        if width * height > MAX_SHEET_CELLS or grows_too_much(len(cells), width * height * 32):
            raise DataError(
                f"{name} has a sheet that spans {height:,} rows and {width:,} columns, which "
                "is over the limit. Delete any stray cell far from the table"
            )
    return parts


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def _as_csv(rows: list[list[Any]]) -> bytes:
    numbers = iter(number_texts([cell for row in rows for cell in row if type(cell) is float]))
    lines = (
        ",".join([next(numbers) if type(cell) is float else _cell_text(cell) for cell in row])
        for row in rows
    )
    # An empty cell of a single column is a missing value, even in a row of its own.
    return "".join([(line or '""') + "\n" for line in lines]).encode(errors="replace")


def _cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        text = " ".join(cell.splitlines())  # so that lines and the sheet's rows agree
        return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, datetime.timedelta):
        return repr(cell.total_seconds())
    return str(getattr(cell, "value", cell))  # an error such as #DIV/0! has a value
