import xml.etree.ElementTree as ET

import numpy as np
import pytest

import tsckit
from tests.boss.cases import planted, waves
from tsckit import explain
from tsckit_boss import BOSS, RBOSS

TRAIN = planted(40, 200, np.arange(5, 175, 9), seed=0)


@pytest.fixture(scope="module", params=[BOSS, RBOSS])
def model(request):
    return request.param().fit(*TRAIN)


@pytest.mark.parametrize("place", [3, 40, 90, 130, 172])
def test_the_evidence_finds_a_planted_pattern(model, place):
    found = model.explain(planted(2, 200, [place], seed=place)[0], 1)
    inside = np.isin(np.arange(200), np.arange(place, place + 24))
    evidence = found.evidence[0]
    assert found.prediction == 1
    assert inside[evidence.argmax()]
    assert evidence[inside].mean() > 3 * abs(evidence[~inside]).mean()


def test_the_vote_and_the_neighbours_are_those_of_the_prediction():
    (X, y), test = waves(noise=2), waves(seed=1, noise=2)[0]
    model = RBOSS().fit(X, np.array(["a", "b", "c"])[y])
    found = model.explain(test, 4)
    assert (found.id, found.prediction) == (4, model.predict(test)[4])
    assert [found.votes[label] for label in "abc"] == model.predict_proba(test)[4].tolist()
    for label, share in found.votes.items():
        assert sum(n.share for n in found.neighbours if n.label == label) == pytest.approx(share)
    assert all((n.series == X[n.id]).all() and n.label == "abc"[y[n.id]] for n in found.neighbours)


def test_the_evidence_lies_in_the_telling_channel():
    X = np.random.default_rng(1).normal(size=(40, 6, 200))
    X[:, 4] = TRAIN[0]
    found = RBOSS().fit(X[2:], TRAIN[1][2:]).explain(X, 1)
    assert found.evidence.max(axis=1).argmax() == 4


def test_pictures_keep_labels_as_text(tmp_path):
    names = np.array([r"$\broken{$", "<b>&_x"])
    model = RBOSS(ensemble_size=20).fit(TRAIN[0], names[TRAIN[1]])
    explain(model, TRAIN, tmp_path / "why.svg", case=1).save(tmp_path / "why.PNG")
    assert set(names) <= set(ET.parse(tmp_path / "why.svg").getroot().itertext())
    assert (tmp_path / "why.PNG").read_bytes().startswith(b"\x89PNG")


def test_mistakes_are_named(model, tmp_path):
    with pytest.raises(tsckit.ParameterError, match=r"\.png or \.svg"):
        explain(model, TRAIN, tmp_path / "why.txt")
    with pytest.raises(tsckit.ParameterError, match="no case with the id 40"):
        explain(model, TRAIN, case=40)
    with pytest.raises(tsckit.ParameterError, match="no case 40"):
        model.explain(TRAIN[0], 40)
