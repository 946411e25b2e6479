"""The twin's satellite and stations, with the faults of real ones."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters.tropomi.methane import column_operator
from fluxwatch.core.arrays import Bools, Floats, Labels, Times
from fluxwatch.core.observations import Observations
from fluxwatch.core.units import PPB, SPECIES, Species
from fluxwatch.core.windows import HOUR, Window
from fluxwatch.synthetic.formats.tropomi import write_tropomi
from fluxwatch.synthetic.waves import Waves
from fluxwatch.synthetic.world import BOX, World, climatology, hours, kilometres

_SCANLINES, _POSITIONS, _PIXEL_KM, _HEADING = 180, 165, 7.0, np.radians(12)
_KERNEL = np.linspace(1.05, 0.75, 12)
_STATIONS = 25


@dataclass(frozen=True)
class Overpass:
    """One orbit over the box. Arrays are ``[scanline, position, ...]``."""

    world: World
    times: Times
    corner_lon: Floats
    corner_lat: Floats
    clear: Bools

    @classmethod
    def on(cls, world: World, day: Window) -> Overpass:
        """Fly over at 13:30 local time. Clouds hide about 65 %, and one orbit in ten is lost."""
        rng = world.rng("orbit", day.start)
        along, across = np.meshgrid(
            _PIXEL_KM * (np.arange(_SCANLINES + 1) - _SCANLINES / 2 + rng.uniform(-1, 1)),
            _PIXEL_KM * (np.arange(_POSITIONS + 1) - _POSITIONS / 2 + rng.uniform(-20, 20)),
            indexing="ij",
        )
        x = across * np.cos(_HEADING) - along * np.sin(_HEADING)
        y = across * np.sin(_HEADING) + along * np.cos(_HEADING)
        lon, lat = (
            np.stack([at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]], axis=-1)
            for at in (66.0 + x / 78.6, 45.0 + y / 111.2)
        )
        cloud = Waves.draw(rng, (40, 2000), count=32)(x[1:, 1:], y[1:, 1:]) + rng.normal(0.45, 0.5)
        west, south, east, north = BOX
        inside = ((lon > west) & (lon < east) & (lat > south) & (lat < north)).all(axis=-1)
        first = day.start + 9 * HOUR + np.timedelta64(int(rng.uniform(-20, 40) * 60_000), "ms")
        times = first + np.arange(_SCANLINES) * np.timedelta64(1080, "ms")
        return cls(world, times, lon, lat, (cloud < 0) & inside & (rng.random() > 0.1))

    @property
    def centres(self) -> tuple[Floats, Floats]:
        """The pixels' longitudes and latitudes."""
        return self.corner_lon.mean(axis=-1), self.corner_lat.mean(axis=-1)

    @property
    def layer_edges(self) -> Floats:
        """The retrieval's pressures in Pa, from the ground up."""
        ground = self.world.surface_pressure(*self.centres, self.times[0]).astype(np.float64)
        return np.linspace(ground, 10.0, len(_KERNEL) + 1, axis=-1)

    @property
    def prior_profile(self) -> Floats:
        """The retrieval's first guess in mol/mol."""
        edges = self.layer_edges
        return climatology((edges[..., 1:] + edges[..., :-1]) / 2)

    def targets(self) -> Observations:
        """Return the clear pixels, for the truth to be sampled at."""
        lon, lat = (at[self.clear] for at in self.centres)
        time = np.broadcast_to(self.times[:, None], self.clear.shape)[self.clear]
        prior = self.prior_profile[self.clear]
        operator = column_operator(_KERNEL + 0 * prior, prior, np.ones_like(prior))
        points = targets_at(lon, lat, np.full(lon.size, np.nan), time, time).arrays()
        columns = {**operator._asdict(), "layer_edges": self.layer_edges[self.clear]}
        return Observations(**(points | columns))

    def write(self, folder: Path, truth: Floats) -> None:
        """Write the orbit's file, with noise, patchy errors, stripes and biases on the truth."""
        if not self.clear.any():
            return
        rng, (lon, lat) = self.world.rng("retrieval", self.times[0]), self.centres
        albedo = self.world.albedo(lon, lat)
        error = rng.normal(0, 10, lon.shape) + rng.normal(0, 6, _POSITIONS)
        error += 4 * Waves.draw(rng, (30, 400), count=32)(*kilometres(lon, lat))
        error += self.world.rng("satellite bias").normal(0, 6) + 30 * (albedo - 0.2)
        value = np.full(lon.shape, np.nan)
        value[self.clear] = truth
        # Cloud edges carry values that are far too low, flagged as the real product flags them.
        doubtful = ~self.clear & np.roll(self.clear, 1, axis=1)
        value[doubtful] = 1750 * PPB
        write_tropomi(
            folder,
            orbit=34_370 + int(hours(self.times[0]) * 14.2 / 24),
            times=self.times,
            lon=lon,
            lat=lat,
            corner_lon=self.corner_lon,
            corner_lat=self.corner_lat,
            value=value + PPB * error,
            qa=np.select([self.clear, doubtful], [1.0, 0.4]),
            albedo=albedo,
            surface_pressure=self.layer_edges[..., 0],
            kernel=_KERNEL,
            prior_profile=self.prior_profile,
        )


def station_targets(world: World, day: Window) -> Observations:
    """Return a day's hourly means at towers scattered over the box."""
    rng = world.rng("stations")
    lon, lat = rng.uniform(60.5, 71.5, _STATIONS), rng.uniform(40.5, 49.5, _STATIONS)
    height = rng.choice(np.array([30.0, 50.0, 100.0]), _STATIONS)
    return tower_targets(world, day, lon, lat, height)


def tower_targets(
    world: World, day: Window, lon: Floats, lat: Floats, height: Floats | None = None
) -> Observations:
    """Return a day's hourly means at some towers; a twentieth are missing."""
    height = np.resize([30.0, 50.0, 100.0], lon.size) if height is None else height
    working = world.rng("station gaps", day.start).random((24, lon.size)) > 0.05
    hour, site = np.nonzero(working)
    start = day.start + hour * HOUR
    names = np.array([f"tower-{number + 1:02d}" for number in range(lon.size)])
    return targets_at(
        lon[site].round(4), lat[site].round(4), height[site], start, start + HOUR, names[site]
    )


def station_table(
    world: World, targets: Observations, truth: Floats, species: Species, error: float
) -> pd.DataFrame:
    """Return the rows of a station table, with the instruments' noise on the truth."""
    draws = world.rng("station noise", targets.start[0]).normal(size=(len(SPECIES), truth.size))
    noise = error * draws[list(SPECIES).index(species.name)]
    return pd.DataFrame(
        {
            "site": targets.site,
            "lon": targets.lon,
            "lat": targets.lat,
            "time": np.datetime_as_string(targets.start, "s", "UTC"),
            "species": species.name,
            "value": ((truth + noise) / species.scale).round(2),
            "unit": species.unit,
            "height": targets.height,
            "uncertainty": round(error / species.scale, 3),
            "duration": 3600,
        }
    )


def targets_at(
    lon: Floats, lat: Floats, height: Floats, start: Times, end: Times, site: Labels | str = ""
) -> Observations:
    """Return samples at points, which have no value yet."""
    names, unknown = np.broadcast_to(site, lon.shape), np.zeros(lon.shape)
    return Observations.at_points(
        dataset=names, site=names, lon=lon, lat=lat, height=height,
        start=start, end=end, value=unknown, error=unknown,
    )  # fmt: skip
