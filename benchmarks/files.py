"""Each reader and writer beside its fastest peer, all on one thread, and a whole ARFF run."""

import os
import tempfile
from functools import partial
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"  # read when polars is first imported

import aeon.datasets
import numpy as np
import pandas
import polars
import pyarrow
import pyarrow.csv
import river.stream
import scipy.io.arff

import tsckit
from benchmarks.harness import TSC, Row, best_command, best_time, moa_jar
from tsckit_files import export

NAMES = {"CSV": "a.csv", "UCR text": "a_TRAIN.tsv", "ARFF": "a.arff", ".ts": "a.ts"}
BYTES_PER_NUMBER = 20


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
    """They too must end with the numbers in one row-major array."""
    separator = options.get("separator", ",")

    def with_polars():
        frame = polars.read_csv(path, **options)
        return frame.select(polars.selectors.float()).to_numpy(order="c")

    def with_pyarrow():
        reading = pyarrow.csv.ReadOptions(use_threads=False)
        table = pyarrow.csv.read_csv(path, reading, pyarrow.csv.ParseOptions(delimiter=separator))
        return np.column_stack([c for c in table.columns if pyarrow.types.is_floating(c.type)])

    return {"polars": with_polars} | (
        {} if "decimal_comma" in options else {"pyarrow": with_pyarrow}
    )


def format_readers(kind, path):
    if kind == ".ts":
        return {"aeon": partial(aeon.datasets.load_from_ts_file, str(path))}
    if kind == "ARFF":
        return {
            "scipy": partial(scipy.io.arff.loadarff, path),
            "river": lambda: sum(1 for _ in river.stream.iter_arff(path, target="class")),
        }
    return table_readers(path, separator="," if kind == "CSV" else "\t")


def exported(batch, folder):
    paths = {kind: folder / name for kind, name in NAMES.items()}
    for path in paths.values():
        export(batch, path)
    return paths


def loadtxt_rows(folder, megabytes):
    """Every text format against numpy.loadtxt on the same numbers."""
    batch = noise(megabytes * 10**6 // BYTES_PER_NUMBER // 100, 100)
    paths = exported(batch, folder)
    theirs = best_time(partial(np.loadtxt, paths["UCR text"], delimiter="\t"))
    for kind, path in paths.items():
        ours = best_time(partial(read, path))
        yield Row(f"read {megabytes} MB of {kind}", ours, "numpy.loadtxt", theirs, 1)


def reader_rows(folder, title, batch):
    for kind, path in exported(batch, folder).items():
        yield beside(f"read {kind}, {title}", partial(read, path), format_readers(kind, path))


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


def form_rows(folder, rows):
    """Inputs that nobody tuned to."""
    path = folder / "form.csv"
    export(nominal(rows), path)
    yield beside("read CSV, nominal with gaps", partial(read, path), table_readers(path))
    export(noise(rows, 10, decimals=4), path)
    path.write_bytes(path.read_bytes().translate(bytes.maketrans(b",.", b";,")))
    peers = table_readers(path, separator=";", decimal_comma=True)
    yield beside("read CSV, decimal commas", partial(read, path), peers)
    export(noise(rows, 10), packed := folder / "form.csv.gz")
    yield beside("read gzipped CSV", partial(read, packed), table_readers(packed))
    export(noise(rows // 100, 3, 100), series := folder / "form.ts")
    yield beside("read multivariate .ts", partial(read, series), format_readers(".ts", series))
    export(noise(rows // 100, 3, 100), path)
    yield beside("read long CSV", partial(read, path), {"polars": partial(pivot, path)})
    polars.read_csv(path).sample(fraction=1, shuffle=True, seed=0).write_csv(path)
    yield beside("read long CSV, shuffled", partial(read, path), {"polars": partial(pivot, path)})
    frame = pandas.DataFrame(noise(rows, 10).X).add_prefix("x").assign(label="a")
    frame.to_parquet(path)
    peers = {"polars": lambda: polars.read_parquet(path).drop("label").to_numpy(order="c")}
    yield beside("read Parquet (with pyarrow)", partial(read, path), peers)
    frame[: rows // 40].to_excel(book := folder / "form.xlsx", index=False)
    peers = {"pandas": partial(pandas.read_excel, book, engine="calamine")}
    yield beside("read .xlsx (both with calamine)", partial(read, book), peers)


def pivot(path):
    frame = polars.read_csv(path).sort("id", "time")
    return (
        frame.select(polars.selectors.float()).to_numpy().reshape(-1, 100, 3).swapaxes(1, 2).copy()
    )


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
    inputs = {"tiny": noise(50, 150, decimals=7), "10 features": noise(5_000 * scale, 10)}
    if not quick:
        inputs["long and few"] = noise(100, 10_000, decimals=7)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for megabytes in (2,) if quick else (10, 100):
            yield from loadtxt_rows(folder, megabytes)
        for title, batch in inputs.items():
            yield from reader_rows(folder, title, batch)
            yield from writer_rows(folder, title, batch)
        yield from form_rows(folder, 10_000 * scale)
        yield from command_rows(folder, 20_000 if quick else 1_000_000, quick)
