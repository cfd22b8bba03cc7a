"""From a source to a picture, in one pass."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import attrs

import tsckit
from tsckit import Batch, Classifier, DataError, ParameterError
from tsckit.toolkit import PathLike, each_notice_once, picture_format, save_picture
from tsckit_plots.cases import CaseSample
from tsckit_plots.recording import RecordingSummary, has_repeated_ids

_BATCH_ROWS = 2**15
_MOST_PLAIN_CHANNELS = 12


def plot(
    data: Any,
    output: PathLike,
    *,
    model: Classifier | PathLike | None = None,
    recording: str | None = None,
    channels: Sequence[str | int] = (),
    kind: str | None = None,
) -> None:
    """Draw a recording over time with its labels, or some cases of each class.

    Args:
        data: The source.
        output: A .png or .svg file.
        model: A fitted classifier or its file, whose predictions are added.
        recording: Which recording to draw, if there are several; by default the first.
        channels: The names or positions of the channels to draw.
        kind: `recording` or `cases`, for a table whose kind is guessed wrong.
    """
    picture_format(output)
    if kind not in (None, "recording", "cases"):
        raise ParameterError(f"kind must be recording or cases, not {kind!r}")
    source = tsckit.source(data)
    title, model_files = source.title, []
    if model is not None and not isinstance(model, Classifier):
        model_files, model = [model], tsckit.load(model)
    if model is not None:
        model.require_fitted()
        # The rows are wanted uncut, to be drawn; they are cut for the model on the side.
        source = source.expecting(attrs.evolve(model.schema_, window=0, step=0))
    tsckit.check_outputs([output], [*model_files, *source.inputs()])
    channels = [channels] if isinstance(channels, str) else channels
    with each_notice_once(), tsckit.progress("Reading", source.n_rows) as bar:
        batches = source.batches(_BATCH_ROWS)
        if (first := next(batches, None)) is None:
            raise DataError(f"{title} has no rows")
        picture: RecordingSummary | CaseSample
        if (kind or _kind_of(first, model)) == "recording":
            picture = RecordingSummary(first, model, channels, recording)
        elif recording is not None:
            raise ParameterError(f"{title} is drawn as cases, so there is no recording to choose")
        else:
            picture = CaseSample(first, model, channels)
        for batch in itertools.chain([first], batches):
            picture.add(batch)
            bar.update(batch.start + len(batch))
        picture.finish()
    save_picture(output, lambda: picture.figure(title))


def _kind_of(first: Batch, model: Classifier | None) -> str:
    if first.cases.ndim == 3:
        return "cases"
    if model is not None and (model.schema_.window or model.takes.kind == "series"):
        return "recording" if model.schema_.window else "cases"
    stems = {re.sub(r"[-+.\d]", "", name) for name in first.schema.columns}
    steps = first.X.shape[1] > _MOST_PLAIN_CHANNELS and len(stems) <= 1
    return "cases" if steps and first.times is None and not has_repeated_ids(first) else "recording"
