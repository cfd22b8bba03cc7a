"""BOSS and RBOSS beside aeon's BOSSEnsemble and ContractableBOSS, all at their defaults.

Each row is a fit and the first prediction together, since that prediction builds our bags.
"""

import functools
import sys
import time

import numpy as np

import tsckit
from benchmarks.harness import TSC, Row, best_command, best_time, data_folder, mean_row, on_avx2

USUAL_SETS = ["ItalyPowerDemand", "GunPoint", "ECG200", "ArrowHead", "Plane", "SwedishLeaf"]
OTHER_SETS = ["SonyAIBORobotSurface1", "ECGFiveDays", "FaceFour", "Trace", "MedicalImages", "Beef"]
# The kernels were never profiled on these.
UNTUNED_SETS = ["Chinatown", "BeetleFly", "CBF", "Coffee", "Lightning7", "MoteStrain"]
UNTUNED_SETS += ["SyntheticControl", "TwoLeadECG", "Wine"]
TARGET = 100
PEERS = {"boss": "BOSSEnsemble", "rboss": "ContractableBOSS"}
AEON_COMMAND = """
import sys
from aeon.classification import dictionary_based
from aeon.datasets import load_from_ts_file
model = getattr(dictionary_based, sys.argv[1])().fit(*load_from_ts_file(sys.argv[2]))
print(model.score(*load_from_ts_file(sys.argv[3])))
"""


def archive(name, split):
    """A data set of the archive as arrays: cases x channels x length, and labels as text."""
    paths = sorted((data_folder() / "ucr" / name).glob(f"{name}_{split}.*"))
    batch = tsckit.source(paths[-1]).read()
    return batch.X.reshape(len(batch), -1, batch.X.shape[-1]), batch.labels.astype(str)


def generated(kind, cases, length, classes=2, seed=0):
    """Noise, a random walk, or very smooth sines whose frequency depends on the class."""
    rng, y = np.random.default_rng(seed), np.arange(cases) % classes
    if kind == "smooth":
        turns = (1 + y + rng.random(cases))[:, None, None] * np.linspace(0, 6, length)
        return np.sin(turns + rng.uniform(0, 6, (cases, 1, 1))), y
    X = rng.normal(size=(cases, 1, length))
    return (X.cumsum(axis=2) + y[:, None, None] if kind == "walk" else X), y


def unusual_shapes(quick):
    yield "tiny, 10 x 24", ("walk", 10, 24)
    if not quick:
        yield "long and few, 8 x 1,000", ("walk", 8, 1000)
        yield "short and many, 1,000 x 24", ("walk", 1000, 24)
        yield "50 classes, 200 x 100", ("smooth", 200, 100, 50)


def peer(name):
    from aeon.classification import dictionary_based

    return getattr(dictionary_based, PEERS[name])(n_jobs=1, random_state=0)


def warm_up(name):
    """Have aeon compile its code."""
    X, y = generated("walk", 8, 14)
    peer(name).fit(X, y).predict(X)


def seconds_once(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def compare(name, title, train, test):
    """A row for `predict`, and one for `predict_proba`, in which every member has to vote.

    aeon runs once, as it takes seconds. Its `predict` only picks from its `predict_proba`.
    """

    def ours(method):
        return best_time(
            lambda: getattr(tsckit.classifier(name, n_jobs=1).fit(*train), method)(test), 0.4
        )

    theirs = seconds_once(lambda: peer(name).fit(*train).predict(test))
    labels = Row(f"{name} fit and predict, {title}", ours("predict"), "aeon", theirs, 25)
    labels = labels._replace(avx2=on_avx2(lambda: ours("predict")))
    return labels, labels._replace(ours=ours("predict_proba"), avx2=None)


def archive_rows(name, titles, kind):
    pairs = []
    for title in titles:
        pairs.append(compare(name, title, archive(title, "TRAIN"), archive(title, "TEST")[0]))
        yield pairs[-1][0]
    labels, shares = zip(*pairs, strict=True)
    yield mean_row(f"{name} fit and predict, mean of {len(pairs)} {kind} sets", labels, TARGET)
    yield mean_row(f"{name} fit and predict_proba, the same sets", shares, TARGET)


def command_row(name, quick):
    train, test = (data_folder() / "ucr/GunPoint" / f"GunPoint_{s}.ts" for s in ("TRAIN", "TEST"))
    seconds, peak = best_command([*TSC, "evaluate", name, "--data", train, "--test", test])
    row = Row(f"tsc evaluate {name}, GunPoint", seconds, peak_bytes=peak)
    if quick:
        return row
    script = [sys.executable, "-c", AEON_COMMAND, PEERS[name], train, test]
    return row._replace(peer="aeon script", theirs=best_command(script, repeats=1)[0])


def rows_without_aeon(name, quick):
    def fit(train, threads):
        return tsckit.classifier(name, n_jobs=threads).fit(*train)

    X, y = generated("walk", 20, 100)
    wide = X.repeat(20 if quick else 200, axis=1), y
    seconds = best_time(lambda: fit(wide, 1).predict(wide[0]))
    work = f"{name} fit and predict, {wide[0].shape[1]} channels, 20 x 100"
    yield Row(work, seconds, note="aeon refuses several channels")
    if not quick:
        train = archive("OSULeaf", "TRAIN")
        one, two = (best_time(functools.partial(fit, train, threads), 2) for threads in (1, 2))
        yield Row(f"{name} fit on two threads, OSULeaf", two, "one thread", one, 1.7)


def rows(quick):
    count = 1 if quick else None
    for name in PEERS:
        warm_up(name)
        yield from archive_rows(name, USUAL_SETS[:count], "usual")
        yield from archive_rows(name, OTHER_SETS[:count], "other")
        yield from archive_rows(name, UNTUNED_SETS[:count], "untuned")
        for title, shape in unusual_shapes(quick):
            yield compare(name, title, generated(*shape), generated(*shape, seed=1)[0])[0]
        yield from rows_without_aeon(name, quick)
        yield command_row(name, quick)
