"""`tsc estimate` and `tsc explain`."""

import json

import click

import tsckit_boss
from tsckit.toolkit import completing, data_option, format_table, json_option, printable
from tsckit.units import format_duration, format_size


@click.command()
@click.argument("classifier", shell_complete=completing("classifier"))
@data_option
@json_option
def estimate(classifier: str, data: str, as_json: bool) -> None:
    """Predict the peak memory, model size and time of a fit of boss or rboss, without training.

    The memory is what the fit adds to that of the data. The time is measured on a small part of
    the work, on this machine.
    """
    found = tsckit_boss.estimate(classifier, data)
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
    help="The id of the case, as tsc predict prints it. By default, the first case.",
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
    """Draw why a saved boss or rboss MODEL gives one case its class.

    The picture shows the vote, the nearest training cases, and the series coloured by how much
    each stretch speaks for the predicted class.
    """
    found = tsckit_boss.explain(model, data, output, case=case)
    share, nearest = found.votes[found.prediction], found.neighbours[0]
    click.echo(
        printable(
            f"Case {found.id}: predicted {found.prediction}, with {share:.0%} of the vote. "
            f"The nearest training case is {nearest.id}, of class {nearest.label}."
        )
    )
