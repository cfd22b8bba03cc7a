"""Prequential accuracy of the stream learners, and of the forest against MOA's over three seeds.

Run `python -m benchmarks.drift_accuracy`. MOA's figures are read from the public data.
"""

import csv

import numpy as np

import tsckit
from benchmarks.drift_streams import streams
from benchmarks.harness import data_folder

COLUMNS = ["Repeat", "ht", "hat", "MOA's tree", "arf", "MOA's forest", "Gain"]
SEEDS = range(3)


def recorded_accuracies():
    with (data_folder() / "moa_drift" / "drift_accuracy.csv").open(newline="") as file:
        return {
            (row["stream"], row["learner"], row["implementation"]): float(row["accuracy"])
            for row in csv.DictReader(file)
        }


def accuracies(name, batch, recorded):
    def score(spec, **settings):
        return np.mean(tsckit.classifier(spec, **settings).test_then_train_codes(batch) == batch.y)

    forest = np.mean([score("arf", random_state=seed) for seed in SEEDS])
    theirs = recorded[name, "arf10", "port of MOA"]
    single = [score("ht"), score("hat"), recorded[name, "hat", "MOA 24.07"]]
    return [recorded[name, "no_change", ""], *single, forest, theirs, forest - theirs]


def main():
    recorded = recorded_accuracies()
    table = {name: accuracies(name, stream.read(), recorded) for name, stream in streams().items()}
    table["Mean"] = np.mean(list(table.values()), axis=0)
    print(f"| Stream | {' | '.join(COLUMNS)} |\n|" + " --- |" * (len(COLUMNS) + 1))
    for name, (*scores, gain) in table.items():
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in scores)} | {gain:+.4f} |")


if __name__ == "__main__":
    main()
