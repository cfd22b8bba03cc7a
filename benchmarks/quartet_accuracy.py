"""Accuracy over the 30 resamples beside the published tables, and on the sensor jobs beside aeon.

Run `python -m benchmarks.quartet_accuracy FOLDER [NAME]...`, with classifiers' names or `sensors`.
Each score is kept in the folder, so a run carries on where the last one stopped. Use a new folder
after changing a classifier.
"""

import json
import sys
from pathlib import Path

import numpy as np

import tsckit
from benchmarks import sensor_jobs
from benchmarks.boss_accuracy import read_table
from benchmarks.quartet import PEERS, archive_path, peer

RESAMPLES, SEEDS = 30, 5
# Each table's name, and the kind of resamples that it was made with.
PUBLISHED = {
    "quartet": ("HC2", "python"),
    "minirocket": ("MiniROCKET", "java"),
    "multirocket": ("MR", "java"),
    "hydra": ("Hydra", "java"),
    "mrhydra": ("MR-Hydra", "python"),
    "quant": ("QUANT", "python"),
}


def kept(path, compute, *arguments):
    if not path.exists():
        with tsckit.atomic_write(path) as file:
            file.write(json.dumps(compute(*arguments)).encode())
    return json.loads(path.read_text())


def resampled(name, data_set):
    train, test = (archive_path(data_set, split) for split in ("TRAIN", "TEST"))
    using = f"resample:{RESAMPLES},method={PUBLISHED[name][1]}"
    metrics = tsckit.evaluate(name, train, test=test, using=using).metrics
    return [metrics["accuracy"], metrics["log_loss"]]


def print_table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(columns)} |\n|" + " --- |" * (len(columns) + 1))
    for name, values in [*rows.items(), ("Mean", np.mean([*rows.values()], axis=0))]:
        print(f"| {name} | {' | '.join(f'{value:.4f}' for value in values)} |", flush=True)


def archives(name, folder):
    table = PUBLISHED[name][0]
    for kind in ("Univariate", "Multivariate"):
        rows = {
            row["dataset"]: [
                float(row["mean"]),
                *kept(folder / f"{name}-{row['dataset']}.json", resampled, name, row["dataset"]),
            ]
            for row in read_table("published/accuracy.csv", ",")
            if row["classifier"] == table and f"/{kind}/" in row["source"]
        }
        if rows:
            print_table(kind, [f"Published {table}", name, "Its log loss"], rows)


def on_sensors(job, name):
    """aeon's accuracy with one seed, or quartet's mean over several."""
    train, test = sensor_jobs.split(job)
    if name in PEERS:
        return peer(name).fit(train.X, train.y).score(test.X, test.y)
    classes, y = np.unique(train.y, return_inverse=True)
    schema = tsckit.Schema(classes=tuple(map(str, classes)))
    cases = tsckit.Batch(train.X, y, schema, groups=train.groups)
    models = (tsckit.classifier(name, random_state=seed).fit(cases) for seed in range(SEEDS))
    return np.mean([model.score(test.X, test.y.astype(str)) for model in models])


def sensors(folder):
    names = ["quartet", *PEERS]
    rows = {
        job: [kept(folder / f"{name}-{job}.json", on_sensors, job, name) for name in names]
        for job in sensor_jobs.JOBS
    }
    print_table("Job", ["quartet", *(f"aeon's {name}" for name in PEERS.values())], rows)


def main(folder, *names):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name in names or [*PUBLISHED, "sensors"]:
        sensors(folder) if name == "sensors" else archives(name, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
