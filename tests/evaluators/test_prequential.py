import math
import signal

import numpy as np
import pytest

import tsckit
from tests.toys import Majority
from tsckit import Batch, Schema
from tsckit.base.memory_source import MemorySource
from tsckit.data.batch import texts_of
from tsckit.storage.container import read_state, write_state
from tsckit_evaluators.scoreboard import MOST_CURVE_POINTS, Scoreboard


@tsckit.define
class Echo(tsckit.OnlineClassifier):
    """Predicts the class whose code is the first feature. A second feature of 1 is Ctrl-C."""

    def _start(self):
        self.rows_ = 0

    def _learn(self, data):
        self.rows_ += len(data)

    def _predict_proba(self, data):
        return np.eye(len(self.classes_))[data.X[:, 0].astype(int)]

    def _test_then_train(self, data):
        for _ in range(int(data.X[:, 1].sum()) if Echo.interrupting else 0):
            signal.raise_signal(signal.SIGINT)
        self._learn(data)
        return data.X[:, 0].astype(int)

    tag: int = tsckit.param(0, "Unused.")
    takes = tsckit.Input("table", weights=True)
    interrupting = False


tsckit.register("echo", Echo)


@tsckit.define
class Trickle(MemorySource):
    size: int = 50

    def _batches(self, size):
        return super()._batches(self.size)


def stream(rows=400, classes=3, seed=0, weighted=False):
    random = np.random.default_rng(seed)
    y = np.repeat(random.integers(classes, size=rows), random.integers(1, 4, size=rows))[:rows]
    predicted = np.where(random.random(rows) < 0.6, y, random.integers(classes, size=rows))
    y[random.random(rows) < 0.05] = -1
    weights = random.choice([0, 0.25, 1, 3.5], rows) if weighted else None
    schema = Schema(classes=tuple("abcdefgh"[:classes]), declared=classes)
    return Batch(np.column_stack([predicted, np.zeros(rows)]), y, schema, weights=weights)


def plain_metrics(y, predicted, weights, kernel):
    """`kernel(n)` gives the factor of each of the first n rows, just after the last of them."""

    def mean(series):
        return np.average(series, weights=weights * kernel(len(y)))

    classes = range(max(y.max(), predicted.max()) + 1)
    majority = [
        np.argmax([(weights[:n] * kernel(n))[y[:n] == c].sum() for c in classes])
        for n in range(1, len(y) + 1)
    ]
    accuracy = mean(y == predicted)
    baselines = {
        "kappa": sum(mean(y == c) * mean(predicted == c) for c in classes),
        "kappa_temporal": mean(y == np.append(0, y[:-1])),
        "kappa_m": mean(y == majority),
    }
    kappas = {key: (accuracy - e) / (1 - e) if e < 1 else math.nan for key, e in baselines.items()}
    return {"accuracy": accuracy, **kappas}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("classes", "window", "fading", "size"),
    [(2, 7, 0.6, 1), (3, 50, 0.99, 13), (8, 1000, 1, 1000), (3, 1, 0.01, 64)],
)
def test_metrics_and_curves_match_their_definitions(classes, window, fading, size, weighted):
    batch = stream(classes=classes, weighted=weighted)
    using = tsckit.evaluator("prequential", window=window, fading=fading, chunk=30)
    result = tsckit.evaluate("echo", Trickle(batch=batch, size=size), using=using)

    weights = batch.weights if weighted else np.ones(len(batch))
    scored = (batch.y >= 0) & (weights > 0)
    y, predicted, weights = batch.y[scored], batch.X[scored, 0].astype(int), weights[scored]
    kernels = {
        "": np.ones,
        "window_": lambda n: np.arange(n) >= n - window,
        "fading_": lambda n: float(fading) ** np.arange(n)[::-1],
    }
    expected = {
        prefix + key: value
        for prefix, kernel in kernels.items()
        for key, value in plain_metrics(y, predicted, weights, kernel).items()
    }
    assert result.n_scored == scored.sum()
    assert result.metrics == pytest.approx(expected, nan_ok=True)
    assert result.confusion[1, 0] == weights[(y == 1) & (predicted == 0)].sum()

    ends = [*range(30, len(y), 30), len(y)]
    assert result.curves["rows"].tolist() == ends
    for name, starts in {"cumulative": [0] * len(ends), "chunk": [0, *ends[:-1]]}.items():
        spans = map(slice, starts, ends)
        means = [np.average((y == predicted)[span], weights=weights[span]) for span in spans]
        np.testing.assert_allclose(result.curves[f"{name}_accuracy"], means)


