"""Deep convection, as one updraught in each column whose strength follows from its rain.

After Austin and Houze (1973) and Feichter and Crutzen (1990), the updraught lifts as much air as
carries the water that falls. It draws on the boundary layer, and leaves its air in the upper half
of the cloud. The air between sinks to make room, so no layer's mass changes. There is no
downdraught, and clouds that do not rain are left to the boundary layer's mixing.
"""

import numba
import numpy as np

from fluxwatch.core.arrays import Floats, parallel_kernel
from fluxwatch.core.units import DRY_AIR_GAS_CONSTANT

_RAIN_SHARE = 0.5  # of the vapour that enters a cloud; the rest evaporates again
_TYPICAL_HUMIDITY, _DRIEST = 0.012, 0.003  # kg kg-1, under a raining cloud
_TYPICAL_TOP, _LOWEST_TOP = 0.3, 0.65  # of the surface pressure
_LOWEST_BASE = 0.06  # scale heights above the ground, or 500 m
_HEAT_CAPACITY, _LATENT_HEAT = 1005.0, 2.5e6  # J kg-1 K-1, and J kg-1


def updraught(rain: Floats, humidity: Floats | None) -> Floats:
    """Turn kg m-2 s-1 of convective rain into those of air, given ``humidity[level, y, x]``."""
    vapour = _TYPICAL_HUMIDITY if humidity is None else np.maximum(humidity[0], _DRIEST)
    return np.asarray(np.maximum(rain, 0) / (_RAIN_SHARE * vapour), np.float32)


def cloud_top(pressure: Floats, temperature: Floats | None, humidity: Floats | None) -> Floats:
    """Return the pressure up to which air from the ground is buoyant; all are ``[level, y, x]``.

    That is the highest level whose saturated air would hold less moist static energy than it.
    """
    if temperature is None or humidity is None:
        return np.asarray(_TYPICAL_TOP * pressure[0], np.float32)
    rise = (temperature[1:] + temperature[:-1]) / 2 * np.log(pressure[:-1] / pressure[1:])
    dry = _HEAT_CAPACITY * temperature[1:] + DRY_AIR_GAS_CONSTANT * np.cumsum(rise, axis=0)
    vapour = 611.2 * np.exp(
        17.67 * (temperature[1:] - 273.15) / (temperature[1:] - 29.65)
    )  # Bolton
    saturated = dry + _LATENT_HEAT * 0.622 * vapour / pressure[1:]
    is_buoyant = saturated < _HEAT_CAPACITY * temperature[0] + _LATENT_HEAT * humidity[0]
    # The rain shows that there is a cloud, even where the cell's mean air could not make one.
    lowest = _LOWEST_TOP * pressure[0]
    return np.asarray(
        np.where(is_buoyant, pressure[1:], np.inf).min(axis=0).clip(max=lowest), np.float32
    )


def cloud_layers(altitudes: Floats, base: Floats, top: Floats) -> Floats:
    """Return ``[2, y, x]``, the number of layers below the cloud's base and below its top.

    All are in scale heights above the ground; ``altitudes`` are of the layers' middles.
    """
    below = np.searchsorted(altitudes, np.maximum(base, _LOWEST_BASE)).clip(1, len(altitudes) - 1)
    return np.stack([below, np.searchsorted(altitudes, top + 1e-3).clip(below + 1, len(altitudes))])


@parallel_kernel
def convect(q: Floats, air: Floats, lifted: Floats, layers: Floats, strength: Floats) -> None:
    """Lift ``lifted[y, x]`` kg of the ``air[level, y, x]``, times ``strength[y, x, lane]``."""
    levels, rows, columns, lanes = q.shape
    for j in numba.prange(rows):
        through, rising = np.empty(levels + 1, np.float32), np.empty(lanes, np.float32)
        for i in range(columns):
            if lifted[j, i] <= 0:
                continue
            base, top = int(layers[0, j, i]), int(layers[1, j, i])
            mass, own = air[:top, j, i], strength[j, i]
            fed, cloud, below = mass[:base].sum(), mass[base:].sum(), 0.0
            # The share of the updraught that passes each layer's lower edge.
            through[0], most = 0.0, 0.0
            for k in range(top):
                below += mass[k]
                through[k + 1] = min(below / fed, 1.0, max(2 * (fed + cloud - below) / cloud, 0.0))
                most = max(most, max(through[k], through[k + 1]) / mass[k])
            through[top] = 0.0
            steps = int(lifted[j, i] * own.max() * most) + 1
            for _ in range(steps):
                rising[:] = 0.0
                for k in range(base):
                    share, here = through[k + 1] - through[k], q[k, j, i]
                    for lane in range(lanes):
                        rising[lane] += share * here[lane]
                for k in range(top):
                    turnover = np.float32(lifted[j, i] / (steps * mass[k]))
                    sinks = turnover * through[k + 1]
                    leaves = turnover * max(through[k] - through[k + 1], np.float32(0))
                    here, above = q[k, j, i], q[min(k + 1, top - 1), j, i]
                    for lane in range(lanes):
                        gain = sinks * (above[lane] - here[lane]) + leaves * (
                            rising[lane] - here[lane]
                        )
                        here[lane] += own[lane] * gain
