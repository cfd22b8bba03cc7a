"""RBOSS's time contract, the cost of checkpoints, and a fit of FordA's shape in 300MB.

Run `python -m benchmarks.boss_limits [--quick]` on an idle machine. It needs Linux.
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.boss import archive, generated
from benchmarks.harness import best_time
from tests.growth import measure
from tsckit.units import format_duration, format_size
from tsckit_boss import RBOSS


def contracts(quick):
    print("| Data | Limit | Runs | Within it | Least used | Most used |\n|" + " --- |" * 6)
    kitchen, noise = archive("SmallKitchenAppliances", "TRAIN"), generated("noise", 3600, 500)
    for title, data, limit, runs in [
        ("SmallKitchenAppliances", kitchen, 0.2, 100),
        ("noise, 3,600 x 500", noise, 0.2, 100),
        ("noise, 3,600 x 500", noise, 2, 5),
        ("walk, 20,000 x 500", generated("walk", 20_000, 500), 0.5, 20),
        ("walk, 200 x 5,000", generated("walk", 200, 5000), 0.5, 20),
    ]:
        used = np.empty(1 if quick else runs)
        for seed in range(len(used)):
            model, started = RBOSS(time_limit=limit, random_state=seed), time.perf_counter()
            model.fit(*data)
            used[seed] = (time.perf_counter() - started) / limit
        counts = f"{len(used)} | {(used <= 1).sum()}"
        print(f"| {title} | {limit}s | {counts} | {used.min():.0%} | {used.max():.0%} |")


def checkpoints(quick):
    print("\n| Data | Fit | With checkpoints | Added |\n|" + " --- |" * 4)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fit.ckpt")

        def seconds(data, checkpoint_path):
            def fit():
                path.unlink(missing_ok=True)
                RBOSS(checkpoint_path=checkpoint_path).fit(*data)

            return best_time(fit, most=1)

        for name in ["OSULeaf"] if quick else ["OSULeaf", "SmallKitchenAppliances", "ACSF1"]:
            data = archive(name, "TRAIN")
            pairs = [(seconds(data, None), seconds(data, path)) for _ in range(1 if quick else 20)]
            plain, saving = np.median(pairs, axis=0)  # taken in turns, so that drift hits both
            times = f"{format_duration(plain)} | {format_duration(saving)}"
            print(f"| {name} | {times} | {saving / plain - 1:.1%} |")


def ford_a_shape(quick):
    print("\n| Data | Limit | Growth in fit | With predicting | Fit |\n|" + " --- |" * 5)
    cases = 360 if quick else 3600
    for kind, limit in [("noise", "300MB"), ("walk", "300MB"), ("walk", "30MB")]:
        found = measure(f"rboss:memory_limit={limit}", *generated(kind, cases, 500), predict=100)
        growth = f"{format_size(found.fit_bytes)} | {format_size(found.predict_bytes)}"
        print(f"| {kind}, {cases:,} x 500 | {limit} | {growth} | {found.seconds:.2g}s |")


if __name__ == "__main__":
    logging.getLogger("tsckit").setLevel(logging.ERROR)
    for table in (contracts, checkpoints, ford_a_shape):
        table("--quick" in sys.argv)
