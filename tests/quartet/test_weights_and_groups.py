"""Weights count, and probabilities are calibrated, also on groups of near copies."""

import attrs
import numpy as np
import pytest

import tsckit
from tests.quartet.cases import NAMES, batch, log_loss, small, waves
from tsckit.toolkit import fingerprint
from tsckit_quartet import classifiers
from tsckit_quartet.fitting import planning, timing

each_classifier = pytest.mark.parametrize("name", NAMES)


def overlapping(y, seed):
    """Two classes of noise, of which one is slightly louder."""
    return np.random.default_rng(seed).normal(size=(len(y), 1, 24)) * (1 + 0.4 * y[:, None, None])


def members_alone(model):
    whole = model.ensemble_
    for member in whole.members:
        model.ensemble_ = attrs.evolve(whole, members=(member,), shares=np.ones(1))
        yield model


def test_every_member_follows_the_heavier_of_two_contradictory_labels():
    X, y = waves(40, classes=2)
    for heavy in (y, 1 - y):
        both = np.concatenate([X, X]), np.concatenate([y, 1 - y])
        weights = np.where(both[1] == np.tile(heavy, 2), 9, 1)
        model = small("quartet", size=0.3).fit(*both, sample_weight=weights)
        for alone in members_alone(model):
            assert alone.score(waves(40, classes=2, seed=1)[0], heavy) > 0.9


@each_classifier
def test_cases_of_no_weight_change_nothing(name):
    X, y = waves()
    junk = np.concatenate([X * 1e6, X]), np.concatenate([np.roll(y, 1), y])
    weighted = small(name).fit(*junk, sample_weight=np.repeat([0, 7.5], len(X)))
    assert fingerprint(weighted.get_state()) == fingerprint(small(name).fit(X, y).get_state())


@each_classifier
def test_balanced_classes_find_the_rare_one(name):
    y, truth = (np.arange(600) % 15 == 0).astype(int), np.arange(600) % 2
    X, test = overlapping(y, 0), overlapping(truth, 1)
    plain = small(name).fit(X, y).score(test, truth)
    model = small(name, class_weight="balanced").fit(X, y)
    assert model.score(test, truth) > max(0.65, plain + 0.05)
    wanted = model.predict_proba(test)
    for same in (
        small(name, class_weight={1: 14}).fit(X, y),
        small(name).fit(X, y, sample_weight=1 + 13 * y),
    ):
        np.testing.assert_allclose(same.predict_proba(test), wanted, atol=1e-9)


def test_the_sample_of_a_time_limit_does_not_tilt_the_classes(monkeypatch):
    monkeypatch.setattr(timing.Job, "most_cases", lambda *_: 400)  # 32 of the 50 rare ones
    y, truth = (np.arange(20_000) % 400 == 0).astype(int), np.arange(1000) % 2
    X, test = overlapping(y, 0), overlapping(truth, 1)
    balanced = small("quartet", class_weight="balanced", time_limit="1h").fit(X, y)
    assert balanced.score(test, truth) > 0.7
    plain = small("quartet", time_limit="1h").fit(X, y).predict_proba(test[truth == 0])
    assert plain[:, 1].mean() < 3 * y.mean()


def test_the_samples_of_the_trees_do_not_tilt_the_classes(monkeypatch):
    monkeypatch.setattr(planning, "_TREE_CASES", 500)  # with all 32 of the rare ones
    y = np.where(np.arange(8000) % 250 == 0, 2, np.arange(8000) % 2)
    model = small("quant", trees=80).fit(overlapping(y % 2, 0), y)
    found = model.predict_proba(overlapping(y[:1000] % 2, 1))[:, 2].mean()
    assert found == pytest.approx(32 / 8000, rel=0.6)


def test_a_class_of_no_weight_is_never_predicted():
    X, y = waves()
    assert not small("quartet", class_weight={1: 0}).fit(X, y).predict_proba(X)[:, 1].any()


def test_bad_weights_are_refused():
    with pytest.raises(tsckit.ParameterError, match="class_weight names '7'"):
        small("quant", class_weight={7: 2}).fit(*waves())
    with pytest.raises(tsckit.ParameterError, match="balanced"):
        tsckit.classifier("quartet:class_weight=even")
    with pytest.raises(tsckit.DataError, match="weight of zero"):
        small("quant", class_weight=dict.fromkeys(range(3), 0)).fit(*waves())


@each_classifier
def test_confidence_matches_accuracy(name):
    y, truth = np.arange(300) % 2, np.arange(1500) % 2
    proba = tsckit.classifier(name).fit(overlapping(y, 0), y).predict_proba(overlapping(truth, 1))
    assert proba.max(axis=1).mean() == pytest.approx(
        (proba.argmax(axis=1) == truth).mean(), abs=0.07
    )


@pytest.mark.parametrize(
    ("name", "in_chunks"), [*((name, False) for name in NAMES), ("hydra", True)]
)
def test_near_copies_in_a_group_do_not_breed_confidence(name, in_chunks, monkeypatch):
    monkeypatch.setattr(classifiers, "_MOST_EQUATIONS", 300 if in_chunks else 10_000)
    groups, truth = np.arange(480) // 6, np.arange(600) % 2
    y, test = groups % 2, overlapping(truth, 1)
    X = overlapping(np.arange(80) % 2, 0)[groups] + 0.05 * overlapping(y, 2)
    names = np.char.add("run ", groups.astype(str))
    grouped = small(name).fit(batch(X, y, groups=names)).predict_proba(test)
    accuracy = (grouped.argmax(axis=1) == truth).mean()
    assert grouped.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)
    assert log_loss(grouped, truth) < log_loss(small(name).fit(X, y).predict_proba(test), truth)


@pytest.mark.parametrize(
    "groups",
    [np.arange(60) % 3, np.zeros(60), np.array([None, "a", np.nan, 4] * 15, object)],
    ids=["one for each class", "one in all", "partly unknown"],
)
def test_few_or_unknown_groups_still_give_useful_probabilities(groups):
    test, truth = waves(seed=1)
    model = small("quartet").fit(batch(*waves(60), groups=groups))
    assert log_loss(model.predict_proba(test), truth) < 0.15


def test_the_member_that_errs_least_gains_the_vote():
    """Among many channels of noise, only the trees find the level of one."""
    y = np.arange(300) % 2
    X = np.random.default_rng(0).normal(size=(300, 30, 16))
    X[:, 7, 6:10] += 3 * y[:, None]
    assert small("quartet", size=0.3).fit(X, y).ensemble_.shares[3] > 0.6
    flawless = small("quartet", size=1).fit(*waves(noise=0.01)).ensemble_.shares
    assert flawless == pytest.approx([0.2, 0.2, 0.15, 0.45])
