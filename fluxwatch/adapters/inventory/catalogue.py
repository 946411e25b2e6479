"""A set of inventory files, and the fluxes that it gives for any day."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import count
from pathlib import Path

from fluxwatch.adapters.inventory.names import TOTAL, formula
from fluxwatch.adapters.inventory.nox import Basis
from fluxwatch.adapters.inventory.scanning import scan
from fluxwatch.adapters.inventory.series import Series
from fluxwatch.adapters.inventory.slices import Source, Term, merged, read_sum
from fluxwatch.adapters.inventory.speciation import summed
from fluxwatch.adapters.inventory.totals import Total, untangle
from fluxwatch.core.arrays import Bools
from fluxwatch.core.fields import Field
from fluxwatch.core.units import DAY, Species
from fluxwatch.errors import InputError

OTHER = "other"


@dataclass(frozen=True)
class Selection:
    """The maps that serve a day. Days with equal selections have equal fluxes."""

    terms: tuple[tuple[str, tuple[Term, ...]], ...]  # by sector
    notes: tuple[str, ...]  # sentences for the product

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files that are read."""
        sources = (term.source for _, terms in self.terms for term in terms)
        return tuple(sorted({part.path for source in sources for part in source.parts}))


class Inventory:
    """The emissions of one gas by sector, in which no total is counted beside its parts.

    Maps are read on construction only to compare totals with the sectors beside them. The files
    in ``shared`` serve another gas too, and need not hold this one. The sectors that ``without``
    picks are left out, with their parts and their share of any total. A file's NOx is weighed as
    ``bases`` has it; in a file that is not there, a mass of no stated molecule is taken as NO2.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        species: Species,
        shared: Collection[Path] = frozenset(),
        without: Callable[[str], bool] = lambda sector: False,
        bases: Mapping[Path, Basis] = {},
    ) -> None:
        scans = [scan(path, species, is_shared=path in shared) for path in sorted(set(paths))]
        files, of_species = summed([[_weighed(one, bases) for one in found] for found, _ in scans])
        picked = {one.sector for sources in files for one in sources if without(one.sector)}
        series, totals, repeats = untangle(files, picked)
        unwanted = _with_parts(picked, totals)
        self.series = {one.sector: one for one in series if one.sector not in unwanted}
        self.left_out = [*(s for total in totals for s in total.series.sources), *repeats]
        self._notes = [note for _, notes in scans for note in notes] + of_species
        #: Masses of NOx whose molecule neither their files nor the settings give.
        self.in_doubt = [one for sources in files for one in sources if one.unit.lacks_molecule]
        if self.in_doubt:
            self._notes.append("Its NOx does not say what its mass is of, and was taken as NO2.")
        self._notes += [f"{_named(s)} is a second total and was left out." for s in repeats]
        self._remainders: defaultdict[str, list[Total]] = defaultdict(list)
        for total in totals:
            if total.series.sector not in unwanted:
                self._keep_remainder(total)
        found = {*(one.sector for one in series), *(total.series.sector for total in totals)}
        if dropped := ", ".join(sorted(unwanted & {*found, *self._remainders})):
            self._notes.append(f"These sectors of the inventory were left out: {dropped}.")
        if TOTAL in self.series and len(self.series) > 1:
            self._notes.append(
                f"{_named(self.series[TOTAL].sources[0])} is a total, but was taken not to "
                "include the other files' sectors, which were added to it."
            )
        brief = (name for name, one in self.series.items() if one.steps[0].period.duration < DAY)
        if names := ", ".join(sorted(brief)):
            self._notes.append(f"Only each day's mean of {names} is used; set `hours` for a cycle.")
        self.sectors: tuple[str, ...] = tuple(sorted({*self.series, *self._remainders} - unwanted))
        if paths and not self.sectors:
            gas = formula(species.name)
            cause = f"the inventory holds no {gas}" + (f" but {dropped}" if dropped else "")
            raise InputError(min(paths), cause, f"Name a file of {gas} from human sources")

    def select(self, day: date) -> Selection:
        """Say which maps serve a day, without reading them."""
        terms = []
        borrowed: defaultdict[str, set[str]] = defaultdict(set)
        for sector in self.sectors:
            own = [self.series[sector]] if sector in self.series else []
            totals = self._remainders.get(sector, [])
            parts = [*(one.terms(day) for one in own), *(total.remainder(day) for total in totals)]
            terms.append((sector, merged(term for part in parts for term in part)))
            for one in (*own, *(total.series for total in totals)):
                if period := one.borrowed(day):
                    borrowed[period].add(sector)
        notes = [
            f"The inventory does not cover this day for {', '.join(sorted(sectors))}; "
            f"its values for {period} were used."
            for period, sectors in sorted(borrowed.items())
        ]
        return Selection(tuple(terms), tuple(dict.fromkeys([*self._notes, *notes])))

    def is_yearly(self, sector: str) -> bool:
        """Say whether a sector has no seasons of its own."""
        return all(s.period.duration >= 360 * DAY for one in self._of(sector) for s in one.steps)

    def is_daily(self, sector: str) -> bool:
        """Say whether a sector has values for single days, and so weekdays of its own."""
        return any(
            len(one.steps) > 1 and one.steps[0].period.duration <= DAY for one in self._of(sector)
        )

    def products(self, sector: str) -> set[str]:
        """Name the known products that a sector is from."""
        return {source.product for one in self._of(sector) for source in one.sources}

    def leave_out(self, sector: str) -> None:
        """Stop giving a sector that no total includes."""
        self.sectors = tuple(name for name in self.sectors if name != sector)

    def read(self, selection: Selection) -> Iterator[tuple[str, Field, Bools]]:
        """Yield each sector, its flux on its own grid, and the cells that hold no value.

        Fluxes are in kg m-2 s-1 of true area, ``[y, x]``, and zero in those cells.
        """
        for sector, terms in selection.terms:
            yield sector, *read_sum(terms)

    def _of(self, sector: str) -> list[Series]:
        own = [self.series[sector]] if sector in self.series else []
        return own + [total.series for total in self._remainders.get(sector, [])]

    def _keep_remainder(self, total: Total) -> None:
        excess = total.excess()
        note = f"{_named(total.series.sources[0])} is a total of other sectors and was left out"
        if excess > 0:
            sector = self._remainder_sector(total)
            self._remainders[sector].append(total)
            note += f', but for the {excess:.1%} that they lack, which is the sector "{sector}"'
        elif excess < 0:
            note += f", although they exceed it by {-excess:.1%}"
        self._notes.append(f"{note}.")

    def _remainder_sector(self, total: Total) -> str:
        """Return "other", or a numbered variant if that sector lies on another grid."""

        def is_free(name: str) -> bool:
            return all(user.grids == total.series.grids for user in self._of(name))

        return next(filter(is_free, (f"{OTHER}_{n}" if n > 1 else OTHER for n in count(1))))


def _weighed(source: Source, bases: Mapping[Path, Basis]) -> Source:
    unit = source.unit.under(bases.get(source.path), source.path, repr(source.variable))
    return replace(source, unit=unit)


def _named(source: Source) -> str:
    what = f"{source.sector} of {source.variable}" if source.picks else source.variable
    return f"The variable {what} in {source.path.name}"


def _with_parts(sectors: Collection[str], totals: Sequence[Total]) -> set[str]:
    """Return some sectors, and all that they include."""
    parts = {p.sector for total in totals if total.series.sector in sectors for p in total.parts}
    return set(sectors) if parts <= set(sectors) else _with_parts({*sectors, *parts}, totals)
