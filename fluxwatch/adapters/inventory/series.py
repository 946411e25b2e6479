"""One sector through time, from one file or several."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fluxwatch.adapters.inventory import calendar
from fluxwatch.adapters.inventory.slices import Source, Term, merged
from fluxwatch.core.windows import Window
from fluxwatch.errors import InputError


class Step(NamedTuple):
    """One map in a file, and the time that it covers."""

    period: Window
    source: Source
    number: int  # along the file's time axis

    def seconds(self, day: date) -> float:
        """Return the time over which this step's amounts are spread when it serves ``day``.

        It is the length of that day's own month or year, so that a leap day adds no mass.
        """
        span: str | None = self.source.unit.span
        if span == "second":
            return 1.0
        if span == "period":
            span = calendar.span_of(self.period)
        return (calendar.whole(span, day) if span else self.period).duration


class Series:
    """The steps of one sector in order of time."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sector = sources[0].sector
        self.sources = sources
        self.grids = {source.layout.grid for source in sources}
        self.steps = sorted(_steps(sources), key=lambda step: step.period.start)
        for earlier, later in pairwise(self.steps):
            _require_apart(earlier, later)
        self._starts = np.array([step.period.start for step in self.steps])
        self._ends = np.array([step.period.end for step in self.steps])
        last_years = {calendar.days_of(step.period)[-1].year for step in self.steps}
        self._years = range(calendar.year_of(self.steps[0].period), max(last_years) + 1)
        self._means: dict[Window, tuple[Term, ...]] = {}

    def stand_in(self, day: date) -> date:
        """Return the day whose values serve ``day``.

        That is itself, else the same day of the nearest year, else the nearest in season.
        """
        for same_day in calendar.same_days(day, self._years):
            if self.steps_on(same_day):
                return same_day
        ends = (calendar.days_of(step.period)[end] for step in self.steps for end in (0, -1))
        return calendar.nearest_in_season(day, ends)

    def borrowed(self, day: date) -> str | None:
        """Name the period that stands in for a day that a dated series does not cover."""
        stand_in = self.stand_in(day)
        if stand_in == day or stand_in.year == calendar.UNDATED:
            return None
        return calendar.label(self.steps_on(stand_in)[0].period)

    def steps_on(self, day: date) -> list[Step]:
        """Return the steps that overlap a day: one, unless they are shorter than it."""
        window = Window.of_day(day)
        first = self._ends.searchsorted(window.start, side="right")
        return self.steps[first : self._starts.searchsorted(window.end)]

    def terms(self, day: date) -> tuple[Term, ...]:
        """Return the terms of the mean flux on a day."""
        steps = self.steps_on(self.stand_in(day))
        covered = sum(step.period.duration for step in steps)
        return tuple(
            Term(step.source, step.number, step.period.duration / covered / step.seconds(day))
            for step in steps
        )

    def mean_terms(self, period: Window) -> tuple[Term, ...]:
        """Return the terms of the mean flux over the days of a period."""
        if period not in self._means:
            days = calendar.days_of(period)
            terms = (term for day in days for term in self.terms(day))
            self._means[period] = merged(terms, 1 / len(days))
        return self._means[period]


def _steps(sources: Sequence[Source]) -> list[Step]:
    steps = [
        Step(period, source, number)
        for source in sources
        for number, period in enumerate(source.periods)
    ]
    # Other steps of no length are days that the real calendar lacks, such as 30 February.
    lone = [step for step in steps if len(step.source.periods) == 1 and not step.period.duration]
    periods = calendar.periods_around([step.period.start.item() for step in lone]) if lone else []
    widened = [step._replace(period=period) for step, period in zip(lone, periods, strict=True)]
    return widened + [step for step in steps if step.period.duration]


def _require_apart(earlier: Step, later: Step) -> None:
    first, second = earlier.source, later.source
    undated = calendar.year_of(earlier.period) == calendar.UNDATED and first != second
    if undated or later.period.start < earlier.period.end:
        when = "any year" if undated else calendar.label(later.period)
        cause = (
            f"{second.variable!r} gives the sector {second.sector!r} for {when}, "
            f"and so does {first.variable!r} in {first.path}"
        )
        advice = "Keep only one of them, or correct their dates or sector names"
        raise InputError(second.path, cause, advice)
