"""What an evaluator produces: predictions as they are made, and a result for each classifier."""

import importlib
import math
import pkgutil
from collections.abc import Callable
from typing import Any

import attrs

from tsckit.data.batch import Array, Codes, Floats
from tsckit.errors import PluginError
from tsckit.terminal.reprs import repr_of, short_repr


@attrs.frozen(eq=False, repr=False)
class Predictions:
    """Some cases' predictions by one classifier. Codes index `classes`, which only ever grows.

    Attributes:
        classifier: Its position in the list given to the evaluator.
        ids: The cases' ids.
        classes: The labels, as text.
        y: The true codes, -1 if unlabelled.
        predicted: The predicted codes, -1 if there was no answer.
        proba: Cases x classes, if the evaluator asks for probabilities.
        resample: The number of the resample, where a case can be predicted more than once.
        starts_at: For windows, where each starts, as in their Batch. A results folder omits it.
        ends_at: The same for where each ends.
    """

    classifier: int
    ids: Array
    classes: tuple[str, ...]
    y: Codes
    predicted: Codes
    proba: Floats | None = None
    resample: int | None = None
    starts_at: Array | None = None
    ends_at: Array | None = None

    def __repr__(self) -> str:
        return repr_of(self, "classifier classes predicted proba resample")


Sink = Callable[[Predictions], None]


@attrs.frozen(eq=False, repr=False)
class Result:
    """How one classifier did.

    Attributes:
        classifier: Its spec.
        data: The title of the source.
        evaluator: The evaluator's spec.
        n_scored: The number of labelled predictions.
        metrics: Scores by name, NaN where undefined. `accuracy` is always there.
        seconds: Timings by name.
        classes: The labels of the confusion matrix, as text.
        confusion: True class x predicted class.
        curves: Equally long arrays along a stream; `rows` is the position of each point.
        resamples: The scores and timings of each resample, where there are several.
        interrupted: The user stopped the run, and this is the result so far.
        split: How training and test cases were chosen, such as "5 folds of whole recordings".
        speaks_for: The data on which the scores can be expected to hold.
        baseline: The accuracy of always answering the commonest class among the scored cases.
        per_class: The `recall`, `precision` and `count` of each class, by label.
        group_name: What a group is, such as "subject" or "recording".
        per_group: The `accuracy` and `count` of each group, by name.
        no_change: On a stream, the accuracy of repeating the latest label that has arrived.
        drifts: The rows of the stream, from 0, at which it found a drift; None if it cannot.
        drift_points: The middle row and the width of each change that the source knows of.
        cost_curves: Equally long arrays: the stream's `rows` so far, how many of them were
            `scored`, `rows_per_second` since the point before, and any `model_bytes`.
    """

    classifier: str
    data: str
    evaluator: str
    n_scored: int
    metrics: dict[str, float]
    seconds: dict[str, float] = attrs.field(factory=dict)
    classes: tuple[str, ...] = ()
    confusion: Array | None = None
    curves: dict[str, Array] = attrs.field(factory=dict)
    resamples: list[dict[str, float]] = attrs.field(factory=list)
    interrupted: bool = False
    split: str = ""
    speaks_for: str = ""
    baseline: float | None = None
    per_class: dict[str, dict[str, float]] = attrs.field(factory=dict)
    group_name: str = ""
    per_group: dict[str, dict[str, float]] = attrs.field(factory=dict)
    no_change: float | None = None
    drifts: Array | None = None
    drift_points: list[tuple[int, int]] = attrs.field(factory=list)
    cost_curves: dict[str, Array] = attrs.field(factory=dict, repr=False)

    @property
    def worst_group(self) -> str | None:
        """The name of the group with the lowest accuracy, if there are groups."""
        return min(self.per_group, key=lambda name: self.per_group[name]["accuracy"], default=None)

    @property
    def best_group(self) -> str | None:
        """The name of the group with the highest accuracy, if there are groups."""
        return max(self.per_group, key=lambda name: self.per_group[name]["accuracy"], default=None)

    def __repr__(self) -> str:
        shown = {key: getattr(self, key) for key in ("classifier", "data", "evaluator", "n_scored")}
        shown["accuracy"] = round(float(self.metrics.get("accuracy", math.nan)), 4)
        return short_repr(self, shown | ({"interrupted": True} if self.interrupted else {}))

    def _repr_html_(self) -> str:
        # Named, not imported, since the layout is in a later layer.
        html: str = pkgutil.resolve_name("tsckit:ResultList")([self])._repr_html_()
        return html

    def to_frame(self) -> Any:
        """A pandas DataFrame of the scores and timings: one row, or one for each resample."""
        names = {"classifier": self.classifier, "data": self.data, "evaluator": self.evaluator}
        seconds = {f"{key}_seconds": value for key, value in self.seconds.items()}
        rows = [{"n_scored": self.n_scored, **self.metrics, **seconds}]
        if len(self.resamples) > 1:
            rows = [{"resample": number, **it} for number, it in enumerate(self.resamples)]
        return import_pandas().DataFrame([names | row for row in rows])

    def to_json(self) -> dict[str, Any]:
        """The result as JSON values, with null for an undefined number."""
        converted: dict[str, Any] = _json_value(attrs.asdict(self, recurse=False))
        return converted | {"worst_group": self.worst_group, "best_group": self.best_group}


def import_pandas() -> Any:
    """The library behind `to_frame`, which the core does not need for anything else."""
    try:
        return importlib.import_module("pandas")
    except ImportError as error:
        raise PluginError("to_frame needs pandas: pip install pandas") from error


def _json_value(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    return None if isinstance(value, float) and value - value != 0 else value
