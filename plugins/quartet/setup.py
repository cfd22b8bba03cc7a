"""Builds the kernels with native/, which an sdist has inside it and the repository at its top."""

import sys
from pathlib import Path

sys.path.insert(0, "native" if Path("native").is_dir() else "../../native")

from tsckit_native import setup_kernels

setup_kernels()
