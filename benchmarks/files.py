"""Each reader and writer beside its fastest peer, and a whole ARFF run.

All parse on one thread. Both polars and tsckit unpack gzip on a second.

A peer is told the format, the columns and the spelling of dates, which tsckit has to find. Like
tsckit, it must end with the numbers in one row-major array of float64.
"""

import logging
import os
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

os.environ["POLARS_MAX_THREADS"] = "1"  # read when polars is first imported

import aeon.datasets
import numpy as np
import pandas
import polars
import pyarrow
import pyarrow.csv
import pyarrow.parquet
import river.stream
import scipy.io
import scipy.io.arff
import scipy.io.wavfile

import tsckit
from benchmarks.harness import TSC, Row, best_command, best_time, mean_row, moa_jar
from tsckit_files import export

NAMES = {"CSV": "a.csv", "UCR text": "a_TRAIN.tsv", "ARFF": "a.arff", ".ts": "a.ts"}
SPELLINGS = ["%d %b %Y %H:%M:%S", "%B %-d, %Y %-I:%M %p", "%d/%m/%Y %H:%M:%S", "%Y-%m-%d %H:%M:%S"]
LENGTH = 100  # of the series in long tables and folders
FLOATS = polars.selectors.float()


def noise(rows, *shape, decimals=None, classes=("1", "2")):
    X = np.random.default_rng(0).normal(size=(rows, *shape))
    X = X if decimals is None else X.round(decimals)
    return tsckit.Batch(X, np.arange(rows) % len(classes), tsckit.Schema(classes=classes))


def nominal(rows):
    random = np.random.default_rng(0)
    X = random.integers(0, 12, (rows, 20)).astype(float)
    X[:, :4] = random.normal(size=(rows, 4)).round(4)
    X[random.random(X.shape) < 0.05] = np.nan
    values = tuple(f"kind{n}" for n in range(12))
    classes = tuple(f"fault{n}" for n in range(50))
    schema = tsckit.Schema(nominal=dict.fromkeys(range(4, 20), values), classes=classes)
    return tsckit.Batch(X, random.integers(0, 50, rows), schema)


def read(path):
    return tsckit.source(path).read()


def beside(work, ours, peers, target=2, budget=0.5):
    """Our time beside that of the fastest of some peers."""
    theirs, name = min((best_time(call, budget), name) for name, call in peers.items())
    return Row(work, best_time(ours, budget), name, theirs, target)


def table_readers(path, **options):
    separator = options.get("separator", ",")

    def with_polars():
        return polars.read_csv(path, **options).select(FLOATS).to_numpy(order="c")

    def with_pyarrow():
        reading = pyarrow.csv.ReadOptions(use_threads=False)
        parsing = pyarrow.csv.ParseOptions(delimiter=separator)
        return arrow_floats(pyarrow.csv.read_csv(path, reading, parsing))

    def with_numpy():
        return np.loadtxt(path, delimiter=separator)

    peers = {"polars": with_polars}
    peers |= {} if "decimal_comma" in options else {"pyarrow": with_pyarrow}
    return peers | ({"numpy": with_numpy} if separator == "\t" else {})


def arrow_floats(table):
    return np.column_stack([c for c in table.columns if pyarrow.types.is_floating(c.type)])


def format_readers(kind, path):
    if kind == ".ts":
        return {"aeon": partial(aeon.datasets.load_from_ts_file, str(path))}
    if kind == "ARFF":
        return {
            "scipy": partial(scipy.io.arff.loadarff, path),
            "river": lambda: sum(1 for _ in river.stream.iter_arff(path, target="class")),
        }
    return table_readers(path, separator="," if kind == "CSV" else "\t")


def as_series(frame, channels):
    values = frame.select(FLOATS).to_numpy(order="c")
    return values.reshape(-1, LENGTH, channels).swapaxes(1, 2).copy()


# Each function below writes some inputs in turn, and gives a title, the path and the peers.


