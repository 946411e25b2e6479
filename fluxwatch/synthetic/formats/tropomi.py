"""Made-up methane granules in the layout of TROPOMI's operational product."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import ArrayLike

from fluxwatch.core.arrays import Floats, Ints, Times
from fluxwatch.core.grid import wrap_longitude
from fluxwatch.core.units import DRY_AIR_MOLAR_MASS, GRAVITY, PPB

LAYERS = 12
TOP_PRESSURE = 10.0  # Pa
GRASSLAND = 60  # a surface class: land, with one cover over most of the pixel

_PIXEL = ("time", "scanline", "ground_pixel")
_CHUNK_SCANLINES = 512
_EPOCH = np.datetime64("2010-01-01")
# A granule's name spans the whole orbit, whose measurements start only in daylight.
_DARKNESS, _ORBIT = np.timedelta64(1295, "s"), np.timedelta64(6090, "s")
_LATENCY = np.timedelta64(40, "h")
_SEA_LEVEL_PRESSURE, _SCALE_HEIGHT = 101_325.0, 8400.0  # Pa, m
_UNCORRECTED = 0.995  # the raw retrieval over the bias-corrected one


def write_tropomi(
    folder: Path,
    *,
    orbit: int,
    times: Times,
    lon: Floats,
    lat: Floats,
    corner_lon: Floats,
    corner_lat: Floats,
    value: Floats,
    qa: Floats | float,
    albedo: Floats | float,
    surface_pressure: Floats | float,
    kernel: Floats,
    prior_profile: Floats,
    precision: Floats | float = 2 * PPB,
    surface_class: Ints | int = GRASSLAND,
    stream: str = "OFFL",
    processor: tuple[int, int, int] = (2, 6, 0),
) -> Path:
    """Write one granule under its proper name, and return its path.

    ``times`` is ``[scanline]``. The rest broadcast to ``[scanline, pixel]``, with a last axis of 4
    for corners and of 12 layers, from the ground up, for ``kernel`` and ``prior_profile``.
    ``value``, ``precision`` and ``prior_profile`` are in mol/mol and ``surface_pressure`` in Pa;
    ``qa`` runs from 0 to 1. A pixel whose ``value`` is NaN has no retrieval.
    """
    path = folder / f"{identifier(orbit, times, stream, processor)}.nc"
    retrieved = np.where(np.isnan(value), np.nan, 1.0)
    pressure = np.broadcast_to(surface_pressure, lon.shape)
    interval = (pressure - TOP_PRESSURE) / LAYERS
    air = (retrieved * interval / (GRAVITY * DRY_AIR_MOLAR_MASS))[..., None]
    corners, layers = (*_PIXEL, "corner"), (*_PIXEL, "layer")

    folder.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w") as dataset:
        dataset.setncatts(_attributes(path.stem, orbit, times, processor))
        group = dataset.createGroup("PRODUCT")
        _write_axes(group, times, lon.shape[1], processor)
        _write(group, "longitude", wrap_longitude(lon), "degrees_east", valid=(-180, 180))
        _write(group, "latitude", lat, "degrees_north", valid=(-90, 90))
        _write(group, "methane_mixing_ratio", _UNCORRECTED * value / PPB, "1e-9")
        _write(group, "methane_mixing_ratio_bias_corrected", value / PPB, "1e-9")
        _write(group, "methane_mixing_ratio_precision", retrieved * precision / PPB, "1e-9")
        percent = np.nan_to_num(np.rint(100 * retrieved * qa))
        quality = _write(group, "qa_value", percent, "1", kind="u1", valid=(0, 100))
        quality.setncatts({"scale_factor": np.float32(0.01), "add_offset": np.float32(0)})

        group = dataset.createGroup("PRODUCT/SUPPORT_DATA/GEOLOCATIONS")
        _write(group, "longitude_bounds", wrap_longitude(corner_lon), axes=corners)
        _write(group, "latitude_bounds", corner_lat, axes=corners)

        group = dataset.createGroup("PRODUCT/SUPPORT_DATA/DETAILED_RESULTS")
        top_first = retrieved[..., None] * kernel[..., ::-1]
        _write(group, "column_averaging_kernel", top_first, "1", layers)
        _write(group, "surface_albedo_SWIR", retrieved * albedo, "1")
        # A clear scene that is equally bright in both bands, and well fitted.
        _write(group, "surface_albedo_NIR", retrieved * albedo, "1")
        _write(group, "aerosol_optical_thickness_SWIR", retrieved * 0.03, "1")
        _write(group, "chi_square_SWIR", retrieved * 7000, "1")

        group = dataset.createGroup("PRODUCT/SUPPORT_DATA/INPUT_DATA")
        altitude = _SCALE_HEIGHT * np.log(_SEA_LEVEL_PRESSURE / pressure)
        _write(group, "surface_altitude", altitude, "m")
        _write(group, "surface_classification", surface_class, kind="u1")
        _write(group, "surface_pressure", pressure, "Pa")
        _write(group, "pressure_interval", retrieved * interval, "Pa")
        _write(group, "dry_air_subcolumns", air, "mol m-2", layers)
        _write(group, "methane_profile_apriori", air * prior_profile[..., ::-1], "mol m-2", layers)
    return path


def identifier(orbit: int, times: Times, stream: str, processor: tuple[int, int, int]) -> str:
    """Return a granule's name without its ending."""
    opens = times[0] - _DARKNESS
    start, end, produced = (
        str(np.datetime_as_string(time, "s")).replace("-", "").replace(":", "")
        for time in (opens, opens + _ORBIT, opens + _LATENCY)
    )
    collection = 1 if processor < (2, 0, 0) else 2 if processor < (2, 4, 0) else 3
    version = "".join(f"{part:02d}" for part in processor)
    return (
        f"S5P_{stream}_L2__CH4____{start}_{end}_{orbit:05d}_{collection:02d}_{version}_{produced}"
    )


