"""Measures one fit in a fresh process, where no memory freed earlier can hide its growth."""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np


def measure(spec, X, y, *, predict=0):
    """The bytes of growth in `fit` and with `predict` cases after it, its time, its estimate."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "data.npz"), X=X, y=y)
        command = [sys.executable, "-P", __file__, spec, f"{folder}/data.npz", str(predict)]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(**json.loads(done.stdout), notices=done.stderr)


def status(key):
    return 1024 * int(re.search(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def main(spec, path, predict):
    import tsckit

    with np.load(path) as data:
        X, y = data["X"], data["y"]
    model = tsckit.classifier(spec)
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before, started, cpu_started = status("VmRSS"), time.perf_counter(), time.process_time()
    model.fit(X, y)
    found = {"seconds": time.perf_counter() - started, "cpu": time.process_time() - cpu_started}
    found["fit_bytes"] = status("VmHWM") - before
    if int(predict):
        model.predict(X[: int(predict)])
    found["predict_bytes"] = status("VmHWM") - before
    del model
    print(json.dumps(found | {"estimate": tsckit.estimate(spec, X, y)._asdict()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
