"""Clean tropospheric air, for the inflow that no file gives.

The values are round ones, typical of the remote northern middle latitudes in the ozonesondes of
Logan (1999) and the aircraft composites of Emmons et al. (2000). They have no season and no hour.
"""

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.units import PPB

_PRESSURES = 10_000.0, 30_000.0, 50_000.0, 70_000.0, 85_000.0, 100_000.0  # Pa
# In ppb at those pressures. The stratosphere is left out: its height changes with latitude and
# weather, and its ozone in the wrong place would be mixed down to the stations.
_PROFILES = {
    "NO2": (0.04, 0.025, 0.02, 0.02, 0.03, 0.05),
    "NO": (0.06, 0.035, 0.012, 0.008, 0.008, 0.01),
    "PAN": (0.1, 0.2, 0.2, 0.15, 0.08, 0.04),
    "ONIT": (0.005, 0.01, 0.01, 0.015, 0.02, 0.02),
    "HCHO": (0.02, 0.05, 0.12, 0.22, 0.35, 0.45),
    "ISOP": (0.0, 0.0, 0.0, 0.0, 0.0, 0.0),  # it lasts for an hour
    "FVOC": (0.0, 0.003, 0.005, 0.01, 0.02, 0.03),
    "SVOC": (0.03, 0.1, 0.15, 0.2, 0.25, 0.3),
    "OVOC": (0.005, 0.015, 0.025, 0.04, 0.06, 0.08),
    "CO": (50.0, 80.0, 90.0, 95.0, 100.0, 100.0),
    "O3": (100.0, 72.0, 60.0, 52.0, 46.0, 40.0),
    "H2O2": (0.05, 0.2, 0.6, 1.0, 1.2, 1.0),
    "MOOH": (0.03, 0.1, 0.25, 0.4, 0.5, 0.5),
}
#: The species that flow in.
NAMES = tuple(_PROFILES)


def background(pressure: Floats, o3_ppb: float, co_ppb: float) -> dict[str, Floats]:
    """Return each species in mol/mol at ``pressure`` in Pa, which may have any shape.

    The profiles of O3 and CO are scaled to have the given values at 1000 hPa.
    """
    ground = {"O3": o3_ppb, "CO": co_ppb}
    return {
        name: np.interp(pressure, _PRESSURES, ppb)
        * (PPB * ground[name] / ppb[-1] if name in ground else PPB)
        for name, ppb in _PROFILES.items()
    }
