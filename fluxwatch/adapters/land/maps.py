"""A set of land files, and the maps that it gives for any day on the model's grid."""

from collections.abc import Sequence
from datetime import date
from functools import cache
from pathlib import Path

import numpy as np

from fluxwatch.adapters.inventory.calendar import UNDATED, in_year
from fluxwatch.adapters.land.layers import COVER, LEAVES, Layer, read_cover, read_leaves, scan
from fluxwatch.adapters.vegetation.placing import Footprint, footprint, is_same, percent
from fluxwatch.adapters.vegetation.stamps import around, blend, nearest
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.errors import InputError
from fluxwatch.transport.canopy import Land

_SLIGHT = 0.02  # of the domain; two maps' coasts differ by less


class LandMaps:
    """Land cover and leaf area, which need not share a file or a grid."""

    def __init__(self, paths: Sequence[Path], grid: Grid) -> None:
        self._grid = grid
        self._layers: dict[str, dict[date | None, Layer]] = {COVER: {}, LEAVES: {}}
        layers = [layer for path in sorted(set(paths)) for layer in scan(path)]
        for layer in sorted(layers, key=lambda layer: layer.day or date.min):
            other = self._layers[layer.quantity].setdefault(layer.day, layer)
            if other.path != layer.path:
                cause = f"it gives the {layer.quantity} for the same time as {other.path}"
                raise InputError(layer.path, cause, "Keep only one of them, or correct their dates")
        for quantity, known in self._layers.items():
            if not known:
                cause = f"the land files give no {quantity}"
                raise InputError(min(paths), cause, "Give both land_cover and lai")
        if len(self._layers[COVER]) > 1:  # a map of a stated year comes before one of none
            self._layers[COVER].pop(None, None)
        self._placed: list[tuple[Layer, Footprint]] = []
        self._cover, self._leaves = cache(self._read_cover), cache(self._read_leaves)

    def on(self, day: date) -> tuple[Land, list[Path], list[str]]:
        """Return a day's maps, the files read, and notes."""
        [cover], notes = nearest(self._layers[COVER], day), list[str]()
        weights = self._leaf_layers(day, notes)
        shares = self._cover(cover)
        # A gap in one composite is filled from the other, and only then counts as bare.
        held = {layer: self._leaves(layer) for layer in weights}
        known = blend(weights, {layer: maps[1] for layer, maps in held.items()})
        most = np.max([maps[1] for maps in held.values()], axis=0)
        mean = blend(weights, {layer: maps[0] for layer, maps in held.items()})
        land = Land.of(shares, mean * most / known.clip(min=1e-9))

        if not land.shares.any():
            notes.append(f"{cover.path.name} has no land in the domain, so nothing grows there.")
        elif (bare := self._share(most * (mean > 0) * ~land.shares.any(axis=0))) > _SLIGHT:
            notes.append(f"{percent(bare)} of the domain has leaves but no land cover, or flux.")
        if (gaps := self._share((land.cover - most).clip(min=0))) > _SLIGHT:
            notes.append(f"{percent(gaps)} of the domain has plants but no leaf area, or isoprene.")
        return land, sorted({layer.path for layer in (cover, *weights)}), notes

    def _leaf_layers(self, day: date, notes: list[str]) -> dict[Layer, float]:
        """Prefer the maps of the day's own time, then the months of any year, then another time."""
        layers = self._layers[LEAVES]
        dated: dict[date | None, Layer] = {d: layers[d] for d in layers if d and d.year != UNDATED}
        usual: dict[date | None, Layer] = {
            in_year(stamp, year): layer
            for year in range(day.year - 1, day.year + 2)
            for stamp, layer in layers.items()
            if stamp and stamp.year == UNDATED
        }
        if not (dated or usual):
            notes.append("The leaf area is one map with no date, and so has no seasons.")
            return {layers[None]: 1.0}
        caveats: list[str] = []
        weights = around(dated or usual, day, caveats, LEAVES)
        if caveats and usual:
            return around(usual, day, notes, LEAVES)
        notes += caveats
        return weights

    def _under(self, layer: Layer) -> Footprint:
        for other, under in self._placed:
            if is_same(layer.place, other.place):
                return under
        self._placed.append((layer, footprint(layer.path, layer.place, self._grid)))
        return self._placed[-1][1]

    def _read_cover(self, layer: Layer) -> dict[str, Floats]:
        under = self._under(layer)
        return {name: under.mean(one[None])[0] for name, one in read_cover(layer, under).items()}

    def _read_leaves(self, layer: Layer) -> Floats:
        """Return each cell's mean with gaps as zero, and the share of it that is no gap."""
        values = read_leaves(layer, under := self._under(layer))
        return under.mean(np.array([np.nan_to_num(values), np.isfinite(values)]))

    def _share(self, values: Floats) -> float:
        return float(np.average(values, weights=self._grid.area))
