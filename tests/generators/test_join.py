import numpy as np
import pytest

import tsckit
from tsckit import Batch, Schema
from tsckit_generators import Join


def table(count, first, columns=("x", "colour"), colours=("red", "blue"), classes=("a", "b")):
    """Rows numbered from `first` in x, whose colours and classes take turns."""
    rows = np.arange(count)
    values = {"x": first + rows, "colour": rows % len(colours)}
    schema = Schema(columns=columns, nominal={columns.index("colour"): colours}, classes=classes)
    return Batch(np.column_stack([values[name] for name in columns]), rows % len(classes), schema)


def texts(batch):
    x, colour = map(batch.schema.columns.index, ("x", "colour"))
    colours = np.array(batch.schema.nominal[colour])[batch.X[:, colour].astype(int)]
    return list(zip(batch.X[:, x], colours, batch.labels, strict=True))


def test_any_two_sources_are_matched_by_name_and_text_and_each_keeps_its_order():
    before = table(20_000, 0).replace(weights=np.full(20_000, 2.0))
    after = table(20_000, 10**6, ("colour", "x"), ("green", "red", "blue"), ("c", "b", "a"))
    source = Join(before=before, after=after, position=9000, width=3000)
    joined = source.read()
    late = joined.X[:, 0] >= 10**6
    assert texts(joined.take(late)) == texts(after)
    assert texts(joined.take(~late)) == texts(before)[: (~late).sum()]
    assert 0.4 < late[8700:9300].mean() < 0.6
    assert joined.weights.tolist() == (2 - late).tolist()
    for check in tsckit.checks_for(source):
        check()


def test_a_step_puts_one_source_after_another():
    joined = Join(before=table(10, 0), after=table(5, 10), position=11, width=0).read()
    assert joined.X[:, 0].tolist() == joined.ids.tolist() == list(range(15))


def test_after_takes_over_if_before_ends_past_the_position():
    joined = Join(before=table(100, 0), after=table(500, 100), position=100, width=400).read()
    assert sorted(joined.X[:, 0]) == list(range(600))


def test_series_can_be_joined():
    joined = tsckit.source("join:before=(cbf:30),after=(cbf:20,seed=1),position=31,width=0").read()
    parts = [tsckit.source(spec).read().X for spec in ("cbf:30", "cbf:20,seed=1")]
    assert np.array_equal(joined.X, np.concatenate(parts))


def test_a_generator_ends_in_a_join_only_if_it_is_told_to():
    assert (
        len(tsckit.source("join:before=(rbf),after=(rbf),position=15000,n=30000").read()) == 30000
    )
    assert len(tsckit.source("join:before=(sea),after=(sea:7),position=4,width=0").read()) == 10
    told = tsckit.source("join:before=(sea),after=(sea:10000),position=4,width=0")
    assert len(told.read()) == len(tsckit.source(told.spec).read()) == 10_003


def test_drift_points_are_where_the_rows_change():
    inner = Join(before=table(900, 1000), after=table(900, 2000), position=301, width=0)
    early = Join(before=table(900, -1000), after=table(900, 0), position=51, width=0)
    source = Join(before=early, after=inner, position=201, width=0)
    changes = np.flatnonzero(np.diff(source.read().X[:, 0]) != 1) + 1
    assert source.drift_points() == [(row, 0) for row in changes] == [(50, 0), (200, 0), (500, 0)]
    assert source.set_params(n=500, width=9).drift_points() == [(50, 0), (200, 9)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("before=(sea),after=(sea)", "join needs n"),
        ("before=(sea),after=(join:before=(sea),after=(sea))", "join needs n"),
        ("before=(sea),after=(led),n=9", "differ in their shape: before has 3, and after has 24"),
        ("before=(rbf),after=(rbf:classes=3),n=9", "differ in their classes"),
        ("before=(rbf:features=9),after=(agrawal),n=9", "differ in their columns"),
        ("before=(rbf),after=(random_tree),n=9", "differ in their nominal columns"),
        ("before=(sea:50),after=(sea),position=5000,n=9000", "only 50 rows, too few for position"),
        ("before=(sea),after=(sea:50),n=9000", "only 50 rows, too few for n=9000"),
    ],
)
def test_what_cannot_be_joined_is_refused(settings, message):
    with pytest.raises(tsckit.TsckitError, match=message):
        tsckit.source(f"join:{settings}").read()
