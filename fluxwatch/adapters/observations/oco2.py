"""OCO-2 Lite files: a day of bias-corrected CO2 columns."""

from dataclasses import replace
from functools import partial

import numpy as np

from fluxwatch.adapters.observations.columns import (
    Operator,
    at_columns,
    edges_around,
    with_footprints,
)
from fluxwatch.adapters.observations.contents import Candidates, Contents
from fluxwatch.adapters.observations.scales import PASCALS
from fluxwatch.adapters.observations.variables import Variables
from fluxwatch.core.arrays import Labels, Times
from fluxwatch.core.observations import Platform
from fluxwatch.core.units import CO2, Species

DATASET = "oco2"
_ORBIT, _ALBEDO = "Sounding/orbit", "Retrieval/albedo_sco2"  # the strong band, at 2.06 um
_USUAL_ALBEDO = 0.2


def from_netcdf(variables: Variables) -> Contents | None:
    """Recognise a Lite file."""
    if "xco2" not in variables or "sounding_id" not in variables.dataset.dimensions:
        return None
    variables = variables.along("xco2")
    return Contents("OCO-2 Lite", variables.size, [CO2.name], partial(_read, variables))


def _read(variables: Variables, _: Species) -> Candidates:
    time = variables.times("time")
    rows = at_columns(
        _operator(variables),
        Platform.SATELLITE,
        dataset=DATASET,
        site=_orbits(variables, time),
        lon=variables.numbers("longitude"),
        lat=variables.numbers("latitude"),
        start=time,
        end=time,
        value=variables.mole_fractions("xco2"),
        error=variables.mole_fractions("xco2_uncertainty"),
    )
    rows = with_footprints(rows, variables, "vertex_longitude", "vertex_latitude")
    albedo = np.nan_to_num(variables.numbers(_ALBEDO, default=np.nan), nan=_USUAL_ALBEDO)
    rows = replace(rows, covariates=np.column_stack([np.ones(time.size), albedo, rows.lat]))
    return Candidates(rows, {"flagged": variables.numbers("xco2_quality_flag") != 0})


def _operator(variables: Variables) -> Operator:
    """Turn the levels, which the file gives from space down, to run from the ground up."""
    levels = variables.measure("pressure_levels", PASCALS, 2)[:, ::-1]
    share = variables.numbers("pressure_weight", 2)[:, ::-1]
    kernel = variables.numbers("xco2_averaging_kernel", 2)[:, ::-1]
    prior = variables.mole_fractions("co2_profile_apriori", 2)[:, ::-1]
    variables.require_same_length(levels=levels, weights=share, kernel=kernel, prior=prior)
    edges, prior_column = (
        edges_around(levels, levels[:, 0]),
        variables.mole_fractions("xco2_apriori"),
    )
    return Operator.around_prior(edges, share * kernel, prior, prior_column)


def _orbits(variables: Variables, time: Times) -> Labels:
    """Name each sounding's orbit, or its day in a subset that has lost the orbits."""
    if _ORBIT in variables:
        orbits, places = np.unique(variables.numbers(_ORBIT), return_inverse=True)
        return np.array([f"{orbit:05.0f}" for orbit in orbits], dtype=np.str_)[places]
    return time.astype("datetime64[D]").astype("U10")
