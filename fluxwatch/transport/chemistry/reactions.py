"""A reduced mechanism of NOx, VOC, HCHO, CO and O3. Amounts are in ppb; carbon is not conserved.

FVOC and SVOC are fast and slow lumped anthropogenic VOC, OVOC their products, and ONIT organic
nitrates. The constants are MOZART-TS1's, and the photolysis is the Master Chemical Mechanism's.
"""

from collections.abc import Mapping
from math import log

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.transport.chemistry.rates import (
    NITROGEN,
    OXYGEN,
    Conditions,
    Rate,
    Sunlit,
    arrhenius,
    deposition,
    photolysis,
    times,
    troe,
)

#: Not measured, but fitted to a full mechanism by ``tools/fit_chemistry.py``.
FITTED = {
    "fast_oh": 2.46e-11,
    "slow_oh": 3.02e-12,
    "ovoc_oh": 3.09e-11,
    "onit_oh": 1.7e-13,
    "fast_hcho": 0.859,
    "fast_ovoc": 0.515,
    "ro2_hcho": 0.0331,
    "ro2_ovoc": 1.78,
    "ro2_onit": 0.0853,
    "iso_hcho": 0.669,
    "iso_ovoc": 3.24,
    "iso_onit": 0.0812,
    "low_ovoc": 0.265,
    "low_hcho": 0.4,
    "ovoc_hcho": 0.0239,
    "ovoc_aco3": 0.257,
    "ovoc_light": 0.0505,
    "onit_light": 0.0535,
    "night": 0.304,
}
#: The share of FVOC, by moles, in the urban mixture of the fit: ethene, other alkenes, xylenes.
FAST_SHARE = 0.31
#: The species that hold nitrogen; each has one atom.
NITROGEN_SPECIES = "NO", "NO2", "PAN", "ONIT", "HNO3"
#: What the solver watches, and in ppb the amounts below which errors count as absolute.
FLOORS = {"O3": 0.1, "NO2": 0.02, "HCHO": 0.05}
TOLERANCE = 0.01
#: Those that last for an hour or more, even at noon.
SLOW = "CO", "FVOC", "SVOC", "HCHO", "OVOC", "ONIT", "H2O2", "MOOH", "HNO3"
#: The species that the wind carries, of which the first are emitted. The rest last for seconds.
EMITTED = "NO", "NO2", "CO", "FVOC", "SVOC", "ISOP"
CARRIED = *EMITTED, "O3", "HCHO", "OVOC", "PAN", "ONIT", "H2O2", "MOOH"
#: Round speeds, typical of summer vegetation and of water.
DEPOSITION: dict[str, Rate] = {
    "O3 ->": deposition(0.6, 0.2, 0.04),
    "NO2 ->": deposition(0.4, 0.1, 0.01),
    "PAN ->": deposition(0.3, 0.1, 0.01),
    "ONIT ->": deposition(1.0, 0.3, 0.3),
    "HCHO ->": deposition(0.7, 0.25, 0.4),
    "OVOC ->": deposition(0.3, 0.1, 0.1),
    "H2O2 ->": deposition(1.5, 0.5, 0.8),
    "MOOH ->": deposition(0.4, 0.15, 0.3),
}

_METHANE = 1900e-9
_O1D, _H2O2 = photolysis(6.073e-5, 1.743, 0.474), photolysis(1.041e-5, 0.723, 0.279)
_NO2, _MOOH = photolysis(1.165e-2, 0.244, 0.267), photolysis(7.649e-6, 0.682, 0.279)
_RADICALS, _MOLECULES = photolysis(4.642e-5, 0.762, 0.353), photolysis(6.853e-5, 0.477, 0.323)
_PAN = troe(7.3e-29, 4.1, 9.5e-12, 1.6)
_PAN_SPLITS = -log(9.0e-29)  # kept inside the exponential, which float32 could not hold alone


def _meets_water(at: Conditions) -> Floats:
    wet = arrhenius(1.63e-10, 60)(at) * at.water
    dry = arrhenius(2.15e-11, 110)(at) * NITROGEN + arrhenius(3.3e-11, 55)(at) * OXYGEN
    return wet / (wet + dry)


def _peroxide(at: Conditions) -> Floats:
    dry = arrhenius(3.0e-13, 460)(at) + arrhenius(2.1e-33, 920)(at) * at.air
    return dry * (1 + arrhenius(1.4e-21, 2200)(at) * at.water * at.air)


