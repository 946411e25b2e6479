"""Deciding to run days again: for late or revised inputs, by hand, or after damage."""

from dataclasses import dataclass, field
from datetime import date

import structlog

from fluxwatch.config import Settings
from fluxwatch.config.deadlines import DAY, end_of
from fluxwatch.errors import Fault, FluxwatchError, OperatingError, SettingsError
from fluxwatch.jobs.order import enter
from fluxwatch.jobs.supply import Supply
from fluxwatch.state.checkpoints import DamagedCheckpointError
from fluxwatch.state.disk import RESTORE
from fluxwatch.state.ledger import Ledger
from fluxwatch.state.ledger.days import Met

log = structlog.get_logger()


@dataclass(frozen=True)
class Replay:
    """Each decision only rewinds the ledger. The cycle then finds those days due."""

    settings: Settings
    ledger: Ledger
    supply: Supply
    _repaired: set[date] = field(default_factory=set)

    @property
    def _horizon(self) -> date:
        return max(self.ledger.days.horizon() or date.min, self.settings.start)

    def for_new_files(self) -> None:
        """Rewind to the first day whose inputs have really changed, however many have."""
        self._report_too_late()
        for day in self.ledger.days.checkpoints(self._horizon):
            met, offered = self.ledger.days.met(day), self.supply.offered(day)
            roles = [role for role, new in offered.items() if set(new) - set(met[role].signatures)]
            if not roles:
                continue
            enter("acquire", day)
            try:
                digests = self.supply.survey(day, roles)
                if changed := [role for role in roles if digests[role] != met[role].digest]:
                    self._require_inputs(day)
                    log.warning(f"Running again from here: new {' and '.join(changed)} data came.")
                    self.ledger.days.rewind(day)
                    return
            except OperatingError:
                raise
            except FluxwatchError as error:  # the past must not hold back the days to come
                log.warning(f"New data for this day were not used. {error}", fault=Fault.TOO_LATE)
            offered = self.supply.offered(day)
            self.ledger.days.meet(day, met | {r: Met(offered[r], met[r].digest) for r in roles})

    def by_hand(self, day: date, *, forget_removed: bool) -> None:
        """Rewind to ``day``, and ask for new versions from there on."""
        start, reach = self.settings.start, self.ledger.days.reach()
        if reach is None or day > reach:
            raise SettingsError(f"{day} has not run yet. Use `fluxwatch run`.")
        if day != start and day < self._horizon:
            raise SettingsError(
                f"No checkpoint is kept from before {day}. Reprocess from {self._horizon} or "
                f"later, or from the first day, {start}."
            )
        forget = self.supply.removed(day) if forget_removed else []
        if not forget_removed:
            self._require_inputs(day)
        # From the start, days before a start date that has been moved are given up too.
        self.ledger.days.rewind(date.min if day == start else day, republish=True, forget=forget)

    def to_repair(self, damage: DamagedCheckpointError) -> None:
        """Rewind to a damaged checkpoint's day, so that it is made again from the one before."""
        if damage.day < self._horizon or damage.day in self._repaired:
            raise OperatingError(
                damage.fault,
                f"{damage} It cannot be made again from an earlier checkpoint. {RESTORE}, or run "
                f"every day again with `fluxwatch reprocess --from {self.settings.start}`.",
            )
        log.warning(f"{damage} Falling back to the checkpoint before it.", fault=damage.fault)
        self._repaired.add(damage.day)
        self.ledger.days.rewind(damage.day)

    def _require_inputs(self, day: date) -> None:
        """Refuse a replay that would lose data which the first run had."""
        if lost := [use for use in self.supply.removed(day) if not self.supply.copy_of(use)]:
            raise FluxwatchError(
                f"{len(lost)} file(s) that the days from {day} used are neither in the input "
                f"folders nor in the archive, such as {lost[0].origin}. Put them back, or go "
                f"without them with `fluxwatch reprocess --from {day} --without-removed`."
            )

    def _report_too_late(self) -> None:
        start, horizon = self.settings.start, self._horizon
        first, last = (end_of(self.settings, day - DAY).timestamp() for day in (start, horizon))
        old = [
            one
            for one in self.supply.catalogue.arrivals
            if one.role != "boundary" and one.span and one.span[0] < last and one.span[1] > first
        ]
        if horizon > start and old:
            used = {use.origin for use in self.ledger.days.uses(start)}
            if names := [one.path.name for one in old if one.origin not in used]:
                log.warning(
                    f"{len(names)} new file(s), such as {names[0]}, hold data from before "
                    f"{horizon}, the oldest day that can be replayed. Those data were not used; "
                    f"`fluxwatch reprocess --from {start}` takes them in.",
                    fault=Fault.TOO_LATE,
                )
