"""Which of each global model's gases make up the chemistry's species, mole for mole.

Ketones and ethane are left out: they react 10 to 100 times slower than the class they would join.
"""

from typing import NamedTuple

from fluxwatch.core.units import CO, HCHO, ISOPRENE_MOLAR_MASS, NO2, NO_MOLAR_MASS, O3


class CamsGas(NamedTuple):
    """One of CAMS's mass ratios."""

    species: str
    requested_as: str
    molar_mass: float  # kg mol-1


_AS_NAMED = {name: (name,) for name in ("O3", "CO", "NO2", "NO", "PAN", "H2O2")}

WACCM = _AS_NAMED | {
    "HCHO": ("CH2O",),
    "MOOH": ("CH3OOH",),
    "ISOP": ("ISOP",),
    "ONIT": ("ALKNIT", "HONITR", "ISOPNITA", "ISOPNITB", "NOA", "ONITR"),
    "FVOC": ("C2H4", "C3H6", "BIGENE", "XYLENES"),
    "SVOC": ("C3H8", "BIGALK", "TOLUENE"),
    "OVOC": ("CH3CHO", "CH3COCHO", "GLYOXAL", "MACR", "MVK"),
}
# Its VOC are counted by carbon atoms in some versions, and the files do not say in which.
GEOS_CHEM = _AS_NAMED | {"HCHO": ("CH2O",), "MOOH": ("MP",)}

#: By name in the files. Those give no molar mass for groups such as paraffins, so none is here.
CAMS_GASES = {
    "go3": CamsGas("O3", "ozone", O3.molar_mass),
    "co": CamsGas("CO", "carbon_monoxide", CO.molar_mass),
    "no2": CamsGas("NO2", "nitrogen_dioxide", NO2.molar_mass),
    "no": CamsGas("NO", "nitrogen_monoxide", NO_MOLAR_MASS),
    "pan": CamsGas("PAN", "peroxyacetyl_nitrate", 121.05e-3),
    "h2o2": CamsGas("H2O2", "hydrogen_peroxide", 34.015e-3),
    "hcho": CamsGas("HCHO", "formaldehyde", HCHO.molar_mass),
    "ch3ooh": CamsGas("MOOH", "methyl_peroxide", 48.041e-3),
    "c5h8": CamsGas("ISOP", "isoprene", ISOPRENE_MOLAR_MASS),
    "c2h4": CamsGas("FVOC", "ethene", 28.054e-3),
    "c3h6": CamsGas("FVOC", "propene", 42.081e-3),
    "c3h8": CamsGas("SVOC", "propane", 44.097e-3),
    "ispd": CamsGas("OVOC", "methacrolein_mvk", 70.091e-3),
    "ch3cocho": CamsGas("OVOC", "methyl_glyoxal", 72.063e-3),
}
CAMS = {
    species: tuple(name for name, gas in CAMS_GASES.items() if gas.species == species)
    for species, *_ in CAMS_GASES.values()
}
