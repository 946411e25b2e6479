"""Made-up granules of NO2, HCHO and CO in the layouts of TROPOMI's operational products."""

from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.observations.columns import Operator
from fluxwatch.adapters.pixels import air_column
from fluxwatch.adapters.tropomi.names import PRODUCTS
from fluxwatch.adapters.tropomi.retrievals import (
    CO_LAYER_DEPTH,
    CO_PRIOR,
    HCHO_TROPOPAUSE,
    RETRIEVALS,
    TROPOPAUSE,
    Profiles,
    Version,
    edges_between,
    usual_co,
)
from fluxwatch.config.roles import Role
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.units import PPB
from fluxwatch.synthetic.formats.swath import (
    INPUTS,
    PROFILE,
    RESULTS,
    SCALE_HEIGHT,
    Swath,
    altitude,
    identifier,
    new_granule,
    write,
)
from fluxwatch.synthetic.formats.unused import declare_unused

PROCESSOR = 2, 6, 0
ALBEDO = 0.05

# 34 layers like TM5's: 60 m deep at the ground, and ever less tied to it further up.
_ETA = np.cos(np.linspace(0.06, 1, 35) * np.pi / 2) ** 3
_ETA = np.append(_ETA[:-1] / _ETA[0], 0)
_B = _ETA * np.clip((_ETA - 0.07) / 0.93, 0, 1) ** 0.5
_A = 101_325 * (_ETA - _B)  # Pa
_MIDDLE_A, _MIDDLE_B = (_A[1:] + _A[:-1]) / 2, (_B[1:] + _B[:-1]) / 2
_LAST = 21  # the troposphere's last layer, which ends near 135 hPa
_CO_BOTTOMS = CO_LAYER_DEPTH * np.arange(50)  # m above the ground
_TOTAL_AIR_MASS, _TROPOSPHERIC_AIR_MASS = 2.4, 1.2
_CO_DESTRIPED = 2, 1, 0
_STRIPE = 0.02  # of the column, before it is destriped


def stated_operator(
    role: Role,
    surface_pressure: Floats | float,
    albedo: Floats | float = ALBEDO,
    processor: Version = PROCESSOR,
) -> Operator:
    """Return the operator of the pixels that ``write_column_orbit`` writes from these arguments.

    Its arrays have the shape of the pressure (Pa) and the albedo, and then the layer. What it
    gives, times ``air_column(surface_pressure)``, is the column in mol m-2.
    """
    return _profiles(role, surface_pressure, albedo, processor).operator()


def write_column_orbit(
    folder: Path,
    role: Role,
    *,
    orbit: int,
    times: Times,
    lon: Floats,
    lat: Floats,
    corner_lon: Floats,
    corner_lat: Floats,
    column: Floats,
    precision: Floats | float,
    qa: Floats | float,
    surface_pressure: Floats | float,
    albedo: Floats | float = ALBEDO,
    stream: str = "OFFL",
    processor: Version = PROCESSOR,
) -> Path:
    """Write one granule under its proper name, and return its path.

    ``times`` is ``[scanline]``. The rest broadcast to ``[scanline, pixel]``, with a last axis of 4
    for corners. ``column`` and ``precision`` are in mol m-2 and ``surface_pressure`` in Pa; ``qa``
    runs from 0 to 1. A pixel whose ``column`` is NaN has no retrieval.
    """
    name, retrieval = identifier(orbit, times, stream, processor, PRODUCTS[role]), RETRIEVALS[role]
    swath = Swath(times, lon, lat, corner_lon, corner_lat)
    profiles = _profiles(role, surface_pressure, albedo, processor)
    retrieved, ground = np.where(np.isnan(column), np.nan, 1.0), profiles.edges[..., 0]
    with new_granule(folder, name, swath, retrieved * qa, profiles.kernel.shape[-1]) as dataset:
        product, results, inputs = map(dataset.createGroup, ("PRODUCT", RESULTS, INPUTS))
        if role == "tropomi_co" and processor >= _CO_DESTRIPED:
            write(product, retrieval.corrected, column, "mol m-2")
            column = column * (1 + _STRIPE * (-1) ** np.arange(lon.shape[1]))
        write(product, retrieval.column, column, "mol m-2")
        write(product, retrieval.precision, retrieved * precision, "mol m-2")
        write(results if role == "tropomi_co" else inputs, retrieval.albedo, albedo, "1")
        write(inputs, "surface_pressure", ground, "Pa")
        write(inputs, "surface_altitude", altitude(ground), "m")
        _WRITERS[role](dataset, profiles, processor)
        declare_unused(dataset, role)
    return folder / f"{name}.nc"


