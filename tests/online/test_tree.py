"""The tree's own features: its memory limit, its repairs of MOA's faults and its description."""

import ctypes
import sys

import numpy as np
import pytest

import tsckit
from tests.online.streams import as_stream, blobs
from tsckit_online import HoeffdingTree

EAGER = {"grace_period": 20, "delta": 0.1, "tau": 0.3}


def checkerboard(rows):
    X = np.random.default_rng(0).random((rows, 6))
    return X, (X[:, 0] * 5 + X[:, 1] * 3).astype(int) % 2


def test_the_limit_holds_after_every_batch_and_the_tree_still_grows(caplog):
    X, y = checkerboard(60_000)
    model = HoeffdingTree(memory_limit="100kB", **EAGER)
    nodes_at_limit = None
    for rows in np.split(np.arange(len(y)), 600):
        model.partial_fit(X[rows], y[rows])
        assert model.engine_.n_bytes <= 100 * 1024
        if nodes_at_limit is None and model.engine_.limit_reached:
            nodes_at_limit = model.size.nodes
    assert model.size.active_leaves < model.size.leaves
    assert model.size.nodes > nodes_at_limit
    assert caplog.text.count("has reached its memory_limit of 100kB") == 1
    assert HoeffdingTree(**EAGER).fit(X, y).size.bytes > 500 * 1024


def test_the_leaves_left_active_are_the_most_promising():
    X, y = checkerboard(60_000)
    model = HoeffdingTree(memory_limit="200kB", **EAGER)
    for row, label in zip(X, y.tolist(), strict=True):
        model.learn_one(row, label)
        if model.engine_.limit_reached:
            break
    promise = {"active": [], "inactive": []}
    for kind, weights, *_ in map(model.engine_.node, range(model.size.nodes)):
        if min(weights) > 0:  # pure leaves are smaller, and may fill what room is left
            promise.get(kind, []).append(sum(weights) - max(weights))
    assert max(promise["inactive"]) <= min(promise["active"])


def test_stop_at_limit_ends_growth():
    X, y = checkerboard(60_000)
    model = HoeffdingTree(memory_limit="100kB", stop_at_limit=True, **EAGER)
    size = model.fit(X[:30_000], y[:30_000]).size
    assert size.active_leaves < size.leaves
    assert model.partial_fit(X[30_000:], y[30_000:]).size.nodes == size.nodes


def test_a_tree_at_its_limit_resumes_exactly(tmp_path):
    X, y = checkerboard(240_000)
    model = HoeffdingTree(memory_limit="1MB", **EAGER).fit(X[:100_000], y[:100_000])
    assert model.engine_.limit_reached
    tsckit.save(model, tmp_path / "tree")
    rest = X[100_000:], y[100_000:]
    assert (
        tsckit.load(tmp_path / "tree").test_then_train(*rest) == model.test_then_train(*rest)
    ).all()


def test_a_column_of_ids_stays_within_the_limit():
    X, y = checkerboard(40_000)
    X[:, 5] = np.arange(len(y))
    model = HoeffdingTree(memory_limit="300kB").fit(as_stream(X, y, nominal={5: len(y)}))
    assert model.size.bytes <= 300 * 1024


def test_more_nominal_values_than_the_limit_holds_are_refused():
    X, y = checkerboard(100)
    X[:, 5] = np.arange(len(y))
    batch = as_stream(X, y, nominal={5: 110_000}, columns=tuple("abcdef"))
    with pytest.raises(tsckit.LimitError, match=r"holds 102,621 nominal values.* column 'f'"):
        HoeffdingTree(memory_limit="1MB").fit(batch)
    assert HoeffdingTree(memory_limit="10MB").fit(batch).size.nodes == 1


def test_a_column_of_thousands_of_values_still_splits():
    codes = np.random.default_rng(0).integers(5000, size=30_000)
    model = HoeffdingTree(leaf="mc", binary_splits=True)
    codes[::2] = 7
    batch = as_stream(codes[:, None].astype(float), (codes == 7).astype(int), nominal={0: 5000})
    assert model.fit(batch).score(batch) == 1


class MallocInfo(ctypes.Structure):
    _fields_ = tuple((f"field{number}", ctypes.c_size_t) for number in range(10))


def allocated_bytes():
    if not hasattr(libc := ctypes.CDLL(None), "mallinfo2"):
        pytest.skip("needs glibc's own allocator")
    libc.mallinfo2.restype = MallocInfo
    info = libc.mallinfo2()
    return info.field4 + info.field7  # mapped, and in use on the heap


