import pytest

import tsckit
from tests.files.tables import NAN, holds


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
        ({"X_TRAIN.tsv": "1\t2\n"}, "holds whole data sets"),
        ({"photo.png": "x"}, "no data files"),
    ],
)
def test_faults_are_named(folder, files, message):
    with pytest.raises(tsckit.DataError, match=message):
        folder(files).read()
