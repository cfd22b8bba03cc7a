"""BOSS and RBOSS beside aeon's BOSSEnsemble and ContractableBOSS, all at their defaults."""

import pickle
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import tsckit
from benchmarks.harness import TSC, Row, best_command, best_time, data_folder, mean_row, on_avx2

QUICK_SETS = ["ItalyPowerDemand", "GunPoint"]
SETS = [
    *QUICK_SETS,
    *("ECG200", "ArrowHead", "Plane", "SwedishLeaf", "OSULeaf", "SmallKitchenAppliances"),
]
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


def untuned(quick):
    yield "tiny, 10 x 24", generated("walk", 10, 24)
    if quick:
        return
    yield "noise, 60 x 150", generated("noise", 60, 150)
    yield "noise, 600 x 150", generated("noise", 600, 150)
    yield "smooth, 100 x 200", generated("smooth", 100, 200)
    yield "long and few, 8 x 1,000", generated("walk", 8, 1000)
    yield "short and many, 3,000 x 24", generated("walk", 3000, 24)
    yield "50 classes, 200 x 100", generated("smooth", 200, 100, classes=50)
    X, y = generated("walk", 60, 300)
    yield "strided float32, text labels", (X.astype(np.float32)[:, :, ::2], y.astype(str))


def peer(name):
    from aeon.classification import dictionary_based

    return getattr(dictionary_based, PEERS[name])(n_jobs=1, random_state=0)


def warm_up(name, X):
    """Have aeon compile its code for this type of value, in either layout."""
    strided = X[:8, :, :14]
    for few in (strided, strided.copy()):
        peer(name).fit(few, np.arange(8) % 2).predict(few)


def compare(name, title, train, test, fit_target):
    """Rows for fit, the first prediction of a fitted model, and a single case; and the models."""
    ours, theirs = tsckit.classifier(name, n_jobs=1), peer(name)
    warm_up(name, train[0])

    def row(work, our_seconds, call, target):
        return Row(f"{name} {work}, {title}", our_seconds, "aeon", best_time(call, 0.5), target)

    def first_prediction():  # which builds the bags
        fresh = pickle.loads(pickle.dumps(ours))
        started = time.perf_counter()
        fresh.predict(test)
        return time.perf_counter() - started

    def our_times():
        return best_time(lambda: ours.fit(*train)), min(first_prediction() for _ in range(5))

    capped, (fitting, predicting) = on_avx2(our_times), our_times()
    fit = row("fit", fitting, lambda: theirs.fit(*train), fit_target)._replace(avx2=capped[0])
    theirs.predict(test[:2])
    batch = row("first predict", predicting, lambda: theirs.predict(test), 2)
    batch = batch._replace(avx2=capped[1])
    one = best_time(lambda: ours.predict(test[:1]))
    return [fit, batch, row("predict one", one, lambda: theirs.predict(test[:1]), 2)], ours, theirs


def together(first, second):
    sums = {key: getattr(first, key) + getattr(second, key) for key in ("ours", "theirs", "avx2")}
    return first._replace(**sums)


def saving_rows(name, ours, theirs, case, folder):
    path, pickled = folder / "model", folder / "pickle"
    saving = best_time(lambda: tsckit.save(ours, path))
    dumping = best_time(lambda: pickled.write_bytes(pickle.dumps(theirs)))
    sizes = f"{path.stat().st_size:,} bytes against {pickled.stat().st_size:,}"
    yield Row(f"{name} save, GunPoint", saving, "aeon, pickle", dumping, note=sizes)
    loading = best_time(lambda: tsckit.load(path).predict(case))
    unpickling = best_time(lambda: pickle.loads(pickled.read_bytes()).predict(case))
    yield Row(f"{name} load and predict one, GunPoint", loading, "aeon, pickle", unpickling)
    yield Row(f"{name} explain, GunPoint", best_time(lambda: ours.explain(case)))


def command_rows(name, folder, quick):
    train, test = (data_folder() / "ucr/GunPoint" / f"GunPoint_{s}.ts" for s in ("TRAIN", "TEST"))
    model = folder / "model"
    seconds, peak = best_command([*TSC, "evaluate", name, "--data", train, "--test", test])
    row = Row(f"tsc evaluate {name}, GunPoint", seconds, peak_bytes=peak)
    if not quick:
        script = [sys.executable, "-c", AEON_COMMAND, PEERS[name], train, test]
        row = row._replace(peer="aeon script", theirs=best_command(script, repeats=2)[0])
    yield row
    for command in (
        ["fit", name, "--data", train, "-o", model],
        ["predict", model, "--data", test],
        ["estimate", name, "--data", train],
        ["explain", model, "--data", test, "-o", folder / "why.png"],
    ):
        seconds, peak = best_command([*TSC, *command], repeats=1 if quick else 3)
        yield Row(f"tsc {command[0]}, {name}, GunPoint", seconds, peak_bytes=peak)


def rows_without_aeon(name, quick):
    train = archive("GunPoint" if quick else "OSULeaf", "TRAIN")
    one, two = (
        best_time(lambda n=n: tsckit.classifier(name, n_jobs=n).fit(*train), 0.2 if quick else 3)
        for n in (1, 2)
    )
    if not quick:
        target = 1.7 if name == "boss" else 1.6
        yield Row(f"{name} fit on two threads, OSULeaf", two, "one thread", one, target)
    motions, model = archive("BasicMotions", "TRAIN"), tsckit.classifier(name, n_jobs=1)
    seconds = best_time(lambda: model.fit(*motions))
    yield Row(f"{name} fit, BasicMotions", seconds, note="aeon refuses several channels")


def rows(quick):
    for name in PEERS:
        table = []
        with tempfile.TemporaryDirectory() as folder:
            for title in QUICK_SETS if quick else SETS:
                train, test = archive(title, "TRAIN"), archive(title, "TEST")[0]
                found, ours, theirs = compare(name, title, train, test, fit_target=25)
                table.append(found)
                yield from found
                if title == "GunPoint":
                    yield from saving_rows(name, ours, theirs, test[:1], Path(folder))
            means = {"fit": 100, "first predict": 20 if name == "rboss" else 2, "predict one": 2}
            for (work, target), column in zip(means.items(), zip(*table, strict=True), strict=True):
                yield mean_row(f"{name} {work}, mean of {len(column)} sets", column, target)
            both = [together(fit, batch) for fit, batch, _ in table]
            yield mean_row(f"{name} fit and first predict, mean of {len(both)} sets", both, 2)
            yield from rows_without_aeon(name, quick)
            for title, train in untuned(quick):
                test = train[0][:200, :, ::-1].copy()
                yield from compare(name, title, train, test, fit_target=2)[0]
            yield from command_rows(name, Path(folder), quick)