def plain_tables(folder, scale):
    """Delimited text, which the fastest libraries read too."""
    path = folder / "a.csv"
    for title, batch in {
        "tiny": noise(50, 150, decimals=7),
        "10 features": noise(5_000 * scale, 10),
        "4 decimals": noise(5_000 * scale, 10, decimals=4),
        "series of 20,000 points": noise(3 * scale, 20_000, decimals=7),
        f"{5 * scale} MB": noise(2_500 * scale, 100),
    }.items():
        export(batch, path)
        yield f"CSV, {title}", path, table_readers(path)
    export(nominal(10_000 * scale), path)
    codes = polars.selectors.string().cast(polars.Categorical).to_physical()
    peers = {"polars": lambda: polars.read_csv(path).with_columns(codes).to_numpy(order="c")}
    yield "CSV, nominal with gaps, 50 classes", path, peers
    export(noise(10_000 * scale, 10, decimals=4), path)
    path.write_bytes(path.read_bytes().translate(bytes.maketrans(b",.", b";,")))
    yield "CSV, decimal commas", path, table_readers(path, separator=";", decimal_comma=True)
    export(noise(250 * scale, 100), path := folder / NAMES["UCR text"])
    yield "UCR text", path, format_readers("UCR text", path)


def long_tables(folder, scale):
    path = folder / "long.csv"

    def pivot(channels):
        return as_series(polars.read_csv(path).sort("id", "time"), channels)

    export(noise(5 * scale, 200, LENGTH, decimals=4), path)
    yield "long CSV, 200 channels", path, {"polars": partial(pivot, 200)}
    export(noise(100 * scale, 3, LENGTH), path)
    yield "long CSV", path, {"polars": partial(pivot, 3)}
    polars.read_csv(path).sample(fraction=1, shuffle=True, seed=0).write_csv(path)
    yield "long CSV, shuffled", path, {"polars": partial(pivot, 3)}


