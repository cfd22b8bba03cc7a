"""`tsc evaluate`."""

import json

import click

import tsckit
from tsckit.cli import INTERRUPTED
from tsckit.toolkit.options import completing, data_option, json_option


@click.command()
@click.argument(
    "classifiers",
    metavar="CLASSIFIER_OR_MODEL...",
    nargs=-1,
    required=True,
    shell_complete=completing("classifier", files=True),
)
@data_option
@click.option(
    "--test",
    metavar="SOURCE",
    shell_complete=completing("source", files=True),
    help="Test data, in place of the source's own test split.",
)
@click.option(
    "--using",
    metavar="EVALUATOR",
    shell_complete=completing("evaluator"),
    help="By default saved for model files, else holdout if there is test data, else prequential "
    "if every classifier is online, else cv.",
)
@click.option(
    "--predictions",
    type=click.Path(),
    metavar="CSV",
    help="Write id,label,prediction for each case.",
)
@click.option(
    "--out",
    type=click.Path(),
    metavar="DIR",
    help="Keep the results and predictions in this results folder, for tsc report.",
)
@json_option
def evaluate(
    classifiers: tuple[str, ...],
    data: str,
    test: str | None,
    using: str | None,
    predictions: str | None,
    out: str | None,
    as_json: bool,
) -> None:
    """Score one or more classifiers on the same data, or model files without training them."""
    results = tsckit.evaluate(
        classifiers, data, test=test, using=using, predictions=predictions, out=out
    )
    lines = (
        [json.dumps(result.to_json()) for result in results]
        if as_json
        else [tsckit.format_results(results)]
    )
    click.echo("\n".join(lines), err=predictions == "-")
    if any(result.interrupted for result in results):
        click.get_current_context().exit(INTERRUPTED)
