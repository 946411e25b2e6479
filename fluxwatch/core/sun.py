"""The sunlight that would reach level ground if there were no air."""

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.windows import HOUR, Window

_SOLAR_CONSTANT = 1361.0  # W m-2
_J2000 = np.datetime64("2000-01-01T12:00", "ms")
_STEP = 900.0  # s, between the instants that stand for a span


def unclouded(span: Window, lon: Floats, lat: Floats) -> Floats:
    """Return its mean in W m-2 over a span, which may be an instant."""
    steps = max(round(span.duration / _STEP), 1)
    height, distance = _position(
        span.start, (np.arange(steps) + 0.5) / steps * span.duration, lon, lat
    )
    return np.asarray((_SOLAR_CONSTANT / distance**2 * np.maximum(height, 0)).mean(axis=-1))


def sun_height(start: np.datetime64, seconds: float, lon: Floats, lat: Floats) -> Floats:
    """Return the cosine of the zenith angle, some seconds after an instant."""
    return _position(start, np.array([seconds]), lon, lat)[0][..., 0]


def _position(
    start: np.datetime64, seconds: Floats, lon: Floats, lat: Floats
) -> tuple[Floats, Floats]:
    """Return that cosine as ``[..., instant]``, and the distance in astronomical units."""
    days = (start - _J2000) / HOUR / 24 + seconds / 86_400
    # The Astronomical Almanac's short formulae, good to 0.01 degrees in this century.
    anomaly = np.radians(357.529 + 0.98560028 * days)
    along = 280.459 + 0.98564736 * days + 1.915 * np.sin(anomaly) + 0.02 * np.sin(2 * anomaly)
    along, tilt = np.radians(along), np.radians(23.439)
    declination = np.arcsin(np.sin(tilt) * np.sin(along))
    ascension = np.arctan2(np.cos(tilt) * np.sin(along), np.cos(along))
    greenwich = np.radians(280.46062 + 360.98564737 * days) - ascension
    hour_angle, north = np.radians(lon)[..., None] + greenwich, np.radians(lat)[..., None]
    height = np.sin(north) * np.sin(declination)
    height += np.cos(north) * np.cos(declination) * np.cos(hour_angle)
    return height, 1.00014 - 0.01671 * np.cos(anomaly)
