"""Made-up, steady weather and its sunlight as GFS's global GRIB2 files, each with its index."""

from datetime import timedelta
from functools import cache

import eccodes
import numpy as np

from fluxwatch.core.sun import unclouded
from fluxwatch.core.windows import Window

CLEARNESS = 0.6
LEVELS = (50, 70, *range(100, 901, 50), 925, 950, 975, 1000)
# The index's name: GRIB2's category and number, and the decimals that NCEP keeps.
PARAMETERS = {
    "HGT": (3, 5, 0),
    "TMP": (0, 0, 1),
    "SPFH": (1, 0, 6),
    "UGRD": (2, 2, 1),
    "VGRD": (2, 3, 1),
    "PRES": (3, 0, 0),
    "HPBL": (3, 196, 0),
    "CPRAT": (1, 37, 7),
    "DSWRF": (4, 192, 1),
}
FIELDS = [
    *((name, 100, hpa) for hpa in LEVELS for name in ("HGT", "TMP", "SPFH", "UGRD", "VGRD")),
    ("PRES", 1, 0),
    ("TMP", 1, 0),
    ("TMP", 103, 2),
    ("TMP", 103, 80),
    ("UGRD", 103, 10),
    ("CPRAT", 1, 0),
    ("DSWRF", 1, 0),
    ("HPBL", 1, 0),
]


def truth(name, kind, level, lon, lat, hour):
    share, wave = level / 1000 if kind == 100 else 1, np.sin(np.radians(6 * lon + 9 * lat))
    return (
        0 * wave
        + {
            "HGT": 8000 * (1 - share),
            "TMP": max(290 * share**0.19, 215) + 2 * wave + (level if kind == 103 else 0) / 2,
            "SPFH": 0.008 * share**3 * (1 + wave / 4),
            "UGRD": 4 + 12 * (1 - share) + 3 * wave,
            "VGRD": 3 * np.cos(np.radians(8 * lon - 5 * lat)),
            "PRES": 99_000 + 800 * wave,
            "CPRAT": 5e-5 * np.maximum(wave, 0),
            "HPBL": 200 + 1200 * np.maximum(np.sin(np.pi * (hour + lon / 15 - 7) / 12), 0),
        }[name]
    )


def sunlight(start, end, lon, lat):
    """Return the mean in W m-2 between two instants."""
    return CLEARNESS * unclouded(Window(*np.array([start, end], "M8[ms]")), lon, lat)


@cache
def _packed(name, kind, level, step, when):
    """``when`` is the hour of the day, or for a mean its two ends."""
    lon, lat = np.meshgrid(np.arange(0, 360, step), np.arange(90, -90.01, -step))
    category, number, decimals = PARAMETERS[name]
    message = eccodes.GRIBMessage(eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib2"))
    keys = {
        "centre": 7,
        "tablesVersion": 2,
        "localTablesVersion": 1,
        "generatingProcessIdentifier": 96,
        "parameterCategory": category,
        "parameterNumber": number,
        "typeOfFirstFixedSurface": kind,
        "scaleFactorOfFirstFixedSurface": 0,
        "scaledValueOfFirstFixedSurface": level * (100 if kind == 100 else 1),
        "Ni": lon.shape[1],
        "Nj": lon.shape[0],
        "latitudeOfFirstGridPointInDegrees": 90.0,
        "latitudeOfLastGridPointInDegrees": -90.0,
        "longitudeOfFirstGridPointInDegrees": 0.0,
        "longitudeOfLastGridPointInDegrees": float(lon.max()),
        "iDirectionIncrementInDegrees": float(step),
        "jDirectionIncrementInDegrees": float(step),
        "decimalScaleFactor": decimals,
        "bitsPerValue": 0,
    }
    message.set(keys, check_values=False)
    is_mean = name == "DSWRF"
    if is_mean:
        message.set({"productDefinitionTemplateNumber": 8, "typeOfStatisticalProcessing": 0})
    values = sunlight(*when, lon, lat) if is_mean else truth(name, kind, level, lon, lat, when)
    message.set_array("values", values.ravel())
    message.set("packingType", "grid_complex_spatial_differencing", check_values=False)
    return message


def gfs_file(cycle, lead, step):
    """Return a file's bytes and its index's, on a grid of ``step`` degrees."""
    content, lines = bytearray(), []
    for number, (name, kind, level) in enumerate(FIELDS, 1):
        if name == "DSWRF":
            if not lead:
                continue
            first = (lead - 1) // 6 * 6
            when = tuple(cycle + timedelta(hours=hours) for hours in (first, lead))
            steps, text = {"stepRange": f"{first}-{lead}"}, f"{first}-{lead} hour ave fcst"
        else:
            when = (cycle.hour + lead) % 24 * (name == "HPBL")
            steps, text = {"forecastTime": lead}, f"{lead} hour fcst"
        message = _packed(name, kind, level, step, when)
        message.set({"dataDate": int(f"{cycle:%Y%m%d}"), "dataTime": 100 * cycle.hour} | steps)
        where = {100: f"{level} mb", 1: "surface", 103: f"{level} m above ground"}[kind]
        lines.append(f"{number}:{len(content)}:d={cycle:%Y%m%d%H}:{name}:{where}:{text}:\n")
        content += message.get_buffer()
    return bytes(content), "".join(lines).encode()
