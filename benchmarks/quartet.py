"""Quartet and its relatives beside aeon's, fit and predict together, all at their defaults.

Two measurements are too long for `make bench`, and have commands of their own:

    python -m benchmarks.quartet hive_cote SmoothSubspace Chinatown
    python -m benchmarks.quartet many_cases 25000 100000
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import tsckit
from benchmarks.boss import archive
from benchmarks.harness import Row, best_time, data_folder, mean_row, on_avx2, run_command
from tsckit.units import format_size

QUICK_SETS = ["GunPoint", "BasicMotions"]
SETS = [
    *("ItalyPowerDemand", "GunPoint", "ArrowHead", "SwedishLeaf", "OSULeaf", "ACSF1"),
    *("BasicMotions", "NATOPS", "Handwriting"),
]
PEERS = {"minirocket": "MiniRocket", "quant": "QUANT", "mrhydra": "MultiRocketHydra"}
# For each of ours: the peer, and the ratios wanted of the mean and of each set.
TARGETS = {
    "quartet": ("mrhydra", 30, 8),
    "mrhydra": ("mrhydra", 30, 8),
    "quant": ("quant", 25, 2),
    "minirocket": ("minirocket", 10, 2),
}
# Sorted by class, and made in place so that the process holds the cases only once.
MANY_CASES = """
import sys, time, numpy as np, tsckit
count = int(sys.argv[1])
X, y = np.random.default_rng(0).standard_normal((count, 3, 128)), np.arange(count) * 4 // count
X[:, 0, 40:60] += 0.5 * y[:, None]
started = time.perf_counter()
model = tsckit.classifier("quartet", n_jobs=1).fit(X, y)
open(sys.argv[2], "w").write(str(time.perf_counter() - started))
"""


def archive_path(name, split):
    return sorted((data_folder() / "ucr" / name).glob(f"{name}_{split}.*"))[-1]


def peer(name):
    import torch
    from aeon.classification import convolution_based, interval_based

    torch.set_num_threads(1)
    module = interval_based if name == "quant" else convolution_based
    return getattr(module, f"{PEERS[name]}Classifier")(random_state=0)


def fit_and_predict(model, train, test, budget=0.5):
    return best_time(lambda: model.fit(*train).predict(test), budget)


def peer_time(name, train, test):
    """aeon compiles again for other input, so it first sees a few cases of this set."""
    X, y = train
    few = [*np.unique(y, return_index=True)[1], 0, 1, 2]
    with warnings.catch_warnings(action="ignore"):  # of so few cases for each class
        peer(name).fit(X[few], y[few]).predict(test[:4])
    return fit_and_predict(peer(name), train, test)


def compare(data_set):
    """A row for each of our classifiers."""
    train, test = archive(data_set, "TRAIN"), archive(data_set, "TEST")[0]
    theirs = {name: peer_time(name, train, test) for name in PEERS}

    def row(name, against, target):
        def ours():
            return fit_and_predict(tsckit.classifier(name, n_jobs=1), train, test, 0.25)

        work, title = f"{name}, {data_set}", f"aeon {PEERS[against]}"
        return Row(work, ours(), title, theirs[against], target, avx2=on_avx2(ours))

    return {name: row(name, against, each) for name, (against, _, each) in TARGETS.items()}


def two_threads(name, data_set):
    train, test = archive(data_set, "TRAIN"), archive(data_set, "TEST")[0]
    one, two = (
        fit_and_predict(tsckit.classifier(name, n_jobs=n), train, test, 1.5) for n in (1, 2)
    )
    return Row(f"{name} on two threads, {data_set}", two, "one thread", one, 1.7)


def one_case():
    X, y = np.random.default_rng(0).normal(size=(120, 6, 128)), np.arange(120) % 6
    ours, theirs = tsckit.classifier("quartet").fit(X, y), peer("mrhydra").fit(X, y)
    with tempfile.TemporaryDirectory() as folder:
        tsckit.save(ours, Path(folder, "model.tsc"))
        ours = tsckit.load(Path(folder, "model.tsc"))
    started = time.perf_counter()
    ours.predict(X[:1])
    note = f"the first after loading takes {1000 * (time.perf_counter() - started):.1f}ms"

    def seconds(model=ours):
        return best_time(lambda: model.predict(X[:1]))

    work, title = "quartet, predict one case of 6 x 128", f"aeon {PEERS['mrhydra']}"
    return Row(work, seconds(), title, seconds(theirs), 10, note=note, avx2=on_avx2(seconds))


def rows(quick):
    found = [compare(data_set) for data_set in (QUICK_SETS if quick else SETS)]
    for name, (_, target, _) in TARGETS.items():
        own = [each[name] for each in found]
        yield from own
        yield mean_row(f"{name}, mean", own, target)
    yield one_case()
    yield two_threads("quartet", "OSULeaf")
    if not quick:
        yield two_threads("quartet", "PhalangesOutlinesCorrect")


def many_cases(*counts):
    """Print the time of a fit, and the peak memory of its whole process with the cases."""
    for count in counts:
        with tempfile.NamedTemporaryFile("r") as file:
            _, peak = run_command([sys.executable, "-c", MANY_CASES, count, file.name])
            print(f"{count} cases of 3 x 128: {float(file.read()):.1f}s, {format_size(peak)}")


def hive_cote(*data_sets):
    """Print the time and accuracy of aeon's HIVE-COTE 2 beside quartet's."""
    from aeon.classification.hybrid import HIVECOTEV2

    for data_set in data_sets:
        train, test = archive(data_set, "TRAIN"), archive(data_set, "TEST")
        few = {"n_estimators": 2}
        words = {"n_parameter_samples": 4, "max_ensemble_size": 2, "randomly_selected_params": 2}
        HIVECOTEV2({"n_shapelet_samples": 50}, few, few, words).fit(*train).predict(test[0][:4])
        ours = tsckit.classifier("quartet", n_jobs=1).fit(*train)
        for model in (ours, HIVECOTEV2(random_state=0)):
            started = time.process_time()
            accuracy = model.fit(*train).score(*test)
            seconds = time.process_time() - started
            print(f"{data_set}, {type(model).__name__}: {seconds:.3f}s, {accuracy:.3f}", flush=True)


if __name__ == "__main__":
    {"hive_cote": hive_cote, "many_cases": many_cases}[sys.argv[1]](*sys.argv[2:])
