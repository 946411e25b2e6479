"""The third stage: forecast and analyse each window of a day, then save the checkpoint."""

from collections import Counter
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from fluxwatch.config.chemistry import OZONE
from fluxwatch.core.observations import Observations
from fluxwatch.core.units import OBSERVED
from fluxwatch.inversion.day import first_ensemble, next_ensemble, priors_of
from fluxwatch.inversion.ensemble import Ensemble
from fluxwatch.inversion.fit import Fate, Fit
from fluxwatch.inversion.forecast import BuiltInForecast
from fluxwatch.inversion.window import run_window
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.products.alerts import emission_alerts, observation_alerts
from fluxwatch.products.concentrations import concentration_maps
from fluxwatch.products.emissions import sources_dataset
from fluxwatch.products.estimate import Estimate
from fluxwatch.products.observations import observation_points
from fluxwatch.products.ozone import OZONE_FILE, ozone_maps
from fluxwatch.products.period import day_total
from fluxwatch.products.record import DayRecord, DayTotal
from fluxwatch.products.scores import fit_scores
from fluxwatch.state.checkpoints import STATE, Checkpoint
from fluxwatch.state.snapshot import read_state, write_state

SOURCES, RECORD = "sources.nc", "record.json"
#: The day's own log factors, which later days' alerts compare with when its state is gone.
FACTORS = "factors.npz"
#: The products that later days cannot change, and that each version copies from the checkpoint.
CONCENTRATIONS, OBSERVATIONS = "concentrations.nc", "observations.nc"
_FIT = "fit.npz"
_RECENT_DAYS = 60  # in a day's report


def record_in(checkpoint: Checkpoint) -> DayRecord:
    """Return the record of a checkpoint's day."""
    return DayRecord.model_validate_json(checkpoint.file(RECORD).read_bytes())


