"""Keeps the results of one `evaluate` in a results folder."""

import contextlib
from collections.abc import Iterator, Sequence

from tsckit.base.classifier import Classifier
from tsckit.base.evaluator import Evaluator
from tsckit.base.result import Predictions, Result
from tsckit.base.source import Source
from tsckit.results.cells import CellWriter, write_cell
from tsckit.results.folder import ResultsFolder
from tsckit.results.identity import identify, identify_data, key_of
from tsckit.results.planning import plan_cells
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
    *,
    names: Sequence[str] | None = None,
    learnt: Sequence[str] | None = None,
) -> Iterator[Recorder]:
    """Write a cell per classifier, if the block ends with whole results.

    `names` replace the specs. For trained models, `learnt` has a hash of what each has learnt.
    """
    parts = list(map(identify, classifiers))
    for position, state in enumerate(learnt or ()):
        parts[position] = parts[position]._replace(key=key_of([parts[position].key, state]))
    named = list(zip(names or [item.spec for item in classifiers], parts, strict=True))
    identity = identify_data(data, test)
    cells, headers = zip(*plan_cells(named, (data.title, identity), evaluator), strict=True)
    folder = ResultsFolder.create(out, [*data.inputs(), *(test.inputs() if test else ())])
    try:
        with contextlib.ExitStack() as stack:
            writers = [
                stack.enter_context(write_cell(folder.cell_path(header["key"]), header))
                for header in headers
            ]
            yield (recorder := Recorder(writers))
            # Stopping is a pipe's normal end, and its rows cannot be scored again.
            if data.replayable and any(result.interrupted for result in recorder.results):
                raise _Unfinished
            for writer, result in zip(writers, recorder.results, strict=True):
                writer.finish(result)
    except _Unfinished:
        notify(f"the run was interrupted, so it is not kept in {out}")
    else:
        folder.write_plan(f"evaluate {key_of([cell.key for cell in cells])}", cells)
