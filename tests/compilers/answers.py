"""Prints a digest of each kernel's answers, to compare compilers and processors.

It needs neither pytest nor torch, so that it can also run under an emulator. Inputs are made by
exact arithmetic alone, so that they are the same everywhere.
"""

import hashlib
import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import tsckit


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape) - 0.5


def series(spec):
    y = np.arange(40) % 3
    X = noise(40, 90).cumsum(axis=1) + 0.3 * (np.arange(90) % (5 + 3 * y[:, None]))
    model = tsckit.classifier(spec).fit(X, y)
    return [model.predict_proba(X[::-1] + X), model.train_estimate()]


def features(name):
    """A model's features and answers. Its fit uses BLAS, so they compare only on one machine."""
    from tsckit.toolkit import CancelToken
    from tsckit_quartet.features.views import Views

    y = np.arange(40) % 3
    X = noise(40, 2, 50).cumsum(axis=2) + 0.3 * (np.arange(50) % (5 + 3 * y[:, None, None]))
    model = tsckit.classifier(name).fit(X, y)
    views, tables = Views(np.float32(X)), []
    for transform in (part for member in model.ensemble_.members for part in member.transforms):
        tables.append(np.zeros((transform.size, 48), np.float32))
        transform.write(views[transform.view], tables[-1], CancelToken())
    return [*(table[:, :40] for table in tables), model.predict_proba(X[::-1] + X)]


def stream(spec, features):
    data = tsckit.source(f"rbf:n=6000,classes=5,features={features}").read()
    X = np.where(noise(*data.X.shape) > 0.499, np.nan, data.X)
    model = tsckit.classifier(spec)
    return [model.test_then_train(X, data.y), model.predict_proba(X[:500])]


def drifting(spec, concept):
    before, after = (f"({concept}={number})" for number in (1, 2))
    data = tsckit.source(f"join:before={before},after={after},position=3000,n=6000").read()
    model = tsckit.classifier(spec)
    return [model.test_then_train_codes(data), model.predict_proba(data), model.drift_rows()]


def generated(spec):
    data = tsckit.source(spec).read()
    return [data.X, data.y]


def scores():
    result = tsckit.evaluate("nb", "rbf:n=5000,classes=4", using="prequential")
    return [[result.metrics[name] for name in ("accuracy", "kappa")]]


def convolution():
    from tsckit_mcnn import _kernels
    from tsckit_mcnn.plan import plan_windows

    taps, length = 21, 130
    series = noise(6, 2, length).astype(np.float32)
    padded = np.pad(series, [(0, 0), (0, 0), (taps // 2, taps // 2 + _kernels.SLACK)])
    filters = noise(2 * _kernels.FILTER_BLOCK, 2, taps, seed=1).astype(np.float32)
    peaks, winners = np.zeros((2, 6, 3, len(filters)), np.float32)
    gradient = np.zeros_like(filters)
    _kernels.convolve_and_pool(
        series, filters, plan_windows((range(length),), taps), peaks, winners
    )
    _kernels.filter_gradient(padded, gradient, peaks, winners)
    return [peaks, winners, gradient]


def sparse_convolution():
    from tsckit_mcnn import _sparse

    features, features_gradient = np.float32(noise(2, 7, 5, 208))
    taps, taps_gradient = np.float32(noise(2, 5, 208, 128, seed=1))
    output = np.float32(noise(7, 5, 128, seed=2))
    _sparse.add_convolution(features, [*taps], output)
    _sparse.fill_gradients(
        features, [*taps], output, features_gradient, [*taps_gradient], slice(None)
    )
    return [output, features_gradient, taps_gradient]


def files(ending):
    from click.testing import CliRunner

    from tsckit.cli import tsc

    powers = np.random.default_rng(1).integers(-1000, 1000, (50, 40))
    rows = np.ldexp(noise(50, 40), powers).tolist()
    text = "".join(f"{i % 2}\t" + "\t".join(map(repr, row)) + "\n" for i, row in enumerate(rows))
    with tempfile.TemporaryDirectory() as folder:
        original, copy = Path(folder, "a_TRAIN.tsv"), Path(folder, f"copy.{ending}")
        original.write_text(text)
        done = CliRunner().invoke(tsc, ["export", str(original), "-o", str(copy)])
        assert done.exit_code == 0, done.output
        return [list(copy.read_bytes()), tsckit.source(copy).read().X]


JOBS = {
    **{spec: partial(series, spec) for spec in ("boss", "rboss:ensemble_size=40")},
    **{
        f"{spec} on {features} features": partial(stream, spec, features)
        for spec in ("nb", "ht:tau=0.3", "ht:tau=0.3,criterion=gini,leaf=nb", "arf:trees=2")
        for features in (3, 10, 37)
    },
    **{
        f"{spec} on {concept}": partial(drifting, spec, concept)
        for spec in ("hat:tau=0.3", "arf:trees=3")
        for concept in ("agrawal:function", "led:swapped", "rbf:features=21,model_seed")
    },
    **{spec: partial(generated, spec) for spec in ("rbf:features=19", "rbf:drift_speed=0.01")},
    **{spec: partial(generated, spec) for spec in ("sea", "agrawal:function=10", "led")},
    **{spec: partial(generated, spec) for spec in ("hyperplane:speed=0.01", "random_tree")},
    "join": partial(generated, "join:before=(sea),after=(sea:seed=2),position=3000,n=6000"),
    **{ending: partial(files, ending) for ending in ("csv", "ts", "arff")},
    **{name: partial(features, name) for name in ("quartet", "minirocket")},
    "scores": scores,
    "convolution": convolution,
    "sparse convolution": sparse_convolution,
}


def digest(arrays):
    content = b"".join(np.asarray(array, np.float64).tobytes() for array in arrays)
    return hashlib.sha256(content).hexdigest()[:16]


if __name__ == "__main__":
    print(json.dumps({name: digest(job()) for name, job in JOBS.items()}, indent=1))
