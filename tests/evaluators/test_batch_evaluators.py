import csv

import numpy as np
import pytest
from sklearn import metrics

import tsckit
from tests.toys import Majority, Nearest
from tsckit import Batch, Schema
from tsckit_evaluators.resamplers import resample_rows


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_scikit_learns(seed, weighted, caplog):
    random = np.random.default_rng(seed)
    X, X_test = random.normal(size=(2, 40, 3))
    y, y_test = random.choice(list("dabc"), 40), random.choice(list("ecb"), 40)
    weights = random.uniform(size=40) if weighted else None
    result = tsckit.evaluate("nearest", (X, y), test=(X_test, y_test, weights))

    model = Nearest().fit(X, y)
    pair, options = (y_test, model.predict(X_test)), {"sample_weight": weights}
    proba = np.column_stack([model.predict_proba(X_test), np.zeros(40)])
    assert result.metrics == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(*pair, **options),
            "balanced_accuracy": metrics.balanced_accuracy_score(*pair, **options),
            "macro_f1": metrics.f1_score(*pair, average="macro", **options),
            "kappa": metrics.cohen_kappa_score(*pair, **options),
            "log_loss": metrics.log_loss(y_test, proba, labels=list("abcde"), **options),
        }
    )
    np.testing.assert_allclose(result.confusion, metrics.confusion_matrix(*pair, **options))
    assert "'e' is not in the training data" in caplog.text


def test_the_java_resampler_equals_collections_shuffle():
    # From OpenJDK 17: one Random(seed) shuffles a list of 8, then a list of 5.
    shuffled = {
        1: ([2, 6, 7, 0, 3, 1, 4, 5], [2, 0, 4, 3, 1]),
        29: ([6, 0, 2, 3, 7, 1, 4, 5], [3, 0, 4, 1, 2]),
    }
    y = np.array([0, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0, 1, 0])
    for schema, codes in (
        (Schema(classes=("z", "a"), declared=2), y),
        (Schema(classes=("10", "2")), 1 - y),
    ):
        for seed, (eight, five) in shuffled.items():
            first, second = np.flatnonzero(y == 0)[eight], np.flatnonzero(y == 1)[five]
            train, test = resample_rows(Batch(np.zeros((13, 1)), codes, schema), 5, seed, "java")
            assert train.tolist() == [*first[:3], *second[:2]]
            assert test.tolist() == [*first[3:], *second[2:]]


def test_resample_zero_is_the_given_split_and_each_resample_stands_alone():
    def accuracies(using):
        result = tsckit.evaluate(
            "nearest", "waves:noise=2", test="waves:noise=2,seed=1", using=using
        )
        return [item["accuracy"] for item in result.resamples] or [result.metrics["accuracy"]]

    each = accuracies("resample:4")
    assert len(set(each)) > 1
    assert each[:1] == accuracies("holdout")
    assert each[3:] == accuracies("resample:1,first=3")


@pytest.mark.parametrize(
    ("using", "written"),
    [
        ("cv:2", {"log.fold0.txt": "5", "log.fold1.txt": "5"}),
        ("resample:2", {"log.resample0.txt": "5", "log.resample1.txt": "6"}),
    ],
)
def test_each_fit_has_its_own_output_and_each_resample_its_own_seed(tmp_path, using, written):
    tsckit.evaluate(Nearest(log_path=tmp_path / "log.txt", random_state=5), "waves", using=using)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == written


def test_an_online_learner_is_not_shown_one_class_after_another():
    shown = []

    class Watching(Majority):
        def _learn(self, data):
            shown.extend(data.ids.tolist())

    tsckit.evaluate(Watching(), "waves", test="waves", using="resample:1,first=1")
    assert len(shown) == 30
    assert shown == sorted(shown)
    assert max(shown) >= 30


def test_cv_predicts_each_case_once_in_order(tmp_path):
    result = tsckit.evaluate("nearest", "waves:noise=2", predictions=tmp_path / "p.csv")
    header, *rows = csv.reader((tmp_path / "p.csv").read_text().splitlines())
    assert (result.evaluator, header) == ("cv", ["id", "label", "prediction"])
    assert [row[0] for row in rows] == list(map(str, range(30)))
    assert np.mean([row[1] == row[2] for row in rows]) == result.metrics["accuracy"] < 1


@pytest.mark.parametrize("using", ["cv", "resample:10"])
def test_one_shorter_series_may_fall_in_any_part(using):
    series = [np.full(8 - (row == 3), row % 2) for row in range(12)]
    result = tsckit.evaluate("nearest", (series, np.arange(12) % 2), using=using)
    assert result.metrics["accuracy"] == 1


def test_unsuitable_data_is_refused_before_any_training(tmp_path):
    first = Nearest(log_path=tmp_path / "trained")
    with pytest.raises(tsckit.DataError, match=r"length 21, .* length 20"):
        tsckit.evaluate(first, "waves", test="waves:length=21")
    with pytest.raises(tsckit.DataError, match="one channel"):
        tsckit.evaluate([first, "lookup"], (np.ones((6, 2, 4)), [0, 1] * 3))
    with pytest.raises(tsckit.ParameterError, match="cv takes no test data"):
        tsckit.evaluate(first, "waves", test="waves", using="cv")
    assert not list(tmp_path.iterdir())


def test_an_undefined_score_is_null_in_json():
    result = tsckit.evaluate("nearest", (np.ones((6, 4)), ["only"] * 6))
    assert result.to_json()["metrics"]["kappa"] is None
    assert "undefined" in tsckit.format_results([result])
