"""Reading lets other threads go on, and unpacks gzip on a thread that ends by itself."""

import gzip
import sys
import threading

import numpy as np
import pytest

import tsckit
from tsckit_files._native.memo import Memo
from tsckit_files._native.rows import RowScanner
from tsckit_files.tables.columns import Kind, MetaColumn
from tsckit_files.text.dialect import Dialect

ROWS = 100_000


@pytest.fixture
def no_forced_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("no_forced_switches")
@pytest.mark.parametrize(
    ("row", "dialect"),
    [(b'0.5,,"a, b"\n', Dialect()), (b"0.5,?,'a',\n", Dialect(quotes="'", arff=True))],
)
def test_another_thread_runs_while_rows_are_scanned(row, dialect):
    missing, label = Memo(lambda _: np.nan), Memo(lambda _: 7)
    columns = [(Kind.NUMBER, 0, missing), (Kind.NUMBER, 1, missing)]
    scanner = RowScanner([*columns, (Kind.CODE, ~MetaColumn.LABEL, label)], 3, dialect, 1)
    X, meta = np.empty((ROWS, 2)), np.empty((MetaColumn.LABEL + 1, ROWS))
    start, seen = threading.Event(), []
    other = threading.Thread(target=lambda: start.wait() and seen.append(True))
    other.start()
    scanner.feed(row * ROWS)
    scanner.scan(X, meta, 0)  # learns the texts
    start.set()
    for _ in range(1000):  # until the system gives the other thread a turn
        scanner.feed(row * ROWS)
        scanner.scan(X, meta, 0)
        if ran := bool(seen):
            break
    other.join()
    assert ran
    np.testing.assert_equal([*X[-1], meta[MetaColumn.LABEL, -1]], [0.5, np.nan, 7])


def test_a_gzip_file_is_unpacked_ahead(write, refused):
    X = np.random.default_rng(0).integers(1, 99, (1000, 2)) / 8
    rows = "".join(f"{x},{y},{'a' * 40}\n" for x, y in X.tolist())
    packed = gzip.compress(("x,y,label\n" + rows * 150).encode(), 1)
    source, before = tsckit.source(write(packed)), set(threading.enumerate())
    np.testing.assert_array_equal(source.read().X, np.tile(X, (150, 1)))
    assert "damaged gzip" in refused(packed[:-8] + bytes(8), "damaged")
    abandoned = source.batches(1000)
    assert sum(len(next(abandoned)) for _ in range(60)) == 60_000
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()
