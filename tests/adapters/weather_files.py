"""Small ERA5 files in each layout, whose values tell where and when they belong."""

import eccodes
import netCDF4
import numpy as np

from fluxwatch.adapters.weather import WeatherArchive
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import HOUR

START = np.datetime64("2024-02-29T00", "ms")
DOMAIN = Grid.from_box(4, 44, 6, 46, 0.5)
LON, LAT, LEVELS = np.arange(0.0, 11), np.arange(50.0, 39, -1), (1000, 850, 500)
SPEED = "m s**-1"
VARIABLES = {  # typical value, scale of variations, unit
    "u": (5, 1, SPEED),
    "v": (-3, 1, SPEED),
    "t": (270, 1, "K"),
    "q": (0.005, 1e-4, "kg kg**-1"),
    "sp": (95_000, 100, "Pa"),
    "t2m": (285, 1, "K"),
    "blh": (800, 10, "m"),
    "cp": (2e-3, 1e-5, "m"),
    "ssrd": (1.8e6, 3600, "J m**-2"),
}
ON_LEVELS, SINGLE = ("u", "v", "t", "q"), ("sp", "t2m", "blh")
FIELDS = {
    "u": "eastward_wind",
    "v": "northward_wind",
    "t": "temperature",
    "q": "humidity",
    "sp": "surface_pressure",
    "t2m": "surface_temperature",
    "blh": "mixing_depth",
}


def truth(name, hour, lon, lat, levels=LEVELS):
    typical, scale, _ = VARIABLES[name]
    pattern = hour + 10 * np.sin(np.radians(lon + 40)) + lat[:, None] / 10
    if name in ON_LEVELS:
        pattern = pattern + np.array(levels)[:, None, None] / 200
    return typical + scale * pattern


def assert_true(weather, hour, names=tuple(FIELDS), shift=0):
    for name in names:
        field = getattr(weather, FIELDS[name])
        expected = truth(name, hour + shift, field.grid.x, field.grid.y)
        np.testing.assert_allclose(field.values, expected, rtol=0, atol=VARIABLES[name][1] / 500)
        assert field.values.dtype == np.float32
        assert field.values.flags.c_contiguous
        if name in ON_LEVELS:
            assert field.pressure.tolist() == [[[100_000]], [[85_000]], [[50_000]]]


def read(paths, hour=0, domain=DOMAIN):
    with WeatherArchive(paths, domain) as archive:
        return archive.read(START + hour * HOUR)


def write_netcdf(
    path, names=tuple(FIELDS), layout="new", hours=(0, 1), lon=LON, lat=LAT, levels=LEVELS,
    expver=None, shift=0, **storage,
):  # fmt: skip
    """``expver`` gives each hour's version; ``shift`` adds that many hours to the values only."""
    old = layout == "old"
    dimensions, time_unit, level_unit = {
        "new": ("valid_time pressure_level latitude longitude", "seconds since 1970-01-01", "hPa"),
        "old": ("time level latitude longitude", "hours since 1900-01-01 00:00:0.0", "millibars"),
        "cdo": ("time plev lat lon", "hours since 2024-2-1 00:00:00", "Pa"),
    }[layout]
    time, level, *plane = dimensions.split()
    stamps = netCDF4.date2num((START + np.array(hours) * HOUR).tolist(), time_unit)
    axes = {time: stamps, level: np.array(levels) * (100 if layout == "cdo" else 1)}
    axes |= dict(zip(plane, (lat, lon), strict=True))
    versions = ["expver"] if old and expver else []
    axes |= dict.fromkeys(versions, (1, 5))
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET" if old else "NETCDF4") as file:
        for name, points in axes.items():
            file.createDimension(name, len(points))
            file.createVariable(name, "f4" if name in plane else "i4", (name,))[:] = points
        file[time].units, file[level].units = time_unit, level_unit
        if expver and not old:
            labels = np.array([f"{one:04}" for one in expver], object)
            file.createVariable("expver", str, (time,))[:] = labels
        for name in names:
            values = np.stack([truth(name, hour + shift, lon, lat, levels) for hour in hours])
            variable = file.createVariable(
                "2t" if (layout, name) == ("cdo", "t2m") else name,
                "i2" if old else "f4",
                (time, *versions, *[level] * (name in ON_LEVELS), *plane),
                fill_value=-32767 if old else np.nan,
                **storage,
            )
            variable.units = VARIABLES[name][2]
            if old:
                variable.scale_factor = np.ptp(values) / 65_000
                variable.add_offset = (values.min() + values.max()) / 2
            for index, slab in enumerate(values):
                variable[(index, *[(1, 5).index(expver[index]) for _ in versions])] = slab
    return path


def grib_messages(
    names=tuple(FIELDS), hours=(0, 1), lon=LON, lat=LAT, levels=LEVELS, shift=0, hole=False, **keys
):
    for hour, name in ((hour, name) for hour in hours for name in names):
        for level in levels if name in ON_LEVELS else [0]:
            message = eccodes.GRIBMessage(eccodes.codes_grib_new_from_samples("GRIB1"))
            settings = {
                "marsClass": "ea",
                "expver": "0001",
                "dataDate": 20240229,
                "dataTime": 100 * hour,
                "shortName": "2t" if name == "t2m" else name,
                "typeOfLevel": "isobaricInhPa" if level else "surface",
                "level": level,
                "Ni": lon.size,
                "Nj": lat.size,
                "jScansPositively": int(lat[1] > lat[0]),
                "longitudeOfFirstGridPointInDegrees": lon[0],
                "longitudeOfLastGridPointInDegrees": lon[-1],
                "latitudeOfFirstGridPointInDegrees": lat[0],
                "latitudeOfLastGridPointInDegrees": lat[-1],
                "iDirectionIncrementInDegrees": lon[1] - lon[0],
                "jDirectionIncrementInDegrees": abs(lat[1] - lat[0]),
                "bitsPerValue": 16,
                "bitmapPresent": int(hole),
                "missingValue": -9999,
            }
            if name == "ssrd":  # a step of the forecast from 18 UTC, as the archive has sums
                settings |= {"dataDate": 20240228, "dataTime": 1800, "stepType": "accum"}
                settings |= {"stepRange": f"{hour + 5}-{hour + 6}"}
            message.set(settings | keys, check_values=False)
            values = truth(name, hour + shift, lon, lat, [level]).ravel()
            if hole:
                values[values.size // 2] = -9999
            message.set_array("values", values)
            yield message.get_buffer()


def write_grib(path, **options):
    path.write_bytes(b"".join(grib_messages(**options)))
    return path
