"""From CSV recordings to windows, to a grouped score and to live answers."""

import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas
from numpy.lib.stride_tricks import sliding_window_view

import tsckit
from benchmarks.harness import TSC, Row, best_time, data_folder, run_command

SKAB = "label=anomaly,ignore=changepoint,window=32,step=16"
BLOCK_ROWS = 100_000


def recording(rows, seed=0):
    """Six channels at 100 Hz, and a label that changes every 2,000 rows."""
    state = np.arange(rows) // 2000 % 3
    values = np.random.default_rng(seed).normal(size=(rows, 6)) * (1 + state[:, None])
    frame = pandas.DataFrame(values.round(4), columns=["ax", "ay", "az", "gx", "gy", "gz"])
    frame.insert(0, "time", np.arange(rows) / 100)
    return frame.assign(label=np.array(["rest", "walk", "run"])[state])


def cut_with_pandas(paths, label, others, window, step, **options):
    """The windows, the label of most of each one's rows, and its file. It parses no times."""
    parts = []
    for number, path in enumerate(paths):
        frame = pandas.read_csv(path, **options)
        values = frame.drop(columns=[label, *others]).to_numpy()
        codes, classes = frame[label].factorize(sort=True)
        votes = sliding_window_view(codes, window)[::step]
        counts = [(votes == code).sum(axis=1) for code in range(len(classes))]
        y = np.asarray(classes)[np.argmax(counts, axis=0)]
        X = sliding_window_view(values, window, axis=0)[::step]
        parts.append((X, y, np.full(len(y), number)))
    return map(np.concatenate, zip(*parts, strict=True))


def reading(folder, quick):
    for files, length in ((1, 10**5 if quick else 10**6), (20 if quick else 100, 10_000)):
        (place := folder / f"{files}").mkdir()
        text = recording(length).to_csv(index=False)
        for number in range(files):
            (place / f"{number}.csv").write_text(text)
        paths = sorted(place.iterdir())
        ours = best_time(tsckit.source(place, window=128, step=64).read)
        theirs = best_time(
            lambda paths=paths: [*cut_with_pandas(paths, "label", ["time"], 128, 64)]
        )
        yield Row(f"Read and cut {files} CSV file(s) of {length:,} rows", ours, "pandas", theirs, 2)


def grouped_score():
    """Both sides are warm, and the peer's compiling is not counted."""
    from aeon.classification.convolution_based import MultiRocketHydraClassifier
    from sklearn.model_selection import GroupKFold, cross_val_predict

    folder = data_folder() / "recordings/skab"

    def script(paths, folds):
        X, y, groups = cut_with_pandas(
            paths, "anomaly", ["datetime", "changepoint"], 32, 16, sep=";"
        )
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
    header, *lines = (
        recording(128 * windows, 1)
        .drop(columns="label")
        .to_csv(index=False)
        .encode()
        .splitlines(True)
    )
    command = [*TSC, "predict", model, "--data", "-"]
    waits = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        send = process.stdin.fileno()
        os.write(send, header)
        time.sleep(3)  # the command starts before the sensor does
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


def long_recordings(model, folder, lengths):
    """CSV text on a pipe, so that no file of 6 GB is needed. Its clock keeps starting again."""
    frame = recording(BLOCK_ROWS).drop(columns="label")
    frame.to_csv(block := folder / "block.csv", index=False, header=False)
    predict = shlex.join(map(str, [*TSC, "predict", model, "--data", "file:-,step=12800"]))
    for length in lengths:
        blocks = f"for n in $(seq {length // BLOCK_ROWS}); do cat {shlex.quote(str(block))}; done"
        seconds, peak = run_command(["sh", "-c", f"(echo {','.join(frame)}; {blocks}) | {predict}"])
        work = f"tsc predict, {length:,} rows of CSV, window 128, step 12,800"
        yield Row(work, seconds, peak_bytes=peak)


def overlapping_fit(folder, rows):
    limit, model = "200MB", folder / "o.tsc"
    recording(rows).to_csv(path := folder / "o.csv", index=False)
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
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from reading(folder, quick)
        tsckit.fit(
            "quartet", tsckit.source(recording(60_000), window=128), model := folder / "m.tsc"
        )
        yield from live(model, 200 if quick else 1000)
        yield from long_recordings(model, folder, (10**5, 10**6) if quick else (10**7, 10**8))
        yield from overlapping_fit(folder, 50_000 if quick else 500_000)
    if not quick:
        yield from grouped_score()
