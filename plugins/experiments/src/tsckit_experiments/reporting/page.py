"""Writes the report of a results folder."""

import base64
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tsckit
from tsckit.results import ResultsFolder
from tsckit.toolkit import PathLike
from tsckit_experiments.ownership import is_ours, require_replaceable
from tsckit_experiments.reporting import latex, section, tables
from tsckit_experiments.reporting.csv_export import write_csv
from tsckit_experiments.reporting.file_names import stable_name
from tsckit_experiments.reporting.gathering import gather
from tsckit_experiments.reporting.ranked_table import RankedTable, rank_each, require_valid
from tsckit_experiments.reporting.renderer import FIGURE_SUFFIXES, FigureRenderer
from tsckit_experiments.reporting.selection import selected
from tsckit_experiments.reporting.templates import filled
from tsckit_experiments.reporting.verdict import verdict

# The pages of tsckit 0.1.0 link to their figures; later ones name them.
_FIGURE_NAMED = re.compile(rb'(?:href="|<code>)figures/(\w[\w.+=-]*)\.(?:png"|pdf<)')
_TABLE_NAMED = re.compile(rb"<code>(tables/\w[\w.+=-]*\.tex)<")


def report(
    folder: PathLike,
    *,
    metric: str = "accuracy",
    alpha: float = 0.05,
    confusion: int = 6,
    better: str | None = None,
    published: PathLike | Iterable[PathLike] = (),
    only: str | Iterable[str] = (),
    focus: str | None = None,
) -> Path:
    """Write report.html, results.csv, figures/ and tables/ in a folder, and give the page's path.

    Args:
        folder: The results folder.
        metric: The score to compare by.
        alpha: The significance level of the tests.
        confusion: The number of data sets, the hardest, whose confusion matrices are drawn.
        better: `higher` or `lower`, for a metric whose direction is not known.
        published: tsml-eval's tables, or folders of them or of tsml results files, to rank too.
        only: The classifiers to show. By default, all.
        focus: The classifier to set against each of the others.
    """
    require_valid("confusion", confusion, tsckit.rules.integer())
    everything = gather(folder)
    shown = selected(everything, published, only, also=focus)
    rankings = rank_each(shown, metric, alpha, better, focus)
    root = Path(folder)
    page = root / "report.html"
    tsckit.check_outputs([page, root / "results.csv"])
    require_replaceable([page, root / "results.csv"])
    earlier = page.read_bytes() if page.exists() else b""
    notices = [*_notes_on_absent(root), *_notes_on_unlisted(root)]
    with FigureRenderer(root.absolute() / "figures") as renderer:
        sections = [_section(ranked, confusion, renderer) for ranked in rankings]
        sources = {it.file: it for part in sections for it in part["for_latex"]}
        _write_latex(root, sources)
        write_csv(everything, root / "results.csv")
        html = filled("report", title=root.resolve().name, sections=sections, notices=notices)
    for notice in [*(it for part in sections for it in part["warnings"]), *notices]:
        tsckit.notify(notice)
    with tsckit.atomic_write(page) as file:
        file.write(html.encode(errors="replace"))
    _remove_earlier_figures(earlier, root / "figures", renderer.names)
    for name in {name.decode() for name in _TABLE_NAMED.findall(earlier)} - sources.keys():
        if is_ours(root / name):
            (root / name).unlink()
    return page


def _section(ranked: RankedTable, most_confusions: int, renderer: FigureRenderer) -> dict[str, Any]:
    comparison = ranked.comparison
    pending = [renderer.submit(comparison, it) for it in section.figures(ranked, most_confusions)]
    confusions = [it for it in pending if it.spec.kind == "confusion"]
    others = [it for it in pending if it.spec.kind != "confusion"]
    tests = _with_file(ranked, tables.tests_table(ranked))
    scores = [tables.ranks_table(ranked), tables.scores_table(ranked), *tables.grid_tables(ranked)]
    scores = [_with_file(ranked, table) for table in scores]
    return {
        "heading": section.heading(comparison),
        "verdict": verdict(ranked),
        "warnings": section.warnings(ranked),
        "notes": section.notes(comparison),
        "before": [it for it in (*scores, tables.gaps_table(comparison)) if it],
        "figures": sorted(others, key=lambda it: it.spec.kind != "ranks"),
        "tests": tests,
        "confusions": confusions,
        "n_confused": len({it.spec.title for it in confusions}),
        "n_data_sets": len(comparison.data_sets),
        "after": [
            it for it in (tables.splits_table(comparison), tables.settings_table(comparison)) if it
        ],
        "for_latex": [it for it in (*scores, tests) if it],
    }


def _with_file(ranked: RankedTable, table: tables.Table | None) -> tables.Table | None:
    if table is None:
        return None
    name = stable_name(ranked.comparison, "table", table.title, (ranked.score, *table.subject))
    return table._replace(file=f"tables/{name}.tex")


def _write_latex(root: Path, by_file: dict[str, tables.Table]) -> None:
    (root / "tables").mkdir(exist_ok=True)
    require_replaceable(root / name for name in by_file)
    for name, table in by_file.items():
        with tsckit.atomic_write(root / name, sync=False) as file:
            file.write(latex.tabular(table).encode(errors="replace"))


def _remove_earlier_figures(page: bytes, folder: Path, current: set[str]) -> None:
    """A figure of earlier results must not pass for a current one."""
    for name in {name.decode() for name in _FIGURE_NAMED.findall(page)} - current:
        svg = folder / f"{name}.svg"
        # Figures of tsckit 0.1.0 have no mark, but their page holds a copy of each.
        content = svg.read_bytes() if svg.is_file() else b""
        unmarked = content and not is_ours(svg) and base64.b64encode(content) in page
        for path in (folder / f"{name}.{suffix}" for suffix in FIGURE_SUFFIXES):
            if is_ours(path) or (
                unmarked and path.is_file() and b"Matplotlib" in path.read_bytes()
            ):
                path.unlink()


def _notes_on_absent(folder: Path) -> list[str]:
    """`tsc run` lists a plan's absent classifiers beside it."""
    lists = [it for it in folder.glob("plans/*.absent") if it.with_suffix(".plan").exists()]
    names = {name for it in lists for name in it.read_text("utf-8", "replace").splitlines()}
    if not names:
        return []
    return [f"Left out of a plan, being optional and not installed: {'; '.join(sorted(names))}."]


def _notes_on_unlisted(folder: Path) -> list[str]:
    kept = {path.stem for path in folder.glob("cells/*.cell")}
    unlisted = kept - {planned.key for planned in ResultsFolder(folder).slots()}
    return [f"Not shown: {len(unlisted):,} cell(s) that no plan asks for any more."] * bool(
        unlisted
    )
