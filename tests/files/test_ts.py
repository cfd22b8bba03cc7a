import pytest

from tests.files.tables import NAN, holds

HEAD = "@problemName p\n@classLabel true Ok OK 01 1\n@data\n"


def test_labels_stay_as_typed_and_in_declared_order(read):
    batch = read(HEAD + "1,2:1\n3,4:01\n5,6:OK\n7,8:Ok\n\n", "any.name")
    holds(batch, [[[1, 2]], [[3, 4]], [[5, 6]], [[7, 8]]], ["1", "01", "OK", "Ok"])
    assert (batch.schema.classes, batch.schema.declared) == (("Ok", "OK", "01", "1"), 4)


def test_comments_case_and_spaces(read):
    text = "# a\n% b\n\n@CLASSLABEL True a\n@timeStamps FALSE\n@Data\n# c\n 1, 2 : 3 ,4 : a \n"
    holds(read(text), [[[1, 2], [3, 4]]], ["a"])


def test_timestamps_keep_sign_integer_and_exponent(read, caplog):
    text = (
        "@timeStamps true\n@classLabel true 2\n@data\n(0,-1.5),(1,2),(2,2.5e-3):2\n"
        "(2008-09-09 18:50:00,1.0),(2008-09-09 18:51:00,?),(2008-09-09 18:52:00, -2):2\n"
    )
    holds(read(text), [[[-1.5, 2, 2.5e-3]], [[1, NAN, -2]]], ["2", "2"])
    assert "timestamps" in caplog.text


def test_without_labels_every_field_is_a_channel(read):
    holds(read("@classLabel false\n@data\n1,2:3,4:5,6\n"), [[[1, 2], [3, 4], [5, 6]]])


def test_unequal_lengths_despite_the_tags(read):
    batch = read("@equalLength true\n@seriesLength 9\n" + HEAD + "1,?,3:4,NaN:Ok\n5:6:OK\n")
    holds(batch, [[[1, NAN, 3], [4, NAN, NAN]], [[5, NAN, NAN], [6, NAN, NAN]]], ["Ok", "OK"])
    assert (batch.lengths.tolist(), batch.schema.ragged) == ([3, 1], True)


def test_a_missing_last_value_keeps_the_length(read):
    assert read(HEAD + "1,2,3:Ok\n1,2,?:OK\n").lengths.tolist() == [3, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "@problemName p\n@targetLabel true\n@data\n1,2:0.5\n",
            "line 2: the file has a regression",
        ),
        ("@problemName p\n@data\n1,2:0.5\n", "line 3, column label: '0.5' looks like a regression"),
        (HEAD + "1,2:3,4:Ok\n1,2:Ok\n", "line 5 has 1 channel, not 2"),
        ("@dimensions 3\n" + HEAD + "1,2:3,4:Ok\n", "line 5 has 2 channels, not 3"),
        (HEAD + "1,2:ok\n", "line 4, column label: 'ok' is not among"),
        (HEAD + "1,2:Ok\n1,2\n", "line 5 has no label"),
        (HEAD + "1,2?,3:Ok\n", "line 4, value 2: '2?' is not a number"),
        ("@problemName p\n1,2:a\n", "line 2: expected a tag"),
        ("stray words\n" + HEAD + "1,2:Ok\n", "line 1: expected a tag"),
        ("@problemName p\n", "no @data"),
        (HEAD, "no rows"),
    ],
)
def test_faults_are_named_with_their_line(refused, text, message):
    assert message in refused(text)
