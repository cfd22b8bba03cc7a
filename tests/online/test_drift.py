"""What the adaptive tree and the forest add to the Hoeffding tree."""

import pickle
import signal

import numpy as np
import pytest

import tsckit
from tests.online.streams import as_stream, blobs, drifting
from tests.online.test_learners import saved
from tests.online.test_tree import EAGER
from tsckit.units import parse_size
from tsckit_online import AdaptiveRandomForest, HoeffdingAdaptiveTree


@pytest.fixture(params=["hat", "arf:trees=3"])
def model(request):
    return tsckit.classifier(request.param, **EAGER)


def flipping(rows, period):
    """A rule on a numeric and a nominal column, whose classes change places in every period."""
    X = np.random.default_rng(0).random((rows, 4))
    X[:, 1] = (X[:, 1] * 5).astype(int)
    y = ((X[:, 0] > 0.5) | (X[:, 1] == 3)) ^ (np.arange(rows) // period % 2)
    return as_stream(X, y, nominal={1: 5})


def sloping(rows):
    """Easy to learn roughly, but a tree can grow for ever along the boundary."""
    X = np.random.default_rng(0).random((rows, 6))
    return X, (X.sum(axis=1) > 3).astype(int)


def test_it_recovers_from_a_drift_and_says_where_that_was(model):
    batch = flipping(9000, 6000)
    assert (model.drift_rows().tolist(), model.model_bytes()) == ([], 0)
    right = model.test_then_train_codes(batch) == batch.y
    assert right[7000:].mean() > 0.97
    assert (tsckit.classifier("ht").test_then_train_codes(batch) == batch.y)[7000:].mean() < 0.5
    rows = model.drift_rows()
    assert rows.dtype == np.int64
    assert 6000 <= rows[0] < 6100
    for start in (0, rows[0], rows[0] + 1, 10**12):
        assert model.drift_rows(start).tolist() == [row for row in rows if row >= start]


def test_rows_that_are_not_learnt_are_not_numbered(model):
    batch = flipping(4000, 3000)
    expected = model.clone().fit(batch).drift_rows().tolist()
    tripled = batch.take(np.arange(12_000) // 3)
    labels = np.where(np.arange(12_000) % 3 == 0, -1, tripled.y).astype(np.int32)
    model.test_then_train(tripled.replace(y=labels, weights=np.tile([1.0, 0, 1], 4000)))
    assert model.drift_rows().tolist() == expected != []


@pytest.mark.parametrize("spec", ["hat:grace_period=20,tau=0.3", "arf:trees=1,max_features=4"])
def test_only_the_latest_drifts_are_kept_and_they_are_saved(spec, tmp_path):
    batch, model, found = flipping(1_200_000, 1000), tsckit.classifier(spec), []
    for start in range(0, len(batch), 50_000):
        found += (
            model.partial_fit(batch.take(slice(start, start + 50_000))).drift_rows(start).tolist()
        )
    tsckit.save(model, tmp_path / "model")
    kept = tsckit.load(tmp_path / "model").drift_rows().tolist()
    assert 300 < len(kept) <= 1024 < len(found)
    assert kept == found[-len(kept) :]


@pytest.mark.parametrize("limit", [None, "160kB"])
@pytest.mark.parametrize("seed", range(4))
def test_no_break_changes_anything_while_branches_are_replaced(model, limit, seed, tmp_path):
    batch = drifting(seed, rows=6000) if seed else flipping(6000, 900)
    limit = limit and parse_size(limit) + 4000 * batch.X.shape[1] * len(batch.schema.classes)
    pieces, answers = model.set_params(memory_limit=limit).clone(), []
    for part in tsckit.source(batch).batches(731):
        answers += pieces.test_then_train(part).tolist()
        tsckit.save(pieces, tmp_path / "model")
        pieces = tsckit.load(tmp_path / "model")
    assert answers == model.test_then_train(batch).tolist()
    assert (saved(pieces), pieces.model_bytes()) == (saved(model), model.model_bytes())


@pytest.mark.parametrize("limit", [150_000, 400_000])
def test_the_limit_holds_through_drifts_and_a_checkpoint(model, limit, caplog):
    X, y = sloping(90_000)
    y ^= np.arange(len(y)) // 30_000 % 2
    whole = model.set_params(memory_limit=limit).clone()
    for rows in np.split(np.arange(len(y)), 300):
        assert model.partial_fit(X[rows], y[rows]).model_bytes() <= limit
        model.set_state(model.get_state())
    assert caplog.text.count("has reached its memory_limit") == 1
    assert model.drift_rows(60_000)[0] < 61_000
    assert saved(whole.fit(X, y)) == saved(model)
    assert whole.set_params(memory_limit=None).fit(X, y).model_bytes() > 2 * limit


@pytest.mark.parametrize("name", ["ht", "hat", "arf:trees=3"])
@pytest.mark.parametrize("limit", [120_000, 400_000])
def test_a_lowered_limit_holds_at_once_and_from_then_on(name, limit):
    X, y = sloping(60_000)
    model = tsckit.classifier(name, grace_period=20, delta=0.5, tau=1).fit(X[:50_000], y[:50_000])
    assert model.model_bytes() > 2 * limit
    assert model.set_params(memory_limit=limit).model_bytes() <= limit
    assert model.score(X[50_000:], y[50_000:]) > 0.6
    twin = pickle.loads(pickle.dumps(model))
    for each in (model, twin):
        assert each.partial_fit(X[50_000:], y[50_000:]).model_bytes() <= limit
    before = saved(model)
    assert saved(twin) == before
    with pytest.raises(tsckit.LimitError, match="give at least"):
        model.set_params(memory_limit=1000, tau=0)
    assert (model.memory_limit, model.tau, saved(model)) == (limit, 1, before)


def test_a_full_tree_makes_room_to_adapt():
    X, y = sloping(200_000)
    model = HoeffdingAdaptiveTree(memory_limit="40kB", grace_period=20, delta=0.5, tau=1).fit(X, y)
    assert model.size.active_leaves < model.size.leaves / 4
    assert model.model_bytes() <= parse_size("40kB")
    y = (X[:, 5] < 0.5).astype(int)
    assert (model.test_then_train(X[:6000], y[:6000]) == y[:6000])[3000:].mean() > 0.9


def test_the_least_limit_that_a_forest_asks_for_is_enough():
    with pytest.raises(tsckit.LimitError, match="500 features in each tree; give at") as error:
        AdaptiveRandomForest(memory_limit="1MB").fit(*blobs(100, 500))
    least = str(error.value).split()[-1]
    model = AdaptiveRandomForest(memory_limit=least).fit(*blobs(100, 500))
    assert model.model_bytes() <= parse_size(least)
    assert model.score(*blobs(100, 500)) == 1


def test_a_column_that_starts_empty_may_turn_out_to_hold_text(model):
    random = np.random.default_rng(0)
    early = [[x, None, z, -z] for x, z in random.random((600, 2)).tolist()]
    words = random.choice(["on", "off"], 2000).tolist()
    late = [[x, word, 0.5, -0.5] for x, word in zip(random.random(2000), words, strict=True)]
    labels = ["on" if row[0] > 0.5 else "off" for row in early] + words
    whole = model.clone().fit(early + late, labels)
    model.partial_fit(early, labels[:600]).partial_fit(late, words)
    assert saved(model) == saved(whole)
    assert model.score(late, words) > 0.99
    with pytest.raises(tsckit.DataError):
        model.partial_fit([["high", "on", 0.5, -0.5]], ["on"])


def test_an_adaptive_tree_counts_its_alternates_apart():
    model = HoeffdingAdaptiveTree().fit(flipping(3060, 3000))
    assert model.alternates > 0
    summary, _, *rules = model.describe().splitlines()
    assert summary.endswith(f", {model.alternates} alternates")
    assert len(rules) == model.size.nodes - 1


def test_a_forest_describes_each_tree():
    model = AdaptiveRandomForest(trees=4).fit(flipping(4000, 3000))
    summary, _, header, *lines = model.describe().splitlines()
    assert summary.startswith(f"4 trees, {model.size.nodes} nodes")
    columns = dict(zip(header.split(), zip(*map(str.split, lines), strict=True), strict=True))
    assert sum(map(int, columns["leaves"])) == model.size.leaves
    assert min(map(int, columns["replaced"])) > 0
    assert model.warning_rows()[0] <= model.drift_rows()[0]


@pytest.mark.parametrize("threads", [2, 5])
def test_threads_change_nothing(threads):
    batch = drifting(3, rows=6000)
    one, many = (AdaptiveRandomForest(trees=7, n_jobs=n_jobs) for n_jobs in (1, threads))
    assert many.test_then_train(batch).tolist() == one.test_then_train(batch).tolist()
    assert saved(many) == saved(one)
    np.testing.assert_array_equal(many.predict_proba(batch), one.predict_proba(batch))


def test_an_extreme_value_has_the_same_effect_in_any_batch():
    X, y = blobs(600)
    X[401, 2] = 1e200
    whole, pieces = AdaptiveRandomForest(), AdaptiveRandomForest()
    answers = [pieces.test_then_train(X[[i]], y[[i]])[0] for i in range(600)]
    assert whole.test_then_train(X, y).tolist() == answers
    assert saved(whole) == saved(pieces)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_an_interrupt_leaves_every_tree_at_the_same_row(n_jobs):
    X, y = blobs(1_000_000, classes=2)
    model = AdaptiveRandomForest(leaf="mc", tau=0, delta=1e-300, drift_delta=None, n_jobs=n_jobs)
    whole = model.clone()
    model.partial_fit(X[:10], y[:10])
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.partial_fit(X[10:], y[10:])
    finally:
        signal.signal(signal.SIGVTALRM, before)
    for stop in range(10, len(y), 2**15):
        start = max(stop - 2**15, 0)
        if saved(whole.partial_fit(X[start:stop], y[start:stop])) == saved(model):
            return
    pytest.fail("no number of rows gives the interrupted forest")


def test_a_signal_handler_may_use_the_forest_while_threads_train_it():
    X, y = blobs(100_000, classes=2)
    model, sizes = AdaptiveRandomForest(n_jobs=2).fit(X[:10], y[:10]), []
    before = signal.signal(signal.SIGVTALRM, lambda *_: sizes.append(len(saved(model))))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.1)
    try:
        model.partial_fit(X, y)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert sizes


def test_the_seed_decides_the_forest():
    X, y = blobs(300)
    seeds = [1, 1, 2, None, None, np.random.RandomState(0)]
    states = [saved(AdaptiveRandomForest(random_state=seed).fit(X, y)) for seed in seeds]
    assert states[0] == states[1]
    assert len(set(states)) == 5


@pytest.mark.parametrize(
    ("given", "count"), [("0.6", 14), ("1.0", 24), ("1", 1), ("0.001", 1), ("sqrt", 6), ("99", 24)]
)
def test_the_ways_to_give_the_number_of_features(given, count):
    X, y = blobs(200, 24)
    expected = AdaptiveRandomForest(max_features=count).fit(X, y)
    assert saved(tsckit.classifier(f"arf:max_features={given}").fit(X, y)) == saved(expected)


def test_the_number_of_trees_changes_only_at_the_next_fit():
    X, y = blobs(200)
    model = AdaptiveRandomForest(trees=2).fit(X, y)
    before = saved(model)
    assert saved(model.set_params(trees=5, max_features=1)) == before
    assert model.fit(X, y).describe().startswith("5 trees")


def test_rows_sorted_by_class_get_a_notice_whose_advice_works(caplog):
    random = np.random.default_rng(0)
    y = np.repeat([0, 1], 500)
    X, order = random.normal(size=(1000, 3)) + 4 * y[:, None], random.permutation(1000)
    assert tsckit.classifier("arf").fit(X[order], y[order]).score(X, y) > 0.95
    assert tsckit.classifier("nb").fit(X, y).score(X, y) > 0.95
    assert not caplog.text
    tsckit.classifier("arf").fit(X, y)
    assert "sorted by class" in caplog.text


@pytest.mark.parametrize("name", ["ht", "hat", "arf"])
@pytest.mark.parametrize(
    ("weights", "grace_period"), [([1000], 200), ([200, 1e4], 200), ([2.0**60], 200), ([1], 1)]
)
def test_trees_grow_on_rows_that_each_fill_the_grace_period(name, weights, grace_period):
    X = np.random.default_rng(0).random((7000, 4))
    y, weights = (X[:, 0] > 0.5) ^ (X[:, 1] > 0.7), np.resize(weights, 6000)
    model = tsckit.classifier(name, grace_period=grace_period, leaf="mc", delta=0.01)
    model.fit(X[:6000], y[:6000], sample_weight=weights)
    assert model.score(X[6000:], y[6000:]) > 0.9
