"""Keeps the results of one `evaluate` in a results folder."""

import contextlib
from collections.abc import Iterator, Sequence

from tsckit.base.classifier import Classifier
from tsckit.base.evaluator import Evaluator, Predictions, Result
from tsckit.base.source import Source
from tsckit.results.cells import CellWriter, write_cell
from tsckit.results.folder import ResultsFolder, Slot
from tsckit.results.identity import (
    cell_header,
    identify,
    identify_data,
    key_of,
    method_of,
    resample_numbers,
)
from tsckit.storage.atomic import PathLike
from tsckit.terminal.notices import notify


class _Unfinished(Exception):
    """Makes the cells' writers discard what they have."""


class Recorder:
    """A sink for all the classifiers' predictions. Set `results` when they are known."""

    def __init__(self, writers: Sequence[CellWriter]) -> None:
        self._writers = writers
        self.results: Sequence[Result] = ()

    def __call__(self, made: Predictions) -> None:
        """Write some predictions to their classifier's cell."""
        self._writers[made.classifier](made)


@contextlib.contextmanager
def recording(
    out: PathLike,
    classifiers: Sequence[Classifier],
    data: Source,
    test: Source | None,
    evaluator: Evaluator,
) -> Iterator[Recorder]:
    """Write a cell per classifier, if the block ends with whole results."""
    data_identity, evaluator_identity = identify_data(data, test), identify(evaluator)
    identities = [identify(classifier) for classifier in classifiers]
    headers = [cell_header(item, data_identity, evaluator_identity) for item in identities]
    slots = [
        Slot(
            key=header["key"],
            classifier=classifier.spec,
            classifier_key=identity.key,
            data=data.title,
            data_key=data_identity.key,
            evaluator=method_of(evaluator),
            resamples=tuple(resample_numbers(evaluator) or [0]),
        )
        for classifier, identity, header in zip(classifiers, identities, headers, strict=True)
    ]
    folder = ResultsFolder.create(out, [*data.inputs(), *(test.inputs() if test else ())])
    try:
        with contextlib.ExitStack() as stack:
            writers = [
                stack.enter_context(write_cell(folder.cell_path(header["key"]), header))
                for header in headers
            ]
            yield (recorder := Recorder(writers))
            if any(result.interrupted for result in recorder.results):
                raise _Unfinished
            for writer, result in zip(writers, recorder.results, strict=True):
                writer.succeed(result)
    except _Unfinished:
        notify(f"the run was interrupted, so it is not kept in {out}")
    else:
        folder.write_plan(f"evaluate {key_of([slot.key for slot in slots])}", slots)
