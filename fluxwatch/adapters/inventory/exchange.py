"""The signed exchange of CO2 with the land or the sea, hour by hour, from files of fluxes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

import numpy as np

from fluxwatch.adapters.inventory.carbon import role_named
from fluxwatch.adapters.inventory.cf import sources_of
from fluxwatch.adapters.inventory.coverage import coverage_notes
from fluxwatch.adapters.inventory.series import Series, Step
from fluxwatch.adapters.inventory.slices import Source, Term, read_sum
from fluxwatch.adapters.inventory.variables import emission_variables
from fluxwatch.adapters.netcdf import open_netcdf
from fluxwatch.core.arrays import Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import CO2
from fluxwatch.core.windows import Window, seconds
from fluxwatch.errors import InputError

Kind = Literal["biosphere", "ocean"]

# The parts that add up to each kind. The first set that the files hold is read, and no other.
_SUMS = {
    "biosphere": (
        ("biosphere",),
        ("uptake", "respiration"),
        ("uptake", "plant respiration", "soil respiration"),
        ("net growth", "soil respiration"),
    ),
    "ocean": (("ocean",),),
}
_LONGEST_STEP = 6 * 3600.0  # s, that still tells day from night


class Exchange:
    """One kind of flux. Making it opens each file once, and reads no map."""

    def __init__(self, paths: Sequence[Path], kind: Kind) -> None:
        self.kind = kind
        parts: defaultdict[str, list[Source]] = defaultdict(list)
        for path in sorted(set(paths)):
            for source in _scan(path, kind):
                parts[source.sector].append(source)
        chosen = next((roles for roles in _SUMS[kind] if parts.keys() >= set(roles)), None)
        if chosen is None:
            cause = f"the files give only the {' and '.join(parts)} of the {kind}"
            raise InputError(min(paths), cause, "Give NEE, or both GPP and respiration")
        self._series = [Series(parts[role]) for role in chosen]
        if kind == "biosphere":
            _require_daily_cycle([step for series in self._series for step in series.steps])
        unused = sorted({s.variable for role in parts.keys() - set(chosen) for s in parts[role]})
        note = f"The {kind}'s flux is whole without {', '.join(unused)}, which was not read."
        self._notes = [note] if unused else []
        self._maps: dict[tuple[Term, Grid], tuple[Floats, list[str]]] = {}

    def hourly(self, day: Window, grid: Grid) -> tuple[Floats, list[Path], list[str]]:
        """Return the upward flux in kg m-2 s-1 of CO2, ``[hour, y, x]``, its files, and notes."""
        hours = day.split(1)
        flux, notes = np.zeros((len(hours), *grid.shape)), list(self._notes)
        maps: dict[tuple[Term, Grid], tuple[Floats, list[str]]] = {}
        for series in self._series:
            for today in sorted({_date_of(hour) for hour in hours}):
                if period := series.borrowed(today):
                    notes.append(
                        f"The {self.kind}'s fluxes do not cover {today}; "
                        f"those of {period} were used."
                    )
                stand_in = series.stand_in(today)
                for index in (n for n, hour in enumerate(hours) if _date_of(hour) == today):
                    for step, share in self._steps(series, hours[index], stand_in, notes):
                        key = Term(step.source, step.number, 1 / step.seconds(today)), grid
                        maps[key] = maps.get(key) or self._maps.get(key) or self._read(*key)
                        flux[index] += share * maps[key][0]
        self._maps = maps  # a month's map serves the next day too
        notes += [note for _, of_map in maps.values() for note in of_map]
        return flux, sorted({term.source.path for term, _ in maps}), list(dict.fromkeys(notes))

    def _steps(
        self, series: Series, hour: Window, stand_in: date, notes: list[str]
    ) -> list[tuple[Step, float]]:
        """Return the steps at this hour of the day ``stand_in``, and each one's share of it."""
        # Files may begin or end within a day. The same hour next to it keeps the daily cycle.
        for other in (stand_in + timedelta(days) for days in (0, -1, 1)):
            shift = np.timedelta64(other - _date_of(hour), "ms")
            start, end = hour.start + shift, hour.end + shift
            inside = [
                (step, seconds(min(step.period.end, end) - max(step.period.start, start)))
                for step in series.steps_on(other)
                if step.period.start < end and start < step.period.end
            ]
            if inside:
                if other != stand_in:
                    notes.append(
                        f"The {self.kind}'s fluxes lack hours of {stand_in}; "
                        f"the same hours of {other} were used."
                    )
                covered = sum(length for _, length in inside)
                return [(step, length / covered) for step, length in inside]
        cause = f"it lacks the hour from {str(hour.start)[11:16]} UTC on and around {stand_in}"
        raise InputError(series.steps_on(stand_in)[0].source.path, cause, "Give it whole days")

    def _read(self, term: Term, grid: Grid) -> tuple[Floats, list[str]]:
        field, missing = read_sum([term])
        if term.source.sector == "uptake":  # GPP is positive, and GEE has either sign
            field = Field(field.grid, -np.abs(field.values))
        path = term.source.path
        notes = coverage_notes(path, field.grid, grid, f"The {self.kind}'s fluxes")
        # Gaps are the rule, since the land has no value at sea. A domain may well have no sea.
        if self.kind == "biosphere" and not regrid(Field(field.grid, 1.0 * ~missing), grid).any():
            notes.append(f"A map in {path.name} has no value in the domain, and counts as zero.")
        return regrid(field, grid), notes


def _scan(path: Path, kind: Kind) -> list[Source]:
    """Return a file's sources of one kind, each with the part that it plays as its sector."""
    wanted = {role for roles in _SUMS[kind] for role in roles}
    with open_netcdf(path) as dataset:
        variables, _ = emission_variables(path, dataset, CO2)
        named = [variable for variable in variables if role_named(variable.name) in wanted]
        sources = [
            source
            for variable in named or variables
            for source in sources_of(path, dataset, variable, CO2, alone=True)
        ]
    roles = [role_named(source.sector) or role_named(source.variable) for source in sources]
    if roles == [None]:
        roles = [kind]
    if not wanted.intersection(roles):
        held = ", ".join(source.sector if source.picks else source.variable for source in sources)
        cause = f"none of its fluxes ({held}) is named as the {kind}'s"
        raise InputError(path, cause, f"Name the right one {kind!r}, or use another file")
    pairs = zip(sources, roles, strict=True)
    return [replace(source, sector=role) for source, role in pairs if role and role in wanted]


def _require_daily_cycle(steps: Sequence[Step]) -> None:
    longest = max(steps, key=lambda step: step.period.duration)
    if longest.period.duration > _LONGEST_STEP:
        cause = (
            f"its steps last {longest.period.duration / 3600:,.0f} hours, so the biosphere has no "
            "daily cycle, and afternoon stations would blame the missing uptake on fossil sources"
        )
        advice = (
            "Use fluxes at steps of 6 hours or less, such as CarbonTracker's three-hourly files, "
            "or vegetation maps for VPRM"
        )
        raise InputError(longest.source.path, cause, advice)


def _date_of(hour: Window) -> date:
    return date.fromisoformat(str(hour.start)[:10])
