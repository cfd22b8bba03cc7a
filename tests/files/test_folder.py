from random import Random

import pytest

import tsckit
from tests.files.tables import NAN, assert_same, holds
from tsckit_files.readers import small_files


@pytest.fixture
def folder(write, tmp_path):
    def build(files, **options):
        for name, content in files.items():
            write(content, f"cases/{name}")
        return tsckit.source(tmp_path / "cases", **options)

    return build


def test_labels_from_subfolders_and_files_in_any_form(folder):
    batch = folder(
        {
            "ok/p10.csv": "Y;Time;X\n4,5;1;2\n3;0;1\n".encode("utf-16"),
            "ok/p2.csv": "time,x,y\n0,5,6\n",
            "01/p1.csv": "Report\ntime,x,y\n0,7,9\n1,8,10\n",
            "README.md": "About",
            "ok/.DS_Store": b"\0",
        }
    ).read()
    X = [[[7, 8], [9, 10]], [[5, NAN], [6, NAN]], [[1, 2], [3, 4.5]]]
    holds(batch, X, ["01", "ok", "ok"], ["p1", "p2", "p10"])
    assert (batch.schema.columns, batch.lengths.tolist()) == (("x", "y"), [2, 1, 2])


@pytest.mark.parametrize(
    "text", ["1.5\n2\n3\n", "1.5,2,3\n", "value\n1,5\n2\n3\n", "t,value\n0,1.5\n1,2\n2,3\n"]
)
def test_a_single_channel_in_any_form(folder, text):
    batch = folder({"a/1.txt": text, "b/1.txt": text}).read()
    holds(batch, [[[1.5, 2, 3]]] * 2, ["a", "b"], ["a/1", "b/1"])


@pytest.mark.parametrize(
    "table", ["file,label\nq.csv,NA\np.csv,01\n", "state;id\n01;p\nNA;q\n", "p,01\nq,NA\n"]
)
def test_labels_from_a_table(folder, table):
    batch = folder({"p.csv": "1\n2\n", "q.csv": "3\n4\n", "labels.csv": table}).read()
    holds(batch, [[[1, 2]], [[3, 4]]], ["01", "NA"], ["p", "q"])


def test_a_table_elsewhere_is_an_input_too(folder, write):
    table = write("name,site,state\np,n,bad\n", "truth.csv")
    source = folder({"p.csv": "1\n2\n"}, labels=table, label="state")
    assert source.read().labels.tolist() == ["bad"]
    assert table in source.inputs()


def test_labels_inside_the_files(folder):
    assert folder({"p.csv": "x,label\n1,a\n2,a\n"}).read().labels.tolist() == ["a"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"p.csv": "1\n", "q.csv": "1\n", "labels.csv": "p,a\n"}, "no label for 'q.csv'"),
        ({"p.csv": "1\n", "labels.csv": "p,a\nr,b\n"}, "lists 'r'"),
        ({"p.csv": "1\n", "labels.csv": "p,a\np,b\n"}, "conflicting labels"),
        ({"a/p.csv": "x,y\n1,2\n", "a/q.csv": "x,z\n1,2\n"}, "q.csv has the channels"),
        ({"a/p.csv": "x,y\n1,2\n", "a/q.csv": "x,y,z\n1,2,3\n"}, "q.csv has the channels"),
        ({"a/p.csv": "1,2\n1,2\n", "a/q.csv": "1\n2\n"}, "q.csv has 1 channel"),
        ({"a/p.csv": "1\n", "q.csv": "1\n"}, "q.csv is not directly inside a subfolder"),
        ({"a/p.csv": "x\n1\n2\noops\n"}, "p.csv, line 4, column x"),
        ({"X_TEST.tsv": "1\t2\n", "X_TRAIN.tsv": "1\t2\n"}, "whole data sets.*X_TRAIN.tsv, and"),
        ({"photo.png": "x"}, "no data files"),
    ],
)
def test_faults_are_named(folder, files, message):
    with pytest.raises(tsckit.DataError, match=message):
        folder(files).read()


def random_file(random, header, row):
    """Mostly regular rows, but now and then a file of a kind that has rules of its own."""
    kind = random.choice(["plain"] * 20 + ["slow", "uneven", "reversed", "repeats", "takes"])
    times = list(range(random.choice([12, 12, 12, 9])))
    times = {
        "slow": [2 * time for time in times],
        "uneven": [time + 5 * (time > 4) for time in times],
        "reversed": times[::-1],
        "repeats": [time // 2 for time in times],
        "takes": [*times, None, *times],
    }.get(kind, times)
    label = random.choice("ab")
    lines = [
        "" if t is None else row.format(t=t, x=random.gauss(), y=random.gauss(), label=label)
        for t in times
    ]
    return random.choice(["\n", "\r\n"]).join([*header, *lines, *[""] * random.randrange(3)])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (["time,x,y"], "{t},{x:.3f},{y:.3f}"),
        (["time;x °C;note"], "{t};{x:.4f};fine"),
        (["x,when,label"], "{x:.0f},3 Jan 2024 10:00:{t:02},{label}"),
        ([], "{x:e} {y:e}"),
        (["x"], "{x:.2f}"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"rate": "2Hz"}])
def test_files_read_together_are_read_as_they_are_alone(
    folder, monkeypatch, caplog, header, row, options
):
    random = Random(0)
    files = {f"{n}.csv": random_file(random, header, row) for n in range(60)}
    source = folder(files, **options if "{t" in row else {})
    monkeypatch.setattr(small_files, "RUN_FILES", 4)
    together, notices = source.read(), set(caplog.messages)
    caplog.clear()
    # A named encoding makes each file go alone.
    alone = tsckit.source(source.path, encoding="utf-8", rate=source.rate).read()
    assert_same(together, alone)
    assert (together.schema, together.lengths.tolist()) == (alone.schema, alone.lengths.tolist())
    assert len(notices) == len(set(caplog.messages))


@pytest.mark.parametrize(
    ("last", "message"),
    [("3,oops,k", r"7\.csv, line 6, column x"), ("4,1.5,Total", r"7\.csv, line 6 is a row of tot")],
)
def test_a_fault_among_files_read_together_is_named(folder, last, message):
    text = "time,x,note\n0,2.5,k\n1,1.5,k\n2,3.5,k\n3,0.5,k\n"
    with pytest.raises(tsckit.DataError, match=message):
        folder({f"{n}.csv": text + last * (n == 7) for n in range(10)}).read()


def test_a_column_that_counts_in_all_files_but_one_is_a_value(folder):
    def text(counts):
        return "n,x\n" + "".join(f"{n},{n % 3}.5\n" for n in counts)

    files = {f"{n}.csv": text(range(10)) for n in range(20)}
    assert folder(files).read().schema.columns == ("x",)
    files["15.csv"] = text([1, 5, 2, 7, 3, 1, 9, 4, 2, 6])
    assert folder(files).read().schema.columns == ("n", "x")