def _attributes(
    name: str, orbit: int, times: Times, processor: tuple[int, int, int]
) -> dict[str, object]:
    return {
        "Conventions": "CF-1.7",
        "title": "TROPOMI/S5P Methane 1-Orbit L2 Swath 5.5x7.0km",
        "comment": "Synthetic: made by Fluxwatch, and holds no measurement",
        "id": name,
        "platform": "S5P",
        "sensor": "TROPOMI",
        "orbit": np.int32(orbit),
        "processor_version": ".".join(map(str, processor)),
        "time_reference": f"{np.datetime_as_string(times[0], 'D')}T00:00:00Z",
        "time_coverage_start": str(np.datetime_as_string(times[0], "s", "UTC")),
        "time_coverage_end": str(np.datetime_as_string(times[-1], "s", "UTC")),
    }


def _write_axes(
    product: netCDF4.Group, times: Times, pixels: int, processor: tuple[int, int, int]
) -> None:
    sizes = {"scanline": times.size, "ground_pixel": pixels, "corner": 4, "layer": LAYERS}
    for axis, size in sizes.items():
        product.createDimension(axis, size)
        _write(product, axis, np.arange(size), None if axis == "layer" else "1", (axis,), "i4")
    product.createDimension("time", 1)
    day = times[0].astype("datetime64[D]")
    reference = (day - _EPOCH) // np.timedelta64(1, "s")
    _write(product, "time", reference, f"seconds since {_EPOCH} 00:00:00", ("time",), "i4")
    unit = "milliseconds" if processor < (2, 0, 0) else f"milliseconds since {day} 00:00:00"
    _write(product, "delta_time", (times - day) // np.timedelta64(1, "ms"), unit, _PIXEL[:2], "i4")
    text = product.createVariable("time_utc", str, _PIXEL[:2], fill_value="")
    text[0] = np.datetime_as_string(times, "us", "UTC").astype(object)


def _write(
    group: netCDF4.Group,
    name: str,
    values: ArrayLike,
    units: str | None = None,
    axes: tuple[str, ...] = _PIXEL,
    kind: str = "f4",
    valid: tuple[int, int] | None = None,
) -> "netCDF4.Variable[Any]":
    """Write a compressed variable, with the fill value for NaN."""
    product: netCDF4.Dataset = group
    while not product.dimensions and product.parent is not None:
        product = product.parent
    shape = [product.dimensions[axis].size for axis in axes]
    chunks = [min(size, _CHUNK_SCANLINES) for size in shape]
    fill = netCDF4.default_fillvals[kind]
    variable = group.createVariable(
        name, kind, axes, compression="zlib", complevel=1, chunksizes=chunks, fill_value=fill
    )
    if units is not None:
        variable.units = units
    if valid is not None:
        variable.valid_min, variable.valid_max = np.array(valid, dtype=kind)
    variable[:] = np.broadcast_to(np.where(np.isnan(values), fill, values).astype(kind), shape)
    return variable
