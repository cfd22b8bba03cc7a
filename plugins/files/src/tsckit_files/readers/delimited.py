"""CSV and its relatives: any separator, with or without a header."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from tsckit import DataError
from tsckit_files.errors import BadRow
from tsckit_files.infer.detection import find_roles
from tsckit_files.infer.names import TOTALS
from tsckit_files.infer.preamble import Preamble, find_preamble, split_line
from tsckit_files.infer.roles import RoleFinder, Roles
from tsckit_files.infer.sample import Content, Sample
from tsckit_files.readers.ucr import is_ucr_name, series_cases, ucr_cases
from tsckit_files.settings import SEPARATORS, Settings
from tsckit_files.tables.build import decimal_mark, table_cases
from tsckit_files.tables.cases import TOTAL_ROW, RowCases
from tsckit_files.tables.columns import Coder, Column, Kind
from tsckit_files.tables.long import LongCases
from tsckit_files.tables.scanning import TextTable
from tsckit_files.text.dialect import Dialect
from tsckit_files.text.lines import Text
from tsckit_files.text.numbers import MARK_NAMES

PROBED_ROWS = 200_000
Reopen = Callable[[], AbstractContextManager[Text]]


def delimited_cases(
    text: Text, settings: Settings, reopen: Reopen | None, one_case: bool = False
) -> RowCases | LongCases:
    """Understand a delimited text. `reopen` gives it afresh, unless it is a pipe."""
    expected = settings.trained.get("columns", ()) if settings.trained.get("named") else ()
    header = False if settings.format == "ucr" else settings.header
    separator = SEPARATORS.get(settings.separator or "")
    _skip(text, settings.skip)
    is_ucr = not one_case and _is_ucr(text, settings)
    preamble = find_preamble(text, separator, header, expected, is_ucr, glance=is_ucr)
    if is_ucr and (preamble.names or preamble.skipped or not preamble.sample.size):
        preamble = find_preamble(text, separator, header, expected, is_ucr)
    if not preamble.sample.size:
        raise DataError(f"{text.name} has no rows" + " below its header" * bool(preamble.names))
    _skip(text, preamble.first_line)
    facts = _facts(preamble)
    if is_ucr and preamble.names is None:
        cases = ucr_cases(text, preamble, settings)
        cases.facts = facts | cases.facts
        return cases

    def probe(column: int) -> list[str]:
        return _probe(reopen, settings.skip, preamble, column) if reopen else []

    roles = find_roles(
        RoleFinder(preamble.names, preamble.sample, settings, text.name, probe), one_case
    )
    mark = decimal_mark(roles, preamble.sample, settings, preamble.separator, text.name)
    facts["decimal mark"] = MARK_NAMES[mark or "."]
    dialect = Dialect(preamble.separator, mark or ".")
    found: RowCases | LongCases
    if preamble.names is None and _is_ragged(roles, preamble.sample):
        found = series_cases(text, dialect, mark, Coder() if roles.label == 0 else None)
        found.notices = roles.notices
    else:
        required = _required_cells(roles, text.live or settings.expected is not None)
        table = TextTable(text, dialect, required, check_last_row=_total_check(preamble))
        found = table_cases(table, roles, preamble.sample, settings, mark)
    for line in preamble.unit_lines:
        found.notices.append(
            f"skipping {text.row_word} {settings.skip + line}, which seems to give units"
        )
    if roles.long and text.live and not text.ended:
        found.notices.append("a long table is read to its end first; layout=stream takes each row")
    found.facts = facts | found.facts
    return found


def _skip(text: Text, lines: int) -> None:
    for _ in range(lines):
        if text.pop_line() is None:
            return


def _is_ucr(text: Text, settings: Settings) -> bool:
    chosen = (
        settings.format is not None or settings.layout or settings.label not in ("auto", "first")
    )
    return settings.format == "ucr" or (not chosen and is_ucr_name(text.name))


def _facts(preamble: Preamble) -> dict[str, str]:
    separator = next(name for name, mark in SEPARATORS.items() if mark == preamble.separator)
    facts = {"format": "delimited text", "separator": separator}
    facts["header"] = "yes" if preamble.names else "no"
    return facts | ({"skipped rows": ", ".join(preamble.skipped)} if preamble.skipped else {})


def _probe(reopen: Reopen, skip: int, preamble: Preamble, column: int) -> list[str]:
    columns = [Column("", Kind.SKIP)] * preamble.sample.width
    columns[column] = Column("", Kind.TEXT)
    texts: list[str] = []
    with reopen() as text:
        _skip(text, skip + preamble.first_line)
        table = TextTable(text, Dialect(preamble.separator), required=0)
        for count, rows in enumerate(table.rows(columns, PROBED_ROWS // 4), 1):
            texts += filter(None, rows.texts)
            if count == 4:
                break
    return texts


def _is_ragged(roles: Roles, sample: Sample) -> bool:
    """Whether headerless rows hold a series each, of which later ones may be longer."""
    if roles.long or roles.nominal or roles.id is not None or roles.label not in (0, None):
        return False
    inner_blank = any(column < roles.values[-1] for column in roles.blank)
    unused = sample.width - len(roles.values) - len(roles.blank) - (roles.label == 0)
    if inner_blank or unused or any(c is Content.WORDS for c in sample.content[1:]):
        return False
    return len(set(sample.widths)) > 1 or (len(roles.blank) > 1 and not sample.complete)


def _required_cells(roles: Roles, label_is_optional: bool) -> int:
    """A row may leave out the end of a series, or a last label that is not known yet."""
    needed = [roles.id, roles.time, roles.date, roles.channel]
    if not (roles.steps and not roles.long):
        needed.append(max(roles.values))
    if roles.label is not None and roles.label > max(roles.values):
        needed.append(max(roles.values) if label_is_optional else roles.label)
    else:
        needed.append(roles.label)
    return 1 + max((column for column in needed if column is not None), default=0)


def _total_check(preamble: Preamble) -> Callable[[str], None]:
    """Makes a check that the last row has no cell like "Total", unless others have it too."""

    def check(line: str) -> None:
        for column, cell in enumerate(
            split_line(line, preamble.separator)[: preamble.sample.width]
        ):
            if cell in TOTALS and cell not in preamble.sample.cells(column)[:-1]:
                raise BadRow(TOTAL_ROW)

    return check
