"""Small inputs that several test files share."""

import numpy as np

from fluxwatch.adapters.observations.columns import Operator, as_columns
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.units import CH4, GRAVITY, PPB
from fluxwatch.core.windows import HOUR
from fluxwatch.transport.air import Air
from fluxwatch.transport.inflow import Inflow
from fluxwatch.transport.model import Tracer

NOON = np.datetime64("2024-06-01T12:00", "ms")


def points(lon, lat, *, value=1900.0, error=15.0, height=10.0, start=NOON, end=None, site="a"):
    """Samples at points, with values and errors in ppb."""
    end = start if end is None else end
    lon, lat, value, error, height, start, end, site = np.broadcast_arrays(
        np.atleast_1d(lon).astype(float), lat, value, error, height, start, end, site
    )
    return Observations.at_points(
        dataset=np.full(lon.size, "test"), site=site, lon=lon, lat=lat.astype(float), height=height,
        start=start, end=end, value=value * PPB, error=error * PPB,
    )  # fmt: skip


def columns(lon, lat, *, ground=1000e2, **more):
    """Plain column means over twelve layers, with a prior of 1900 ppb."""
    base = points(lon, lat, height=np.nan, **more)
    layers = np.ones((len(base), 12))
    edges = np.linspace(np.broadcast_to(ground, len(base)), 0, 13, axis=1)
    operator = Operator(edges, layers / 12, layers * 1900 * PPB, base.offset)
    return as_columns(base, operator, Platform.SATELLITE)


def steady_weather(mesh, hours, u=0.0, v=0.0, depth=1000.0, updraught=0.0):
    flat = np.ones(mesh.grid.shape)
    u, v = (np.broadcast_to(wind, mesh.shape).astype(np.float32) for wind in (u, v))
    mass = (1000e2 - mesh.top) / GRAVITY * flat
    mixing, clouds = (8400 * flat, depth * flat, "weather"), (updraught * flat, 1.2 * flat, True)
    return [
        Air(
            NOON + hour * HOUR,
            1000e2 * flat,
            mass,
            u,
            v,
            *mixing,
            *clouds,
            293 * flat,
            flat / 2,
            True,
        )
        for hour in range(hours + 1)
    ]


def tracer(mesh, lanes, flux=0.0, heights=(0, 0), inflow=0.0, **more):
    emissions = np.broadcast_to(flux, (1, *mesh.grid.shape, lanes))
    release = mesh.release_profile(*heights)[None]
    return Tracer(CH4, 1900 * PPB, Inflow.uniform(mesh.shape, inflow), emissions, release, **more)
