import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def other_clients():
    if "NEARSPAN_TEST_CLIENTS" not in os.environ:
        pytest.skip("it needs others' clients: run .ci/install-clients FOLDER, and point NEARSPAN_TEST_CLIENTS at it")
    return Path(os.environ["NEARSPAN_TEST_CLIENTS"]).absolute()
