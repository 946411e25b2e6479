"""Boundary fields of the chemistry's species, whichever model made them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters import cams, geoschem, lumping, waccm
from fluxwatch.adapters.netcdf import attribute, damage_named
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.adapters.zips import open_datasets
from fluxwatch.core.arrays import Times
from fluxwatch.core.fields import BoundaryFields, Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.units import O3, PPB, Species
from fluxwatch.errors import InputError
from fluxwatch.transport.mesh import STANDARD_PRESSURE

_MODELS = (waccm, lumping.WACCM), (cams, lumping.CAMS), (geoschem, lumping.GEOS_CHEM)
# The median in ppb below _TROPOSPHERE. Smoke stays inside these; a unit that is wrong does not.
_AMBIENT, _ANY_OTHER = {"O3": (1, 300), "CO": (15, 20_000)}, (0, 300)
_TROPOSPHERE = 30_000.0  # Pa
_ROUNDING = -1 * PPB  # packing to 16 bits leaves values a little below zero; beyond this is fill


@dataclass(frozen=True)
class Mixture:
    """The species that a file holds, in mol/mol and not yet read."""

    path: Path
    species: dict[str, BoundaryFields]
    absent: dict[str, list[str]]  # by species that is held, those of its gases that are not

    def read(self, name: str, index: int) -> Field:
        """Read a species at one of its times, and refuse what cannot be air."""
        with damage_named(self.path):  # or the file that was opened last would get the blame
            field = self.species[name].read(index)
        require_finite(self.path, name, field)
        is_low = np.ravel(field.pressure + STANDARD_PRESSURE * field.sigma) > _TROPOSPHERE
        if not is_low.any():
            raise InputError(self.path, "it has no level below 300 hPa", "Add the lower levels")
        median = float(np.median(field.values[is_low])) / PPB
        low, high = _AMBIENT.get(name, _ANY_OTHER)
        if not low <= median <= high:
            cause = (
                f"its median {name} is {median:.6g} ppb, while the troposphere has {low} to {high}"
            )
            raise InputError(self.path, cause, "Check its unit, and that it holds ambient air")
        return field


def require_finite(path: Path, name: str, field: Field) -> None:
    """Refuse a field with gaps."""
    if bad := np.count_nonzero(~np.isfinite(field.values)):
        cause = f"{bad} values of {name} are missing or not finite"
        raise InputError(path, cause, "Replace the file, or leave it out")


def mixture_in(
    path: Path, datasets: Sequence[netCDF4.Dataset], around: Grid | None = None
) -> Mixture | None:
    """List the species of an open file, or return None if it has none."""
    for dataset in datasets:
        for model, table in _MODELS:
            gases = {name: _gas(name) for names in table.values() for name in names}
            held = [name for name, gas in gases.items() if model.gas_in(dataset, gas) is not None]
            if not held:
                continue
            for name in sorted(gases.keys() & dataset.variables.keys() - set(held)):
                unit, axes = attribute(dataset[name], "units"), dataset[name].dimensions
                cause = f"{name!r} is in {unit!r} on the axes {axes}, unlike the file's other gases"
                raise InputError(path, cause, "Correct or remove that variable")
            parts = {name: model.fields(path, dataset, gases[name], around) for name in held}
            return _lumped(path, table, parts)
    return None


@contextmanager
def open_mixture(path: Path, around: Grid | None = None) -> Iterator[Mixture]:
    """List a file's species, whole or around a domain. They can be read until the block ends."""
    with open_datasets(path) as datasets:
        if (mixture := mixture_in(path, datasets, around)) is None:
            cause = "it holds none of the chemistry's species on levels"
            advice = (
                "Use a file as WACCM, CAM-chem, GEOS-Chem or the Atmosphere Data Store wrote it"
            )
            raise InputError(path, cause, advice)
        yield mixture


def mixture_times(path: Path) -> Times:
    """Return the times of a file's fields, in its own order, without reading them."""
    with open_mixture(path) as mixture:
        return next(iter(mixture.species.values())).times


def trim_mixture(raw: Path, target: Path, grid: Grid, *, names: Sequence[str]) -> None:
    """Keep those of some gases that a download has, if they are air: half a file may hold zeros."""
    with open_datasets(raw) as datasets:
        held = [name for name in names if any(name in one.variables for one in datasets)]
    trim_maps(raw, target, grid, names=held or names)
    with open_mixture(target) as mixture:
        for name, fields in mixture.species.items():
            for index in range(fields.times.size):
                mixture.read(name, index)


def _gas(name: str) -> Species:
    """Describe a model's variable. Only CAMS, which gives mass ratios, needs the molar mass."""
    molar_mass = lumping.CAMS_GASES[name].molar_mass if name in lumping.CAMS_GASES else np.nan
    return replace(O3, name=name, long_name=name, molar_mass=molar_mass)


def _lumped(
    path: Path, table: Mapping[str, Sequence[str]], parts: Mapping[str, BoundaryFields]
) -> Mixture:
    species, absent = {}, {}
    for name, names in table.items():
        if held := [parts[one] for one in names if one in parts]:
            species[name] = replace(held[0], read=partial(_sum, held))
            absent[name] = [one for one in names if one not in parts]
    return Mixture(path, species, absent)


def _sum(parts: Sequence[BoundaryFields], index: int) -> Field:
    fields = [part.read(index) for part in parts]
    values = np.stack([field.values for field in fields])
    values = np.where((values > _ROUNDING) & (values < 1), values.clip(0), np.nan)
    return replace(fields[0], values=values.sum(axis=0))
