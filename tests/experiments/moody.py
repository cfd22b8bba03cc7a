"""A plugin whose classifier misbehaves on request."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import tsckit
from tsckit import param
from tsckit.toolkit import free_memory


@tsckit.define
class Moody(tsckit.Classifier):
    """Guesses by its seed. Resample r of a plan has the seed r."""

    takes = tsckit.Input("series")
    mood: str = param("fine", "What it does on the seeds listed.", bare=True)
    seeds: list = param(None, "The seeds on which it does that; by default all.")
    folder: str = param(None, "Where it signs in, and where the file `go` ends a wait.")
    n_jobs: int = param(None, "Unused.")
    random_state: int = param(None, "The seed.")

    def _fit(self, data):
        if self.folder:
            threads = os.environ["OMP_NUM_THREADS"]
            Path(self.folder, f"fit-{self.random_state}-{os.getpid()}-{threads}").touch()
        if self.seeds is None or self.random_state in self.seeds:
            getattr(self, f"_be_{self.mood}")()

    def _predict_proba(self, data):
        random = np.random.default_rng(self.random_state)
        return random.dirichlet(np.ones(len(self.classes_)), len(data))

    def _be_fine(self):
        pass

    def _be_angry(self):
        raise ZeroDivisionError("<b>no</b> & never")

    def _be_gone(self):
        sys.exit(0)

    def _be_dead(self):
        os.write(2, b"last words")
        os.kill(os.getpid(), signal.SIGKILL)

    def _be_noisy(self):
        print("chatter", flush=True)
        assert sys.stdin.read() == ""
        tsckit.notify("worth knowing")

    def _be_curious(self):
        tsckit.notify(f"{free_memory()} bytes free")

    def _be_numbered(self):
        Path(self.folder, f"job-{os.environ['TSCKIT_JOB']}-{os.getpid()}").touch()
        while len(list(Path(self.folder).glob("job-*"))) < 2:
            time.sleep(0.02)

    def _be_fertile(self):
        helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
        Path(self.folder, f"helper-{helper.pid}").touch()
        self._be_waiting()

    def _be_waiting(self):
        while not Path(self.folder, "go").exists():
            time.sleep(0.02)


@tsckit.hookimpl
def tsckit_classifiers():
    return [tsckit.Entry("moody", "Misbehaves.", f"{__name__}:Moody")]
