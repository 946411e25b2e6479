import os
import shutil
from pathlib import Path

import pytest

from benchmarks.rig import QUICK, rewrite
from fluxwatch.jobs.demo import write_demo
from fluxwatch.state.lock import only_one
from fluxwatch.synthetic.world import World
from tests.jobs.runs import READER
from tests.stand_ins.server import listening
from tests.stand_ins.services import Services

os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # as the command does
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # no test may leave loopback


@pytest.fixture(scope="session")
def samples():
    """The folder of real sample files, for tests marked ``real``."""
    folder = os.environ.get("FLUXWATCH_SAMPLES")
    if not folder:
        pytest.skip("FLUXWATCH_SAMPLES does not name a folder of real sample files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    with only_one(root, "demo", wait=600):  # the workers share one
        return write_demo(root / "demo", World(100), 10).parent


@pytest.fixture
def folder(demo_folder, tmp_path):
    """A copy of the demo's inputs that a test may damage."""
    return shutil.copytree(demo_folder, tmp_path / "run")


@pytest.fixture
def configure(folder):
    """Make the demo's settings, coarse enough to be quick, with changes by dotted key.

    They are also written to the folder's ``config.toml``, for commands that run there.
    """
    original = (folder / "config.toml").read_text()

    def make(changes=(), output="."):
        places = {f"output.{name}": f"{output}/{name}" for name in ("products", "state")}
        return rewrite(folder / "config.toml", original, QUICK | places | dict(changes))

    return make


@pytest.fixture(scope="session")
def stand_in_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("stand-ins")


@pytest.fixture
def services(stand_in_folder):
    """A server on loopback that stands in for every source; ``answer`` holds its state."""
    with listening(Services(stand_in_folder)) as server:
        yield server


@pytest.fixture(scope="session", autouse=True)
def _shared_reader():
    yield
    READER.close()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