def test_the_curves_of_a_long_stream_are_coarser_but_right():
    y = np.zeros(100_003, np.int32)
    predicted = np.random.default_rng(0).integers(2, size=len(y), dtype=np.int32)
    board = Scoreboard(chunk=3, window=10, fading=0.9)
    for rows in np.array_split(np.arange(len(y)), 17):
        board.add(y[rows], predicted[rows], None, 2)
    curves = board.curves()
    assert MOST_CURVE_POINTS / 2 <= len(curves["rows"]) <= MOST_CURVE_POINTS
    assert curves["rows"][[0, -1]].tolist() == [48, len(y)]
    right = np.cumsum(predicted == 0)[curves["rows"] - 1]
    np.testing.assert_allclose(curves["cumulative_accuracy"], right / curves["rows"])


def test_a_huge_weight_leaves_no_trace_once_it_has_left_the_window():
    batch = stream(weighted=True)
    spiked = batch.weights.copy()
    spiked[np.argmax((batch.y >= 0) & (spiked > 0))] = 1e30
    plain, found = (
        tsckit.evaluate("echo", data, using="prequential:window=20").metrics
        for data in (batch, batch.replace(weights=spiked))
    )
    assert found["window_kappa_m"] == plain["window_kappa_m"]


def test_kappas_are_undefined_with_one_class_and_no_labels_are_an_error():
    batch = stream().replace(X=np.zeros((400, 2)), y=np.zeros(400))
    metrics = tsckit.evaluate("echo", batch).metrics
    assert all(math.isnan(value) == ("kappa" in key) for key, value in metrics.items())
    made = []
    with pytest.raises(tsckit.DataError, match="nothing was scored"):
        tsckit.evaluate("echo", batch.replace(y=np.full(400, -1)), sink=made.append)
    assert len(made[0].predicted) == 400


def test_each_row_is_predicted_before_it_is_learnt_and_classes_are_not_foreseen():
    made = []
    result = tsckit.evaluate(Majority(), (np.zeros((5, 1)), list("baaab")), sink=made.append)
    (rows,) = made
    assert texts_of(rows.predicted, rows.classes).tolist() == [None, "b", "b", "a", "a"]
    assert (result.n_scored, result.metrics["accuracy"]) == (5, 0.2)


def test_classifiers_share_one_pass_and_are_left_untrained():
    class Once(Trickle):
        passes = 0

        def _batches(self, size):
            Once.passes += 1
            return super()._batches(size)

    models, batch = [Echo(), Majority()], stream()
    together = tsckit.evaluate(models, Once(batch=batch))
    assert Once.passes == 1
    assert [r.metrics for r in together] == [tsckit.evaluate(m, batch).metrics for m in models]
    assert not any(hasattr(model, "classes_") for model in models)


def test_what_cannot_be_evaluated_is_refused(tmp_path):
    class Pipe(MemorySource):
        replayable = False

    with pytest.raises(tsckit.ParameterError, match="nearest learns only from a whole batch"):
        tsckit.evaluate("nearest", "waves", using="prequential")
    with pytest.raises(tsckit.ParameterError, match="takes no test data"):
        tsckit.evaluate("echo", stream(), stream(), using="prequential")
    with pytest.raises(tsckit.ParameterError, match="a pipe cannot be read again"):
        tsckit.evaluate("echo", Pipe(batch=stream()), using=checkpointed(tmp_path))
    with pytest.raises(tsckit.DataError, match="has no rows"):
        tsckit.evaluate("echo", stream().take(slice(0)))


def checkpointed(folder, **settings):
    return tsckit.evaluator("prequential", checkpoint_path=folder / "run", window=30, **settings)


def outcome(result):
    return result.to_json() | dict.fromkeys(["seconds", "cost_curves", "evaluator"])


