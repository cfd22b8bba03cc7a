import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def moody_env(tmp_path_factory):
    """An environment in which the plugin `moody` is installed."""
    site = tmp_path_factory.mktemp("site")
    info = site / "moody_plugin-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: moody-plugin\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[tsckit]\nmoody = tests.experiments.moody\n")
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(site), str(Path(__file__).parents[2])])}
