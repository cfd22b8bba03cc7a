"""Each way to install from source, with build isolation. An old and a new pip take turns."""

import os
import subprocess

import pytest

from tests.install.environment import DEFAULT_PLUGINS, DISTRIBUTIONS

pytestmark = pytest.mark.release
OLD_PIP, NEW_PIP = "pip==23.2.1", "pip"


@pytest.fixture
def builder(bare, request, tmp_path, monkeypatch):
    """The bare environment, with the chosen pip and a compiler that skips the optimising."""
    bare.run("python", "-m", "pip", "install", "--upgrade", request.param)
    compiler = tmp_path / "cc"
    compiler.write_text(f'#!/bin/sh\nexec {os.environ.get("CC", "cc")} "$@" -O0\n')
    compiler.chmod(0o755)
    monkeypatch.setitem(bare.variables, "CC", str(compiler))
    monkeypatch.setitem(bare.variables, "PIP_NO_CACHE_DIR", "1")
    return bare


def with_pips(*pips):
    return pytest.mark.parametrize("builder", pips, indirect=True)


@with_pips(NEW_PIP)
def test_a_folder(builder, clone):
    builder.run("pip", "install", clone)
    builder.check_the_default_set()


@with_pips(OLD_PIP)
def test_a_git_url(builder, clone):
    builder.run("pip", "install", f"git+{clone.as_uri()}")
    builder.check_the_default_set()


@with_pips(NEW_PIP)
def test_a_zip_of_the_repository(builder, clone, tmp_path):
    command = ["git", "archive", "--prefix=tsckit-main/", "-o", tmp_path / "main.zip", "HEAD"]
    subprocess.run(command, cwd=clone, check=True)
    builder.run("pip", "install", tmp_path / "main.zip")
    builder.check_the_default_set()


@with_pips(OLD_PIP)
def test_the_sdists(builder):
    builder.install_from_dist("tsckit", options=["--no-binary", ",".join(DISTRIBUTIONS)])
    builder.check_the_default_set()


@with_pips(OLD_PIP, NEW_PIP)
def test_one_plugin(builder, clone):
    builder.run("pip", "install", clone / "core", clone / "plugins/online")
    assert builder.plugins() == ["online"]
    builder.run("python", "-c", "import tsckit; tsckit.classifier('ht').fit([[0], [1]], [0, 1])")


@with_pips(NEW_PIP)
def test_editable_installs(builder, clone):
    pip = [builder.folder / "env/bin/pip", "install", "--no-deps"]  # torch is large
    subprocess.run(
        [*pip, "-r", "requirements-dev.txt"], cwd=clone, env=builder.variables, check=True
    )
    builder.run("pip", "install", "tsckit-core==0.1.0+src")
    assert builder.plugins() == sorted([*DEFAULT_PLUGINS, "mcnn"])
    program = "from tsckit_online import _engine; print(_engine.__file__)"
    assert builder.run("python", "-c", program).startswith(str(clone))
