"""The bridges give what the real libraries give when called directly."""

import numpy as np
import pytest
import river.ensemble
import river.naive_bayes
import river.tree
from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier
from aeon.utils.discovery import all_estimators as aeon_estimators
from river import forest, linear_model, tree
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.linear_model import RidgeClassifier, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils import all_estimators as sklearn_estimators

import tsckit
from tests.support import tsc_error
from tsckit_bridges.aeon_bridge import AeonBridge
from tsckit_bridges.discovery import exported_classes
from tsckit_bridges.sklearn_bridge import SklearnBridge

random = np.random.default_rng(0)
y = random.choice([7, -1, 3], 300)
X = random.normal(size=(300, 6)) + y[:, None] / 4


def test_a_scikit_learn_classifier_gets_its_settings_and_weights():
    spec = "sklearn:RandomForestClassifier,n_estimators=7,random_state=3"
    weights = np.linspace(0.1, 1, 200)
    ours = tsckit.classifier(spec, class_weight={7: 1, -1: 9, 3: 1})
    theirs = RandomForestClassifier(7, random_state=3, class_weight={7: 1, -1: 9, 3: 1})
    for model in (ours, theirs):
        model.fit(X[:200], y[:200], sample_weight=weights)
    assert not isinstance(ours, tsckit.OnlineClassifier)
    assert (ours.predict_proba(X[200:]) == theirs.predict_proba(X[200:])).all()
    assert (ours.predict(X[200:]) == theirs.predict(X[200:])).all()


def test_an_online_scikit_learn_classifier_fits_and_streams_as_its_own_does():
    ours = tsckit.classifier("sklearn:SGDClassifier,random_state=1")
    assert (
        ours.clone().fit(X, y).predict(X) == SGDClassifier(random_state=1).fit(X, y).predict(X)
    ).all()

    theirs, expected = SGDClassifier(random_state=1), [7]
    for row in range(100):
        theirs.partial_fit(X[row : row + 1], y[row : row + 1], [-1, 3, 7])
        expected.append(theirs.predict(X[row + 1 : row + 2])[0])
    assert ours.clone().test_then_train(X[:101], y[:101], classes=[7, 3, -1]).tolist() == expected
    # With no classes declared it ends as if it had known them.
    assert (ours.partial_fit(X[:100], y[:100]).model_.coef_ == theirs.coef_).all()


@pytest.mark.parametrize(
    "spec", [SGDClassifier(), "sklearn:Perceptron", "sklearn:SVC", "river:HoeffdingTreeClassifier"]
)
def test_fit_trains_the_model_that_an_evaluator_would(spec):
    by_class = X[np.argsort(y)], np.sort(y)
    scored = tsckit.classifier(spec).fit(*by_class, groups=np.arange(len(y)) % 4)
    assert (tsckit.fit(spec, by_class).predict_proba(X) == scored.predict_proba(X)).all()


class Counting(KNeighborsClassifier):
    asked = 0

    def predict(self, X):
        Counting.asked += len(X)
        return super().predict(X)


def test_certain_probabilities_spare_the_library_a_second_pass():
    model = tsckit.fit(Counting(1), (X[:200], y[:200]))
    codes, _ = model.classify(X[200:])
    assert Counting.asked == 3
    assert (model.labels_[codes] == Counting(1).fit(X[:200], y[:200]).predict(X[200:])).all()


@pytest.mark.parametrize(
    "theirs",
    [
        FixedThresholdClassifier(KNeighborsClassifier(1), threshold=0.0),
        FixedThresholdClassifier(KNeighborsClassifier(9), threshold=0.9),
        RidgeClassifier(),
    ],
)
def test_the_librarys_own_rule_decides_the_class(theirs):
    model = tsckit.fit(theirs, (X, y > 0))
    assert (model.labels_[model.classify(X)[0]] == theirs.fit(X, y > 0).predict(X)).all()


def test_a_spec_names_the_members_of_a_vote_and_scikit_learn_within_aeon():
    vote = "sklearn:VotingClassifier,estimators=[(sklearn:RidgeClassifier),(sklearn:SVC)]"
    theirs = VotingClassifier([("a", RidgeClassifier()), ("b", SVC())]).fit(X, y)
    assert (tsckit.fit(vote, (X, y)).predict(X) == theirs.predict(X)).all()
    wrapped = tsckit.fit("aeon:SklearnClassifierWrapper,classifier=(sklearn:GaussianNB)", (X, y))
    assert (wrapped.predict(X) == GaussianNB().fit(X, y).predict(X)).all()


