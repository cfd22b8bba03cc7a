"""Files as pandas, R, MATLAB, NumPy and data loggers write them."""

import numpy as np
import pytest

import tsckit
from tsckit_files import export

VALUES = [[0.5, 0.25, 0.75], [0.9, 0.1, 0.3], [0.2, 0.8, 0.4]]
ROWS = ["0.5,0.25,0.75,x", "0.9,0.1,0.3,y", "0.2,0.8,0.4,x"]


def lines(*rows, separator=","):
    return "\n".join(rows).replace(",", separator) + "\n"


def numbered(form):
    return [form.format(n) + "," + row for n, row in enumerate(ROWS, 1)]


SAVED_AS = {
    "write.table": lines('"a","b","c","class"', *numbered('"{}"'), separator=" "),
    "write.table with tabs": lines('"a","b","c","class"', *numbered('"{}"'), separator="\t"),
    "savetxt": lines("# made today", "# a,b,c,label", *ROWS, separator=" "),
    "row numbers": lines("#,a,b,c,label", *numbered("{}")),
    "ids without a header": lines(*numbered("10{}7")),
    "wavelengths": lines("sample,400.5,401.1,402.3,type", *numbered("s{}")),
    "class_id": lines("a,b,c,class_id", *ROWS),
    "logger": lines(
        "TOA5,station,CR1000,123,Std.32,CPU:pump,1,Table1",
        "TIMESTAMP,RECORD,a,b,c,state",
        "TS,RN,V,V,Deg C,",
        ",,Min,Avg,Avg,Smp",
        *numbered("2024-01-01 00:0{0}:00,{0}"),
    ),
}


@pytest.mark.parametrize("habit", SAVED_AS)
def test_each_gives_the_same_table(read, habit):
    data = read(SAVED_AS[habit])
    assert data.X.tolist() == VALUES
    assert list(data.labels) == ["x", "y", "x"]


def test_savetxt_keeps_its_names(read):
    data = read("# a label b\n0.5 1 7\n0.25 2 7\n")
    assert (data.schema.columns, list(data.labels)) == (("a", "b"), ["1", "2"])


def test_skip_passes_over_any_preamble(read, refused):
    preamble = ["Samples,3,3,3", "Date,1,1,1", "End"]
    assert read(lines(*preamble, "a,b,c,label", *ROWS), skip=3).X.tolist() == VALUES
    assert "line 5" in refused(lines(*preamble, "a,label", "oops,x", "1.5,y"), skip=3)
    assert "no rows" in refused(lines(*ROWS), skip=10**12)


@pytest.mark.parametrize("first", ["ERR,ERR,ERR,x", "ERR,ERR,ERR,2024-01-01"])
def test_a_failed_first_reading_is_not_a_row_of_units(refused, first):
    assert "line 2, column a: 'ERR'" in refused(lines("a,b,c,label", first, *ROWS))


def test_one_word_does_not_retype_whole_numbers_however_often_it_comes(refused):
    assert "line 3, column a: 'off'" in refused("a,label\n1,x\noff,y\noff,x\noff,y\n")


@pytest.mark.parametrize("cell", ["0x1F", "1.5D+00"])
def test_spoilt_numbers_are_not_categories(refused, cell):
    assert "is not a number" in refused(f"x,1.5,2.5,{cell}\ny,0.5,3.5,{cell}\n", label="first")


@pytest.mark.parametrize("last", ["state", "6"])
def test_a_numeric_header_is_found_over_rising_whole_numbers(read, last):
    totals = np.random.default_rng(0).integers(1, 99, (12, 6)).cumsum(axis=1)
    rows = [",".join(map(str, [*row, n % 2])) for n, row in enumerate(totals)]
    assert read(lines(f"0,1,2,3,4,5,{last}", *rows), label="last").X.tolist() == totals.tolist()


def test_a_ramp_in_a_few_rows_is_not_a_header(read):
    assert list(read("0.1,0.2,0.3,0.4,up\n0.4,0.1,0.3,0.2,down\n").labels) == ["up", "down"]


@pytest.mark.parametrize("labels", [("0", "1"), ("up", "down")])
def test_a_ramp_is_not_a_header_in_ucr_text(read, tmp_path, labels):
    data = read(lines("a,b,c,label", f"0.1,0.2,0.3,{labels[0]}", *[f"7.5,1.5,4,{labels[1]}"] * 9))
    export(data, tmp_path / "Ramp_TRAIN.tsv")
    back = tsckit.source(tmp_path / "Ramp_TRAIN.tsv").read()
    assert (back.X[:, 0].tolist(), list(back.labels)) == (data.X.tolist(), list(data.labels))


@pytest.mark.parametrize(
    ("times", "order"),
    [
        (["23:59:58", "23:59:59", "00:00:00"], [0, 1, 2]),
        (["00:00:00", "23:59:59", "23:59:58"], [2, 1, 0]),
        (["16:00", "00:00", "08:00"], [1, 2, 0]),
        (["1 days 00:00:00", "0 days 23:59:59.5", "0 days 23:59:59"], [2, 1, 0]),
        (["10 sec", "0 sec", "5.5 sec"], [1, 2, 0]),
        (["01:00.0", "00:59.5", "00:59.0"], [2, 1, 0]),
    ],
)
def test_clocks_and_elapsed_times_order_the_rows(read, times, order):
    rows = [f"{case},{time},{n},x" for n, time in enumerate(times) for case in "ab"]
    assert read(lines("id,time,v,label", *rows)).X.tolist() == [[order]] * 2


def test_a_header_of_hours_may_pass_midnight(read):
    assert read(lines("23:00,00:00,01:00,label", *ROWS)).X.tolist() == VALUES


@pytest.mark.parametrize(
    ("header", "row"),
    [(",0", "{0},{1}"), ("id,time,v", "7,{0},{1}"), ("Zeit,v", "{0}.5,{1}")],
)
def test_a_case_file_gives_only_its_values(write, header, row):
    values = [0.5, 0.25, 0.75, 0.1, 0.9]
    path = write(lines(header, *(row.format(*pair) for pair in enumerate(values))), "all/ok/p.csv")
    assert tsckit.source(path.parents[1]).read().X.tolist() == [[values]]


def test_a_case_file_may_have_the_default_header_of_pandas(write):
    path = write("0,1,2\n0.1,0.2,0.3\n0.4,0.5,0.7\n", "all/ok/p.csv")
    assert tsckit.source(path.parents[1]).read().X.shape == (1, 3, 2)