def dated_tables(folder, scale):
    """Each row has a time of its own. pandas takes several times as long as polars."""
    path, count = folder / "dated.csv", 50_000 * scale
    row = np.arange(count)
    times = (np.datetime64("2024-01-03T10:00:01", "ms") + 60_000 * row).astype("datetime64[ms]")
    values = noise(count, 1, decimals=4).X[:, 0]
    frame = polars.DataFrame({"id": row // LENGTH, "time": times, "x": values, "label": "a"})

    def pivot(spelling):
        parsed = polars.col("time").str.to_datetime(spelling, cache=False)
        return as_series(polars.read_csv(path).with_columns(parsed).sort("id", "time"), 1)

    for spelling in SPELLINGS:
        spelt = frame.with_columns(polars.col("time").dt.strftime(spelling))
        spelt.write_csv(path)
        title = f"long CSV, {count:,} dates like {spelt['time'][0]}"
        yield title, path, {"polars": partial(pivot, spelling)}


def small_files(folder, scale):
    batch, path = noise(250 * scale, 3, LENGTH, decimals=4), folder / "cases"
    for index, (case, label) in enumerate(zip(batch.X, batch.labels, strict=True)):
        (path / label).mkdir(parents=True, exist_ok=True)
        frame = polars.from_numpy(case.T, ["x", "y", "z"]).with_row_index("time")
        frame.write_csv(path / label / f"{index}.csv")

    def together():
        return as_series(polars.scan_csv(path / "*/*.csv", include_file_paths="file").collect(), 3)

    def in_turn():
        return as_series(polars.concat(map(polars.read_csv, sorted(path.glob("*/*.csv")))), 3)

    peers = {"polars scan_csv": together, "polars read_csv": in_turn}
    yield f"a folder of {len(batch):,} CSV files", path, peers


def series_formats(folder, scale):
    """Only readers written in Python take these."""
    for kind, title, batch in [
        ("ARFF", "tiny", noise(50, 150, decimals=7)),
        ("ARFF", "10 features", noise(5_000 * scale, 10)),
        ("ARFF", f"{5 * scale} MB", noise(2_500 * scale, 100)),
        (".ts", "tiny", noise(50, 150, decimals=7)),
        (".ts", "200 channels", noise(2 * scale, 200, LENGTH, decimals=7)),
        (".ts", "series of 20,000 points", noise(3 * scale, 20_000, decimals=7)),
    ]:
        export(batch, path := folder / NAMES[kind])
        yield f"{kind}, {title}", path, format_readers(kind, path)


def library_formats(folder, scale):
    """A library does most of the work on both sides."""
    batch = noise(10_000 * scale, 10)
    export(batch, path := folder / "a.csv.gz")
    yield "gzipped CSV", path, table_readers(path)
    frame = pandas.DataFrame(batch.X).add_prefix("x").assign(label=batch.labels)
    frame.to_parquet(path := folder / "a.parquet")
    peers = {"polars": lambda: polars.read_parquet(path).select(FLOATS).to_numpy(order="c")}
    yield "Parquet", path, peers
    read_table = partial(pyarrow.parquet.read_table, path, use_threads=False)
    peers = {"pyarrow": lambda: arrow_floats(read_table())}
    yield "Parquet, beside the library that tsckit uses", path, peers
    frame[: 500 * scale].to_excel(path := folder / "a.xlsx", index=False)
    yield ".xlsx", path, {"pandas": partial(pandas.read_excel, path, engine="calamine")}
    polars.from_pandas(frame[: 2_500 * scale]).write_ndjson(path := folder / "a.jsonl")
    peers = {"polars": lambda: polars.read_ndjson(path).select(FLOATS).to_numpy(order="c")}
    yield "JSON Lines", path, peers


def array_formats(folder, scale):
    batch = noise(10 * scale, 200, LENGTH)
    np.save(path := folder / "a.npy", batch.X)
    yield ".npy", path, {"numpy": partial(np.load, path)}
    np.savez(path := folder / "a.npz", X=batch.X, y=batch.y)
    yield ".npz", path, {"numpy": lambda: dict(np.load(path))}
    scipy.io.savemat(path := folder / "a.mat", {"X": batch.X, "y": batch.y})
    yield ".mat", path, {"scipy": lambda: np.ascontiguousarray(scipy.io.loadmat(path)["X"])}
    samples = (batch.X.reshape(-1, 2) * 4000).astype(np.int16)
    scipy.io.wavfile.write(path := folder / "a.wav", 44_100, samples)
    yield ".wav", path, {"scipy": lambda: scipy.io.wavfile.read(path)[1] / 2**15}


def reader_rows(inputs, folder, scale, target):
    for title, path, peers in inputs(folder, scale):
        yield beside(f"read {title}", partial(read, path), peers, target)


def writer_rows(folder, title, batch):
    """Into the null device, since the disk would take most of the time and only we wait for it."""
    frame = polars.from_numpy(batch.X).with_columns(label=polars.Series(batch.labels.tolist()))
    with Path(os.devnull).open("wb") as null:
        for kind, name in (("CSV", "csv"), ("UCR text", "ucr"), ("ARFF", "arff")):
            ours = partial(export, batch, os.devnull, format=name)
            yield beside(
                f"write {kind}, {title}", ours, {"polars CSV": partial(frame.write_csv, null)}
            )
    save = partial(aeon.datasets.save_to_ts_file, batch.X[:, None], batch.y, path=str(folder))
    peers = {"aeon": partial(save, label_type="classification")}
    yield beside(f"write .ts to disk, {title}", partial(export, batch, folder / "b.ts"), peers)


def command_rows(folder, rows, quick):
    path = folder / "rbf.arff"
    for size in (rows // 10, rows):
        export(f"rbf:n={size}", path)
        seconds, peak = best_command([*TSC, "describe", path], 1)
        yield Row(f"tsc describe, ARFF of {size:,} rows", seconds, peak_bytes=peak)
    seconds, peak = best_command([*TSC, "export", path, "-o", folder / "rbf.csv"], 1)
    yield Row(f"tsc export, ARFF of {rows:,} rows to CSV", seconds, peak_bytes=peak)
    ours, peak = best_command([*TSC, "evaluate", "ht", "--data", path], 1 if quick else 3)
    stream = f"(ArffFileStream -f {path})"
    task = f"EvaluatePrequential -l trees.HoeffdingTree -s {stream} -i {rows} -f {rows}"
    theirs, _ = best_command(
        ["java", "-cp", moa_jar(), "moa.DoTask", task, "-S"], 1 if quick else 2
    )
    yield Row(f"tsc evaluate ht, ARFF of {rows:,} rows", ours, "MOA", theirs, 3, peak)


def rows(quick):
    scale = 1 if quick else 20
    pyarrow.set_cpu_count(1)
    no_notices = mock.patch.object(logging.getLogger("tsckit"), "disabled", True)
    with no_notices, tempfile.TemporaryDirectory() as scratch:
        folder, delimited = Path(scratch), []
        for inputs in (plain_tables, long_tables, dated_tables, small_files):
            for row in reader_rows(inputs, folder, scale, 2):
                delimited.append(row)
                yield row
        yield mean_row("read delimited text, mean of the rows above", delimited, 2)
        yield from reader_rows(series_formats, folder, scale, 2)
        yield from reader_rows(library_formats, folder, scale, 1)
        yield from reader_rows(array_formats, folder, scale, 1)
        yield from writer_rows(folder, "tiny", noise(50, 150, decimals=7))
        yield from writer_rows(folder, "10 features", noise(5_000 * scale, 10))
        yield from command_rows(folder, 20_000 if quick else 1_000_000, quick)
