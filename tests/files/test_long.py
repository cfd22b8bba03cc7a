import datetime
import random

import pytest

from tests.files.tables import NAN, as_text, assert_same, holds, long


def test_rows_in_any_order(read):
    header, *rows = long()
    clean = read(as_text([header, *rows]))
    assert clean.X[1, :, 2].tolist() == rows[7][2:4]
    assert clean.schema.columns == ("flow", "pressure")
    random.Random(0).shuffle(rows)
    for order in (rows, sorted(rows, reverse=True), sorted(rows, key=lambda row: row[1])):
        shuffled = read(as_text([header, *order]))
        assert_same(shuffled, clean)
        assert shuffled.schema.classes == clean.schema.classes


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1), (0, 3, 1, 2)])
def test_the_only_text_of_a_long_table_is_its_label_wherever_it_stands(read, order):
    rows = [["id", "state", "time", "v"], *([c, "ab"[c], t, t / 2] for c in (0, 1) for t in (0, 1))]
    rows = [
        [*(row[column] for column in order), "w" if n == 0 else 0.5] for n, row in enumerate(rows)
    ]
    holds(read(as_text(rows)), [[[0, 0.5], [0.5, 0.5]]] * 2, ["a", "b"], ["0", "1"])


def test_times_sort_as_numbers_and_lengths_may_differ(read):
    batch = read("id,time,v,label\n10,10,3,a\n10,9,2,\n10,-1,1,\n9,1,4,b\n9,2,,b\n")
    holds(batch, [[[4, NAN, NAN]], [[1, 2, 3]]], ["b", "a"], ["9", "10"])
    assert batch.lengths.tolist() == [2, 3]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%y %H:%M:%S",
        "%Y/%m/%d %H:%M:%S.%f",
        "%d %b %Y %H:%M +0100",
        "%d-%b-%y %H:%M",
        '"%B %d, %Y %H:%M"',
    ],
)
def test_date_spellings(read, spelling):
    start = datetime.datetime(2023, 12, 30)
    times = [(start + datetime.timedelta(hours=11 * n)).strftime(spelling) for n in range(20)]
    rows = [["p", time, n] for n, time in enumerate(times)][::-1]
    holds(read(as_text([["id", "when", "v"], *rows])), [[range(20)]])


def test_dates_and_times_in_two_columns(read):
    text = "id,date,time,v\np,2024-01-02,00:30,2.5\np,2024-01-01,23:30,1.5\n"
    holds(read(text), [[[1.5, 2.5]]])


def test_a_gap_in_time_is_reported(read, caplog):
    read(as_text(long()))
    assert "unevenly" not in caplog.text
    read(as_text(long()[:3] + long()[4:]))
    assert "unevenly" in caplog.text


def test_time_zones_are_respected(read):
    text = "id,time,v\np,2024-01-01T10:00+05:30,1.5\np,2024-01-01T06:00Z,2.5\n"
    holds(read(text), [[[1.5, 2.5]]])


def test_day_or_month_first_matters_only_if_it_changes_the_order(read, refused):
    holds(read("id,date,v\np,02/01/2024,2.5\np,01/01/2024,1.5\n"), [[[1.5, 2.5]]])
    text = "id,date,v\np,01/02/2024,1.5\np,02/01/2024,2.5\n"
    assert "dayfirst=" in refused(text)
    holds(read(text, dayfirst=True), [[[2.5, 1.5]]])
    holds(read(text, dayfirst=False), [[[1.5, 2.5]]])


@pytest.mark.parametrize("name", ["channel", "axis"])
def test_a_column_of_channel_names(read, name):
    batch = read(f"id,{name},time,value,label\np,y,0,3,a\np,x,0,1,a\np,x,1,2,a\n")
    holds(batch, [[[1, 2], [3, NAN]]], ["a"])
    assert batch.schema.columns == ("x", "y")


def test_many_cases_in_order_of_time(read):
    rows = [[case, time, case + time, "a"] for time in range(2) for case in range(8000)]
    assert read(as_text([["id", "time", "v", "label"], *rows])).X.shape == (8000, 1, 2)


def test_a_stream_with_ids_and_times_is_not_long(read):
    rows = [[n, n // 3, n / 2, "a"] for n in range(8000)]
    assert read(as_text([["id", "time", "v", "label"], *rows])).X.shape == (8000, 1)


def test_unusual_names_are_ambiguous_until_named(read, refused):
    clean = read(as_text(long()))
    rows = [["pump", "time", "flow", "pressure", "label"], *long()[1:]]
    assert "id=pump" in refused(as_text(rows))
    assert_same(read(as_text(rows), id="pump"), clean)
    rows = [
        ["pump", "step", "v", "label"],
        *([n // 5, n % 5, n / 7, n // 5 % 2] for n in range(20)),
    ]
    assert "id=pump,time=step" in refused(as_text(rows))
    untimed = as_text([row[0], *row[2:]] for row in long())
    assert "layout=long" in refused(untimed)
    assert_same(read(untimed, layout="long"), clean)


def test_a_model_reads_one_recording_without_an_id(read):
    trained = read(as_text(long()))
    batch = read(as_text(row[1:-1] for row in long()[:6]), "monday.csv", like=trained)
    holds(batch, trained.X[:1], ids=["monday"])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("p,1,1,a\np,2,2,a\np,1.0,3,a\n", "line 4 is a duplicate of line 2: both give case 'p'"),
        ("p,1,1,a\np,2,2,b\n", "case 'p' has conflicting labels, 'b' here and 'a' on line 2"),
        ("p,1,1,a\np,2,1,a\np,,2,a\n", "line 4 has no time"),
        ("p,1,1,a\np,2,1,a\n,3,2,a\n", "line 4 has no id"),
        ("p,2024-01-01,1,a\np,2024-01-02,1,a\np,soon,2,a\n", "line 4, column time: 'soon'"),
        ("p,1,1,a\np,2,1,a\nTotal,,2,\n", "line 4, column id: this is a row of totals"),
    ],
)
def test_faults_are_named(refused, rows, message):
    assert message in refused("id,time,v,label\n" + rows)
