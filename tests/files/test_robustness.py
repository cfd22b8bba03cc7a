"""Damaged and oversized input gets a DataError, and large input takes bounded memory."""

import contextlib
import gzip
import io
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

import tsckit
from tests.files.tables import as_text, assert_same, long, stream, wide
from tsckit_files import limits
from tsckit_files.text import lines

ARFF = "@relation r\n@attribute id string\n@attribute a real\n@attribute c {x,'y z'}\n@data\n"
SEEDS = {
    "wide.csv": as_text(wide()[:4]),
    "long.csv": as_text(long()[:8]),
    "stream.csv": as_text(stream()[:4], ";") + '1.5;"two\r\nlines";2;é\r\n',
    "a_TRAIN": " 1  0.5 2e3\n 2 NaN 4\n",
    "a.ts": "@classLabel true a b\n@data\n1,2:3,?:a\n(0,1),(1,2):(0,3):b\n",
    "a.arff": ARFF + "p,1,x,{2}\n{1 2.5,2 'y z'}\n",
    "series.arff": "@attribute s relational\n@attribute t real\n@end s\n@attribute c {a}\n"
    "@data\n'1,2\\n3,4',a\n",
}
PIECES = [bytes([byte]) for byte in b"\n\r\t ,;:|'\"\\{}()?%#@-.e09\0\xff"] + [b"", b"1e999", b'""']
EDITS = st.tuples(st.floats(0, 1), st.integers(0, 6), st.sampled_from(PIECES))


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=st.lists(EDITS, min_size=1, max_size=4), cut=st.none() | st.floats(0, 1))
def test_a_damaged_file_is_read_or_refused(read, name, edits, cut):
    content = SEEDS[name].encode()
    for place, removed, piece in edits:
        start = int(place * len(content))
        content = content[:start] + piece + content[start + removed :]
    with contextlib.suppress(tsckit.DataError):
        batch = read(content if cut is None else content[: int(cut * len(content))], name)
        assert len(batch.ids) == len(batch.labels) > 0


@pytest.mark.parametrize("name", SEEDS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_block_boundaries_change_nothing(read, monkeypatch, name, encoding):
    content = SEEDS[name].encode(encoding)
    whole = read(content, name)
    for size in (6, 7, 13, 32):
        monkeypatch.setattr(lines, "BLOCK_BYTES", size)
        assert_same(read(content, name), whole)


def test_damaged_gzip(refused):
    packed = gzip.compress(as_text(wide()).encode())
    assert "cut short" in refused(packed[:-9])
    assert "damaged gzip" in refused(packed[:-8] + bytes(8))


def test_what_is_not_data(refused, tmp_path):
    assert "not an .xlsx workbook" in refused(b"PK\x05\x06" + bytes(18), format="xlsx")
    assert "not a readable .xlsx" in refused(b"PK\x03\x04" + bytes(50))
    assert "old or encrypted workbook" in refused(b"\xd0\xcf\x11\xe0" + bytes(50))
    with pytest.raises(tsckit.DataError, match=r"absent\.csv: No such file"):
        tsckit.source(tmp_path / "absent.csv").read()


def test_the_line_limit(refused):
    packer = zlib.compressobj(1, wbits=31)
    packed = b"".join(packer.compress(b"1" * (1 << 20)) for _ in range(65)) + packer.flush()
    assert "line longer than the limit" in refused(packed)


def test_the_column_limit(refused):
    assert "more columns than the limit" in refused("1," * limits.MAX_COLUMNS + "1\n")


def test_an_open_quote_does_not_swallow_the_file(refused):
    rows = "1,a\n" * 500_000
    assert "line 500002 opens a quote" in refused(f'x,label\n{rows}1,"a\n{rows}')


def test_the_growth_limits(refused, monkeypatch):
    monkeypatch.setattr(limits, "GROWTH_ALLOWANCE", 1 << 20)
    assert "unpacks to over" in refused(gzip.compress(b"1,1,a\n" * 10**6))
    assert "padding" in refused("1,1\n" * 1000 + "1," * 10_000 + "1\n", "a_TRAIN")


def test_a_far_cell_in_a_workbook(refused):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(content := io.BytesIO())
    assert "over the limit" in refused(content.getvalue())


@pytest.mark.memory
@pytest.mark.parametrize("name", ["a.csv", "a.arff", "a.ts", "a_TRAIN.tsv"])
def test_streaming_memory_does_not_grow_with_the_file(write, name):
    values = ",".join(map(str, np.arange(20) / 4))
    attributes = "".join(f"@attribute t{n} real\n" for n in range(20))
    head, row = {
        "a.csv": ("", f"{values},a\n"),
        "a.arff": (f"{attributes}@attribute c {{a}}\n@data\n", f"{values},a\n"),
        "a.ts": ("@classLabel true a\n@data\n", f"{values}:a\n"),
        "a_TRAIN.tsv": ("", f"1,{values}\n"),
    }[name]

    def peak(rows):
        source = tsckit.source(write(head + row * rows, name))
        tracemalloc.start()
        try:
            assert sum(map(len, source.batches())) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(300_000) < 1.2 * peak(30_000)
