"""Each layout, saved as people really save it, reads the same as a clean file."""

import gzip
import io
import re

import pytest

import tsckit
from tests.files import tables
from tests.files.tables import as_text, assert_same


def numbers(rows, spell):
    return [[spell(cell) if isinstance(cell, float) else cell for cell in row] for row in rows]


def european(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


def units(rows):
    return ["mm" if isinstance(cell, float) else "" for cell in rows[1]]


def workbook(rows, before=(), notes_first=False):
    book = pytest.importorskip("openpyxl").Workbook()
    if notes_first:
        book.active.append(["Exported on Monday"])
    sheet = book.create_sheet("data") if notes_first else book.active
    for row in [*before, *rows]:
        sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


FORMS = {
    "tabs": lambda rows: as_text(rows, "\t"),
    "bars": lambda rows: as_text(rows, "|"),
    "semicolons": lambda rows: as_text(rows, ";"),
    "decimal commas": lambda rows: as_text(numbers(rows, lambda v: str(v).replace(".", ",")), ";"),
    "thousands points": lambda rows: as_text(numbers(rows, european), ";"),
    "thousands spaces": lambda rows: as_text(
        numbers(rows, lambda v: european(v).replace(".", "\u00a0")), "\t"
    ),
    "quoted decimal commas": lambda rows: as_text(numbers(rows, lambda v: f'"{european(v)}"')),
    "quoted thousands": lambda rows: as_text(numbers(rows, lambda v: f'"{v:,}"')),
    "typographic minus": lambda rows: as_text(
        numbers(rows, lambda v: str(v).replace("-", "\u2212"))
    ),
    "exponents": lambda rows: as_text(numbers(rows, lambda v: f"{v:.10E}")),
    "all quoted": lambda rows: as_text(quoted(rows)),
    "spaces": lambda rows: as_text(rows, " , ").replace("\n", " \n"),
    "spaces before quotes": lambda rows: as_text(quoted(rows), ", "),
    "bom": lambda rows: as_text(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: as_text(rows, "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda rows: ("\ufeff" + as_text(rows)).encode("utf-16-be"),
    "cp1252": lambda rows: as_text(rows).encode("cp1252"),
    "decomposed accent": lambda rows: as_text(rows).replace("ê", "e\u0302", 1),
    "crlf": lambda rows: as_text(rows).replace("\n", "\r\n"),
    "cr": lambda rows: as_text(rows).replace("\n", "\r"),
    "no final line end": lambda rows: as_text(rows).rstrip(),
    "sep line": lambda rows: "sep=;\n" + as_text(rows, ";"),
    "titles": lambda rows: "Pump report, week 3\nRate: 100\n\n" + as_text(rows),
    "padded titles": lambda rows: as_text([["Report", *[""] * (len(rows[0]) - 1)], *rows]),
    "details": lambda rows: "Exported;2024-01-31\nRate;100\n" + as_text(rows, ";"),
    "comments": lambda rows: "# Exported, by hand\n# Source: rig\n" + as_text(rows),
    "group headings": lambda rows: as_text([["Details", "", "Values"], *rows]),
    "units": lambda rows: as_text([rows[0], units(rows), *rows[1:]]),
    "empty rows": lambda rows: "\n" + as_text([*rows[:3], [], [" "], *rows[3:], [""] * 4, []]),
    "empty columns": lambda rows: as_text(["", *row[:2], "", *row[2:], "", ""] for row in rows),
    "remarks": lambda rows: as_text(
        [*row, "seen" if n else "Remarks"] for n, row in enumerate(rows)
    ),
    "capitals": lambda rows: as_text([[name.upper() for name in rows[0]], *rows[1:]]),
    "gzip": lambda rows: gzip.compress(as_text(rows).encode("utf-16")),
    "gzip members": lambda rows: b"".join(gzip.compress(as_text([row]).encode()) for row in rows),
    "workbook": workbook,
    "workbook with titles": lambda rows: workbook([[None, *row] for row in rows], [["Report"], []]),
    "workbook with notes": lambda rows: workbook(rows, notes_first=True),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("layout", [tables.wide, tables.long, tables.stream])
def test_form_reads_as_the_clean_file(read, layout, form):
    clean = read(as_text(layout()))
    assert set(clean.schema.classes) == set(tables.LABELS)
    assert_same(read(FORMS[form](layout()), "no.hint"), clean)
    assert_same(read(FORMS[form](layout()), "no.hint", like=clean), clean)


@pytest.mark.parametrize("label", ["arrêt", "€", "°C", "\u2212", "ÄÖÜ"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("plain_rows", [0, 100_000])
def test_the_first_accent_may_come_anywhere(read, label, encoding, plain_rows):
    label = label.encode(encoding, "replace").decode(encoding).replace("?", "é")
    text = "x,label\n" + "1,a\n" * plain_rows + f"2,{label}\n" * 30
    assert read(text.encode(encoding)).labels[-1] == label


def test_other_encodings_are_named_by_option(read, refused):
    assert read("x,label\n1,да\n".encode("cp1251"), encoding="cp1251").labels[0] == "да"
    assert "encoding=utf-16-le" in refused("x,label\n1,a\n".encode("utf-16-le"))
    mixed = "x,label\n1,é\n".encode() + b"1,a\n" * 100_000 + b"1,\xe9\n"
    assert "is not all utf_8 text" in refused(mixed)


def test_a_workbook_error_names_its_row_and_column(refused):
    rows = tables.wide()
    rows[3][2] = "#DIV/0!"
    assert "row 6, column t2: '#DIV/0!'" in refused(workbook(rows, [["Report"], []]))


def test_a_workbook_keeps_text_labels_and_chooses_sheets(read, refused):
    content = workbook([["x", "label"], [0.1, "01"], [1e-30, 1], [3, True]], notes_first=True)
    tables.holds(read(content, sheet="data"), [[0.1], [1e-30], [3]], ["01", "1", "TRUE"])
    assert "no sheet 'other'" in refused(content, sheet="other")


def test_describe_shows_what_was_understood(write):
    text = tsckit.describe(write("Report\n" + FORMS["decimal commas"](tables.long())))
    for fact in ("separator +semicolon", "decimal mark +comma", "layout +long", "id column +'id'"):
        assert re.search(fact, text)
