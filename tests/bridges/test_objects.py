"""The libraries' own objects, taken as they are, give what they give when called directly."""

import pickle

import numpy as np
import pandas as pd
import pytest
from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier
from aeon.transformations.collection import Normalizer, Tabularizer
from river import (
    compose,
    datasets,
    ensemble,
    evaluate,
    forest,
    linear_model as river_linear,
    metrics,
    naive_bayes,
    preprocessing as river_preprocessing,
    tree,
)
from scipy.stats import uniform
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV
from sklearn.neighbors import RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import tsckit
from tsckit.results import identify, identify_data

random = np.random.default_rng(0)
y = random.choice([7, -1, 3], 120)
X = random.normal(size=(120, 6)) + y[:, None] / 4
ROWS = [(dict(enumerate(row)), label) for row, label in zip(X.tolist(), y.tolist(), strict=True)]


def key(model):
    return identify(tsckit.classifier(model)).key


def test_a_pipeline_is_copied_and_seeded_and_never_trained():
    def pipeline(**seed):
        return make_pipeline(StandardScaler(), RandomForestClassifier(5, **seed))

    given = pipeline()
    before = pickle.dumps(given)
    model = tsckit.fit(given, (X, y))
    assert pickle.dumps(given) == before
    assert (model.predict_proba(X) == pipeline(random_state=0).fit(X, y).predict_proba(X)).all()
    assert (
        model.spec == "sklearn:Pipeline(StandardScaler(), RandomForestClassifier(n_estimators=5))"
    )


def test_only_open_seeds_are_set_and_equal_members_get_different_ones():
    members = [RandomForestClassifier(2, random_state=seed) for seed in (None, 9, None)]
    voting = VotingClassifier(list(zip("abc", members, strict=True)))
    search = GridSearchCV(voting, {"voting": ["soft"]}, cv=KFold(2, shuffle=True))
    fitted = tsckit.fit(search, (X, y)).model_
    seeds = [member.random_state for member in fitted.best_estimator_.estimators_]
    assert seeds[1] == 9
    assert len({*seeds, fitted.cv.random_state} - {None}) == 4
    assert search.cv.random_state is members[0].random_state is None


def test_keywords_reach_an_objects_settings():
    model = tsckit.classifier(make_pipeline(StandardScaler(), SVC()), svc__C=3)
    assert model.fit(X, y).model_[-1].C == 3
    model = tsckit.classifier(RandomForestClassifier(2, random_state=5), random_state=6)
    assert model.fit(X, y).model_.random_state == 6
    given = river_preprocessing.StandardScaler() | tree.HoeffdingTreeClassifier()
    model = tsckit.classifier(given, HoeffdingTreeClassifier__tau=0.5)
    assert model.fit(X, y).model_[-1].tau == 0.5
    with pytest.raises(tsckit.ParameterError, match="did you mean 'kernel'"):
        tsckit.classifier(SVC(), kernal="rbf")


def test_a_pipeline_gets_the_names_text_and_gaps_of_a_frame():
    frame = pd.DataFrame({"size": np.where(X[:, 0] > 2, np.nan, X[:, 0])})
    frame["kind"] = np.where(X[:, 1] > 1, "big", "small")
    columns = [("a", SimpleImputer(), ["size"]), ("b", OneHotEncoder(), ["kind"])]
    theirs = make_pipeline(ColumnTransformer(columns), LogisticRegression())
    ours = tsckit.fit(theirs, (frame, y))
    assert (ours.predict_proba(frame) == theirs.fit(frame, y).predict_proba(frame)).all()


@pytest.mark.parametrize(
    "theirs",
    [
        KNeighborsTimeSeriesClassifier(distance="euclidean"),
        make_pipeline(Tabularizer(), LogisticRegression()),
    ],
    ids=["alone", "in a pipeline"],
)
def test_aeons_objects_get_series_with_their_channels(theirs):
    series = X.reshape(-1, 2, 3)
    ours = tsckit.fit(theirs, (series[:40], y[:40]))
    theirs.fit(series[:40], y[:40])
    assert (ours.predict_proba(series[40:]) == theirs.predict_proba(series[40:])).all()


@pytest.mark.parametrize(
    "make",
    [
        lambda **seed: (
            (compose.Select(0, 1) + (compose.Select(2) | river_preprocessing.StandardScaler()))
            | forest.ARFClassifier(n_models=2, **seed)
        ),
        lambda **seed: ensemble.BaggingClassifier(naive_bayes.GaussianNB(), 3, **seed),
    ],
    ids=["pipeline", "ensemble"],
)
def test_a_trained_river_object_starts_afresh(make):
    given, theirs, expected = make(), make(seed=0), []
    for x, label in ROWS:
        expected.append(theirs.predict_one(x))
        theirs.learn_one(x, label)
    given.learn_one(*ROWS[5])
    before = given.predict_proba_one(ROWS[0][0])
    assert tsckit.classifier(given).test_then_train(X, y).tolist() == expected
    assert tsckit.evaluate(given, ROWS).evaluator == "prequential"
    assert given.predict_proba_one(ROWS[0][0]) == before


