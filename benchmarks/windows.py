"""Live answers, and predicting over long recordings. Generated rows leave the reading out."""

import tempfile
import time
from pathlib import Path

import numpy as np

import tsckit
from benchmarks.harness import TSC, Row, run_command
from tsckit.toolkit import Cutter, Rows


def live(folder):
    """The wait from a window's last row to its answer, on a model that was just loaded."""
    values = np.random.default_rng(0).normal(size=(60_000, 6))
    y = np.arange(len(values)) // 2000 % 3
    rows = Rows(values + y[:, None], tsckit.Schema(classes=("a", "b", "c")), y)
    tsckit.fit("quartet", tsckit.concatenate(list(Cutter(128).cut([rows], 999))), folder / "l.tsc")
    feed, waits = tsckit.Live(folder / "l.tsc"), []
    for row in values:
        started = time.perf_counter()
        if feed.feed(row):
            waits.append(time.perf_counter() - started)
    note = f"first {waits[0] * 1e3:.1f}ms, median {np.median(waits) * 1e3:.1f}ms"
    work = "Live quartet, 6 channels, window 128: 99 in 100 within"
    yield Row(work, float(np.quantile(waits, 0.99)), note=note)


def long_recordings(folder, lengths):
    tsckit.fit("quartet", "pump:window=128,step=1280", folder / "p.tsc")
    for length in lengths:
        command = [*TSC, "predict", folder / "p.tsc", "--data", f"pump:1,rows={length}"]
        seconds, peak = run_command(command)
        yield Row(f"tsc predict, {length:,} rows, window 128, step 1,280", seconds, peak_bytes=peak)


def rows(quick):
    with tempfile.TemporaryDirectory() as folder:
        yield from live(Path(folder))
        yield from long_recordings(Path(folder), (10**5, 10**6) if quick else (10**7, 10**8))
