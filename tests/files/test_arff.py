import os
import threading

import numpy as np
import pytest

import tsckit
import tsckit_files
from tests.files.tables import NAN, decoded, holds
from tests.toys import Majority
from tsckit_files import limits

HEAD = "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@attribute c {no,yes}\n@data\n"


def test_as_moa_writes_it(read):
    batch = read(HEAD + "\n1,y,yes,\n2,x,no,\n")
    holds(batch, [[1, 1], [2, 0]], ["yes", "no"])
    assert (batch.schema.columns, batch.schema.declared, batch.weights) == (("a", "b"), 2, None)


def test_sparse_rows_omit_zeros_and_first_values(read):
    batch = read(HEAD + "{0 1.5,2 yes}\n{}\n{ 0 ?, 1 'y' }, {3}\n")
    holds(batch, [[1.5, 0], [0, 0], [NAN, 1]], ["yes", "no", "no"])
    assert batch.weights.tolist() == [1, 1, 3]


def test_weights_comments_and_missing_values(read):
    batch = read(HEAD + "1,x,no,{0.5}\n% note, 'open\n?,?,? % why, and 'how\n3, y, yes\n")
    holds(batch, [[1, 0], [NAN, NAN], [3, 1]], ["no", None, "yes"])
    assert batch.weights.tolist() == [0.5, 1, 1]


def test_quotes_escapes_and_type_spellings(read):
    batch = read(
        "% c\n@RELATION 'a b'\n@ATTRIBUTE 'my x' INTEGER [0,9]\n@attribute s\tstring\n"
        "@attribute when date 'yyyy-MM-dd'\n"
        """@attribute k{'a,b', c, "it's", 'q\\'}', '?', 5%}\n@DATA\n"""
        "1,'one, two',2020-01-01,'a,b'\n2,z,?,\"it's\"\n3,z,?,'q\\'}'\n4,?,?,'?'\n5,z,?,5%\n"
    )
    assert decoded(batch) == [[1, "one, two"], [2, "z"], [3, "z"], [4, None], [5, "z"]]
    assert batch.labels.tolist() == ["a,b", "it's", "q'}", "?", "5%"]
    assert batch.schema.columns == ("my x", "s")


def test_tabs_between_values(read):
    holds(read(HEAD + "1\tx\tyes\n2  y no\n"), [[1, 0], [2, 1]], ["yes", "no"])


def test_spaces_and_line_breaks_where_weka_allows_them(read):
    head = "@attribute a real\n@attribute b\n {x,\n y}\n@attribute c {no yes}\n@data\n"
    holds(read(head + "1 y,yes\n2,x,no%why\n"), [[1, 1], [2, 0]], ["yes", "no"])


def test_sparse_rows_stream_but_are_not_held_beyond_the_limit(write, monkeypatch):
    monkeypatch.setattr(limits, "GROWTH_ALLOWANCE", 1 << 20)
    head = "".join(f"@attribute a{n} real\n" for n in range(1000)) + "@attribute c {x}\n@data\n"
    source = tsckit.source(write(head + "{}\n" * 3000))
    assert sum(map(len, source.batches())) == 3000
    with pytest.raises(tsckit.DataError, match="sparse rows"):
        source.read()
    assert tsckit.fit(Majority(), source).counts_ == {0: 3000}


def test_relational_series_padded_with_missing_values(read):
    batch = read(
        "@relation r\n@attribute s relational\n@attribute t1 numeric\n@attribute t2 numeric\n"
        "@end s\n@attribute k {A,B}\n@data\n'1,2\\n3,4',A\n\"5,?\\n6,?\",B\n"
    )
    holds(batch, [[[1, 2], [3, 4]], [[5, NAN], [6, NAN]]], ["A", "B"])
    assert batch.lengths.tolist() == [2, 1]


@pytest.mark.parametrize("name", ["Class", "kind"])
def test_a_label_in_the_middle_and_a_numeric_id(read, name):
    text = (
        f"@attribute ID real\n@attribute {name} {{A,B}}\n@attribute x real\n@data\n7,B,1\n8,A,2\n"
    )
    holds(read(text), [[1], [2]], ["B", "A"], ["7", "8"])


