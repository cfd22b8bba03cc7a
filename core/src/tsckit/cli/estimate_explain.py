"""`tsc estimate` and `tsc explain`."""

import json

import click

import tsckit
from tsckit.terminal.tables import format_table, printable
from tsckit.toolkit.options import completing, data_option, json_option
from tsckit.units import format_duration, format_size


@click.command()
@click.argument("classifier", shell_complete=completing("classifier"))
@data_option
@json_option
def estimate(classifier: str, data: str, as_json: bool) -> None:
    """Predict the peak memory, model size and time of a fit, without training.

    The memory is what the fit adds to that of the data. The time is for this machine. Not every
    CLASSIFIER offers this.
    """
    found = tsckit.estimate(classifier, data)
    rows = [
        ("peak memory", f"at most {format_size(found.peak_bytes)}"),
        ("model size", format_size(found.model_bytes)),
        ("fit time", f"about {format_duration(found.seconds)}"),
    ]
    click.echo(json.dumps(found._asdict()) if as_json else format_table(rows, left=2))


@click.command()
@click.argument("model", type=click.Path())
@data_option
@click.option(
    "--case",
    metavar="ID",
    help="The id of the case, or a window's ID,START, as tsc predict prints them. By default, "
    "the first case.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(),
    metavar="FILE",
    help="The picture to write: .png or .svg.",
)
def explain(model: str, data: str, case: str | None, output: str) -> None:
    """Draw why a saved MODEL gives one case its class, and print a summary.

    The usual picture shows the vote, and the series coloured by how much each stretch speaks for
    the predicted class. Not every classifier offers this.
    """
    click.echo(printable(str(tsckit.explain(model, data, output, case=case))))
