"""The second stage: everything that a day needs, read and put on the mesh."""

from dataclasses import dataclass
from datetime import date

from fluxwatch.core.arrays import Floats
from fluxwatch.core.averaging import super_observations
from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import Sources
from fluxwatch.core.units import PPB
from fluxwatch.jobs.acquire import Catalogue, InputFile
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.prepare_inflow import prepare_inflow
from fluxwatch.jobs.prepare_orbits import prepare_pixels
from fluxwatch.jobs.prepare_stations import prepare_samples
from fluxwatch.jobs.prepare_weather import prepare_weather
from fluxwatch.products.record import DayRecord
from fluxwatch.transport.air import Air
from fluxwatch.transport.inflow import Inflow


@dataclass(frozen=True)
class PreparedDay:
    """A day's inputs in the model's terms."""

    day: date
    weather: list[Air]
    sources: Sources
    inflow: Inflow
    first_field: Floats  # [level, y, x], for an ensemble that starts on this day
    observations: list[Observations]  # by window
    record: DayRecord


def prepare(domain: Domain, day: date, files: Catalogue) -> PreparedDay:
    """Read a day's inputs. Nothing is written, so a failure here changes no state."""
    settings, mesh, hours, record = domain.settings, domain.mesh, domain.day(day), DayRecord()
    weather = prepare_weather(files["weather"], hours, mesh, settings.weather, record)

    selection = domain.inventory.select(day)
    sources, notes = domain.sources(selection)
    record.inputs += [InputFile("inventory", path).use() for path in selection.paths]
    record.notes += notes + domain.regions[1]

    reference = settings.species.ch4.background_ppb * PPB
    inflow, first_field = prepare_inflow(
        files["boundary"], hours, mesh, weather[0], reference, record
    )
    satellite = settings.observations.tropomi_ch4
    pixels = prepare_pixels(files["satellite"], hours, mesh.grid, satellite, record)
    samples = prepare_samples(files["stations"], hours, mesh.grid, settings, record)
    errors, observations = (satellite.error_correlation, satellite.model_error_ppb * PPB), []
    for window in hours.split(settings.filter.window_hours):
        columns = super_observations(pixels[window.contains(pixels.time)], mesh.grid, *errors)
        observations.append(Observations.join([samples[window.contains(samples.time)], columns]))
    for entry in record.inputs:
        if entry.fate == "unreadable":
            record.note("unreadable_file", f"{entry.name} was left out: {entry.detail}")
    return PreparedDay(day, weather, sources, inflow, first_field, observations, record)
