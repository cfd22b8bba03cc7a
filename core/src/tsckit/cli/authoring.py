"""`tsc new-plugin` and `tsc check`."""

import textwrap

import click

import tsckit
from tsckit.scaffold import KINDS
from tsckit.toolkit.options import completing


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(list(KINDS)),
    default="classifier",
    show_default=True,
    help="What it supplies.",
)
def new_plugin(name: str, kind: str) -> None:
    """Write the package ./NAME, with a working implementation, its entry point and tests."""
    folder = tsckit.new_plugin(name, kind)
    click.echo(f"Wrote {folder}. Next:\n  pip install ./{folder}\n  tsc check {name}")


@click.command()
@click.argument(
    "specs",
    metavar="NAME...",
    nargs=-1,
    required=True,
    shell_complete=completing("classifier", "source", "evaluator"),
)
def check(specs: tuple[str, ...]) -> None:
    """Check that classifiers, sources or evaluators keep the contracts.

    A name may have settings, as in mcnn:steps=20 or file:pumps.csv. They win over the quick
    settings that a slow classifier names for its checks.
    """
    counts = dict.fromkeys(["passed", "failed", "skipped"], 0)
    for item in tsckit.checks_for(*specs):
        try:
            detail = item()
            outcome = "skipped" if detail else "passed"
        except tsckit.CheckFailure as failure:
            if click.get_current_context().meta.get("debug"):
                raise
            outcome, detail = "failed", str(failure)
        counts[outcome] += 1
        click.echo(f"{outcome:8}{item.part.spec}  {item.check.name}")
        if detail:
            click.echo(textwrap.indent(detail, " " * 10))
    click.echo(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    if counts["failed"]:
        click.get_current_context().exit(1)
