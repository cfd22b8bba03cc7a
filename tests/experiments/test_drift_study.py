"""A plan's `seeds`, and the figures of drifts, size and speed."""

import numpy as np
import pytest

import tsckit
from tsckit.results import ResultsFolder
from tsckit_experiments import compare, report, run
from tsckit_experiments.plans.loading import load_plan
from tsckit_experiments.reporting import curve_specs

JOIN = "join:before=(sea:seed={}),after=(sea:function=3,seed={}),position=3001,width=400,seed={}"


@tsckit.define
class Watcher(tsckit.OnlineClassifier):
    """Finds a drift at every row whose first feature is above 9.99."""

    def _start(self):
        self.learnt_, self.found_ = 0, np.empty(0, np.int64)

    def _learn(self, data):
        values = data.X[data.y >= 0, 0]
        self.found_ = np.append(self.found_, self.learnt_ + np.flatnonzero(values > 9.99))
        self.learnt_ += len(values)

    def _test_then_train(self, data):
        self._learn(data)
        return np.zeros(len(data), int)

    def _predict_proba(self, data):
        return np.eye(len(self.classes_))[[0] * len(data)]

    def model_bytes(self):
        return self.learnt_

    def drift_rows(self, start=0):
        return self.found_[self.found_ >= start]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    data = {"spec": JOIN.format(1, 2, 3) + ",n=5000", "name": "SEA", "seeds": 3}
    run({"classifiers": ["nb", Watcher()], "data": [data]}, out, jobs=1)
    return out


def repeats():
    return [tsckit.source(JOIN.format(n + 1, n + 2, n + 3), n=5000) for n in (0, 1000, 2000)]


def test_seeds_change_every_part_of_a_source_and_are_repeats(study):
    [comparison] = compare(study)
    assert (comparison.data_sets, comparison.seeds) == (["SEA"], {"SEA": 3})
    expected = [tsckit.evaluate("nb", source).metrics["accuracy"] for source in repeats()]
    assert comparison.pairings["nb", "SEA"].values("accuracy") == expected


def test_seeds_keep_the_concept_and_need_a_seed():
    def data_sets(**item):
        return load_plan({"classifiers": ["nb"], "data": [item]}).data_sets

    _, second = data_sets(spec="rbf:model_seed=7", seeds=2)
    assert second.train.spec == "rbf:model_seed=7,instance_seed=1001"
    with pytest.raises(tsckit.ParameterError, match="has no seed"):
        data_sets(spec=(np.eye(2), [0, 1]), seeds=2)
    with pytest.raises(tsckit.ParameterError, match="seeds must be a whole number from 1"):
        data_sets(spec="sea", seeds=[1, 2])


def test_drifts_size_and_speed_are_drawn_with_the_true_drift(study):
    [comparison] = compare(study)
    [spec] = curve_specs.drift_events(comparison)
    [(_, events, length, changes)] = spec.content["panels"]
    expected = [np.flatnonzero(source.read().X[:, 0] > 9.99).tolist() for source in repeats()]
    assert {name: [*map(list, found)] for name, found in events.items()} == {"Watcher": expected}
    assert (length, changes) == (5000, [(2800, 3000, 3200)])

    panels = {spec.title: spec.content["panels"][0] for spec in curve_specs.curves(comparison)}
    assert [panel[2] for panel in panels.values()] == [changes] * 4
    assert panels["Model size"][1]["Watcher"].y == pytest.approx([1024, 2048, 3072, 4096, 5000])
    page = report(study, confusion=0).read_text()
    assert all(title in page for title in ("Drifts found", "Model size", "Rows per second"))


def test_a_few_last_rows_are_no_measure_of_speed(tmp_path):
    run({"classifiers": [Watcher()], "data": ["sea:4100"]}, tmp_path, jobs=1)
    panels = {it.title: it.content["panels"][0] for it in curve_specs.curves(*compare(tmp_path))}
    assert panels["Rows per second"][1]["Watcher"].x.tolist() == [1024, 2048, 3072, 4096]
    assert panels["Model size"][1]["Watcher"].x[-1] == 4100


def test_accuracy_is_drawn_against_scored_rows_and_so_is_its_true_drift(tmp_path):
    half = tsckit.source("sea:4000").read()
    half = half.replace(y=np.where(np.arange(4000) % 2, half.y, -1))
    source = tsckit.source("join:position=2049,width=0", before=half, after=half)
    tsckit.evaluate(Watcher(), source, out=tmp_path)
    [slot] = (folder := ResultsFolder(tmp_path)).slots()
    assert folder.cell(slot.key).result.drift_points == [(2048, 0)]
    specs = curve_specs.curves(compare(tmp_path)[0])
    assert [spec.content["panels"][0][2][0][1] for spec in specs] == [1024, 1024, 2048, 2048]
