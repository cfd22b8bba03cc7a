"""BOSS and RBOSS through `tsc`, with the plugins that read files and evaluate."""

import csv
import json
import signal
import subprocess
import time

import numpy as np
import pytest

import tsckit
from tests.support import TSC, tsc, tsc_error


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("boss") / "cbf.tsc"
    tsc("fit", "rboss", "--data", "cbf:n=30", "-o", path)
    return path


def test_both_are_evaluated_on_files(tmp_path):
    for seed, name in enumerate(["train.ts", "test.ts"]):
        tsc("export", f"cbf:n=30,seed={seed}", "-o", tmp_path / name)
    options = ["--data", "train.ts", "--test", "test.ts", "--json"]
    lines = tsc("evaluate", "boss", "rboss:time_limit=5s", *options, cwd=tmp_path).splitlines()
    assert [json.loads(line)["metrics"]["accuracy"] > 0.9 for line in lines] == [True, True]


def test_each_fold_has_its_own_checkpoint_and_estimate(tmp_path):
    spec = "rboss:checkpoint_path=fit.ckpt,train_estimate_path=train.csv"
    tsc("evaluate", spec, "--data", "cbf:n=30", "--using", "resample:n=3", cwd=tmp_path)
    assert (len(list(tmp_path.glob("fit*ckpt"))), len(list(tmp_path.glob("train*csv")))) == (3, 3)


def test_describe_lists_the_members(model):
    assert "50 members, each with the bags of 21 of 30 training cases" in tsc("describe", model)


def test_estimate(model):
    found = json.loads(tsc("estimate", "rboss", "--data", "cbf:n=30", "--json"))
    assert list(found) == ["peak_bytes", "model_bytes", "seconds"]
    assert found["model_bytes"] == pytest.approx(model.stat().st_size, rel=0.2)
    assert "peak memory" in tsc("estimate", "boss", "--data", "cbf")
    assert "nb cannot estimate" in tsc_error("estimate", "nb", "--data", "cbf")
    assert "smallest" in tsc_error("estimate", "rboss:memory_limit=1MB", "--data", "cbf")


def test_explain_agrees_with_predict(model, tmp_path):
    data = ["--data", "cbf:n=9,seed=4"]
    case = list(csv.DictReader(tsc("predict", model, *data).splitlines()))[7]
    said = tsc("explain", model, *data, "--case", case["id"], "-o", tmp_path / "why.svg")
    claim = f"Case {case['id']}: predicted {case['prediction']},"
    assert claim in said
    assert claim in (tmp_path / "why.svg").read_text()
    assert "no case with the id" in tsc_error("explain", model, *data, "--case", "x", "-o", "a.png")


def test_ctrl_c_keeps_the_checkpoint_and_the_same_command_finishes(tmp_path):
    data = "cbf:n=1500,length=200"
    command = ["fit", "rboss:checkpoint_path=fit.ckpt", "--data", data, "-o", "model"]
    with subprocess.Popen([*TSC, *command], cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while not (tmp_path / "fit.ckpt").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait()) == (b"Interrupted.", 130)
    assert [path.name for path in tmp_path.iterdir()] == ["fit.ckpt"]
    tsc(*command, cwd=tmp_path)
    assert tsckit.load(tmp_path / "model").members_ == tsckit.fit("rboss", data).members_


@pytest.mark.parametrize("classifier", ["boss", "rboss"])
@pytest.mark.parametrize(("name", "least"), [("BasicMotions", 0.95), ("JapaneseVowels", 0.3)])
def test_multivariate_sets_of_the_archive(shared_data, classifier, name, least):
    train, test = (
        tsckit.source(shared_data / "ucr" / name / f"{name}_{split}.ts").read()
        for split in ("TRAIN", "TEST")
    )
    model = tsckit.classifier(classifier).fit(train)
    assert np.mean(model.predict(test) == test.labels) >= least
