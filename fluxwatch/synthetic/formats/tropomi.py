"""Made-up methane granules in the layout of TROPOMI's operational product."""

from pathlib import Path

import numpy as np

from fluxwatch.adapters.pixels import air_column
from fluxwatch.core.arrays import Floats, Ints, Times
from fluxwatch.core.units import PPB
from fluxwatch.synthetic.formats.swath import (
    INPUTS,
    PROFILE,
    RESULTS,
    Swath,
    altitude,
    identifier,
    new_granule,
    write,
)

LAYERS = 12
TOP_PRESSURE = 10.0  # Pa
GRASSLAND = 60  # a surface class: land, with one cover over most of the pixel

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
    retrieved = np.where(np.isnan(value), np.nan, 1.0)
    pressure = np.broadcast_to(surface_pressure, lon.shape)
    interval = (pressure - TOP_PRESSURE) / LAYERS
    air = air_column(retrieved * interval)[..., None]
    name = identifier(orbit, times, stream, processor)
    swath = Swath(times, lon, lat, corner_lon, corner_lat)

    with new_granule(folder, name, swath, retrieved * qa, LAYERS) as dataset:
        group = dataset["PRODUCT"]
        write(group, "layer", np.arange(LAYERS), None, ("layer",), "i4")
        write(group, "methane_mixing_ratio", _UNCORRECTED * value / PPB, "1e-9")
        write(group, "methane_mixing_ratio_bias_corrected", value / PPB, "1e-9")
        write(group, "methane_mixing_ratio_precision", retrieved * precision / PPB, "1e-9")

        group = dataset.createGroup(RESULTS)
        top_first = retrieved[..., None] * kernel[..., ::-1]
        write(group, "column_averaging_kernel", top_first, "1", PROFILE)
        write(group, "surface_albedo_SWIR", retrieved * albedo, "1")
        # A clear scene that is equally bright in both bands, and well fitted.
        write(group, "surface_albedo_NIR", retrieved * albedo, "1")
        write(group, "aerosol_optical_thickness_SWIR", retrieved * 0.03, "1")
        write(group, "chi_square_SWIR", retrieved * 7000, "1")

        group = dataset.createGroup(INPUTS)
        write(group, "surface_altitude", altitude(pressure), "m")
        write(group, "surface_classification", surface_class, kind="u1")
        write(group, "surface_pressure", pressure, "Pa")
        write(group, "pressure_interval", retrieved * interval, "Pa")
        write(group, "dry_air_subcolumns", air, "mol m-2", PROFILE)
        write(group, "methane_profile_apriori", air * prior_profile[..., ::-1], "mol m-2", PROFILE)
    return folder / f"{name}.nc"
