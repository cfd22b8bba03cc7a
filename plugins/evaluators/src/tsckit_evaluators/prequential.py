"""Prequential evaluation: predict each row, then learn it."""

import functools
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import tsckit
from tsckit import Batch, Classifier, OnlineClassifier, Result, Sink, Source, param, rules
from tsckit.toolkit import StoppableRows, plain_params, require_saveable
from tsckit_evaluators.scoreboard import MOST_CURVE_POINTS, Scoreboard
from tsckit_evaluators.second_thread import SecondThread
from tsckit_evaluators.stream_checkpoint import Outdated, StreamCheckpoint
from tsckit_evaluators.stream_run import StreamRun

_SECONDS_BETWEEN_STATUSES = 0.1


@tsckit.define
class Prequential(tsckit.Evaluator):
    """Each row is predicted, scored and only then learnt. The classifiers share one pass.

    Ctrl-C ends the pass and gives the result so far, marked as interrupted.
    """

    chunk: int = param(
        100,
        "The rows per point of the curves. It doubles whenever they would reach "
        f"{MOST_CURVE_POINTS:,} points.",
        rules.integer(1, 10**12),
    )
    window: int = param(
        1000, "The number of latest rows in the window_ metrics.", rules.integer(1, 10_000_000)
    )
    fading: float = param(
        0.999,
        "The factor by which earlier rows fade at each row, in the fading_ metrics.",
        rules.real(least=0.001, most=1),
    )
    delay: int = param(
        0,
        "How many more rows are predicted before a row's label arrives, and it is learnt.",
        rules.integer(0, 10_000_000),
    )
    checkpoint_path: str | None = param(
        None,
        "A file that saves the run as it goes. If it exists, the run resumes.",
        rules.output_path,
    )

    def check(self, classifiers: Sequence[Classifier], data: Source, test: Source | None) -> None:
        """Refuse batch classifiers, test data, and a checkpoint that could not be resumed."""
        for classifier in classifiers:
            if not isinstance(classifier, OnlineClassifier):
                raise tsckit.ParameterError(
                    f"prequential needs online classifiers, but {classifier.name} learns only "
                    "from a whole batch, not one row at a time: use cv or holdout"
                )
            if self.checkpoint_path:
                require_saveable(classifier)
        if test is not None:
            raise tsckit.ParameterError(
                "prequential tests on the stream itself and takes no test data: use holdout"
            )
        if self.checkpoint_path and not data.replayable:
            raise tsckit.ParameterError(
                f"{data.title} cannot be checkpointed, since a pipe cannot be read again"
            )

    def _evaluate(
        self,
        classifiers: Sequence[Classifier],
        data: Source,
        test: Source | None,
        sink: Sink | None,
    ) -> list[Result]:
        settings: dict[str, Any] = {
            "chunk": int(self.chunk),
            "window": int(self.window),
            "fading": float(self.fading),
        }
        online = [item for item in classifiers if isinstance(item, OnlineClassifier)]
        new_scoreboard = functools.partial(Scoreboard, **settings)
        run = StreamRun(online, new_scoreboard, int(self.delay))
        checkpoint = None
        if self.checkpoint_path:
            tsckit.check_outputs([self.checkpoint_path], data.inputs())
            learners = [(item.name, plain_params(item)) for item in online]
            settings |= {"delay": int(self.delay)} if self.delay else {}  # as format 1 has none
            checkpoint = StreamCheckpoint(
                self.checkpoint_path, settings | {"classifiers": learners}, data.title
            )
            _resume(run, checkpoint, sink)
        try:
            try:
                interrupted = _follow(run, data, checkpoint, sink)
            except Outdated as reason:
                tsckit.notify(f"{reason}, so the run starts again")
                run = StreamRun(online, new_scoreboard, int(self.delay))
                interrupted = _follow(run, data, checkpoint, sink)
        except KeyboardInterrupt:
            interrupted = True
        except tsckit.DataError:
            if run.n_rows and not data.replayable:  # these rows will not come again
                tsckit.notify(f"before the error: {run.status()}")
            raise
        if checkpoint:
            checkpoint.save(run)
        if not (run.n_rows or interrupted):
            raise tsckit.DataError(f"{data.title} has no rows")
        return run.results(data, self.spec, interrupted=interrupted)


def _resume(run: StreamRun, checkpoint: StreamCheckpoint, sink: Sink | None) -> None:
    if checkpoint.saved_rows and sink:
        tsckit.notify("a checkpoint holds no predictions, so the run starts again to give them all")
    elif checkpoint.saved_rows:
        checkpoint.restore(run)
        tsckit.notify(f"resuming after row {run.n_rows:,}")


def _follow(
    run: StreamRun, data: Source, checkpoint: StreamCheckpoint | None, sink: Sink | None
) -> bool:
    """Go through the stream, and say whether a signal ended it."""
    # A pipe may fall silent at any time, so its scores are shown after every batch.
    live, status_due = not data.replayable, 0.0
    with (
        SecondThread(data) as helper,
        StoppableRows(helper) as rows,
        tsckit.progress("", data.n_rows, delay=0 if live else 0.5) as bar,
    ):
        for batch in _cut(rows, checkpoint.saved_rows if checkpoint else 0):
            if checkpoint:
                checkpoint.witness(batch)
            if batch.start >= run.n_rows:
                run.step(batch, sink, helper.defer)
            else:
                run.pass_over(batch)
            if checkpoint and checkpoint.due:
                helper.wait()
                checkpoint.save(run)
            for notice in run.drift_notices() if live else ():
                tsckit.notify(notice)
            if bar.visible and (live or time.monotonic() >= status_due):
                helper.wait()
                bar.update(batch.start + len(batch), run.status())
                status_due = time.monotonic() + _SECONDS_BETWEEN_STATUSES
    if checkpoint and not rows.stopped:
        checkpoint.require_caught_up()
    return rows.stopped


def _cut(batches: Iterable[Batch], row: int) -> Iterator[Batch]:
    """The same rows, with a batch ending just before that row."""
    for batch in batches:
        if 0 < (head := row - batch.start) < len(batch):
            yield batch.take(slice(head)).replace(start=batch.start)
            yield batch.take(slice(head, None)).replace(start=row)
        else:
            yield batch
