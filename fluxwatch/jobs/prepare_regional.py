"""A regional inventory, laid over the global one."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.ndimage import binary_fill_holes

from fluxwatch.adapters.inventory import Inventory, Selection
from fluxwatch.adapters.inventory.names import MEIC
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import TG_PER_YEAR
from fluxwatch.products.regions import WHOLE

# Borders are followed on cells this many times finer than the model's, so that a town just
# outside the region keeps its emissions and one just inside does not get them twice.
_FINER = 4


class Overlay:
    """A day's regional maps, and what they leave of the global ones."""

    def __init__(
        self,
        inventory: Inventory,
        selection: Selection,
        grid: Grid,
        replaces: Callable[[list[str], str], bool],
    ) -> None:
        """Read the maps. ``replaces`` says if some of their sectors supplant a global one."""
        self.selection, self._grid, self._replaces = selection, grid, replaces
        self.maps = list(inventory.read(selection))
        by_grid: defaultdict[Grid, list[tuple[str, Field, Bools]]] = defaultdict(list)
        for name, flux, missing in self.maps:
            by_grid[flux.grid].append((name, flux, missing))
        #: For each grid, the sectors that emit anything, and its share of each fine cell.
        self._regions: list[tuple[list[str], Floats]] = []
        for own, maps in by_grid.items():
            is_meic = any(MEIC in one for name, *_ in maps for one in inventory.products(name))
            share = regrid(Field(own, 1.0 * _territory(maps, is_meic)), _finer(grid))
            emitting = [name for name, flux, _ in maps if flux.values.any()]
            self._regions.append((emitting, np.where(share > WHOLE, 1.0, share)))
        self._removed: dict[str, float] = {}  # kg s-1, by global sector
        self._kept: list[str] = []

    @property
    def share(self) -> Floats:
        """The share of each of the model's cells that lies in the region, ``[y, x]``."""
        if not self._regions:
            return np.zeros(self._grid.shape)
        return self._coarse(np.stack([share for _, share in self._regions]).max(axis=0))

    def beneath(self, sector: str, flux: Field, given: Bools) -> tuple[Floats, Floats, Floats]:
        """Return what is left of a global sector, as ``on_grid`` does."""
        shares = [share for names, share in self._regions if self._replaces(names, sector)]
        if not shares:
            self._kept.append(sector)
            return on_grid(flux, given, self._grid)
        inside = np.max(shares, axis=0)
        sources, sinks, reached = on_grid(flux, given, _finer(self._grid))
        self._removed[sector] = float(np.vdot((sources + sinks) * inside, _finer(self._grid).area))
        left = 1 - inside
        return (
            self._coarse(sources * left),
            self._coarse(sinks * left),
            self._coarse(reached * left + inside),
        )

    def notes(self) -> list[str]:
        """Say what was done to the global sectors so far."""
        if not (self._regions and (self._removed or self._kept)):
            return []
        if not (share := np.average(self.share, weights=self._grid.area)):
            return ["The regional inventory has no values inside the domain."]
        rate = sum(np.vdot(regrid(flux, self._grid), self._grid.area) for _, flux, _ in self.maps)
        text = f"The regional inventory gives {_mass(float(rate))} on {share:.0%} of the domain. "
        if self._removed:
            names, mass = ", ".join(self._removed), _mass(sum(self._removed.values()))
            text += f"There it replaces the global {names} ({mass})."
        else:
            text += "It replaces none of the global sectors."
        if self._kept:
            text += f" The global {', '.join(self._kept)} stayed."
        extra = [n for names, _ in self._regions for n in names if self._is_extra(n, names)]
        if extra and self._kept:
            text += f" Its {', '.join(extra)} came on top of those, which may already hold them."
        return [text]

    def _is_extra(self, name: str, names: list[str]) -> bool:
        """Say whether a regional sector replaces nothing, either alone or with its fellows."""
        rest = [other for other in names if other != name]
        return not any(
            self._replaces([name], s) or (self._replaces(names, s) and not self._replaces(rest, s))
            for s in self._removed
        )

    def _coarse(self, fine: Floats) -> Floats:
        rows, columns = self._grid.shape
        amounts = (fine * _finer(self._grid).area).reshape(rows, _FINER, columns, _FINER)
        return np.asarray(amounts.sum(axis=(1, 3)) / self._grid.area)


def on_grid(flux: Field, given: Bools, grid: Grid) -> tuple[Floats, Floats, Floats]:
    """Regrid a sector's sources, its sinks, and the share of each cell that it has values for."""
    # Split before regridding, or a sink would hide the source in the next cell.
    parts = np.maximum(flux.values, 0), np.minimum(flux.values, 0), 1.0 * given
    sources, sinks, reached = (regrid(Field(flux.grid, part), grid) for part in parts)
    return sources, sinks, reached


def _territory(maps: list[tuple[str, Field, Bools]], is_meic: bool) -> Bools:
    """Return the cells that some sectors on one grid speak for.

    Where no missing values mark the outside, and always in MEIC, zeros do: but for those that
    cells with emissions enclose, such as deserts and lakes.
    """
    given = np.any([~missing for *_, missing in maps], axis=0)
    if not (is_meic or given.all()):
        return np.asarray(given)
    emitting = np.any([flux.values != 0 for _, flux, _ in maps], axis=0)
    return np.asarray(binary_fill_holes(emitting))


@lru_cache(maxsize=1)
def _finer(grid: Grid) -> Grid:
    x, y = (
        np.interp(np.arange((edges.size - 1) * _FINER + 1) / _FINER, np.arange(edges.size), edges)
        for edges in (grid.x_edges, grid.y_edges)
    )
    return Grid(x, y, grid.projection)


def _mass(rate: float) -> str:
    return f"{1e3 * rate / TG_PER_YEAR:,.1f} kt a year"
