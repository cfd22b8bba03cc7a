"""The error of `mcnn` on the public data sets, as a Markdown table.

python -m benchmarks.mcnn_accuracy                      the test splits, beside the paper's figures
python -m benchmarks.mcnn_accuracy --cv 2 --spec mcnn:steps=200 Beef Wine      training splits only
"""

import argparse
import csv
import statistics
import time

import tsckit
from benchmarks.harness import data_folder


def published_errors():
    with (data_folder() / "published/mcnn_error.csv").open() as file:
        return {row["dataset"]: row["cui2016_error"] for row in csv.DictReader(file)}


def error_of(spec, name, folds):
    train, test = (
        str(data_folder() / "ucr" / name / f"{name}_{split}.tsv") for split in ("TRAIN", "TEST")
    )
    model = tsckit.classifier(spec, n_jobs=1)
    if folds:
        result = tsckit.evaluate(model, train, using=f"cv:folds={folds}")
    else:
        result = tsckit.evaluate(model, train, test=test, using="holdout")
    return 1 - result.metrics["accuracy"]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="data sets; by default all with a published row")
    parser.add_argument("--spec", default="mcnn")
    parser.add_argument("--cv", type=int, metavar="FOLDS", help="cross-validate on training splits")
    options = parser.parse_args()
    paper = published_errors()
    errors = {}
    print("| Data set | Error | Paper | CPU seconds |\n| --- | --- | --- | --- |")
    for name in options.names or paper:
        started = time.process_time()
        errors[name] = error_of(options.spec, name, options.cv)
        seconds = time.process_time() - started
        print(
            f"| {name} | {errors[name]:.3f} | {paper.get(name, '')} | {seconds:.0f} |", flush=True
        )
    if shared := [name for name in errors if paper.get(name)]:
        ours = statistics.mean(errors[name] for name in shared)
        theirs = statistics.mean(float(paper[name]) for name in shared)
        print(f"| Mean of the {len(shared)} in the paper | {ours:.3f} | {theirs:.3f} | |")


if __name__ == "__main__":
    main()
