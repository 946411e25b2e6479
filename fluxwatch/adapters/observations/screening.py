"""The checks that the rows of every format pass."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fluxwatch.adapters.observations.contents import Candidates
from fluxwatch.adapters.readings import screen
from fluxwatch.adapters.sifting import is_plausible
from fluxwatch.core.arrays import Bools, Floats, Times
from fluxwatch.core.grid import wrap_longitude
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.units import Species
from fluxwatch.errors import InputError

_ALTITUDES = -500.0, 40_000.0  # m; from the Dead Sea's shore to where balloons reach


def sift(path: Path, candidates: Candidates, species: Species) -> Reading:
    """Keep the sound rows; count and date each of the others under its first fault."""
    rows, reading = candidates.rows, Reading(Observations.none())
    keep = np.ones(len(rows), dtype=bool)
    # A row's middle decides its day, as it would have if the row were kept.
    times = np.where(np.isnat(rows.end), rows.start, _middle(rows))

    def leave_out(reason: str, fault: Bools) -> Bools:
        # Rows of other gases were never this run's to use, so no day counts them.
        if reason != "other_species" and (keep & fault).any():
            reading.rejected_at[reason] = times[keep & fault]
        return screen(keep, {reason: fault}, reading.rejected)

    for reason, fault in (*candidates.faults.items(), *_faults(rows).items()):
        keep = leave_out(reason, fault)
    implausible = ~is_plausible(rows.value, species)
    if 2 * np.count_nonzero(keep & implausible) > np.count_nonzero(keep):
        raise _implausible(path, rows.value[keep & implausible], species)
    keep = leave_out("implausible_value", implausible)
    keep = leave_out("repeated", _repeated(candidates, keep))
    reading.kept = _tidied(rows if keep.all() else rows[keep])
    return reading


def _middle(rows: Observations) -> Times:
    return rows.start + (rows.end - rows.start) / 2


def _between(values: Floats, low: float, high: float) -> Bools:
    return (values >= low) & (values <= high)


def _faults(rows: Observations) -> dict[str, Bools]:
    has_inlet = _between(rows.height, 0, _ALTITUDES[1])
    is_aloft = np.isposinf(rows.height) & _between(rows.altitude, *_ALTITUDES)
    return {
        "fill": np.isnan(rows.value),
        "bad_time": ~(rows.start <= rows.end),
        "no_site": rows.site == "",
        "bad_position": ~(_between(rows.lon, -180, 360) & _between(rows.lat, -90, 90)),
        "bad_height": ~(rows.is_column | has_inlet | is_aloft),
        "bad_operator": rows.is_column & ~_has_operator(rows),
    }


def _has_operator(rows: Observations) -> Bools:
    edges = rows.layer_edges
    total = rows.offset + rows.weights.sum(axis=1) + rows.prior_profile.sum(axis=1)
    descends = (edges[:, 1:] <= edges[:, :-1]).all(axis=1) & (edges[:, -1] >= 0)
    # No ground lies outside these pressures, in Pa.
    return np.asarray(np.isfinite(total) & descends & _between(edges[:, 0], 25_000, 115_000))


def _implausible(path: Path, values: Floats, species: Species) -> InputError:
    low, high = (bound / species.scale for bound in species.plausible)
    cause = (
        f"most values are implausible for their unit: one comes to {values[0] / species.scale:g} "
        f"{species.unit}, and {species.name.upper()} lies between {low:g} and {high:g}"
    )
    return InputError(path, cause, "Correct the unit that the file states")


def _repeated(candidates: Candidates, among: Bools) -> Bools:
    """Find later copies of a row. A second measurement at the same time and place is no copy."""
    rows, repeated = candidates.rows, np.zeros(among.size, dtype=bool)
    # Two keys clear nearly every row, at a fraction of the cost of all.
    alike = pd.DataFrame({"start": rows.start, "value": rows.value}).duplicated(keep=False)
    suspects = np.flatnonzero(among & alike.to_numpy())
    keys = rows.site, rows.start, rows.end, rows.lon, rows.lat, rows.height, rows.altitude
    table = pd.DataFrame({n: key[suspects] for n, key in enumerate((*keys, rows.value))})
    if candidates.sample is not None:
        table["sample"] = candidates.sample[suspects]
    repeated[suspects] = table.duplicated()
    return repeated


def _tidied(rows: Observations) -> Observations:
    lon = wrap_longitude(rows.lon)
    return replace(
        rows,
        lon=lon,
        corner_lon=wrap_longitude(rows.corner_lon, lon[:, None]),
        # Archives mark an unknown uncertainty with a negative number.
        error=np.where(np.isfinite(rows.error) & (rows.error > 0), rows.error, 0.0),
    )
