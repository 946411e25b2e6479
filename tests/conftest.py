import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def samples():
    """The folder of real sample files, for tests marked ``real``."""
    folder = os.environ.get("FLUXWATCH_SAMPLES")
    if not folder:
        pytest.skip("FLUXWATCH_SAMPLES does not name a folder of real sample files")
    return Path(folder).resolve()
