"""A cell is computed again when the software behind it changes, and only then."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tsckit
from tests.experiments.helpers import write_plan
from tests.support import tsc
from tsckit_experiments.running.cluster_worker import version_mismatch

MODULE = """
import numpy as np, tsckit

SETTINGS = {"answer": 0}
fit = "unused, though a method has this name"

def answer():
    return SETTINGS["answer"] + 0

@tsckit.define
class Fixed(tsckit.Classifier):
    distribution = "engine"
    shift = 0

    def _fit(self, data):
        assert self.fit

    def _predict_proba(self, data):
        return np.eye(3)[[answer() + self.shift for _ in range(len(data))]]

@tsckit.hookimpl
def tsckit_classifiers():
    return [tsckit.Entry("fixed", "Always the same.", "fixed:Fixed")]
"""


def install(site, name, version):
    info = site / f"{name}-0.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    return info


def test_a_plugin_changes_with_its_code_and_with_its_library(tmp_path):
    (install(tmp_path, "fixed", "1") / "entry_points.txt").write_text("[tsckit]\nfixed = fixed\n")
    plan = write_plan(tmp_path, 'classifiers = ["fixed", "nb"]\ndata = ["cbf:9"]')
    env = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    for code, library, computed in [
        (MODULE, "1.0", 2),
        (MODULE, "1.1", 1),
        (MODULE.replace("+ 0", "+ 1"), "1.1", 1),
        (MODULE, "1.0+cpu", 0),
    ]:
        (tmp_path / "fixed.py").write_text(code)
        install(tmp_path, "engine", library)
        printed = tsc("run", plan, "--out", tmp_path / "out", "--jobs", 1, env=env)
        assert f": {computed} computed" in printed


def test_one_process_notices_an_edit_between_two_runs(tmp_path):
    (install(tmp_path, "fixed", "1") / "entry_points.txt").write_text("[tsckit]\nfixed = fixed\n")
    (tmp_path / "fixed.py").write_text(MODULE)
    program = """if True:
        import pathlib, tsckit_experiments
        for _ in range(2):
            plan = {"classifiers": ["fixed"], "data": ["cbf:9"]}
            print(tsckit_experiments.run(plan, "out").n_computed)
            module = pathlib.Path("fixed.py")
            module.write_text(module.read_text().replace("+ 0", "+ 1"))
    """
    printed = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path)
    assert printed.split() == [b"1", b"1"]


def key_in_a_script(code):
    program = f"{code}\nfrom tsckit.results import identify\nprint(identify(Fixed()).key)"
    return subprocess.check_output([sys.executable, "-c", program])


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("+ 0", "+ 1", True),
        ('"answer": 0', '"answer": 1', True),
        ("shift = 0", "shift = 1", True),
        ('fit = "unused', '# A comment.\nfit = "still unused', False),
    ],
)
def test_a_class_in_a_script_changes_with_what_it_uses(old, new, matters):
    assert old in MODULE
    assert (key_in_a_script(MODULE) != key_in_a_script(MODULE.replace(old, new))) == matters


IMPORTING = """
import importlib, numpy as np, tsckit
from tsckit.results import identify
import helper
from helper import answer, INSTANCE, TABLE
STEPS = {"first": [answer]}
""" + "".join(
    f"class Way{number}(tsckit.Evaluator):\n"
    f"    def _evaluate(self): {body}\n"
    f"print(identify(Way{number}()).key)\n"
    for number, body in enumerate(
        [
            "helper.answer()",
            "answer()",
            "INSTANCE.answer()",
            "STEPS['first'][0]()",
            "TABLE[0]",
            "import helper as late",
            "from deep.inner import VALUE",
            "importlib.import_module('helper')",
        ]
    )
)
HELPER = """
import numpy as np
from deep.inner import VALUE
TABLE = np.array([VALUE])
def answer(): return VALUE
class Thing: pass
INSTANCE = Thing()
"""


def test_a_class_in_a_script_changes_with_the_modules_that_it_imports(tmp_path):
    (tmp_path / "script.py").write_text(IMPORTING)
    (tmp_path / "helper.py").write_text(HELPER)
    (tmp_path / "deep").mkdir()
    keys = []
    for value in (1, 2, 1):
        (tmp_path / "deep/inner.py").write_text(f"VALUE = {value}")
        keys.append(subprocess.check_output([sys.executable, "-B", tmp_path / "script.py"]).split())
    assert keys[0] == keys[2]
    assert [old == new for old, new in zip(keys[0], keys[1], strict=True)] == [False] * 8


def test_any_file_of_the_core_or_of_a_plugin_counts(tmp_path):
    for package in (tsckit, pytest.importorskip("tsckit_generators")):
        shutil.copytree(Path(package.__file__).parent, tmp_path / package.__name__)
    program = """if True:
        import pathlib, sys, tsckit
        from tsckit.results import clear_caches, identify
        for name in sys.argv[1:]:
            with open(name, "a") as file:
                file.write("# edited\\n")
            clear_caches()
            print(identify(tsckit.source("cbf")).key)
    """
    inside = [f"tsckit_generators/{name}" for name in ("lanes.h", "built.so", "weights.json")]
    edited = ["notes.txt", "other.py", "tsckit/units.py", *inside]
    keys = subprocess.check_output([sys.executable, "-c", program, *edited], cwd=tmp_path).split()
    assert keys[0] == keys[1]
    assert len(set(keys)) == 5


def test_a_worker_must_have_the_same_libraries():
    fault = version_mismatch({"plugin": {}, "library": {"numpy": "0.1", "no-such-engine": "1"}})
    assert fault.startswith("has numpy ")
    assert fault.endswith(", not 0.1 and lacks the library no-such-engine")
