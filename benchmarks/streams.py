"""ht and nb beside MOA and river: from Python on one thread, and as whole commands.

From Python, MOA's JIT is warm. A whole command includes starting up, and may use every core.
river is timed on the first rows only and scaled up, which flatters it, since its tree is still
shallow there.
"""

import functools
import pickle
import tempfile
from pathlib import Path

import numpy as np

import tsckit
import tsckit_files
from benchmarks.harness import (
    TSC,
    Row,
    best_command,
    best_time,
    mean_row,
    moa_jar,
    moa_runs,
    on_avx2,
    run_command,
)

SHAPES = ((10, 2), (100, 2), (10, 10))  # features x classes
LEAST_RATIO = {"ht": 5, "nb": 8}
COMMAND_TARGETS = {"ht": 15, "nb": 12}
MOA_LEARNERS = {"ht": "trees.HoeffdingTree", "nb": "bayes.NaiveBayes"}
LONG_STREAMS = (  # our spec without its number of rows, MOA's, and the rows
    ("rbf:", "RandomRBFGenerator", 5_000_000),
    ("agrawal:", "AgrawalGenerator", 5_000_000),
    ("random_tree:", "RandomTreeGenerator", 5_000_000),
    ("rbf:features=40,classes=5,", "RandomRBFGenerator -a 40 -c 5", 1_000_000),
)


