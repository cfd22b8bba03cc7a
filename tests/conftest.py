import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which are not part of the project."""
    folder = os.environ.get("TSCKIT_TEST_DATA")
    if not folder:
        pytest.skip("TSCKIT_TEST_DATA does not name the folder of public data sets")
    return Path(folder).resolve()
