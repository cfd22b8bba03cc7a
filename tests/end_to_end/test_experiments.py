"""The examples, the saved results folder, and agreement with aeon, tsml-eval and a browser."""

import csv
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import tsckit
from tests.support import tsc
from tsckit.results import ResultsFolder
from tsckit_experiments import compare, export_tsml, report, run
from tsckit_experiments.reporting import ranking, tables

ROOT = Path(__file__).resolve().parents[2]
SAVED = ROOT / "tests" / "saved" / "v1" / "results"


def test_the_streams_example_gives_the_four_figures(tmp_path):
    tsc("run", ROOT / "examples" / "streams.toml", "--out", tmp_path)
    tsc("report", tmp_path)
    for curve in ("cumulative-accuracy", "accuracy-per-chunk"):
        for swept, values in (("features", (2, 100)), ("classes", (2, 20))):
            [stem] = (tmp_path / "figures").glob(f"{curve}-by-{swept}-prequential-*.png")
            assert stem.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
            texts = re.findall(r">([^<]+)</text>", stem.with_suffix(".svg").read_text())
            assert {"Hoeffding tree", "Naive Bayes", *(f"{swept}={n}" for n in values)} <= {*texts}
    pairing = compare(tmp_path)[0].pairings["Hoeffding tree", "RBF with 2 classes, features=20"]
    direct = tsckit.evaluate("ht", "rbf:n=10000,features=20")
    assert pairing.runs[0]["chunk_accuracy"].tolist() == direct.curves["chunk_accuracy"].tolist()
    assert len(pairing.runs[0]["rows"]) == 100


def test_the_series_example_runs_without_mcnn(tmp_path):
    without = os.environ | {"TSCKIT_PLUGINS": "boss,evaluators,experiments,generators"}
    tsc("run", ROOT / "examples" / "series.toml", "--out", tmp_path, env=without)
    table = compare(tmp_path)[0].table()
    assert (table.classifiers, len(table.data_sets)) == (["BOSS", "RBOSS"], 8)
    assert (table.means.mean(axis=0) > 0.7).all()


def test_the_series_example_runs_mcnn_if_it_is_installed(tmp_path):
    pytest.importorskip("tsckit_mcnn")
    text = (ROOT / "examples" / "series.toml").read_text()
    smaller = re.sub(r"sweep = .*", "sweep = { length = [32] }", text).replace("n=3", "n=1")
    (tmp_path / "plan.toml").write_text(smaller)
    assert run(tmp_path / "plan.toml", tmp_path / "out").n_computed == 3
    assert compare(tmp_path / "out")[0].pairings["MCNN", "CBF, length=32"].mean("accuracy") > 0.5


def test_format_version_1_opens_and_gives_the_same_answers(tmp_path):
    folder = ResultsFolder(shutil.copytree(SAVED, tmp_path / "results"))
    for slot in folder.slots():
        cell, made = folder.cell(slot.key, verify_predictions=True), []
        parts = [cell.classifier, cell.data["train"], cell.evaluator]
        builders = [tsckit.classifier, tsckit.source, tsckit.evaluator]
        model, data, using = (
            b(p["name"], **p["params"]) for b, p in zip(builders, parts, strict=True)
        )
        again = tsckit.evaluate(model, data, using=using, sink=made.append)
        assert cell.result.metrics == pytest.approx(again.metrics, nan_ok=True)
        for kept, fresh in zip(cell.predictions(), made, strict=True):
            assert kept.predicted.tolist() == fresh.predicted.tolist()
            assert kept.ids.tolist() == fresh.ids.tolist()
    report(folder.path, confusion=0)
    kept, fresh = (
        list(csv.DictReader((path / "results.csv").read_text().splitlines()))
        for path in (SAVED, folder.path)
    )
    assert len(kept) == 6
    assert fresh == kept


def test_ranks_tests_and_cliques_agree_with_aeons():
    visualisation = pytest.importorskip("aeon.visualisation")
    from aeon.benchmarking.stats import wilcoxon_test

    # Three tiers far apart, with no real difference inside each, so any correction agrees.
    noise = np.random.default_rng(0).normal(0, 0.01, (15, 6))
    scores = np.array([0.9, 0.9, 0.7, 0.7, 0.7, 0.5]) + np.concatenate([noise, -noise * 1.01])
    scores = scores[:, np.argsort(ranking.mean_ranks(scores), kind="stable")]
    ranks, tests, names = ranking.mean_ranks(scores), ranking.pair_tests(scores), list("abcdef")
    one_sided = wilcoxon_test(scores, names), wilcoxon_test(scores, names, lower_better=True)
    for test in tests:
        smaller = min(p[test.first, test.second] for p in one_sided)
        assert test.p == pytest.approx(min(1, 2 * smaller))
    _, axes = visualisation.plot_critical_difference(scores, names)
    assert {f"{rank:.4f}" for rank in ranks} <= {text.get_text() for text in axes.texts}
    thickest = max(line.get_linewidth() for line in axes.lines)
    bars = [sorted(line.get_xdata()) for line in axes.lines if line.get_linewidth() == thickest]
    # Each classifier has an elbow of three points, which starts at its rank; they go best first.
    places = [line.get_xdata()[0] for line in axes.lines if len(line.get_xdata()) == 3]
    joined = [[i for i, x in enumerate(places) if left <= x <= right] for left, right in bars]
    theirs = [(members[0], members[-1]) for members in joined]
    assert ranking.cliques(tests, 6, 0.05) == theirs == [(0, 1), (2, 4)]


