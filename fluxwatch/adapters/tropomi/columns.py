"""Columns of NO2, HCHO and CO, each as a share of its pixel's whole column of air."""

from collections import Counter
from pathlib import Path

import numpy as np

from fluxwatch.adapters.netcdf import open_netcdf
from fluxwatch.adapters.observations.columns import Operator
from fluxwatch.adapters.pixels import (
    MOLECULES_PER_CM2,
    air_column,
    at_pixels,
    inside,
    summarise_columns,
)
from fluxwatch.adapters.readings import screen
from fluxwatch.adapters.summary import Summary
from fluxwatch.adapters.tropomi.filters import bad_kernel, quality_faults, retrieval_faults
from fluxwatch.adapters.tropomi.granule import ALL_VARIABLES, Granule, open_granule, rows_around
from fluxwatch.adapters.tropomi.names import PRODUCTS, formula, identify
from fluxwatch.adapters.tropomi.retrievals import RETRIEVALS, Retrieval
from fluxwatch.config.columns import HchoSettings, TropomiColumnSettings
from fluxwatch.config.observations import ObservationSettings
from fluxwatch.config.roles import Role
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.errors import InputError

UNIT = "mol m-2"

_LEAST = -0.001  # mol m-2; negative columns above this are noise, and averages need them
_MAX_KERNEL = 100.0  # the troposphere's can be tens above a cloud
_USUAL_ALBEDO = 0.2
# HCHO is 25 % high below the first column and 30 % low above the second (Vigouroux et al. 2020).
_HCHO_COLUMNS = 2.5e15 * MOLECULES_PER_CM2, 8e15 * MOLECULES_PER_CM2
_HCHO_FACTORS = 1 / 1.25, 1 / 0.7
_HCHO_BOX = 0.5  # degrees; about a hundred pixels


def read_columns(
    path: Path, role: Role, settings: TropomiColumnSettings, domain: Grid | None = None
) -> Reading:
    """Read one observation from each good pixel, and count every other under its first fault."""
    name, retrieval = identify(path, role), RETRIEVALS[role]
    rejected: Counter[str] = Counter()
    with open_granule(path) as granule:
        if retrieval.kernel not in granule.variables:
            raise InputError(path, _no_kernel(retrieval), ALL_VARIABLES)
        keep, pixels = _good_scenes(granule, retrieval, settings, domain, rejected)
        if not keep.any():
            return Reading(Observations.none(), rejected)
        with np.errstate(divide="ignore", invalid="ignore"):  # such pixels are counted below
            profiles = retrieval.profiles(granule, keep, name.processor)
            operator = profiles.operator()
        pixels |= granule.corners(keep, pixels["lon"])
        pixels["precision"] = granule.pick(retrieval.precision, keep)
        pixels["albedo"] = _albedo(granule, retrieval, keep)
        time = granule.pixel_times(keep)

    of_profiles = {
        "bad_kernel": bad_kernel(profiles.kernel, _MAX_KERNEL),
        "bad_prior": ~np.isfinite(profiles.prior.sum(axis=1)),
    }
    faults = retrieval_faults(pixels | {"edges": profiles.edges}, time, of_profiles)
    if not (sound := screen(np.ones(time.size, dtype=bool), faults, rejected)).any():
        return Reading(Observations.none(), rejected)
    pixels, time = {key: values[sound] for key, values in pixels.items()}, time[sound]
    operator = _with_weight(operator, sound)
    scale = 1 / air_column(operator.layer_edges[:, 0])
    if isinstance(settings, HchoSettings) and settings.correct_bias:
        scale *= _hcho_correction(pixels)
    pixels |= {"value": scale * pixels["value"], "error": scale * pixels["precision"]}
    site = np.full(time.size, f"{name.orbit:05d}")
    return Reading(at_pixels(role, site, pixels, time, operator), rejected)


