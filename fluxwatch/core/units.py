"""Species, physical constants, and the conversion of units on reading."""

import re
from dataclasses import dataclass, replace

EARTH_RADIUS = 6_371_000.0  # m
GRAVITY = 9.80665  # m s-2
DRY_AIR_MOLAR_MASS = 28.9647e-3  # kg mol-1
DRY_AIR_GAS_CONSTANT = 287.05  # J kg-1 K-1
AVOGADRO = 6.02214076e23  # mol-1
DAY = 86_400.0  # s
YEAR = 365 * DAY  # s; the year in which rates are reported
TG_PER_YEAR = 1e9 / YEAR  # kg s-1
PPB = 1e-9  # mol mol-1


class UnitError(ValueError):
    """A unit is missing or unknown."""


@dataclass(frozen=True)
class Species:
    """A gas, with the unit in which people quote it."""

    name: str
    long_name: str  # as in CF standard names
    molar_mass: float  # kg mol-1
    unit: str
    plausible: tuple[float, float]  # mol mol-1 near the ground; beyond it the unit is in doubt

    @property
    def scale(self) -> float:
        """The usual unit in mol/mol."""
        return mole_fraction_scale(self.unit)


CH4 = Species("ch4", "methane", 16.043e-3, "ppb", (1_000e-9, 100_000e-9))
CO2 = Species("co2", "carbon_dioxide", 44.009e-3, "ppm", (250e-6, 2_000e-6))
CO = Species("co", "carbon_monoxide", 28.010e-3, "ppb", (10e-9, 50_000e-9))
NO2 = Species("no2", "nitrogen_dioxide", 46.006e-3, "ppb", (0.0, 1_000e-9))
HCHO = Species("hcho", "formaldehyde", 30.026e-3, "ppb", (0.0, 200e-9))
O3 = Species("o3", "ozone", 47.998e-3, "ppb", (0.0, 600e-9))
NOX = replace(NO2, name="nox", long_name="nox_expressed_as_nitrogen_dioxide")
# The molar mass is that of the urban mixture to which the chemistry is fitted.
NMVOC = Species("nmvoc", "nmvoc", 63.2e-3, "ppb", (0.0, 10_000e-9))
NO_MOLAR_MASS, ISOPRENE_MOLAR_MASS = 30.006e-3, 68.12e-3  # kg mol-1

#: What instruments measure, and what inventories list.
SPECIES = {species.name: species for species in (CH4, CO2, CO, NO2, HCHO, O3)}
EMITTED = {species.name: species for species in (CH4, CO2, CO, NOX, NMVOC)}
#: What is observed of each gas that an ensemble may carry.
OBSERVED = {"ch4": CH4, "co2": CO2, "co": CO, "nox": NO2, "nmvoc": HCHO, "o3": O3}

_MOLE_FRACTIONS = {
    1.0: ("mol/mol", "molmol-1", "v/v"),
    1e-6: ("ppm", "ppmv", "1e-6", "umol/mol", "umolmol-1", "micromol/mol", "micromolmol-1"),
    1e-9: ("ppb", "ppbv", "1e-9", "nmol/mol", "nmolmol-1", "nanomol/mol", "nanomolmol-1"),
}


def mole_fraction_scale(unit: str) -> float:
    """Return the factor that turns a value in ``unit`` into mol/mol."""
    spelling = re.sub(r"[\s^*]|dry", "", re.sub("[\u00b5\u03bc]", "u", unit.lower()))
    for scale, spellings in _MOLE_FRACTIONS.items():
        if spelling in spellings:
            return scale
    raise UnitError(f"{unit!r} is not a known unit of mole fraction (ppb, ppm or mol/mol)")