def test_tsml_eval_loads_the_export(tmp_path):
    storage = pytest.importorskip("tsml_eval.evaluation.storage")
    data = [{"spec": "cbf:n=21,length=24", "name": "CBF"}]
    run({"classifiers": ["boss", "nb"], "data": data, "evaluator": "resample:2"}, tmp_path, jobs=1)
    export_tsml(tmp_path, tmp_path / "tsml")
    observations = list(compare(tmp_path)[0].observations())
    assert len(observations) == 4
    for classifier, _, resample, seen in observations:
        path = tmp_path / f"tsml/{classifier}/Predictions/CBF/testResample{resample}.csv"
        loaded = storage.load_classifier_results(str(path), verify_values=True)
        assert (loaded.estimator_name, loaded.dataset_name) == (classifier, "CBF")
        assert loaded.description.startswith("PREDICTIONS,")
        assert (loaded.resample_id, loaded.n_cases) == (resample, 21)
        assert loaded.accuracy == pytest.approx(seen.scores["accuracy"])
        assert loaded.balanced_accuracy == pytest.approx(seen.scores["balanced_accuracy"])
        assert loaded.log_loss == pytest.approx(seen.scores["log_loss"])


def test_tsml_eval_loads_a_test_set_that_lacks_a_class_as_advised(tmp_path, caplog):
    storage = pytest.importorskip("tsml_eval.evaluation.storage")
    X, y = np.arange(12.0)[:, None], np.repeat(["a", "b", "c"], 4)
    tsckit.evaluate("nb", (X, y), (X[:8], y[:8]), out=tmp_path)
    [path] = export_tsml(tmp_path, tmp_path / "tsml")
    assert "no test case has the class 'c'. It loads with calculate_stats=False" in caplog.text
    with pytest.raises(ValueError, match="classes"):
        storage.load_classifier_results(str(path))
    loaded = storage.load_classifier_results(str(path), calculate_stats=False, verify_values=False)
    assert loaded.probabilities.shape == (8, 3)


def test_a_train_estimate_names_its_data_set(tmp_path):
    data, path = tmp_path / "Shapes_TRAIN.ts", tmp_path / "estimate.csv"
    tsc("export", "cbf:n=12,length=16", "-o", data)
    model = tsckit.classifier("boss", train_estimate_path=path)
    tsckit.fit(model, data)
    tsckit.evaluate(model, data, using="cv:2")
    for written in (path, tmp_path / "estimate.fold1.csv"):
        fields = written.read_text().split(",")
        assert (fields[0], fields[2], fields[5]) == ("Shapes", "TRAIN", "PREDICTIONS")


def test_settings_show_a_bridged_classifiers_parameters_and_seeds(tmp_path):
    pytest.importorskip("sklearn")
    specs = [f"sklearn:DecisionTreeClassifier,max_depth=3,random_state={seed}" for seed in (4, 7)]
    tsckit.evaluate(specs, "rbf:60", using="holdout", out=tmp_path)
    [[_, settings, _]] = tables.settings_table(compare(tmp_path)[0]).rows
    assert re.fullmatch(
        r"sklearn:DecisionTreeClassifier with .*max_depth=3.*; seeds 4, 7", settings.text
    )


def test_objects_that_differ_only_in_their_seeds_are_repeats(tmp_path):
    pytest.importorskip("sklearn")
    synth = pytest.importorskip("river.datasets.synth")
    from sklearn import pipeline, preprocessing, tree

    def scaled(function, seed):
        model = tree.DecisionTreeClassifier(random_state=seed)
        return pipeline.make_pipeline(preprocessing.FunctionTransformer(function), model)

    models = [
        tree.DecisionTreeClassifier(max_depth=d, random_state=s) for d in (1, 2) for s in (1, 2)
    ]
    models += [scaled(abs, 1), scaled(abs, 2), scaled(lambda X: X, 1), scaled(lambda X: X * 0, 2)]
    for seed in (1, 2):
        data = tsckit.source(synth.SEA(seed=seed), n=60)
        tsckit.evaluate(models, data, using="holdout", out=tmp_path)
    [comparison] = compare(tmp_path)
    assert [it.n_done for it in comparison.pairings.values()] == [4, 4, 4, 2, 2]
    assert comparison.classifiers[0] == "sklearn:DecisionTreeClassifier(max_depth=1)"
    assert comparison.data_sets == ["river:SEA(),n=60"]
