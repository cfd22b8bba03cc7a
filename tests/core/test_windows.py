"""Models of windows: what they remember, the memory that they take, and their live answers."""

import csv
import tracemalloc

import attrs
import numpy as np
import pytest

import tsckit
from tsckit import Batch, DataError, Schema, StateError
from tsckit.data import Overlapping, with_length_range
from tsckit.toolkit import Cutter, Rows, model_from_state, model_to_state

SCHEMA = Schema(columns=("a", "b"), classes=("low", "high"))


@tsckit.define
class Level(tsckit.Classifier):
    """Nearest class mean of the first channel, read a few cases at a time."""

    takes = tsckit.Input("series", multivariate=True)

    def _levels(self, data):
        blocks = (data.cases[start : start + 64] for start in range(0, len(data), 64))
        return np.concatenate([block[:, 0].mean(axis=1) for block in blocks])

    def _fit(self, data):
        self.means_ = np.bincount(data.y, self._levels(data)) / np.bincount(data.y)

    def _predict_proba(self, data):
        return np.eye(2)[abs(self._levels(data)[:, None] - self.means_).argmin(axis=1)]


def recording(count=400, seed=0):
    y = np.arange(count) // 100 % 2
    return np.random.default_rng(seed).normal(size=(count, 2)) + 5 * y[:, None], y


def windows(values, y, window=20, step=10):
    rows = Rows(values, SCHEMA, y, times=np.arange(len(y)) / 10)
    return tsckit.concatenate(list(Cutter(window, step).cut([rows], 1000)))


@pytest.fixture
def model(tmp_path):
    tsckit.register("level", Level)
    tsckit.fit("level", windows(*recording()), tmp_path / "m.tsc")
    return tsckit.load(tmp_path / "m.tsc")


def predicted(model, data, tmp_path, **options):
    tsckit.predict(model, data, tmp_path / "out.csv", **options)
    return list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))


def test_a_saved_model_cuts_a_bare_array(model, tmp_path):
    values, y = recording(200, seed=1)
    assert (model.schema_.window, model.schema_.step, model.schema_.rate) == (20, 10, 10)
    assert model.predict(values).tolist() == model.predict(windows(values, y)).tolist()
    assert model.score(values, np.array(SCHEMA.classes)[y]) == 1
    lines = predicted(model, values, tmp_path)
    assert lines[:2] == [
        ["id", "start", "end", "prediction", "warning"],
        ["0", "0", "19", "low", ""],
    ]
    assert lines[-1] == ["0", "180", "199", "high", ""]
    with pytest.raises(DataError, match="3 channels, not 2"):
        model.predict(np.ones((50, 3)))


def test_a_third_partys_rows_are_matched_brought_to_the_rate_and_cut(model, tmp_path):
    class Raw(tsckit.Source):
        def expecting(self, schema):
            return self

        def _batches(self, size):
            values = recording(200)[0][::2] * [1, 0.1]
            schema, ids = Schema(columns=("b", "a")), np.full(100, "r")
            yield Batch(values[:, ::-1], np.full(100, -1), schema, ids, times=np.arange(100) / 5)

    lines = predicted(model, Raw(), tmp_path)
    assert (len(lines), lines[1], lines[-1][3]) == (19, ["r", "0.0", "1.8", "low", ""], "high")


def test_windows_that_were_cut_at_another_rate_are_refused(model, tmp_path):
    other = windows(*recording())
    with pytest.raises(DataError, match="are at 20Hz"):
        predicted(model, other.replace(schema=attrs.evolve(other.schema, rate=20.0)), tmp_path)


@pytest.mark.parametrize(
    "change",
    [{"window": 21}, {"window": 20.0}, {"step": 0}, {"rate": -1.0}, {"seen": ((0.0, 1.0, True),)}],
)
def test_altered_settings_are_refused_on_loading(model, change):
    state = model_to_state(model)
    state["schema"] |= change
    with pytest.raises(StateError, match="valid model"):
        model_from_state(state, "m.tsc")


def test_dead_sensors_are_marked_and_empty_windows_get_no_answer(model, tmp_path):
    values = recording(120, seed=2)[0]
    values[20:40, 1] = 0
    values[45, 0] = 1e3
    values[62:80] = np.nan
    values[80:100, 0] = np.nan
    values[110, 1] = np.inf
    lines = predicted(model, values, tmp_path, proba=True)[1::2]
    assert [(bool(line[3]), line[4], bool(line[5])) for line in lines] == [
        (True, "", True),
        (True, "b is flat", True),
        (True, "a is out of range", True),
        (False, "mostly missing", False),
        (False, "a has no values", False),
        (False, "b is out of range", False),
    ]


def test_a_channel_that_was_flat_in_training_may_be_flat():
    values, y = recording()
    values[:30, 1] = 1
    answers = tsckit.Live(Level().fit(windows(values, y))).feed(values)
    assert {answer.warning for answer in answers} == {""}


def test_rows_given_as_they_come_get_the_answers_of_a_file(model, tmp_path):
    values, live, reused, answers = recording(seed=3)[0], tsckit.Live(model), np.empty(2), []
    for number, row in enumerate(values):
        reused[:] = row
        new = live.feed({"b": row[1], "a": row[0]} if number % 2 else reused)
        assert [answer.end for answer in new] == [number] * (number >= 19 and number % 10 == 9)
        answers += new
    assert live.finish() == []
    texts = [list(map(str, (*answer[:5], *answer.proba))) for answer in answers]
    assert texts == predicted(model, values, tmp_path, proba=True)[1:]


def test_a_live_feed_starts_afresh_after_a_gap(model):
    times = np.datetime64("2024-05-01T12:00") + np.r_[0:25, 100:125] * np.timedelta64(100, "ms")
    answers = tsckit.Live(model).feed(recording(50)[0], times, "rig")
    assert [(answer.id, answer.start[-6:]) for answer in answers] == [
        ("rig", "00.000"),
        ("rig", "10.000"),
    ]


@pytest.mark.parametrize("gaps", [0, 5])
def test_overlapping_windows_are_divided_and_fitted_without_a_copy(gaps):
    values, y = recording(100_000)
    values[np.arange(gaps) * 999, 0] = np.nan
    source = tsckit.source(windows(values, y, 50, 2))
    tracemalloc.start()
    cases = with_length_range(source.read())
    part = cases.take(np.arange(len(cases)) % 5 > 0)
    Level().check_data(part, cases)
    shared = Level().fit(part)
    shared.predict(cases)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert isinstance(part.cases, Overlapping)
    assert peak < part.X.nbytes / 2
    np.testing.assert_array_equal(shared.means_, Level().fit(part).means_)
