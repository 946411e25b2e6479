"""What is peculiar to CO2: its products' names, masses of carbon, and fluxes counted downward."""

import re
from dataclasses import replace
from pathlib import Path

from fluxwatch.adapters.inventory.names import spellings
from fluxwatch.adapters.inventory.units import CO2_PER_CARBON, EmissionUnit
from fluxwatch.adapters.netcdf import Variable, attribute
from fluxwatch.core.units import CO2
from fluxwatch.errors import InputError

CARBONTRACKER = {
    "fossil_flux_imp": "fossil",
    "fossil_imp": "fossil",
    "fire_imp": "fire",
    "bio_flux_opt": "biosphere",
    "fire_flux_imp": "fire",
    "ocn_flux_opt": "ocean",
}
SEA_FLUX, SEAFLUX_AXES = "fgco2", ("wind", "product")
#: The sectors of the variables whose names are known.
COMPONENTS = CARBONTRACKER | {SEA_FLUX: "ocean"}

# Tried in order, so that a part of respiration is not taken for all of it.
_ROLES = {
    "uptake": r"gpp|gee|gross|uptake|photosynthesis",
    "net growth": r"npp",
    "plant respiration": r"ra|autotrophic",
    "soil respiration": r"rh|hr|heterotrophic",
    "respiration": r"res|resp|respiration|reco|ter",
    "other": r"fossil|ff|anthro|anthropogenic|fires?|burning|biofuel",
    "ocean": r"oceans?|ocn|oce|sea",
    "biosphere": r"nee|nep|nbp|bio|biosphere|biospheric|biogenic|land|ecosystem",
}
AS_CARBON = re.compile(r"(?i)(?<![a-z])as.carbon(?!.?dioxide)")
_CARBON_UNIT = re.compile(r"\b([kmMTPG]?g|[kMG]?t) ?C\b")
_CARBON = re.compile(r"(?i)carbon(?!.?(dioxide|tracker))")
_DOWNWARD = re.compile(r"(?i)_downward_|positive\W*(down|into.(the.)?(ocean|sea|land))")
_PRODUCTION = re.compile(r"(?i)(?<![a-z])n[ebp]p(?![a-z])")  # a gain of the land, by definition
_OF_ECOSYSTEMS = re.compile(r"(?i)(?<![a-z])(gpp|gee|nee|n[ebp]p|reco|resp|respiration)(?![a-z])")


def role_named(name: str) -> str | None:
    """Say which part of the carbon cycle the name of a variable or a sector stands for."""
    words = re.findall(r"[a-z]+", COMPONENTS.get(name, name).lower())
    fitting = (role for role in _ROLES if any(re.fullmatch(_ROLES[role], word) for word in words))
    return next(fitting, None)


def as_upward_co2(path: Path, variable: Variable, unit: EmissionUnit) -> EmissionUnit:
    """Correct a unit by what the variable's other attributes say of its mass and its sign."""
    keys = "standard_name", "long_name", "substance", "species"
    said = " ".join([variable.name, *(attribute(variable, key) for key in keys)])
    factor = unit.factor
    if unit.is_bare_mass and AS_CARBON.search(said):
        factor *= CO2_PER_CARBON
    elif unit.is_bare_mass and _may_be_carbon(variable.name, said):
        cause = f"{variable.name!r} does not say whether its mass is of carbon or of CO2"
        advice = "Say which in its units, as in 'g C m-2 d-1' or 'kg CO2 m-2 s-1'"
        raise InputError(path, cause, advice)
    direction = (
        f"{said} {attribute(variable, 'comment')} positive {attribute(variable, 'positive')}"
    )
    is_downward = _DOWNWARD.search(direction) or _PRODUCTION.search(variable.name)
    return replace(unit, factor=-factor if is_downward else factor)


def _may_be_carbon(name: str, said: str) -> bool:
    """Say whether a mass is in doubt: ecologists weigh the carbon, and inventories the gas."""
    is_hinted = _CARBON.search(said) or _OF_ECOSYSTEMS.search(name)
    return bool(_CARBON_UNIT.search(said) or (is_hinted and not re.search(spellings(CO2), said)))
