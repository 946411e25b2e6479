"""MOPITT's daily level 2 files: columns of CO, whose kernels act on its logarithm."""

from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.netcdf import is_netcdf, numbers, open_netcdf
from fluxwatch.adapters.observations.columns import Operator
from fluxwatch.adapters.pixels import (
    MOLECULES_PER_CM2,
    air_column,
    at_pixels,
    inside,
    on_the_ground,
    summarise_columns,
)
from fluxwatch.adapters.readings import screen
from fluxwatch.adapters.summary import Summary
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Reading
from fluxwatch.core.units import DAY, EARTH_RADIUS, PPB
from fluxwatch.errors import InputError

DATASET = "mopitt"

_SWATH, _ATTRIBUTES = "HDFEOS/SWATHS/MOP02", "HDFEOS/ADDITIONAL/FILE_ATTRIBUTES"
_WHOLE = "Give a whole MOP02J, MOP02T or MOP02N file"
_FILL = -9999.0  # which not every variable declares
# Each level stands for the layer above it. The first edge is a place for the ground's.
_EDGES = 100 * np.array([np.inf, *range(900, 0, -100), 50])  # Pa
_MAX_ZENITH = 80.0  # degrees; by night little is seen of the lower air
_HALF_SIDE = np.degrees(11e3 / EARTH_RADIUS)  # of a footprint
_NEAR_POLE = 89.0  # degrees
#: What is read, with the axes that follow the retrieval's. One of 2 is a value and its error.
_SHAPES = {
    "Longitude": (),
    "Latitude": (),
    "SecondsinDay": (),
    "SolarZenithAngle": (),
    "SurfacePressure": (),
    "RetrievalAnomalyDiagnostic": (5,),
    "RetrievedCOTotalColumn": (2,),
    "APrioriCOTotalColumn": (),
    "APrioriCOSurfaceMixingRatio": (2,),
    "APrioriCOMixingRatioProfile": (9, 2),
    "TotalColumnAveragingKernel": (10,),
}


def read_mopitt(path: Path, domain: Grid | None = None) -> Reading:
    """Read one observation from each good retrieval by day, and count every other."""
    with open_netcdf(path) as dataset:
        fields = _fields(path, dataset, *_SHAPES)
        time = _times(path, dataset, fields["SecondsinDay"])
    rejected: Counter[str] = Counter()
    lon, lat = fields["Longitude"], fields["Latitude"]
    column, error = fields["RetrievedCOTotalColumn"].T
    faults = {
        "bad_position": ~(np.isfinite(lon) & (np.abs(lat) <= 90)),
        **({} if domain is None else {"outside_domain": ~inside(domain, lon, lat)}),
        "no_value": ~np.isfinite(column),
        "flagged": np.any(fields["RetrievalAnomalyDiagnostic"] != 0, axis=1),
        "night": ~(fields["SolarZenithAngle"] < _MAX_ZENITH),
        "bad_precision": ~(error >= 0),
        "bad_pressure": ~on_the_ground(fields["SurfacePressure"] * 100),
        "bad_time": np.isnat(time),
    }
    keep = screen(np.ones(time.size, dtype=bool), faults, rejected)
    fields, time = {name: values[keep] for name, values in fields.items()}, time[keep]

    # The files' "mol/cm^2" means molecules.
    scale = MOLECULES_PER_CM2 / air_column(fields["SurfacePressure"] * 100)
    pixels = _footprints(lon[keep], lat[keep])
    pixels |= {"value": scale * column[keep], "error": scale * error[keep]}
    # No orbit is stated. An hour holds at most one pass over a place.
    site = time.astype("datetime64[h]").astype("U13")
    seen = at_pixels(DATASET, site, pixels, time, _operator(fields, scale))
    reading = Reading(replace(seen, logarithmic=np.ones(len(seen), dtype=bool)), rejected)
    reading.reject(np.isnan(seen.weights.sum(axis=1)), "bad_kernel")
    reading.reject(~np.isfinite(reading.kept.offset), "bad_prior")
    return reading


def mopitt_times(path: Path) -> Times:
    """Return the time of every retrieval, or NaT."""
    with open_netcdf(path) as dataset:
        return _times(path, dataset, _fields(path, dataset, "SecondsinDay")["SecondsinDay"])


