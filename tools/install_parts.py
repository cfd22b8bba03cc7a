"""Installs parts from dist/ into this environment, replacing earlier builds of the same version."""

import argparse
import os
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path


def pip_install(*arguments: str, **environment: str) -> None:
    """Run pip, with dist/ as a source."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*command, "-f", "dist", *arguments], check=True, env=os.environ | environment)


def lower_bounds(names: list[str]) -> list[str]:
    """Each direct dependency, pinned to the oldest release series that is claimed to work."""
    required = (item for name in names for item in metadata.requires(name) or ())
    bounds = (re.fullmatch(r"([\w-]+)>=([\d.]+)", item) for item in required)
    return [f"{bound[1]}=={bound[2]}.*" for bound in bounds if bound]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+")
    parser.add_argument(
        "--oldest",
        nargs="+",
        metavar="REQUIREMENTS",
        help="use the oldest dependencies, with these",
    )
    parser.add_argument("--checked", action="store_true", help="compile with the sanitizers")
    options = parser.parse_args()
    names = [f"tsckit-{part.partition('[')[0]}" for part in options.parts]
    version = next(Path("dist").glob("tsckit_core-*.whl")).name.split("-")[1]
    pins = [f"tsckit-{part}=={version}" for part in options.parts]
    # pip's cache would serve a wheel that it built from an earlier sdist of this version.
    fresh = ["--no-deps", "--force-reinstall", "--no-cache-dir", *pins]
    if options.checked:
        pip_install(*fresh, "--no-binary", ",".join(names), TSCKIT_CHECKED_BUILD="1")
    else:
        pip_install(*fresh)
    if options.oldest:  # the tests' libraries step back too, if they need newer ones
        pins += [*lower_bounds(names), *(f"--requirement={path}" for path in options.oldest)]
    pip_install(*pins)
