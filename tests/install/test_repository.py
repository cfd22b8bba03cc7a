import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_repository_holds_no_symbolic_link():
    """pip unpacks a link in a zip as a text file, and so does git with core.symlinks=false."""
    entries = subprocess.check_output(["git", "ls-files", "--stage"], cwd=ROOT, text=True)
    assert "pyproject.toml" in entries
    assert [line for line in entries.splitlines() if line.startswith("120000")] == []
