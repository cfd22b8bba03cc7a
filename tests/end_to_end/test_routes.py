"""Python gives the answer that the command gives."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tsckit
from tests.support import tsc

Y = np.arange(12) % 2
RBOSS = "rboss:ensemble_size=10"


def waves(seed):
    phase = np.random.default_rng(seed).uniform(0, 6, (12, 1))
    return np.sin(np.arange(40) * np.where(Y, 0.9, 0.3)[:, None] + phase)


def long_frame(seed):
    return pd.concat(
        pd.DataFrame({"id": i, "time": range(40 - i), "v": x[: 40 - i], "label": Y[i]})
        for i, x in enumerate(waves(seed))
    )


@pytest.mark.parametrize("library", [lambda frame: frame, lambda f: pl.from_pandas(f).lazy()])
def test_a_model_of_a_table_reads_a_frame_as_it_read_that_table(library, tmp_path):
    tsckit.fit(RBOSS, library(long_frame(0)), tmp_path / "m.tsc")
    model, new = tsckit.load(tmp_path / "m.tsc"), long_frame(1)
    assert model.predict(library(new.drop(columns="label"))).tolist() == Y.tolist()
    assert model.score(library(new)) == 1


@pytest.mark.parametrize(
    "frame",
    [
        lambda X: pd.DataFrame({"dim_0": list(map(pd.Series, X))}),
        lambda X: pd.DataFrame({"a": X.tolist(), "b": list(-X)}),
        lambda X: pd.DataFrame(
            {"v": X.ravel()},
            pd.MultiIndex.from_product([range(12), range(40)], names=["id", "time"]),
        ),
        lambda X: pd.DataFrame(
            {"v": X.ravel()}, pd.MultiIndex.from_product([range(12, 0, -1), range(40)])
        ),
        lambda X: pl.DataFrame(X).lazy(),
    ],
    ids=["series in cells", "lists in cells", "MultiIndex", "unnamed MultiIndex", "lazy"],
)
def test_frames_of_other_libraries_shapes_work(frame):
    model = tsckit.classifier(RBOSS).fit(frame(waves(0)), Y)
    assert model.predict(frame(waves(1))).tolist() == Y.tolist()


@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas])
def test_a_column_of_dates_is_left_out_with_a_notice(library, caplog):
    frame = pd.DataFrame(
        {"when": pd.date_range("2024", periods=12, tz="UTC"), "v": Y + waves(0)[:, 0] / 9}
    )
    model = tsckit.classifier("nb").fit(library(frame), Y)
    assert "leaving out the column 'when'" in caplog.text
    assert model.feature_names_in_.tolist() == ["v"]
    assert model.score(library(frame), Y) == 1


def test_labels_in_another_index_order_get_a_notice_whose_advice_works(caplog):
    X, y = pd.DataFrame(waves(0)), pd.Series(Y).sort_values(kind="stable")
    assert tsckit.classifier(RBOSS).fit(X, y.loc[X.index]).score(waves(1), Y) == 1
    assert not caplog.text
    tsckit.classifier(RBOSS).fit(X, y)
    assert "pass y.loc[X.index]" in caplog.text


@pytest.mark.parametrize("empty", [None, float("nan")])
@pytest.mark.parametrize("name", ["nb", "ht:grace_period=20,tau=0.5"])
def test_a_column_that_starts_empty_may_turn_out_to_be_text(name, empty):
    random = np.random.default_rng(0)
    y = random.integers(2, size=400).tolist()
    rows = [
        {"a": k + random.normal(), "site": "ns"[k] if i >= 150 else empty, "kind": "x", "b": i % 3}
        for i, k in enumerate(y)
    ]
    late, answers = tsckit.classifier(name), []
    for row, label in zip(rows, y, strict=True):
        answers.append(late.predict_one(row))
        late.learn_one(row, label)
    knowing = tsckit.classifier(name)
    assert knowing.test_then_train(pd.DataFrame(rows), y).tolist()[151:] == answers[151:]
    assert (late.get_state()["tape"] == knowing.get_state()["tape"]).all()
    with pytest.raises(tsckit.DataError, match="'a' holds text"):
        late.learn_one({"a": "high"}, 0)


def test_scikit_learns_metadata_routing():
    X, weights = waves(0)[:, :2] + 9 * Y[:, None], np.ones(12)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), tsckit.classifier("nb"))
        assert pipeline.fit(X, Y).score(X, Y) == 1
        assert cross_val_score(pipeline, X, Y, cv=2).tolist() == [1, 1]
        model = tsckit.classifier("nb").set_fit_request(sample_weight=True)
        routed = {"params": {"sample_weight": 3 * weights}, "return_estimator": True}
        folds = cross_validate(model.set_score_request(sample_weight=False), X, Y, cv=2, **routed)
    assert folds["estimator"][0].engine_.node(0)[1] == [9, 9]


def test_an_unfitted_models_error_crosses_between_processes():
    with pytest.raises(NotFittedError) as caught:
        tsckit.classifier("nb").predict([[1]])
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), NotFittedError)


@pytest.mark.parametrize("widths", [(20, 24), (24, 20)])
def test_resample_joins_ragged_tables_as_holdout_reads_them(tmp_path, widths):
    paths = [tmp_path / "train.csv", tmp_path / "test.csv"]
    for seed, (path, width) in enumerate(zip(paths, widths, strict=True)):
        X = waves(seed)[:, :width]
        X[np.arange(width) >= width - (np.arange(12) % 6)[:, None]] = np.nan
        frame = pd.DataFrame(X, columns=[f"t{i + 1}" for i in range(width)])
        frame.assign(label=np.array(["a", "b"])[Y]).to_csv(path, index=False)
    made = {"holdout": [], "resample:1": []}
    for using, sink in made.items():
        tsckit.evaluate(RBOSS, paths[0], paths[1], using=using, sink=sink.append)
    assert (made["holdout"][0].proba == made["resample:1"][0].proba).all()
    tsc("evaluate", RBOSS, "--data", paths[0], "--test", paths[1], "--using", "resample:3")


def test_cv_takes_a_lone_long_series_as_a_model_of_all_the_data_would():
    cases = [*waves(0)[:11, :20], waves(0)[11]]
    assert tsckit.evaluate(RBOSS, (cases, Y), using="cv:3").n_scored == 12


def test_details_beside_a_short_series_are_refused_on_every_route_with_advice_that_works(tmp_path):
    frame = pd.DataFrame(waves(0)[:, :6], columns=[f"s{i}" for i in range(6)])
    frame = frame.assign(operator=np.arange(12) % 3, load=[1.5, 3.5, 3.5] * 4)
    frame.assign(label=Y).to_csv(path := tmp_path / "a.csv", index=False)
    for data in (path, (frame, Y)):
        with pytest.raises(tsckit.DataError, match=r"ignore=\[operator,load\]"):
            tsckit.fit(RBOSS, data)
        assert tsckit.fit("nb", data).n_features_in_ == 8
    assert tsckit.fit(RBOSS, f"{path},ignore=[operator,load]").shape_.length == 6


@pytest.mark.parametrize(
    "y",
    [
        pd.Series(["a", "b", None] * 4),
        pd.Series([1, 2, None] * 4, dtype="Int64"),
        pd.Series([1, 2, None] * 4, dtype="category"),
        pl.Series([1, 2, None] * 4),
    ],
)
def test_an_empty_cell_in_a_series_of_labels_is_an_unlabelled_row(y):
    X = np.array([[0.0], [5.0], [9.0]] * 4) + waves(0)[:, :1] / 10
    model = tsckit.classifier("nb").fit(X, y)
    assert model.classes_.tolist() == [y[0], y[1]]
    assert model.score(X, y) == 1


def test_labels_of_a_multiindex_in_another_order_get_a_notice_whose_advice_works(caplog):
    X, y = long_frame(0).set_index(["id", "time"])[["v"]][::-1], pd.Series(Y)
    tsckit.classifier(RBOSS).fit(X, y)
    assert "pass y.loc[X.index.droplevel(-1).unique()]" in caplog.text
    model = tsckit.classifier(RBOSS).fit(X, y.loc[X.index.droplevel(-1).unique()])
    assert model.score(waves(0), Y) == 1


def test_a_score_against_labels_of_another_kind_gets_a_notice(caplog):
    model = tsckit.classifier("nb").fit(waves(0), Y)
    model.score(waves(0), Y)
    assert not caplog.text
    assert model.score(waves(0), Y == 1) == 0
    assert "'False', are none of the classes of nb ('0', '1')" in caplog.text


def test_a_source_may_have_a_parameter_called_groups():
    @tsckit.define
    class Picky(type(tsckit.source("cbf"))):
        groups: list = tsckit.param((), "Unused.")

    tsckit.register("picky", Picky)
    assert tsckit.source("picky", groups=[1, 2]).groups == [1, 2]


def test_a_named_group_makes_cv_the_default(tmp_path):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    frame = pd.DataFrame(rows, columns=["a", "b"]).assign(site=list("pqr") * 20, label=[0, 1] * 30)
    frame.to_csv(tmp_path / "d.csv", index=False)
    for data in (frame, tmp_path / "d.csv"):
        assert len(tsckit.evaluate("nb", tsckit.source(data, group="site")).per_group) == 3
        assert tsckit.evaluate("nb", tsckit.source(data, group="site")).evaluator == "cv"
        assert tsckit.evaluate("nb", tsckit.source(data, group=None)).evaluator == "prequential"
        assert tsckit.evaluate("nb", data).evaluator == "prequential"


@pytest.mark.parametrize("column", [pd.cut(Y, 2), [b"shut", b"open"] * 6])
def test_categories_that_are_neither_numbers_nor_text_are_nominal(column):
    X = pd.DataFrame({"valve": column})
    model = tsckit.classifier("nb").fit(X, Y)
    assert len(model.schema_.nominal[0]) == 2
    assert model.score(X[::-1], Y[::-1]) == 1
