"""``observations.nc``: each observation that reached the filter, its equivalents and its fate."""

from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from fluxwatch.core.arrays import Ints
from fluxwatch.core.observations import Platform
from fluxwatch.core.units import OBSERVED, PPB
from fluxwatch.inversion.fit import Fate, Fit
from fluxwatch.products.cf import LATITUDE, LONGITUDE, TIME, epoch_seconds, open_product


def observation_points(fits: Mapping[str, Fit]) -> xr.Dataset:
    """Describe the day's observations as CF points. Every gas is in ppb."""
    fit = Fit.join(list(fits.values()))
    gases = np.repeat(
        [OBSERVED[gas].name for gas in fits], [len(one.observations) for one in fits.values()]
    )
    seen, axis = fit.observations, "observation"
    coordinates = {
        "time": (axis, epoch_seconds(seen.time), TIME),
        "lon": (axis, seen.lon, LONGITUDE),
        "lat": (axis, seen.lat, LATITUDE),
    }
    data = xr.Dataset(coords=coordinates)
    for name, values, meaning in (
        ("observed", seen.value, "observed value"),
        ("error", fit.error, "standard error given to it, the model's included"),
        ("prior", fit.prior, "its equivalent had nothing ever been observed"),
        ("forecast", fit.forecast[:, 0], "its equivalent before the analysis"),
        ("forecast_spread", fit.forecast[:, 1], "standard deviation of the forecast"),
        ("posterior", fit.posterior[:, 0], "its equivalent after the analysis"),
        ("posterior_spread", fit.posterior[:, 1], "standard deviation of the posterior"),
    ):
        data[name] = (
            axis,
            (values / PPB).astype(np.float32),
            {"long_name": meaning, "units": "1e-9"},
        )
    height = {"long_name": "height above the model's ground; NaN for a column", "units": "m"}
    data["inlet_height"] = axis, seen.height.astype(np.float32), height
    altitude = {"long_name": "height above sea level, where it was given", "units": "m"}
    data["inlet_altitude"] = axis, seen.altitude.astype(np.float32), altitude
    averaged = {"long_name": "number of measurements averaged", "units": "1"}
    data["count"] = axis, seen.count.astype(np.float32), averaged
    data["species"] = axis, gases, {"long_name": "gas"}
    data["dataset"] = axis, seen.dataset, {"long_name": "instrument or network"}
    data["site"] = axis, seen.site, {"long_name": "station or orbit"}
    data["platform"] = axis, *_flags(seen.platform, Platform, "what carried the instrument")
    data["fate"] = axis, *_flags(fit.fate, Fate, "what became of the observation")
    return data


def _flags(values: Ints, kinds: type[IntEnum], meaning: str) -> tuple[Ints, dict[str, object]]:
    return values.astype(np.int8), {
        "long_name": meaning,
        "flag_values": np.array(list(kinds), np.int8),
        "flag_meanings": " ".join(kind.name.lower() for kind in kinds),
    }


def read_points(path: Path, gas: str) -> pd.DataFrame:
    """Read what a report needs of a gas in a published ``observations.nc``, in its usual unit."""
    values = ["observed", "prior", "forecast", "posterior"]
    names = "lon", "lat", "inlet_altitude", "platform", "count", "fate", "site", *values
    with open_product(path) as data:
        if not data.dimensions["observation"].size:
            return pd.DataFrame(dict.fromkeys(names, np.empty(0)))
        own = data["species"][:] == OBSERVED[gas].name
        points = {name: data[name][:][own] for name in names}
    scale = PPB / OBSERVED[gas].scale
    return pd.DataFrame(points | {name: points[name] * scale for name in values})
