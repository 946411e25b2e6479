"""The third stage: forecast and analyse each window of a day, then save the checkpoint."""

from collections import Counter
from pathlib import Path

import numpy as np

from fluxwatch.core.observations import Observations
from fluxwatch.core.units import PPB
from fluxwatch.inversion.ensemble import State
from fluxwatch.inversion.forecast import BuiltInForecast
from fluxwatch.inversion.window import Fate, Fit, run_window
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.products.concentrations import concentration_maps
from fluxwatch.products.emissions import sources_dataset
from fluxwatch.products.observations import observation_points
from fluxwatch.products.record import DayRecord
from fluxwatch.state.snapshot import write_state

STATE, SOURCES, RECORD = "state.nc", "sources.nc", "record.json"
#: The products that later days cannot change, and that each version copies from the checkpoint.
CONCENTRATIONS, OBSERVATIONS = "concentrations.nc", "observations.nc"


def assimilate(domain: Domain, inputs: PreparedDay, state: State | None) -> tuple[State, Fit]:
    """Take the ensemble through a day; with no ``state`` it starts here."""
    settings, prior, hours = domain.settings, domain.prior, domain.day(inputs.day)
    forecast = BuiltInForecast(settings, domain.mesh, inputs.weather, inputs.sources, inputs.inflow)
    if state is None:
        state = prior.draw(hours.start, inputs.first_field)
        # Fill the air with the region's own plumes first, by repeating this day's weather.
        # Otherwise the first analysis would put their absence down to the background.
        for _ in range(max(settings.filter.lag_days, 1)):
            forecast(state, hours, Observations.none())
    else:
        state = prior.next_day(state, hours.start)
    fits = []
    for window, seen in zip(
        hours.split(settings.filter.window_hours), inputs.observations, strict=True
    ):
        state, fit = run_window(state, window, seen, forecast, prior)
        fits.append(fit)
    return state, Fit.join(fits)


def save(folder: Path, domain: Domain, inputs: PreparedDay, state: State, fit: Fit) -> DayRecord:
    """Write a day's checkpoint files into ``folder``, and return its finished record."""
    write_state(folder / STATE, state)
    frame, record = domain.frame(inputs.day), _with_fates(inputs.record, fit)
    reference, ground = (
        domain.settings.species.ch4.background_ppb * PPB,
        inputs.weather[-1].surface_pressure,
    )
    air = concentration_maps(frame, domain.mesh, state, reference, ground)
    frame.write(air, folder / CONCENTRATIONS, f"Methane concentrations at the end of {inputs.day}")
    title = f"Methane observations of {inputs.day}"
    frame.write(observation_points(fit), folder / OBSERVATIONS, title, featureType="point")
    frame.write(sources_dataset(frame, inputs.sources), folder / SOURCES, "The day's inventory")
    (folder / RECORD).write_text(record.model_dump_json(), encoding="utf-8")
    return record


def _with_fates(record: DayRecord, fit: Fit) -> DayRecord:
    record = record.model_copy(deep=True)
    for fate in Fate:
        record.count(fate.name.lower(), int(np.count_nonzero(fit.fate == fate)))
    if far := fit.observations[fit.fate == Fate.OUTLIER]:
        sites = ", ".join(np.unique(far.site)[:10])
        text = f"{len(far)} observations were too far from the forecast to be used, at {sites}."
        record.note("outliers", f"{text} A sudden large release would look like this.")
    if Fate.ASSIMILATED not in fit.fate:
        reasons = Counter(record.observations)
        for orbit in (entry for entry in record.inputs if entry.role == "satellite"):
            # Most pixels miss the domain, which is no rejection of data.
            reasons.update({why: n for why, n in orbit.rejected.items() if why != "outside_domain"})
        if reasons:
            counts = ", ".join(f"{number} {why}" for why, number in reasons.most_common())
            record.note("all_rejected", f"Every observation of this day was left out: {counts}.")
        record.note("no_observations", "No observation was assimilated on this day.")
    return record
