"""Work at two sizes, one ten times the other: neither time nor memory should grow faster.

To add a case, write a function of (folder, size) that prepares the input and gives the arguments
of `tsc`, and list it in CASES with the smaller size.
"""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import TSC, Row, best_command, run_command


def write_table(folder, **columns):
    path = folder / "data.csv"
    rows = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(size=size).round(3)


def categories(folder, size, spec="ht:memory_limit=1MB"):
    codes = np.random.default_rng(0).permutation(5 * size) % size
    users = [f"u{code}" for code in codes]
    data = write_table(folder, user=users, x=noise(len(codes)), label=codes % 2)
    return ["evaluate", spec, "--data", f"{data},id=none"]


def categories_by_default(folder, size):
    return categories(folder, size, "ht")


def classes(folder, size):
    data = write_table(folder, x=noise(20_000), label=[f"c{i % size}" for i in range(20_000)])
    run_command([*TSC, "fit", "nb", "--data", data, "-o", folder / "nb.tsc"])
    return ["predict", folder / "nb.tsc", "--data", data, "--proba"]


def rare_labels(folder, size):
    """Two rows to a label, since 15,000 labels of one row each are refused."""
    points = {f"t{step}": noise(size, step) for step in range(16)}
    data = write_table(folder, **points, label=[f"c{i // 2}" for i in range(size)])
    return ["evaluate", "rboss:ensemble_size=5,n_jobs=1", "--data", data, "--using", "cv"]


def small_files(folder, size):
    for index in range(size):
        (case := folder / "cases" / "ab"[index % 2]).mkdir(parents=True, exist_ok=True)
        write_table(case, time=range(50), x=noise(50, index)).rename(case / f"{index}.csv")
    return ["describe", folder / "cases"]


def spelt_dates(folder, size):
    rows = np.arange(size)
    times = (np.datetime64("2024-01-03T10:00") + rows).tolist()
    spelt = [f"{time:%d %b %Y %H:%M}" for time in times]
    return ["describe", write_table(folder, id=rows // 100, time=spelt, x=noise(size))]


CASES = [
    ("describe, a folder of {:,} files", small_files, 1000),
    ("describe, a long table of {:,} spelt-out dates", spelt_dates, 100_000),
    ("ht:memory_limit=1MB, {:,} categories", categories, 9900),
    ("ht, {:,} categories", categories_by_default, 9900),
    ("nb predict --proba, {:,} classes", classes, 40),
    ("rboss under cv, {:,} rows, two to a label", rare_labels, 1500),
]


def rows(quick):
    for work, prepare, small in CASES:
        first = None
        for size in (small,) if quick else (small, 10 * small):
            with tempfile.TemporaryDirectory() as folder:
                seconds, peak = best_command([*TSC, *prepare(Path(folder), size)], repeats=2)
            note = f"{seconds / first:.1f} times the time" if first else ""
            first = first or seconds
            yield Row(work.format(size), seconds, peak_bytes=peak, note=note)
