"""Writes the report of a results folder."""

import base64
import re
from pathlib import Path
from typing import Any

import tsckit
from tsckit import ParameterError, rules
from tsckit.results import ResultsFolder
from tsckit.toolkit import PathLike, suggest_name
from tsckit_experiments import gallery, report_tables
from tsckit_experiments.comparison import OK, Comparison, compare
from tsckit_experiments.csv_export import write_csv
from tsckit_experiments.standings import FEWEST_DATA_SETS_TO_TEST, Standings
from tsckit_experiments.studio import Studio

_FIGURE_LINK = re.compile(rb'href="figures/(\w[\w.+=-]*)\.png"')


def report(
    folder: PathLike, *, metric: str = "accuracy", alpha: float = 0.05, confusion: int = 6
) -> Path:
    """Write report.html, results.csv and figures/ in a results folder, and give the page's path.

    Args:
        folder: The results folder.
        metric: The score to compare by. Lower is better if it ends in loss, error or seconds.
        alpha: The significance level of the tests.
        confusion: The number of data sets, the hardest, whose confusion matrices are drawn.
    """
    comparisons = compare(folder)
    _check_settings(comparisons, metric, alpha, confusion)
    root = Path(folder)
    page, figures = root / "report.html", root.absolute() / "figures"
    tsckit.check_outputs([page, root / "results.csv"])
    earlier = set(_FIGURE_LINK.findall(page.read_bytes())) if page.exists() else set()
    with Studio(figures) as studio:
        sections = [_section(Standings(it, metric, alpha), confusion, studio) for it in comparisons]
        write_csv(comparisons, root / "results.csv")
        html = _template().render(
            title=root.resolve().name, sections=sections, unlisted=_note_on_unlisted(folder)
        )
    with tsckit.atomic_write(page) as file:
        file.write(html.encode(errors="replace"))
    # A figure of earlier results must not pass for a current one.
    for name in {name.decode() for name in earlier} - studio.names:
        for suffix in ("png", "svg"):
            (figures / f"{name}.{suffix}").unlink(missing_ok=True)
    return page


def _check_settings(comparisons: list[Comparison], metric: str, alpha: float, most: int) -> None:
    known = {name for comparison in comparisons for name in comparison.score_names()}
    if known and metric not in known:
        raise ParameterError(
            f"the results have no metric {metric!r}; {suggest_name(metric, known)}"
        )
    for name, value, rule in (
        ("alpha", alpha, rules.real(above=0, below=1)),
        ("confusion", most, rules.integer()),
    ):
        if not rule.accepts(value):
            raise ParameterError(f"{name} must be {rule.wanted}, not {value!r}")


def _section(standings: Standings, most_confusions: int, studio: Studio) -> dict[str, Any]:
    comparison = standings.comparison
    # The tests come last, so that the other figures are drawn while SciPy loads.
    curves = [*map(studio.commission, gallery.curves(comparison))]
    rivals = [*gallery.scatter_plots(standings), *gallery.score_against_time(standings)]
    pictures = [*map(studio.commission, rivals)]
    confusions = [*map(studio.commission, gallery.confusion_matrices(comparison, most_confusions))]
    pictures[:0] = map(studio.commission, gallery.critical_difference(standings))
    statuses = [seen.status for *_, seen in comparison.observations()]
    warnings = standings.omissions()
    if lacking := len(statuses) - statuses.count(OK):
        warnings.insert(0, f"{lacking} of {len(statuses)} results are failed, damaged or missing.")
    for warning in warnings:
        tsckit.notify(warning)
    return {
        "comparison": comparison,
        "n_results": statuses.count(OK),
        "warnings": warnings,
        "notes": _notes(standings),
        "gaps": report_tables.gaps_table(comparison),
        "ranks": report_tables.ranks_table(standings),
        "scores": report_tables.scores_table(standings),
        "tests": report_tables.tests_table(standings),
        "settings": report_tables.settings_table(comparison),
        "pictures": curves + pictures,
        "confusions": confusions,
        "n_confused": len({picture.exhibit.title for picture in confusions}),
    }


def _notes(standings: Standings) -> list[str]:
    aliases = standings.comparison.aliases.items()
    notes = [f"“{given}” is the same as “{used}”, and counts once." for given, used in aliases]
    if standings.has_rivals and not standings.testable:
        notes.append(
            "There is no test or critical difference diagram, since they need at least "
            f"{FEWEST_DATA_SETS_TO_TEST} data sets."
        )
    return notes


def _note_on_unlisted(folder: PathLike) -> str:
    results = ResultsFolder(folder)
    if not (unlisted := results.cell_keys() - {slot.key for slot in results.slots()}):
        return ""
    note = f"Not shown: {len(unlisted):,} cell(s) that no plan asks for any more."
    tsckit.notify(note)
    return note


def _template() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tsckit_experiments", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("report.html.jinja")
