"""What the weather makes of the chemistry's conditions, in every cell of a mesh."""

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.sun import sun_height
from fluxwatch.core.units import DRY_AIR_MOLAR_MASS
from fluxwatch.core.windows import Window
from fluxwatch.transport.air import Air
from fluxwatch.transport.chemistry.rates import Conditions
from fluxwatch.transport.mesh import Mesh

_WATER_MOLAR_MASS = 18.015e-3  # kg mol-1
_CLEAR_SKY = 0.75  # the share of sunlight that reaches the ground under no cloud
# In m. The weather gives only the light at the ground, so clouds are taken to lie between these.
_CLOUD_BASE, _CLOUD_TOP = 1500.0, 6000.0
# Eddies refill the lowest air within a cycle, so deposition draws on this share of the mixed layer.
# Taken from the lowest layer alone, ozone would be a tenth too low just when it is sampled.
_STIRRED = 0.3
_AEROSOL_HEIGHT = 2000.0  # m, over which particles thin to 1/e
# For weather that has none: the standard atmosphere, at a relative humidity near 60 %.
_USUAL_KELVIN, _LAPSE_POWER, _COLDEST, _USUAL_HUMIDITY = 288.0, 0.19, 217.0, 0.007


def conditions(before: Air, after: Air, mesh: Mesh, land: Floats, aerosol: float) -> Conditions:
    """Return those halfway between two instants, as float32 that broadcast to ``[level, y, x]``."""
    air = before.towards(after, Window(before.time, after.time).middle)
    pressure = mesh.pressure(mesh.sigma, air.surface_pressure)
    temperature, humidity = air.layer_temperature, air.humidity
    if temperature is None:
        lowest = np.nan_to_num(air.temperature, nan=_USUAL_KELVIN)
        temperature = np.maximum(lowest * (pressure / pressure[0]) ** _LAPSE_POWER, _COLDEST)
    if humidity is None:
        humidity = _USUAL_HUMIDITY * np.exp(0.07 * (temperature - _USUAL_KELVIN))

    heights, sun = mesh.heights[:, None, None], sun_height(air.time, 0, *mesh.grid.centres)
    shade = np.interp(heights, (_CLOUD_BASE, _CLOUD_TOP), (1, 0))
    # A low sun is dimmed by clear air too, which the photolysis rates already allow for.
    clear = _CLEAR_SKY * np.minimum(0.6 + 0.8 * np.maximum(sun, 0), 1)
    light = 1 - shade * np.maximum(1 - air.clearness / clear, 0)
    edges = np.multiply.outer(mesh.scale_heights(mesh.sigma_edges), air.scale_height)
    depth = np.maximum(_STIRRED * air.mixing_depth, edges[1])
    stirred = np.diff(np.minimum(edges, depth), axis=0) / np.diff(edges, axis=0)
    parts = (
        temperature,
        pressure,
        np.maximum(humidity, 0) * (DRY_AIR_MOLAR_MASS / _WATER_MOLAR_MASS),
        sun,
        light,
        aerosol * np.exp(-heights / _AEROSOL_HEIGHT),
        stirred / depth,
        land,
    )
    return Conditions(*(np.asarray(part, np.float32) for part in parts))
