import concurrent.futures
import gzip
import os
import time

import pytest

import tsckit
from tests.files.tables import as_text, assert_same, holds, long
from tests.support import run_tsc, tsc


@pytest.fixture
def live(tmp_path, read):
    """Gives `send(text)`, which writes to a pipe and returns the next batch, and the source."""
    os.mkfifo(path := tmp_path / "pipe")
    with concurrent.futures.ThreadPoolExecutor(1) as pool, path.open("r+b", buffering=0) as pipe:

        def start(trained_on=None):
            source = tsckit.source(path)
            source = source.expecting(read(trained_on).schema) if trained_on else source
            batches = source.batches()

            def send(text):
                pipe.write(text.encode())
                return pool.submit(next, batches).result(timeout=20)

            return send, source

        yield start


def test_with_a_model_rows_are_handed_on_as_they_arrive(live):
    send, source = live("x,site,state\n1.5,n,ok\n")
    holds(send("x,site,state\n1.5,n,ok\n"), [[1.5, 0]], ["ok"])
    holds(send("2.5,süd,bad\n3."), [[2.5, 1]], ["bad"])
    holds(send("5,n,\n"), [[3.5, 0]])
    holds(send("4.5,n\r"), [[4.5, 0]])
    assert not source.replayable
    with pytest.raises(tsckit.DataError, match="only once"):
        source.read()


def test_an_arff_stream(live):
    send, _ = live()
    holds(send("@relation r\n@attribute x real\n@attribute c {a,b}\n@data\n1,b\n"), [[1]], ["b"])
    holds(send("2,a\n"), [[2]], ["a"])


def test_without_a_model_twenty_clear_rows_are_enough(live):
    send, _ = live()
    rows = [[n, n % 3 + 0.5, "ab"[n % 2]] for n in range(20)]
    assert send(as_text([["time", "x", "state"], *rows])).X.shape == (20, 1)
    holds(send("20,0.5,\n"), [[0.5]])
    holds(send("21,oops,a\n22,1.5,b\n"), [[1.5]], ["b"])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("no,load,label", lambda n: [12 + 100 * (n % 2) + n % 7, n % 5, n % 2]),
        ("warmth,load,label", lambda n: [n if n < 40 else n % 7, n % 5, n % 2]),
        ("counter,load,label", lambda n: [3 * n, n % 5, n % 2]),
        ("load,site,state", lambda n: [n % 5, "n" * (n > 30), "ab"[n % 2] * (n > 25)]),
    ],
)
def test_a_slow_pipe_reads_as_the_file(read, tmp_path, header, row):
    text = as_text([[header], *map(row, range(60))])
    os.mkfifo(path := tmp_path / "pipe")

    def drip():
        with path.open("w", buffering=1) as pipe:
            for number, line in enumerate(text.splitlines(keepends=True)):
                pipe.write(line)
                time.sleep(0.25 if number == 1 else 0.05 * (number == 22))

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(drip)
        assert_same(tsckit.source(path).read(), read(text))


def test_standard_input_may_be_long_and_gzipped(write, tmp_path):
    expected = tsc("export", write(as_text(long())), "-o", "-")
    with write(gzip.compress(as_text(long()).encode()), "packed").open("rb") as packed:
        assert tsc("export", "-", "-o", "-", stdin=packed) == expected
    assert tsc("export", "-", "-o", "-", input=as_text(long())) == expected


def test_a_redirected_file_is_not_overwritten(write):
    path = write(as_text(long()))
    with path.open("rb") as file:
        assert "also an input" in run_tsc("export", "-", "-o", path, stdin=file).stderr
