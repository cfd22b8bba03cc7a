"""`tsckit` holds no code: it installs the core and the default plugins."""

import sys
from pathlib import Path

from setuptools import setup

# PyPI refuses local versions, so no stranger's package can satisfy a pin to this one.
VERSION = "0.1.0+src"
ROOT = Path(__file__).resolve().parent
DEFAULT_PLUGINS = [
    "boss",
    "bridges",
    "evaluators",
    "experiments",
    "files",
    "generators",
    "online",
    "plots",
    "quartet",
]


def requirement(part: str, extras: str = "") -> str:
    """A part's folder in a checkout; its version in an sdist, which must hold no local path."""
    folder = ROOT / "core" if part == "core" else ROOT / "plugins" / part
    if folder.is_dir() and "sdist" not in sys.argv:
        return f"tsckit-{part}{extras} @ {folder.as_uri()}"
    return f"tsckit-{part}{extras}=={VERSION}"


setup(
    name="tsckit",
    version=VERSION,
    description="Classify time series and data streams: the core and its default plugins",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.11",
    packages=[],
    install_requires=[requirement(part) for part in ("core", *DEFAULT_PLUGINS)],
    extras_require={"mcnn": [requirement("mcnn")], "dask": [requirement("experiments", "[dask]")]},
)
