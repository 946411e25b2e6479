import shutil
import tomllib

import pytest

from fluxwatch.config import Settings
from fluxwatch.jobs.demo import write_demo
from fluxwatch.synthetic.world import World

DAYS = 10


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo"), World(100), DAYS).parent


@pytest.fixture
def folder(demo_folder, tmp_path):
    """A copy of the demo's inputs that a test may damage."""
    return shutil.copytree(demo_folder, tmp_path / "run")


@pytest.fixture
def configure(folder):
    """Make the demo's settings, coarse enough to be quick, with changes by dotted key."""

    def make(changes=(), output="."):
        table = tomllib.loads((folder / "config.toml").read_text())
        quick = {
            "domain.cell_degrees": 1,
            "domain.layers": 6,
            "filter.members": 12,
            "filter.lag_days": 2,
        }
        places = {f"output.{name}": f"{output}/{name}" for name in ("products", "state")}
        for key, value in (quick | places | dict(changes)).items():
            *sections, name = key.split(".")
            section = table
            for part in sections:
                section = section.setdefault(part, {})
            section[name] = value
        return Settings.model_validate(table, context={"folder": folder})

    return make
