"""Prints one table of tsckit beside the fastest peer."""

import argparse
import importlib
import os

PARTS = ["core", "boss", "streams", "files", "mcnn", "experiments"]
HEADER = "| Work | tsckit | Peer | Peer's time | Ratio | Target | Peak memory | Note |"


def line(row):
    from tsckit.units import format_duration, format_size

    compared = ["", "", ""]
    if row.theirs is not None:
        verdict = f"{row.target:g}x" + " MISSED" * (row.ratio < row.target)
        compared = [
            format_duration(row.theirs),
            f"{row.ratio:.{1 if row.ratio < 20 else 0}f}x",
            verdict,
        ]
    memory = "" if row.peak_bytes is None else format_size(row.peak_bytes)
    cells = [row.work, format_duration(row.ours), row.peer, *compared, memory, row.note]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    arguments = parser.parse_args()
    # Libraries' own pools get one thread on both sides; rows that use more ask for them.
    for pool in ("OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{pool}_NUM_THREADS"] = "1"
    print(HEADER, "|" + " --- |" * 8, sep="\n")
    for part in arguments.parts:
        for row in importlib.import_module(f"benchmarks.{part}").rows(arguments.quick):
            print(line(row), flush=True)


if __name__ == "__main__":
    main()