def test_an_aeon_classifier_gets_series_of_unequal_length_as_they_are():
    series = [np.stack([row, -row])[:, : 4 + position % 3] for position, row in enumerate(X[:40])]
    ours = tsckit.classifier("aeon:KNeighborsTimeSeriesClassifier,distance=euclidean,n_neighbors=3")
    theirs = KNeighborsTimeSeriesClassifier(distance="euclidean", n_neighbors=3)
    for model in (ours, theirs):
        model.fit(series[:25], y[:25])
    assert (ours.predict_proba(series[25:]) == theirs.predict_proba(series[25:])).all()
    assert (ours.predict(series[25:]) == theirs.predict(series[25:])).all()


@pytest.mark.parametrize(
    ("spec", "theirs"),
    [
        (
            "river:ARFClassifier,n_models=3,seed=1",
            forest.ARFClassifier(n_models=3, seed=1, nominal_attributes=[0]),
        ),
        (
            "river:HoeffdingTreeClassifier,grace_period=20",
            tree.HoeffdingTreeClassifier(grace_period=20, nominal_attributes=[0]),
        ),
    ],
)
def test_a_river_classifier_gets_text_and_no_missing_values(spec, theirs):
    rows = [
        ["low" if row[0] < 1 else "high", row[1], np.nan if row[2] > 2 else row[2]] for row in X
    ]
    expected = []
    for row, label in zip(rows, y.tolist(), strict=True):
        x = {column: cell for column, cell in enumerate(row) if cell == cell}
        expected.append(theirs.predict_one(x))
        theirs.learn_one(x, label)
    assert tsckit.classifier(spec).test_then_train(rows, y).tolist() == expected


def test_a_binary_river_classifier_takes_any_two_labels():
    theirs = linear_model.LogisticRegression()
    for row, label in zip(X, y, strict=True):
        theirs.learn_one(dict(enumerate(row)), label > 0)
    ours = tsckit.classifier("river:LogisticRegression")
    ours.partial_fit(X, np.where(y > 0, "yes", "no"), classes=["no", "yes"])
    assert ours.predict_proba(X[:1])[0, 1] == pytest.approx(
        theirs.predict_proba_one(dict(enumerate(X[0])))[True]
    )
    with pytest.raises(tsckit.DataError, match="two classes"):
        ours.fit(X, y)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("sklearn:RandomForestClasifier", "did you mean 'RandomForestClassifier'"),
        ("sklearn:LinearRegression", "has no classifier"),
        ("sklearn:os.system", "has no classifier"),
        ("river:StandardScaler", "has no classifier"),
        ("aeon:RandomForestClassifier", "has no classifier"),
        ("sklearn:SVC,kernal=rbf", "did you mean 'kernel'"),
        ("sklearn:VotingClassifier", "estimators"),
        ("sklearn", "needs 'estimator'"),
    ],
)
def test_only_the_librarys_classifiers_and_their_parameters_can_be_named(spec, message):
    with pytest.raises(tsckit.TsckitError, match=message):
        tsckit.classifier(spec)


def test_fit_refuses_before_training_what_it_could_not_save(tmp_path):
    class Untouchable(tsckit.Source):
        def _batches(self, size):
            pytest.fail("the data was read")

    with pytest.raises(tsckit.StateError, match="without pickle"):
        tsckit.fit("sklearn:SVC", Untouchable(), tmp_path / "m.tsc")
    assert not list(tmp_path.iterdir())


def test_a_wrong_name_is_one_message():
    assert "did you mean 'SVC'" in tsc_error("check", "sklearn:svc")


@pytest.mark.parametrize(
    "check",
    tsckit.checks_for(
        "sklearn:RandomForestClassifier,n_estimators=5",
        "sklearn:GaussianNB",
        "aeon:KNeighborsTimeSeriesClassifier,distance=euclidean",
        "river:HoeffdingTreeClassifier",
    ),
    ids=str,
)
def test_conformance(check):
    if reason := check():
        pytest.skip(reason)


def test_the_names_are_those_that_the_libraries_list():
    ours = exported_classes(SklearnBridge.package, SklearnBridge.base)
    assert ours == dict(sklearn_estimators("classifier"))
    ours = exported_classes(AeonBridge.package, AeonBridge.base)
    assert ours == dict(aeon_estimators("classifier", include_sklearn=False))


