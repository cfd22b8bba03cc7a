"""Whole calls of `mcnn`, beside the same recipe written with torch's stock layers.

The peer takes the same steps (tests/mcnn checks that), with the same fused Adam, precision and
threads, in whichever of torch's two memory layouts is faster for the data set.
"""

import ctypes
import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

import tsckit
from benchmarks.harness import TSC, Row, best_command, best_time, data_folder, mean_row
from tests.mcnn.plain import TRANSFORMATIONS, PlainMCNN, plain_copy
from tests.mcnn.plain_classifier import BATCH, PlainClassifier
from tsckit_mcnn import MCNN, MCNNClassifier
from tsckit_mcnn.hardware import has_fast_bfloat16

PEER = "plain PyTorch"
LAYOUTS = torch.contiguous_format, torch.channels_last
BFLOAT16 = has_fast_bfloat16(torch.device("cpu"))


def keep_freed_memory():
    """By default glibc unmaps the peer's large tensors at each call, which would flatter us."""
    trim_threshold, mmap_max = -1, -4
    ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
    ctypes.CDLL(None).mallopt(mmap_max, 0)


def warm_time(call, budget=0.2):
    call()
    return best_time(call, budget)


def new_peer(network, layout):
    """An untrained peer of the same sizes as one of our networks."""
    sizes = network.ts_shape, len(network.output.weight), network.pool_factor, network.kernel_size
    plain = PlainMCNN(*sizes, batch_norm=True).use_layout(layout)
    return PlainClassifier(plain, network.ts_shape[1], torch.Generator(), BFLOAT16)


def fit_row(title, X, y, steps, threads=1):
    """Also gives both fitted models. Choosing the peer's layout warms it up, and is not timed."""
    torch.set_num_threads(threads)
    model = MCNNClassifier(steps=1, n_jobs=threads, device="cpu").fit(X, y)
    ours = best_time(lambda: model.set_params(steps=steps).fit(X, y))
    network, fitted = model.network_, []
    batch = torch.randn(BATCH, *network.ts_shape), torch.zeros(BATCH, dtype=torch.int64)
    layout = min(
        LAYOUTS,
        key=lambda it: warm_time(functools.partial(new_peer(network, it).backward, *batch)),
    )
    theirs = best_time(lambda: fitted.append(new_peer(network, layout).fit(X, y, steps)))
    note = f"{steps} steps, {'bfloat16' if BFLOAT16 else 'float32'}"
    return Row(f"mcnn fit: {title}", ours, PEER, theirs, note=note), model, fitted[-1]


def predict_row(title, X, model, peer):
    def peer_time(layout):
        peer.network.use_layout(layout)
        return warm_time(lambda: peer.predict_proba(X))

    ours = warm_time(lambda: model.predict_proba(X))
    return Row(f"mcnn predict {len(X)}: {title}", ours, PEER, min(map(peer_time, LAYOUTS)))


def own_loop_row(length):
    """A step of the module `MCNN`, which has no batch norm, as a user's own loop takes it."""
    series, labels = torch.randn(BATCH, 1, length), torch.arange(BATCH) % 5

    def step_time(network):
        optimiser = torch.optim.Adam(network.parameters(), fused=True)

        def step():
            optimiser.zero_grad()
            functional.cross_entropy(network(series), labels).backward()
            optimiser.step()

        return warm_time(step, 0.5)

    network = MCNN((1, length), 5, 4, 0.05, TRANSFORMATIONS)
    theirs = min(step_time(plain_copy(network).use_layout(layout)) for layout in LAYOUTS)
    return Row(f"MCNN in your own loop: a step, 1 x {length}", step_time(network), PEER, theirs)


def file_rows(model, plain, folder):
    ours, theirs = folder / "model.tsc", folder / "model.pt"
    yield Row(
        "mcnn save",
        warm_time(lambda: tsckit.save(model, ours)),
        "torch.save",
        warm_time(lambda: torch.save(plain.state_dict(), theirs)),
        note="ours checksums the file and syncs it to disk",
    )
    build = functools.partial(new_peer, model.network_, plain.layout)
    yield Row(
        "mcnn load",
        warm_time(lambda: tsckit.load(ours)),
        "build, torch.load",
        warm_time(lambda: build().network.load_state_dict(torch.load(theirs))),
        note="ours verifies a checksum",
    )


def command_rows(spec, train, test, folder):
    model = folder / "command.tsc"
    seconds, peak = best_command([*TSC, "fit", spec, "--data", train, "-o", model], repeats=1)
    yield Row(f"tsc fit {spec}", seconds, peak_bytes=peak, note="imports torch")
    seconds, peak = best_command([*TSC, "predict", model, "--data", test], repeats=1)
    yield Row("tsc predict, mcnn", seconds, peak_bytes=peak, note="imports torch")


def public(name, split):
    return str(next((data_folder() / "ucr" / name).glob(f"{name}_{split}.ts*")))


def data_sets(quick):
    """(name, X, y, steps). Steps are fewer than the default, so fixed costs weigh more on both."""
    random = np.random.default_rng(0)

    def walks(name, shape, classes, steps):
        return name, random.normal(size=shape).cumsum(2), np.arange(shape[0]) % classes, steps

    yield walks("tiny", (10, 1, 24), 2, 5 if quick else 100)
    if quick:
        return
    yield walks("50 classes", (5000, 1, 60), 50, 100)
    yield walks("200 channels", (40, 200, 50), 4, 30)
    yield walks("long", (4, 1, 5000), 2, 8)
    for name, steps in (("BasicMotions", 80), ("GunPoint", 150)):
        data = tsckit.source(public(name, "TRAIN")).read()
        yield name, data.X, data.y, steps


def rows(quick: bool) -> Iterator[Row]:
    keep_freed_memory()
    threads = torch.get_num_threads()
    torch.optim.Adam([torch.zeros(1)])  # the first imports torch's compiler, which takes a second
    results = []
    for name, X, y, steps in data_sets(quick):
        title = "{}, {} x {} x {}".format(name, *X.shape)
        fit, model, peer = fit_row(title, X, y, steps)
        results.append([fit, *(predict_row(title, X[:count], model, peer) for count in (50, 1))])
        yield from results[-1]
    fits, batches, singles = zip(*results, strict=True)
    yield mean_row("mcnn: a whole fit, mean", fits, 3)
    yield mean_row("mcnn: predicting up to 50 cases, mean", batches, 2)
    yield mean_row("mcnn: predicting one case, mean", singles, 2)
    yield own_loop_row(140)
    with tempfile.TemporaryDirectory() as folder:
        yield from file_rows(model, peer.network, Path(folder))
        if quick:
            yield from command_rows("mcnn:steps=5,n_jobs=1", "cbf:n=30", "cbf:n=30", Path(folder))
        else:
            files = (public("GunPoint", split) for split in ("TRAIN", "TEST"))
            yield from command_rows("mcnn", *files, Path(folder))
            cores = tsckit.resolve_threads(-1)
            yield fit_row(f"{title}, {cores} threads", X, y, 100, cores)[0]
    torch.set_num_threads(threads)
