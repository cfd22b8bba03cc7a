"""The series classifiers on generated inputs that nobody tuned to, and `quartet` as commands.

A row fits a classifier at its defaults and predicts as many new cases, up to MOST_TESTED.
"""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

import tsckit
from benchmarks.harness import TSC, Row, best_command, best_time
from benchmarks.quartet import PEERS, peer_time
from tsckit_files import export

MOST_TESTED = 2000
ALL = "quartet minirocket multirocket hydra mrhydra quant rboss boss"


class Input(NamedTuple):
    """A shape of data, the classifiers that can be afforded on it, and those timed beside aeon."""

    title: str
    cases: int
    channels: int
    length: int
    classes: int
    ours: str = ALL
    with_peer: str = ""
    threads: int = 1


TINY = Input("tiny", 10, 1, 24, 2, ALL, "quartet minirocket mrhydra quant")
USUAL = Input("usual", 100, 3, 100, 4, ALL, "quartet minirocket mrhydra quant")
TENFOLD = Input("ten times that", 1000, 3, 100, 4, ALL.removesuffix(" boss"), "minirocket")
INPUTS = [
    TINY,
    USUAL,
    TENFOLD,
    Input("200 channels", 40, 200, 200, 4, ALL.removesuffix(" boss"), "quartet minirocket mrhydra"),
    Input("50 classes", 250, 1, 100, 50, ALL, "quartet minirocket mrhydra quant"),
    Input("long", 16, 1, 20_000, 2, ALL.removesuffix(" rboss boss"), "minirocket"),
    Input("many", 100_000, 1, 16, 2, "quartet quant", threads=2),
]


def generated(shape, cases, seed):
    """Noisy sines, sorted by class. The frequency in every second channel depends on the class."""
    random, y = np.random.default_rng(seed), np.arange(cases) * shape.classes // cases
    steps = np.full((cases, shape.channels, 1), 0.2)
    steps[:, ::2] += 2 * y[:, None, None] / shape.classes
    X = np.sin(steps * np.arange(shape.length) + random.uniform(0, 2 * np.pi, steps.shape))
    return X + random.normal(size=X.shape), y


def described(shape):
    return f"{shape.title}, {shape.cases:,} x {shape.channels} x {shape.length:,}"


def classifier_rows(shape):
    train = generated(shape, shape.cases, 0)
    test = generated(shape, min(shape.cases, MOST_TESTED), 1)
    against = {name: name.replace("quartet", "mrhydra") for name in shape.with_peer.split()}
    theirs = {name: peer_time(name, train, test[0]) for name in set(against.values())}

    def row(name):
        model, scores = tsckit.classifier(name, n_jobs=shape.threads), []
        seconds = best_time(lambda: scores.append(model.fit(*train).score(*test)), 0.3)
        note = f"accuracy {scores[0]:.2f}" + ", two threads" * (shape.threads == 2)
        found = Row(f"{name}, {described(shape)}", seconds, note=note)
        if name not in against:
            return found
        return found._replace(peer=f"aeon {PEERS[against[name]]}", theirs=theirs[against[name]])

    return map(row, shape.ours.split())


def command_rows(shape, folder):
    """Each command from its start to its exit, on a .ts file, with the default threads."""
    data, model = folder / "data.ts", folder / "model.tsc"
    X, y = generated(shape, shape.cases, 0)
    schema = tsckit.Schema(classes=tuple(map(str, range(shape.classes))))
    export(tsckit.Batch(X.round(4), y, schema), data)
    for name, *arguments in [
        ("estimate", "quartet"),
        ("fit", "quartet", "-o", model),
        ("predict", model),
        ("explain", model, "-o", folder / "why.png"),
    ]:
        seconds, peak = best_command([*TSC, name, *arguments, "--data", data], repeats=2)
        yield Row(f"tsc {name} with quartet, {described(shape)}", seconds, peak_bytes=peak)


def rows(quick):
    tsckit.classifier("quartet").fit(*generated(TINY, TINY.cases, 0))  # imports SciPy
    for shape in [TINY] if quick else INPUTS:
        yield from classifier_rows(shape)
    for shape in [TINY] if quick else [TINY, USUAL, TENFOLD]:
        with tempfile.TemporaryDirectory() as folder:
            yield from command_rows(shape, Path(folder))
