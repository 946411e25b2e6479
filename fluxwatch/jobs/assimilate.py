"""The third stage: forecast and analyse each window of a day, then save the checkpoint."""

from collections import Counter
from dataclasses import fields
from pathlib import Path

import numpy as np

from fluxwatch.core.observations import Observations
from fluxwatch.core.sources import factors_from_logs
from fluxwatch.core.units import PPB
from fluxwatch.inversion.ensemble import Prior, State
from fluxwatch.inversion.forecast import BuiltInForecast
from fluxwatch.inversion.window import Fate, Fit, run_window
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.products.alerts import emission_alerts, observation_alerts
from fluxwatch.products.concentrations import concentration_maps
from fluxwatch.products.emissions import sources_dataset
from fluxwatch.products.estimate import Estimate
from fluxwatch.products.observations import observation_points
from fluxwatch.products.period import day_total
from fluxwatch.products.record import DayRecord, DayTotal
from fluxwatch.products.scores import fit_scores
from fluxwatch.state.checkpoints import STATE, Checkpoint
from fluxwatch.state.snapshot import read_state, write_state

SOURCES, RECORD = "sources.nc", "record.json"
#: The day's own log factors, which later days' alerts compare with when its state is gone.
FACTORS = "factors.npy"
#: The products that later days cannot change, and that each version copies from the checkpoint.
CONCENTRATIONS, OBSERVATIONS = "concentrations.nc", "observations.nc"
_FIT = "fit.npz"
_RECENT_DAYS = 60  # in a day's report


def record_in(checkpoint: Checkpoint) -> DayRecord:
    """Return the record of a checkpoint's day."""
    return DayRecord.model_validate_json(checkpoint.file(RECORD).read_bytes())


class DayRun:
    """The ensemble on its way through one day."""

    def __init__(self, domain: Domain, inputs: PreparedDay, state: State | None) -> None:
        """Begin the day from the last one's ``state``; with none, the ensemble starts here."""
        settings, self._hours = domain.settings, domain.day(inputs.day)
        self._domain, self._inputs, self._is_first = domain, inputs, state is None
        self._prior = Prior(settings, domain.mesh, len(inputs.sources.groups))
        self._forecast = BuiltInForecast(
            settings, domain.mesh, inputs.weather, inputs.sources, inputs.inflow, inputs.hourly
        )
        self._windows = self._hours.split(settings.filter.window_hours)
        self._done, self._fits = 0, list[Fit]()
        if state is None:
            self.state = self._prior.draw(self._hours.start, inputs.first_field)
        else:
            self.state = self._prior.next_day(state, self._hours.start)

    @property
    def is_finished(self) -> bool:
        """Whether every window has run."""
        return self._done == len(self._windows)

    @property
    def size(self) -> int:
        """Somewhat more bytes than its checkpoint takes."""
        return int(1.1 * sum(block.nbytes for block in self.state.blocks().values())) + 2**20

    def run_next_window(self) -> None:
        """Forecast and analyse one window."""
        if self._is_first and not self._done:
            # Fill the air with the region's own plumes first, by repeating this day's weather.
            # Otherwise the first analysis would put their absence down to the background.
            for _ in range(max(self._domain.settings.filter.lag_days, 1)):
                self._forecast(self.state, self._hours, Observations.none())
        window, seen = self._windows[self._done], self._inputs.observations[self._done]
        self.state, fit = run_window(self.state, window, seen, self._forecast, self._prior)
        self._fits.append(fit)
        self._done += 1

    def suspend(self, folder: Path) -> None:
        """Save the windows that have run."""
        write_state(folder / STATE, self.state)
        arrays = dict(vars(Fit.join(self._fits)))
        seen = {f"seen_{name}": one for name, one in arrays.pop("observations").arrays().items()}
        np.savez(folder / _FIT, windows=self._done, **arrays, **seen)

    def resume(self, folder: Path) -> None:
        """Go on from what ``suspend`` saved."""
        self.state = read_state(folder / STATE)
        with np.load(folder / _FIT) as saved:
            seen = Observations(*(saved[f"seen_{item.name}"] for item in fields(Observations)))
            self._fits = [Fit(seen, *(saved[item.name] for item in fields(Fit)[1:]))]
            self._done = int(saved["windows"])

    def save(self, folder: Path, baseline: Path | None, recent: list[DayTotal]) -> DayRecord:
        """Write the finished day's checkpoint files, and return its record.

        ``baseline`` holds the ``FACTORS`` that say what emissions to expect, and ``recent`` is the
        day before's.
        """
        domain, inputs, fit = self._domain, self._inputs, Fit.join(self._fits)
        write_state(folder / STATE, self.state)
        np.save(folder / FACTORS, self.state.log_factors[0])
        frame, record = domain.frame(inputs.day), _with_fates(inputs.record, fit)
        record.fit, record.alerts = fit_scores(fit), observation_alerts(fit, domain.settings.alerts)
        if baseline:
            logs = np.load(baseline), self.state.log_factors[0]
            expected, found = (inputs.sources.flux(factors_from_logs(one)) for one in logs)
            areas = domain.regions.areas
            record.alerts += emission_alerts(
                expected, found, domain.grid, areas, domain.settings.alerts
            )
        record.recent = [*recent[1 - _RECENT_DAYS :], self._day_total(record)]
        reference = domain.settings.species.ch4.background_ppb * PPB
        ground = inputs.weather[-1].surface_pressure
        air = concentration_maps(frame, domain.mesh, self.state, reference, ground)
        title = f"Methane concentrations at the end of {inputs.day}"
        frame.write(air, folder / CONCENTRATIONS, title)
        title = f"Methane observations of {inputs.day}"
        frame.write(observation_points(fit), folder / OBSERVATIONS, title, featureType="point")
        frame.write(sources_dataset(frame, inputs.sources), folder / SOURCES, "The day's inventory")
        (folder / RECORD).write_text(record.model_dump_json(), encoding="utf-8")
        return record

    def _day_total(self, record: DayRecord) -> DayTotal:
        logs, focus = (
            (self.state.log_factors[0], self.state.free_log_factors[0]),
            self._domain.focus,
        )
        estimate = Estimate.from_logs(self._inputs.sources, *logs)
        return day_total(
            self._inputs.day, estimate, focus, self._domain.regions.areas[focus], record
        )


def _with_fates(record: DayRecord, fit: Fit) -> DayRecord:
    record = record.model_copy(deep=True)
    for fate in Fate:
        record.count(fate.name.lower(), int(np.count_nonzero(fit.fate == fate)))
    if far := fit.observations[fit.fate == Fate.OUTLIER]:
        sites = ", ".join(np.unique(far.site)[:10])
        text = f"{len(far)} observations were too far from the forecast to be used, at {sites}."
        record.note("outliers", f"{text} A sudden large release would look like this.")
    if Fate.ASSIMILATED not in fit.fate:
        if reasons := Counter(record.observations) + record.rejected_pixels():
            counts = ", ".join(f"{number} {why}" for why, number in reasons.most_common())
            record.note("all_rejected", f"Every observation of this day was left out: {counts}.")
        record.note("no_observations", "No observation was assimilated on this day.")
    return record
