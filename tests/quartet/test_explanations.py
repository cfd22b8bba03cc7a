"""Explanations of data in which the evidence was planted."""

import numpy as np
import pytest

import tsckit
from tests.quartet.cases import NAMES, small, waves

PLANTED = {
    "bump": 2.5 * np.hanning(16),
    "burst": 2 * np.sin(np.arange(16) * 2.0),
    "level": np.full(16, 1.5),
}


def planted(kind, cases, seed, anywhere=False):
    """Noise in three channels. Class 1 has a pattern in the second; also gives where it starts."""
    random, y = np.random.default_rng(seed), np.arange(cases) % 2
    X = 0.5 * random.normal(size=(cases, 3, 96))
    starts = random.integers(80, size=cases) if anywhere else np.full(cases, 56)
    for case in np.flatnonzero(y):
        X[case, 1, starts[case] : starts[case] + 16] += PLANTED[kind]
    return X, y, starts


def evidence_near_and_far(model, kind, anywhere):
    """For two new cases with the pattern: the evidence around it, and the sizes of the rest."""
    X, y, _ = planted(kind, 80, 0, anywhere)
    test, _, starts = planted(kind, 4, 1, anywhere)
    model.fit(X, y)
    for case in (1, 3):
        found = model.explain(test, case)
        assert found.prediction == 1
        assert found.votes[1] == model.predict_proba(test)[case, 1]
        near = np.zeros((3, 96), bool)
        near[1, max(0, starts[case] - 4) : starts[case] + 20] = True
        yield found.evidence[near], abs(found.evidence[~near])


@pytest.mark.parametrize("anywhere", [False, True])
@pytest.mark.parametrize("kind", PLANTED)
def test_quartet_finds_the_planted_stretch(kind, anywhere):
    for near, far in evidence_near_and_far(small("quartet", size=0.3), kind, anywhere):
        assert near.max() > 0.8
        assert far.max() < 0.5


@pytest.mark.parametrize("name", NAMES[1:])
def test_the_others_find_it_strongest(name):
    """A lone member may really be swayed by a stretch of noise as well."""
    for near, far in evidence_near_and_far(small(name), "burst", anywhere=False):
        assert near.max() > far.max()
        assert near.mean() > 4 * far.mean()


def test_evidence_that_is_repeated_counts_in_both_places():
    X, y, _ = planted("bump", 80, 0)
    X[:, 2] = X[:, 1, ::-1]
    evidence = small("quartet", size=0.3).fit(X[2:], y[2:]).explain(X, 1).evidence
    assert min(evidence[1, 56:72].max(), evidence[2, 24:40].max()) > 0.5 > abs(evidence[0]).max()


@pytest.mark.parametrize("shape", [(1, 3), (600, 16)], ids=str)
def test_the_picture_of_short_or_wide_cases(shape, tmp_path):
    X, y = waves(12, *shape)
    found = small("hydra", groups=1).fit(X, y).explain(X, 2)
    assert (found.series == X[2]).all()
    assert abs(found.evidence).max() <= 1
    found.save(tmp_path / "why.svg")
    assert f"predicted {found.prediction}" in (tmp_path / "why.svg").read_text()


@pytest.mark.parametrize("case", [45, -1, 1.5, "3", None, True])
def test_a_case_that_is_not_there(case):
    with pytest.raises(tsckit.ParameterError, match=f"no case {case!r}: the data has 0 to 44"):
        small("quant").fit(*waves()).explain(waves()[0], case)
