"""`tsc plot`."""

import click

import tsckit_plots
from tsckit.toolkit import completing


@click.command()
@click.argument("source", shell_complete=completing("source", files=True))
@click.option(
    "-o", "--output", required=True, type=click.Path(), metavar="FILE", help="A .png or .svg file."
)
@click.option("--model", type=click.Path(), metavar="MODEL", help="Add this model's predictions.")
@click.option("--recording", metavar="NAME", help="Which recording to draw; by default the first.")
@click.option(
    "--channel",
    "channels",
    multiple=True,
    metavar="NAME",
    help="A channel to draw, by name or by number from 0. Repeat it for more.",
)
@click.option(
    "--as",
    "kind",
    type=click.Choice(["recording", "cases"]),
    help="Whether a table's rows are instants or whole series, if that is guessed wrong.",
)
def plot(
    source: str,
    output: str,
    model: str | None,
    recording: str | None,
    channels: tuple[str, ...],
    kind: str | None,
) -> None:
    """Draw a recording over time with its labels, or some cases of each class."""
    tsckit_plots.plot(
        source, output, model=model, recording=recording, channels=channels, kind=kind
    )
    click.echo(f"Wrote {output}", err=True)