def _profiles(
    role: Role, pressure: Floats | float, albedo: Floats | float, processor: Version
) -> Profiles:
    ground, brightness = (one[..., None] for one in np.broadcast_arrays(1.0 * pressure, albedo))
    if role == "tropomi_co":
        edges = ground * np.append(np.exp(-_CO_BOTTOMS / SCALE_HEIGHT), 0)
        prior = usual_co(edges)
        kernel = _scaled(1.1 - 0.25 * np.exp(-_CO_BOTTOMS / 2500), edges, prior)
        return Profiles(edges, kernel, prior, repeats_prior=processor >= CO_PRIOR)

    middles = _MIDDLE_A + _MIDDLE_B * ground
    height, is_low = SCALE_HEIGHT * np.log(ground / middles), np.arange(len(_MIDDLE_A)) <= _LAST
    # Air scatters ultraviolet light back before it reaches a dark ground, and blue light less so.
    darkest, depth = (0.25, 3500) if role == "tropomi_no2" else (0.12, 5000)
    sight = 1 - np.maximum(1 - darkest - 2 * brightness, 0) * np.exp(-height / depth)
    if role == "tropomi_no2":
        edges, shape = _A + _B * ground, np.exp(-height / 1000) + 0.02
        return Profiles(edges, _scaled(sight * is_low, edges, shape * is_low), 0 * shape)
    edges = edges_between(middles, ground[..., 0])
    prior = PPB * (1.5 * np.exp(-height / 2000) + 0.03)
    is_seen = is_low | (processor < HCHO_TROPOPAUSE)
    return Profiles(edges, _scaled(sight, edges, prior * is_low) * is_seen, prior * is_seen)


def _scaled(sight: Floats, edges: Floats, assumed: Floats) -> Floats:
    """Scale a kernel as a retrieval does: a profile of the assumed shape is seen in full."""
    amount = np.diff(edges) * assumed
    return np.asarray(sight * (amount.sum(axis=-1) / (sight * amount).sum(axis=-1))[..., None])


def _write_no2(dataset: netCDF4.Dataset, profiles: Profiles, _: Version) -> None:
    product = dataset["PRODUCT"]
    product.createDimension("vertices", 2)
    for term, edges, unit in ("a", _A, "Pa"), ("b", _B, "1"):
        pairs = np.column_stack([edges[:-1], edges[1:]])
        write(product, f"tm5_constant_{term}", pairs, unit, ("layer", "vertices"))
    whole = _with_stratosphere(profiles.kernel) * (_TROPOSPHERIC_AIR_MASS / _TOTAL_AIR_MASS)
    write(product, "averaging_kernel", whole, "1", PROFILE)
    write(product, "air_mass_factor_total", _TOTAL_AIR_MASS, "1")
    write(product, "air_mass_factor_troposphere", _TROPOSPHERIC_AIR_MASS, "1")
    write(product, TROPOPAUSE, _LAST, "1", kind="i4")


def _write_hcho(dataset: netCDF4.Dataset, profiles: Profiles, processor: Version) -> None:
    results, inputs, kernel = dataset[RESULTS], dataset[INPUTS], profiles.kernel
    write(inputs, "tm5_constant_a", _MIDDLE_A, "Pa", ("time", "layer"))
    write(inputs, "tm5_constant_b", _MIDDLE_B, "1", ("time", "layer"))
    if processor >= HCHO_TROPOPAUSE:
        write(inputs, TROPOPAUSE, _LAST, "1", kind="i4")
        kernel = _with_stratosphere(kernel)
    write(results, "averaging_kernel", kernel, "1", PROFILE)
    write(results, "formaldehyde_profile_apriori", profiles.prior, "1", PROFILE)


def _write_co(dataset: netCDF4.Dataset, profiles: Profiles, processor: Version) -> None:
    results, top_first = dataset[RESULTS], profiles.kernel[..., ::-1]
    write(dataset["PRODUCT"], "layer", _CO_BOTTOMS[::-1] + CO_LAYER_DEPTH / 2, "m", ("layer",))
    write(results, "pressure_levels", profiles.edges[..., -2::-1], "Pa", PROFILE)
    if processor < CO_PRIOR:
        write(results, "column_averaging_kernel", CO_LAYER_DEPTH * top_first, "m", PROFILE)
        return
    write(results, "column_averaging_kernel", top_first, "1", PROFILE)
    prior = profiles.prior * air_column(-np.diff(profiles.edges))
    write(dataset[INPUTS], "carbonmonoxide_profile_apriori", prior[..., ::-1], "mol m-2", PROFILE)


def _with_stratosphere(kernel: Floats) -> Floats:
    """Carry a kernel on above the tropopause, where it is for the reader to clear it."""
    return kernel[..., np.minimum(np.arange(kernel.shape[-1]), _LAST)]


_WRITERS = {"tropomi_no2": _write_no2, "tropomi_hcho": _write_hcho, "tropomi_co": _write_co}
