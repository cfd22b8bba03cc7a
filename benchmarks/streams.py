"""ht, nb, rbf and prequential beside MOA (warm JIT) and river, on one thread each.

Times are for the stated number of rows. river is timed on the first rows only and scaled up,
which flatters it, since its tree is still shallow there.
"""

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
MOA_LEARNERS = {"ht": "trees.HoeffdingTree", "nb": "bayes.NaiveBayes"}


def rows(quick):
    n = 20_000 if quick else 1_000_000
    for name in ("ht", "nb"):
        yield from kernel_rows(name, n, SHAPES[:1] if quick else SHAPES)
        yield from untuned_rows(name, n // 5)
        yield from one_row_rows(name, min(n, 50_000))
        yield from model_rows(name, n // 10)
    with tempfile.TemporaryDirectory() as folder:
        yield from command_rows(Path(folder), n, quick)
    yield from memory_rows(n * 10)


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


def kernel_rows(name, most_rows, shapes):
    found = []
    for features, classes in shapes:
        n = most_rows if features < 100 else most_rows // 4
        X, y = rbf_arrays(n, features, classes)

        def run(X=X, y=y, classes=classes):
            return tsckit.classifier(name).test_then_train(X, y, classes=range(classes))

        stream = [f"generators.RandomRBFGenerator -a {features} -c {classes}"]
        [moa] = moa_runs(MOA_LEARNERS[name], n, stream)
        theirs, peer = min((moa["seconds"], "MOA"), (river_seconds(name, X, y), "river"))
        work = f"{name} test-then-train, {n:,} rows of {features}x{classes}"
        note = f"accuracy {np.mean(run() == y):.4f}, MOA {moa['accuracy']:.4f}"
        avx2 = on_avx2(lambda run=run: best_time(run))
        found.append(Row(work, best_time(run), peer, theirs, LEAST_RATIO[name], None, note, avx2))
        yield found[-1]
        if name == "nb" and classes == 2:
            source = tsckit.source("rbf", n=n, features=features)
            ours = best_time(lambda source=source: sum(map(len, source.batches())))
            work = f"rbf, {n:,} rows of {features} features"
            yield Row(work, ours, "MOA", moa_runs("none", n, stream)[0]["seconds"], 3)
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


def command_row(name, data, moa_stream, n, target, repeats):
    ours, peak = best_command([*TSC, "evaluate", name, "--data", data], repeats)
    task = f"EvaluatePrequential -l {MOA_LEARNERS[name]} -s ({moa_stream}) -i {n} -f {n}"
    theirs, their_peak = best_command(["java", "-cp", moa_jar(), "moa.DoTask", task, "-S"], repeats)
    work = f"tsc evaluate {name} --data {Path(data).name}"
    return Row(work, ours, "MOA", theirs, target, peak, f"MOA peaks at {their_peak >> 20}MB")


def command_rows(folder, n, quick):
    arff = folder / "nominal.arff"
    stream = nominal_stream(n // 5)
    tsckit_files.export(stream, arff)
    repeats = 1 if quick else 3
    for name in ("ht", "nb"):
        for size in (n,) if quick else (n // 100, n, n * 10):
            target = 5 if name == "ht" and size >= 1_000_000 else 2
            rbf = "generators.RandomRBFGenerator"
            yield command_row(name, f"rbf:n={size}", rbf, size, target, 1 if size > n else repeats)
        yield command_row(name, str(arff), f"ArffFileStream -f {arff}", len(stream), 2, repeats)


def memory_rows(n):
    for spec in ("nb", "ht:memory_limit=4MB"):
        for size in (n, n * 10):
            seconds, peak = run_command([*TSC, "evaluate", spec, "--data", f"rbf:n={size}"])
            yield Row(f"tsc evaluate {spec} --data rbf:n={size}", seconds, peak_bytes=peak)
