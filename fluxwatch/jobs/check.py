"""Checking the settings and the inputs, and previewing a run, on its first few days."""

from contextlib import closing
from datetime import datetime
from typing import Any

import numpy as np

from fluxwatch.config import Settings
from fluxwatch.config.deadlines import SPIN_UP_DAYS, last_ended
from fluxwatch.config.remote import Secret
from fluxwatch.config.size import require_room
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.errors import FluxwatchError, SettingsError
from fluxwatch.inversion.rehearsal import Rehearsal
from fluxwatch.jobs.cost import costs
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.fetch import Fetcher
from fluxwatch.jobs.order import Order
from fluxwatch.jobs.other_inventories import other_inventories
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.jobs.reader import Reader
from fluxwatch.jobs.sample_days import Progress, sample_days
from fluxwatch.products.estimate import Estimate
from fluxwatch.products.totals import ALL_SECTORS, CONSTRAINED, Sums, decider
from fluxwatch.state.continuity import require_state_fits

_DAYS_BEYOND = 5  # the spin-up, to the day that is previewed


def probe_sources(settings: Settings, now: datetime) -> dict[str, dict[str, Any]]:
    """Ask each source one small question."""
    if not settings.sources.in_use():
        raise SettingsError("The settings have no [sources]. Leave out --online.")
    answers = {}
    with closing(Reader()) as reader:
        fetcher = Fetcher(Domain(settings), reader, Order(now))
        for name in settings.sources.in_use():
            try:
                answers[name] = {"ok": True, "text": fetcher.probe(name, settings.start)}
            except FluxwatchError as error:
                answers[name] = {"ok": False, "text": str(error)}
    return answers


def check(
    settings: Settings, now: datetime, days: int | None, progress: Progress
) -> dict[str, Any]:
    """Preview a run. Downloads are kept for it, and nothing else is."""
    require_room(settings)
    require_state_fits(settings)
    domain = Domain(settings)
    warnings = [note.text for note in domain.regions.notes()] + _secret_faults(settings)
    if settings.start > last_ended(settings, now):
        raise SettingsError(f"start ({settings.start}) has not ended yet. Set an earlier day.")
    with sample_days(domain, now, progress) as sampler:
        rehearsal = Rehearsal(settings, domain.mesh)
        coverage = {gas: _Coverage(domain) for gas in settings.species.gases}
        for inputs in sampler.days(last_ended(settings, now), days):
            rehearsal.add(inputs.weather, inputs.drivers, inputs.observations)
            for gas, seen in coverage.items():
                seen.add([window[gas] for window in inputs.observations])
            warnings += [note.text for note in inputs.record.notes]
        for files in sampler.supply.catalogue.files.values():
            warnings += [
                f"{one.origin} is set aside: {one.problem}" for one in files if one.problem
            ]
        warnings += [
            f"{gas.upper()} in {name} cannot be compared with: {total}."
            for gas, others in other_inventories(domain, [inputs.day]).items()
            for name, total in others.items()
            if isinstance(total, str)
        ]
        sums = _expected(rehearsal, domain, inputs, progress)
        progress("Timing one day", 0, 1)
        cost = costs(domain, inputs, sampler.scratch, sampler.reader, sampler.seconds)
        cost |= sampler.downloads()
        progress("Timing one day", 1, 1)

    return {
        "synthetic": settings.synthetic,
        "focus": domain.focus,
        "cells": list(settings.domain.cells),
        "days_sampled": len(sampler.seconds),
        "species": {gas: _preview(sums[gas], coverage[gas], domain.focus) for gas in sums},
        "per_day": cost,
        "warnings": list(dict.fromkeys(sampler.warnings + warnings)),
    }


class _Coverage:
    """Where the sample days were observed."""

    def __init__(self, domain: Domain) -> None:
        self._grid, self._areas = domain.grid, domain.regions.areas
        self._days, self._seen = 0, np.zeros(domain.grid.shape)
        self._sites: set[tuple[float, float]] = set()

    def add(self, windows: list[Observations]) -> None:
        seen = np.zeros(self._grid.shape, bool)
        for part in windows:
            columns = part[part.on(Platform.SATELLITE)]
            samples = part[part.on(Platform.STATION, Platform.GROUND_COLUMN) & part.assimilate]
            seen |= self._grid.tally(columns.lon, columns.lat) > 0
            self._sites |= set(zip(samples.lon, samples.lat, strict=True))
        self._days, self._seen = self._days + 1, self._seen + seen

    def of(self, region: str) -> dict[str, float]:
        area, sites = self._areas[region], np.reshape(list(self._sites), (-1, 2))
        return {
            "satellite_coverage": float(np.average(self._seen, weights=area)) / self._days,
            "stations": round(float((self._grid.tally(*sites.T) * area / self._grid.area).sum())),
        }


def _preview(sums: Sums, coverage: _Coverage, focus: str) -> dict[str, Any]:
    rows = sums.rows()
    return {
        "regions": {
            row.region: {
                "inventory_tg_per_year": row.prior,
                **coverage.of(row.region),
                "error_reduction": row.error_reduction,
                "decided_by": decider(row.error_reduction),
                "constrained": bool(row.error_reduction >= CONSTRAINED),
            }
            for row in rows
            if row.sector == ALL_SECTORS
        },
        "sectors_tg_per_year": {
            row.sector: row.prior
            for row in rows
            if row.region == focus and row.sector in sums.sectors[:-1]
        },
    }


def _expected(
    rehearsal: Rehearsal, domain: Domain, inputs: PreparedDay, progress: Progress
) -> dict[str, Sums]:
    """Return each gas's totals of a final day soon after the spin-up."""
    days = SPIN_UP_DAYS + _DAYS_BEYOND + domain.settings.filter.lag_days
    logs = rehearsal.run(days, lambda done: progress("Rehearsing the filter", done, days))
    return {
        gas: Sums.of(Estimate.from_logs(one.sources, *logs[gas]), domain.regions.areas)
        for gas, one in inputs.drivers.items()
    }


def _secret_faults(settings: Settings) -> list[str]:
    """Only warn, since the service may be given secrets that this user is not."""
    faults = []
    for name, target in settings.delivery.items():
        for secret in (value for _, value in target if isinstance(value, Secret)):
            try:
                secret.read()
            except SettingsError as error:
                faults.append(f"[delivery.{name}]: {error}")
    return faults
