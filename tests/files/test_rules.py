"""The rules for roles and order, each on inputs that once gave a wrong table in silence."""

import io
import re

import numpy as np
import pytest

import tsckit
from tests.files.tables import NAN, as_text, holds

RANDOM = np.random.default_rng(0)
ROWS = 3000


def noise(n):
    return RANDOM.normal(size=n).round(3)


def blocks(n, *texts):
    return np.array(texts)[np.arange(n) * len(texts) // n]


def mixed(n, *texts):
    return np.resize(texts, n)[RANDOM.permutation(n)]


def climbing(n):
    return 1000 + RANDOM.integers(1, 12, n).cumsum()


def table(**columns):
    return as_text([list(columns), *zip(*columns.values(), strict=True)])


def advice(message):
    """Each set of options that a message says to add."""
    found = re.findall(r"\w+=\w+(?:,\w+=\w+)*", re.split(r"[Aa]dd ", message, maxsplit=1)[1])
    assert found
    return found


VALUES = {
    "i_d": noise,
    "I_D": lambda n: RANDOM.integers(-500, 500, n),
    "ID": noise,
    "v_id": noise,
    "T": lambda n: 20 + noise(n),
    "time": lambda n: np.resize([5.5, 1.5, 9.5, 2.5], n),
    "NO": lambda n: np.resize([31, 7, 19, 7], n),
    "index": noise,
    "step": lambda n: np.resize([3, 9, 1, 4], n),
    "age": lambda n: np.sort(RANDOM.integers(20, 24, n)),
    "warmth": lambda n: np.r_[np.arange(n * 2 // 3), np.zeros(n - n * 2 // 3)] / 4,
    "case": lambda n: np.resize(["upper", "lower"], n),
}
NOT_VALUES = {
    "serial": climbing,
    "Messung": climbing,
    "countdown": lambda n: climbing(n)[::-1],
    "millis": lambda n: np.arange(n) % (n // 2) * 10,
    "uptime": lambda n: np.arange(n) // 2,
    "Laufzeit": lambda n: (np.arange(n) * 0.02 + noise(n) / 2000).round(4),
    "时间": lambda n: np.arange(n) / 8,
    "Sekunde": lambda n: np.arange(n) // max(1, min(5, n // 12)),
    "pump_id": lambda n: np.resize([4, 9, 7], n),
    "Datei": lambda n: [f"rec{k}.wav" for k in RANDOM.permutation(n)],
}


@pytest.mark.parametrize("n", [12, 45, ROWS])
@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("name", [*VALUES, *NOT_VALUES])
def test_the_content_decides_what_is_a_value(read, caplog, name, first, n):
    odd, load = {name: (VALUES | NOT_VALUES)[name](n)}, {"load": noise(n)}
    columns = odd | load if first else load | odd
    text = table(**columns, label=blocks(n, "ok", "worn"))
    assert read(text).schema.columns == (tuple(columns) if name in VALUES else ("load",))
    assert name in VALUES or repr(name) in caplog.text
    assert len(caplog.records) <= 1
    assert read(text, keep=name).schema.columns == tuple(columns)


def test_shuffled_numbers_that_never_repeat_are_ids(read):
    ids = 500 + RANDOM.permutation(60)
    batch = read(table(load=noise(60), Teil=ids, label=mixed(60, "a", "b")))
    assert batch.ids.tolist() == list(map(str, ids))


def long_table(cases, length, case="pump", time="tick", by_time=False):
    c, t = np.divmod(np.arange(cases * length), length)
    if by_time:
        t, c = np.divmod(np.arange(cases * length), cases)
    return table(**{"flow": noise(len(c)), time: t, case: 7 * c, "label": c % 2})


QUESTIONS = {
    "set point": table(target=mixed(30, 50, 60), actual=noise(30), state=mixed(30, "ok", "worn")),
    "set point last": table(fault=mixed(30, "y", "n"), x=noise(30), target=mixed(30, 50, 60)),
    "set point and flag": table(target=mixed(30, 50, 60), x=noise(30), broken=mixed(30, 0, 1)),
    "whole units": table(mass=[f"{n}kg" for n in range(12)], x=noise(12), label=["a"] * 12),
    "long without a header": long_table(4, 5).partition("\n")[2],
    "cabin": table(**{"class": mixed(30, 1, 2, 3)}, age=noise(30), survived=mixed(30, 0, 1)),
    "gear": table(load=noise(30), status=mixed(30, "ok", "bad"), gear=mixed(30, 1, 2, 3)),
    "unique label": table(load=noise(30), heat=noise(30), label=[f"r{n}" for n in range(30)]),
    "regression": table(load=noise(30), heat=noise(30), target=noise(30)),
    "sorted": table(price=np.sort(noise(30)), load=noise(30), label=mixed(30, "a", "b")),
    "short long": long_table(2, 4),
    "long long": long_table(2, 1500, "Gerät", "Schritt Nr."),
    "many cases": long_table(1200, 3, by_time=True),
    "named id": long_table(4, 5, "id", "k"),
    "named time": long_table(4, 1100, "rig", "time"),
    "no time": table(id=blocks(6, "p", "q"), flow=[3, 1, 2, 2, 5, 1], label=blocks(6, "a", "b")),
    "same time": "id,time,v,label\np,1,3,a\np,1,1,a\np,2,2,a\n",
    "changing label": "id,time,v,label\np,1,3,a\np,2,1,b\np,3,2,a\n",
    "both ends": "1,0.5,0.2,0\n2,0.1,0.4,1\n" * 3,
    "inner words": "4,rest,0.3,0.1;\n5,move,0.2,0.7;\n" * 3,
    "monitor": "".join(f"10:15:0{n}.120 -> {n}.48,-1.83,0.5\n" for n in range(6)),
    "named readings": table(reading=[f"T={n}.5" for n in range(12)], x=noise(12), label=["a"] * 12),
    "thousands": 'a,b,label\n"1,234",987,x\n',
    "day first": "id,date,v\np,01/02/2024,1.5\np,02/01/2024,2.5\n",
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_two_readings_stop_and_each_advice_works(write, refused, name):
    for options in advice(refused(QUESTIONS[name])):
        assert len(tsckit.source(f"{write(QUESTIONS[name])},{options}").read())


def test_a_set_point_with_fractions_is_a_value(read):
    batch = read(table(target=noise(30), actual=noise(30), state=mixed(30, "ok", "worn")))
    assert (batch.schema.columns, len(batch.schema.classes)) == (("target", "actual"), 2)


@pytest.mark.parametrize("name", ["signal", "Channel", "dim"])
def test_readings_are_not_channel_names(read, name):
    batch = read(f"id,time,{name},temp,label\np,0,501,1.5,a\np,1,501,0.5,a\np,2,503,2.5,a\n")
    holds(batch, [[[501, 501, 503], [1.5, 0.5, 2.5]]], ["a"])


@pytest.mark.parametrize("steps", ["t{}:4", "T{}:4", "{}:6", "s{}:12", "amp_{}:20", "x{}:40"])
def test_details_are_not_points_of_a_series(read, caplog, steps):
    form, length = steps.split(":")
    series = {form.format(n + 1): noise(6) for n in range(int(length))}
    text = table(subject=blocks(6, 3, 7), **series, rpm=mixed(6, 1797, 1772), label=["a", "b"] * 3)
    assert read(text).schema.columns == tuple(series)
    assert "'subject' as the group" in caplog.text
    assert "leaving out 'rpm'" in caplog.text


def test_details_are_not_channels_but_a_climbing_reading_is(read):
    case, time = np.divmod(np.arange(40), 10)
    columns = {"subject": case // 2, "heat": 1.5 * time + noise(40) / 9, "v": noise(40)}
    assert read(table(id=case, time=time, **columns)).schema.columns == ("heat", "v")


def test_a_label_is_found_before_a_last_column_of_row_numbers(read):
    batch = read(table(v=noise(40), kind=blocks(40, "a", "b"), seq=range(40)))
    assert (batch.schema.columns, batch.schema.classes) == (("v",), ("a", "b"))


def test_numbered_features_do_not_push_out_the_others(read):
    features = {f"V{n}": noise(6) for n in range(1, 29)}
    assert read(table(**features, Amount=noise(6), Class=[0, 1] * 3)).X.shape == (6, 29)


@pytest.mark.parametrize(
    "names",
    [
        "w51,w52,w1,w2",
        "w51,w52,w6,w7",
        "h22,h23,h0,h1",
        "lag3,lag2,lag1,lag0",
        "2024.8,2024.9,2024.10,2024.11",
    ],
)
def test_steps_in_a_valid_order_stay(read, names):
    holds(read(f"id,{names},label\np,1.5,2.5,3.5,4.5,a\n"), [[1.5, 2.5, 3.5, 4.5]], ["a"])


NANOSECONDS = [1_700_000_000_000_000_000 + 10 * n for n in range(4)]
TIMES = {
    "date": ["24-03-30", "24-03-31", "24-04-01", "24-04-02"],
    "Datum": ["30.03.24", "31.03.24", "01.04.24", "02.04.24"],
    "date,time": ["2024-03-01,2200", "2024-03-01,2300", "2024-03-02,0", "2024-03-02,100"],
    "hour,date": ["22,2024-03-01", "23,2024-03-01", "0,2024-03-02", "1,2024-03-02"],
    "Date,Time": ["20240301,22:00", "20240302,01:00", "20240302,22:00", "20240303,01:00"],
    "day,hour": ["1,0", "1,12", "2,0", "2,12"],
    "time": NANOSECONDS,
    "Time": [f"1700000000.0000000{n}0" for n in range(4)],
    "timestamp": [f"2024-03-01T00:00:00.0000000{n}0" for n in range(4)],
}


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 0, 3, 1]])
@pytest.mark.parametrize("names", TIMES)
def test_times_give_the_true_order(read, names, order):
    rows = [["p", TIMES[names][n], [5, 2, 7, 1][n]] for n in order]
    holds(read(as_text([["id", names, "v"], *rows])), [[[5, 2, 7, 1]]])


def test_a_clock_that_starts_again_keeps_the_order_but_swapped_blocks_do_not(read):
    def values(times, **options):
        return read(table(id=["p"] * 4, time=times, v=[5, 2, 7, 1]), **options).X.ravel().tolist()

    assert values([2200, 2300, 0, 100]) == values([65520, 65530, 4, 14]) == [5, 2, 7, 1]
    assert values([2, 3, 0, 1]) == values([2200, 2300, 0, 100], time="time") == [7, 1, 5, 2]


@pytest.mark.parametrize("spelling", ["1.0", "1.00", "1.000000e+00", '"1,0"'])
def test_one_whole_number_is_one_class(read, spelling):
    batch = read(f"x,label\n0.5,1\n0.1,{spelling}\n0.3,01\n")
    assert batch.labels.tolist() == ["1", "1", "01"]


def test_a_model_keeps_its_spelling_of_a_class(read):
    trained = read("x,label\n0.5,1.0\n0.1,0.0\n")
    assert read("x,label\n0.5,0\n0.1,1\n", like=trained).labels.tolist() == ["0.0", "1.0"]


LABVIEW = (
    "LabVIEW Measurement\t\nWriter_Version\t2\n***End_of_Header***\t\n\t\nChannels\t2\t\t\n"
    "Samples\t6\t6\t\nY_Unit_Label\tVolts\tAmps\t\nX_Dimension\tTime\tTime\t\nX0\t0.0\t0.0\t\n"
    "Delta_X\t0.01\t0.01\t\n***End_of_Header***\t\t\t\nX_Value\ta\tb\tComment\n"
)
PAIRS = [[0.5, 0.25], [0.1, 0.75], [0.9, 0.5], [0.2, 0.1], [0.7, 0.3], [0.4, 0.8]]


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ('"a","b"\n', '"{n}",{0},{1}\n'),
        ("a b\n", "{n} {0} {1}\n"),
        ("a\tb\n", "car{n}\t{0}\t{1}\n"),
        ("a,b;\n", "{0},{1};\n"),
        ("a,b,Start,Increment,\nVolt,Volt,-1.0e-03,1.0e-05\n", "{0},{1},\n"),
        (LABVIEW, "0.0{n}\t{0}\t{1}\n"),
    ],
)
def test_exports_of_instruments_and_of_r(read, head, row):
    batch = read(head + "".join(row.format(*pair, n=n) for n, pair in enumerate(PAIRS, 1)))
    assert (batch.schema.columns, batch.X.tolist()) == (("a", "b"), PAIRS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a,b,label\n1.5,2,ok\n1.6,2,"bad\n1.7,2,ok\n1.8,2,bad"\n', "line 3 opens a quote"),
        ('a,notes,label\n1.5,",ok\n1.6,",bad\n1.2,,ok\n', "line 2 opens a quote"),
        ("reg,label\n0x1A,ok\n0xFF,bad\n", "line 2, column reg: '0x1A' is not a number"),
        ("a,label\n1.5,ok\n2.5,#REF!\n", "line 3, column label: '#REF!'"),
        ("a,site,label\n1,n,ok\n2,s,ok\n1,#N/A,ok\n", "line 4, column site: '#N/A'"),
        ("site,state\nn,ok\ns,bad\nn,ok\nsite,state\ns,ok\nn,bad\n", "line 5 repeats the header"),
        ("0,1,2,label\n" + ".5,.2,.1,a\n" * 5 + "0,1,2,label\n", "line 7 repeats the header"),
        ("7,0.44\n" + "0.17,1.14,0.52\n" * 9, "line 1 has 2 of the 3 fields"),
        ("0.17,1.14,0.52\n" * 9 + "0.1,1.\n", "line 10 has 2 of the 3 fields"),
        ("fine\n\t5\t15\n\t6\t40\n\njam\n\t36\t58\n\t2\t28\n", "holds only 'jam'"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 4\n", "git lfs pull"),
        ("id,time,v,label\np,0,3,a\n,1,1,a\n,2,2,a\nq,0,1,b\n,1,2,b\n", "line 3 has no id"),
    ],
)
def test_what_cannot_arrive_whole_is_named(refused, text, message):
    assert message in refused(text)


def test_an_early_fault_shows_the_lines_and_its_advice_works(read, refused):
    text = "7,0.44\n" + "0.17,1.14,0.52\n" * 9
    assert "1: 7 | 0.44\n" in refused(text)
    assert "skip=" in refused(text)
    assert read(text, skip=1).X.shape == (9, 3)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        *(("a,label\n1,x\n", {name: 2}) for name in ("array", "step", "rate")),
        ("a,label\n1,x\n", {"sheet": "2"}),
        ("a,label\n1,x\n", {"group": "file"}),
        ("a,label\n1,x\n", {"layout": "channels"}),
        ("a,b,label\n1,u,x\n", {"channel": "b"}),
        ("a,label\n1,x\n", {"dayfirst": True}),
        ("id,time,v\np,0,1\np,1,2\n", {"nominal": "v"}),
        ("@data\n1,2:a\n", {"ignore": 1}),
        ("@attribute a real\n@data\n1\n", {"skip": 1}),
        ("@attribute a real\n@data\n1\n", {"layout": "long"}),
        ("1,2,3\n", {"format": "ucr", "id": 1}),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(read, text, options):
    with pytest.raises(tsckit.TsckitError, match=f"{list(options)[-1]}="):
        read(text, **options)


def test_none_may_be_written_as_text(read):
    text = table(time=np.arange(12) / 2, x=noise(12), label=mixed(12, "a", "b"))
    assert read(text, time="none").schema.columns == ("time", "x")


def test_an_older_model_keeps_the_columns_that_it_was_trained_on(read):
    text = table(serial=climbing(30), load=noise(30), label=mixed(30, "a", "b"))
    assert read(text, like=read(text, keep="serial")).schema.columns == ("serial", "load")


class TestFolders:
    @pytest.fixture
    def folder(self, write, tmp_path):
        def build(*texts, **options):
            for number, text in enumerate(texts):
                write(text, f"cases/{'ab'[number % 2]}/{number}.csv")
            return tsckit.source(tmp_path / "cases", **options).read()

        return build

    @pytest.mark.parametrize("name", ["T", "t", "Time", "step"])
    def test_a_reading_is_not_the_time(self, folder, name):
        heat, damp = [21.5, 20.5, 23.5, 22.5, 19.5, 24.1], noise(6)
        holds(folder(table(**{name: heat, "RH": damp})), [[heat, damp]], ["a"])

    @pytest.mark.parametrize("name", ["T", "heat"])
    def test_a_column_that_rises_in_only_some_files_is_a_value(self, folder, name):
        rising, flat = (table(**{name: v, "x": noise(12)}) for v in (np.arange(12) / 2, noise(12)))
        assert folder(rising, rising, flat).schema.columns == (name, "x")

    @pytest.mark.parametrize("name", ["seconds_elapsed", "Zähler", "packet"])
    def test_a_second_clock_is_left_out(self, folder, name):
        files = [table(time=range(n), x=noise(n), **{name: np.arange(n) * 5}) for n in (3, 16)]
        assert folder(*files).schema.columns == ("x",)

    @pytest.mark.parametrize("n", [10, 1100])
    def test_a_channel_is_left_out_only_if_it_is_always_empty(self, folder, n):
        empty, late = (table(gps=[""] * (n - 1) + [end], x=noise(n)) for end in ("", 1.5))
        assert folder(empty, empty).schema.columns == ("x",)
        assert folder(empty, late).X[1, 0, -1] == 1.5

    @pytest.mark.parametrize("name", ["Id", "target", "time"])
    def test_readings_with_the_name_of_a_role_are_channels(self, folder, name):
        text = table(**{name: [31, 42, 50, 22, 61, 77, 99]}, v=noise(7))
        assert folder(text, text).schema.columns == (name, "v")

    def test_a_label_that_changes_within_a_file(self, folder):
        with pytest.raises(tsckit.DataError, match="Add ignore=2"):
            folder("v,label\n3,a\n1,b\n")
        holds(folder("v,label\n3,a\n1,b\n", ignore=2), [[[3, 1]]], ["a"])

    def test_a_coarse_clock_keeps_the_order(self, folder, caplog):
        text = "time,v\n0.0,3\n0.0,1\n0.1,4\n0.1,2\n"
        holds(folder(text, text), [[[3, 1, 4, 2]]] * 2, ["a", "b"])
        assert caplog.text.count("keep the file's order") == 1

    def test_the_header_of_a_pandas_series(self, folder):
        header, plain = "0\n5.5\n6.5\n", "0.5\n5.5\n6.5\n"
        assert folder("0\n512\n530\n498\n").X.shape == (1, 1, 3)
        assert folder(header).X.shape == (1, 1, 2)
        assert folder(header, header=False).X.shape == (1, 1, 3)
        assert folder(header, plain).X[0].tolist() == [[0, 5.5, 6.5]]

    def test_an_empty_line_in_one_column_is_a_missing_value(self, folder):
        holds(folder("v\n5.5\n\n7.5\n1.5\n\n"), [[[5.5, NAN, 7.5, 1.5]]], ["a"])
        holds(folder("v\n\n5.5\n\n7.5\n\n1.5\n\n"), [[[5.5, 7.5, 1.5]]], ["a"])

    def test_labels_in_files_that_contradict_the_subfolders(self, folder):
        files = [f"x,label\n1.5,{label}\n0.5,{label}\n" for label in "uvv"]
        with pytest.raises(tsckit.DataError, match=r"label=label .* ignore=label"):
            folder(*files)
        assert folder(*files, label="label").labels.tolist() == ["u", "v", "v"]
        assert folder(*files, ignore="label").labels.tolist() == ["a", "a", "b"]

    def test_a_table_may_list_the_files_by_number(self, write):
        for name, text in {"1": "3\n4\n", "2": "5\n6\n", "target": "#id, y\n2,-1\n1,1\n"}.items():
            path = write(text, f"walks/walk_{name}.csv")
        assert tsckit.source(path.parent).read().labels.tolist() == ["1", "-1"]


class TestWorkbooks:
    @staticmethod
    def saved(rows, *merged):
        book = pytest.importorskip("openpyxl").Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(content := io.BytesIO())
        return content.getvalue()

    def test_merged_cells_count_for_each_row(self, read):
        rows = [["p", 0, 3, "a"], ["p", 1, 1, "a"], ["q", 0, 2, "b"], ["q", 1, 5, "b"]]
        rows = [["Report"], ["id", "time", "v", "label"], *rows]
        content = self.saved(rows, "A1:D1", "A3:A4", "A5:A6", "D3:D4", "D5:D6")
        holds(read(content), [[[3, 1]], [[2, 5]]], ["a", "b"], ["p", "q"])

    @pytest.mark.parametrize("row", [[1.5, "=A2*2", "x"], [1.5, 2, '=IF(A2>1,"x","y")']])
    def test_a_formula_without_a_result_is_named(self, refused, row):
        content = self.saved([["a", "b", "label"], row, [0.5, 1, "y"]])
        assert re.search("cell [BC]2 holds a formula", refused(content))
