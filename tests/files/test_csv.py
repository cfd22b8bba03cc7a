"""Wide and stream tables: the roles of columns, and faults in cells."""

import numpy as np
import pytest

import tsckit
from tests.files.tables import NAN, as_text, assert_same, decoded, holds, stream, wide


def test_labels_come_back_as_typed(read, caplog):
    labels = ["Ok", "OK", "01", "1", "1.10", "1.1", "NA", "yes", "banana", "-1", "nan", "True"]
    batch = read(as_text([["x", "label"], *([n, text] for n, text in enumerate(labels))]), id=None)
    assert batch.schema.classes == tuple(labels)
    assert batch.schema.declared == 0
    assert "'Ok' and 'OK' look alike" in caplog.text


@pytest.mark.parametrize("names", [("id", "label"), ("ID", "Class"), ("pump_id", "TARGET")])
def test_usual_names_are_found_anywhere(read, names):
    text = "t1,{1},t2,{0},t3\n1,a,2,007,3\n4,b,5,8,6\n".format(*names)
    holds(read(text), [[1, 2, 3], [4, 5, 6]], ["a", "b"], ["007", "8"])


def test_y_is_a_channel_not_the_label(read, caplog):
    batch = read("time,x,y,z,activity\n0,1,1,3,walk\n1,4,0,6,run\n2,7,1,9,walk\n")
    holds(batch, [[1, 1, 3], [4, 0, 6], [7, 1, 9]], ["walk", "run", "walk"])
    assert "'activity' as the label" in caplog.text


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "pump", "index", "Sample"])
def test_a_numeric_id_is_not_data(read, name):
    rows = wide()
    rows[0][0] = name
    assert_same(read(as_text(rows)), read(as_text(wide())))


def test_measurements_are_never_the_label(read, refused, caplog):
    rows = [row[1:-1] for row in wide()]
    assert read(as_text(rows)).X.shape == (12, 6)
    assert "label=" in caplog.text
    rows[0][-1] = "target"
    assert "holds measurements" in refused(as_text(rows))


def test_whole_numbers_that_end_a_series_are_not_the_label(read):
    assert read("t1,t2,t3\n" + "1,0,1\n0,1,0\n" * 5).X.shape == (10, 3)


@pytest.mark.parametrize(
    "steps",
    [
        range(6),
        np.arange(6) / 4,
        [f"2024-01-0{day}" for day in range(1, 7)],
        [f"{day}/02/2024" for day in range(10, 16)],
        [f"08:{minute}" for minute in range(10, 16)],
    ],
)
@pytest.mark.parametrize("ends", [("id", "label"), ("pump", "state")])
def test_headers_that_are_numbers_or_dates(read, steps, ends):
    rows = [[ends[0], *steps, ends[1]], *wide()[1:]]
    assert_same(read(as_text(rows)), read(as_text(wide())))


def test_unusual_names_in_reverse_order(read):
    rows = [["pump", *range(2019, 2025), "state"], *wide()[1:]]
    assert_same(read(as_text(row[::-1] for row in rows)), read(as_text(wide())))


@pytest.mark.parametrize(
    "titles", ["Report, pumps, north\n", "Site,north,a\nRate,100,Hz\n\n", "a note\n" * 45]
)
@pytest.mark.parametrize("label", ["label", "state"])
def test_titles_as_wide_as_the_table(read, titles, label):
    batch = read(f"{titles}x,y,{label}\n" + "1.5,2,a\n" * 50)
    assert (batch.schema.columns, len(batch)) == (("x", "y"), 50)


def test_a_second_table_does_not_make_the_first_a_title(refused):
    assert "line 4, column x" in refused("site,x,state\nn,1,a\n\nsite,x,state\nn,2,b\nn,3,b\n")
    assert "line 4, column x" in refused("site,x,state\nn,1,a\n\nn,oops,b\nn,2,b\nn,3,b\n")


def test_a_header_of_numbers_only(read):
    rows = [range(7), *([*row[1:-1], n % 2] for n, row in enumerate(wide()[1:]))]
    holds(read(as_text(rows)), [row[1:-1] for row in wide()[1:]], ["0", "1"] * 6)


def test_steps_sorted_as_text_are_put_in_order(read):
    holds(read("t1,t10,t2,label\n1,10,2,a\n"), [[1, 2, 10]], ["a"])


def test_empty_cells(read):
    batch = read("id,label,t1,t2,t3\na,x,1,,3\nb,,4,5,\nc,y,NaN,NA,?\nd,x,6\n")
    holds(batch, [[1, NAN, 3], [4, 5, NAN], [NAN] * 3, [6, NAN, NAN]], ["x", None, "y", "x"])


def test_text_features_and_quotes(read):
    batch = read('x,site,label\n1,"a, ""b""",k\n2,"two\nlines",k\n,NA,k\n4,,k\n')
    assert decoded(batch) == [[1, 'a, "b"'], [2, "two\nlines"], [None, "NA"], [4, None]]


@pytest.mark.parametrize("size", [1, 5, 100])
def test_codes_follow_first_appearance_at_any_batch_size(write, size):
    batches = list(tsckit.source(write(as_text(stream()))).batches(size))
    assert max(map(len, batches)) == min(size, 12)
    assert np.concatenate([batch.y for batch in batches]).tolist() == [0, 1, 2] * 4
    assert len(batches[0].schema.classes) == min(size, 3)


