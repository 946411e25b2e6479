"""TCCON's public GGG2020 files: columns of several gases, seen from the ground against the sun."""

from functools import partial

import numpy as np

from fluxwatch.adapters.netcdf import attribute
from fluxwatch.adapters.observations.columns import Operator, at_columns, edges_around
from fluxwatch.adapters.observations.contents import Candidates, Contents
from fluxwatch.adapters.observations.scales import PASCALS
from fluxwatch.adapters.observations.variables import Variables
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.observations import Platform
from fluxwatch.core.units import DRY_AIR_MOLAR_MASS, SPECIES, Species

DATASET = "tccon"
_WATER_MOLAR_MASS = 18.015e-3  # kg mol-1
# The prior profiles are of wet air by design, and so have units of their own.
_FRACTIONS = {"1": 1.0, "parts": 1.0, "mol/mol": 1.0, "mol mol-1": 1.0, "ppm": 1e-6, "ppb": 1e-9}
# How nearly the prior profile must integrate to the prior column. A sound operator comes within
# 1.3e-4, and one that confuses wet and dry air misses by 1.6e-3 even on a cool day.
_OPERATOR_TOLERANCE = 5e-4
_PRIOR_TOLERANCE = 0.05  # beyond it, the fault is not the weights'


def from_netcdf(variables: Variables) -> Contents | None:
    """Recognise a TCCON file."""
    gases = [gas for gas in SPECIES if f"x{gas}" in variables]
    if not (gases and "zobs" in variables and "long" in variables):
        return None
    variables = variables.along("time")
    return Contents("TCCON GGG2020", variables.size, gases, partial(_read, variables))


def _read(variables: Variables, species: Species) -> Candidates:
    gas, time = species.name, variables.times("time")
    operator, is_sound, is_consistent = _operator(variables, gas)
    site = attribute(variables.dataset, "long_name") or variables.path.name[:2]
    rows = at_columns(
        operator,
        Platform.GROUND_COLUMN,
        dataset=DATASET,
        site=np.full(time.size, site),
        lon=variables.numbers("long"),
        lat=variables.numbers("lat"),
        start=time,
        end=time,
        value=variables.mole_fractions(f"x{gas}"),
        error=variables.mole_fractions(f"x{gas}_error"),
    )
    faults = {
        "flagged": variables.numbers("flag", default=0) != 0,
        "bad_operator": ~is_consistent & ~np.isnan(rows.value),
    }
    fallen_back = int(np.count_nonzero(is_consistent & ~is_sound))
    return Candidates(rows, faults, details={"spectra_with_pressure_weights": fallen_back})


def _operator(variables: Variables, gas: str) -> tuple[Operator, Bools, Bools]:
    """Rearrange ``prior_column + sum(h * kernel * (profile * (1 - water) - prior))``.

    ``h`` turns a wet profile, as the prior is, into a dry column average. Also say for each
    spectrum whether the file's own ``h`` passed its check, and whether the one in use fits.
    """
    levels = variables.measure("prior_pressure", PASCALS, 2)
    water = variables.measure("prior_h2o", _FRACTIONS, 2)
    prior = variables.measure(f"prior_{gas}", _FRACTIONS, 2)
    kernel = variables.numbers(f"ak_x{gas}", 2)
    prior_column = variables.mole_fractions(f"prior_x{gas}")
    h = np.full(levels.shape, np.nan)
    if "integration_operator" in variables:
        h = np.array(variables.numbers("integration_operator", 2))
    variables.require_same_length(levels=levels, water=water, prior=prior, kernel=kernel, weights=h)
    edges = edges_around(levels, variables.measure("pout", PASCALS))

    def fits(tolerance: float) -> Bools:
        miss = np.abs(np.einsum("nl,nl->n", h, prior) - prior_column)
        return np.asarray(miss < tolerance * prior_column)

    is_sound = fits(_OPERATOR_TOLERANCE)
    # What is not finite is counted as a bad operator later.
    with np.errstate(divide="ignore", invalid="ignore"):
        h[~is_sound] = _pressure_weights(edges[~is_sound], water[~is_sound])
        dry = 1 - water
        operator = Operator.around_prior(edges, h * kernel * dry, prior / dry, prior_column)
    return operator, is_sound, fits(_PRIOR_TOLERANCE)


def _pressure_weights(edges: Floats, water: Floats) -> Floats:
    """Return each layer's moles of wet air over the whole column's moles of dry air."""
    air = -np.diff(edges) / ((1 - water) * DRY_AIR_MOLAR_MASS + water * _WATER_MOLAR_MASS)
    return np.asarray(air / (air * (1 - water)).sum(axis=1, keepdims=True))
