"""Boundary fields, whichever model made them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from fluxwatch.adapters import cams, geoschem
from fluxwatch.adapters.gases import of_gases
from fluxwatch.adapters.mixture import mixture_in, require_finite
from fluxwatch.adapters.netcdf import is_netcdf
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.zips import is_zip, open_datasets
from fluxwatch.core.arrays import Times
from fluxwatch.core.fields import BoundaryFields, Field
from fluxwatch.core.units import CH4, CO2, Species, mole_fraction_scale
from fluxwatch.errors import InputError

_MODELS = geoschem, cams
_BACKGROUND = {CH4: (1_000, 3_500), CO2: (300, 600)}  # the surface median, in the gas's usual unit


class NotBoundaryError(InputError):
    """A file is of no model that these readers know."""


@contextmanager
def open_boundary(path: Path, species: Species) -> Iterator[BoundaryFields]:
    """List a file's fields, which can be read until the block ends."""
    with open_datasets(path) as datasets:
        listed = (model.fields(path, one, species) for one in datasets for model in _MODELS)
        if (found := next(filter(None, listed), None)) is None:
            raise NotBoundaryError(
                path,
                f"it holds no GEOS-Chem concentrations, nor CAMS {species.name.upper()} on levels",
                "Use a file as GEOS-Chem or the Atmosphere Data Store wrote it",
            )
        yield found


def boundary_times(path: Path, species: Species) -> Times:
    """Return the times of a file's fields, in its own order, without reading them."""
    with open_boundary(path, species) as fields:
        return fields.times


def climatology_in(path: Path, species: Species) -> str:
    """Say how a file was made from other years; the text is empty if it is of its own day."""
    with open_boundary(path, species) as fields:
        return fields.climatology


def read_boundary(path: Path, species: Species, index: int) -> Field:
    """Read the mole fractions ``[level, y, x]`` at one of the file's ``boundary_times``."""
    with open_boundary(path, species) as fields:
        field = fields.read(index)

    require_finite(path, species.name.upper(), field)
    median = float(np.median(field.values[0])) / species.scale
    low, high = _BACKGROUND[species]
    if not low <= median <= high:
        cause = (
            f"its median at the surface is {median:.6g} {species.unit}, while "
            f"background air has {low} to {high}"
        )
        raise InputError(path, cause, "Check its unit, and that it holds ambient air")
    return field


def summarise(path: Path) -> Summary | None:
    """Describe each gas in a file, or return None if it is not of these formats."""
    if not (is_netcdf(path) or is_zip(path)):
        return None
    with open_datasets(path) as datasets:
        held = [
            species
            for species in _BACKGROUND
            if any(model.gas_in(one, species) is not None for one in datasets for model in _MODELS)
        ]
        mixture = mixture_in(path, datasets)
        reactive = {
            name: _describe(fields, name, "ppb")
            for name, fields in (mixture.species.items() if mixture else ())
        }
    summaries = {}
    try:
        # A model's file of no known gas is refused on opening.
        for species in held if held or reactive else [CH4]:
            with open_boundary(path, species) as fields:
                summaries[species.name] = _describe(fields, species.name, species.unit)
    except NotBoundaryError:
        return None
    return of_gases(summaries | reactive, "surface_mean")


def _describe(fields: BoundaryFields, name: str, unit: str) -> Summary:
    kept, missing, total, surface_total, surface_area = 0, 0, 0.0, 0.0, 0.0
    for field in map(fields.read, range(fields.times.size)):
        values, finite = field.values / mole_fraction_scale(unit), np.isfinite(field.values)
        kept, missing = kept + int(finite.sum()), missing + int((~finite).sum())
        total += float(values[finite].sum(dtype=np.float64))
        surface_total += float((values[0] * field.grid.area)[finite[0]].sum())
        surface_area += float(field.grid.area[finite[0]].sum())
    details = {
        "kind": fields.kind,
        "species": name,
        "surface_mean": surface_total / surface_area if surface_area else None,
        "times": np.datetime_as_string(fields.times, "s").tolist(),
        "levels": len(field.values),
    }
    rejected = {"missing_value": missing} if missing else {}
    return Summary(fields.product, kept, rejected, total / kept if kept else None, unit, details)
