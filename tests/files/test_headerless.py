"""UCR text, and other files without a header."""

import gzip

import numpy as np
import pytest

from tests.files.tables import NAN, as_text, holds


@pytest.mark.parametrize(
    "text",
    [
        "2\t0.5\t1\n-1\t2\t3\n2.0\t4\t5\n",
        "2,0.5,1\r\n-1,2,3\r\n2,4,5",
        "   2.0000000e+00   5.0e-01  1\n  -1.0000000e+00   2  3 \n   2 4 5\n",
        "2;0,5;1;\n-1;2;3;\n2;4;5;\n",
    ],
)
@pytest.mark.parametrize("name", ["X_TRAIN", "X_TEST.tsv", "X_TRAIN.txt.gz"])
def test_ucr_spellings(read, text, name):
    content = gzip.compress(text.encode()) if name.endswith(".gz") else text
    holds(read(content, name), [[[0.5, 1]], [[2, 3]], [[4, 5]]], ["2", "-1", "2"])


def test_trailing_nan_is_padding_and_an_inner_one_is_missing(read):
    batch = read("1\t1\tNaN\t3\n2\t4\t5\tNaN\n1\t6\n", "X_TRAIN.tsv")
    holds(batch, [[[1, NAN, 3]], [[4, 5, NAN]], [[6, NAN, NAN]]], ["1", "2", "1"])
    assert batch.lengths.tolist() == [3, 2, 1]


def test_a_header_outweighs_the_name(read):
    holds(read("a,b,label\n1,2,x\n", "X_TRAIN.csv"), [[1, 2]], ["x"])


VALUES = np.random.default_rng(1).normal(size=(8, 4)).round(3).tolist()
CLASSES = ["1", "2"] * 4
FIRST = as_text([label, *row] for label, row in zip(CLASSES, VALUES, strict=True))
LAST = as_text([*row, label] for label, row in zip(CLASSES, VALUES, strict=True))


@pytest.mark.parametrize("text", [FIRST, LAST, "sep=,\n" + LAST, "Report\n\n" + LAST])
def test_the_one_end_that_can_be_a_class_is_the_label(read, caplog, text):
    holds(read(text), VALUES, CLASSES)
    assert "as the label" in caplog.text


def test_two_possible_ends_are_ambiguous(read, refused):
    text = as_text([label, *row, label] for label, row in zip(CLASSES, VALUES, strict=True))
    assert "label=first, label=last" in refused(text)
    assert read(text, label="last").X[:, 0].tolist() == [1, 2] * 4
    assert read(text, label=None).X.shape == (8, 6)


@pytest.mark.parametrize(("text", "name"), [(FIRST, "a.csv"), (LAST, "a.csv"), (FIRST, "A_TRAIN")])
def test_an_unlabelled_file_loses_no_column(read, text, name):
    trained = read(text, name)
    whole_ends = [[1, 0.5, 0.25, 2]] * 4
    holds(read(as_text(whole_ends), like=trained), whole_ends)
    holds(read(text, like=trained), VALUES, CLASSES)


def test_an_unlabelled_test_file_keeps_its_first_value(read):
    batch = read(as_text(VALUES), "A_TEST", like=read(FIRST, "A_TRAIN"))
    holds(batch, np.array(VALUES)[:, None])


def test_rows_of_different_lengths(read):
    batch = read("a,1.5,2\nb,1,2,3.5\na,7.5\n")
    holds(batch, [[[1.5, 2, NAN]], [[1, 2, 3.5]], [[7.5, NAN, NAN]]], ["a", "b", "a"])


def test_a_stray_word_does_not_make_a_header(refused):
    assert "line 1, column 2: 'oops'" in refused("0.5,oops,1.5,0.7,1\n" + LAST)
