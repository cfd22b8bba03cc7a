"""Builds every part's sdist into dist/, and a wheel from each sdist."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def build(part: Path) -> None:
    """Build one part with the tools of this environment."""
    command = [sys.executable, "-m", "build", "--no-isolation", "-o", ROOT / "dist", part]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    print(done.stdout.splitlines()[-1], flush=True)


if __name__ == "__main__":
    shutil.rmtree(ROOT / "dist", ignore_errors=True)
    parts = [*sorted(ROOT.glob("plugins/*/")), ROOT / "core", ROOT / "native", ROOT]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(build, parts))