def test_a_text_column_that_starts_empty(read):
    batch = read("x,site,label\n" + "1.5,,a\n" * 20_000 + "2.5,north,b\n")
    assert decoded(batch)[-1] == [2.5, "north"]


@pytest.mark.parametrize("cell", ["oops", "#DIV/0!", "12 kg", "1.2.3"])
@pytest.mark.parametrize("row", [1, 7, 12])
def test_a_stray_cell_is_named_and_never_retypes(refused, cell, row):
    rows = stream()
    rows[row][2] = cell
    assert f"line {row + 1}, column load: {cell!r} is not a number" in refused(as_text(rows))


def test_lines_are_counted_through_titles_quotes_and_blocks(refused):
    text = 'Report\n\nx,site,label\n1,"a\nb",k\n\n' + "1.5,c,k\r\n" * 100_000 + "bad,c,k\n"
    assert "line 100007, column x" in refused(text)


def test_units_in_every_cell_do_not_make_categories(refused):
    assert "column mass: '1.5 kg'" in refused("mass,label\n1.5 kg,a\n2.5 kg,b\n")


def test_categories_that_look_like_numbers(read, refused):
    text = "doors,label\n2,a\n4,b\n2,a\nmore,b\n"
    assert "nominal=" in refused(text)
    assert decoded(read(text, nominal="doors")) == [["2"], ["4"], ["2"], ["more"]]


@pytest.mark.parametrize(
    "text",
    [
        "id,a,b,label\n1,1,2,x\n2,3,4,y\nTotal,4,6,\n",
        "site,a,label\nn,1,x\nn,3,y\nTOTAL,4,\n",
        "a,label\n1,x\n3,y\n4,Total\n",
        "label,a,b\nx,1,2\ny,3,4\nSum,4,6\n",
        "time,a,label\n1,1,x\n2,3,y\nTotal,4,\n",
    ],
)
def test_total_rows_are_named(refused, text):
    assert "line 4 is a row of totals" in refused(text)


def test_a_class_may_be_called_total(read):
    assert len(read("label,a\ntotal,1\npartial,2\ntotal,3\n")) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,label\n1,2,0\n1,2\n", "line 3 has 2 of the 3 fields"),
        ("a,b,label\n1,2,x\n1,2,y\n1,2,3,x\n", "line 4 has more than the 3 fields"),
        ('a,b,label\n1,2,x\n1,2,"x\n', "line 3 opens a quote"),
        ("id,a,label\n1,2,3,x\n2,3,4,y\n", "line 2 has more than the 3 fields"),
        ("a,a,label\n1,2,x\n", "more than one column named 'a'"),
        ("a,class,label\n1,x,y\n", "Choose one with label="),
        ('a,b,label\n"1,234",987,x\n', "decimal=point or decimal=comma"),
        ("a;label\n1.234;x\n987;y\n", "decimal=point or decimal=comma"),
        (
            "a;label\n1,5;x\n2,5;y\n0.5;x\n",
            "line 4, column a: '0.5' is not a number with a decimal",
        ),
        ("a,b,label\n", "no rows below its header"),
        ("pump,0,1,2,state\n", "no rows below its header"),
        ("id,channel,t1,t2,label\n1,0,1,2,a\n1,0,3,4,a\n", "in the same channel"),
        ('[{"a": 1, "b": 2}]\n', "looks like JSON"),
        ("", "no rows"),
    ],
)
def test_faults_and_ambiguities_are_named(refused, text, message):
    assert message in refused(text)


def test_options_settle_ambiguities(read, refused):
    text = 'a,b,kind,state\n"1,234",5,x,y\n'
    holds(read(text, decimal="point", label="KIND", ignore=["b", 4]), [[1234]], ["x"])
    holds(read(text, decimal="comma", ignore="kind"), [[1.234, 5]], ["y"])
    assert "did you mean 'state'" in refused(text, label="stat")


def test_a_decimal_comma_that_first_shows_late(read):
    assert read("a;label\n" + "1;x\n" * 30_000 + "2,5;y\n").X[-1, 0] == 2.5


class TestForAModel:
    def test_columns_keep_their_names_and_types(self, read):
        trained = read("size,grade,state\n1.5,low,a\n2.5,high,b\n")
        batch = read("Grade ,extra,SIZE\n01,oops,3\n2,#REF!,4\n", like=trained)
        assert batch.schema.columns == ("grade", "size")
        assert (decoded(batch), batch.y.tolist()) == ([["01", 3], ["2", 4]], [-1, -1])

    def test_chosen_roles_are_remembered(self, read):
        trained = read("state,unit,a,b\nx,5,1,2\ny,9,3,4\n", label="state", id="unit")
        holds(read("b,a,unit,state\n2,1,6,y\n", like=trained), [[2, 1]], ["y"], ["6"])

    def test_a_file_without_its_header(self, read):
        trained = read(as_text(wide()))
        batch = read(as_text(row[:-1] for row in wide()[1:]), like=trained)
        holds(batch, trained.X, ids=trained.ids.tolist())

    def test_a_longer_series_is_not_cut(self, read):
        trained = read("t1,t2,label\n1,2,a\n")
        holds(read("t1,t2,t3\n1,2,3\n", like=trained), [[1, 2, 3]])
