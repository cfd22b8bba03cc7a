import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

# A shell's background jobs ignore Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which are not part of the project."""
    folder = os.environ.get("TSCKIT_TEST_DATA")
    if not folder:
        pytest.skip("TSCKIT_TEST_DATA does not name the folder of public data sets")
    return Path(folder).resolve()