@pytest.mark.memory
@pytest.mark.parametrize("spec", ["ht", "hat", "arf:trees=2,n_jobs=1"])
def test_the_bytes_counted_cover_the_bytes_allocated_and_all_come_back(spec):
    X, y = checkerboard(100_000)
    y[:30_000] = 1 - y[:30_000]  # so that the adaptive learners free nodes
    X[:, 5] = (X[:, 5] * 9).astype(int)
    batch = as_stream(X, y, nominal={5: 9})
    tsckit.classifier(spec, **EAGER).fit(batch.take(slice(100)))
    before = allocated_bytes()
    model = tsckit.classifier(spec, **EAGER).fit(batch)
    assert model.model_bytes() > 1_000_000
    least = 0.75 if spec == "hat" else 0.8  # it also counts the holes that its windows leave
    assert least < (allocated_bytes() - before) / model.model_bytes() <= 1
    del model
    assert allocated_bytes() - before < 50_000


def test_a_limit_too_small_for_a_tree_is_refused():
    model = HoeffdingTree(memory_limit="10kB")
    with pytest.raises(tsckit.LimitError, match=r"cannot hold two leaves of 500 features; give at"):
        model.fit(*blobs(10, 500))
    assert not hasattr(model, "classes_")


def test_new_settings_apply_to_further_rows():
    X, y = checkerboard(4000)
    model = HoeffdingTree(grace_period=10**6).fit(X, y)
    assert model.set_params(**EAGER).partial_fit(X, y).size.nodes > 1


def test_removing_poor_features_needs_majority_leaves():
    with pytest.raises(tsckit.ParameterError, match="needs leaf=mc"):
        HoeffdingTree(remove_poor_features=True).fit(*blobs(10))


@pytest.mark.parametrize("criterion", ["info_gain", "gini"])
@pytest.mark.parametrize("preprune", [True, False])
def test_a_lone_noise_feature_does_not_split_before_the_tie_rule(criterion, preprune):
    random = np.random.default_rng(0)
    model = HoeffdingTree(criterion=criterion, preprune=preprune)
    assert model.fit(random.normal(size=(3000, 1)), random.integers(2, size=3000)).size.nodes == 1


@pytest.mark.parametrize("criterion", ["info_gain", "gini"])
def test_constant_and_empty_nominal_features_neither_split_nor_block(criterion):
    y = np.random.default_rng(0).integers(2, size=10_000)
    X = np.column_stack([np.ones(len(y)), np.full(len(y), np.nan)])
    model = HoeffdingTree(criterion=criterion)
    assert model.fit(as_stream(X, y, {0: 3, 1: 3})).size.nodes == 1
    telling = as_stream(np.column_stack([X, y * 2]), y, {0: 3, 1: 3, 2: 3})
    assert model.fit(telling.take(slice(200))).size.nodes == 4


def test_probabilities_hold_just_after_a_split():
    X, y = checkerboard(2000)
    model, splits = HoeffdingTree(leaf="nb", **EAGER), 0
    for rows in np.split(np.arange(len(y)), 100):
        before = model.size.nodes if rows[0] else 1
        if model.partial_fit(X[rows], y[rows]).size.nodes > before:
            splits += 1
            assert (model.predict_proba(X).argmax(axis=1) == model.predict(X)).all()
    assert splits > 5


def test_the_description_gives_rules_with_names():
    random = np.random.default_rng(0)
    X = np.column_stack([random.integers(2, size=4000), random.random(4000) * 110])
    y = np.where(X[:, 0] == 0, 2, X[:, 1] > 50)
    batch = as_stream(X, y, nominal={0: 2}, columns=("valve", "heat"))
    summary, _, *rules = HoeffdingTree().fit(batch.take(slice(800))).describe().splitlines()
    assert summary.startswith("5 nodes, 3 leaves (3 active), depth 2, ")
    assert rules[0].startswith("if valve = 'v0': 2 (100% of ")
    assert rules[1] == "if valve = 'v1':"
    assert [rule.split()[:3] for rule in rules[2:]] == [["if", "heat", "<="], ["if", "heat", ">"]]
    assert all(rule.startswith("  if") for rule in rules[2:])
    assert float(rules[2].split()[3].rstrip(":")) == pytest.approx(50, abs=1)


def test_a_tree_deeper_than_the_recursion_limit(tmp_path):
    depth = sys.getrecursionlimit() + 100
    x = np.repeat(np.arange(depth), 20) + np.tile([0.0, 0.9], depth * 10)
    X, y = x[:, None], np.tile([0, 1], depth * 10)
    model = HoeffdingTree(grace_period=20, delta=1, tau=1, split_points=1).fit(X, y)
    assert model.size.depth > sys.getrecursionlimit()
    assert len(model.describe().splitlines()) == model.size.nodes + 1
    tsckit.save(model, tmp_path / "deep")
    assert (tsckit.load(tmp_path / "deep").predict(X) == model.predict(X)).all()
