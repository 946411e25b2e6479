"""Which of a file's variables are emissions, and of which gas."""

import re
from pathlib import Path

import netCDF4
import numpy as np

from fluxwatch.adapters.cf_grid import horizontal_axes
from fluxwatch.adapters.inventory import names
from fluxwatch.adapters.inventory.units import parse_unit
from fluxwatch.adapters.netcdf import Variable, attribute
from fluxwatch.core.units import Species, UnitError
from fluxwatch.errors import InputError

_PLAIN_UNIT = re.compile(r"1|%|K|h?Pa|k?m(\^|\*\*)?2?|degree.*")
_MASS_OR_MOLES = re.compile(r"(?i)\b([kmtg]?g|k?t|ton\w*)\b|mol")


def is_inventory(dataset: netCDF4.Dataset, species: Species) -> bool:
    """Say whether a file has a map that looks like the emission of some gas."""
    for variable in _maps(dataset):
        text = " ".join(_descriptions(variable))
        hinted = names.FLUX.search(text) or names.gas_named([text], species)
        if names.EMISSION.search(text) or (
            (hinted or _has_emission_unit(variable, species))
            and not names.OTHER_QUANTITY.search(text)
        ):
            return True
    return False


def emission_variables(
    path: Path, dataset: netCDF4.Dataset, species: Species
) -> tuple[list[Variable], list[str]]:
    """Return the maps that must be emissions of ``species``, and notes on the choice.

    A map is passed over only if it is plainly something else, so that one with a bad unit is
    refused later rather than lost here.
    """
    if not is_inventory(dataset, species):
        advice = "Use an inventory on a regular grid, with CF coordinates and units"
        raise InputError(path, "it holds no gridded emissions", advice)
    formula = species.name.upper()
    chosen, notes, others = [], [], set()
    for variable in _maps(dataset):
        if _is_ancillary(variable, species):
            continue
        gas = _gas(path, dataset, variable, species)
        if gas not in (species.name, None):
            others.add(str(gas).upper())
        elif names.UNCERTAINTY.search(variable.name):
            notes.append(f"{variable.name} in {path.name} is an uncertainty and was not read.")
        else:
            chosen.append(variable)
            if gas is None:
                notes.append(f"{path.name} names no gas and was taken to hold {formula}.")
    gases = " and ".join(sorted(others))
    if not chosen:
        cause = f"it holds {gases or 'no'} emissions, and only {formula} is read"
        raise InputError(path, cause, f"Use an inventory of {species.long_name}")
    if others:
        notes.append(f"The {gases} in {path.name} was not read.")
    return chosen, notes


def _maps(dataset: netCDF4.Dataset) -> list[Variable]:
    return [
        variable
        for variable in dataset.variables.values()
        if np.issubdtype(variable.dtype, np.number) and horizontal_axes(dataset, variable)
    ]


def _descriptions(variable: Variable) -> list[str]:
    keys = "standard_name", "long_name", "units"
    return [variable.name, *(attribute(variable, key) for key in keys)]


def _has_emission_unit(variable: Variable, species: Species) -> bool:
    try:
        parse_unit(attribute(variable, "units"), species)
    except UnitError:
        return False
    return True


def _is_ancillary(variable: Variable, species: Species) -> bool:
    if _MASS_OR_MOLES.search(attribute(variable, "units")) or _has_emission_unit(variable, species):
        return False
    if names.ANCILLARY.search(variable.name) or attribute(variable, "flag_meanings"):
        return True
    name = variable.name
    hinted = names.EMISSION.search(name) or names.FLUX.search(name)
    plain = _PLAIN_UNIT.fullmatch(attribute(variable, "units"))
    return bool(plain) and not (hinted or names.gas_named([name], species))


def _gas(path: Path, dataset: netCDF4.Dataset, variable: Variable, species: Species) -> str | None:
    """Return the gas, trusting what is said of the variable over what is said of its file."""
    if stated := attribute(variable, "substance") or attribute(variable, "species"):
        return names.gas_named([stated], species) or stated
    keys = "substance", "species", "title", "description", "comment", "url"
    about_file = " ".join(attribute(dataset, key) for key in keys)
    return names.gas_named([*_descriptions(variable), path.stem, about_file], species)
