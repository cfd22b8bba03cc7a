"""A Batch's values for each case, and choosing cases by class."""

import attrs
import numpy as np
import pytest
from hypothesis import given, strategies as st

import tsckit
from tests.toys import Majority, Nearest
from tsckit import Batch, Schema
from tsckit.data import drop_unlabelled, join
from tsckit.toolkit import Stratified

START = np.datetime64("2024-01-01T00:00:00")


def numbered(n=6, shape=(1, 4)):
    """Every value of a case follows from its number, which is X's first value."""
    number = np.arange(n)
    X = np.broadcast_to(number.reshape(-1, *[1] * len(shape)), (n, *shape))
    return Batch(
        X,
        number % 2,
        Schema(classes=("b", "a")),
        ids=number + 100,
        groups=[f"g{i}" for i in number],
        times=START + number,
    )


def assert_intact(batch):
    number = batch.X.reshape(len(batch), -1)[:, 0].astype(int)
    assert len(number)
    assert batch.ids.tolist() == (number + 100).tolist()
    assert batch.groups.tolist() == [f"g{i}" for i in number]
    assert (batch.times == START + number).all()


@pytest.mark.parametrize(
    "operation",
    [
        lambda b: b.take(slice(2, 5)),
        lambda b: b.take(np.array([4, 0, 4])),
        lambda b: b.take(b.y == 1),
        lambda b: b.replace(weights=np.ones(len(b))),
        lambda b: tsckit.concatenate([b.take(slice(3, None)), b.take(slice(3))]),
        lambda b: join(b, numbered(3, (4,))),
        lambda b: drop_unlabelled(b.replace(y=b.y - 1)),
        lambda b: tsckit.as_batch(b, list("uvwuvw"), np.arange(6.0))[0],
        lambda b: tsckit.concatenate(list(tsckit.source(b).batches(4))),
        lambda b: Nearest().fit(b).prepare(b),
        lambda b: Nearest().prepare_training(b.replace(lengths=[4, 3, 2, 4, 4, 4])),
        lambda b: Majority().fit(b).prepare(b),
    ],
)
def test_no_operation_drops_groups_or_times(operation):
    assert_intact(operation(numbered()))


@pytest.mark.parametrize("base", [Nearest, Majority])
def test_a_learner_sees_groups_and_times(base):
    seen = []

    class Spy(base):
        def _fit(self, data):
            seen.append(data)

        _learn = _fit

    Spy().fit(numbered())
    assert_intact(tsckit.concatenate(seen))
    assert sum(map(len, seen)) == 6


def test_joining_marks_unknown_groups_and_times():
    bare = attrs.evolve(numbered(2), groups=None, times=None)
    joined = tsckit.concatenate([numbered(1), bare])
    assert joined.groups.tolist() == ["g0", None, None]
    assert np.isnat(joined.times).tolist() == [False, True, True]
    counted = tsckit.concatenate([bare, bare.replace(times=[5, 6])])
    np.testing.assert_equal(counted.times, [np.nan, np.nan, 5, 6])
    with pytest.raises(tsckit.DataError, match="times differ in kind"):
        tsckit.concatenate([numbered(), bare.replace(times=[0.5, 1.5])])


@pytest.mark.parametrize("field", ["ids", "weights", "lengths", "groups", "times"])
def test_a_field_needs_a_value_for_each_case(field):
    with pytest.raises(tsckit.DataError, match=f"6 cases but {field} of shape"):
        numbered().replace(**{field: [1, 2]})


labels = st.lists(st.integers(0, 4), min_size=2, max_size=60).map(np.array)


@given(labels, st.integers(2, 10), st.integers(0, 9))
def test_folds_are_even_overall_and_within_each_class(y, folds, seed):
    fold = Stratified(y, seed).folds(folds)
    for chosen in (fold, *(fold[y == label] for label in set(y))):
        assert np.ptp(np.bincount(chosen, minlength=folds)) <= 1
    assert (fold == Stratified(4 - y, seed).folds(folds)).all()


def test_folds_and_held_out_cases_are_those_of_the_first_release():
    y = np.array([2, 0, 2, 1, 0, 2, 2, 1, 0, 0, 2, 1])
    assert Stratified(y, 0).folds(3).tolist() == [2, 2, 0, 2, 0, 1, 0, 0, 1, 2, 1, 1]
    assert np.flatnonzero(Stratified(y, 0).hold_out(0.3)).tolist() == [2, 5, 7, 9]


@given(labels, st.floats(0.01, 0.99), st.integers(0, 9))
def test_each_class_gives_its_share_and_keeps_a_case(y, share, seed):
    held_out = Stratified(y, seed).hold_out(share)
    for label in set(y):
        size, held = (y == label).sum(), held_out[y == label].sum()
        assert held < size
        assert abs(held - share * size) <= 0.5 + 1e-9 or held == size - 1


def test_a_sample_is_in_proportion_or_balanced():
    y = np.repeat([0, 1, 2], [80, 18, 2])
    cases = Stratified(y, 0)
    assert np.bincount(y[cases.sample(50)]).tolist() == [40, 9, 1]
    assert np.bincount(y[cases.sample(3)]).tolist() == [1, 1, 1]
    assert np.bincount(y[cases.sample(22, balanced=True)]).tolist() == [10, 10, 2]


def test_fit_takes_groups_with_arrays():
    class Spy(Nearest):
        def _fit(self, data):
            self.groups_ = data.groups

    assert tsckit.fit(Spy(), (np.eye(2), [0, 1]), groups=["p", "q"]).groups_.tolist() == ["p", "q"]