def test_a_current_is_not_an_id(read):
    text = "@attribute Id\n real\n@attribute Iq real\n@attribute c {a}\n@data\n0.5,1,a\n"
    holds(read(text), [[0.5, 1]], ["a"])


def test_the_label_can_be_chosen(read):
    holds(read(HEAD + "1,y,no\n", label="b"), [[1, 0]], ["y"])


def test_a_model_keeps_its_last_nominal_feature(read):
    trained = read(HEAD + "1,y,no\n")
    unlabelled = "@attribute a numeric\n@attribute b {y,x}\n@data\n1,x\n"
    assert decoded(read(unlabelled, like=trained)) == [[1, "x"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "1,z,no\n", "line 6, column b: 'z' is not among"),
        (HEAD + "1,x\n", "line 6 has 2 of the 3 fields"),
        (HEAD + "1,x,no,7\n", "line 6 has more than the 3 fields"),
        (HEAD + "{3 1}\n", "line 6 needs rising indices below 3"),
        (HEAD + "{0 1\n", "line 6 is not a sparse row"),
        (HEAD + "1,x,no,{-1}\n", "line 6 has a weight"),
        (HEAD + "1,'x,no\n", "line 6 opens a quote"),
        ("@attribute a {x,y\n@data\n", "line 1: the list of values does not end"),
        ("@attribute a float\n@data\n", "line 1: expected @attribute NAME TYPE"),
        ("@attribute a real\n@attribute target real\n@data\n1,0.5\n", "regression target"),
    ],
)
def test_faults_are_named_with_their_line(refused, text, message):
    assert message in refused(text)


@pytest.mark.parametrize("name", ["GunPoint", "ItalyPowerDemand", "BasicMotions"])
def test_the_archives_forms_of_one_data_set_agree(shared_data, name):
    first, *others = (
        tsckit.source(path).read() for path in (shared_data / "ucr" / name).glob("*_TRAIN.*")
    )
    assert others
    for other in others:
        assert other.labels.tolist() == first.labels.tolist()
        np.testing.assert_allclose(other.X.ravel(), first.X.ravel(), atol=1e-6)


def both_forms(name, values):
    """The same table as ARFF and as CSV."""
    rows = "".join(f"{v},{n * 7 % 11}.5,{'ab'[n % 3 > 0]}\n" for n, v in enumerate(values))
    header = f"@attribute {name} real\n@attribute load real\n@attribute class {{a,b}}\n@data\n"
    return header + rows, f"{name},load,class\n{rows}"


@pytest.mark.parametrize(
    ("name", "values", "columns"),
    [
        ("n", range(50), ("load",)),
        ("seconds", [n / 4 for n in range(50)], ("load",)),
        ("x", range(50), ("x", "load")),
        ("level", [n % 1500 for n in range(6000)], ("level", "load")),
    ],
)
def test_a_rising_attribute_has_the_role_that_it_has_in_csv(read, name, values, columns):
    arff, csv = both_forms(name, values)
    batch = read(arff, "a.arff")
    assert batch.schema.columns == read(csv).schema.columns == columns
    assert batch.ids.tolist() == read(csv).ids.tolist()
    assert read(arff, "a.arff", like=batch).schema.columns == columns
    assert read(arff, "a.arff", keep=name).schema.columns == (name, "load")


def test_a_rising_attribute_stays_if_it_may_be_sorted_or_was_exported(read, tmp_path, caplog):
    arff, _ = both_forms("size", [1.3**n for n in range(50)])
    assert read(arff, "a.arff").schema.columns == ("size", "load")
    assert "'size' only rises" in caplog.text
    kept = read(both_forms("n", range(50))[0], "a.arff", keep="n")
    tsckit_files.export(kept, tmp_path / "copy.arff")
    assert tsckit.source(tmp_path / "copy.arff").read().X.tolist() == kept.X.tolist()


def test_a_clock_is_left_out_of_a_pipe_too(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    text = both_forms("seconds", [n / 4 for n in range(50)])[0]
    (writer := threading.Thread(target=pipe.write_text, args=[text])).start()
    assert tsckit.source(pipe).read().schema.columns == ("load",)
    writer.join()
