"""Accuracy on the archive's splits: against the published tables, and guided against random.

Run `python -m benchmarks.boss_accuracy [SEEDS]`.
"""

import csv
import sys

import numpy as np

import tsckit
from benchmarks.boss import archive
from benchmarks.harness import data_folder

COLUMNS = ["boss", "Published BOSS", "rboss", "rboss, random selection", "Published cBOSS"]


def read_table(path, delimiter):
    with (data_folder() / path).open(newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def accuracies(name, published, seeds):
    """One row for each seed."""
    train, test = archive(name, "TRAIN"), archive(name, "TEST")

    def score(spec, **settings):
        return tsckit.classifier(spec, **settings).fit(*train).score(*test)

    boss = [score("boss"), published[name, "BOSS"]]
    return [
        [
            *boss,
            *(score("rboss", random_state=seed, guided_selection=on) for on in (True, False)),
            published[name, "cBOSS"],
        ]
        for seed in range(seeds)
    ]


def main(seeds=5):
    published = {
        (row["dataset"], row["classifier"]): float(row["resample0"] or "nan")
        for row in read_table("published/accuracy.csv", ",")
    }
    names = [row["name"] for row in read_table("ucr/INDEX.tsv", "\t") if row["channels"] == "1"]
    print(f"| Data set | {' | '.join(COLUMNS)} |\n|" + " --- |" * (len(COLUMNS) + 1))
    table = np.empty((len(names), int(seeds), len(COLUMNS)))
    for name, found in zip(names, table, strict=True):
        found[:] = accuracies(name, published, int(seeds))
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in found.mean(axis=0))} |")
    print(f"| Mean | {' | '.join(f'{value:.4f}' for value in table.mean(axis=(0, 1)))} |")
    gain = table[:, :, 2] - table[:, :, 3]
    by_set = gain.mean(axis=1)
    print(f"\nGuided less random, for each seed: {gain.mean(axis=0).round(4).tolist()}")
    print(f"Guided wins on {(by_set > 1e-9).sum()} sets and loses on {(by_set < -1e-9).sum()}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
