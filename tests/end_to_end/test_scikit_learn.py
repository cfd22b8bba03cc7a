"""Our classifiers inside scikit-learn."""

import pickle
import subprocess
import sys

import attrs
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import tsckit
from tsckit.checks.samples import sample

SPECS = [
    "nb",
    "ht",
    "hat",
    "arf",
    "boss",
    "rboss:ensemble_size=10",
    "mcnn:steps=10,filters=32,moving_average=[],n_jobs=1",
    "quartet:size=0.05",
    "minirocket:biases=84",
    "quant:trees=20",
]
EARLY = {"check_do_not_raise_errors_in_init_or_set_params": "a bad setting is refused at once"}
SERIES = EARLY | {"check_n_features_in_after_fitting": "the error speaks of lengths, not features"}
TREES = EARLY | {"check_sample_weight_equivalence_on_dense_data": "the order of rows matters"}
EXPECTED_FAILURES = {
    "nb": {},
    "ht": TREES,
    "hat": TREES,
    "arf": TREES,
    "boss": SERIES,
    "rboss": SERIES,
    "mcnn": SERIES,
    "quartet": SERIES,
    "minirocket": SERIES,
    "quant": SERIES,
}


def long_enough(cls):
    """Most checks use 2 or 3 features, which BOSS refuses as too short to window."""

    def stretched(data):
        return data.replace(X=np.repeat(data.X, 8, axis=2))

    @tsckit.define
    class Stretched(cls):
        def _check_input(self, schema, shape):
            super()._check_input(schema, attrs.evolve(shape, length=8 * shape.length))

        def _fit(self, data):
            super()._fit(stretched(data))

        def _predict_proba(self, data):
            return super()._predict_proba(stretched(data))

    Stretched.__qualname__ = "Stretched"
    globals()["Stretched"] = Stretched  # for pickle
    return Stretched


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("spec", SPECS)
def test_check_estimator(spec):
    model = tsckit.classifier(spec)
    expected = EXPECTED_FAILURES[model.name]
    if "boss" in spec:
        model = long_enough(type(model))(**model.get_params())
    outcomes = check_estimator(model, on_fail=None, on_skip=None)
    failed = {
        item["check_name"]: item["exception"] for item in outcomes if item["status"] == "failed"
    }
    assert len(outcomes) > 50
    assert failed.keys() == expected.keys(), failed


@pytest.mark.parametrize("spec", SPECS)
def test_pipelines_searches_and_pickles(spec):
    X, y = sample(rows=60)
    model = tsckit.classifier(spec)
    pipeline = make_pipeline(StandardScaler(), model)
    assert cross_val_score(pipeline, X, y, cv=2).min() > 0.8
    grid = {"grace_period": np.arange(5, 7)} if spec == "ht" else {}
    if "n_jobs" in model.get_params():
        grid = {"n_jobs": np.arange(1, 3)}
    best = GridSearchCV(model, grid, cv=2).fit(X, y).best_estimator_
    assert (pickle.loads(pickle.dumps(best)).predict_proba(X) == best.predict_proba(X)).all()
    assert not hasattr(clone(best), "classes_")


def test_scikit_learn_and_torch_are_not_imported_unless_used():
    code = (
        "import sys, tsckit; tsckit.evaluate(['boss', 'rboss', 'ht', 'nb'], 'cbf');"
        "assert not {'sklearn', 'torch', 'scipy', 'matplotlib'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