def reactions(fitted: Mapping[str, float] = FITTED) -> dict[str, Rate]:
    """Return the equations with their constants.

    Lanes may differ by the factors ``nox_loss`` and ``hcho``, which are one in the mean.
    """
    # Each NO3 takes two NO2 with it where particles hydrolyse N2O5. By day it is split again.
    night = Sunlit(
        lambda at: np.asarray(fitted["night"] + (2 - fitted["night"]) * at.aerosol),
        lambda sun: 1 / (1 + _NO2.by_sun(sun) / 1e-4),
    )
    table: dict[str, Rate] = {
        "NO2 -> NO + O3": _NO2,
        "NO + O3 -> NO2": arrhenius(3.0e-12, -1500),
        "O3 -> 2 OH": times(_O1D, _meets_water),
        "CO + OH -> HO2": lambda at: 1.44e-13 * (1 + at.air / 4.2e19),
        "OH -> MO2": times(arrhenius(2.45e-12 * _METHANE, -1775), lambda at: at.air),
        "MO2 + NO -> HCHO + HO2 + NO2": arrhenius(2.8e-12, 300),
        "MO2 + HO2 -> MOOH": arrhenius(4.1e-13, 750),
        "MOOH -> HCHO + HO2 + OH": _MOOH,
        "MOOH + OH -> 0.7 MO2 + 0.3 HCHO + 0.3 OH": arrhenius(3.8e-12, 200),
        "HO2 + NO -> OH + NO2": arrhenius(3.44e-12, 260),
        "HO2 + HO2 -> H2O2": _peroxide,
        "H2O2 -> 2 OH": _H2O2,
        "H2O2 + OH -> HO2": arrhenius(1.8e-12),
        "NO2 + OH -> HNO3 * nox_loss": troe(1.8e-30, 3.0, 2.8e-11, 0),
        "NO2 + O3 -> HNO3 * nox_loss": times(night, arrhenius(1.2e-13, -2450)),
        "O3 + HO2 -> OH": arrhenius(1.0e-14, -490),
        "O3 + OH -> HO2": arrhenius(1.7e-12, -940),
        "OH + HO2 ->": arrhenius(4.8e-11, 250),
        "HCHO -> CO + 2 HO2": _RADICALS,
        "HCHO -> CO": _MOLECULES,
        "HCHO + OH -> CO + HO2": arrhenius(5.5e-12, 125),
        "ISOP + OH -> ISO2": arrhenius(2.54e-11, 410),
        "ISOP + O3 -> 0.91 hcho HCHO + 0.5 OVOC + 0.32 OH + 0.37 HO2 + 0.62 CO": arrhenius(
            1.05e-14, -2000
        ),
        "ISO2 + NO -> {iso_no2} NO2 + {iso_no2} HO2 + {iso_onit} ONIT + {iso_hcho} hcho HCHO"
        " + {iso_ovoc} OVOC": arrhenius(4.4e-12, 180),
        "ISO2 + HO2 -> {low_ovoc} OVOC + {low_hcho} hcho HCHO": arrhenius(8.0e-13, 700),
        "FVOC + OH -> RO2 + {fast_hcho} hcho HCHO + {fast_ovoc} OVOC": arrhenius(fitted["fast_oh"]),
        "SVOC + OH -> RO2": arrhenius(fitted["slow_oh"]),
        "RO2 + NO -> {ro2_no2} NO2 + {ro2_no2} HO2 + {ro2_onit} ONIT + {ro2_hcho} hcho HCHO"
        " + {ro2_ovoc} OVOC": arrhenius(4.2e-12, 180),
        "RO2 + HO2 -> {low_ovoc} OVOC": arrhenius(7.5e-13, 700),
        "OVOC + OH -> {ovoc_aco3} ACO3 + {ovoc_ho2} HO2 + 0.5 CO + {ovoc_hcho} hcho HCHO": (
            arrhenius(fitted["ovoc_oh"])
        ),
        "OVOC -> ACO3 + HO2 + CO": times(_MOLECULES, fitted["ovoc_light"]),
        "ONIT + OH -> NO2 + OVOC": arrhenius(fitted["onit_oh"]),
        "ONIT -> NO2 + OVOC + HO2": times(_MOLECULES, fitted["onit_light"]),
        "ACO3 + NO -> MO2 + NO2": arrhenius(8.1e-12, 270),
        "ACO3 + HO2 -> 0.45 OH + 0.45 MO2": arrhenius(4.3e-13, 1040),
        "ACO3 + NO2 -> PAN": _PAN,
        "PAN -> ACO3 + NO2": times(_PAN, lambda at: np.exp(_PAN_SPLITS - 14_000 / at.temperature)),
    }
    rest = {"iso_no2": "iso_onit", "ro2_no2": "ro2_onit", "ovoc_ho2": "ovoc_aco3"}
    yields = dict(fitted) | {name: 1 - fitted[other] for name, other in rest.items()}
    return {equation.format(**yields): rate for equation, rate in table.items()}
