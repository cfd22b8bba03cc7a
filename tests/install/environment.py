"""A user's virtual environment, outside the checkout."""

import json
import os
import subprocess
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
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
DISTRIBUTIONS = ["tsckit", *(f"tsckit-{part}" for part in ("core", *DEFAULT_PLUGINS))]


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self.variables = dict(os.environ)
        venv.create(folder / "env", with_pip=True, symlinks=True)

    def attempt(self, program, *arguments):
        command = [self.folder / "env" / "bin" / program, *map(str, arguments)]
        options = {"cwd": self.folder, "env": self.variables}
        return subprocess.run(command, capture_output=True, text=True, **options)

    def run(self, program, *arguments):
        done = self.attempt(program, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install_from_dist(self, *parts, options=()):
        if not (ROOT / "dist").is_dir():
            pytest.skip("there is no dist/: run `tox -e dist` first")
        pins = [f"{part}==0.1.0+src" for part in parts]
        self.run("pip", "install", "-f", ROOT / "dist", *options, *pins)

    def plugins(self):
        listed = json.loads(self.run("tsc", "list-plugins", "--json"))
        assert [item for item in listed if item["error"]] == []
        return [item["distribution"].removeprefix("tsckit-") for item in listed]

    def check_the_default_set(self):
        assert self.plugins() == DEFAULT_PLUGINS
        for name in ("boss", "quartet:size=0.2"):
            result = json.loads(self.run("tsc", "evaluate", name, "--data", "cbf", "--json"))
            assert result["metrics"]["accuracy"] > 0.9
        assert ".[mcnn]" in self.attempt("tsc", "describe", "mcnn").stderr
