"""What made-up granules of all TROPOMI's products have: name, axes, times and footprints."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import netCDF4
import numpy as np
from numpy.typing import ArrayLike

from fluxwatch.adapters.tropomi.names import METHANE, OrbitName, formula, parse_name
from fluxwatch.adapters.tropomi.retrievals import Version
from fluxwatch.core.arrays import Floats, Times
from fluxwatch.core.grid import wrap_longitude

GEOLOCATIONS, RESULTS, INPUTS = (
    f"PRODUCT/SUPPORT_DATA/{name}" for name in ("GEOLOCATIONS", "DETAILED_RESULTS", "INPUT_DATA")
)
PIXEL = ("time", "scanline", "ground_pixel")
PROFILE = (*PIXEL, "layer")
SCALE_HEIGHT = 8400.0  # m

_SEA_LEVEL_PRESSURE = 101_325.0  # Pa
_CHUNK_SCANLINES = 512
_EPOCH = np.datetime64("2010-01-01")
# A granule's name spans the whole orbit, whose measurements start only in daylight.
_DARKNESS, _ORBIT = np.timedelta64(1295, "s"), np.timedelta64(6090, "s")
_LATENCY = np.timedelta64(40, "h")


class Swath(NamedTuple):
    """Where and when a granule looked."""

    times: Times  # [scanline]
    lon: Floats  # [scanline, pixel]
    lat: Floats
    corner_lon: Floats  # [scanline, pixel, 4]
    corner_lat: Floats


def altitude(pressure: Floats) -> Floats:
    """Return the height above the sea, in m, of a pressure in Pa."""
    return np.asarray(SCALE_HEIGHT * np.log(_SEA_LEVEL_PRESSURE / pressure))


def identifier(
    orbit: int, times: Times, stream: str, processor: Version, product: str = METHANE
) -> str:
    """Return a granule's name without its ending."""
    opens = times[0] - _DARKNESS
    start, end, produced = (
        str(np.datetime_as_string(time, "s")).replace("-", "").replace(":", "")
        for time in (opens, opens + _ORBIT, opens + _LATENCY)
    )
    collection = 1 if processor < (2, 0, 0) else 2 if processor < (2, 4, 0) else 3
    version = "".join(f"{part:02d}" for part in processor)
    return f"S5P_{stream}_{product}_{start}_{end}_{orbit:05d}_{collection:02d}_{version}_{produced}"


@contextmanager
def new_granule(
    folder: Path, name: str, swath: Swath, qa: Floats, layers: int
) -> Iterator[netCDF4.Dataset]:
    """Begin the file ``name.nc``, for a product to add its own variables. ``qa`` may be NaN."""
    fields = parse_name(path := folder / f"{name}.nc")
    assert fields is not None
    folder.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w") as dataset:
        dataset.setncatts({"id": name, **_attributes(fields, swath.times)})
        dataset.createGroup("METADATA/GRANULE_DESCRIPTION").setncatts(
            {
                "InstrumentName": "TROPOMI",
                "MissionShortName": "S5P",
                "ProductShortName": fields.product,
                "ProcessingMode": fields.stream,
            }
        )
        group = dataset.createGroup("PRODUCT")
        _write_axes(group, fields, swath, layers)
        write(group, "longitude", wrap_longitude(swath.lon), "degrees_east", valid=(-180, 180))
        write(group, "latitude", swath.lat, "degrees_north", valid=(-90, 90))
        percent = np.nan_to_num(np.rint(100 * qa))
        quality = write(group, "qa_value", percent, "1", kind="u1", valid=(0, 100))
        quality.setncatts({"scale_factor": np.float32(0.01), "add_offset": np.float32(0)})

        group, corners = dataset.createGroup(GEOLOCATIONS), (*PIXEL, "corner")
        write(group, "longitude_bounds", wrap_longitude(swath.corner_lon), axes=corners)
        write(group, "latitude_bounds", swath.corner_lat, axes=corners)
        yield dataset


def _attributes(name: OrbitName, times: Times) -> dict[str, object]:
    return {
        "Conventions": "CF-1.7",
        "title": f"TROPOMI/S5P {formula(name.product)} 1-Orbit L2 Swath",
        "comment": "Synthetic: made by Fluxwatch, and holds no measurement",
        "platform": "S5P",
        "sensor": "TROPOMI",
        "orbit": np.int32(name.orbit),
        "processor_version": name.details["processor"],
        "time_reference": f"{np.datetime_as_string(times[0], 'D')}T00:00:00Z",
        "time_coverage_start": str(np.datetime_as_string(times[0], "s", "UTC")),
        "time_coverage_end": str(np.datetime_as_string(times[-1], "s", "UTC")),
        "time_coverage_resolution": "PT0.840S",
    }


def _write_axes(product: netCDF4.Group, name: OrbitName, swath: Swath, layers: int) -> None:
    times = swath.times
    sizes = {
        "scanline": times.size,
        "ground_pixel": swath.lon.shape[1],
        "corner": 4,
        "layer": layers,
    }
    for axis, size in sizes.items():
        product.createDimension(axis, size)
        if axis != "layer":  # each product has its own meaning for it
            write(product, axis, np.arange(size), "1", (axis,), "i4")
    product.createDimension("time", 1)
    day = times[0].astype("datetime64[D]")
    reference = (day - _EPOCH) // np.timedelta64(1, "s")
    write(product, "time", reference, f"seconds since {_EPOCH} 00:00:00", ("time",), "i4")
    unit = "milliseconds" if name.processor < (2, 0, 0) else f"milliseconds since {day} 00:00:00"
    steps = (times - day) // np.timedelta64(1, "ms")
    if name.role == "tropomi_hcho":
        write(product, "delta_time", steps[:, None], unit, PIXEL, "i4")
    else:
        write(product, "delta_time", steps, unit, PIXEL[:2], "i4")
    text = product.createVariable("time_utc", str, PIXEL[:2], fill_value="")
    text[0] = np.datetime_as_string(times, "us", "UTC").astype(object)


def write(
    group: netCDF4.Group,
    name: str,
    values: ArrayLike | None,
    units: str | None = None,
    axes: tuple[str, ...] = PIXEL,
    kind: str = "f4",
    valid: tuple[int, int] | None = None,
) -> netCDF4.Variable[Any]:
    """Write a compressed variable, with the fill value for NaN; None leaves it all fill."""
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
    if values is not None:
        variable[:] = np.broadcast_to(np.where(np.isnan(values), fill, values).astype(kind), shape)
    return variable
