import importlib
from datetime import UTC, datetime

import pytest

from benchmarks.rig import rewrite
from fluxwatch.adapters.sources.store import Store, run_trim
from fluxwatch.jobs.domain import make_grid
from tests.stand_ins.services import KEY, MAKING, PASSWORD

NOW = datetime(2024, 6, 8, tzinfo=UTC)
PATHS = {"tropomi": "mirror", "wetlands": "geoschem", "fires": "geoschem", "land": "geoschem"}
PATHS |= {"era5": "store", "cams": "store"}
WITH_CO2 = {"species.co2.biosphere.fluxes": "none", "species.co2.inventory": "none"}
REACTING = {f"species.{gas}.inventory": "none" for gas in ("nox", "nmvoc", "co")}
REACTING |= {"chemistry.biogenic.land": "none", "observations.stations.site_lists": "lists"}
GASES = {"carbontracker": WITH_CO2} | dict.fromkeys(("waccm", "cnemc", "openaq"), REACTING)
GASES |= {"land": {key: value for key, value in REACTING.items() if key.startswith("species")}}
LEAST = """start = 2024-06-01
domain.bbox = [170, -25, -170, -10]
weather.files = "none"
species.ch4.inventory = "none"
downloads.pause_seconds = 0
"""


def trim(*arguments):
    with MAKING:
        run_trim(*arguments)


@pytest.fixture
def connect(services, tmp_path, monkeypatch):
    """Return a source that is pointed at the stand-ins, and its store."""
    monkeypatch.setenv("ECMWF_DATASTORES_KEY", KEY)
    monkeypatch.setenv("DATA_SPACE_PASSWORD", PASSWORD)
    monkeypatch.setenv("OPENAQ_API_KEY", "made-up")

    def make(name, changes=(), now=NOW, by_hand=False, **own):
        table = {"url": f"{services.url}/{PATHS.get(name, name)}", **own}
        table |= {"catalogue_url": f"{services.url}/catalogue"} if name == "tropomi" else {}
        table |= {"years": [2019, 2021]} if name == "fires" else {}
        table |= {"archive_url": f"{services.url}/archive"} if name == "openaq" else {}
        changes = {f"sources.{name}": table} | GASES.get(name, {}) | dict(changes)
        settings = rewrite(tmp_path / "config.toml", LEAST, changes)
        store = Store(
            settings, settings.downloads_of(name), make_grid(settings.domain), now, by_hand, trim
        )
        module = importlib.import_module(f"fluxwatch.adapters.sources.{name}")
        return module.connect(getattr(settings.sources, name), store), store

    return make
