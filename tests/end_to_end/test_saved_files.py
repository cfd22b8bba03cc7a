"""Files written by earlier releases open and give the answers that they gave then.

Never rewrite tests/saved/: a new format version gets a folder of its own.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import tsckit
from tests.support import tsc
from tsckit.results import ResultsFolder

VERSIONS = sorted((Path(__file__).resolve().parents[1] / "saved").glob("v*"))
MODELS = ["boss", "rboss", "ht", "nb", "mcnn"]


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def answers(request, tmp_path, monkeypatch):
    """What that version answered. The working folder is a copy of its files."""
    shutil.copytree(request.param, tmp_path / "saved")
    monkeypatch.chdir(tmp_path / "saved")
    return json.loads(Path("answers.json").read_text())


@pytest.mark.parametrize("name", MODELS)
def test_a_model(answers, name):
    model, then = tsckit.load(f"{name}.tsc"), answers[name]
    cases = tsckit.source(then["data"]).expecting(model.schema_).read().take(slice(12))
    assert model.spec == then["spec"]
    assert model.predict(cases).tolist() == then["predictions"]
    np.testing.assert_allclose(model.predict_proba(cases), then["probabilities"], atol=1e-5)


def test_a_saved_tree_carries_on_learning(answers):
    tree = tsckit.load("ht.tsc")
    rows = tsckit.source("stream.csv").read()
    assert (tree.test_then_train(rows) == rows.labels).sum() == answers["ht"]["right_next"]


@pytest.mark.parametrize("name", ["hat", "arf"])
def test_an_adaptive_learner_saved_during_a_drift_carries_on(name):
    folder = VERSIONS[0].with_name("drift")
    model = tsckit.load(folder / f"{name}.tsc")
    then = json.loads((folder / "answers.json").read_text())[name]
    later = tsckit.source(then["data"]).read().take(slice(then["learnt"], None))
    assert model.spec == then["spec"]
    np.testing.assert_allclose(model.predict_proba(later)[:12], then["probabilities"], atol=1e-5)
    assert (model.test_then_train_codes(later) == later.y).sum() == then["right_next"]
    assert model.drift_rows().tolist() == then["drift_rows"]


def test_a_checkpoint_of_rboss(answers, caplog):
    model = tsckit.fit(answers["rboss"]["spec"] + ",checkpoint_path=rboss.ckpt", "series.ts")
    assert "resuming from rboss.ckpt, after 12 candidates" in caplog.text
    saved = tsckit.load("rboss.tsc").members_
    assert [(m.recipe, m.correct) for m in model.members_] == [(m.recipe, m.correct) for m in saved]


def test_a_checkpoint_of_prequential(answers, caplog):
    using = "prequential:checkpoint_path=prequential.ckpt"
    results = tsckit.evaluate(["ht:grace_period=50,tau=0.3", "nb"], "rbf:n=3000", using=using)
    assert "resuming after row 2,000" in caplog.text
    assert [result.metrics for result in results] == list(
        map(pytest.approx, answers["prequential"])
    )


@pytest.fixture
def recordings(tmp_path, monkeypatch):
    """The scores of a grouped and of a delayed evaluation. The working folder has their files."""
    shutil.copytree(VERSIONS[0].with_name("recordings"), tmp_path / "saved")
    monkeypatch.chdir(tmp_path / "saved")
    return json.loads(Path("answers.json").read_text())


def test_a_model_of_windows(recordings):
    tsckit.predict("windows.tsc", "raw.csv", "now.csv", proba=True)
    then, now = (np.loadtxt(name, str, delimiter=",") for name in ("predictions.csv", "now.csv"))
    assert now[:, :5].tolist() == then[:, :5].tolist()
    np.testing.assert_allclose(now[1:, 5:].astype(float), then[1:, 5:].astype(float), atol=1e-5)


def test_results_by_group_and_with_drifts(recordings):
    folder = ResultsFolder("results")
    results = [folder.cell(slot.key).result.to_json() for slot in folder.slots()]
    assert [{key: result[key] for key in recordings[0]} for result in results] == recordings
    tsc("report", "results")


def test_a_checkpoint_with_labels_still_to_come(recordings, caplog):
    then = recordings[1:]
    using = "prequential:delay=20,checkpoint_path=delayed.ckpt"
    results = tsckit.evaluate([item["classifier"] for item in then], then[0]["data"], using=using)
    assert "resuming after row 2,000" in caplog.text
    for result, item in zip(results, then, strict=True):
        assert result.metrics == pytest.approx(item["metrics"])
        assert result.drifts.tolist() == item["drifts"]
