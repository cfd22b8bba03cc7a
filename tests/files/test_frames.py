import numpy as np
import pytest

import tsckit
from tests.files import tables
from tests.files.tables import NAN, as_text, assert_same, decoded, holds
from tests.toys import Nearest

pandas = pytest.importorskip("pandas")
polars = pytest.importorskip("polars")
pyarrow = pytest.importorskip("pyarrow")


def as_parquet(columns, path):
    pandas.DataFrame(columns).to_parquet(path, row_group_size=5)
    return path


KINDS = {
    "pandas": lambda columns, _: pandas.DataFrame(columns),
    "nullable": lambda columns, _: pandas.DataFrame(columns).convert_dtypes(),
    "polars": lambda columns, _: polars.DataFrame(columns),
    "arrow": lambda columns, _: pyarrow.table(columns),
    "parquet": as_parquet,
}


@pytest.fixture(params=KINDS)
def frame(request, tmp_path):
    return lambda columns: tsckit.source(KINDS[request.param](columns, tmp_path / "no.hint"))


@pytest.mark.parametrize("layout", [tables.wide, tables.long, tables.stream])
def test_a_frame_reads_as_its_csv(read, frame, layout):
    source = frame({name: list(cells) for name, *cells in zip(*layout(), strict=True)})
    assert_same(source.read(), read(as_text(layout())))
    assert_same(tsckit.concatenate(list(source.batches(3))), source.read())


def test_missing_values_and_typed_labels(frame):
    batch = frame({"x": [1, None, 3], "site": ["NA", "b", None], "label": [10, None, 2]}).read()
    assert decoded(batch) == [[1, "NA"], [None, "b"], [3, None]]
    assert (batch.labels.tolist(), batch.schema.classes) == (["10", None, "2"], ("10", "2"))


def test_a_stray_word_is_named(frame):
    with pytest.raises(tsckit.DataError, match=r"row 2 .*column x: 'oops'"):
        frame({"x": ["1", "2", "oops"], "label": ["a", "b", "a"]}).read()


def test_series_in_cells(frame):
    columns = {"x": [[1.0, 2], [3.0]], "rpm": [7, 9], "y": [[4.0, 5], [6.0]], "kind": ["a", "b"]}
    holds(frame(columns).read(), [[[1, 2], [4, 5]], [[3, NAN], [6, NAN]]], ["a", "b"], ["0", "1"])
    with pytest.raises(tsckit.DataError, match="one series of numbers in each cell"):
        frame({"x": [["u"], ["v"]], "label": ["a", "b"]}).read()


def test_a_lazy_frame():
    lazy = polars.LazyFrame({"x": [0.5, 1.5], "label": ["a", "b"]})
    holds(tsckit.source(lazy).read(), [[0.5], [1.5]], ["a", "b"])


@pytest.mark.parametrize("names", [None, ["id", "time"], ["instances", "timepoints"], ["rig", "k"]])
def test_a_multi_index_gives_the_id_and_the_time(tmp_path, names):
    index = pandas.MultiIndex.from_product([[7, 9], [0, 1, 2]], names=names)
    data = pandas.DataFrame({"v": [3.0, 1, 2, 6, 4, 5], "label": list("aaabbb")}, index=index)
    data.to_parquet(tmp_path / "a.parquet")
    for route in (data, tmp_path / "a.parquet"):
        holds(tsckit.source(route).read(), [[[3, 1, 2]], [[6, 4, 5]]], ["a", "b"], ["7", "9"])


@pytest.mark.parametrize("labels", [[10, 2, 10], [True, False, True], [0.5, 2.0, 0.5]])
@pytest.mark.parametrize("kind", ["pandas", "nullable", "polars", "arrow"])
def test_a_model_answers_with_the_labels_of_the_frame(kind, labels):
    data = KINDS[kind]({"x": [0.1, 5.0, 0.2, 0.15, 5.1, 0.3], "label": labels * 2}, None)
    answers = tsckit.fit(Nearest(), data).predict([[0.2], [5.05]]).tolist()
    assert list(map(repr, answers)) == list(map(repr, labels[:2]))


def test_a_stored_index_is_not_a_feature(tmp_path):
    data = pandas.DataFrame({"x": [0.5, 0.1, 0.3], "label": list("aba")}, index=[4, 0, 9])
    data.to_parquet(tmp_path / "a.parquet")
    assert_same(tsckit.source(tmp_path / "a.parquet").read(), tsckit.source(data).read())


def test_a_table_in_parts(tmp_path):
    data = pandas.DataFrame({"x": [0.5, 0.1, 0.3, 0.2], "label": ["01", "01", "b c", "b c"]})
    data.to_parquet(tmp_path / "keyed", partition_cols=["label"])
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/_SUCCESS").touch()
    data[:1].to_parquet(tmp_path / "parts/part.2.parquet")
    data[1:].to_parquet(tmp_path / "parts/part.10.parquet")
    for name in ("keyed", "parts"):
        assert_same(tsckit.source(tmp_path / name).read(), tsckit.source(data).read())


def test_a_pandas_index_gives_ids_and_categories_stay_nominal():
    columns = {"x": [0.5, 1.5], "grade": pandas.Categorical([7, 3]), "label": ["a", "b"]}
    batch = tsckit.source(pandas.DataFrame(columns, index=["p", "q"])).read()
    assert (decoded(batch), batch.ids.tolist()) == ([[0.5, "7"], [1.5, "3"]], ["p", "q"])


def test_parquet_tells_texts_from_categories(tmp_path):
    texts = ["7", None, "3", "7", "5", "3", "7"]
    columns = {"x": texts, "grade": pandas.Categorical(texts), "label": list("abbaaba")}
    batch = tsckit.source(as_parquet(columns, tmp_path / "a.parquet")).read()
    assert batch.schema.nominal == {1: ("7", "3", "5")}
    np.testing.assert_array_equal(batch.X[:, 0], [7, np.nan, 3, 7, 5, 3, 7])


def test_a_frame_that_views_the_rows_of_an_array():
    X = np.random.default_rng(0).normal(size=(70, 6))[::-1, ::2]
    frame = pandas.DataFrame(X, columns=list("xyz"), copy=False)
    np.testing.assert_array_equal(tsckit.source(frame).read().X, X)


def test_timestamps_order_a_long_frame():
    times = pandas.to_datetime(["2024-01-02", "2024-01-01"])
    data = pandas.DataFrame({"id": [1, 1], "when": times, "v": [2.5, 1.5], "label": [True, True]})
    holds(tsckit.source(data).read(), [[[1.5, 2.5]]], ["True"], ["1"])


def test_a_damaged_parquet_file(refused, tmp_path):
    content = as_parquet({"x": [1.0]}, tmp_path / "whole").read_bytes()
    assert "Parquet" in refused(content[:-20])
