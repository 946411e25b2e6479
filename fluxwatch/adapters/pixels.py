"""What the readers of TROPOMI and MOPITT share: from a list of pixels to observations."""

from dataclasses import replace

import numpy as np

from fluxwatch.adapters.observations.columns import Operator, at_columns
from fluxwatch.adapters.readings import summarise_reading
from fluxwatch.adapters.summary import Summary
from fluxwatch.core.arrays import Bools, Floats, Labels, Times
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations, Platform, Reading
from fluxwatch.core.units import AVOGADRO, CO, DRY_AIR_MOLAR_MASS, GRAVITY

MOLECULES_PER_CM2 = 1e4 / AVOGADRO  # mol m-2

_SURFACE_PRESSURE = 25_000.0, 115_000.0  # Pa, far outside the range of sound ones


def air_column(pressure: Floats) -> Floats:
    """Return the air, in mol m-2, whose weight is a pressure in Pa."""
    return pressure / (GRAVITY * DRY_AIR_MOLAR_MASS)


def on_the_ground(pressure: Floats) -> Bools:
    """Say which pressures, in Pa, can be those of the Earth's surface."""
    low, high = _SURFACE_PRESSURE
    return (pressure > low) & (pressure < high)


def inside(domain: Grid, lon: Floats, lat: Floats) -> Bools:
    """Say which centres lie in the domain, projecting only those near its latitudes."""
    _, node_lat = domain.nodes
    near: Bools = (lat > node_lat.min() - 1) & (lat < node_lat.max() + 1)
    near[near] = domain.contains(lon[near], lat[near])
    return near


def at_pixels(
    dataset: str, site: Labels, pixels: dict[str, Floats], time: Times, operator: Operator
) -> Observations:
    """Make a satellite's columns from their positions, corners, values and errors in mol/mol.

    Pixels that have an albedo get the covariates of a bias; others are taken as unbiased.
    """
    lon, lat = pixels["lon"], pixels["lat"]
    seen = at_columns(
        operator, Platform.SATELLITE, dataset=dataset, site=site, lon=lon, lat=lat,
        start=time, end=time, value=pixels["value"], error=pixels["error"],
    )  # fmt: skip
    if "albedo" in pixels:
        seen = replace(seen, covariates=np.column_stack([np.ones(lat.size), pixels["albedo"], lat]))
    return replace(seen, corner_lon=pixels["corner_lon"], corner_lat=pixels["corner_lat"])


def summarise_columns(
    format_name: str, reading: Reading, details: dict[str, object], unit: str, scale: float = 1.0
) -> Summary:
    """Sum up a reading as columns in the product's own unit, which is ``scale`` mol m-2."""
    columns = reading.kept.value * air_column(reading.kept.layer_edges[:, 0])
    mean = float(columns.mean() / scale) if columns.size else None
    # The species would only set the mean and its unit.
    return replace(summarise_reading(format_name, reading, CO, details), mean=mean, unit=unit)
