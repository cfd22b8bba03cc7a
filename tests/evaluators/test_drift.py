"""Late labels, drift events, and the curves of size and speed."""

import numpy as np
import pytest

import tsckit
from tests.evaluators.test_prequential import Trickle, checkpointed, outcome, stream
from tsckit.api.result_text import format_results
from tsckit.data.batch import texts_of


@tsckit.define
class Recaller(tsckit.OnlineClassifier):
    """Predicts the class that it learnt last. A second feature of 1 is a drift, once learnt."""

    takes = tsckit.Input("table", weights=True)

    def _start(self):
        self.last_, self.learnt_, self.found_ = 0, 0, []

    def _learn(self, data):
        for row in range(len(data)):
            if data.weights is None or data.weights[row] > 0:
                self.found_ += [self.learnt_] * int(data.X[row, 1])
                self.last_, self.learnt_ = int(data.y[row]), self.learnt_ + 1

    def _predict_proba(self, data):
        return np.eye(len(self.classes_))[[self.last_] * len(data)]

    def _test_then_train(self, data):
        codes = []
        for row in range(len(data)):
            codes.append(self.last_)
            if data.y[row] >= 0:
                self._learn(data.take(slice(row, row + 1)))
        return np.array(codes)

    def model_bytes(self):
        return 8 * self.learnt_

    def drift_rows(self, start=0):
        return np.array([row for row in self.found_ if row >= start], np.int64)


tsckit.register("recaller", Recaller)


def drifting(rows=400):
    batch = stream(rows, weighted=True)
    batch.X[::7, 1] = 1
    return batch, (batch.y >= 0) & (batch.weights > 0)


def evaluate(batch, size, using):
    made = []
    result = tsckit.evaluate(
        "recaller", Trickle(batch=batch, size=size), using=using, sink=made.append
    )
    assert np.concatenate([rows.ids for rows in made]).tolist() == list(range(len(batch)))
    return result, np.concatenate([texts_of(rows.predicted, rows.classes) for rows in made])


@pytest.mark.parametrize(
    ("rows", "size", "delay"),
    [(90, 1, 0), (90, 1, 3), (400, 13, 1), (400, 13, 13), (400, 13, 50), (400, 99, 500)]
    + [(3000, 2500, delay) for delay in (0, 5, 1500)],
)
def test_a_label_is_learnt_and_a_drift_is_found_only_when_the_label_arrives(rows, size, delay):
    batch, counted = drifting(rows)
    result, predicted = evaluate(batch, size, f"prequential:delay={delay}")
    expected, latest, drifts = [], "a", []
    for row in range(rows):
        expected.append(latest)
        if row >= delay and counted[row - delay]:
            latest = batch.schema.classes[batch.y[row - delay]]
            drifts += [row] * int(batch.X[row - delay, 1])
    assert predicted.tolist() == expected
    assert result.drifts.tolist() == drifts
    # This learner is itself the no-change baseline.
    assert result.no_change == result.metrics["accuracy"]
    assert [result.metrics[f"{it}kappa_temporal"] for it in ("", "window_", "fading_")] == [0] * 3
    shares = np.bincount(batch.y[counted], batch.weights[counted]) / batch.weights[counted].sum()
    assert result.baseline == pytest.approx(shares.max())

    cost = result.cost_curves
    assert cost["rows"].tolist() == [*range(1024, rows, 1024), rows]
    assert cost["scored"].tolist() == [counted[:n].sum() for n in cost["rows"]]
    sizes = [8 * counted[: max(n - delay, 0)].sum() for n in cost["rows"]]
    assert cost["model_bytes"].tolist() == sizes
    seconds = np.diff(cost["rows"], prepend=0) / cost["rows_per_second"]
    assert seconds.sum() == pytest.approx(result.seconds["test_then_train"])


def test_a_class_is_unknown_until_its_label_arrives():
    batch = tsckit.source((np.zeros((6, 2)), list("baabba"))).read()
    _, predicted = evaluate(batch, 4, "prequential:delay=2")
    assert predicted.tolist() == [None, None, None, "b", "a", "a"]


def test_series_are_delayed_too():
    batch, _ = drifting()
    table, series = (
        evaluate(it, 64, "prequential:delay=9") for it in (batch, batch.replace(X=batch.X[:, None]))
    )
    assert table[1].tolist() == series[1].tolist()


@pytest.mark.parametrize("saved", [20, 250])
def test_a_checkpoint_keeps_the_labels_that_are_to_come_and_the_drifts(tmp_path, saved):
    batch, _ = drifting()
    unbroken = tsckit.evaluate("recaller", batch, using="prequential:window=30,delay=40")
    using = checkpointed(tmp_path, delay=40)
    tsckit.evaluate("recaller", batch.take(slice(saved)), using=using)
    resumed = tsckit.evaluate("recaller", Trickle(batch=batch, size=37), using=using)
    assert outcome(resumed) == outcome(unbroken)
    with pytest.raises(tsckit.StateError, match="other classifiers or settings"):
        tsckit.evaluate("recaller", batch, using=checkpointed(tmp_path))


def test_the_cost_curves_of_a_long_stream_have_few_and_even_points():
    batch = tsckit.Batch(np.zeros((900_000, 2)), np.zeros(900_000), stream().schema)
    result = tsckit.evaluate("echo", Trickle(batch=batch, size=1500))
    assert result.drifts is None
    assert list(result.cost_curves) == ["rows", "scored", "rows_per_second"]
    gaps = np.diff(result.cost_curves["rows"])[:-1]
    assert 126 <= len(gaps) < 256
    assert gaps.max() <= 2 * gaps.min()


def test_a_live_run_says_when_a_drift_is_found_and_the_table_counts_them(caplog):
    class Pipe(Trickle):
        replayable = False

    batch = stream(1500).replace(y=np.arange(1500) // 1000)
    batch.X[[100, 130, 1200], 1] = 1
    text = format_results(tsckit.evaluate(["recaller", "echo"], Pipe(batch=batch)))
    assert [line for line in caplog.messages if "drift" in line] == [
        f"recaller found a drift at row {row}" for row in ("100", "1,200")
    ]
    lines = [" ".join(line.split()) for line in text.splitlines()]
    wanted = {"majority baseline 0.6667 0.6667", "no-change baseline 0.9993 0.9993"}
    assert wanted | {"drifts found 3 -"} <= set(lines)


def test_a_drift_at_a_row_that_was_not_learnt_is_the_plugins_fault():
    class Early(Recaller):
        def drift_rows(self, start=0):
            return np.array([self.learnt_])

    with pytest.raises(tsckit.PluginError, match=r"has learnt \d+ rows, but its drift_rows"):
        tsckit.evaluate(Early(), stream())
