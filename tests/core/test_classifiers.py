import pickle

import numpy as np
import pytest

import tsckit
from tests.toys import Lookup, Majority, Nearest
from tsckit import Batch, DataError, Schema

X = np.array([[0.0, 0, 0], [5, 5, 5], [9, 9, 9]])
NAN = np.nan


def table(rows, columns, y=None, **schema):
    y = [-1] * len(rows) if y is None else y
    return Batch(rows, y, Schema(columns=tuple(columns), **schema))


@pytest.mark.parametrize("kind", [Nearest, Lookup])
@pytest.mark.parametrize(
    "y",
    [[3, -1, 10], ["01", "1", "NA"], [0.5, 2.0, -1.0], [(1, 2), (0, 1), (0, 0)], [1, "a", 2.5]],
    ids=str,
)
def test_labels_come_back_as_given(kind, y):
    model = kind().fit(X, y)
    assert model.predict(X).tolist() == y
    assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == y


def test_classes_are_the_sorted_labels_that_occur():
    batch = table(X, "abc", [2, 0, -1], classes=("z", "unused", "b"), declared=3)
    assert Nearest().fit(batch).classes_.tolist() == ["b", "z"]


@pytest.mark.parametrize(
    ("bad_X", "y", "message"),
    [
        (X, [1, 2], "3 cases but labels"),
        (X, [1, NAN, 2], "not a class"),
        (X, [1, "1", 2], "read the same"),
        (X, None, "requires y"),
        (X[0], [1, 2, 3], "Reshape"),
        (X * 1j, [1, 2, 3], "Complex"),
        (X[:0], [], "needs labelled cases"),
        ([[0, 1], [2, np.inf]], [1, 2], r"row 1 \(counting from 0\) has an infinite"),
        ([[0, 1], [NAN, NAN]], [1, 2], "row 1 .* has no values"),
        ([[0, "a"], [1, "b"]], [1, 2], "series must be numbers"),
        ([[0, 2], [1, "b"]], [1, 2], "mixes numbers and text: row 1"),
        ([np.ones((2, 3)), np.ones((1, 4))], [1, 2], "must be 2 channels"),
        (np.ones((20, 3)), np.linspace(0, 1, 20), "continuous"),
    ],
)
def test_bad_input_names_its_fault(bad_X, y, message):
    with pytest.raises(DataError, match=message):
        Nearest().fit(bad_X, y)


def test_huge_finite_values_are_not_taken_for_infinite():
    assert Lookup().fit(X * 1.9e307, [1, 2, 3]).predict(X * 1.9e307).tolist() == [1, 2, 3]


def test_a_failed_fit_leaves_no_model():
    model = Nearest().fit(X, [1, 2, 3])
    with pytest.raises(DataError):
        model.fit(X + np.inf, [1, 2, 3])
    with pytest.raises(tsckit.NotFittedError):
        model.predict(X)


def test_tables_and_univariate_series_are_interchangeable():
    assert Lookup().fit(X[:, None], [1, 2, 3]).predict(X).tolist() == [1, 2, 3]
    assert Nearest().fit(X, [1, 2, 3]).predict(X[:, None]).tolist() == [1, 2, 3]
    with pytest.raises(DataError, match="one channel, but the series have 2"):
        Lookup().fit(np.ones((3, 2, 4)), [1, 2, 3])
    with pytest.raises(DataError, match="lengths 2 to 3"):
        Lookup().fit([np.ones(2), np.ones(3)], [1, 2])


def test_gaps_are_interpolated_and_lengths_resampled(caplog):
    model = Nearest().fit([[0, NAN, 2, 3, 4], [NAN, 8, 4, NAN, NAN]], ["a", "b"])
    assert model.cases_[:, 0].tolist() == [[0, 1, 2, 3, 4], [8, 8, 8, 6, 4]]
    assert "lengths 3 to 5" in caplog.text
    assert "interpolation" in caplog.text
    np.testing.assert_allclose(model.prepare([np.linspace(0, 4, 7)]).X, [[[0, 1, 2, 3, 4]]])


