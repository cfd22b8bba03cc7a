import subprocess
import sys
import time

import numpy as np
import pytest

import tsckit
from tests.boss.cases import waves
from tsckit.storage.container import read_state, write_state
from tsckit_boss import RBOSS
from tsckit_boss.search.checkpoint import KIND

FIT = """
import sys, numpy as np, tsckit
data = np.load("data.npz")
tsckit.save(tsckit.classifier(sys.argv[1]).fit(data["X"], data["y"]), "model")
"""


def scored(path):
    return len(read_state(path, KIND)["scored"]) if path.exists() else 0


@pytest.mark.parametrize("guided", [True, False])
def test_a_fit_killed_again_and_again_ends_with_the_same_model(tmp_path, guided):
    X, y = waves(1200, 400, noise=3)
    np.savez(tmp_path / "data.npz", X=X, y=y)
    path, spec = tmp_path / "fit.ckpt", f"rboss:guided_selection={guided}"

    def command(n_jobs):
        return [sys.executable, "-c", FIT, f"{spec},n_jobs={n_jobs},checkpoint_path=fit.ckpt"]

    reached = []
    for n_jobs in (1, 2, 1):
        before = scored(path)
        with subprocess.Popen(command(n_jobs), cwd=tmp_path) as process:
            while scored(path) <= before and process.poll() is None:
                time.sleep(0.005)
            process.kill()
        reached.append(scored(path))
    # On a busy machine a later run may finish before it is killed.
    assert 0 < reached[0] < 250
    assert reached == sorted(reached)
    done = subprocess.run(command(2), cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "resuming" in done.stderr
    resumed, unbroken = tsckit.load(tmp_path / "model"), tsckit.classifier(spec).fit(X, y)
    assert resumed.members_ == unbroken.members_
    assert resumed.predict_proba(X[:9]).tolist() == unbroken.predict_proba(X[:9]).tolist()


@pytest.fixture
def path(tmp_path):
    RBOSS(checkpoint_path=tmp_path / "fit.ckpt").fit(*waves())
    return tmp_path / "fit.ckpt"


def assert_refused(path, message, X=None, **settings):
    before = path.read_bytes()
    with pytest.raises(tsckit.StateError, match=message):
        RBOSS(checkpoint_path=path, **settings).fit(waves()[0] if X is None else X, waves()[1])
    assert path.read_bytes() == before


def test_scores_are_taken_from_the_file_and_not_worked_out_again(path):
    state = read_state(path, KIND)
    state["scored"][:, 5] = 21
    write_state(path, KIND, state)
    assert {m.correct for m in RBOSS(checkpoint_path=path).fit(*waves()).members_} == {21}


def test_other_data_is_refused(path):
    X = waves()[0]
    X[17, 0, 33] += 1e-12
    assert_refused(path, "other data", X)


@pytest.mark.parametrize("setting", [{"random_state": 5}, {"ensemble_size": 9}, {"time_limit": 9}])
def test_other_settings_are_refused_by_name(path, setting):
    assert_refused(path, f"other settings: {next(iter(setting))} was", **setting)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-50], lambda b: b[:900] + b"?" + b[901:], lambda b: b"", lambda b: b"a,b"],
)
def test_a_damaged_file_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    assert_refused(path, "damaged|not a tsckit")


def test_an_altered_file_is_refused(path):
    write_state(path, KIND, read_state(path, KIND) | {"sample": 31})
    assert_refused(path, "damaged")


def test_a_fit_without_a_seed_resumes_with_the_one_it_drew(tmp_path):
    model = RBOSS(checkpoint_path=tmp_path / "fit.ckpt", random_state=None)
    assert model.fit(*waves()).members_ == model.clone().fit(*waves()).members_


def test_time_spent_before_counts_against_the_contract(tmp_path):
    path = tmp_path / "fit.ckpt"
    RBOSS(checkpoint_path=path, time_limit="1h").fit(*waves())
    state = read_state(path, KIND)
    write_state(path, KIND, state | {"seconds": 3600.0, "scored": state["scored"][:7]})
    assert len(RBOSS(checkpoint_path=path, time_limit="60min").fit(*waves()).members_) == 7