class DayRun:
    """The ensemble on its way through one day."""

    def __init__(self, domain: Domain, inputs: PreparedDay, ensemble: Ensemble | None) -> None:
        """Begin the day from the last one's ``ensemble``; with none, the ensemble starts here."""
        settings, self._hours = domain.settings, domain.day(inputs.day)
        self._domain, self._inputs = domain, inputs
        self._forecast = BuiltInForecast(settings, domain.mesh, inputs.weather, inputs.drivers)
        self._priors = priors_of(self._forecast)
        self._windows = self._hours.split(settings.filter.window_hours)
        self._done, self._fits = 0, {gas: list[Fit]() for gas in self._priors}
        self.ensemble = next_ensemble(ensemble, self._priors, self._hours) if ensemble else {}

    @property
    def is_finished(self) -> bool:
        """Whether every window has run."""
        return self._done == len(self._windows)

    @property
    def size(self) -> int:
        """Somewhat more bytes than its checkpoint takes."""
        blocks = (block for state in self.ensemble.values() for block in state.blocks().values())
        return int(1.1 * sum(block.nbytes for block in blocks)) + 2**20

    def run_next_window(self) -> None:
        """Forecast and analyse one window."""
        if not self.ensemble:
            self.ensemble = first_ensemble(
                self._forecast,
                self._hours,
                self._inputs.first_fields,
                repeats=max(self._domain.settings.filter.lag_days, 1),
            )
        window, seen = self._windows[self._done], self._inputs.observations[self._done]
        self.ensemble, fits = run_window(self.ensemble, window, seen, self._forecast, self._priors)
        for gas, fit in fits.items():
            self._fits[gas].append(fit)
        self._done += 1

    def suspend(self, folder: Path) -> None:
        """Save the windows that have run."""
        write_state(folder / STATE, self.ensemble)
        for gas, fits in self._fits.items():
            arrays = dict(vars(Fit.join(fits)))
            seen = {f"seen_{key}": one for key, one in arrays.pop("observations").arrays().items()}
            np.savez(folder / f"{gas}_{_FIT}", windows=self._done, **arrays, **seen)

    def resume(self, folder: Path) -> None:
        """Go on from what ``suspend`` saved."""
        self.ensemble = read_state(folder / STATE)
        for gas in self._fits:
            with np.load(folder / f"{gas}_{_FIT}") as saved:
                seen = Observations(*(saved[f"seen_{item.name}"] for item in fields(Observations)))
                self._fits[gas] = [Fit(seen, *(saved[item.name] for item in fields(Fit)[1:]))]
                self._done = int(saved["windows"])

    def save(self, folder: Path, baseline: Path | None, recent: list[DayTotal]) -> DayRecord:
        """Write the finished day's checkpoint files, and return its record.

        ``baseline`` holds the ``FACTORS`` that say what emissions to expect, and ``recent`` is the
        day before's.
        """
        domain, inputs, ensemble = self._domain, self._inputs, self.ensemble
        write_state(folder / STATE, ensemble)
        logs: dict[str, Any] = {gas: ensemble[gas].log_factors[0] for gas in inputs.drivers}
        np.savez(folder / FACTORS, **logs)
        fits = {gas: Fit.join(parts) for gas, parts in self._fits.items()}
        own = {gas: self._record_of(gas, fit, baseline) for gas, fit in fits.items()}
        record = inputs.record.with_gases(own)
        record.fit = {gas: fit_scores(fit) for gas, fit in fits.items()}
        totals = [self._day_total(gas, record) for gas in inputs.drivers]
        record.recent = [*recent, *totals][-_RECENT_DAYS * len(totals) :]

        frame, ground = domain.frame(inputs.day), inputs.weather[-1].surface_pressure
        air = concentration_maps(frame, domain.mesh, ensemble, domain.settings, ground)
        frame.write(air, folder / CONCENTRATIONS, f"Concentrations at the end of {inputs.day}")
        title = f"Observations of {inputs.day}"
        frame.write(observation_points(fits), folder / OBSERVATIONS, title, featureType="point")
        if OZONE in ensemble:
            maps = ozone_maps(frame, ensemble[OZONE], inputs.land_cover)
            frame.write(maps, folder / OZONE_FILE, f"Ozone on {inputs.day}")
        sources = {gas: one.sources for gas, one in inputs.drivers.items()}
        frame.write(sources_dataset(frame, sources), folder / SOURCES, "The day's inventory")
        (folder / RECORD).write_text(record.model_dump_json(), encoding="utf-8")
        return record

    def _record_of(self, gas: str, fit: Fit, baseline: Path | None) -> DayRecord:
        domain, record = self._domain, DayRecord()
        for fate in Fate:
            record.count(fate.name.lower(), int(np.count_nonzero(fit.fate == fate)))
        if gas == OZONE:
            if failures := int(self.ensemble[gas].blocks()["failures"].sum()):
                text = (
                    f"The solver gave up {failures} times, and left some air unreacted for a step."
                )
                record.note("solver_failures", text)
            return record
        if self._inputs.day < domain.settings.first_estimate:
            record.note("spin_up", "On this day 3D-Var corrected the air alone, and no emission.")
        else:
            _note_fates(record, fit, self._inputs.left_out[gas])
        record.alerts = observation_alerts(fit, OBSERVED[gas], domain.settings.alerts)
        if baseline:
            with np.load(baseline) as saved:
                logs = saved[gas], self.ensemble[gas].log_factors[0]
            sources = self._inputs.drivers[gas].sources
            expected, found = (sources.flux(sources.factors(one)) for one in logs)
            record.alerts += emission_alerts(
                gas, expected, found, domain.grid, domain.regions.areas, domain.settings
            )
        return record

    def _day_total(self, gas: str, record: DayRecord) -> DayTotal:
        state, inputs, focus = self.ensemble[gas], self._inputs, self._domain.focus
        logs = state.log_factors[0], state.free_log_factors[0]
        estimate = Estimate.from_logs(inputs.drivers[gas].sources, *logs)
        return day_total(
            inputs.day, gas, estimate, focus, self._domain.regions.areas[focus], record
        )


def _note_fates(record: DayRecord, fit: Fit, left_out: Counter[str]) -> None:
    if far := fit.observations[fit.fate == Fate.OUTLIER]:
        sites = ", ".join(np.unique(far.site)[:10])
        text = f"{len(far)} observations were too far from the forecast to be used, at {sites}."
        record.note("outliers", f"{text} A sudden large release would look like this.")
    if Fate.ASSIMILATED not in fit.fate:
        if reasons := Counter(record.observations) + left_out:
            counts = ", ".join(f"{number} {why}" for why, number in reasons.most_common())
            record.note("all_rejected", f"Every observation of this day was left out: {counts}.")
        record.note("no_observations", "No observation was assimilated on this day.")
