"""Finding the totals that stand beside their own parts, so that nothing is counted twice."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from fluxwatch.adapters.inventory import calendar
from fluxwatch.adapters.inventory.carbon import COMPONENTS
from fluxwatch.adapters.inventory.edgar import parent_among
from fluxwatch.adapters.inventory.names import EDGAR, TOTAL, subtotal_of
from fluxwatch.adapters.inventory.series import Series
from fluxwatch.adapters.inventory.slices import Source, Term, merged, read_sum
from fluxwatch.core.arrays import Floats
from fluxwatch.errors import InputError

_MATERIAL = 1e-3  # the share of a total beyond which a difference is more than rounding
_MOST_VALUES = 100_000_000  # to read in checking one total, which takes a few seconds


@dataclass(frozen=True)
class Total:
    """A series that includes others."""

    series: Series
    parts: Sequence[Series]

    def remainder(self, day: date) -> tuple[Term, ...]:
        """Return the terms of the total less its parts.

        The parts are averaged over the total's own period, or a yearly total would cancel the
        seasons of its monthly parts.
        """
        stand_in = self.series.stand_in(day)
        step = self.series.steps_on(stand_in)[0]
        parts = (term for part in self.parts for term in part.mean_terms(step.period))
        leap = step.seconds(stand_in) / step.seconds(day)
        return merged(self.series.mean_terms(step.period) + merged(parts, -1.0), leap)

    def excess(self) -> float:
        """Return the share by which the total most exceeds its parts, or 0 if it is immaterial.

        Where it only ever falls short, the share is negative. Long series of large maps are
        sampled.
        """
        steps = self.series.steps
        area = steps[0].source.layout.grid.area
        count = np.clip(_MOST_VALUES // (area.size * (len(self.parts) + 1)), 1, len(steps))
        shares = []
        for index in np.linspace(len(steps) - 1, 0, count).astype(int):
            day = calendar.days_of(steps[index].period)[0]
            whole = np.vdot(np.abs(_flux(self.series.terms(day))), area)
            rest = np.vdot(_flux(self.remainder(day)), area)
            if abs(rest) > _MATERIAL * whole:
                shares.append(float(rest / max(whole, abs(rest))))
        return max(shares, default=0.0)


def untangle(
    files: Sequence[Sequence[Source]], unwanted: Collection[str] = ()
) -> tuple[list[Series], list[Total], list[Source]]:
    """Sort the sources of some files into sectors, totals of those, and repeats of totals."""
    # Each file's own total is told from another's by the parts that it has.
    grouped: defaultdict[tuple[str, tuple[str, ...]], list[Source]] = defaultdict(list)
    keys: dict[Source, tuple[str, tuple[str, ...]]] = {}
    parts_in_file: dict[Source, list[Source]] = {}
    repeats: list[Source] = []
    for sources in files:
        found, repeated = _within_file(sources)
        parts_in_file |= found
        repeats += repeated
        for source in sources:
            if source not in repeated:
                parts = sorted(part.sector for part in found.get(source, ()))
                keys[source] = source.sector, tuple(parts)
                grouped[keys[source]].append(source)
    series = {key: Series(sources) for key, sources in grouped.items()}

    totals = {
        keys[source]: Total(series[keys[source]], [series[keys[part]] for part in parts])
        for source, parts in parts_in_file.items()
    }
    plain = [one for key, one in series.items() if key not in totals]
    # Any total has room for a sink, so that is no sign that another file's total includes it.
    apart = [one for one in plain if one.sector in unwanted and _has_sinks(one)]
    found_across = _across_files([one for one in plain if one not in apart])
    every = [*totals.values(), *found_across]
    _require_disjoint(every)
    for total in every:
        _require_one_grid(total)
    replaced = [total.series for total in found_across]
    return [one for one in plain if one not in replaced], every, repeats


def _within_file(sources: Sequence[Source]) -> tuple[dict[Source, list[Source]], list[Source]]:
    """Return the parts of each total in a file, and the totals that repeat another."""
    totals: dict[Source, list[Source]] = {}
    unlabelled = [source for source in sources if subtotal_of(source.sector) is None]
    for source in sources:
        if words := subtotal_of(source.sector):
            parts = [part for part in unlabelled if words <= set(part.sector.split("_"))]
            if parts:
                totals[source] = parts
    covered = {part for parts in totals.values() for part in parts}

    grand = [source for source in sources if source.sector == TOTAL]
    rest = [source for source in sources if source not in covered and source not in grand]
    for source in [source for source in rest if source not in (*totals, *unlabelled)]:
        others = [other for other in rest if other in (*totals, *unlabelled)]
        if others and _holds(Series([source]), [Series([other]) for other in others]):
            grand.append(source)
    rest = [source for source in rest if source not in grand]
    grand += _sum_of_the_others(rest)
    if grand and (parts := [source for source in rest if source not in grand]):
        totals[grand[0]] = parts
    return totals, grand[1:]


def _sum_of_the_others(sources: Sequence[Source]) -> list[Source]:
    """Return the source, if there is one, that is the sum of two or more others in every cell."""
    if len(sources) < 3 or len({source.layout.grid for source in sources}) > 1:
        return []
    if all(source.variable in COMPONENTS for source in sources):
        return []  # known to be parts, which spares reading thousands of daily files
    series = [Series([source]) for source in sources]
    day = calendar.days_of(series[0].steps[0].period)[0]
    everything, sums = np.zeros(sources[0].layout.grid.shape), []
    for one in series:
        flux = _flux(one.terms(day))
        everything += flux
        sums.append(flux.sum())
    if np.count_nonzero(sums) < 3:
        return []
    suspect = int(np.abs(np.array(sums) - sum(sums) / 2).argmin())
    misfit = np.abs(everything - 2 * _flux(series[suspect].terms(day))).sum()
    return [sources[suspect]] if misfit < _MATERIAL * np.abs(everything).sum() / 2 else []


def _across_files(series: Sequence[Series]) -> list[Total]:
    """Return the totals whose parts are in other files.

    EDGAR's total includes EDGAR's sectors and no others. Any other total includes the sectors
    on its grid that it has room for, and so not, say, wetlands beside human sources.
    """
    edgar = {one.sector: one for one in series if one.sources[0].product == EDGAR}
    totals = []
    for one in series:
        if one.sector in edgar:
            parts = [edgar[name] for name in edgar if parent_among(name, edgar) == one.sector]
        elif one.sector == TOTAL:
            alike = [other for other in series if other is not one and other.grids == one.grids]
            parts = [other for other in alike if _holds(one, [other])]
        else:
            parts = []
        if parts:
            totals.append(Total(one, parts))
    return totals


def _holds(series: Series, parts: Sequence[Series]) -> bool:
    """Say whether a series is at least the sum of some others in every cell."""
    if len(series.grids.union(*(part.grids for part in parts))) > 1:
        return False
    day = calendar.days_of(series.steps[0].period)[0]
    shortfall = -_flux(Total(series, parts).remainder(day)).clip(max=0.0).sum()
    size = np.abs(_flux([term for part in parts for term in part.terms(day)])).sum()
    return bool(shortfall < _MATERIAL * size)


def _has_sinks(series: Series) -> bool:
    day = calendar.days_of(series.steps[0].period)[0]
    return bool(_flux(series.terms(day)).min() < 0)


def _require_disjoint(totals: Sequence[Total]) -> None:
    """Refuse totals that have only some parts in common, since their remainders may overlap."""
    owners: dict[Series, Total] = {}
    for total in totals:
        for part in total.parts:
            if (owner := owners.setdefault(part, total)) is not total:
                cause = (
                    f"it shares the sector {part.sector!r} with {owner.series.sources[0].path}, "
                    "but their totals are of different sectors"
                )
                advice = "Give both files the same sectors, or remove their totals"
                raise InputError(total.series.sources[0].path, cause, advice)


def _require_one_grid(total: Total) -> None:
    first, *others = (s for series in (total.series, *total.parts) for s in series.sources)
    for source in others:
        if source.layout.grid != first.layout.grid:
            cause = f"it includes {source.sector!r} of {source.path}, which is on another grid"
            raise InputError(first.path, cause, "Keep either the total or its sectors")


def _flux(terms: Sequence[Term]) -> Floats:
    return read_sum(terms)[0].values
