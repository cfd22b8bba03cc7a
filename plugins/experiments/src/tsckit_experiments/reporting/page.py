"""Writes the report of a results folder."""

import base64
import functools
import re
from pathlib import Path
from typing import Any

import tsckit
from tsckit import ParameterError, rules
from tsckit.results import ResultsFolder
from tsckit.toolkit import PathLike, suggest_name
from tsckit_experiments.ownership import is_ours, require_replaceable
from tsckit_experiments.reporting import curve_specs, figure_specs, ranking, sweep_specs, tables
from tsckit_experiments.reporting.comparison import Comparison
from tsckit_experiments.reporting.csv_export import write_csv
from tsckit_experiments.reporting.gathering import compare
from tsckit_experiments.reporting.pairing import OK
from tsckit_experiments.reporting.ranked_table import FEWEST_DATA_SETS_TO_TEST, RankedTable
from tsckit_experiments.reporting.renderer import FIGURE_SUFFIXES, FigureRenderer

_FIGURE_LINK = re.compile(rb'href="figures/(\w[\w.+=-]*)\.png"')


def report(
    folder: PathLike,
    *,
    metric: str = "accuracy",
    alpha: float = 0.05,
    confusion: int = 6,
    better: str | None = None,
) -> Path:
    """Write report.html, results.csv and figures/ in a results folder, and give the page's path.

    Args:
        folder: The results folder.
        metric: The score to compare by.
        alpha: The significance level of the tests.
        confusion: The number of data sets, the hardest, whose confusion matrices are drawn.
        better: `higher` or `lower`, for a metric whose direction is not known.
    """
    comparisons = compare(folder)
    _check_settings(comparisons, metric, alpha, confusion, better)
    lower = ranking.lower_is_better(metric, better)
    root = Path(folder)
    page, figure_folder = root / "report.html", root.absolute() / "figures"
    tsckit.check_outputs([page, root / "results.csv"])
    require_replaceable([page, root / "results.csv"])
    earlier = page.read_bytes() if page.exists() else b""
    with FigureRenderer(figure_folder) as renderer:
        sections = [
            _section(RankedTable(it, metric, alpha, lower_is_better=lower), confusion, renderer)
            for it in comparisons
        ]
        write_csv(comparisons, root / "results.csv")
        html = _template().render(
            title=root.resolve().name, sections=sections, unlisted=_note_on_unlisted(folder)
        )
    with tsckit.atomic_write(page) as file:
        file.write(html.encode(errors="replace"))
    _remove_earlier_figures(earlier, figure_folder, renderer.names)
    return page


def _remove_earlier_figures(page: bytes, folder: Path, current: set[str]) -> None:
    """A figure of earlier results must not pass for a current one."""
    for name in {name.decode() for name in _FIGURE_LINK.findall(page)} - current:
        svg = folder / f"{name}.svg"
        # Figures of tsckit 0.1.0 have no mark, but their page holds a copy of each.
        content = svg.read_bytes() if svg.is_file() else b""
        unmarked = content and not is_ours(svg) and base64.b64encode(content) in page
        for path in (folder / f"{name}.{suffix}" for suffix in FIGURE_SUFFIXES):
            if is_ours(path) or (
                unmarked and path.is_file() and b"Matplotlib" in path.read_bytes()
            ):
                path.unlink()


def _check_settings(
    comparisons: list[Comparison], metric: str, alpha: float, most: int, better: str | None
) -> None:
    known = {name for comparison in comparisons for name in comparison.score_names()}
    if known and metric not in known:
        raise ParameterError(
            f"the results have no metric {metric!r}; {suggest_name(metric, known)}"
        )
    for name, value, rule in (
        ("alpha", alpha, rules.real(above=0, below=1)),
        ("confusion", most, rules.integer()),
        ("better", better, rules.optional(rules.choice("higher", "lower"))),
    ):
        if not rule.accepts(value):
            raise ParameterError(f"{name} must be {rule.wanted}, not {value!r}")


def _section(ranked: RankedTable, most_confusions: int, renderer: FigureRenderer) -> dict[str, Any]:
    comparison = ranked.comparison
    submit = functools.partial(renderer.submit, comparison.evaluator)
    # The tests come last, so that the other figures are drawn while SciPy loads.
    along = [*sweep_specs.score_against_parameters(ranked), *curve_specs.curves(comparison)]
    curves = [*map(submit, along)]
    pairwise = [*figure_specs.scatter_plots(ranked), *figure_specs.score_against_time(ranked)]
    figures = [*map(submit, pairwise)]
    confusions = [*map(submit, figure_specs.confusion_matrices(comparison, most_confusions))]
    figures[:0] = map(submit, figure_specs.critical_difference(ranked))
    statuses = [seen.status for *_, seen in comparison.observations()]
    warnings = ranked.omissions()
    if lacking := len(statuses) - statuses.count(OK):
        warnings.insert(0, f"{lacking} of {len(statuses)} results are failed, damaged or missing.")
    for warning in warnings:
        tsckit.notify(warning)
    return {
        "comparison": comparison,
        "n_results": statuses.count(OK),
        "warnings": warnings,
        "notes": _notes(ranked),
        "gaps": tables.gaps_table(comparison),
        "ranks": tables.ranks_table(ranked),
        "scores": tables.scores_table(ranked),
        "tests": tables.tests_table(ranked),
        "settings": tables.settings_table(comparison),
        "figures": curves + figures,
        "confusions": confusions,
        "n_confused": len({pending.spec.title for pending in confusions}),
    }


def _notes(ranked: RankedTable) -> list[str]:
    aliases = ranked.comparison.aliases.items()
    notes = [f"“{given}” is the same as “{used}”, and counts once." for given, used in aliases]
    if seeds := ranked.comparison.seeds:
        counted = "; ".join(f"{n} of {name}" for name, n in seeds.items())
        notes.append(f"Seeds count as repeats: {counted}.")
    if ranked.has_pairs and not ranked.testable:
        notes.append(
            "There is no test or critical difference diagram, since they need at least "
            f"{FEWEST_DATA_SETS_TO_TEST} data sets."
        )
    return notes


def _note_on_unlisted(folder: PathLike) -> str:
    results = ResultsFolder(folder)
    kept = {path.stem for path in results.path.glob("cells/*.cell")}
    if not (unlisted := kept - {planned.key for planned in results.slots()}):
        return ""
    note = f"Not shown: {len(unlisted):,} cell(s) that no plan asks for any more."
    tsckit.notify(note)
    return note


def _template() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tsckit_experiments.reporting", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("report.html.jinja")
