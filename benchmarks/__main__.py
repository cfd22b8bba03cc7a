"""Prints one table of tsckit beside the fastest peer."""

import argparse
import importlib
import os

from benchmarks.harness import ONE_THREAD

# Experiments come last, since Dask leaves threads capped.
PARTS = [
    "core",
    "quartet",
    "boss",
    "wide",
    "streams",
    "drift",
    "generators",
    "files",
    "windows",
    "growth",
    "mcnn",
    "experiments",
]
COLUMNS = ["Work", "tsckit", "Peer", "Its time", "Ratio", "AVX2", "Target", "Peak memory", "Note"]


def ratio_text(ratio):
    return f"{ratio:.{1 if ratio < 100 else 0}f}x"


def line(row):
    from tsckit.units import format_duration, format_size

    compared = [""] * 4
    if row.theirs is not None:
        capped = ratio_text(row.theirs / row.avx2) if row.avx2 else ""
        verdict = f"{row.target:g}x" + " MISSED" * (row.ratio < row.target)
        compared = [format_duration(row.theirs), ratio_text(row.ratio), capped, verdict]
    memory = "" if row.peak_bytes is None else format_size(row.peak_bytes)
    cells = [row.work, format_duration(row.ours), row.peer, *compared, memory, row.note]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    arguments = parser.parse_args()
    os.environ.update(ONE_THREAD)
    print(f"| {' | '.join(COLUMNS)} |\n|" + " --- |" * len(COLUMNS))
    for part in arguments.parts:
        for row in importlib.import_module(f"benchmarks.{part}").rows(arguments.quick):
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
