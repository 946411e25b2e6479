"""Numbers as a reader wants them, and where they fall along an axis."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from fluxwatch.core.arrays import Floats


def figure(value: float, digits: int = 3) -> str:
    """Round to so many significant digits, with commas and a true minus, and never an exponent."""
    value = float(f"{value:.{digits}g}")
    places = min(digits - 1 - math.floor(math.log10(abs(value))), 4) if value else 0
    if not (rounded := round(value, places)):
        return "0"
    return f"{rounded:,.{max(places, 0)}f}".replace("-", "\N{MINUS SIGN}")


def signed(value: float, places: int = 0) -> str:
    """Write a change, with no sign on a zero."""
    if not round(value, places):
        return "0"
    return f"{value:+,.{places}f}".replace("-", "\N{MINUS SIGN}")


def tonnes(amount: float) -> tuple[float, str]:
    """Return the divisor and the words that suit an amount in tonnes."""
    words = {1e9: "billion tonnes", 1e6: "million tonnes", 1e3: "thousand tonnes"}
    return next(
        ((size, name) for size, name in words.items() if abs(amount) >= size), (1.0, "tonnes")
    )


@dataclass(frozen=True)
class Tick:
    """A label, and its place in per cent of an axis."""

    at: float
    text: str


@dataclass(frozen=True)
class Scale:
    """An axis from ``low`` to ``high``. A ``power`` below one widens the small values."""

    low: float
    high: float
    power: float = 1.0

    @classmethod
    def around(cls, low: float, high: float) -> Scale:
        """Reach to round numbers on either side."""
        marks = _round_numbers(low, high)
        return cls(marks[0], marks[-1])

    def share(self, values: Floats | float) -> Floats:
        """Return places from 0 to 1."""
        return np.asarray(np.clip((values - self.low) / (self.high - self.low), 0, 1) ** self.power)

    def marks(self) -> list[float]:
        """Return round numbers; on a bent axis, those that spread about evenly along it."""
        if self.power == 1:
            marks = _round_numbers(self.low, self.high)
        else:
            marks = [
                float(f"{self.high * at ** (1 / self.power):.1g}") for at in np.linspace(0, 1, 5)
            ]
        slack = 1e-9 * (self.high - self.low)
        return [mark for mark in marks if self.low - slack <= mark <= self.high + slack]

    def ticks(self) -> list[Tick]:
        """Label the marks."""
        return [Tick(round(100 * float(self.share(one)), 2), _plain(one)) for one in self.marks()]


def _round_numbers(low: float, high: float) -> list[float]:
    return [float(mark) for mark in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)]


def _plain(mark: float) -> str:
    text = f"{mark:,.8f}".rstrip("0").rstrip(".")
    return "0" if text == "-0" else text.replace("-", "\N{MINUS SIGN}")
