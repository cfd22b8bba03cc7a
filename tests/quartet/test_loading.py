"""Saved models give their old answers everywhere, and altered ones are refused or harmless."""

import collections
import copy
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import tsckit
from tests.quartet.cases import NAMES, small, waves
from tsckit.toolkit import model_from_state, model_to_state

SAVED = Path(__file__).resolve().parents[1] / "saved" / "quartet"
ODD_VALUES = [None, -1, 0, 1.5, 2**40, True, "series", "difference", "four views", "head", [], {}]
ODD_INTEGERS = [-(2**31), -2, -1, 0, 1, 2, 3, 19, 20, 21, 2**16, 2**31 - 1]


@pytest.mark.parametrize("level", ["baseline", "avx2", "avx512"])
@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_gives_the_answers_that_it_gave(name, level, monkeypatch):
    monkeypatch.setenv("TSCKIT_CPU", level)
    then, model = (
        json.loads((SAVED / "answers.json").read_text()),
        tsckit.load(SAVED / f"{name}.tsc"),
    )
    assert model.spec == then[name]["spec"]
    assert model.predict(then["cases"]).tolist() == then[name]["predictions"]
    np.testing.assert_allclose(
        model.predict_proba(then["cases"]), then[name]["probabilities"], 1e-9
    )


def places(tree):
    """Each container in the state, with one of its keys."""
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def altered_array(array, random):
    match random.integers(8):
        case 0:
            return np.delete(array, -1, axis=random.integers(array.ndim))
        case 1:
            return np.repeat(array, 2, axis=random.integers(array.ndim))
        case 2:
            return array.astype(random.choice(["i4", "i8", "f4", "f8", "u1"]))
        case 3:
            return random.choice([array.ravel()[:0].copy, array.T.copy, array[::-1].copy])()
    odd = ODD_INTEGERS if array.dtype.kind == "i" else [np.nan, np.inf, -1, 0, 3e38]
    array.flat[random.integers(array.size)] = random.choice(odd)
    return array


def altered(saved, random):
    """A copy with one of the classifier's own values changed or removed."""
    state = copy.deepcopy(saved)
    choices = list(places(state["state"]))
    holder, key = choices[random.integers(len(choices))]
    if random.random() < 0.05:
        del holder[key]
    elif isinstance(holder[key], np.ndarray) and holder[key].size and random.random() < 0.9:
        holder[key] = altered_array(holder[key], random)
    else:
        holder[key] = ODD_VALUES[random.integers(len(ODD_VALUES))]
    return state


def outcome(state, X):
    """What becomes of a state that has passed the checksum. Any other error is a fault."""
    try:
        model = model_from_state(state, "altered.tsc")
    except tsckit.TsckitError:
        return "refused"
    try:
        totals = model.predict_proba(X).sum(), model.predict_proba(X[:1]).sum()
    except tsckit.TsckitError:  # as when huge numbers overflow, and the core refuses the answer
        return "no answer"
    assert totals == pytest.approx((len(X), 1))
    assert "vote" in model.describe()
    return "answered"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["quartet", "minirocket", "quant"])
def test_an_altered_model_is_refused_or_harmless(name):
    saved = model_to_state(tsckit.load(SAVED / f"{name}.tsc"))
    X, random, outcomes = waves(7, 2, 20)[0], np.random.default_rng(0), collections.Counter()
    for _ in range(700):
        state = altered(saved, random)
        tracemalloc.start()
        try:
            outcomes[outcome(state, X)] += 1
            assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
        finally:
            tracemalloc.stop()
    assert outcomes["refused"] > 300
    assert outcomes["answered"] > 30 > outcomes["no answer"]


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_head_or_a_forest_holds_no_training_series(name, tmp_path):
    sizes = []
    for cases in (30, 600):
        tsckit.save(small(name).fit(*waves(cases, noise=0.01)), tmp_path / "model")
        sizes.append((tmp_path / "model").stat().st_size)
    assert sizes[1] - sizes[0] < 570 * 40 / 4
