"""Made-up gases along Sentinel-5P's kind of orbit, in each product's layout."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.tropomi.granule import BLENDED_VALUE, Granule
from fluxwatch.adapters.tropomi.methane import VARIABLES
from fluxwatch.adapters.tropomi.names import PRODUCTS
from fluxwatch.synthetic.formats.swath import identifier
from fluxwatch.synthetic.formats.tropomi import write_tropomi
from fluxwatch.synthetic.formats.tropomi_columns import write_column_orbit
from fluxwatch.synthetic.world import climatology

PERIOD = timedelta(seconds=6090)
FIRST = datetime.fromisoformat("2017-10-13T12:00")  # when orbit zero crossed the equator
INCLINATION, HALF_SWATH = np.radians(98.7), 1300 / 6371
PRIOR = climatology(np.linspace(950e2, 40e2, 12))
ROLES = {product: role for role, product in PRODUCTS.items()}
#: The mean column and its noise, in mol m-2.
COLUMNS = {"tropomi_no2": (2e-5, 1e-5), "tropomi_hcho": (8e-5, 1e-4), "tropomi_co": (0.03, 0.002)}


@dataclass(frozen=True)
class Orbit:
    number: int
    role: str = "tropomi_ch4"

    @classmethod
    def between(cls, start, end, role="tropomi_ch4"):
        numbers = range((start - FIRST) // PERIOD - 1, (end - FIRST) // PERIOD + 2)
        near = (cls(number, role) for number in numbers)
        start, end = np.datetime64(start), np.datetime64(end)
        return [one for one in near if one.times(2)[0] < end and one.times(2)[-1] > start]

    def times(self, count):
        """From 60 degrees before the equator to 80 after it."""
        seconds = PERIOD.total_seconds() * np.linspace(-60, 80, count) / 360
        return np.datetime64(FIRST + self.number * PERIOD, "ms") + (1e3 * seconds).astype("m8[ms]")

    @property
    def name(self):
        return (
            f"{identifier(self.number, self.times(2), 'OFFL', (2, 6, 0), PRODUCTS[self.role])}.nc"
        )

    def points(self, along, across):
        """Return longitudes and latitudes at shares of the swath; it is 13:30 at the equator."""
        turn, side = np.radians(-60 + 140 * along)[:, None], HALF_SWATH * (2 * across - 1)
        ahead, normal = np.cos(side) * np.sin(turn), np.sin(side)
        y = ahead * np.cos(INCLINATION) - normal * np.sin(INCLINATION)
        z = ahead * np.sin(INCLINATION) + normal * np.cos(INCLINATION)
        hours = 12 + (self.number + turn / (2 * np.pi)) * (PERIOD / timedelta(hours=1))
        lon = np.degrees(np.arctan2(y, np.cos(side) * np.cos(turn))) + 15 * (13.5 - hours)
        return (lon + 180) % 360 - 180, np.degrees(np.arcsin(z))

    def write(self, folder, shape):
        rows, columns = (np.linspace(0, 1, 2 * count + 1) for count in shape)
        lon, lat = self.points(rows[1::2], columns[1::2])
        corner_lon, corner_lat = (
            np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=-1)
            for at in self.points(rows[::2], columns[::2])
        )
        rng = np.random.default_rng(self.number)
        clear = np.sin(np.radians(23 * lon) + self.number) * np.sin(np.radians(31 * lat)) > 0.1
        swath = {
            "orbit": self.number,
            "times": self.times(shape[0]),
            "lon": lon,
            "lat": lat,
            "corner_lon": corner_lon,
            "corner_lat": corner_lat,
            "qa": 1.0 * clear,
            "surface_pressure": 990e2,
        }
        if self.role in COLUMNS:
            mean, noise = COLUMNS[self.role]
            column = np.where(clear, rng.normal(mean, noise, lon.shape), np.nan)
            return write_column_orbit(folder, self.role, **swath, column=column, precision=noise)
        return write_tropomi(
            folder,
            **swath,
            value=np.where(clear, PRIOR.mean() + rng.normal(2e-9, 12e-9, lon.shape), np.nan),
            albedo=0.2,
            kernel=np.ones(12),
            prior_profile=PRIOR,
        )


def blended_from(path: Path):
    """Write an operational granule's good pixels as one list."""
    target = path.with_name(path.name.replace("OFFL", "BLND"))
    with netCDF4.Dataset(path) as source, netCDF4.Dataset(target, "w") as flat:
        granule = Granule(path, source)
        good = granule.read("qa_value") > 0.5
        for axis, size in {"nobs": good.sum(), "layer": 12, "corner": 4}.items():
            flat.createDimension(axis, size)
        for name, variable in granule.variables.items():
            if name in VARIABLES and variable.ndim > 2:
                kept = BLENDED_VALUE if name.endswith("corrected") else name
                axes = "nobs", *variable.dimensions[3:]
                flat.createVariable(kept, "f4", axes)[:] = granule.read(name)[good]
        flat.createVariable("time_utc", str, "nobs")[:] = source["PRODUCT/time_utc"][0][
            good.nonzero()[0]
        ]
    return target
