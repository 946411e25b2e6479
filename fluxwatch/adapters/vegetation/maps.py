"""A set of vegetation files, and the maps that it gives for any day on the model's grid."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import numpy as np

from fluxwatch.adapters.vegetation.layers import FRACTION, INDICES, Layer, read_layer, scan
from fluxwatch.adapters.vegetation.placing import footprint, is_same, percent
from fluxwatch.adapters.vegetation.stamps import around, blend, nearest
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.errors import InputError
from fluxwatch.transport.biosphere import Vegetation

_ENDS = "_min", "_max"
_MOST_OF_A_YEAR = 300  # days


class VegetationMaps:
    """The fractions of the classes, and their indices EVI and LSWI through time."""

    def __init__(self, paths: Sequence[Path], grid: Grid) -> None:
        layers = [layer for path in sorted(set(paths)) for layer in scan(path)]
        self._layers: dict[str, dict[date | None, Layer]] = {}
        for layer in sorted(layers, key=lambda layer: layer.day or date.min):
            self._add(layer, layers[0])
        for quantity in (FRACTION, *INDICES):
            if quantity not in self._layers:
                cause = f"the vegetation files give no {quantity}"
                raise InputError(min(paths), cause, "Give vegetation_fraction, evi and lswi")
        for index in INDICES:
            lacking = [index + end for end in _ENDS if index + end not in self._layers]
            if lacking and len(self._layers[index]) == 1:
                [layer] = self._layers[index].values()
                cause = f"it gives {index} at one time only, which does not show the year's range"
                raise InputError(layer.path, cause, f"Add {' and '.join(lacking)}, or more times")
        self._area = grid.area
        self._under = footprint(layers[0].path, layers[0].place, grid)
        self._held: dict[Layer, Floats] = {}
        self._ranges: dict[str, tuple[Floats, Floats]] = {}

    def on(self, day: date) -> tuple[Vegetation, list[Path], list[str]]:
        """Return a day's maps, the files read, and notes."""
        notes: list[str] = []
        shares = {
            quantity: around(layers, day, notes, "vegetation")
            if quantity in INDICES
            else nearest(layers, day)
            for quantity, layers in self._layers.items()
        }
        used = [layer for of_one in shares.values() for layer in of_one]
        self._held = {
            layer: self._held[layer] if layer in self._held else read_layer(layer, self._under)
            for layer in used
        }
        cells = {quantity: blend(of_one, self._held) for quantity, of_one in shares.items()}
        for index in INDICES:
            if not cells.keys() >= {index + end for end in _ENDS}:
                ends = zip(_ENDS, self._range(index, notes), strict=True)
                cells = {index + end: values for end, values in ends} | cells
                used += self._layers[index].values()

        cover = cells.pop(FRACTION)
        if unknown := self._share(np.isnan(np.fmax.reduce(cover, keepdims=True)) * 1.0):
            notes.append(
                f"{percent(unknown)} of the domain has no fractions, and so no vegetation."
            )
        cover = np.nan_to_num(cover)
        if gaps := self._share(cover * np.isnan(list(cells.values())).any(axis=0)):
            notes.append(
                f"{percent(gaps / self._share(cover))} of the vegetation lacks EVI or LSWI, and "
                "took its class's mean in the cell or else the domain, or zero if there is none."
            )
        indices = {quantity: self._by_class(values, cover) for quantity, values in cells.items()}
        vegetation = Vegetation(fraction=self._under.mean(cover), **indices)
        return vegetation, sorted({layer.path for layer in used}), list(dict.fromkeys(notes))

    def _add(self, layer: Layer, first: Layer) -> None:
        if not is_same(layer.place, first.place):
            cause = f"{layer.variable!r} is not on the grid of {first.variable!r} in {first.path}"
            raise InputError(layer.path, cause, "Put all vegetation maps on one grid")
        known = self._layers.setdefault(layer.quantity, {})
        if other := known.get(layer.day) or known.get(None):
            when = other.day or "any day"
            cause = f"it gives {layer.variable!r} for {when}, and so does {other.path}"
            raise InputError(layer.path, cause, "Keep only one of them, or correct their dates")
        known[layer.day] = layer

    def _range(self, index: str, notes: list[str]) -> tuple[Floats, Floats]:
        """Return the least and the greatest value of an index at any of the files' times."""
        if index not in self._ranges:
            maps = (read_layer(layer, self._under) for layer in self._layers[index].values())
            low = high = next(maps)
            for values in maps:
                low, high = np.fmin(low, values), np.fmax(high, values)
            self._ranges[index] = low, high
        first, *_, last = filter(None, self._layers[index])
        if (last - first).days < _MOST_OF_A_YEAR:
            notes.append(f"The vegetation's yearly range rests on {first} to {last} alone.")
        return self._ranges[index]

    def _by_class(self, values: Floats, cover: Floats) -> Floats:
        """Return an index ``[class, y, x]``, as the mean over the ground that each class covers."""
        weights = cover * np.isfinite(values)
        total, weight = self._under.mean(np.nan_to_num(values) * weights), self._under.mean(weights)
        whole, whole_weight = ((part * self._area).sum((1, 2)) for part in (total, weight))
        means = np.broadcast_to((whole / whole_weight.clip(min=1e-30))[:, None, None], total.shape)
        return np.asarray(np.divide(total, weight, out=means.copy(), where=weight > 0))

    def _share(self, cover: Floats) -> float:
        """Return the share of the domain that fractions ``[class, cell]`` add up to."""
        return float(np.average(self._under.mean(cover).sum(axis=0), weights=self._area))
