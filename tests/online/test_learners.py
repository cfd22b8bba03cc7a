"""What all the classifiers promise, through their Python interface."""

import copy
import pickle
import threading

import numpy as np
import pytest

import tsckit
from tests.online.streams import as_stream, awkward, blobs
from tsckit.data.labels import label_array
from tsckit_online import NaiveBayes


@pytest.fixture(params=["ht", "nb", "hat", "arf:trees=3"])
def model(request):
    if request.param == "nb":
        return NaiveBayes()
    return tsckit.classifier(request.param, grace_period=20, delta=0.1, tau=0.2)


def saved(model):
    return model.get_state()["tape"].tobytes()


@pytest.mark.parametrize("size", [1, 7, 64, 200])
@pytest.mark.parametrize("seed", range(4))
def test_the_batch_size_changes_nothing(model, size, seed):
    batch, pieces = awkward(seed), model.clone()
    answers = [pieces.test_then_train(part) for part in tsckit.source(batch).batches(size)]
    assert np.concatenate(answers).tolist() == model.test_then_train(batch).tolist()
    assert saved(pieces) == saved(model)


@pytest.mark.parametrize(
    "labels",
    [
        [0, 1, 2],
        [700, -1, 30],
        [7, -1, 10**12],
        ["b", "a", "None"],
        [0.5, 2.0, -3.0],
        [True, "x", (1, 2)],
    ],
    ids=str,
)
def test_every_way_in_gives_the_same_answers(model, labels):
    X, codes = blobs(300)
    X[::7, 1] = np.nan
    y = [labels[code] for code in codes]
    column = label_array(y)
    expected = model.clone().test_then_train(np.asfortranarray(X), y).tolist()
    assert expected[0] is None
    assert set(expected[1:]) == set(labels)
    assert model.clone().test_then_train(X, column).tolist() == expected
    ways = [
        lambda m, i: m.test_then_train(X[i : i + 1], column[i : i + 1])[0],
        lambda m, i: m.test_then_train([X[i].tolist()], [y[i]])[0],
        lambda m, i: (m.predict_one(X[i]), m.learn_one(X[i], y[i]))[0],
        lambda m, i: (m.predict_one(named(X[i])), m.learn_one(named(X[i]), y[i]))[0],
        lambda m, i: (m.predict(X[[i]])[0] if i else None, m.partial_fit(X[[i]], [y[i]]))[0],
    ]
    for way in ways:
        fresh = model.clone()
        assert [way(fresh, i) for i in range(len(X))] == expected


def named(row):
    return {f"x{j}": None if np.isnan(x) else x for j, x in enumerate(row)}


def test_dicts_may_hold_text_lack_keys_and_come_in_any_order(model):
    if model.name == "arf":
        model.set_params(max_features=2)  # one of the two is noise
    random = np.random.default_rng(0)
    rows = [[f"c{random.integers(1 + i // 50)}", random.normal()] for i in range(300)]
    y = [colour in ("c0", "c2") for colour, _ in rows]
    for row in rows[5::5]:
        row[1] = None
    expected = model.clone().test_then_train(rows, y).tolist()
    answers = []
    for i, ((colour, size), label) in enumerate(zip(rows, y, strict=True)):
        cells = [("colour", colour), ("size", size)][:: -1 if i % 2 else 1]
        x = {name: cell for name, cell in cells if cell is not None}
        answers.append(model.predict_one(x))
        model.learn_one(x, label)
    assert answers == expected
    assert answers[-20:] == y[-20:]
    with pytest.raises(tsckit.DataError, match="lacks the column 'size'"):
        model.predict_one({"colour": "c0", "sise": 1.0})


def test_a_late_class_is_not_foreseen(model):
    X, y = blobs(600, classes=3, spread=0.1)
    y[:400][y[:400] == 2] = 0
    first = int(np.argmax(y == 2))
    answers = model.test_then_train(X, y).tolist()
    assert 2 not in answers[: first + 1]
    assert 2 in answers
    assert model.classes_.tolist() == [0, 1, 2]


def test_before_any_row_it_answers_the_first_declared_class(model):
    model.partial_fit(np.zeros((1, 2)), [None], classes=["z", "a", "m"])
    assert model.predict([[1, 2]]).tolist() == ["z"]
    np.testing.assert_allclose(model.predict_proba([[1, 2]]), 1 / 3)


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_an_infinite_value_is_refused_by_row_and_nothing_is_learnt(model, infinity):
    X, y = blobs(100)
    before = saved(model.fit(X, y))
    X[71, 2] = infinity
    for call in (model.partial_fit, model.test_then_train, lambda X, _: model.predict(X)):
        with pytest.raises(tsckit.DataError, match=r"row 71 .* infinite value in column 2"):
            call(X, y)
        with pytest.raises(tsckit.DataError, match="infinite"):
            call(X[71:72], y[71:72])
    with pytest.raises(tsckit.DataError, match="infinite"):
        model.learn_one(X[71].tolist(), 0)
    assert saved(model) == before


