"""What the readers of observations share: counting what they leave out, and summing up."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from fluxwatch.adapters.summary import Summary
from fluxwatch.core.arrays import Bools
from fluxwatch.core.grid import wrap_longitude
from fluxwatch.core.observations import Observations, Reading
from fluxwatch.core.units import Species


def screen(among: Bools, faults: Mapping[str, Bools], rejected: Counter[str]) -> Bools:
    """Return those ``among`` that have no fault, and count the others under their first."""
    for reason, fault in faults.items():
        rejected += {reason: int(np.count_nonzero(among & fault))}
        among = among & ~fault
    return among


def summarise_reading(
    format_name: str, reading: Reading, species: Species, details: Mapping[str, object]
) -> Summary:
    """Sum up a reading, adding the time span and the extent of what was kept to ``details``."""
    kept = reading.kept
    mean = None
    if len(kept):
        mean = float(kept.value.mean() / species.scale)
        details = {**details, **_coverage(kept)}
    return Summary(format_name, len(kept), dict(reading.rejected), mean, species.unit, details)


def _coverage(kept: Observations) -> dict[str, object]:
    """Describe when and where. As in the settings, east below west spans the dateline."""
    lon = min((wrap_longitude(kept.lon, centre) for centre in (0.0, 180.0)), key=np.ptp)
    west, east = wrap_longitude(np.array([lon.min(), lon.max()]))
    return {
        "start": str(np.datetime_as_string(kept.start.min(), "s", "UTC")),
        "end": str(np.datetime_as_string(kept.end.max(), "s", "UTC")),
        "bbox": [round(float(edge), 3) for edge in (west, kept.lat.min(), east, kept.lat.max())],
    }