def rows(quick):
    n = 20_000 if quick else 400_000
    for name in MOA_LEARNERS:
        yield from long_command_rows(name, quick)
        yield from kernel_rows(name, n, SHAPES[:1] if quick else SHAPES)
        yield from untuned_rows(name, n // 2)
        yield from one_row_rows(name, n // 40)
        yield from model_rows(name, n // 8)
    with tempfile.TemporaryDirectory() as folder:
        yield from other_command_rows(Path(folder), n, 1 if quick else 3)
    yield from memory_rows(n * 5)


def river_model(name, nominal=None):
    from river import naive_bayes, tree

    if name == "nb":
        return naive_bayes.GaussianNB()
    return tree.HoeffdingTreeClassifier(nominal_attributes=nominal)


def as_dicts(X):
    return [{f"x{j}": cell for j, cell in enumerate(row) if cell == cell} for row in X.tolist()]


def row_by_row(model, dicts, labels):
    for x, label in zip(dicts, labels, strict=True):
        model.predict_one(x)
        model.learn_one(x, label)
    return model


def river_seconds(name, X, y, nominal=None):
    head = min(len(X), 100_000 // X.shape[1] + 100)
    dicts, labels = as_dicts(X[:head]), y[:head].tolist()
    seconds = best_time(lambda: row_by_row(river_model(name, nominal), dicts, labels), budget=0.3)
    return seconds * len(X) / head


def rbf_arrays(n, features=10, classes=2):
    batch = tsckit.source("rbf", n=n, features=features, classes=classes).read()
    return batch.X, batch.y.astype(np.int64)


def kernel_rows(name, n, shapes):
    streams = [f"generators.RandomRBFGenerator -a {a} -c {c}" for a, c in shapes]
    found = []
    for shape, moa in zip(shapes, moa_runs(MOA_LEARNERS[name], n, streams, 2), strict=True):
        (X, y), (features, classes) = rbf_arrays(n, *shape), shape

        def run(X=X, y=y, classes=classes):
            return tsckit.classifier(name).test_then_train(X, y, classes=range(classes))

        theirs, peer = min((moa["seconds"], "MOA"), (river_seconds(name, X, y), "river"))
        work = f"{name} test-then-train, {n:,} rows of {features}x{classes}"
        note = f"accuracy {np.mean(run() == y):.4f}, MOA {moa['accuracy']:.4f}"
        measure = functools.partial(best_time, run, 0.3)
        found.append(
            Row(work, measure(), peer, theirs, LEAST_RATIO[name], None, note, on_avx2(measure))
        )
        yield found[-1]
    yield mean_row(f"{name} test-then-train, geometric mean", found, 20)


def nominal_stream(n):
    """16 nominal features and 4 numeric ones, a tenth of them missing, and 5 text labels."""
    X, y = rbf_arrays(n, 20, 5)
    X[:, :16] = np.clip(X[:, :16] * 6, 0, 5).astype(int)
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    schema = tsckit.Schema(
        columns=tuple(f"x{j}" for j in range(20)),
        nominal=dict.fromkeys(range(16), tuple("abcdef")),
        classes=tuple("vwxyz"),
        declared=5,
    )
    return tsckit.Batch(X, y, schema)


def untuned_rows(name, n):
    X, y = rbf_arrays(n, 24, 3)
    random = np.random.default_rng(0)
    inputs = {
        "noise": (random.normal(size=(n, 10)), random.integers(2, size=n)),
        "50 classes": rbf_arrays(n // 5, 10, 50),
        "5,000 features": rbf_arrays(max(n // 200, 50), 5000),
        "float32, strided, text labels": (X.astype("f4")[:, ::2], np.array(list("abc"))[y]),
        "tiny": rbf_arrays(100),
    }
    for kind, data in inputs.items():
        ours = best_time(lambda data=data: tsckit.classifier(name).test_then_train(*data), 0.2)
        work = f"{name} test-then-train, {len(data[1]):,} rows, {kind}"
        yield Row(work, ours, "river", river_seconds(name, *data))
    batch = nominal_stream(n)
    ours = best_time(lambda: tsckit.classifier(name).test_then_train(batch), 0.2)
    theirs = river_seconds(name, batch.X, batch.y, [f"x{j}" for j in range(16)])
    yield Row(f"{name} test-then-train, {n:,} rows, nominal and missing", ours, "river", theirs)


def one_row_rows(name, n):
    X, y = rbf_arrays(n)
    dicts, labels = as_dicts(X), y.tolist()
    tables = list(zip(X[:, None], y[:, None], strict=True))

    def by_tables():
        model = tsckit.classifier(name)
        for table, label in tables:
            model.test_then_train(table, label)

    theirs = best_time(lambda: row_by_row(river_model(name), dicts, labels), 0.5)
    ours = best_time(lambda: row_by_row(tsckit.classifier(name), dicts, labels), 0.5)
    yield Row(f"{name} predict_one and learn_one, {n:,} dicts", ours, "river", theirs, 1)
    work = f"{name} test_then_train, {n:,} calls of one row"
    yield Row(work, best_time(by_tables, 0.5), "river", theirs, 1)


def model_rows(name, n):
    """Naive Bayes meets scikit-learn's batch version too, which is faster than river's."""
    from sklearn.naive_bayes import GaussianNB

    X, y = rbf_arrays(n)
    dicts, labels = as_dicts(X), y.tolist()
    ours = tsckit.classifier(name).fit(X, y)

    def river_fit():
        model = river_model(name)
        for x, label in zip(dicts, labels, strict=True):
            model.learn_one(x, label)
        return model

    river, batch = river_fit(), GaussianNB().fit(X, y)
    peer, calls = {
        "ht": (
            "river",
            {
                "fit": river_fit,
                "predict": lambda: list(map(river.predict_one, dicts)),
                "predict_proba": lambda: list(map(river.predict_proba_one, dicts)),
            },
        ),
        "nb": (
            "scikit-learn",
            {
                "fit": lambda: batch.fit(X, y),
                "predict": lambda: batch.predict(X),
                "predict_proba": lambda: batch.predict_proba(X),
            },
        ),
    }[name]
    for method, theirs in calls.items():
        data = (X, y) if method == "fit" else (X,)
        seconds = best_time(lambda method=method, data=data: getattr(ours, method)(*data), 0.2)
        yield Row(f"{name} {method}, {n:,} rows", seconds, peer, best_time(theirs, 0.2))

    tables = list(X[:2000, None])
    seconds = best_time(lambda: list(map(ours.predict, tables)), 0.2)
    theirs = best_time(lambda: list(map(river.predict_one, dicts[:2000])), 0.2)
    yield Row(f"{name} predict, 2,000 calls of one row", seconds, "river", theirs, 1)
    yield from file_rows(name, ours, river)


def file_rows(name, ours, river):
    with tempfile.TemporaryDirectory() as folder:
        path, pickled = Path(folder, "model.tsc"), Path(folder, "model.pickle")

        def save_river():
            with tsckit.atomic_write(pickled) as file:
                pickle.dump(river, file)

        seconds = best_time(lambda: tsckit.save(ours, path), 0.2)
        note = "both wait for the disk"
        yield Row(f"{name} save", seconds, "river", best_time(save_river, 0.2), 1, note=note)
        seconds = best_time(lambda: tsckit.load(path), 0.2)
        theirs = best_time(lambda: pickle.loads(pickled.read_bytes()), 0.2)
        yield Row(f"{name} load", seconds, "river", theirs, note="pickle checks nothing")


def moa_command(learner, stream, n):
    """The seconds and peak bytes of MOA's whole command. A short one is the best of three."""
    task = f"EvaluatePrequential -l ({learner}) -s ({stream}) -i {n} -f {n}"
    command = ["java", "-cp", moa_jar(), "moa.DoTask", task, "-S"]
    first = run_command(command)
    return first if first[0] > 1 else min(first, best_command(command, 2))


def command_row(spec, data, moa, target=2, repeats=3):
    """`moa` is what `moa_command` gave for the same work."""
    ours, peak = best_command([*TSC, "evaluate", spec, "--data", data], repeats)
    work = f"tsc evaluate {spec} --data {Path(data).name}"
    return Row(work, ours, "MOA", moa[0], target, peak, f"MOA peaks at {moa[1] >> 20}MB")


def long_command_rows(name, quick):
    found = []
    for ours, theirs, n in LONG_STREAMS[:2] if quick else LONG_STREAMS:
        n //= 100 if quick else 1
        moa = moa_command(MOA_LEARNERS[name], f"generators.{theirs}", n)
        found.append(command_row(name, f"{ours}n={n}", moa, 5, 1 if quick else 2))
        yield found[-1]
    work = f"tsc evaluate {name}, long generated streams, geometric mean"
    yield mean_row(work, found, COMMAND_TARGETS[name])


def other_command_rows(folder, n, repeats):
    """Short streams, and files. MOA reads the rows of the CSV file as ARFF, its own format."""
    arff, csv = folder / "nominal.arff", folder / "nominal.csv"
    for path in (arff, csv):
        tsckit_files.export(nominal_stream(n), path)
    for name, learner in MOA_LEARNERS.items():
        for size in (n // 40, n):
            moa = moa_command(learner, "generators.RandomRBFGenerator", size)
            yield command_row(name, f"rbf:n={size}", moa, repeats=repeats)
        moa = moa_command(learner, f"ArffFileStream -f {arff}", n)
        for path in (arff, csv):
            yield command_row(name, str(path), moa, repeats=repeats)


def memory_rows(n):
    for spec in ("nb", "ht:memory_limit=4MB"):
        for size in (n, n * 10):
            seconds, peak = run_command([*TSC, "evaluate", spec, "--data", f"rbf:n={size}"])
            yield Row(f"tsc evaluate {spec} --data rbf:n={size}", seconds, peak_bytes=peak)
