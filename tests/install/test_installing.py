"""Installs as a user does: fresh environments, outside the checkout. Needs `tox -e dist` first."""

import json
import shutil
import subprocess
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DEFAULT_PLUGINS = ["boss", "bridges", "evaluators", "experiments", "files", "generators", "online"]
# A command that needs the plugin, and the others that it needs.
USES = {
    "boss": ("evaluate boss --data cbf", {"evaluators", "generators"}),
    "online": ("fit nb --data rbf:n=100 -o nb.tsc", {"generators"}),
    "generators": ("describe rbf:n=10", set()),
    "files": ("describe data.csv", set()),
    "evaluators": ("describe cv", set()),
    "experiments": ("run --help", set()),
    "bridges": ("describe sklearn", set()),
}


class Environment:
    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "env", with_pip=True, symlinks=True)

    def attempt(self, program, *arguments):
        command = [self.folder / "env" / "bin" / program, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def run(self, program, *arguments):
        done = self.attempt(program, *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install_wheels(self, *parts):
        if not (ROOT / "dist").is_dir():
            pytest.skip("there is no dist/: run `tox -e dist` first")
        self.run("pip", "install", "-f", ROOT / "dist", *(f"{part}==0.1.0+src" for part in parts))

    def plugins(self):
        listed = json.loads(self.run("tsc", "list-plugins", "--json"))
        assert [item for item in listed if item["error"]] == []
        return [item["distribution"].removeprefix("tsckit-") for item in listed]

    def check_the_default_set(self):
        assert self.plugins() == DEFAULT_PLUGINS
        result = json.loads(self.run("tsc", "evaluate", "boss", "--data", "cbf", "--json"))
        assert result["metrics"]["accuracy"] > 0.9
        assert ".[mcnn]" in self.attempt("tsc", "describe", "mcnn").stderr


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A git repository of the working tree, without anything that was built in it."""
    folder = tmp_path_factory.mktemp("clone")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]:
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Copy"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """One environment for all the tests, since its libraries take long to install."""
    return Environment(tmp_path_factory.mktemp("user"))


@pytest.fixture
def bare(user):
    """That environment, with nothing of tsckit in it."""
    names = ["tsckit", *(f"tsckit-{part}" for part in ("core", *DEFAULT_PLUGINS))]
    user.run("pip", "uninstall", "-y", *names)
    return user


@pytest.mark.parametrize("source", ["{}", "git+file://{}"], ids=["folder", "git"])
def test_installing_from_source(bare, clone, source):
    bare.run("pip", "install", "--no-cache-dir", source.format(clone))
    bare.check_the_default_set()


def test_wheels_install_and_any_one_plugin_can_be_removed(bare):
    bare.install_wheels("tsckit")
    bare.check_the_default_set()
    (bare.folder / "data.csv").write_text("a,b,label\n1.5,2,x\n3,4.5,y\n")
    for removed in DEFAULT_PLUGINS:
        bare.run("pip", "uninstall", "-y", f"tsckit-{removed}")
        assert bare.plugins() == [name for name in DEFAULT_PLUGINS if name != removed]
        for plugin, (command, needs) in USES.items():
            done = bare.attempt("tsc", *command.split())
            if removed in {plugin, *needs}:
                assert f"pip install ./plugins/{removed}" in done.stderr
            else:
                assert done.returncode == 0, done.stderr
        bare.install_wheels(f"tsckit-{removed}")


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
    bare.install_wheels("tsckit-core", "tsckit-evaluators", "tsckit-generators", "tsckit-online")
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
