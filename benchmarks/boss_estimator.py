"""`tsc estimate` against what a fit then takes, each on one thread in a fresh process.

Run `python -m benchmarks.boss_estimator [--quick]`. It needs Linux.
"""

import sys

from benchmarks.boss import archive, generated
from tests.growth import measure

MB = 2**20
SETS = ["Chinatown", "OSULeaf", "PhalangesOutlinesCorrect", "ACSF1"]
BOTH = ("boss", "rboss")
GENERATED = [
    ("noise", 20, 5000, BOTH),
    ("smooth", 1000, 500, BOTH),
    ("noise", 20_000, 24, BOTH),
    ("noise", 3600, 500, ["rboss"]),
    ("walk", 20_000, 500, ["rboss:ensemble_size=20"]),
    ("noise", 2000, 5000, ["rboss:ensemble_size=20"]),
]


def fits(quick):
    for name in SETS[:2] if quick else SETS:
        yield name, archive(name, "TRAIN"), BOTH
    for kind, cases, length, specs in [] if quick else GENERATED:
        yield kind, generated(kind, cases, length), specs


def main(quick):
    print("| Classifier | Data | Predicted MB | Measured MB | Predicted s | Measured CPU s |")
    print("|" + " --- |" * 6)
    for title, (X, y), specs in fits(quick):
        for spec in specs:
            found = measure(spec + (",n_jobs=1" if ":" in spec else ":n_jobs=1"), X, y)
            peak, seconds = found.estimate["peak_bytes"], found.estimate["seconds"]
            print(
                f"| `{spec}` | {title}, {len(X):,} x {X.shape[2]:,} | {peak / MB:.1f} "
                f"| {found.fit_bytes / MB:.1f} | {seconds:.2g} | {found.cpu:.2g} |",
                flush=True,
            )


if __name__ == "__main__":
    main("--quick" in sys.argv)
