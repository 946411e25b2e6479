"""Emission alerts: places that left the range expected of them, and ``alerts.csv``.

What is expected of a day is the estimate of a few days before, not the inventory, so that a source
which is known to be larger than listed does not raise an alert every day.
"""

from datetime import date
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.special import ndtr, ndtri

from fluxwatch.config import AlertSettings, Settings
from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid, cartesian, wrap_longitude
from fluxwatch.core.units import Species
from fluxwatch.inversion.fit import Fate, Fit
from fluxwatch.products.estimate import interval_90
from fluxwatch.products.record import Alert
from fluxwatch.products.tables import write_table

_TONNES_PER_HOUR = 3.6  # from kg s-1
_NEAR = 60e3  # m; links neighbouring cells along a plume, even across one of cloud


def emission_alerts(
    gas: str,
    expected: Floats,
    found: Floats,
    grid: Grid,
    areas: dict[str, Floats],
    settings: Settings,
) -> list[Alert]:
    """Compare the fluxes ``[y, x, member]`` in each region's ``areas``, and in patches of cells."""
    places, least = list(areas.items()), settings.alerts.confidence
    smallest = settings.species.gases[gas].alert_tonnes_per_hour
    for side in _shares_beyond(expected, found):
        patches, count = ndimage.label(side >= least, np.ones((3, 3)))
        places += [("", grid.area * (patches == n)) for n in range(1, count + 1)]

    alerts, change = [], np.abs(found.mean(axis=-1) - expected.mean(axis=-1))
    for name, area in places:
        inside = area > 0
        before, after = (
            area[inside] @ flux[inside] * _TONNES_PER_HOUR for flux in (expected, found)
        )
        size, confidence = after.mean() - before.mean(), _shares_beyond(before, after).max()
        if confidence < least or abs(size) < smallest:
            continue
        peak = np.argmax(change * area)
        lon, lat = (
            float(wrap_longitude(grid.centres[0]).flat[peak]),
            float(grid.centres[1].flat[peak]),
        )
        place = name or f"{inside.sum()} cell{'s' * int(inside.sum() > 1)}"
        text = (
            f"Emissions in {place}, most of all at {_position(lon, lat)}, were "
            f"{_rate(after.mean())} t/h where {_rate(before.mean())} were expected."
        )
        alerts.append(
            Alert(
                species=gas,
                kind="region" if name else "cells",
                place=place,
                lon=lon,
                lat=lat,
                size=size,
                expected=before.mean(),
                unit="t/h",
                confidence=confidence,
                text=text,
            )
        )
    return alerts


def observation_alerts(fit: Fit, species: Species, settings: AlertSettings) -> list[Alert]:
    """Find clusters of observations that the filter rejected as too high."""
    excess = fit.observations.value - fit.forecast[:, 0]
    high = np.flatnonzero((fit.fate == Fate.OUTLIER) & (excess > 0))
    tree = KDTree(cartesian(fit.observations.lon[high], fit.observations.lat[high]))
    count, cluster = connected_components(tree.sparse_distance_matrix(tree, _NEAR).tocsr())
    alerts = []
    for which in (high[cluster == number] for number in range(count)):
        if which.size < settings.min_observations:
            continue
        seen, size, peak = fit.observations[which], excess[which].mean(), excess[which].argmax()
        # Their errors are mostly shared, so the cluster counts as one observation.
        edge = ndtri(0.95) * fit.forecast[which, 1].mean()
        confidence = ndtr((size - edge) / fit.error[which].mean())
        lon, lat = wrap_longitude(seen.lon)[peak], seen.lat[peak]
        place = ", ".join(np.unique(seen.site))
        text = (
            f"{which.size} observations by {place} near {_position(lon, lat)} lay "
            f"{_rate(size / species.scale)} {species.unit} above the forecast, as from a large "
            "release or a faulty instrument. They are not in the estimate."
        )
        alerts.append(
            Alert(
                species=species.name,
                kind="observations",
                place=place,
                lon=lon,
                lat=lat,
                size=size / species.scale,
                expected=fit.forecast[which, 0].mean() / species.scale,
                unit=species.unit,
                confidence=confidence,
                text=text,
            )
        )
    return alerts


def write_alerts(path: Path, day: date, alerts: list[Alert], synthetic: bool) -> None:
    """Write the table, which on most days has only its header."""
    rows = (alert.model_dump().values() for alert in alerts)
    write_table(path, {"date": day}, list(Alert.model_fields), rows, synthetic)


def _shares_beyond(expected: Floats, found: Floats) -> Floats:
    """Return the shares ``[2, ...]`` of members above, and below, the expected 90 % range."""
    lower, upper = interval_90(expected)[..., None]
    # Counted against one more member, a share never claims certainty.
    beyond = np.stack([found > upper, found < lower]).sum(axis=-1)
    return np.asarray(beyond / (found.shape[-1] + 1))


def _rate(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _position(lon: float, lat: float) -> str:
    return f"latitude {lat:.2f}, longitude {lon:.2f}"