@pytest.mark.parametrize(
    ("spec", "theirs"),
    [
        (
            "river:LeveragingBaggingClassifier,model=(river:HoeffdingTreeClassifier,tau=1),seed=1",
            lambda: river.ensemble.LeveragingBaggingClassifier(
                river.tree.HoeffdingTreeClassifier(tau=1), seed=1
            ),
        ),
        (
            "river:VotingClassifier,models=[(river:GaussianNB),(river:HoeffdingTreeClassifier)]",
            lambda: river.ensemble.VotingClassifier(
                [river.naive_bayes.GaussianNB(), river.tree.HoeffdingTreeClassifier()]
            ),
        ),
    ],
    ids=["one", "list"],
)
def test_rivers_wrappers_take_classifiers_named_in_a_spec(spec, theirs):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 3))
    y = (X[:, 0] + X[:, 1] > 0).astype(int) + (X[:, 2] > 1)
    ours, model, expected = tsckit.classifier(spec), theirs(), []
    for row, label in zip(X.tolist(), y.tolist(), strict=True):
        expected.append(model.predict_one(dict(enumerate(row))))
        model.learn_one(dict(enumerate(row)), label)
    assert ours.clone().test_then_train(X, y).tolist()[5:] == expected[5:]
    assert ours.spec == spec


def test_a_scikit_learn_wrapper_takes_a_classifier_as_its_estimator():
    from sklearn.ensemble import BaggingClassifier
    from sklearn.tree import DecisionTreeClassifier

    X = np.random.default_rng(0).normal(size=(80, 3))
    y = (X.sum(axis=1) > 0).astype(int)
    inner = "sklearn:DecisionTreeClassifier,max_depth=1"
    spec = f"sklearn:BaggingClassifier,random_state=1,estimator=({inner})"
    theirs = BaggingClassifier(DecisionTreeClassifier(max_depth=1), random_state=1).fit(X, y)
    ours = tsckit.classifier(spec)
    assert ours.spec == spec
    assert (ours.fit(X, y).predict_proba(X) == theirs.predict_proba(X)).all()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("river:BaggingClassifier,model=(sklearn:GaussianNB)", "only river's classifiers"),
        ("river:BaggingClassifier", r"needs 'model'.*model=\(river:"),
        ("sklearn:MLPClassifier,hidden_layer_sizes=(9,9)", "in brackets"),
    ],
)
def test_a_wrong_nested_classifier_is_refused(spec, message):
    with pytest.raises(tsckit.ParameterError, match=message):
        tsckit.classifier(spec)


@pytest.mark.parametrize(
    "spec",
    [
        "sklearn:ExtraTreeClassifier",
        "sklearn:OneVsRestClassifier,estimator=(sklearn:ExtraTreeClassifier)",
        "river:VotingClassifier,models=[(river:ARFClassifier,n_models=1),(river:GaussianNB)]",
    ],
)
def test_an_evaluation_repeats_without_a_seed(spec):
    first, second = (tsckit.evaluate(spec, (X, y), using="holdout") for _ in range(2))
    assert first.metrics == second.metrics
    assert first.classifier == spec


def test_the_default_seed_is_0_and_none_leaves_the_library_unseeded():
    for more, seed in (("", 0), (",random_state=none", None)):
        model = tsckit.classifier(tsckit.classifier("sklearn:ExtraTreeClassifier" + more).spec)
        assert model.fit(X, y).model_.random_state == seed


@pytest.mark.parametrize(("no", "yes"), [(False, True), (0, 1), (-1, 1), ("false", "TRUE")])
@pytest.mark.parametrize("first", [False, True])
def test_a_binary_river_classifier_keeps_the_positive_class(no, yes, first):
    positive = [first, *(y[1:] > 0).tolist()]
    theirs = linear_model.LogisticRegression(intercept_init=2.0)
    for row, label in zip(X, positive, strict=True):
        theirs.learn_one(dict(enumerate(row)), label)
    ours = tsckit.classifier("river:LogisticRegression,intercept_init=2.0")
    ours.partial_fit(X, [yes if label else no for label in positive])
    assert ours.model_.weights == theirs.weights
    found = ours.predict_proba(X[:1])[0, ours.classes_.tolist().index(yes)]
    assert found == pytest.approx(theirs.predict_proba_one(dict(enumerate(X[0])))[True])


def test_a_sweeps_keys_reach_a_classifier_that_a_wrapper_holds():
    spec = "river:BaggingClassifier,model=(river:HoeffdingTreeClassifier{})"
    swept = tsckit.classifier(spec.format(""), model__grace_period=5)
    assert swept.spec == spec.format(",grace_period=5")
    with pytest.raises(tsckit.ParameterError, match="has no parameter 'grace'"):
        tsckit.classifier(spec.format(""), model__grace=5)
