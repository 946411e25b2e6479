"""Running the filter through some days in memory."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime

from fluxwatch.config import Settings
from fluxwatch.config.deadlines import DAY, SPIN_UP_DAYS, last_ended
from fluxwatch.core.sources import Sources
from fluxwatch.errors import SettingsError
from fluxwatch.inversion.ensemble import Ensemble
from fluxwatch.jobs.assimilate import DayRun
from fluxwatch.jobs.domain import Domain
from fluxwatch.jobs.prepare import PreparedDay
from fluxwatch.products.estimate import Estimate

#: What the user's own settings are called beside recipes.
OWN = "settings"


def days_of(
    settings: Settings, methods: Collection[Settings], count: int, now: datetime
) -> tuple[date, date]:
    """Return the first and last of up to ``count`` days that every method can run."""
    # A recipe whose days begin at another hour needs weather from beyond the settings' own days.
    shifts = [one.filter.origin_hour - settings.filter.origin_hour for one in methods]
    first = settings.start + DAY * (min(shifts) < 0)
    last = min(last_ended(settings, now) - DAY * (max(shifts) > 0), first + (count - 1) * DAY)
    if last <= first:
        raise SettingsError(f"An experiment needs two days from {first} on. Set an earlier start.")
    for method in methods:
        spin_up((last - first).days + 1, method)
    return first, last


def spin_up(days: int, settings: Settings) -> int:
    """Return how many of a run's days are not scored."""
    if (idle := settings.filter.idle_days) >= days:
        raise SettingsError(
            f"filter.spin_up estimates nothing for {idle} days, and the experiment has {days}. "
            "Give it more with --days, and weather for them."
        )
    return max(min(SPIN_UP_DAYS, days // 2), idle)


def final_estimates(domain: Domain, days: Iterable[PreparedDay]) -> Iterator[dict[str, Estimate]]:
    """Yield each day's, in order, as they stand when it leaves the lag or at the end."""
    ensemble, waiting = Ensemble(), deque[dict[str, Sources]]()

    def oldest() -> dict[str, Estimate]:
        age = len(waiting) - 1
        return {
            gas: Estimate.from_logs(
                sources, ensemble[gas].log_factors[age], ensemble[gas].free_log_factors[age]
            )
            for gas, sources in waiting.popleft().items()
        }

    for day in days:
        run = DayRun(domain, day, ensemble)
        while not run.is_finished:
            run.run_next_window()
        ensemble = run.ensemble
        waiting.append({gas: one.sources for gas, one in day.drivers.items()})
        if len(waiting) > domain.settings.filter.lag_days:
            yield oldest()
    while waiting:
        yield oldest()
