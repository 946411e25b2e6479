"""Where a sample of known altitude lies over the model's smooth ground."""

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.interpolate import Stencil
from fluxwatch.core.observations import Observations
from fluxwatch.transport.mesh import STANDARD_SCALE_HEIGHT, Mesh

# The ICAO standard atmosphere. The weather departs from it by about 100 m, and in storms by 300.
_SEA_LEVEL = 101_325.0  # Pa
_LAPSE_HEIGHT, _EXPONENT = 44_330.8, 5.25588  # m, and a pure number
_TROPOPAUSE, _UPPER_SCALE_HEIGHT = 11_000.0, 6_341.6  # m


def standard_pressure(altitude: Floats) -> Floats:
    """Return the pressure in Pa at some metres above the sea."""
    below = np.minimum(altitude, _TROPOPAUSE)
    above = np.exp((below - altitude) / _UPPER_SCALE_HEIGHT)
    return np.asarray(_SEA_LEVEL * (1 - below / _LAPSE_HEIGHT) ** _EXPONENT * above)


def above_ground(samples: Observations, mesh: Mesh, surface_pressure: Floats) -> Floats:
    """Return the height, as ``Mesh.heights`` counts it, of the layer at each sample's altitude.

    It is negative under the model's ground, infinite above its top, and NaN with no altitude.
    """
    ground = Stencil.around(mesh.grid, samples.lon, samples.lat).apply(surface_pressure)[0]
    sigma = (standard_pressure(samples.altitude) - mesh.top) / (ground - mesh.top)
    return np.where(
        sigma < 0, np.inf, STANDARD_SCALE_HEIGHT * mesh.scale_heights(np.maximum(sigma, 0))
    )
