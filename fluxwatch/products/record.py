"""What a day used and what a reader must know of it; saved with its checkpoint, and published."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from fluxwatch.config.roles import SATELLITES, Role


class InputUse(BaseModel):
    """One input file. Its counts cover the whole file, and so may reach beyond the day."""

    role: Role
    name: str
    path: Path = Field(Path(), exclude=True)  # not for publishing
    sha256: str
    fate: Literal["used", "superseded", "unreadable"] = "used"
    detail: str = ""  # the file that superseded it, or why it could not be read
    kept: int | None = None
    rejected: dict[str, int] = {}


class Note(BaseModel):
    """A caveat, with a code for programs and a sentence for people."""

    code: str
    text: str


class Scores(BaseModel):
    """How a day's observations of one kind compare with the ensemble; all but two are in ppb."""

    count: int
    bias: float  # the mean of observed minus forecast
    error: float  # the root mean square of the same
    expected_error: float  # what the spread and the observations' errors together claim it is
    spread: float  # the forecast's own share of that
    posterior_error: float
    chi_square: float  # per observation; 1 if the claimed errors are true


def pooled(days: Iterable[dict[str, dict[str, float]]]) -> dict[str, dict[str, float]]:
    """Take several days' ``Scores`` together, by kind of observation."""
    by_kind: dict[str, list[dict[str, float]]] = {}
    for day in days:
        for kind, scores in day.items():
            by_kind.setdefault(kind, []).append(scores)
    return {kind: _pooled(scores) for kind, scores in by_kind.items()}


def _pooled(days: list[dict[str, float]]) -> dict[str, float]:
    count = sum(day["count"] for day in days)

    def mean(name: str, power: int) -> float:
        return float(
            (sum(day["count"] * day[name] ** power for day in days) / count) ** (1 / power)
        )

    means = {name: mean(name, 1) for name in ("bias", "chi_square")}
    sizes = {name: mean(name, 2) for name in days[0].keys() - {"count", *means}}
    return {"count": count, **means, **dict(sorted(sizes.items()))}


class Alert(BaseModel):
    """A place that deserves a look."""

    species: str
    kind: Literal["region", "cells", "observations"]
    place: str
    lon: float
    lat: float
    size: float  # the departure from what was expected, with its sign
    expected: float
    unit: str  # t/h, or the gas's usual unit
    confidence: float  # the ensemble's own probability that it lies beyond the expected range
    text: str


class DayTotal(BaseModel):
    """One day's headline in Tg a year, with its 90 % interval."""

    day: date
    species: str
    region: str
    prior: float
    posterior: float
    lower: float
    upper: float
    assimilated: int  # observations of that day
    fit: dict[str, Scores]
    alerts: list[Alert]


class DayRecord(BaseModel):
    """The provenance of one day."""

    inputs: list[InputUse] = []
    notes: list[Note] = []
    #: The day's observations by their fate in the filter, or by why they did not reach it.
    observations: dict[str, int] = {}
    fit: dict[str, dict[str, Scores]] = {}  # by gas and kind
    alerts: list[Alert] = []
    #: The last weeks' first estimates, so that a report depends on its checkpoint alone.
    recent: list[DayTotal] = []

    def with_gases(self, gases: Mapping[str, DayRecord]) -> DayRecord:
        """Return a copy that also has each gas's own record. Of several, notes name their gas."""
        whole = self.model_copy(deep=True)
        inputs = {(entry.role, entry.path): entry for entry in whole.inputs}
        for gas, own in gases.items():
            for entry in own.inputs:
                if (known := inputs.get((entry.role, entry.path))) is None:
                    whole.inputs.append(
                        inputs.setdefault((entry.role, entry.path), entry.model_copy())
                    )
                elif known.kept is not None and entry.kept is not None:
                    known.kept += entry.kept
                    known.rejected = dict(Counter(known.rejected) + Counter(entry.rejected))
            label = f"{gas.upper()}: " * (len(gases) > 1)
            whole.notes += [Note(code=note.code, text=label + note.text) for note in own.notes]
            whole.alerts += [
                one.model_copy(update={"text": label + one.text}) for one in own.alerts
            ]
            for reason, number in own.observations.items():
                whole.count(reason, number)
        return whole

    def rejected_pixels(self) -> Counter[str]:
        """Count the orbits' rejected pixels. Most miss the domain, which is no rejection."""
        counts = (Counter(entry.rejected) for entry in self.inputs if entry.role in SATELLITES)
        total = sum(counts, Counter[str]())
        del total["outside_domain"]
        return total

    def note(self, code: str, text: str) -> None:
        """Add a caveat."""
        self.notes.append(Note(code=code, text=text))

    def count(self, reason: str, number: int) -> None:
        """Add to the day's count of observations with one fate."""
        if number:
            self.observations[reason] = self.observations.get(reason, 0) + number