def test_identity_follows_settings_and_code_and_not_what_was_learnt():
    def scaled(factor):
        return make_pipeline(FunctionTransformer(lambda X: X * factor), SVC())

    def search(most):
        np.random.random()
        return RandomizedSearchCV(SVC(), {"C": uniform(0, most)})

    def own(step):
        class Mine(ClassifierMixin, BaseEstimator):
            def fit(self, X, y):
                return step

        return Mine()

    makers = [
        SVC,
        lambda: SVC(C=2),
        lambda: scaled(1),
        lambda: scaled(2),
        lambda: search(1),
        lambda: search(2),
        lambda: own(1),
        lambda: own(2),
        lambda: FrozenEstimator(LogisticRegression().fit(X, y)),
        lambda: FrozenEstimator(LogisticRegression().fit(-X, y)),
        lambda: compose.Select("a", "b") | river_linear.LogisticRegression(),
        lambda: compose.Discard("a", "b") | river_linear.LogisticRegression(),
        lambda: compose.Select("a", "b") | river_linear.LogisticRegression(l2=1),
    ]
    keys = [key(make()) for make in makers]
    assert len(set(keys)) == len(makers)
    assert [key(make()) for make in makers] == keys
    assert key(SVC().fit(X, y)) == keys[0]


def test_a_users_class_works_in_a_pipeline_whatever_the_order_of_its_bases():
    class Least(BaseEstimator, ClassifierMixin):
        def fit(self, X, y):
            self.classes_ = np.unique(y)
            return self

        def predict(self, X):
            return np.full(len(X), self.classes_[0])

    assert set(tsckit.fit(make_pipeline(StandardScaler(), Least()), (X, y)).predict(X)) == {-1}


def test_an_object_can_be_the_parameter_of_a_part():
    @tsckit.define
    class Holder(tsckit.Classifier):
        base: tsckit.Classifier = tsckit.param(tsckit.REQUIRED, "", tsckit.rules.classifier)

        def _fit(self, data):
            self.member_ = self.base.clone().fit(data)

        def _predict_proba(self, data):
            return self.member_.predict_proba(data)

    holder = Holder(base=LogisticRegression()).set_params(base__C=0.1)
    expected = LogisticRegression(C=0.1).fit(X, y).predict_proba(X)
    assert (holder.fit(X, y).predict_proba(X) == expected).all()
    assert isinstance(tsckit.classifier(SGDClassifier()), tsckit.OnlineClassifier)


@pytest.mark.parametrize(
    "given", [LinearRegression(), Normalizer(), river_linear.LinearRegression()], ids=type
)
def test_what_is_no_classifier_is_refused(given):
    with pytest.raises(tsckit.ParameterError, match="for a classifier"):
        tsckit.classifier(given)


@pytest.mark.parametrize(
    ("stream", "settings"), [(datasets.Phishing, {}), (datasets.synth.Agrawal, {"n": 300})]
)
def test_rivers_data_is_a_source(stream, settings):
    source = tsckit.source(stream(), **settings)
    rows = list(stream(seed=0).take(300) if settings else stream())
    data = source.read()
    assert data.schema.columns == tuple(rows[0][0])
    assert data.X.tolist() == [list(x.values()) for x, _ in rows]
    assert data.labels.tolist() == [str(label) for _, label in rows]
    for check in tsckit.checks_for(source):
        check()


def test_rows_may_lack_keys_and_hold_text_and_count_by_content():
    rows = [({"a": 1, "b": "x"}, True), ({"b": "y"}, None), ({"b": "x", "a": 2.5}, False)]
    data = tsckit.source(rows).read()
    np.testing.assert_equal(data.X, [[1, 0], [np.nan, 1], [2.5, 0]])
    assert (data.schema.nominal, data.y.tolist()) == ({1: ("x", "y")}, [0, -1, 1])
    keys = [identify_data(tsckit.source(it), None).key for it in (rows, rows[:], rows[::-1])]
    assert keys[0] == keys[1] != keys[2]


def test_a_river_model_gets_the_keys_that_the_rows_had():
    rows = [({key + 1: cell for key, cell in x.items()}, label) for x, label in ROWS]
    model = tsckit.fit(compose.Select(2) | naive_bayes.GaussianNB(), rows).model_
    assert list(model[-1].gaussians[7]) == [2]


def test_an_iterator_is_read_once():
    source = tsckit.source(iter(ROWS))
    assert not source.replayable
    assert tsckit.evaluate(naive_bayes.GaussianNB(), source).n_scored > 100
    with pytest.raises(tsckit.DataError, match="only once"):
        source.read()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (datasets.synth.SEA(), "has no end"),
        (datasets.TrumpApproval(), "regression"),
        (iter([1, 2]), "row 0 .* must be a pair"),
        ([({"a": 1}, 0)] * 1000 + [({"b": 1}, 0)], "row 1000 .* the key 'b'"),
        ([({"a": 1}, 0)] * 1000 + [({"a": "x"}, 0)], "'x' under 'a'"),
    ],
    ids=range(5),
)
def test_unusable_rows_are_refused(given, message):
    with pytest.raises(tsckit.TsckitError, match=message):
        tsckit.source(given).read()


@pytest.mark.parametrize("metric", [metrics.Accuracy, metrics.LogLoss, metrics.ROCAUC])
def test_river_scores_an_online_classifier_of_ours_as_it_scores_its_own(metric):
    ours, theirs = (
        evaluate.progressive_val_score(datasets.Bananas().take(200), model, metric()).get()
        for model in (
            tsckit.classifier("river:HoeffdingTreeClassifier"),
            tree.HoeffdingTreeClassifier(),
        )
    )
    assert ours == pytest.approx(theirs)


@pytest.mark.filterwarnings("ignore:Outlier label")
@pytest.mark.parametrize("label", [-5, 5, 99])
def test_an_answer_that_is_no_class_is_never_taken_for_one(label):
    model = tsckit.fit(RadiusNeighborsClassifier(0.01, outlier_label=label), (X, y))
    assert (model.predict(X) == y).all()
    with pytest.raises(tsckit.PluginError, match=f"answered {label}, but the labels"):
        model.predict(X + 1)
