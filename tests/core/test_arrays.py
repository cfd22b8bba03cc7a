"""What people pass as arrays, and the values of nominal columns."""

import pickle

import numpy as np
import pytest
from hypothesis import given, strategies as st

import tsckit
from tests.toys import Lookup, Majority, Nearest
from tsckit import Batch, Schema
from tsckit.data.texts import Texts


@pytest.mark.parametrize("dtype", [float, int, object])
@pytest.mark.parametrize("wrap", [lambda X: X, list], ids=["array", "rows"])
def test_a_masked_value_is_missing(dtype, wrap):
    X = np.ma.masked_equal(np.array([[1, -9999], [3, 4]], dtype=dtype), -9999)
    batch, _ = tsckit.as_batch(wrap(X), np.ma.masked_equal([5, -1], -1))
    np.testing.assert_equal(batch.X, [[1, np.nan], [3, 4]])
    assert batch.labels.tolist() == ["5", None]
    np.testing.assert_equal(Batch(X, [0, 0], Schema()).X, batch.X)


def test_time_before_the_channels_gets_a_notice_whose_advice_works(caplog):
    X = np.random.default_rng(0).normal(size=(4, 40, 6))
    Nearest().fit(np.swapaxes(list(X), 1, 2), range(4))
    assert not caplog.text
    Nearest().fit(X, range(4))
    assert "40 channels of length 6; if time comes before the channels" in caplog.text


@pytest.mark.parametrize("labels", [[10, 2, 10], [True, False, True], [0.5, 2.0, 0.5], list("aba")])
@pytest.mark.parametrize("name", ["nearest", "majority"])
def test_labels_keep_their_type_on_every_route(name, labels, tmp_path):
    X = np.eye(3)
    direct = tsckit.classifier(name).fit(X, labels).predict(X).tolist()
    for model in (tsckit.fit(name, (X, labels), tmp_path / "m"), tsckit.load(tmp_path / "m")):
        assert list(map(repr, model.predict(X).tolist())) == list(map(repr, direct))


@pytest.mark.parametrize("wrap", [np.array, np.ndarray.tolist])
def test_predict_takes_arrays(tmp_path, wrap):
    tsckit.predict(Nearest().fit(np.eye(2), ["a", "b"]), wrap(np.eye(2)), tmp_path / "p.csv")
    assert (tmp_path / "p.csv").read_text() == "id,prediction\n0,a\n1,b\n"


def test_a_table_of_several_channels_gets_them_all():
    class Flat(Lookup):
        takes = tsckit.Input("table", multivariate=True)

    X = np.zeros((2, 3, 4))
    X[1, 2, 3] = 1
    model = Flat().fit(X, ["a", "b"])
    assert (model.prepare(X).X.shape, model.predict(X).tolist()) == ((2, 12), ["a", "b"])


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_a_failed_fit_leaves_no_online_model(error):
    class Failing(Majority):
        def _learn(self, data):
            if data.X.any():
                raise error

    model = Failing().fit(np.zeros((2, 1)), [0, 1])
    with pytest.raises(error):
        model.fit([[0], [0], [1]], [0, 1, 1])
    with pytest.raises(tsckit.NotFittedError) as caught:
        model.predict([[0]])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_data_too_large_for_the_memory_is_refused_at_its_first_batch():
    class Endless(tsckit.Source):
        n_rows, made = 10**12, 0

        def _batches(self, size):
            while True:
                self.made += 1
                yield Batch(np.zeros((1000, 10)), np.full(1000, -1), Schema())

    with pytest.raises(tsckit.LimitError, match="use fewer rows"):
        (source := Endless()).read()
    assert source.made == 1


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 3), st.booleans()), max_size=20))
def test_texts_act_as_tuples_however_they_branch(steps):
    versions = [(Texts(["a"]), ("a",))]
    for number, (parent, count, keep) in enumerate(steps):
        texts, plain = versions[parent % len(versions)]
        new = [f"{number}.{i}" for i in range(count)]
        versions.append((texts.plus(new).kept() if keep else texts.plus(new), (*plain, *new)))
    every = {text for _, plain in versions for text in plain}
    for texts, plain in versions:
        assert (texts, list(texts), texts[1:], texts[-1]) == (plain, [*plain], plain[1:], plain[-1])
        assert {t: texts.code(t) for t in every} == {
            t: plain.index(t) if t in plain else -1 for t in every
        }


@given(st.permutations("abcdefg"), st.lists(st.integers(0, 6), min_size=1, max_size=30))
@pytest.mark.parametrize("size", [1, 4, 30])
def test_nominal_values_in_another_order_keep_their_meaning(size, theirs, codes):
    seen = []

    class Spy(Majority):
        takes = tsckit.Input("table", nominal=True)

        def _learn(self, data):
            seen.extend(data.schema.nominal[0][int(code)] for code in data.X[:, 0])

    model = Spy().fit([["z"], ["c"]], [0, 0])
    schema = Schema(nominal={0: tuple(theirs)}, classes=("0",))
    for batch in tsckit.source(Batch(np.c_[codes], [0] * len(codes), schema)).batches(size):
        model.prepare(batch)
        model.partial_fit(batch)
    assert seen == ["z", "c", *(theirs[code] for code in codes)]
    assert model.schema_.nominal[0] == tuple(dict.fromkeys(seen))
