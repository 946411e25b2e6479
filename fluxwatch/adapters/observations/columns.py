"""What the readers of columns share: from a retrieval on levels to an operator on layers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fluxwatch.adapters.observations.variables import Variables
from fluxwatch.core.arrays import Floats, Labels, Times
from fluxwatch.core.observations import Observations, Platform


class Operator(NamedTuple):
    """An instrument sees ``offset + sum(weights * profile)`` of a dry-air profile."""

    layer_edges: Floats  # [observation, layer + 1], Pa, from the ground up
    weights: Floats  # [observation, layer]
    prior_profile: Floats  # [observation, layer], mol mol-1 of dry air
    offset: Floats  # mol mol-1

    @classmethod
    def around_prior(
        cls, edges: Floats, weights: Floats, prior_profile: Floats, prior_column: Floats
    ) -> Operator:
        """Rearrange ``prior_column + sum(weights * (profile - prior_profile))``."""
        offset = prior_column - np.einsum("nl,nl->n", weights, prior_profile)
        return cls(edges, weights, prior_profile, offset)


def edges_around(levels: Floats, ground: Floats) -> Floats:
    """Give each level the air that is nearer to it in pressure than to any other.

    ``levels`` is ``[observation, level]`` from the bottom up, in Pa as ``ground`` is. The weights
    of levels must not be interpolated, so each keeps its own: one that lies under the ground
    gets a layer of no thickness there, and sees the lowest air.
    """
    between = np.minimum((levels[:, :-1] + levels[:, 1:]) / 2, ground[:, None])
    return np.column_stack([ground, between, np.zeros_like(ground)])


def at_columns(
    operator: Operator,
    platform: Platform,
    *,
    dataset: str,
    site: Labels,
    lon: Floats,
    lat: Floats,
    start: Times,
    end: Times,
    value: Floats,
    error: Floats,
) -> Observations:
    """Make columns above single points, from an instrument that is taken as unbiased."""
    points = Observations.at_points(
        dataset=np.full(value.size, dataset), site=site, lon=lon, lat=lat,
        height=np.full(value.size, np.nan), start=start, end=end, value=value, error=error,
    )  # fmt: skip
    return as_columns(points, operator, platform)


def as_columns(rows: Observations, operator: Operator, platform: Platform) -> Observations:
    """Give rows of no height their operator."""
    return replace(rows, platform=np.full(len(rows), platform, np.int8), **operator._asdict())


def with_footprints(rows: Observations, variables: Variables, lon: str, lat: str) -> Observations:
    """Take the corners from two variables, where they exist and are whole."""
    if lon not in variables or lat not in variables:
        return rows
    corner_lon, corner_lat = variables.numbers(lon, 2), variables.numbers(lat, 2)
    variables.require_same_length(corners=rows.corner_lon, **{lon: corner_lon, lat: corner_lat})
    whole = np.isfinite(corner_lon + corner_lat).all(axis=1, keepdims=True)
    return replace(
        rows,
        corner_lon=np.where(whole, corner_lon, rows.corner_lon),
        corner_lat=np.where(whole, corner_lat, rows.corner_lat),
    )
