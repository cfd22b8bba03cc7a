"""Runs cython-lint on every Cython file."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    folders = ("native/tsckit_native", "plugins/*/src/**")
    files = [
        path
        for folder in folders
        for ending in ("pyx", "pxd", "pxi")
        for path in Path().glob(f"{folder}/*.{ending}")
    ]
    sys.exit(subprocess.run(["cython-lint", *sorted(files)]).returncode)
