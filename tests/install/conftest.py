import shutil
import subprocess

import pytest

from tests.install.environment import DISTRIBUTIONS, ROOT, Environment


@pytest.fixture(scope="session")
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


@pytest.fixture(scope="session")
def user(tmp_path_factory):
    """One environment for all the tests, since its libraries take long to install."""
    return Environment(tmp_path_factory.mktemp("user"))


@pytest.fixture
def bare(user):
    """That environment, with nothing of tsckit in it."""
    user.run("pip", "uninstall", "-y", *DISTRIBUTIONS, "tsckit-mcnn")
    return user
