"""A damaged file of any format is read or refused with our error, soon and in little memory.

MUTATIONS sets how many damaged copies of each are tried, for a longer run.
"""

import contextlib
import gzip
import io
import json
import os
import random
import re
import tracemalloc
import zipfile

import numpy as np
import pandas
import pytest
import scipy.io
import scipy.io.wavfile

import tsckit
from tests.files.tables import as_text, long, stream, wide

MUTATIONS = int(os.environ.get("MUTATIONS", "25"))
MOST_BYTES = 300 << 20
X, Y = np.arange(48.0).reshape(4, 2, 6) % 7 / 4, np.array([1, 2, 1, 2])
FRAME = pandas.DataFrame(stream()[1:], columns=stream()[0])
RECORDING = "time,x\n" + "".join(f"{n / 2},{n * 7 % 5}.5\n" for n in range(40))
TEXTS = [bytes([byte]) for byte in b"\n\r\t ,;:|'\"\\{}[]()?%#@-./<>e019\0\xff"]
TEXTS += [b"", b"1e999", b"-1", b"99999999999", b"nan", b"null", b'""', b"Total", b"12:00"]
NUMBERS = [b"\0", b"\1", b"\x7f", b"\x80", b"\xff", b"\0\0\0\0", b"\xff\xff\xff\x7f", b"\xff" * 8]


def saved(save):
    save(content := io.BytesIO())
    return content.getvalue()


def dated():
    rows = (f"p{n // 4},{3 + n % 4} Jan 2024 9:0{n % 4}:01.5 PM,{n % 3}.5,a\n" for n in range(12))
    return "id,time,v,label\n" + "".join(rows)


def json_lines():
    rows = ({"time": n, "a": {"x": n % 3 / 2}, "v": [n % 2, 1.5], "label": "a"} for n in range(9))
    return "".join(json.dumps(row) + "\n" for row in rows)


def workbook():
    """With a fixed time of creation, so that the bytes repeat."""
    content = saved(lambda out: FRAME.to_excel(out, index=False))
    return repacked(content, lambda name, part: re.sub(rb"20\d\d-[\d:T-]+Z", b"", part))


def repacked(content, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), change(name, old.read(name)), zipfile.ZIP_DEFLATED)
    return out.getvalue()


def matlab(**options):
    content = saved(lambda out: scipy.io.savemat(out, {"s": {"X": X}, "y": Y}, **options))
    return b"MATLAB 5.0 MAT-file".ljust(116) + content[116:]


FILES = {
    "wide.csv": lambda: as_text(wide()),
    "long.csv": lambda: as_text(long()),
    "dated.csv": dated,
    "a.jsonl": json_lines,
    "a.csv.gz": lambda: gzip.compress(as_text(wide()).encode(), mtime=0),
    "a.npy": lambda: saved(lambda out: np.save(out, X)),
    "a.npz": lambda: saved(lambda out: np.savez_compressed(out, X=X, y=Y, subject=list("aabb"))),
    "a.mat": matlab,
    "packed.mat": lambda: matlab(do_compression=True),
    "a.wav": lambda: saved(lambda out: scipy.io.wavfile.write(out, 8000, X[0].T.astype("i2"))),
    "a.parquet": lambda: saved(FRAME.to_parquet),
    "a.xlsx": workbook,
}
# A table of labels, the data beside it, and the options.
LABELS = {
    "by id": ("id,label\np,a\nq,b\n", {"a.csv": "id,t1,t2\np,1.5,2.5\nq,3.5,1.5\n"}, {}),
    "by row": ("a\nb\n", {"a.csv": "t1,t2\n1.5,2.5\n3.5,1.5\n"}, {}),
    "by interval": ("start,end,label\n0,8,a\n9.5,19,b\n", {"a.csv": RECORDING}, {"window": 4}),
    "by file": (
        "file,label,user\np,a,1\nq,b,2\n",
        dict.fromkeys(["p.csv", "q.csv"], RECORDING),
        {},
    ),
}


def damaged(content, draw, pieces):
    """A few edits, which in a binary format leave the rest where it was."""
    for _ in range(draw.randint(1, 3)):
        piece = draw.choice([*pieces, draw.randbytes(1)])
        start = draw.randrange(draw.choice([len(content), min(len(content), 300)]) + 1)
        removed = len(piece) if pieces is NUMBERS else draw.randrange(6)
        content = content[:start] + piece + content[start + removed :]
    return content[: draw.randrange(len(content) + 1)] if draw.random() < 0.1 else content


def damaged_file(name, content, draw):
    """Checksums catch most damage to an archive, so its parts are damaged too."""
    if name.endswith((".xlsx", ".npz")) and draw.random() < 0.7:
        chosen = draw.choice(["sheet1.xml"] * 3 + ["workbook.xml", "rels", "Strings.xml"])
        ending = chosen if name.endswith(".xlsx") else draw.choice(["X.npy", "y.npy", "t.npy"])
        return repacked(content, lambda n, p: damaged(p, draw, TEXTS) if n.endswith(ending) else p)
    is_text = name.endswith((".csv", ".jsonl")) or (name == "a.npy" and draw.random() < 0.5)
    return damaged(content, draw, TEXTS if is_text else NUMBERS)


def check(path, **options):
    tracemalloc.start()
    try:
        with contextlib.suppress(tsckit.DataError, tsckit.ParameterError):
            batch = tsckit.source(path, **options).read()
            assert len(batch.ids) == len(batch.labels) > 0
        assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file(write, name):
    content = FILES[name]()
    content = content if isinstance(content, bytes) else content.encode()
    assert len(tsckit.source(write(content, name)).read())
    for seed in range(MUTATIONS):
        check(write(damaged_file(name, content, random.Random(seed)), name))


@pytest.mark.parametrize("kind", LABELS)
def test_a_damaged_table_of_labels(write, kind):
    table, files, options = LABELS[kind]
    paths = [write(text, f"data/{name}") for name, text in files.items()]
    data, labels = paths[0].parent if paths[1:] else paths[0], write(table, "labels.csv")
    assert {*tsckit.source(data, labels=labels, **options).read().labels} >= {"a", "b"}
    for seed in range(MUTATIONS):
        write(damaged(table.encode(), random.Random(seed), TEXTS), "labels.csv")
        check(data, labels=labels, **options)


def test_labels_that_are_not_text(read, refused):
    def arrays(y, **others):
        return saved(lambda out: np.savez(out, X=X, y=y, **others))

    assert read(arrays(np.array(["é".encode()] * 4), fs="high")).schema.classes == ("é",)
    assert "damaged text" in refused(arrays(np.full(4, 0xFFFFFFFF, "u4").view("U1")))
    assert "damaged text" in refused(arrays(np.array([b"\xff"] * 4)))


@pytest.mark.parametrize("place", range(128, 320, 4))
def test_each_part_of_a_mat_file_is_checked(write, place):
    """SciPy takes a type's number for a place in a table, and crashes if it is not one."""
    content = matlab()
    check(write(content[:place] + b"\x0e" + content[place + 1 :], "a.mat"))


def test_a_table_of_intervals_without_any(write, refused):
    labels = write("start,end,label\n", "labels.csv")
    assert "lists no intervals" in refused(RECORDING, labels=labels, window=4)
