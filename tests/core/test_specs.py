import datetime

import attrs
import numpy as np
import pytest
from hypothesis import given, strategies as st

import tsckit
from tests.toys import Nearest
from tsckit.specs import format_spec, parse_spec, parse_value
from tsckit.units import format_size, parse_duration, parse_size

scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()


@given(st.dictionaries(st.sampled_from(["a", "b_2", "c"]), scalars | st.lists(scalars)))
def test_a_written_spec_reads_back(values):
    parsed = parse_spec(format_spec("name", values))
    assert {key: parse_value(text) for key, text in parsed.texts.items()} == values


def test_quotes_and_brackets_protect_commas():
    assert parse_spec('file:"a,b=c.csv", sizes=[3,4] ,label=x:y') == (
        "file",
        '"a,b=c.csv"',
        {"sizes": "[3,4]", "label": "x:y"},
    )


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("naerest", "did you mean 'nearest'"),
        ("nearest:powr=1", "did you mean 'power'"),
        ("nearest:power=-1", "power must be a number above 0, not -1"),
        ("nearest:power=nan", "power must be a number"),
        ("nearest:power=true", "not True"),
        ("nearest:power=1,power=2", "given twice"),
        ("nearest:3", "expected key=value"),
        ("nearest:power=1,2", "double quotes"),
        ('nearest:log_path="a', "unbalanced quote"),
        ("nearest:power=" + "[" * 5000, "unbalanced bracket"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_spec_names_its_fault(spec, message):
    with pytest.raises(tsckit.ParameterError, match=message):
        tsckit.classifier(spec)


def test_keywords_add_to_a_spec_and_text_parameters_stay_text():
    model = tsckit.classifier("nearest:log_path=007,power=3", power=np.int64(1))
    assert (model.log_path, model.power) == ("007", 1)
    assert model.spec == 'nearest:power=1,log_path="007"'
    assert tsckit.source("waves:1e3").n == 1000


def test_settings_are_checked_when_changed():
    with pytest.raises(tsckit.ParameterError, match="power"):
        Nearest().set_params(power=0)


def test_a_tagged_clone_writes_elsewhere():
    assert Nearest(log_path="out/a.csv").clone("fold1").log_path == "out/a.fold1.csv"


def test_plain_attrs_fields_are_parameters():
    @tsckit.define
    class Plain(Nearest):
        depth: int = attrs.field(default=3, metadata={"help": "How deep."})

    tsckit.register("plain", Plain)
    assert tsckit.classifier("plain:depth=5").get_params()["depth"] == 5
    assert "How deep." in tsckit.describe("plain")


def test_sizes_and_durations():
    assert [parse_size(s) for s in ("500MB", "1.5 gib", 12, "2k")] == [500 << 20, 3 << 29, 12, 2048]
    assert [parse_duration(d) for d in ("30s", "2h", "200ms", "1.5 min")] == [30, 7200, 0.2, 90]
    assert parse_duration(datetime.timedelta(minutes=1)) == 60
    for wrong in ("", "-1s", "0", "5 parsecs", "1e999s", True):
        with pytest.raises(tsckit.ParameterError):
            parse_duration(wrong)


@given(st.integers(1, 2**42))
def test_a_written_size_is_never_too_small(size):
    assert size <= parse_size(format_size(size)) <= size * 1.11