def preference(path: Path) -> tuple[bool, str]:
    """Order a day's files, the best last: the joint retrieval sees most of the lower air."""
    return path.name.startswith("MOP02J"), path.name


def summarise(path: Path) -> Summary | None:
    """Say what is kept of a file; return None if it is not MOPITT's."""
    if not is_netcdf(path):
        return None
    with open_netcdf(path) as dataset:
        if _group(dataset, _SWATH) is None:
            return None
    return summarise_columns(
        "MOPITT CO", read_mopitt(path), {}, "molecules cm-2", MOLECULES_PER_CM2
    )


def _group(dataset: netCDF4.Dataset, name: str) -> netCDF4.Dataset | None:
    for part in name.split("/"):
        if part not in dataset.groups:
            return None
        dataset = dataset.groups[part]
    return dataset


def _fields(path: Path, dataset: netCDF4.Dataset, *names: str) -> dict[str, Floats]:
    """Read variables with NaN for fill. They are known by shape, since axes may have no names."""
    if (swath := _group(dataset, _SWATH)) is None:
        raise InputError(path, "it is no level 2 file of MOPITT", _WHOLE)
    variables = {name: v for group in swath.groups.values() for name, v in group.variables.items()}
    fields: dict[str, Floats] = {}
    for name in names:
        if name not in variables:
            raise InputError(path, f"it lacks the variable {name}", _WHOLE)
        shape = *variables[names[0]].shape[:1], *_SHAPES[name]
        if (values := numbers(variables[name])).shape != shape:
            raise InputError(path, f"its {name} has the shape {values.shape}, not {shape}", _WHOLE)
        fields[name] = np.where(np.isfinite(values) & (values != _FILL), values, np.nan)
    return fields


def _times(path: Path, dataset: netCDF4.Dataset, seconds: Floats) -> Times:
    """Count from the file's day, since its ``Time`` includes leap seconds."""
    try:
        stated = _group(dataset, _ATTRIBUTES)
        day = date(*(int(getattr(stated, part)) for part in ("Year", "Month", "Day")))
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(path, "its attributes do not say which day it holds", _WHOLE) from error
    elapsed = np.where((seconds >= 0) & (seconds < 2 * DAY), 1000 * seconds, np.nan)
    return np.asarray(np.datetime64(day, "ms") + elapsed.round().astype("timedelta64[ms]"))


def _operator(fields: dict[str, Floats], scale: Floats) -> Operator:
    """Rearrange ``prior column + sum(kernel * (log10(profile) - log10(prior)))``.

    Levels under the ground keep their places as layers of no depth and no weight, so that
    neighbours can be averaged. The surface's values belong to the first layer that has depth.
    """
    ground = 100 * fields["SurfacePressure"][:, None]
    edges = np.minimum(_EDGES, ground)
    aloft = np.pad(fields["APrioriCOMixingRatioProfile"][..., 0], ((0, 0), (1, 0)))
    prior = np.where(edges[:, :-1] < ground, aloft, fields["APrioriCOSurfaceMixingRatio"][:, :1])
    prior = np.where(prior > 0, prior * PPB, np.nan)
    weights = np.where(edges[:, 1:] < ground, fields["TotalColumnAveragingKernel"], 0.0)
    column = scale * fields["APrioriCOTotalColumn"]
    operator = Operator.around_prior(edges, scale[:, None] * weights, np.log10(prior), column)
    return operator._replace(prior_profile=prior)


def _footprints(lon: Floats, lat: Floats) -> dict[str, Floats]:
    """Put a square of 22 km around each centre, since the files give no corners."""
    stretch = 1 / np.cos(np.radians(np.minimum(np.abs(lat), _NEAR_POLE)))
    east = np.outer(_HALF_SIDE * stretch, (-1, 1, 1, -1))
    corner_lat = np.clip(lat[:, None] + _HALF_SIDE * np.array([-1, -1, 1, 1]), -90, 90)
    return {"lon": lon, "lat": lat, "corner_lon": lon[:, None] + east, "corner_lat": corner_lat}
