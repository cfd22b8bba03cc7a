import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st
from hypothesis.extra.numpy import arrays

import tsckit
from tests.files.tables import NAN, as_text, assert_same, decoded, long, stream, wide
from tests.support import tsc, tsc_error
from tsckit import Batch, Schema
from tsckit.data.batch import series_lengths
from tsckit_files import export

NAMES = ["out.ts", "out.arff", "out_TRAIN.tsv", "out.csv"]


def series(X, labels=("a", "b"), **more):
    y = np.arange(len(X)) % len(labels) if labels else np.full(len(X), -1)
    return Batch(X, y, Schema(classes=tuple(labels)), **more)


def contents(batch):
    """Each case's exact values, label and weight, whatever the shape that holds them."""
    X = batch.X if batch.X.ndim == 3 else batch.X[:, None]
    weights = np.ones(len(X)) if batch.weights is None else batch.weights
    values = [repr(case[:, :n].tolist()) for case, n in zip(X, series_lengths(batch), strict=True)]
    return values, batch.labels.tolist(), weights.tolist()


def round_trip(batch, path):
    assert export(batch, path) == len(batch)
    return tsckit.source(path).read()


@pytest.mark.parametrize("name", [*NAMES, "out.ts.gz", "out.csv.gz"])
def test_values_come_back_bit_for_bit(tmp_path, name):
    X = np.random.default_rng(0).integers(0, 2**64, (700, 1, 900), dtype=np.uint64).view(float)
    batch = series(np.nan_to_num(X), ("-1", "Ok", "OK", "NA"))
    copy = round_trip(batch, tmp_path / name)
    assert copy.X.tobytes() == batch.X.tobytes()
    assert copy.labels.tolist() == batch.labels.tolist()


@pytest.mark.parametrize("name", NAMES)
def test_unequal_lengths_and_gaps(tmp_path, name):
    batch = series(np.array([[[1, NAN, 3]], [[4, 5, NAN]]]), lengths=[3, 2])
    assert contents(round_trip(batch, tmp_path / name)) == contents(batch)


@pytest.mark.parametrize("name", ["out.ts", "out.arff", "out.csv"])
@pytest.mark.parametrize("labels", [("a", "b"), ()])
@pytest.mark.parametrize("shape", [(12, 3, 5), (12, 5)])
def test_channels_and_unlabelled_data(tmp_path, name, labels, shape):
    batch = series(np.random.default_rng(0).integers(0, 3, shape), labels)
    assert contents(round_trip(batch, tmp_path / name)) == contents(batch)


@pytest.mark.parametrize("name", ["out.arff", "out.csv"])
@pytest.mark.parametrize("layout", [wide, long, stream])
def test_ids_and_categories_are_kept(read, tmp_path, name, layout):
    batch = read(as_text(layout()))
    assert_same(round_trip(batch, tmp_path / name), batch)


@pytest.mark.parametrize("name", ["out.arff", "out.csv"])
def test_classes_and_categories_that_appear_late(write, tmp_path, name):
    source = tsckit.source(write("x,site,label\n" + "1,n,a\n" * 20_000 + '2,"s, w",b\n'))
    export(source, tmp_path / name)
    assert_same(tsckit.source(tmp_path / name).read(), source.read())


def test_formulas_stay_text_and_read_back(tmp_path):
    ids = np.array(["=1+1", "@x", "-1"], dtype=object)
    batch = series(np.ones((3, 2)), ("+A1", "-1"), ids=ids)
    assert_same(round_trip(batch, tmp_path / "out.csv"), batch)
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["id,t1,t2,label", "'=1+1,1,1,'+A1", "'@x,1,1,-1", "-1,1,1,'+A1"]


def table(name, texts=None):
    schema = Schema(columns=(name, "x"), nominal={0: texts} if texts else {}, classes=("a",))
    return Batch([[0, 0.5], [1, 0.5]], [0, 0], schema)


@pytest.mark.parametrize(
    ("batch", "name", "message"),
    [
        (series(np.ones((2, 2, 3))), "out.tsv", "multivariate"),
        (series(np.ones((2, 3)), ()), "out.tsv", "no label"),
        (series(np.ones((2, 3)), ("01", "1")), "out.tsv", "label '01'"),
        (series(np.ones((2, 3)), ("a b",)), "out.ts", "label 'a b'"),
        (series(np.ones((2, 3)), (" a",)), "out.csv", "text ' a'"),
        (series(np.ones((2, 3)), weights=[1, 2]), "out.csv", "weights"),
        (series([[[1, NAN]]], lengths=[2]), "out.arff", "missing value at the end"),
        (table("site", ("n", "s")), "out.ts", "nominal column 'site'"),
        (table("day", ("1", "2")), "out.csv", "nominal column 'day'"),
        (table("time"), "out.csv", "column 'time'"),
        (table("id"), "out.arff", "column 'id'"),
    ],
)
def test_what_cannot_be_held_is_named_and_nothing_is_lost(write, batch, name, message):
    path = write("precious", name)
    with pytest.raises(tsckit.DataError, match=f"cannot hold .*{message}"):
        export(batch, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["precious"]


TEXTS = st.text(st.sampled_from("ab01.-e?,;:'\"\\ \t\n%#@={}é"), max_size=4)


@st.composite
def batches(draw):
    count = draw(st.integers(1, 4))
    shape = (count, *draw(st.sampled_from([(1,), (3,), (1, 3), (2, 2)])))
    X = draw(arrays(float, shape, elements=st.floats() | st.sampled_from([1, 2, 1.234])))
    classes = draw(st.lists(TEXTS, max_size=3, unique=True))
    y = draw(arrays(np.int32, count, elements=st.integers(-1, len(classes) - 1)))
    ids = draw(st.none() | arrays(object, count, elements=TEXTS))
    weights = draw(st.none() | st.none() | arrays(float, count, elements=st.floats(0, 9)))
    nominal = {}
    if len(shape) == 2 and draw(st.booleans()):
        nominal = {0: tuple(draw(st.lists(TEXTS, min_size=count, max_size=count, unique=True)))}
        X[:, 0] = range(count)
    return Batch(X, y, Schema(classes=tuple(classes), nominal=nominal), ids, weights)


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(batch=batches())
def test_anything_comes_back_the_same_or_is_refused(tmp_path, name, batch):
    try:
        export(batch, tmp_path / name)
    except tsckit.DataError as error:
        refusal = str(error)
    else:
        copy = tsckit.source(tmp_path / name).read()
        assert contents(copy) == contents(batch)
        assert not batch.schema.nominal or decoded(copy) == decoded(batch)
        if batch.given_ids is not None and name in ("out.arff", "out.csv"):
            assert copy.ids.tolist() == batch.ids.tolist()
        return
    assert "cannot hold" in refusal


def test_the_command(write, tmp_path):
    path = write("x,label\n1.50,a\n")
    assert tsc("export", path, "-o", "-", "--format", "ucr") == "a\t1.5\n"
    assert "also an input" in tsc_error("export", path, "-o", path)
    assert "--format" in tsc_error("export", path, "-o", tmp_path / "out.json")