def test_another_length_is_refused_after_equal_length_training():
    with pytest.raises(DataError, match=r"length 4, but .* length 3"):
        Nearest().fit(X, [1, 2, 3]).predict(np.ones((1, 4)))


@pytest.mark.parametrize("kind", [Nearest, Lookup])
def test_columns_are_matched_by_name(kind):
    model = kind().fit(table([[0, 9], [9, 0]], "ab", [0, 1], classes=("x", "y")))
    assert model.predict(table([[9, 0], [0, 9]], "ba")).tolist() == ["x", "y"]
    with pytest.raises(DataError, match="lacks the column 'b'"):
        model.predict(table([[9, 0]], "ac"))


def test_further_columns_are_a_longer_series_but_only_clutter_in_a_table():
    train, wider = (
        table([[0, 9], [9, 0]], "ab", [0, 1], classes=("x", "y")),
        table([[1, 9, 0]], "cab"),
    )
    assert Lookup().fit(train).predict(wider).tolist() == ["y"]
    with pytest.raises(DataError, match=r"length 3, .* had 2"):
        Nearest().fit(train).predict(wider)


def test_nominal_values_and_labels_are_matched_by_text():
    train = table([[0], [1]], "c", [0, 1], classes=("x", "y"), nominal={0: ("red", "2")})
    test = table([[0], [2]], "c", [0, 1], classes=("y", "x"), nominal={0: ("2", "new", "red")})
    model = Lookup().fit(train)
    assert model.score(test) == 1
    assert model.predict([["2"], ["red"]]).tolist() == ["y", "x"]
    assert model.predict(table([[2.0]], "c")).tolist() == ["y"]
    assert model.predict(train.X).tolist() == ["x", "y"]
    with pytest.raises(DataError, match="is nominal"):
        model.predict([[7.5]])


def test_weights_are_refused_rather_than_ignored():
    with pytest.raises(DataError, match="cannot use weights"):
        Nearest().fit(X, [1, 2, 3], sample_weight=[1, 2, 3])
    with pytest.raises(DataError, match=r"row 1 .* weight -2"):
        Lookup().fit(X, [1, 2, 3], sample_weight=[1, -2, 3])


def test_a_model_pickles():
    assert pickle.loads(pickle.dumps(Nearest().fit(X, [3, 2, 1]))).predict(X).tolist() == [3, 2, 1]


def test_an_online_learner_never_looks_ahead_for_classes():
    rows = np.zeros((6, 1))
    assert Majority().test_then_train(rows, [3, 1, 1, 1, 2, 3]).tolist() == [None, 3, 3, 1, 1, 1]
    model = Majority()
    assert model.test_then_train(rows[:3], list("abb"), classes=list("cab")).tolist() == list("caa")
    assert model.classes_.tolist() == list("abc")
    assert model.predict_proba(rows[:1]).tolist() == [[2 / 6, 3 / 6, 1 / 6]]


def test_a_plugin_may_keep_its_own_feature_names_and_helpers(tmp_path):
    class Naming(Nearest):
        def _fit(self, data):
            super()._fit(data)
            self.feature_names_in_ = ["own"]

        def _as_batch(self):
            raise AssertionError

        _set_schema = _as_batch

    tsckit.register("naming", Naming)
    tsckit.fit("naming", (np.eye(2), [0, 1]), tmp_path / "m")
    assert tsckit.load(tmp_path / "m").feature_names_in_ == ["own"]


def test_a_loop_over_single_rows_gives_each_notice_once(caplog):
    model = Majority()
    model.learn_one({"a": 1}, "x")
    for value in range(3):
        model.predict_one({"a": 1, "late": value})
        model.predict_proba_one({"a": 1, "late": value})
        model.learn_one({"a": 1, "late": value}, "x")
    assert caplog.text.count("ignoring the column 'late'") == 1
