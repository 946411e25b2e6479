"""Fluxwatch's own netCDF form, in which users bring the points or columns of any instrument."""

from dataclasses import replace
from functools import partial

import numpy as np

from fluxwatch.adapters.netcdf import attribute
from fluxwatch.adapters.observations.columns import Operator, as_columns, with_footprints
from fluxwatch.adapters.observations.contents import Candidates, Contents
from fluxwatch.adapters.observations.scales import METRES, PASCALS
from fluxwatch.adapters.observations.variables import Variables
from fluxwatch.core.arrays import Floats
from fluxwatch.core.observations import Observations, Platform
from fluxwatch.core.units import Species
from fluxwatch.errors import InputError

DATASET = "plain"  # unless the file names its own
_MARK, _VERSION = "fluxwatch_observations", "1"


def from_netcdf(variables: Variables) -> Contents | None:
    """Recognise the form by the attribute that gives its version."""
    if not (version := attribute(variables.dataset, _MARK)):
        return None
    if version.removesuffix(".0") != _VERSION:
        cause = f"its {_MARK} is {version}, and only version {_VERSION} is known"
        raise InputError(variables.path, cause, "Write that version, or upgrade Fluxwatch")
    if not (gas := attribute(variables.dataset, "species").lower()):
        advice = "Give it the attribute species, such as 'ch4'"
        raise InputError(variables.path, "it does not name its gas", advice)
    variables = variables.along("value")
    return Contents("Fluxwatch observations", variables.size, [gas], partial(_read, variables))


def _read(variables: Variables, _: Species) -> Candidates:
    is_column = "layer_edges" in variables or "weights" in variables
    unknown, start = np.full(variables.size, np.nan), variables.times("start")
    height, altitude = (unknown, unknown) if is_column else _heights(variables)
    rows = Observations.at_points(
        dataset=np.full(variables.size, attribute(variables.dataset, "dataset") or DATASET),
        site=variables.labels("site"),
        lon=variables.numbers("lon"),
        lat=variables.numbers("lat"),
        height=height,
        altitude=altitude,
        start=start,
        end=variables.times("end") if "end" in variables else start,
        value=variables.mole_fractions("value"),
        error=variables.mole_fractions("error") if "error" in variables else unknown,
    )
    is_stated = "assimilate" in variables
    wanted = variables.numbers("assimilate") > 0 if is_stated else ~rows.on(Platform.AIRCRAFT)
    rows = replace(rows, assimilate=wanted)
    if is_column:
        rows = as_columns(rows, _operator(variables), Platform.GROUND_COLUMN)
    return Candidates(with_footprints(rows, variables, "corner_lon", "corner_lat"))


def _heights(variables: Variables) -> tuple[Floats, Floats]:
    if "height" not in variables and "altitude" not in variables:
        advice = "Give height or altitude for points, or layer_edges for columns"
        raise InputError(variables.path, "it does not say how high its samples are", advice)
    height, altitude = (
        variables.measure(name, METRES) if name in variables else np.full(variables.size, np.nan)
        for name in ("height", "altitude")
    )
    return np.where(np.isnan(height), np.inf, height), altitude


def _operator(variables: Variables) -> Operator:
    edges = variables.measure("layer_edges", PASCALS, 2)
    weights, prior = variables.numbers("weights", 2), variables.mole_fractions("prior_profile", 2)
    variables.require_same_length(layers=edges[:, 1:], weights=weights, prior_profile=prior)
    if (edges[:, 0] < edges[:, -1]).any():
        advice = "Order layer_edges, weights and prior_profile from the ground up"
        raise InputError(variables.path, "its layers run downward", advice)
    offset = variables.mole_fractions("offset") if "offset" in variables else np.zeros(len(edges))
    return Operator(edges, weights, prior, offset)
