"""Runs cython-lint on every Cython file."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    files = [
        path for end in ("pyx", "pxd", "pxi") for path in Path().glob(f"plugins/*/src/**/*.{end}")
    ]
    sys.exit(subprocess.run(["cython-lint", *sorted(files)]).returncode)
