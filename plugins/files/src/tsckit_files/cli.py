"""`tsc export`."""

import click

import tsckit_files
from tsckit.toolkit import completing


@click.command()
@click.argument("source", shell_complete=completing("source", files=True))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(),
    metavar="FILE",
    help="A .ts, .arff, .tsv (UCR text) or .csv file, also with .gz; or - for standard output.",
)
@click.option(
    "--format",
    type=click.Choice(["ts", "arff", "ucr", "csv"], case_sensitive=False),
    help="The format, if the name does not show it. Standard output gets CSV.",
)
def export(source: str, output: str, format: str | None) -> None:  # noqa: A002
    """Write SOURCE as .ts, ARFF, UCR text or CSV.

    Values and labels read back exactly. What a format cannot hold is refused.
    """
    cases = tsckit_files.export(source, output, format=format)
    click.echo(
        f"Wrote {cases:,} cases to {'standard output' if output == '-' else output}", err=True
    )
