"""The ozone twin's satellite and monitors. Like its world, they are not changed for a score."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fluxwatch.adapters.observations.columns import as_columns
from fluxwatch.adapters.pixels import air_column
from fluxwatch.config.roles import Role
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.units import AVOGADRO, PPB
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.synthetic.formats.tropomi_columns import stated_operator, write_column_orbit
from fluxwatch.synthetic.instruments import Overpass, targets_at
from fluxwatch.synthetic.ozone_world import OzoneWorld, kilometres
from fluxwatch.synthetic.waves import Waves
from fluxwatch.synthetic.world import hours

_E15 = 1e19 / AVOGADRO  # 1e15 molecules cm-2, in mol m-2
# In that unit: a pixel's noise, patchy errors and a lasting bias; and the patches' relative error.
_RETRIEVALS: dict[Role, tuple[float, float, float, float]] = {
    "tropomi_no2": (0.6, 0.2, 0.15, 0.15),
    "tropomi_hcho": (7.0, 0.7, 0.5, 0.1),
    "tropomi_co": (60.0, 20.0, 40.0, 0.01),
}
# The noise in ppb, and the lasting relative error of a site, for what is emitted just beside it.
_MONITORS = {"no2": (0.5, 0.15), "co": (30.0, 0.1), "o3": (1.5, 0.04)}
_INLET = 10.0  # m


def overpass(world: OzoneWorld, day: Window) -> Overpass:
    """Move the methane twin's orbit, with its clouds, to this world's place and time."""
    orbit = Overpass.on(world, day)
    lon, lat = 114.5 + 0.75 * (orbit.corner_lon - 66), 30 + 0.8 * (orbit.corner_lat - 45)
    return replace(orbit, times=orbit.times - 3 * HOUR, corner_lon=lon, corner_lat=lat)


def pixel_targets(orbit: Overpass, role: Role) -> Observations:
    """Return the clear pixels of one product."""
    operator = stated_operator(role, orbit.layer_edges[orbit.clear, 0])
    return as_columns(orbit.targets(), operator, Platform.SATELLITE)


def write_orbit(folder: Path, orbit: Overpass, role: Role, truth: Floats) -> None:
    """Write one product's file, with its errors on the truth."""
    if not orbit.clear.any():
        return
    noise, patchy, bias, relative = _RETRIEVALS[role]
    rng, (lon, lat) = orbit.world.rng(role, orbit.times[0]), orbit.centres
    ground, column = orbit.layer_edges[..., 0], np.full(lon.shape, np.nan)
    column[orbit.clear] = truth * air_column(ground[orbit.clear])
    first, second = (Waves.draw(rng, (30, 600), count=32)(*kilometres(lon, lat)) for _ in range(2))
    error = rng.normal(0, noise, lon.shape) + patchy * first
    error += orbit.world.rng(f"{role} bias").normal(0, bias)
    write_column_orbit(
        folder, role, orbit=34_370 + int(hours(orbit.times[0]) * 14.2 / 24), times=orbit.times,
        lon=lon, lat=lat, corner_lon=orbit.corner_lon, corner_lat=orbit.corner_lat,
        column=column * (1 + relative * second) + _E15 * error, precision=_E15 * noise,
        qa=1.0 * orbit.clear, surface_pressure=ground,
    )  # fmt: skip


def monitor_targets(world: OzoneWorld, day: Window) -> Observations:
    """Return a day's hourly means at every monitor, hour by hour."""
    lon, lat = world.monitors
    hour, site = np.indices((24, lon.size)).reshape(2, -1)
    start = day.start + hour * HOUR
    return targets_at(lon[site], lat[site], np.full(site.size, _INLET), start, start + HOUR)


def readings(world: OzoneWorld, day: Window, species: str, truth: Floats) -> Floats:
    """Return ``[hour, site]`` with the monitors' errors; a twentieth are missing."""
    (noise, local), rng = _MONITORS[species], world.rng(f"{species} noise", day.start)
    values = truth.reshape(24, -1)
    values = values * world.rng(f"{species} sites").lognormal(-(local**2) / 2, local, len(values.T))
    values = np.maximum(values + PPB * rng.normal(0, noise, values.shape), 0)
    return np.where(rng.random(values.shape) < 0.05, np.nan, values)