@pytest.mark.parametrize(("presses", "rows_done"), [(1, 150), (2, 100)])
def test_ctrl_c_gives_the_result_so_far_and_the_run_resumes(
    tmp_path, monkeypatch, presses, rows_done
):
    batch, models = stream(), ["echo", "majority"]
    batch.X[120, 1] = presses
    unbroken = tsckit.evaluate(models, batch, using="prequential:window=30")
    with monkeypatch.context() as patch:
        patch.setattr(Echo, "interrupting", True)
        stopped = tsckit.evaluate(models, Trickle(batch=batch), using=checkpointed(tmp_path))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    scored = (batch.y[:rows_done] >= 0).sum()
    assert [(r.interrupted, r.n_scored) for r in stopped] == [(True, scored)] * 2
    assert (tmp_path / "run").exists() == (presses == 1)  # never from within a batch
    resumed = tsckit.evaluate(models, Trickle(batch=batch, size=37), using=checkpointed(tmp_path))
    assert list(map(outcome, resumed)) == list(map(outcome, unbroken))


def test_a_grown_stream_is_taken_up_without_learning_a_row_twice(tmp_path, monkeypatch):
    batch = stream(weighted=True)
    unbroken = tsckit.evaluate("echo", batch, using="prequential:window=30")
    batch.X[10, 1] = 1
    tsckit.evaluate("echo", batch.take(slice(250)), using=checkpointed(tmp_path))
    monkeypatch.setattr(Echo, "interrupting", True)
    for _ in range(2):
        assert outcome(tsckit.evaluate("echo", batch, using=checkpointed(tmp_path))) == outcome(
            unbroken
        )


def test_a_resumed_run_still_gives_every_prediction(tmp_path):
    batch, made = stream(), []
    tsckit.evaluate("echo", batch.take(slice(250)), using=checkpointed(tmp_path))
    tsckit.evaluate("echo", batch, using=checkpointed(tmp_path), sink=made.append)
    assert np.concatenate([rows.ids for rows in made]).tolist() == list(range(400))


def test_a_checkpoint_of_something_else_is_refused_and_kept(tmp_path):
    batch = stream()
    tsckit.evaluate("echo", batch, using=checkpointed(tmp_path))
    saved = (tmp_path / "run").read_bytes()
    renamed = batch.replace(schema=Schema(classes=tuple("xyz"), declared=3))
    for name, data, settings, message in [
        ("majority", batch, {}, "other classifiers or settings"),
        ("echo", batch, {"chunk": 5}, "other classifiers or settings"),
        ("echo", batch.replace(X=batch.X[::-1]), {}, "other data"),
        ("echo", batch.replace(y=batch.y[::-1]), {}, "other data"),
        ("echo", renamed, {}, "other data"),
        ("echo", batch.take(slice(100)), {}, "400 rows, but array 100x2 has only 100"),
    ]:
        with pytest.raises(tsckit.StateError, match=message):
            tsckit.evaluate(name, data, using=checkpointed(tmp_path, **settings))
    assert (tmp_path / "run").read_bytes() == saved


@pytest.mark.parametrize(
    "change",
    [
        {"counts": (10**9, 1, 1.0)},
        {"counts": (5, 0, 1.0)},
        {"recent": np.full(30 * 24, 7, np.uint8)},
        {"tallies": np.zeros((3, 1))},
        {"chunks": None},
    ],
)
def test_altered_scores_are_refused(tmp_path, change):
    tsckit.evaluate("echo", stream(), using=checkpointed(tmp_path))
    kind = "prequential checkpoint"
    state = read_state(tmp_path / "run", kind)
    state["run"]["scores"][0] |= change
    write_state(tmp_path / "run", kind, state)
    with pytest.raises(tsckit.StateError, match="is damaged"):
        tsckit.evaluate("echo", stream(), using=checkpointed(tmp_path))


@tsckit.define
class BrokenPipe(MemorySource):
    replayable = False

    def _batches(self, size):
        yield self.batch
        raise tsckit.DataError("line 6 is bad")


def test_a_bad_row_in_a_pipe_leaves_the_scores_so_far(caplog):
    rows = Batch(np.zeros((4, 2)), np.array([0, 0, 0, 1]), Schema(classes=("a", "b"), declared=2))
    with pytest.raises(tsckit.DataError, match="line 6 is bad"):
        tsckit.evaluate(["echo", "echo:tag=1"], BrokenPipe(batch=rows), using="prequential")
    assert "before the error: 4 rows  echo 75.00%" in caplog.text
    assert "echo:tag=1 75.00%" in caplog.text
