"""`tsc run` and `tsc report`."""

from typing import Any

import click

import tsckit_experiments
from tsckit.toolkit import printable


@click.command()
@click.argument("plan", type=click.Path())
@click.option("--out", required=True, type=click.Path(), metavar="DIR", help="The results folder.")
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="The number of local processes. By default, as many as the cores allow.",
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at tcp://HOST:PORT instead."
)
def run(plan: str, out: str, jobs: int | None, scheduler: str | None) -> None:
    """Run each classifier of a TOML plan on each of its data sets.

    Running again does only what is missing, failed, damaged or changed. The exit status is 1 if
    any cell failed.
    """
    summary = tsckit_experiments.run(plan, out, jobs=jobs, scheduler=scheduler)
    click.echo(printable(str(summary)))
    if summary.failures:
        raise click.ClickException(
            f"{len(summary.failures)} of {summary.n_cells} cells failed; running again retries them"
        )


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path())
@click.option("--metric", default="accuracy", show_default=True, help="The score to compare by.")
@click.option(
    "--better",
    type=click.Choice(["higher", "lower"]),
    help="Which way is better, for a metric whose direction is not known.",
)
@click.option(
    "--alpha", default=0.05, show_default=True, help="The significance level of the tests."
)
@click.option(
    "--confusion",
    type=click.IntRange(min=0),
    default=6,
    show_default=True,
    metavar="N",
    help="Draw confusion matrices for the N hardest data sets.",
)
@click.option(
    "--published",
    multiple=True,
    type=click.Path(),
    metavar="FILE",
    help="Rank a tsml-eval table too, or a folder of those or of results files. Repeatable.",
)
@click.option(
    "--only", multiple=True, metavar="NAME", help="Show only this classifier or sweep. Repeatable."
)
@click.option("--focus", metavar="NAME", help="Set this classifier against each of the others.")
@click.option(
    "--tsml",
    type=click.Path(),
    metavar="FOLDER",
    help="Also write the predictions there, as tsml-eval's results files.",
)
def report(folder: str, tsml: str | None, **settings: Any) -> None:
    """Write DIR/report.html, with its figures, its tables for LaTeX, and every score as CSV."""
    page = tsckit_experiments.report(folder, **settings)
    if tsml is not None:
        tsckit_experiments.export_tsml(folder, tsml)
    click.echo(printable(str(page)))
