"""Plugins made as the manual says, installed beside the wheels of dist/."""

import json
import re
import shutil

import pytest

from tests.install.environment import ROOT

pytestmark = pytest.mark.release


@pytest.mark.parametrize(
    ("kind", "use"),
    [
        ("classifier", "evaluate my-own:power=1 --data cbf"),
        ("online", "evaluate my-own --data rbf:n=2000"),
        ("source", "evaluate nb --data my-own:200"),
        ("evaluator", "evaluate nb --data rbf:n=2000 --using my-own:share=0.5"),
    ],
)
def test_a_new_plugin_from_nothing_to_installed_and_away(bare, kind, use):
    bare.install_from_dist(*(f"tsckit-{p}" for p in ("core", "evaluators", "generators", "online")))
    shutil.rmtree(bare.folder / "my-own", ignore_errors=True)
    bare.run("tsc", "new-plugin", "my-own", "--kind", kind)
    assert len((bare.folder / "my-own/src/tsckit_my_own/model.py").read_text().splitlines()) < 40
    assert "never overwritten" in bare.attempt("tsc", "new-plugin", "my-own").stderr

    bare.run("pip", "install", "./my-own", "pytest")
    assert "my-own" in bare.plugins()
    assert " 0 failed" in bare.run("tsc", "check", "my-own")
    bare.run("pytest", "my-own")
    assert json.loads(bare.run("tsc", *use.split(), "--json"))["metrics"]["accuracy"] > 0.55
    if kind in ("classifier", "online"):
        bare.run("tsc", "fit", "my-own", "--data", "cbf", "-o", "own.tsc")
        assert bare.run("tsc", "predict", "own.tsc", "--data", "cbf:n=5").count("\n") == 6

    bare.run("pip", "uninstall", "-y", "tsckit-my-own")
    assert "my-own" not in bare.plugins()
    if kind in ("classifier", "online"):
        assert "tsckit-my-own" in bare.attempt("tsc", "predict", "own.tsc", "--data", "cbf").stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_plugin_with_the_kernel_of_the_manual(bare, clone, monkeypatch, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    section = (ROOT / "docs/plugins.md").read_text().partition("## Cython kernels")[2]
    files = re.findall(r"^```\w+\n# (\S+)\n(.*?)^```$", section, re.MULTILINE | re.DOTALL)
    assert len(files) == 3

    bare.install_from_dist("tsckit-core")
    plugin = bare.folder / "my-own"
    shutil.rmtree(plugin, ignore_errors=True)
    bare.run("tsc", "new-plugin", "my-own")
    for name, text in files:
        if name == "pyproject.toml":  # its first table is replaced
            text += "\n" + (plugin / name).read_text().partition("\n\n")[2]
        (plugin / name).write_text(text.replace("file:///path/to/tsckit", clone.as_uri()))
    monkeypatch.setitem(bare.variables, "CC", compiler)
    bare.run("pip", "install", "./my-own")

    # A fused multiply-add would give 2 ** -60.
    program = """if True:
        import numpy as np
        from tsckit_my_own._scaling import scale
        values = np.full(100, 1 + 2 ** -30)
        scale(values, 1 + 2 ** -30, -1 - 2 ** -29)
        print(set(values.tolist()))
    """
    for level in ("baseline", "avx2", "avx512"):
        monkeypatch.setitem(bare.variables, "TSCKIT_CPU", level)
        assert bare.run("python", "-c", program) == "{0.0}\n"
    assert "tsckit-native" not in bare.run("pip", "list")
    bare.run("pip", "uninstall", "-y", "tsckit-my-own")