def summarise(path: Path) -> Summary | None:
    """Say what the default filters keep of a granule; return None if it is none, or of methane."""
    try:
        name = identify(path)
    except InputError:
        return None
    if (role := name.role) is None:
        cause = f"it is TROPOMI's {formula(name.product)} product, which is not read"
        raise InputError(path, cause, f"Give those of {', '.join(map(formula, PRODUCTS.values()))}")
    if role not in RETRIEVALS:
        return None
    title, retrieval = f"TROPOMI {formula(name.product)}", RETRIEVALS[role]
    settings = getattr(ObservationSettings(), role)
    with open_netcdf(path) as dataset:
        granule = Granule(path, dataset)
        if not granule.variables:
            return Summary(
                title, 0, {}, None, UNIT, name.details | {"unusable": "it holds no data"}
            )
        if retrieval.kernel not in granule.variables:
            rejected: Counter[str] = Counter()
            columns = _good_scenes(granule, retrieval, settings, None, rejected)[1]["value"]
            mean = float(columns.mean()) if columns.size else None
            details = name.details | {"unusable": _no_kernel(retrieval)}
            return Summary(title, columns.size, dict(rejected), mean, UNIT, details)
    return summarise_columns(title, read_columns(path, role, settings), name.details, UNIT)


def _no_kernel(retrieval: Retrieval) -> str:
    return f"it has no {retrieval.kernel}, without which no model can be compared with it"


def _good_scenes(
    granule: Granule,
    retrieval: Retrieval,
    settings: TropomiColumnSettings,
    domain: Grid | None,
    rejected: Counter[str],
) -> tuple[Bools, dict[str, Floats]]:
    """Return which pixels pass the filters, and their positions and columns in mol m-2."""
    if (unit := granule.unit(retrieval.column)) != UNIT:
        cause = f"its {retrieval.column} is in {unit!r}, not in {UNIT}"
        raise InputError(granule.path, cause, "Give the granule as it was published")
    lon, lat = granule.read("longitude"), granule.read("latitude")
    keep = np.ones(lat.shape, dtype=bool)
    if domain is not None:
        keep = screen(keep, {"outside_domain": ~inside(domain, lon, lat)}, rejected)
    if not keep.any():
        return keep, {"value": np.empty(0)}

    rows = rows_around(keep)
    column = granule.read(retrieval.column, rows)
    if retrieval.corrected in granule.variables:
        corrected = granule.read(retrieval.corrected, rows)
        column = np.where(np.isnan(corrected), column, corrected)
    scene = {"lon": lon[rows], "lat": lat[rows], "value": column}
    faults = quality_faults(granule, rows, scene, settings.min_qa)
    faults["implausible_value"] = (column < _LEAST) | (column > retrieval.most)
    keep[rows] = screen(keep[rows], faults, rejected)
    return keep, {name: values[keep[rows]] for name, values in scene.items()}


def _albedo(granule: Granule, retrieval: Retrieval, pixels: Bools) -> Floats:
    if retrieval.albedo not in granule.variables:
        return np.full(np.count_nonzero(pixels), _USUAL_ALBEDO)
    return np.nan_to_num(granule.pick(retrieval.albedo, pixels), nan=_USUAL_ALBEDO)


def _with_weight(operator: Operator, pixels: Bools) -> Operator:
    """Keep some pixels, and the layers up to the last that has weight in any of them."""
    edges, weights, prior, offset = operator
    layers = np.flatnonzero((weights != 0)[pixels].any(axis=0))[-1] + 1
    return Operator(
        edges[pixels, : layers + 1],
        weights[pixels, :layers],
        prior[pixels, :layers],
        offset[pixels],
    )


def _hcho_correction(pixels: dict[str, Floats]) -> Floats:
    """Return each pixel's factor, which the mean column of its box decides.

    One pixel's noise spans both thresholds. Its own column would raise the high draws and shrink
    the low ones, and so put HCHO into clean air.
    """
    place = np.floor(pixels["lon"] / _HCHO_BOX) + 1j * np.floor(pixels["lat"] / _HCHO_BOX)
    _, box = np.unique(place, return_inverse=True)
    mean = np.bincount(box, pixels["value"]) / np.bincount(box)
    return np.asarray(np.interp(mean, _HCHO_COLUMNS, _HCHO_FACTORS)[box])