@pytest.mark.parametrize("shape", [(1, 3), (1, 5), (9, 3), (4,), (1, 2, 2)])
def test_the_wrong_shape_is_refused(model, shape):
    model.fit(*blobs(50))
    with pytest.raises(tsckit.DataError):
        model.test_then_train(np.zeros(shape), np.zeros(shape[0], int))


def test_probabilities_hold_at_40_000_features(model):
    X, y = blobs(60, 40_000, classes=2, spread=3)
    model = type(model)().fit(X, y)
    proba = model.predict_proba(X)
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert (proba.argmax(axis=1) == y).all()
    assert (model.predict(X) == y).all()


@pytest.mark.parametrize(
    ("scale", "weight"), [(1e307, 1), (1e160, 1), (1e-160, 1), (1e-320, 1), (1, 1e307), (1, 1e-320)]
)
def test_probabilities_hold_at_the_ends_of_the_range(model, scale, weight):
    X, y = blobs(300)
    model.partial_fit(X * scale, y, [0, 1, 2], np.full(300, weight))
    for rows in (X, X * scale, X * np.nan):
        proba = model.predict_proba(rows)
        np.testing.assert_allclose(proba.sum(axis=1), 1)
        assert (proba.argmax(axis=1) == model.predict(rows)).all()


def test_a_weight_counts_as_that_many_rows():
    X, y = blobs(200)
    weights = np.arange(200) % 4
    repeated = NaiveBayes().fit(X.repeat(weights, axis=0), y.repeat(weights))
    weighted = NaiveBayes().fit(X, y, weights)
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), rtol=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_a_copy_learns_on_as_the_original_does(model, seed, tmp_path):
    batch = awkward(seed)
    head, tail = batch.take(slice(300)), batch.take(slice(300, None))
    tsckit.save(model.fit(head), tmp_path / "model")
    copies = [
        tsckit.load(tmp_path / "model"),
        copy.deepcopy(model),
        pickle.loads(pickle.dumps(model)),
    ]
    proba, answers = model.predict_proba(tail), model.test_then_train(tail).tolist()
    for other in copies:
        np.testing.assert_array_equal(other.predict_proba(tail), proba)
        assert other.test_then_train(tail).tolist() == answers
        assert (saved(other), other.engine_.n_bytes) == (saved(model), model.engine_.n_bytes)


def test_an_altered_state_is_refused_or_harmless(model):
    X, y = blobs(400)
    X[:, 0] = y
    batch = as_stream(X, np.where(X[:, 1] > 0, y, 0), nominal={0: 3})
    good = model.fit(batch).get_state()["tape"]
    refused = 0
    for position in range(min(len(good), 250)):
        for value in (-1, 0, 2, 1e9, np.nan, np.inf):
            altered = good.copy()
            altered[position] = value
            try:
                model.set_state({"tape": altered})
            except ValueError:
                refused += 1
                continue
            model.predict_proba(batch.take(slice(20)))
            model.partial_fit(batch.take(slice(40)))
            model.describe()
    assert refused > 100
    for cut in (good[:0], good[:-1], np.append(good, 0)):
        with pytest.raises(ValueError, match="inconsistent"):
            model.set_state({"tape": cut})


def test_learning_from_several_threads_loses_no_row():
    X, y = blobs(3000)
    model = NaiveBayes().fit(X[:30], y[:30])

    def work():
        for i in range(30):
            model.partial_fit(X, y)
            model.learn_one(X[i], y[i])
            model.get_state()

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sum(model.engine_.node(0)[1]) == 30 + 3 * 30 * 3001


def test_too_many_classes_are_refused(model):
    with pytest.raises(tsckit.DataError, match="at most 4,096 classes"):
        model.partial_fit([[0.0]], [0], classes=np.arange(5000))
    with pytest.raises(tsckit.DataError, match="is the label an id"):
        model.test_then_train(np.zeros((5000, 1)), np.arange(5000))
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("name", ["nb", "ht", "hat", "arf:trees=1"])
@pytest.mark.parametrize("row", [0, 70_001])
def test_an_infinity_deep_in_a_large_array_teaches_nothing(name, row):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(80_000, 20)), random.integers(3, size=80_000)
    X[row, 4], y[0] = -np.inf, 2
    fresh, started = tsckit.classifier(name), tsckit.classifier(name).fit(X[1:99], y[1:99] % 2)
    before = saved(started)
    for model in (fresh, started):
        with pytest.raises(tsckit.DataError, match=f"row {row} .* infinite"):
            model.test_then_train(X, y)
    assert not hasattr(fresh, "classes_")
    assert (started.classes_.tolist(), saved(started)) == ([0, 1], before)
    started.learn_one(X[1], 1)
    assert saved(started) != before
