"""From CSV recordings to windows, to a grouped score and to live answers."""

import functools
import logging
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"  # read when polars is first imported

import numpy as np
import pandas
import polars
from numpy.lib.stride_tricks import sliding_window_view

import tsckit
from benchmarks.harness import TSC, Row, best_command, best_time, data_folder, run_command

SKAB = "label=anomaly,ignore=changepoint,window=32,step=16"
BLOCK_ROWS = 100_000


def recording(rows, seed=0, channels=6, ids=1):
    """Channels at 100 Hz, and a label that changes every 2,000 rows. Several ids take turns."""
    instants = np.arange(rows) // ids
    state = (instants // 2000 + np.arange(rows) % ids) % 3
    values = np.random.default_rng(seed).normal(size=(rows, channels)) * (1 + state[:, None])
    columns = {"id": np.arange(rows) % ids} if ids > 1 else {}
    columns |= {"time": instants / 100} | {f"ch{n}": it for n, it in enumerate(values.round(4).T)}
    return polars.DataFrame(columns | {"label": np.array(["rest", "walk", "run"])[state]})


def cut_with_numpy(recordings, window, step):
    """The windows, the label of most of each one's rows, and its recording. No time is parsed."""
    parts = []
    for number, (values, codes, classes) in enumerate(recordings):
        votes = sliding_window_view(codes, window)[::step]
        counts = [(votes == code).sum(axis=1) for code in range(len(classes))]
        y = np.asarray(classes)[np.argmax(counts, axis=0)]
        X = sliding_window_view(values, window, axis=0)[::step]
        parts.append((X, y, np.full(len(y), number)))
    return list(map(np.concatenate, zip(*parts, strict=True)))


def read_with_pandas(paths, label="label", others=("time", "id"), **options):
    for path in paths:
        frame = pandas.read_csv(path, **options)
        for _, own in frame.groupby("id") if "id" in frame else [(0, frame)]:
            values = own.drop(columns=[label, *others], errors="ignore").to_numpy()
            yield values, *own[label].factorize(sort=True)


def read_with_polars(paths):
    classes = ["rest", "run", "walk"]
    for path in paths:
        frame = polars.read_csv(path, schema_overrides={"label": polars.Enum(classes)})
        for own in frame.partition_by("id") if "id" in frame else [frame]:
            values = own.drop("label", "time", "id", strict=False).to_numpy()
            yield values, own["label"].to_physical().to_numpy(), classes


def reading(folder, quick):
    """Our windows share their rows if they overlap, where the peers' are copies."""
    usual = 20_000 if quick else 100_000
    inputs = [
        ("1,000 rows", 1, recording(1000), 128, 64),
        (f"{usual:,} rows", 1, recording(usual), 128, 64),
        (f"{10 * usual:,} rows", 1, recording(10 * usual), 128, 64),
        (f"{usual // 1000} files of 10,000 rows", usual // 1000, recording(10_000), 128, 64),
        (f"{usual // 2:,} rows of 200 channels", 1, recording(usual // 2, channels=200), 128, 64),
        (f"{2 * usual:,} rows", 1, recording(2 * usual), 20_000, 2000),
        (f"{usual // 2:,} rows", 1, recording(usual // 2), 128, 1),
        (f"{usual // 50:,} ids that take turns", 1, recording(4 * usual, ids=usual // 50), 128, 64),
    ]
    for number, (name, files, frame, window, step) in enumerate(inputs):
        (place := folder / f"{number}").mkdir()
        for file in range(files):
            frame.write_csv(place / f"{file}.csv")
        paths = sorted(place.iterdir())
        source = tsckit.source(place if files > 1 else paths[0], window=window, step=step)
        ours = best_time(source.read, budget=0.5)
        with_pandas, with_polars = (
            best_time(functools.partial(_read_and_cut, read, paths, window, step), budget=0.5)
            for read in (read_with_pandas, read_with_polars)
        )
        work = f"Read and cut CSV, {name}, window {window:,}, step {step:,}"
        note = f"{with_polars / ours:.1f}x polars"
        yield Row(work, ours, "pandas", with_pandas, 2, note=note)


def _read_and_cut(read, paths, window, step):
    return cut_with_numpy(read(paths), window, step)


def commands(folder, model, quick):
    """Whole commands, with the start of Python."""
    usual = 10_000 if quick else 30_000
    for length in (usual // 10, usual, 10 * usual):
        recording(length, ids=5).write_csv(path := folder / f"{length}.csv")
        for name, arguments in (
            ("evaluate quartet", ["evaluate", "quartet:n_jobs=1", "--data", f"{path},window=128"]),
            ("predict", ["predict", model, "--data", path]),
            ("plot --model", ["plot", path, "--model", model, "-o", folder / "plot.png"]),
        ):
            seconds, peak = best_command([*TSC, *arguments], 1 if quick or length > usual else 2)
            work = f"tsc {name}, {length:,} rows of 5 recordings, window 128"
            yield Row(work, seconds, peak_bytes=peak)


def grouped_score():
    """Both sides are warm, and the peer's compiling is not counted."""
    from aeon.classification.convolution_based import MultiRocketHydraClassifier
    from sklearn.model_selection import GroupKFold, cross_val_predict

    folder = data_folder() / "recordings/skab"

    def script(paths, folds):
        read = read_with_pandas(paths, "anomaly", ["datetime", "changepoint"], sep=";")
        X, y, groups = cut_with_numpy(read, 32, 16)
        model = MultiRocketHydraClassifier(random_state=0, n_jobs=1)
        return np.mean(cross_val_predict(model, X, y, groups=groups, cv=GroupKFold(folds)) == y)

    def ours():
        return tsckit.evaluate("quartet:n_jobs=1", f"{folder},{SKAB}", using="cv:5").metrics[
            "accuracy"
        ]

    import torch

    torch.set_num_threads(1)
    paths = sorted(folder.glob("*/*"))
    script(paths[:2], 2)
    accuracy, started = ours(), time.perf_counter()
    theirs = script(paths, 5)
    seconds = time.perf_counter() - started
    note = f"accuracy {accuracy:.3f}; the peer's {theirs:.3f}"
    work = "SKAB's 20 CSV recordings to a score over 5 folds of whole recordings"
    yield Row(work, best_time(ours), "pandas, aeon MultiRocket+Hydra", seconds, 10, note=note)


def live(model, windows):
    """From writing a window's last row into `tsc predict`, to reading its answer."""
    header, *lines = recording(128 * windows, 1).drop("label").write_csv().encode().splitlines(True)
    command = [*TSC, "predict", model, "--data", "-"]
    waits = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        send = process.stdin.fileno()
        os.write(send, header)
        time.sleep(2)  # the command starts before the sensor does
        for start in range(0, len(lines), 128):
            os.write(send, b"".join(lines[start : start + 127]))
            time.sleep(0.01 if start else 0.3)
            started = time.perf_counter()
            os.write(send, lines[start + 127])
            for _ in range(1 if start else 2):
                process.stdout.readline()
            waits.append(time.perf_counter() - started)
    slowest = float(np.quantile(waits, 0.99))
    note = f"first {waits[0] * 1e3:.1f}ms, median {np.median(waits) * 1e3:.1f}ms; target 5ms"
    work = "tsc predict on a pipe, quartet, 6 channels, window 128: 99 in 100 within"
    yield Row(work, slowest, note=note + " MISSED" * (slowest > 0.005))


def live_in_python(model, windows):
    """The rows come one at a time, and the last of a window also pays for its answer."""
    feed, frame = tsckit.Live(model).feed, recording(128 * windows, 1)
    waits = []
    for moment, *row in frame.drop("label").to_numpy().tolist():
        started = time.perf_counter()
        feed(row, moment)
        waits.append(time.perf_counter() - started)
    note = f"a row that ends no window takes {np.median(waits) * 1e6:.0f}us"
    work = "Live.feed, quartet, 6 channels, window 128: 99 in 100 within"
    yield Row(work, float(np.quantile(waits[127::128], 0.99)), note=note)


def long_recordings(model, folder, lengths):
    """CSV text on a pipe, so that no file of 6 GB is needed. Its clock keeps starting again."""
    frame = recording(BLOCK_ROWS).drop("label")
    frame.write_csv(block := folder / "block.csv", include_header=False)
    predict = shlex.join(map(str, [*TSC, "predict", model, "--data", "file:-,step=12800"]))
    for length in lengths:
        blocks = f"for n in $(seq {length // BLOCK_ROWS}); do cat {shlex.quote(str(block))}; done"
        header = ",".join(frame.columns)
        seconds, peak = run_command(["sh", "-c", f"(echo {header}; {blocks}) | {predict}"])
        work = f"tsc predict, {length:,} rows of CSV, window 128, step 12,800"
        yield Row(work, seconds, peak_bytes=peak)


def overlapping_fit(folder, rows):
    limit, model = "200MB", folder / "o.tsc"
    recording(rows).write_csv(path := folder / "o.csv")
    data = f"{path},window=500,step=50"
    _, idle = run_command([*TSC, "fit", "quartet", "--data", "pump:1,window=500", "-o", model])
    seconds, peak = run_command(
        [*TSC, "fit", f"quartet:memory_limit={limit}", "--data", data, "-o", model]
    )
    note = f"{(peak - idle) / 1e6:.0f}MB above a tiny fit; "
    note += f"a copy of the windows is {rows * 480 / 1e6:.0f}MB"
    work = f"tsc fit quartet, memory_limit={limit}, {rows:,} rows, window 500, step 50"
    yield Row(work, seconds, peak_bytes=peak, note=note)


def rows(quick):
    logging.getLogger("tsckit").setLevel(logging.ERROR)  # each repeat would tell of unused rows
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from reading(folder, quick)
        tsckit.fit(
            "quartet", tsckit.source(recording(60_000), window=128), model := folder / "m.tsc"
        )
        yield from commands(folder, model, quick)
        yield from live(model, 100 if quick else 500)
        yield from live_in_python(model, 20 if quick else 200)
        yield from long_recordings(model, folder, (10**5, 10**6) if quick else (10**7, 10**8))
        yield from overlapping_fit(folder, 50_000 if quick else 500_000)
    if not quick:
        yield from grouped_score()
