"""Reading and scoring on a second thread change nothing but the time."""

import os
import signal
import threading

import pytest

import tsckit
from tests.evaluators.test_prequential import Echo, Trickle, checkpointed, outcome, stream
from tsckit_evaluators import stream_checkpoint

pytestmark = pytest.mark.skipif(tsckit.resolve_threads(-1) < 2, reason="it needs two cores")


class Willing(Trickle):
    """Notes the thread that reads each batch, and may fail or be interrupted at one of them."""

    may_read_ahead = True
    trouble = None

    def _batches(self, size):
        self.readers = []
        for number, batch in enumerate(super()._batches(size)):
            self.readers.append(threading.current_thread())
            if number == 6 and self.trouble:
                self.trouble()
            yield batch


def evaluated(source, **options):
    before = threading.active_count()
    try:
        return tsckit.evaluate("echo", source, **options)
    finally:
        assert threading.active_count() == before


@pytest.mark.parametrize("using", ["prequential", "prequential:delay=30"])
def test_the_result_is_the_same_and_few_batches_are_read_ahead(using):
    batch, leads = stream(2000, weighted=True), []
    source = Willing(batch=batch)

    def sink(_):
        leads.append(len(source.readers) - len(leads) - 1)

    found = evaluated(source, using=using, sink=sink)
    assert outcome(found) == outcome(evaluated(batch, using=using))
    assert len(set(source.readers)) == 2
    assert max(leads) <= 2


@pytest.mark.parametrize("reason", ["one core", "a pipe", "unwilling"])
def test_when_the_caller_reads(reason, monkeypatch):
    if reason == "one core":
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
    else:
        monkeypatch.setattr(
            Willing, "replayable" if reason == "a pipe" else "may_read_ahead", False
        )
    evaluated(source := Willing(batch=stream()))
    assert set(source.readers) == {threading.current_thread()}


def test_an_error_comes_after_the_rows_before_it():
    def fail():
        raise tsckit.DataError("line 301 is bad")

    source, made = Willing(batch=stream()), []
    source.trouble = fail
    with pytest.raises(tsckit.DataError, match="line 301 is bad"):
        evaluated(source, sink=made.append)
    assert len(made) == 6


@pytest.mark.parametrize("during", ["reading", "learning"])
def test_ctrl_c_leaves_a_checkpoint_that_resumes(during, tmp_path, monkeypatch):
    batch = stream(2000)
    batch.X[320, 1] = 1
    source = Willing(batch=batch)
    with monkeypatch.context() as patch:
        patch.setattr(Echo, "interrupting", during == "learning")
        if during == "reading":
            source.trouble = lambda: os.kill(os.getpid(), signal.SIGINT)
        assert evaluated(source, using=checkpointed(tmp_path)).interrupted
    assert (tmp_path / "run").exists()
    resumed = evaluated(Willing(batch=batch), using=checkpointed(tmp_path))
    assert outcome(resumed) == outcome(evaluated(batch, using="prequential:window=30"))


def test_a_checkpoint_on_the_way_has_the_scores_of_all_its_rows(tmp_path, monkeypatch):
    def fail():
        raise tsckit.DataError("cut short")

    batch = stream(2000)
    source = Willing(batch=batch)
    source.trouble = fail
    monkeypatch.setattr(stream_checkpoint.StreamCheckpoint, "due", True)
    with pytest.raises(tsckit.DataError):
        evaluated(source, using=checkpointed(tmp_path))
    assert (tmp_path / "run").exists()
    monkeypatch.undo()
    resumed = evaluated(batch, using=checkpointed(tmp_path))
    assert outcome(resumed) == outcome(evaluated(batch, using="prequential:window=30"))
