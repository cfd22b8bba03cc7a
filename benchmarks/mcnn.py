"""MCNN beside the same network built from torch's stock layers, on the same batches and threads."""

import ctypes
import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

import tsckit
from benchmarks.harness import TSC, Row, best_command, best_time, data_folder
from tests.mcnn.plain import TRANSFORMATIONS, PlainMCNN, plain_copy
from tsckit_mcnn import MCNN, MCNNClassifier
from tsckit_mcnn.hardware import has_fast_bfloat16
from tsckit_mcnn.training import Trainer
from tsckit_mcnn.voting import VOTERS

PEER = "plain PyTorch"
BATCH, CLASSES, BINS = 32, 5, 4


def keep_freed_memory():
    """By default glibc unmaps the peer's large tensors at each call, which would flatter us."""
    trim_threshold, mmap_max = -1, -4
    ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
    ctypes.CDLL(None).mallopt(mmap_max, 0)


def warm_time(call, budget=0.7):
    call()
    return best_time(call, budget)


def adam_step(network, fused=None):
    optimiser = torch.optim.Adam(network.parameters(), fused=fused)

    def step(series, labels):
        optimiser.zero_grad()
        functional.cross_entropy(network(series), labels).backward()
        optimiser.step()

    return step


def network_rows(channels, length, threads):
    """One batch through the network with 256 filters, six branches and a kernel of 0.05."""
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    series, labels = torch.randn(BATCH, channels, length), torch.arange(BATCH) % CLASSES
    build = functools.partial(MCNN, (channels, length), CLASSES, BINS, 0.05, TRANSFORMATIONS)
    network = build()
    plain = plain_copy(network, fixed_windows=True)
    where = f"{channels} x {length}, {threads} thread{'s' * (threads > 1)}"

    with torch.inference_mode():
        for cases, target in ((BATCH, 2.5), (1, 2)):
            ours, theirs = (
                warm_time(functools.partial(each, series[:cases])) for each in (network, plain)
            )
            yield Row(f"mcnn network: predict {cases}, {where}", ours, PEER, theirs, target)

    theirs = warm_time(functools.partial(adam_step(plain), series, labels))
    ours = warm_time(functools.partial(adam_step(network, fused=True), series, labels))
    note = "float32, fused Adam"
    yield Row(f"mcnn network: step in your loop, {where}", ours, PEER, theirs, 3, note=note)

    bfloat16 = has_fast_bfloat16(torch.device("cpu"))
    trainer = Trainer(build(batch_norm=True), torch.Generator(), bfloat16=bfloat16)
    ours = warm_time(lambda: trainer.step(series, labels, 0.001))
    note = f"{'bfloat16' if bfloat16 else 'float32'}; only ours has batch norm and dropout"
    yield Row(f"mcnn network: classifier's step, {where}", ours, PEER, theirs, 3, note=note)


def classifier_rows(title, X, y, steps):
    """Whole calls. The peer only runs its network: as many steps, or over as many windows."""
    torch.set_num_threads(1)
    model = MCNNClassifier(steps=steps, n_jobs=1, device="cpu")
    ours = best_time(lambda: model.fit(X, y))
    network = model.network_
    shape, classes = network.ts_shape, len(model.classes_)
    plain = PlainMCNN(shape, classes, network.pool_factor, network.kernel_size)
    batch = torch.randn(BATCH, *shape), torch.arange(BATCH) % classes
    steps = len(model.loss_curve_)
    theirs = steps * warm_time(functools.partial(adam_step(plain), *batch))
    note = f"{steps} steps; the peer's best step times {steps}"
    yield Row(f"mcnn fit: {title}", ours, PEER, theirs, note=note)

    voters = min(VOTERS, X.shape[-1] - shape[1] + 1)
    for cases in (min(len(X), 100), 1):
        batches = torch.randn(cases * voters, *shape).split(BATCH)
        ours = warm_time(functools.partial(model.predict_proba, X[:cases]))
        with torch.inference_mode():
            theirs = warm_time(lambda batches=batches: [plain(each) for each in batches])
        yield Row(f"mcnn predict {cases}: {title}", ours, PEER, theirs)
    return model, plain


def file_rows(model, plain, folder):
    ours, theirs = folder / "model.tsc", folder / "model.pt"
    yield Row(
        "mcnn save",
        warm_time(lambda: tsckit.save(model, ours)),
        "torch.save",
        warm_time(lambda: torch.save(plain.state_dict(), theirs)),
        note="ours checksums the file and syncs it to disk",
    )
    network = model.network_
    sizes = network.ts_shape, len(model.classes_), network.pool_factor, network.kernel_size
    yield Row(
        "mcnn load",
        warm_time(lambda: tsckit.load(ours)),
        "build, torch.load",
        warm_time(lambda: PlainMCNN(*sizes).load_state_dict(torch.load(theirs))),
        note="ours verifies a checksum",
    )


def command_rows(train, test, spec, folder):
    model = folder / "command.tsc"
    seconds, peak = best_command([*TSC, "fit", spec, "--data", train, "-o", model], repeats=1)
    yield Row(f"tsc fit {spec}", seconds, peak_bytes=peak, note="imports torch")
    seconds, peak = best_command([*TSC, "predict", model, "--data", test], repeats=1)
    yield Row("tsc predict, mcnn", seconds, peak_bytes=peak, note="imports torch")


def untuned_inputs():
    random = np.random.default_rng(0)
    yield "noise, 10 x 24", random.normal(size=(10, 24)), np.arange(10) % 2
    yield "smooth, 10 x 1500", random.normal(size=(10, 1500)).cumsum(1).cumsum(1), np.arange(10) % 2
    yield "50 classes, 5000 x 30", random.normal(size=(5000, 30)), np.arange(5000) % 50
    strided = random.normal(size=(100, 6, 60)).astype(np.float32).T
    yield "float32 strided, text labels, 60 x 6 x 100", strided, np.array(["a", "b", "c"] * 20)


def rows(quick: bool) -> Iterator[Row]:
    keep_freed_memory()
    threads = torch.get_num_threads()
    for length in (140, 500):
        yield from network_rows(1, length, 1)
    if quick:
        train = test = "cbf:n=30"
        title, steps, spec = "CBF", 50, "mcnn:steps=50,n_jobs=1"
    else:
        for length in (140, 500):
            yield from network_rows(1, length, tsckit.resolve_threads(-1))
        train, test = (
            str(data_folder() / f"ucr/GunPoint/GunPoint_{split}.tsv") for split in ("TRAIN", "TEST")
        )
        title, steps, spec = "GunPoint, defaults", None, "mcnn:n_jobs=1"
        for name, X, y in untuned_inputs():
            yield from classifier_rows(name, X, y, steps=100)
    data = tsckit.source(train).read()
    model, plain = yield from classifier_rows(title, data.X, data.y, steps)
    with tempfile.TemporaryDirectory() as folder:
        yield from file_rows(model, plain, Path(folder))
        yield from command_rows(train, test, spec, Path(folder))
    torch.set_num_threads(threads)
