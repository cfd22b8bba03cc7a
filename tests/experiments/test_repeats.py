"""Seeds are repeats, sweeps keep their shape, and any curve is drawn."""

import statistics

import numpy as np
import pytest

import tsckit
from tsckit import Result, param
from tsckit.results import ResultsFolder
from tsckit_experiments import compare, export_tsml, run
from tsckit_experiments.reporting import curve_specs, sweep_specs, tables
from tsckit_experiments.reporting.ranked_table import RankedTable


@tsckit.define
class Guess(tsckit.Classifier):
    random_state: int | None = param(None, "The seed.", tsckit.rules.seed)
    unused: int = param(0, "It has no effect.")

    def _fit(self, data):
        pass

    def _predict_proba(self, data):
        chance = np.random.default_rng(self.random_state)
        return chance.dirichlet(np.ones(len(self.classes_)), len(data))


def ranked(folder):
    return RankedTable(compare(folder)[0], "accuracy", 0.05)


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    out = tmp_path_factory.mktemp("streams")
    sweep = {"features": [2, 5], "instance_seed": [1, 2, 3], "classes": [2, 3, 4]}
    data = {"spec": "rbf:300", "name": "RBF", "sweep": sweep}
    run({"classifiers": ["nb", "ht:grace_period=999,leaf=nb"], "data": [data]}, out, jobs=1)
    return out


def direct():
    return [tsckit.evaluate("nb", f"rbf:300,features=5,classes=3,instance_seed={n}") for n in "123"]


def test_seeds_of_a_source_are_repeats_in_tables_and_tests(streams):
    table = ranked(streams)
    name, each = "RBF, features=5, classes=3", [it.metrics["accuracy"] for it in direct()]
    assert len(table.table.data_sets) == 6
    assert sum(table.tests[0][2:5]) == 6
    [entry] = [row[1] for row in tables.scores_table(table).rows if row[0].text == name]
    assert (entry.text, entry.aside) == (f"{np.mean(each):.4f}", f"± {statistics.stdev(each):.4f}")
    pairing = table.comparison.pairings["nb", name]
    assert pairing.confusion.sum() == sum(it.confusion.sum() for it in direct())
    assert pairing.confusion.trace() == sum(it.confusion.trace() for it in direct())


def test_curves_are_means_with_bands_in_the_sweeps_grid(streams):
    spec = next(curve_specs.curves(compare(streams)[0]))
    titles = [f"features={f}, classes={c}" for f in (2, 5) for c in (2, 3, 4)]
    assert ([title for title, *_ in spec.content["panels"]], spec.content["columns"]) == (titles, 3)
    line = spec.content["panels"][4][1]["nb"]
    each = np.array([it.curves["cumulative_accuracy"] for it in direct()])
    assert line.y == pytest.approx(each.mean(axis=0))
    assert line.spread == pytest.approx(each.std(axis=0, ddof=1))


def test_a_score_is_drawn_against_each_swept_parameter(streams):
    features, classes = sweep_specs.score_against_parameters(ranked(streams))
    assert (features.title, classes.content["values"]) == ("Accuracy against features", [*"234"])
    each = [it.metrics["accuracy"] for it in direct()]
    point = pytest.approx((np.mean(each), statistics.stdev(each)))
    assert dict(features.content["panels"])["classes=3"]["nb"][1] == point
    assert dict(classes.content["panels"])["features=5"]["nb"][1] == point


def test_seeds_of_a_classifier_are_repeats_beside_one_that_has_none(tmp_path):
    guess = {"spec": Guess(), "name": "G", "sweep": {"random_state": [1, 2, 3], "unused": [1, 2]}}
    plan = {"classifiers": ["nb", guess], "data": ["cbf:9", "cbf:9,seed=1"], "evaluator": "holdout"}
    run(plan, tmp_path, jobs=1)
    table = compare(tmp_path)[0].table()
    assert table[:2] == (["nb", "G, unused=1", "G, unused=2"], ["cbf:9"])
    each = [
        tsckit.evaluate(Guess(random_state=seed), data, using="holdout").metrics["accuracy"]
        for seed in (1, 2, 3)
        for data in plan["data"]
    ]
    assert table.means[0, 1] == pytest.approx(np.mean(each))
    [spec] = sweep_specs.score_against_parameters(ranked(tmp_path))
    assert spec.content["panels"][0][1]["G"][0][0] == pytest.approx(np.mean(each))
    assert len(set(export_tsml(tmp_path, tmp_path / "tsml"))) == 14

    folder = ResultsFolder(tmp_path)
    for slot in folder.slots():
        if slot.classifier == "G, random_state=2, unused=1":
            folder.cell_path(slot.key).unlink()
    [comparison] = compare(tmp_path)
    assert comparison.pairings["G, unused=1", "cbf:9"].n_done == 4
    assert comparison.table().classifiers == ["nb", "G, unused=2"]


def test_classifiers_on_other_seeds_of_the_data_are_not_compared(tmp_path):
    for model, seeds in (("nb", (1, 2)), ("ht", (1, 3))):
        for seed in seeds:
            tsckit.evaluate(model, f"cbf:seed={seed},n=9", out=tmp_path)
    [comparison] = compare(tmp_path)
    assert (len(comparison.data_sets), comparison.table().data_sets) == (1, [])


@tsckit.define
class Tracing(tsckit.Evaluator):
    def _evaluate(self, classifiers, data, test, sink):
        curves = {"regret": np.array([3.0, 2.0, 1.0])}
        scores = {"accuracy": 1.0}
        return [Result(it.spec, data.title, "t", 1, scores, curves=curves) for it in classifiers]


def test_an_evaluators_own_curves_are_drawn_and_equal_ones_named(tmp_path):
    tsckit.evaluate(["nb", "ht"], "cbf:9", using=Tracing(), out=tmp_path)
    [spec] = curve_specs.curves(compare(tmp_path)[0])
    assert (spec.title, spec.caption) == ("Regret", "The lines of nb and ht are equal.")
    assert spec.content["panels"][0][1]["ht"].y.tolist() == [3, 2, 1]
