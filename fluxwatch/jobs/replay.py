"""Deciding to run days again: for late or revised inputs, by hand, or after damage."""

from datetime import date

import structlog

from fluxwatch.config import Settings
from fluxwatch.config.deadlines import DAY, days_from, end_of
from fluxwatch.config.roles import SATELLITES
from fluxwatch.errors import Fault, FluxwatchError, OperatingError, SettingsError
from fluxwatch.jobs.order import enter
from fluxwatch.jobs.supply import Supply
from fluxwatch.state.checkpoints import Checkpoints, DamagedCheckpointError
from fluxwatch.state.disk import RESTORE
from fluxwatch.state.ledger import Ledger
from fluxwatch.state.ledger.days import Offer, UsedFile

log = structlog.get_logger()


class Replay:
    """Each decision only rewinds the ledger. The cycle then finds those days due.

    Since that gives up sound checkpoints, each first makes sure that the replay can get through.
    """

    def __init__(
        self, settings: Settings, ledger: Ledger, checkpoints: Checkpoints, supply: Supply
    ) -> None:
        self._settings, self._days = settings, ledger.days
        self._checkpoints, self._supply = checkpoints, supply
        self._repaired: set[date] = set()

    @property
    def _horizon(self) -> date:
        return max(self._days.horizon() or date.min, self._settings.start)

    def for_new_files(self) -> None:
        """Rewind to the first day whose inputs have really changed, however many have."""
        self._report_too_late()
        for day, checksum in self._days.checkpoints(self._horizon).items():
            offers, offered = self._days.offers(day), self._supply.offered(day)
            roles = [role for role in offered if set(offered[role]) - set(offers[role].signatures)]
            if not roles:
                continue
            enter("acquire", day)
            # Under any other settings, the same files would seem to have changed.
            then = Settings.model_validate(self._checkpoints.open(day, checksum).setup["settings"])
            try:
                try:
                    digests = self._supply.survey(day, roles, then)
                except SettingsError:  # a new file needs a setting that has since been made
                    digests = self._supply.survey(day, roles, self._settings)
                if changed := [role for role in roles if digests[role] != offers[role].digest]:
                    self._rewind(day)
                    log.warning(f"Running again from here: new {' and '.join(changed)} data came.")
                    return
            except OperatingError:
                raise
            except FluxwatchError as error:  # the past must not hold back the days to come
                log.warning(f"New data for this day cannot be used. {error}", fault=Fault.TOO_LATE)
            else:
                offered = self._supply.offered(day)  # less any that reading has set aside
                self._days.set_offers(
                    day, offers | {r: Offer(offered[r], digests[r]) for r in roles}
                )

    def by_hand(self, day: date, *, forget_removed: bool) -> None:
        """Rewind to ``day``, and ask for new versions from there on."""
        start, reach = self._settings.start, self._days.reach()
        if reach is None or day > max(reach, start):
            raise SettingsError(f"{day} has not run yet. Use `fluxwatch run`.")
        if day != start and day < self._horizon:
            raise SettingsError(
                f"No checkpoint is kept from before {day}. Reprocess from {self._horizon} or "
                f"later, or from the first day, {start}."
            )
        self._rewind(day, republish=True, forget_removed=forget_removed)

    def to_repair(self, damage: DamagedCheckpointError) -> None:
        """Rewind to a damaged checkpoint's day, so that it is made again from the one before."""
        if damage.day < self._horizon or damage.day in self._repaired:
            raise OperatingError(damage.fault, self._beyond_repair(damage))
        try:
            self._rewind(damage.day)
        except FluxwatchError as error:
            raise OperatingError(damage.fault, f"{damage} {error}") from error
        self._repaired.add(damage.day)
        log.warning(f"{damage} Falling back to an earlier checkpoint.", fault=damage.fault)

    def _rewind(self, day: date, *, republish: bool = False, forget_removed: bool = False) -> None:
        start = self._settings.start
        first, damages = day, []
        while first > start and (damage := self._damage_in(first - DAY)):
            if first <= self._horizon:
                raise FluxwatchError(self._beyond_repair(damage))
            first -= DAY
            damages.append(damage)
        forget = self._check_inputs(first, forget_removed)
        for damage in damages:
            log.warning(f"{damage} It is made again too.", fault=damage.fault)
        # From the start, days before a start date that has been moved are given up too.
        self._days.rewind(date.min if first == start else first, day if republish else None, forget)

    def _damage_in(self, day: date) -> DamagedCheckpointError | None:
        try:
            if checksum := self._days.checkpoints(day).get(day):  # a replay may not have got here
                self._checkpoints.open(day, checksum).verify()
        except DamagedCheckpointError as damage:
            return damage
        return None

    def _beyond_repair(self, damage: DamagedCheckpointError) -> str:
        return (
            f"{damage} No earlier checkpoint is kept. {RESTORE}, or run every day again with "
            f"`fluxwatch reprocess --from {self._settings.start}`."
        )

    def _check_inputs(self, first: date, forget_removed: bool) -> list[UsedFile]:
        """Refuse a replay that would lose data unasked; return the files that it is to forget."""
        forget = []
        for day in days_from(first, self._days.reach() or first):
            forget += self._supply.altered(day, "stations") if forget_removed else []
            for used in self._supply.removed(day):
                is_observed = used.role in (*SATELLITES, "stations")
                if forget_removed and is_observed:
                    forget.append(used)
                elif not self._supply.copy_of(used):
                    if used.role == "weather":
                        self._supply.survey(day, ["weather"], self._settings)  # others may hold it
                    elif not forget_removed:
                        raise FluxwatchError(
                            f"{used.origin}, which {day} used, is neither in the input folders nor "
                            "in the archive. Put it back, or go without it with "
                            f"`fluxwatch reprocess --from {first} --without-removed`."
                        )
        return forget

    def _report_too_late(self) -> None:
        start, horizon = self._settings.start, self._horizon
        first, last = (end_of(self._settings, day - DAY).timestamp() for day in (start, horizon))
        old = [
            (one, is_new)
            for one, is_new in self._supply.catalogue.arrivals
            # A changed file that reaches past the horizon has most likely only grown.
            if one.span and one.span[0] < last and first < one.span[1]
            if is_new or one.span[1] <= last
        ]
        if horizon == start or not old:
            return
        used = [one for one in self._days.uses(start) if one.fate != "unreadable"]
        names, hashes = {one.name for one in used}, {one.sha256 for one in used}
        if late := [
            one.path.name
            for one, is_new in old
            if (one.path.name not in names if is_new else one.use().sha256 not in hashes)
        ]:
            log.warning(
                f"{len(late)} new or changed file(s), such as {late[0]}, hold data from before "
                f"{horizon}, the oldest day that can be replayed. Those data were not used; "
                f"`fluxwatch reprocess --from {start}` takes them in.",
                fault=Fault.TOO_LATE,
            )
