"""Which checkpoints and archived inputs are still needed."""

from datetime import date, datetime

from fluxwatch.config import Settings
from fluxwatch.config.deadlines import DAY, look_back
from fluxwatch.state.archive import Archive
from fluxwatch.state.checkpoints import Checkpoints
from fluxwatch.state.ledger import Ledger


def tidy(
    settings: Settings, now: datetime, ledger: Ledger, checkpoints: Checkpoints, archive: Archive
) -> None:
    """Move the horizon forward as far as the settings allow, and remove what lies behind it."""
    last, horizon = ledger.days.last_complete(), ledger.days.horizon()
    if last is None or horizon is None:
        return
    keep, lag = settings.checkpoints, settings.filter.lag_days * DAY
    done = ledger.days.checkpoints(horizon - lag)
    settled = {
        day
        for day, one in ledger.products.newest(horizon - lag).items()
        if one.status == "final" and not one.outdated and one.basis == done.get(day + lag)
    }
    by_age, by_count = (now - keep.keep_days * DAY).date(), last - (keep.keep_count - 1) * DAY
    horizon = max(horizon, min(by_age, by_count, min(done.keys() - settled, default=date.max)))
    ledger.days.close_before(horizon)
    checkpoints.prune(first_kept=horizon - look_back(settings), first_with_state=horizon - DAY)
    archive.keep_only({used.sha256 for used in ledger.days.uses(horizon) if used.archived})
