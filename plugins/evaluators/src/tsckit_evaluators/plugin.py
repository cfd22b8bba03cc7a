"""The hooks of tsckit-evaluators."""

import tsckit

TSCKIT_API = 1


@tsckit.hookimpl
def tsckit_evaluators() -> list[tsckit.Entry]:
    """Offer the evaluators."""
    return [
        tsckit.Entry(
            "holdout", "Train once, and score on test data.", "tsckit_evaluators.holdout:Holdout"
        ),
        tsckit.Entry(
            "cv",
            "Cross-validation, by whole groups if there are any.",
            "tsckit_evaluators.cv:CrossValidation",
        ),
        tsckit.Entry(
            "saved", "Score a model that is already trained.", "tsckit_evaluators.saved:Saved"
        ),
        tsckit.Entry(
            "resample",
            "The stratified resamples of the published benchmarks.",
            "tsckit_evaluators.resample:Resample",
        ),
        tsckit.Entry(
            "prequential",
            "Predict each row of a stream, then learn it.",
            "tsckit_evaluators.prequential:Prequential",
        ),
    ]
