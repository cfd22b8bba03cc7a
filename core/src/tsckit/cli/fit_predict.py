"""`tsc fit` and `tsc predict`."""

import click

import tsckit
from tsckit.toolkit.options import completing, data_option


@click.command()
@click.argument("classifier", shell_complete=completing("classifier"))
@data_option
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(),
    metavar="MODEL",
    help="The model file to write.",
)
def fit(classifier: str, data: str, output: str) -> None:
    """Train CLASSIFIER on all of the data, and save the model."""
    model = tsckit.fit(classifier, data, output)
    click.echo(f"Saved {model.spec}, with {len(model.classes_)} classes, to {output}", err=True)


@click.command()
@click.argument("model", type=click.Path())
@data_option
@click.option("--proba", is_flag=True, help="Add a column of probabilities for each class.")
@click.option(
    "-o",
    "--output",
    default="-",
    type=click.Path(),
    metavar="CSV",
    help="Write here, not to standard output.",
)
def predict(model: str, data: str, proba: bool, output: str) -> None:
    """Classify the data with a saved MODEL, and write the CSV columns id,prediction.

    A model of windows cuts raw rows itself, and writes id,start,end,prediction,warning.
    """
    tsckit.predict(model, data, output, proba=proba)
