"""Builds the sdists of dist/ with clang, and compares them with the installed GCC build."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
COMPILED = sorted(path.parent.name for path in ROOT.glob("plugins/*/setup.py"))

pytestmark = [
    pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed"),
    pytest.mark.skipif(not (ROOT / "dist").is_dir(), reason="run `tox -e dist` first"),
]


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def is_by_clang(module):
    return b"clang version" in module.read_bytes()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder that, on PYTHONPATH, puts clang's build in the place of the installed one."""
    folder = tmp_path_factory.mktemp("clang")
    sdists = [next(ROOT.glob(f"dist/tsckit_{name}-*.tar.gz")) for name in COMPILED]
    options = ["--no-deps", "--no-cache-dir", "--target", folder]
    python("-m", "pip", "install", *options, *sdists, CC="clang")
    program = "import tsckit_online; print(tsckit_online.__file__)"
    assert python("-c", program, PYTHONPATH=str(folder)).startswith(str(folder))
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="only ELF files name their compiler")
@pytest.mark.parametrize("level", ["baseline", "avx2", "avx512"])
def test_the_answers_are_those_of_gcc(site, level):
    if any(map(is_by_clang, Path(find_spec("tsckit_online").origin).parent.rglob("*.so"))):
        pytest.skip("the installed build is not GCC's")
    assert {is_by_clang(module) for module in site.rglob("*.so")} == {True}
    script = Path(__file__).with_name("answers.py")
    by_gcc = json.loads(python(script, TSCKIT_CPU=level))
    assert by_gcc
    assert json.loads(python(script, TSCKIT_CPU=level, PYTHONPATH=str(site))) == by_gcc


@pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("objdump"),
    reason="this needs objdump, on Linux x86-64",
)
@pytest.mark.parametrize("name", ["boss", "generators", "mcnn", "online", "quartet"])
def test_the_wide_paths_hold_wide_instructions(site, name):
    """A wrapper that merely calls its kernel gives the right answers, at the baseline's speed."""
    modules = list(site.glob(f"tsckit_{name}/**/*.so"))
    code = subprocess.check_output(["objdump", "--disassemble", *modules], text=True)
    wrappers = re.findall(r"^\w+ <(\w+_avx(?:2|512))>:\n(.*?)\n\n", code, re.MULTILINE | re.DOTALL)
    assert wrappers
    for wrapper, body in wrappers:
        assert ("zmm" if wrapper.endswith("512") else "ymm") in body, wrapper


@pytest.mark.parametrize("name", COMPILED)
def test_the_tests_of_each_compiled_plugin_pass(site, name):
    python("-m", "pytest", "-q", "-p", "no:cacheprovider", f"tests/{name}", PYTHONPATH=str(site))
