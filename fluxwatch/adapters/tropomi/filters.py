"""Why a pixel is left out.

Each test says what a good pixel is and is then negated, so that a missing number fails it.
"""

import numpy as np

from fluxwatch.adapters.pixels import on_the_ground
from fluxwatch.adapters.tropomi.granule import Granule
from fluxwatch.config import TropomiSettings
from fluxwatch.core.arrays import Bools, Floats, Times
from fluxwatch.core.units import CH4, PPB

# surface_classification holds the land-water class in its lowest two bits, and the cover above.
_WATER, _SOME_WATER, _COAST = 1, 2, 3
_COVER_MASK, _SNOW_OR_ICE = 0xF9, 184
_POOR_FIT = 20_000.0  # chi-square over some water (Balasus et al., 2023)
_AEROSOL = "aerosol_optical_thickness_SWIR"

# Bounds on what a retrieval can be, far outside the range of sound ones.
_MAX_KERNEL = 3.0
_MAX_PRIOR = 10_000 * PPB
_MAX_CORNER_DEGREES = 2.0  # of arc from the centre
_ORBIT = np.timedelta64(102, "m")


def quality_faults(
    granule: Granule, rows: slice, pixels: dict[str, Floats], min_qa: float
) -> dict[str, Bools]:
    """Apply any product's filters to some rows, whose value and position are in ``pixels``."""
    return {
        "no_value": ~np.isfinite(pixels["value"]),
        "low_quality": ~(granule.quality(rows) > min_qa),
        "bad_position": ~(np.isfinite(pixels["lon"]) & np.isfinite(pixels["lat"])),
    }


def scene_faults(
    granule: Granule, rows: slice, pixels: dict[str, Floats], settings: TropomiSettings
) -> dict[str, Bools]:
    """Apply methane's filters to some rows, whose main variables are already in ``pixels``."""
    value, albedo, lat = pixels["value"], pixels["albedo"], pixels["lat"]
    surface = np.nan_to_num(granule.read("surface_classification", rows), nan=_COAST).astype(int)
    kind = surface & 3
    poor_fit = ~(granule.read("chi_square_SWIR", rows) <= _POOR_FIT)
    blended_albedo = 2.4 * granule.read("surface_albedo_NIR", rows) - 1.13 * albedo
    aerosol = granule.read(_AEROSOL, rows) if _AEROSOL in granule.variables else np.zeros_like(lat)
    return {
        **quality_faults(granule, rows, pixels, settings.min_qa),
        "far_south": lat < settings.min_latitude,
        "water": (kind == _WATER) & (not settings.keep_water),
        "coast": ((kind == _COAST) | (kind == _SOME_WATER) & poor_fit) & (not settings.keep_coast),
        "snow": ((surface & _COVER_MASK) == _SNOW_OR_ICE) & (not settings.keep_snow),
        # Water is seen by its glint, and its fitted albedo is about zero or below.
        "low_albedo": ~(albedo >= settings.min_albedo) & (kind != _WATER),
        "high_blended_albedo": ~(blended_albedo <= settings.max_blended_albedo),
        "aerosol": ~(aerosol <= settings.max_aerosol),
        "high_ground": ~(granule.read("surface_altitude", rows) <= settings.max_altitude_m),
        "implausible_value": ~((value >= CH4.plausible[0]) & (value <= settings.max_ppb * PPB)),
    }


def profile_faults(kernel: Floats, prior: Floats, air: Floats) -> dict[str, Bools]:
    """Judge methane's kernels and sub-columns, which are ``[pixel, layer]``."""
    sound_prior = (prior > 0) & (prior < _MAX_PRIOR * air)
    return {
        "bad_kernel": bad_kernel(kernel, _MAX_KERNEL),
        "bad_prior": ~np.all(sound_prior, axis=1),
    }


def bad_kernel(kernel: Floats, most: float) -> Bools:
    """Find the kernels, ``[pixel, layer]``, that have gaps, see nothing or see too much."""
    return ~np.asarray((np.abs(kernel) < most).all(axis=1) & (kernel > 0).any(axis=1))


def retrieval_faults(
    pixels: dict[str, Floats], time: Times, of_profiles: dict[str, Bools]
) -> dict[str, Bools]:
    """Find the pixels of a list that cannot be compared with a model, whatever their quality."""
    edges = pixels["edges"]
    is_stack = (np.diff(edges) < 0).all(axis=1) & (edges[:, -1] >= 0)
    return {
        "bad_precision": ~(pixels["precision"] >= 0),
        **of_profiles,
        "bad_pressure": ~(on_the_ground(edges[:, 0]) & is_stack),
        "bad_corners": ~_has_footprint(pixels),
        "bad_time": ~_in_one_orbit(time),
    }


def _has_footprint(pixels: dict[str, Floats]) -> Bools:
    lon, lat = pixels["lon"][:, None], pixels["lat"][:, None]
    east, north = (pixels["corner_lon"] - lon) * np.cos(np.radians(lat)), pixels["corner_lat"] - lat
    near = (np.hypot(east, north) < _MAX_CORNER_DEGREES).all(axis=1)
    return np.asarray(near & (np.ptp(east, axis=1) > 0) & (np.ptp(north, axis=1) > 0))


def _in_one_orbit(time: Times) -> Bools:
    # NaT sorts last, so this is the median of the known times, or NaT if there are none.
    middle = np.sort(time)[np.count_nonzero(~np.isnat(time)) // 2]
    return np.asarray(np.abs(time - middle) <= _ORBIT)
