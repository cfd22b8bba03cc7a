import concurrent.futures
import gzip
import os

import pytest

import tsckit
from tests.files.tables import as_text, holds, long
from tests.support import run_tsc, tsc


@pytest.fixture
def live(tmp_path):
    """Gives `send(text)`, which writes to a pipe and returns the next batch, and the source."""
    os.mkfifo(path := tmp_path / "pipe")
    source = tsckit.source(path)
    batches = source.batches()
    with concurrent.futures.ThreadPoolExecutor(1) as pool, path.open("r+b", buffering=0) as pipe:

        def send(text):
            pipe.write(text.encode())
            return pool.submit(next, batches).result(timeout=20)

        yield send, source


def test_rows_are_handed_on_as_they_arrive(live):
    send, source = live
    holds(send("x,site,state\n1.5,n,ok\n"), [[1.5, 0]], ["ok"])
    holds(send("2.5,süd,bad\n3."), [[2.5, 1]], ["bad"])
    holds(send("5,n,\n"), [[3.5, 0]])
    holds(send("4.5,n\r"), [[4.5, 0]])
    assert not source.replayable
    with pytest.raises(tsckit.DataError, match="only once"):
        source.read()


def test_an_arff_stream(live):
    send, _ = live
    holds(send("@relation r\n@attribute x real\n@attribute c {a,b}\n@data\n1,b\n"), [[1]], ["b"])
    holds(send("2,a\n"), [[2]], ["a"])


def test_a_stream_may_start_unlabelled(live):
    send, _ = live
    holds(send("x,y,state\n1,2,\n"), [[1, 2]])
    holds(send("3,4,ok\n"), [[3, 4]], ["ok"])


def test_a_stray_word_in_the_only_row_so_far_does_not_retype(live):
    send, _ = live
    send("x,y,label\nstarting,1,a\n")
    with pytest.raises(tsckit.DataError, match=r"line 3, column x: '0.5' is a number"):
        send("0.5,1,a\n")


def test_standard_input_may_be_long_and_gzipped(write, tmp_path):
    expected = tsc("export", write(as_text(long())), "-o", "-")
    with write(gzip.compress(as_text(long()).encode()), "packed").open("rb") as packed:
        assert tsc("export", "-", "-o", "-", stdin=packed) == expected
    assert tsc("export", "-", "-o", "-", input=as_text(long())) == expected


def test_a_redirected_file_is_not_overwritten(write):
    path = write(as_text(long()))
    with path.open("rb") as file:
        assert "also an input" in run_tsc("export", "-", "-o", path, stdin=file).stderr
