"""Small granules of NO2, HCHO and CO, and days of MOPITT."""

import netCDF4
import numpy as np

from fluxwatch.adapters.tropomi.columns import read_columns
from fluxwatch.adapters.tropomi.granule import Granule
from fluxwatch.config.observations import ObservationSettings
from fluxwatch.synthetic.formats.tropomi_columns import write_column_orbit

NO2, HCHO, CO = "tropomi_no2", "tropomi_hcho", "tropomi_co"
VERSIONS = [
    (NO2, (1, 3, 2)), (NO2, (2, 6, 0)), (HCHO, (1, 1, 7)), (HCHO, (2, 4, 1)),
    (CO, (1, 3, 2)), (CO, (2, 2, 0)), (CO, (2, 4, 0)),
]  # fmt: skip
START = np.datetime64("2022-08-25T04:30", "ms")
PRESSURE = np.linspace(600e2, 1020e2, 20).reshape(4, 5)
AIR = 1 / (9.80665 * 0.0289647)  # mol m-2 Pa-1


def granule(folder, role, shape=(4, 5), step=0.1, **changes):
    """Write pixels from 10 E, 40 N, one scanline a second."""
    lat, lon = step * (np.indices(shape) + 0.5) + np.array([40, 10])[:, None, None]
    arguments = {
        "orbit": 809,
        "times": START + np.arange(shape[0]) * np.timedelta64(1, "s"),
        "lon": lon,
        "lat": lat,
        "corner_lon": lon[..., None] + step / 2 * np.array([-1, 1, 1, -1]),
        "corner_lat": lat[..., None] + step / 2 * np.array([-1, -1, 1, 1]),
        "column": np.linspace(-1e-4, 9e-4, lon.size).reshape(shape),
        "precision": 2e-5,
        "qa": 1.0,
        "surface_pressure": np.resize(PRESSURE, shape),
    }
    return write_column_orbit(folder, role, **arguments | changes)


def read(path, role, domain=None, **changes):
    settings = getattr(ObservationSettings(), role).model_copy(update=changes)
    return read_columns(path, role, settings, domain)


def change(path, name, index, value):
    with netCDF4.Dataset(path, "a") as dataset:
        Granule(path, dataset).variables[name][0, *index] = value


def mopitt_day(path, **changes):
    """Write two retrievals: one over the sea, and one on ground at 750 hPa."""
    fields = {
        "Longitude": [10.25, 10.3],
        "Latitude": [40.25, 40.3],
        "SecondsinDay": [36_000, 36_000.5],
        "SolarZenithAngle": [30, 30],
        "SurfacePressure": [1000, 750],
        "RetrievalAnomalyDiagnostic": np.zeros((2, 5)),
        "RetrievedCOTotalColumn": [[2e18, 1e17], [1.5e18, 1e17]],
        "APrioriCOTotalColumn": [1.8e18, 1.2e18],
        "APrioriCOSurfaceMixingRatio": [[100, 30], [10, 3]],
        "APrioriCOMixingRatioProfile": np.full((2, 9, 2), 100.0),
        "TotalColumnAveragingKernel": [[1e17] * 10, [-9999] * 2 + [3e17] + [1e17] * 7],
    } | changes
    with netCDF4.Dataset(path, "w") as dataset:
        day = dataset.createGroup("HDFEOS/ADDITIONAL/FILE_ATTRIBUTES")
        day.setncatts({"Year": 2022, "Month": 8, "Day": 25})
        group = dataset.createGroup("HDFEOS/SWATHS/MOP02/Data Fields")
        for name, values in fields.items():
            if values is not None:
                axes = [
                    group.createDimension(f"{name}{i}", n) for i, n in enumerate(np.shape(values))
                ]
                group.createVariable(name, "f4", axes)[:] = values
    return path
