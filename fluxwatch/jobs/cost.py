"""What a day takes on this machine, measured by running one in a scratch folder."""

import time
from collections.abc import Sequence
from pathlib import Path

from fluxwatch.config.deadlines import DAY, holds_for_orbits, look_back
from fluxwatch.config.size import machine_memory
from fluxwatch.inversion.day import first_ensemble, next_ensemble, priors_of
from fluxwatch.inversion.forecast import BuiltInForecast
from fluxwatch.jobs.assimilate import DayRun
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.jobs.reader import Reader
from fluxwatch.jobs.version import estimates_of, write_version
from fluxwatch.processes import peak_memory
from fluxwatch.products.folders import staged
from fluxwatch.state.checkpoints import Checkpoints
from fluxwatch.state.disk import Disk, free_bytes
from fluxwatch.state.ledger.products import Product

_ORBIT_DELAY_DAYS = 2  # the usual one; each such day is run, and published, once more


def costs(
    domain: Domain, inputs: PreparedDay, scratch: Disk, reader: Reader, reading: Sequence[float]
) -> dict[str, float]:
    """Return the seconds and bytes of a day; ``reading`` holds the seconds of each sample day."""
    settings, day, checkpoints = domain.settings, inputs.day, Checkpoints(scratch)
    archived = size_of(scratch.folder) / len(reading)
    forecast = BuiltInForecast(settings, domain.mesh, inputs.weather, inputs.drivers)
    ensemble = first_ensemble(forecast, domain.day(day), inputs.first_fields, repeats=0)
    for _ in range(settings.filter.lag_days):
        ensemble = next_ensemble(ensemble, priors_of(forecast), domain.day(day))

    started = time.monotonic()
    run = DayRun(domain, inputs, ensemble)
    while not run.is_finished:
        run.run_next_window()
    with checkpoints.writing(day, {"settings": settings.as_json()}, run.size) as folder:
        run.save(folder, None, [])
    running = time.monotonic() - started + min(reading)

    # The second is timed, since the first also lays out the picture and the maps.
    own = checkpoints.open(day, checkpoints.checksum(day))
    for version in (1, 2):
        started, product = time.monotonic(), Product(day, version, "provisional", "")
        with staged(scratch.folder / product.name) as folder:
            write_version(folder, domain, product, own, estimates_of(own, own, 0), day)
    publishing = time.monotonic() - started

    again = 0 if all(holds_for_orbits(settings)) else _ORBIT_DELAY_DAYS
    versions, keep = 1 + bool(settings.filter.lag_days) + again, settings.checkpoints
    kept_days = max(keep.keep_days, keep.keep_count, look_back(settings) / DAY) + 1
    return {
        "seconds": (1 + again) * running + versions * publishing,
        "memory_bytes": peak_memory() + reader.call(peak_memory),
        "machine_memory_bytes": machine_memory(),
        "products_bytes": versions * size_of(scratch.folder / product.name),
        "state_bytes": kept_days * (size_of(own.folder) + archived),
        "free_bytes": free_bytes(settings.output.products),
    }


def size_of(folder: Path) -> int:
    """Return the bytes in a folder."""
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
