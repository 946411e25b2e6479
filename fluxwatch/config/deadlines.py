"""When a day ends, and until when each of its inputs is waited for."""

from datetime import UTC, date, datetime, time, timedelta

from fluxwatch.config.roles import ORBITS
from fluxwatch.config.settings import Settings

DAY = timedelta(1)
#: The days that an estimate takes to leave the inventory at the start of a run.
SPIN_UP_DAYS = 10


def days_from(first: date, last: date) -> list[date]:
    """List the days from the first to the last, both included."""
    return [first + number * DAY for number in range((last - first).days + 1)]


def end_of(settings: Settings, day: date) -> datetime:
    """Return the first instant after a day."""
    return datetime.combine(day + DAY, time(), UTC) + timedelta(hours=settings.filter.origin_hour)


def last_ended(settings: Settings, now: datetime) -> date:
    """Return the newest day of the run that is over; before its start, an earlier one."""
    day = (now - timedelta(hours=settings.filter.origin_hour)).date() - DAY
    return min(day, settings.end or day)


def look_back(settings: Settings) -> timedelta:
    """Return how far back a day reads checkpoints, for its alerts and for final versions."""
    return max(settings.filter.lag_days, 1) * DAY


def waits(settings: Settings) -> dict[str, timedelta]:
    """Return how long after a day each source in use may take to deliver it."""
    days, seen = {"weather": settings.weather.wait_days}, settings.observations
    for role, satellite in seen.satellites.items():
        # With no wait, a product that comes weeks later would always seem late.
        if settings.inputs(role) and (role in ORBITS or satellite.wait_days):
            days[role] = satellite.wait_days
    if settings.inputs("stations"):
        days["stations"] = seen.stations.wait_days
    for role, table in settings.inflows.items():
        if settings.inputs(role) and table.boundary_wait_days:
            days[role] = table.boundary_wait_days
    return {role: number * DAY for role, number in days.items()}


def holds_for_orbits(settings: Settings) -> list[bool]:
    """Say, of each of TROPOMI's products in use, whether a day waits for it."""
    satellites = settings.observations.satellites
    return [satellites[role].hold_day for role in ORBITS if settings.inputs(role)]


def is_closed(settings: Settings, day: date, now: datetime) -> bool:
    """Say whether the deadlines of a day's optional inputs have passed."""
    optional = [wait for role, wait in waits(settings).items() if role != "weather"]
    return not optional or now >= end_of(settings, day) + max(optional)
