"""Reads a sheet of an .xlsx workbook as CSV text, so that both forms are read alike."""

import csv
import datetime
import io
import re
import zipfile
import zlib
from typing import Any, NamedTuple

from tsckit import DataError
from tsckit_files import infer
from tsckit_files.limits import MAX_GROWTH, MAX_SHEET_CELLS, grows_too_much

FILLED_CELL = re.compile(rb"""\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>""")


class Sheet(NamedTuple):
    """The sheet that was read."""

    title: str
    others: list[str]
    text: bytes


def sheet_as_csv(content: bytes, name: str, sheet: str | None) -> Sheet:
    """A sheet: by default, the first visible one that holds a table."""
    import python_calamine as calamine

    try:
        _check_size(content, name)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if sheet is not None and sheet not in book.sheet_names:
            raise DataError(f"{name} has no sheet {sheet!r}, only {', '.join(book.sheet_names)}")
        visible = [
            found.name
            for found in book.sheets_metadata
            if found.visible == calamine.SheetVisibleEnum.Visible
            and found.typ == calamine.SheetTypeEnum.WorkSheet
        ]

        def cells(title: str) -> list[list[Any]]:
            found = book.get_sheet_by_name(title, load_merged_cells=False)
            return found.to_python(False, preserve_errors=True)

        chosen, rows = infer.choose_sheet(visible if sheet is None else [sheet], cells)
        return Sheet(chosen, [title for title in visible if title != chosen], _as_csv(rows))
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
    ) as error:
        raise DataError(f"{name} is not a readable .xlsx workbook ({error})") from None


def _check_size(content: bytes, name: str) -> None:
    """Refuse what would exhaust memory: the library holds each sheet as one full rectangle."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
        if not any(part.filename.startswith("xl/") for part in parts):
            raise DataError(f"{name} is a zip archive, not an .xlsx workbook. Unpack it first")
        if grows_too_much(len(content), sum(part.file_size for part in parts)):
            raise DataError(
                f"{name} unpacks to over {MAX_GROWTH} times its size, which is the limit"
            )
        for part in parts:
            if not part.filename.startswith("xl/worksheets/"):
                continue
            cells = FILLED_CELL.findall(archive.read(part))
            width = max(map(_column_number, {letters for letters, _ in cells}), default=0)
            height = max((int(row[:12]) for row in {row for _, row in cells}), default=0)
            if width * height > MAX_SHEET_CELLS or grows_too_much(len(cells), width * height * 32):
                raise DataError(
                    f"{name} has a sheet that spans {height:,} rows and {width:,} columns, which "
                    "is over the limit. Delete any stray cell far from the table"
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def _as_csv(rows: list[list[Any]]) -> bytes:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_cell_text, row) for row in rows)
    return out.getvalue().encode(errors="replace")


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, str):
        return " ".join(cell.splitlines())  # so that lines and the sheet's rows agree
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, datetime.timedelta):
        return repr(cell.total_seconds())
    return str(getattr(cell, "value", cell))  # an error such as #DIV/0! has a value
