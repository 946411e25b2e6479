import os
from pathlib import Path

import pytest

os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # as the command does


@pytest.fixture(scope="session")
def samples():
    """The folder of real sample files, for tests marked ``real``."""
    folder = os.environ.get("FLUXWATCH_SAMPLES")
    if not folder:
        pytest.skip("FLUXWATCH_SAMPLES does not name a folder of real sample files")
    return Path(folder).resolve()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
