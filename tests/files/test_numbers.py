"""Numbers are read as `float` reads them, and written as `repr` writes them."""

import decimal
import math
import os

import numpy as np
import pytest
from hypothesis import given, strategies as st

from tests.support import tsc
from tsckit_files._native.numbers import plain_numbers
from tsckit_files._native.render import render_rows
from tsckit_files.text.numbers import read_number


def doubles():
    random = np.random.default_rng(0)
    values = np.concatenate(
        [
            random.integers(0, 2**64, 30_000, dtype=np.uint64).view(float),
            random.normal(size=30_000) * 10.0 ** random.integers(-8, 20, 30_000),
            random.normal(size=5_000).round(3),
            2.0 ** np.arange(-1074, 1024),
            10.0 ** np.arange(-300, 300),
            np.arange(2_000) * 5e-324,
            [-0.0, np.finfo(float).max, 9007199254740993.0, 1e23],
        ]
    )
    return values[np.isfinite(values)]


def assert_read_as_float(texts):
    expected = np.array([float(text) for text in texts])
    assert plain_numbers(texts).tobytes() == expected.tobytes()


@pytest.mark.parametrize("form", ["%r", "%.18e", "%.25g", "%.7g", "%+.16E"])
def test_reading_is_correctly_rounded(form):
    assert_read_as_float([form % value for value in doubles().tolist()])


def test_numbers_at_and_beside_a_tie_between_two_doubles(read):
    texts = []
    with decimal.localcontext(prec=400):
        for value in doubles()[30_000:31_000].tolist():
            tie = (decimal.Decimal(value) + decimal.Decimal(math.nextafter(value, math.inf))) / 2
            texts += [str(tie), str(tie.next_plus()), str(tie.next_minus())]
            texts += [f"{tie:.{digits}e}" for digits in (17, 18, 19, 21)]
    batch = read("@data\n" + ",".join(texts), "ties.ts")
    assert batch.X.ravel().tolist() == list(map(float, texts))


@given(st.from_regex(r"\A[+-]?([0-9]{1,24}\.?[0-9]{0,24}|\.[0-9]{1,24})([eE][+-]?[0-9]{1,4})?\Z"))
def test_any_decimal_spelling(text):
    assert_read_as_float([text])


@pytest.mark.parametrize("text", ["", ".", "-", "1e", "1e+", "e5", "1_0", "0x1", "1.2.3", "--1"])
def test_what_is_not_a_number(text):
    assert np.isnan(plain_numbers([text])[0])
    assert read_number(text, ".") is None


@pytest.mark.parametrize("level", ["baseline", "avx2"])
def test_every_cpu_path_copies_numbers_exactly(write, level):
    text = "1\t" + "\t".join(repr(v).removesuffix(".0") for v in doubles().tolist()) + "\n"
    command = ["export", write(text, "a_TRAIN"), "-o", "-", "--format", "ucr"]
    assert tsc(*command, env=os.environ | {"TSCKIT_CPU": level}).split() == text.split()


def test_writing_gives_the_shortest_digits():
    values = np.append(doubles(), [np.inf, -np.inf, np.nan])
    marks = {"separator": b",", "between_channels": b"", "missing": b"nan", "words": None}
    text = render_rows(values[None, None], np.array([len(values)]), [b""], [b""], **marks)
    assert text.decode().split(",") == [repr(v).removesuffix(".0") for v in values.tolist()]
