"""Which checkpoints and archived inputs are still needed."""

from datetime import date, datetime

from fluxwatch.config import Settings
from fluxwatch.config.deadlines import DAY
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
    products, keep = ledger.products.newest(horizon), settings.checkpoints
    final = {day for day, one in products.items() if one.status == "final" and not one.outdated}
    horizon = max(
        horizon,
        min(
            (now - keep.keep_days * DAY).date(),
            last - (keep.keep_count - 1) * DAY,
            min(ledger.days.checkpoints(horizon).keys() - final, default=date.max),
        ),
    )
    ledger.days.close_before(horizon)
    # A replay starts from the day before, and changes the final versions of the lag before it.
    checkpoints.prune(horizon - max(settings.filter.lag_days, 1) * DAY, horizon - DAY)
    archive.keep_only({use.sha256 for use in ledger.days.uses(horizon) if use.archived})
