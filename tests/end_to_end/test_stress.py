"""Threads, long use and a hostile machine."""

import ctypes
import gc
import os
import resource
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tsckit
from tests.support import TSC, tsc, tsc_error
from tsckit.checks.samples import sample

SPECS = [
    "nb",
    "ht:grace_period=5,tau=0.9",
    "hat:grace_period=5,tau=0.9",
    "arf:trees=3,grace_period=5,tau=0.9",
    "boss",
    "rboss:ensemble_size=10",
    "mcnn:steps=1,filters=32,moving_average=[],n_jobs=1",
    "quartet:size=0.02",
]


@pytest.mark.parametrize("spec", SPECS)
def test_predicting_from_several_threads(spec, tmp_path):
    model = tsckit.fit(spec, sample(rows=90), tmp_path / "m.tsc")
    batches = [sample(seed, rows=1 + seed * 7, noise=1)[0] for seed in range(24)]
    expected = [model.predict_proba(X) for X in batches]
    with ThreadPoolExecutor(8) as pool:  # a loaded model, so that the threads race to warm it
        answers = pool.map(tsckit.load(tmp_path / "m.tsc").predict_proba, batches)
        assert all((ours == theirs).all() for ours, theirs in zip(answers, expected, strict=True))


@pytest.mark.parametrize("spec", SPECS)
def test_misusing_one_learner_from_two_threads_cannot_crash(spec):
    code = f"""
        import contextlib, sys, threading, numpy as np, tsckit
        sys.setswitchinterval(1e-5)
        model = tsckit.classifier({spec!r})
        def misuse(seed):
            random = np.random.default_rng(seed)
            for _ in range(60):
                X = random.normal(size=(random.integers(5, 200), random.choice([12, 30])))
                y = random.integers(random.integers(2, 30), size=len(X))
                for method in ("fit", "partial_fit", "predict_proba", "test_then_train", "predict"):
                    with contextlib.suppress(Exception):
                        getattr(model, method)(*((X,) if "predict" in method else (X, y)))
        threads = [threading.Thread(target=misuse, args=[seed]) for seed in range(2)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        assert len(model.fit(np.eye(12), range(12)).predict(np.eye(12))) == 12
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(code)], check=True, timeout=300)


def resident_bytes():
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


@pytest.mark.memory
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("spec", SPECS)
def test_a_thousand_cycles_do_not_leak(spec):
    X, y = sample()
    model = tsckit.classifier(spec)
    sizes = []
    for cycles in (100, 1000):
        for _ in range(cycles):
            model.fit(X, y).predict_proba(X)
        sizes.append(resident_bytes())
    assert sizes[1] - sizes[0] < 2**20


WRITERS = [
    "fit boss --data cbf -o {out}",
    "predict {model} --data rbf:n=5000 -o {out}",
    "evaluate nb --data rbf:n=5000 --predictions {out}",
    "export cbf -o {out}",
]


@pytest.fixture(params=WRITERS, ids=lambda command: command.split()[0])
def writer(request, tmp_path):
    """A command's arguments; afterwards its old output must be intact and alone."""
    tsckit.fit("nb", "rbf:n=100", tmp_path / "m.tsc")
    out = tmp_path / "folder" / "out.csv"
    out.parent.mkdir()
    out.write_text("old")
    yield request.param.format(model=tmp_path / "m.tsc", out=out).split()
    out.parent.chmod(0o700)
    assert [path.read_text() for path in out.parent.iterdir()] == ["old"]


def test_running_out_of_space(writer):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert "out.csv: File too large" in tsc_error(*writer, preexec_fn=limit)


def test_a_read_only_folder(writer, tmp_path):
    def obey_permissions():
        if os.geteuid() == 0:
            ctypes.CDLL(None).prctl(24, 1)  # PR_CAPBSET_DROP, CAP_DAC_OVERRIDE

    (tmp_path / "folder").chmod(0o500)
    assert "out.csv: Permission denied" in tsc_error(*writer, preexec_fn=obey_permissions)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    "command", ["list-plugins", "evaluate nb --data rbf:n=99 --using prequential"]
)
def test_standard_output_on_a_full_disk(command):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*TSC, *command.split()], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert (done.returncode, done.stderr) == (1, "Error: No space left on device\n")


@pytest.mark.memory
@pytest.mark.parametrize(
    "command",
    [
        "fit boss --data cbf:n=3000,length=20000",
        "fit rboss --data cbf:n=3000000",
        "fit ht --data rbf:n=500,features=40000,classes=400,centroids=400",
    ],
)
def test_a_memory_cap(command, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (900 << 20, 900 << 20))

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    message = tsc_error(
        *command.split(), "-o", tmp_path / "m.tsc", preexec_fn=limit, env=environment
    )
    assert "memory" in message
    assert "unexpected" not in message
    assert not list(tmp_path.iterdir())
    tsc("fit", "nb", "--data", "cbf", "-o", tmp_path / "m.tsc", preexec_fn=limit, env=environment)
