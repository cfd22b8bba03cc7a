"""Installs the wheels of dist/ as a user does. Needs `tox -e dist` first."""

import pytest

from tests.install.environment import DEFAULT_PLUGINS

# A command that needs the plugin, and the others that it needs.
USES = {
    "boss": ("evaluate boss --data cbf", {"evaluators", "generators"}),
    "quartet": ("fit quartet --data cbf -o quartet.tsc", {"generators"}),
    "online": ("fit nb --data rbf:n=100 -o nb.tsc", {"generators"}),
    "generators": ("describe rbf:n=10", set()),
    "files": ("describe data.csv", set()),
    "evaluators": ("describe cv", set()),
    "experiments": ("run --help", set()),
    "plots": ("plot cbf -o cbf.png", {"generators"}),
    "bridges": ("describe sklearn", set()),
}


def test_the_wheels_install(bare):
    bare.install_from_dist("tsckit")
    bare.check_the_default_set()


@pytest.mark.release
def test_any_one_plugin_can_be_removed(bare):
    bare.install_from_dist("tsckit")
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
        bare.install_from_dist(f"tsckit-{removed}")
