import subprocess
import tomllib

import pytest

from tests.install.environment import ROOT


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_repository_holds_no_symbolic_link():
    """pip unpacks a link in a zip as a text file, and so does git with core.symlinks=false."""
    entries = subprocess.check_output(["git", "ls-files", "--stage"], cwd=ROOT, text=True)
    assert "pyproject.toml" in entries
    assert [line for line in entries.splitlines() if line.startswith("120000")] == []


def test_no_build_asks_an_index_for_one_of_our_names():
    """Those names are not ours on PyPI, so whoever took one would run code in the build."""
    files = [ROOT / "pyproject.toml", *ROOT.glob("*/pyproject.toml")]
    for path in [*files, *ROOT.glob("plugins/*/pyproject.toml")]:
        required = tomllib.loads(path.read_text())["build-system"]["requires"]
        assert [name for name in required if name.lower().startswith("tsckit")] == [], path
