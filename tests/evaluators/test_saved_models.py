"""Scoring a model that is already trained."""

import csv

import attrs
import numpy as np
import pytest

import tsckit
from tests.toys import Majority, Nearest, Waves
from tsckit import DataError, OutputError, ParameterError
from tsckit.results import ResultsFolder
from tsckit.toolkit import WindowedSource

TRAIN, TEST = "waves:noise=2", "waves:20000,noise=2,seed=1"  # more than one batch


@pytest.fixture
def model(tmp_path):
    tsckit.fit("nearest", TRAIN, tmp_path / "a.tsc")
    return tmp_path / "a.tsc"


def test_it_equals_holdout(model):
    theirs = tsckit.evaluate("nearest", TRAIN, test=TEST)
    for given, using in ((model, None), (str(model), None), (tsckit.load(model), "saved")):
        ours = tsckit.evaluate(given, TEST, using=using)
        assert ours.metrics == pytest.approx(theirs.metrics)
        assert (ours.per_class, ours.baseline) == (theirs.per_class, theirs.baseline)
        assert ours.confusion.tolist() == theirs.confusion.tolist()


def test_models_of_one_classifier_are_kept_apart(model, tmp_path):
    tsckit.fit("nearest", "waves", other := tmp_path / "b.tsc")
    outputs = {"out": tmp_path / "results", "predictions": tmp_path / "p.csv"}
    results = tsckit.evaluate([model, other], "waves:90,noise=2,seed=1", **outputs)
    assert results[0].metrics["accuracy"] < results[1].metrics["accuracy"]
    folder = ResultsFolder(outputs["out"])
    kept = {slot.classifier: folder.cell(slot.key).result.metrics for slot in folder.slots()}
    assert kept == {str(model): results[0].metrics, str(other): results[1].metrics}
    rows = list(csv.DictReader(outputs["predictions"].read_text().splitlines()))
    for result in results:
        right = [
            r["label"] == r["prediction"] for r in rows if r["classifier"] == result.classifier
        ]
        assert np.mean(right) == result.metrics["accuracy"]


def test_each_model_has_the_data_read_in_its_own_way():
    @tsckit.define
    class Remembered(Waves):
        def expecting(self, schema):
            return Waves(length=schema.layout["length"])

    def fitted(length):
        cases = Waves(length=length).read()
        schema = attrs.evolve(cases.schema, layout={"length": length})
        return Nearest().fit(cases.replace(schema=schema))

    results = tsckit.evaluate([fitted(9), fitted(14)], Remembered(), using="saved")
    assert [result.metrics["accuracy"] for result in results] == [1, 1]

    class Pipe(Remembered):
        replayable = False

    with pytest.raises(ParameterError, match="can be read only once"):
        tsckit.evaluate([fitted(9), fitted(14)], Pipe(), using="saved")


def test_a_class_that_arrives_late_is_counted_wrong_and_nothing_is_learnt(caplog):
    class Growing(tsckit.Source):
        def _batches(self, size):
            yield tsckit.Batch([[0]] * 2, [-1, -1], tsckit.Schema())
            yield tsckit.Batch([[0]] * 2, [0, 0], tsckit.Schema(classes=("b",)), groups=[1, 2])
            yield tsckit.Batch(
                [[0]] * 6, [1] * 6, tsckit.Schema(classes=("b", "a")), groups=[2] * 6
            )

    model = Majority().fit([[0]], ["b"])
    result = tsckit.evaluate(model, Growing(), using="saved")
    assert (result.classes, result.confusion.tolist()) == (("b", "a"), [[2, 0], [6, 0]])
    assert result.per_group["2"] == {"accuracy": 1 / 7, "count": 7}
    assert "'a' is not in the training data" in caplog.text
    assert model.counts_ == {0: 1}


def test_what_makes_no_sense_is_refused(model):
    with pytest.raises(ParameterError, match="cv would train it anew"):
        tsckit.evaluate(model, TEST, using="cv")
    with pytest.raises(ParameterError, match="takes no test data"):
        tsckit.evaluate(model, TRAIN, test=TEST)
    with pytest.raises(ParameterError, match="nearest is not one"):
        tsckit.evaluate([model, "nearest"], TEST)
    with pytest.raises(OutputError, match="also an input"):
        tsckit.evaluate(model, TEST, predictions=model)
    with pytest.raises(DataError, match="no labelled cases"):
        tsckit.evaluate(model, np.ones((3, 20)))


@pytest.mark.parametrize("saved", [True, False])
def test_raw_rows_are_cut_for_the_model_and_an_empty_window_gets_no_answer(saved, tmp_path):
    rows = np.repeat([[0.0, 1], [5, 6]], 40, axis=0)
    y = np.repeat(["low", "high"], 40)
    train = WindowedSource(source=tsckit.source((rows.copy(), y)), window=10)
    rows[10:20, 0] = np.nan
    output = {"predictions": tmp_path / "p.csv", "out": tmp_path / "results"}
    if saved:
        model = tsckit.fit(Nearest(), train)
        result = tsckit.evaluate(model, (rows, y), using="saved", **output)
    else:
        result = tsckit.evaluate(Nearest(), train, test=(rows, y), **output)
    assert (result.n_scored, result.metrics["accuracy"]) == (7, 1)
    lines = output["predictions"].read_text().splitlines()
    assert lines[:3] == ["id,start,end,label,prediction", "0,0,9,low,low", "0,10,19,,"]
    assert (len(lines), lines[-1]) == (9, "0,70,79,high,high")
