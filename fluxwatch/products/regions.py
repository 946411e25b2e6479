"""The regions that get totals, and what a reader must know of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.products.record import Note
from fluxwatch.products.totals import DOMAIN

WHOLE = 0.995  # a share of an area that is this large counts as all of it
_FEWEST_CELLS = 2


@dataclass(frozen=True)
class Regions:
    """The whole grid comes first."""

    areas: dict[str, Floats]  # the m2 of each cell ``[y, x]`` that count towards a region
    inside: dict[str, float]  # the share of each polygon that lies in the grid
    small: list[str]  # those that the grid cannot resolve
    focus: str

    @classmethod
    def of(
        cls, grid: Grid, names: Sequence[str], shares: Floats, inside: Floats, focus: str
    ) -> Regions:
        """Take what ``region_shares`` gives."""
        kept = {name: share for name, share in zip(names, shares, strict=True) if share.any()}
        areas = {DOMAIN: grid.area} | {name: share * grid.area for name, share in kept.items()}
        small = [name for name, share in kept.items() if share.sum() < _FEWEST_CELLS]
        return cls(areas, dict(zip(names, inside, strict=True)), small, focus)

    def notes(self, only: Collection[str] = ()) -> list[Note]:
        """Return the caveats of all regions, or of some."""
        names = [name for name in self.inside if name in only or not only]
        notes = [
            Note(
                code="partial_region",
                text=f"Only {part:.0%} of {name} is in the domain and in its totals.",
            )
            for name in names
            if name in self.areas and (part := self.inside[name]) < WHOLE
        ]
        if outside := ", ".join(name for name in names if name not in self.areas):
            notes.append(
                Note(
                    code="region_outside", text=f"These regions lie outside the domain: {outside}."
                )
            )
        if small := ", ".join(name for name in names if name in self.small):
            text = f"A region under {_FEWEST_CELLS} cells gets a share of them, not its own sources"
            notes.append(Note(code="small_region", text=f"{text}: {small}."))
        return notes
