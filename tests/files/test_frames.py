import pytest

import tsckit
from tests.files import tables
from tests.files.tables import as_text, assert_same, decoded, holds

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


def test_lists_in_cells_are_refused(frame):
    with pytest.raises(tsckit.DataError, match="a list in each cell"):
        frame({"x": [[1.0], [2.0]], "label": ["a", "b"]}).read()


def test_a_pandas_index_gives_ids_and_categories_stay_nominal():
    columns = {"x": [0.5, 1.5], "grade": pandas.Categorical([7, 3]), "label": ["a", "b"]}
    batch = tsckit.source(pandas.DataFrame(columns, index=["p", "q"])).read()
    assert (decoded(batch), batch.ids.tolist()) == ([[0.5, "7"], [1.5, "3"]], ["p", "q"])


def test_timestamps_order_a_long_frame():
    times = pandas.to_datetime(["2024-01-02", "2024-01-01"])
    data = pandas.DataFrame({"id": [1, 1], "when": times, "v": [2.5, 1.5], "label": [True, True]})
    holds(tsckit.source(data).read(), [[[1.5, 2.5]]], ["True"], ["1"])


def test_a_damaged_parquet_file(refused, tmp_path):
    content = as_parquet({"x": [1.0]}, tmp_path / "whole").read_bytes()
    assert "Parquet" in refused(content[:-20])
