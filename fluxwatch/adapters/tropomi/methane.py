"""Methane columns from the operational product and from the blended TROPOMI+GOSAT one."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fluxwatch.adapters.netcdf import open_netcdf
from fluxwatch.adapters.observations.columns import Operator
from fluxwatch.adapters.pixels import at_pixels, inside
from fluxwatch.adapters.readings import screen, summarise_reading
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.tropomi.filters import profile_faults, retrieval_faults, scene_faults
from fluxwatch.adapters.tropomi.granule import (
    BLENDED_VALUE,
    COMMON_VARIABLES,
    Granule,
    open_granule,
    rows_around,
)
from fluxwatch.adapters.tropomi.names import identify
from fluxwatch.adapters.tropomi.stripes import MARGIN, stripe_offsets
from fluxwatch.config import TropomiSettings
from fluxwatch.config.roles import Role
from fluxwatch.core.arrays import Bools, Floats, Times
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.units import CH4, PPB
from fluxwatch.errors import InputError

DATASET: Role = "tropomi_ch4"
#: All that is read of either product, and so all that a download keeps.
VARIABLES = (
    *COMMON_VARIABLES,
    *("time_utc", "chi_square_SWIR"),
    *("methane_mixing_ratio_bias_corrected", BLENDED_VALUE, "methane_mixing_ratio_precision"),
    *("column_averaging_kernel", "methane_profile_apriori", "dry_air_subcolumns"),
    *("surface_pressure", "pressure_interval", "surface_altitude", "surface_classification"),
    *("surface_albedo_SWIR", "surface_albedo_NIR", "aerosol_optical_thickness_SWIR"),
)


class ColumnOperator(NamedTuple):
    """A retrieval sees ``offset + sum(weights * profile)`` of a profile of mole fractions."""

    weights: Floats  # [..., layer]
    offset: Floats  # mol mol-1
    prior_profile: Floats  # [..., layer], mol mol-1


def column_operator(kernel: Floats, prior_columns: Floats, air_columns: Floats) -> ColumnOperator:
    """Rearrange ``sum(prior + kernel * (profile * air - prior)) / sum(air)``.

    All are ``[..., layer]`` from the ground up; the sub-columns of methane and of dry air are in
    mol m-2.
    """
    air = air_columns.sum(axis=-1, keepdims=True)
    return ColumnOperator(
        weights=kernel * air_columns / air,
        offset=((1 - kernel) * prior_columns / air).sum(axis=-1),
        prior_profile=prior_columns / air_columns,
    )


def read_methane(path: Path, settings: TropomiSettings, domain: Grid | None = None) -> Reading:
    """Read one observation from each good pixel, and count every other under its first fault."""
    name = identify(path, DATASET)
    with open_granule(path) as granule:
        return _read(granule, settings, domain, site=f"{name.orbit:05d}")


def summarise(path: Path) -> Summary | None:
    """Say what the default filters keep of a granule; return None if it is none of methane."""
    details: dict[str, object] = {}
    try:
        name = identify(path)
    except InputError:
        # The blended product has no attribute that could stand in for a lost name.
        if not _holds_blended_values(path):
            return None
    else:
        if name.role != DATASET:
            return None
        details = name.details
    with open_netcdf(path) as dataset:
        granule = Granule(path, dataset)
        reading = Reading(Observations.none())
        if granule.variables:
            reading = _read(granule, TropomiSettings(destripe=False), domain=None, site="")
    format_name = "TROPOMI CH4" if granule.is_swath else "TROPOMI CH4 blended"
    return summarise_reading(format_name, reading, CH4, details)


def _holds_blended_values(path: Path) -> bool:
    try:
        with open_netcdf(path) as dataset:
            return BLENDED_VALUE in dataset.variables
    except InputError:
        return False


def _read(granule: Granule, settings: TropomiSettings, domain: Grid | None, site: str) -> Reading:
    """Narrow the pixels down in steps, reading for each step only the rows that are left."""
    lon, lat = granule.read("longitude"), granule.read("latitude")
    rejected: Counter[str] = Counter()
    keep = np.ones(lat.shape, dtype=bool)
    if domain is not None:
        keep = screen(keep, {"outside_domain": ~inside(domain, lon, lat)}, rejected)
    if not keep.any():
        return Reading(Observations.none(), rejected)

    destripe = settings.destripe and granule.is_swath
    rows = rows_around(keep, MARGIN if destripe else 0)
    value_name = "methane_mixing_ratio_bias_corrected" if granule.is_swath else BLENDED_VALUE
    scene = {
        "lon": lon[rows],
        "lat": lat[rows],
        "value": granule.read(value_name, rows) * PPB,
        "albedo": granule.read("surface_albedo_SWIR", rows),
    }
    faults = scene_faults(granule, rows, scene, settings)
    keep[rows] = screen(keep[rows], faults, rejected)
    if not keep.any():
        return Reading(Observations.none(), rejected)
    if destripe:
        unfit = np.any(list(faults.values()), axis=0)
        scene["value"] -= stripe_offsets(np.where(unfit, np.nan, scene["value"]))

    pixels = {name: values[keep[rows]] for name, values in scene.items()}
    pixels |= _retrievals(granule, keep) | granule.corners(keep, pixels["lon"])
    time = granule.pixel_times(keep)
    of_profiles = profile_faults(pixels["kernel"], pixels["prior"], pixels["air"])
    faults = retrieval_faults(pixels, time, of_profiles)
    sound = screen(np.ones(time.size, dtype=bool), faults, rejected)
    pixels = {name: values[sound] for name, values in pixels.items()}
    return Reading(_observations(pixels, time[sound], site, settings), rejected)


def _retrievals(granule: Granule, which: Bools) -> dict[str, Floats]:
    """Read the bulky variables as ``[pixel, ...]``, turning layers to run from the ground up."""
    read = partial(granule.pick, pixels=which)
    kernel = read("column_averaging_kernel")[:, ::-1]
    depths = np.outer(read("pressure_interval"), np.arange(kernel.shape[1] + 1))
    return {
        "precision": read("methane_mixing_ratio_precision") * PPB,
        "kernel": kernel,
        "prior": read("methane_profile_apriori")[:, ::-1],
        "air": read("dry_air_subcolumns")[:, ::-1],
        "edges": read("surface_pressure")[:, None] - depths,
    }


def _observations(
    pixels: dict[str, Floats], time: Times, site: str, settings: TropomiSettings
) -> Observations:
    own = column_operator(pixels["kernel"], pixels["prior"], pixels["air"])
    operator = Operator(pixels["edges"], own.weights, own.prior_profile, own.offset)
    # The stated precision covers instrument noise alone.
    error = np.maximum(settings.pixel_error_ppb * PPB, 2 * pixels["precision"])
    return at_pixels(DATASET, np.full(time.size, site), pixels | {"error": error}, time, operator)
