"""The second stage: everything that a day needs, read and put on the mesh."""

from dataclasses import dataclass
from datetime import date

from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import Sources
from fluxwatch.core.units import PPB
from fluxwatch.jobs.acquire import InputFile
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.prepare_inflow import prepare_inflow
from fluxwatch.jobs.prepare_observations import prepare_observations
from fluxwatch.jobs.prepare_weather import prepare_weather
from fluxwatch.products.record import DayRecord, Role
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


def prepare(domain: Domain, day: date, files: dict[Role, list[InputFile]]) -> PreparedDay:
    """Read a day's inputs. Nothing is written, so a failure here changes no state."""
    settings, mesh, hours, record = domain.settings, domain.mesh, domain.day(day), DayRecord()
    weather = prepare_weather(files["weather"], hours, mesh, settings.weather.max_gap_hours, record)

    selection = domain.inventory.select(day)
    sources, notes = domain.sources(selection)
    record.inputs += [InputFile("inventory", path).use() for path in selection.paths]
    record.notes += notes + domain.regions[1]

    reference = settings.species.ch4.background_ppb * PPB
    inflow, first_field = prepare_inflow(
        files["boundary"], hours, mesh, weather[0], reference, record
    )
    observations = prepare_observations(
        files["satellite"], files["stations"], hours, domain.grid, settings, record
    )
    for role, key in ("satellite", "tropomi_ch4"), ("stations", "stations"):
        if getattr(settings.observations, key).files and not files[role]:  # type: ignore[index]
            record.note("no_files", f"No file matches observations.{key}.files.")
    for entry in record.inputs:
        if entry.fate == "unreadable":
            record.note("unreadable_file", f"{entry.name} was left out: {entry.detail}")
    return PreparedDay(day, weather, sources, inflow, first_field, observations, record)
