"""A mechanism's equations, and the tendencies and Jacobian that mass action gives them.

The arithmetic here needs only +, - and *, so it serves numbers, arrays and compiled vectors alike.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import Any, NamedTuple

#: A number, an array or a compiled vector.
Value = Any

_TERM = re.compile(r"(?:(\d[\d.]*(?:e-?\d+)?) +)?(?:([a-z_]+) +)?([A-Z]\w*)")


class Change(NamedTuple):
    """What a reaction does to one species: ``amount``, times a named factor if it has one."""

    species: int
    amount: float
    factor: str


class Equation(NamedTuple):
    """A reaction's rate is its constant, times its factor if it has one, times its reactants."""

    reactants: tuple[int, ...]
    changes: tuple[Change, ...]
    factor: str


@dataclass(frozen=True)
class Mechanism:
    """Equations such as ``RO2 + NO -> NO2 + 0.5 share HCHO * speed``, whose sides may be empty.

    Words in lower case name factors, in which lanes may differ.
    """

    species: tuple[str, ...]
    equations: tuple[Equation, ...]

    @classmethod
    def parse(cls, lines: Iterable[str], first: Sequence[str] = ()) -> Mechanism:
        """Read equations, and number the species as they come, after those named ``first``."""
        places = {name: index for index, name in enumerate(first)}

        def terms(side: str) -> list[Change]:
            parts = [part.strip() for part in side.split(" + ") if part.strip()]
            if not all(found := [_TERM.fullmatch(part) for part in parts]):
                raise ValueError(f"{side!r} is not a sum of species")
            return [
                Change(places.setdefault(one[3], len(places)), float(one[1] or 1), one[2] or "")
                for one in found
                if one
            ]

        equations = []
        for line in lines:
            equation, _, factor = line.partition("*")
            left, right = map(terms, equation.split("->"))
            if any(one.amount != 1 or one.factor for one in left):
                raise ValueError(f"write each reactant of {line!r} out, as in HO2 + HO2")
            net: dict[tuple[int, str], float] = {}
            for sign, side in (-1, left), (1, right):
                for species, amount, name in side:
                    net[species, name] = net.get((species, name), 0) + sign * amount
            changes = tuple(Change(s, amount, name) for (s, name), amount in net.items() if amount)
            equations.append(Equation(tuple(one.species for one in left), changes, factor.strip()))
        return cls(tuple(places), tuple(equations))

    @property
    def factors(self) -> tuple[str, ...]:
        """The names of the factors, sorted."""
        names = {one.factor for one in self.equations}
        names |= {change.factor for one in self.equations for change in one.changes}
        return tuple(sorted(names - {""}))

    def tendencies(
        self, amounts: Sequence[Value], constants: Sequence[Value], factors: Mapping[str, Value]
    ) -> list[Value]:
        """Return each species' rate of change."""
        sums: dict[int, Value] = {}
        for equation, constant in zip(self.equations, constants, strict=True):
            rate = _product(constant, equation, equation.reactants, amounts, factors)
            for change in equation.changes:
                _add(sums, change.species, change, rate, factors)
        return [sums.get(index, 0 * amount) for index, amount in enumerate(amounts)]

    def jacobian(
        self, amounts: Sequence[Value], constants: Sequence[Value], factors: Mapping[str, Value]
    ) -> dict[tuple[int, int], Value]:
        """Return the derivatives that are not always zero, by tendency and then by species."""
        sums: dict[tuple[int, int], Value] = {}
        for equation, constant in zip(self.equations, constants, strict=True):
            for reactant, order in Counter(equation.reactants).items():
                others = list(equation.reactants)
                others.remove(reactant)
                slope = order * _product(constant, equation, others, amounts, factors)
                for change in equation.changes:
                    _add(sums, (change.species, reactant), change, slope, factors)
        return sums


def _product(
    constant: Value,
    equation: Equation,
    reactants: Iterable[int],
    amounts: Sequence[Value],
    factors: Mapping[str, Value],
) -> Value:
    first = constant * factors[equation.factor] if equation.factor else constant
    return reduce(mul, (amounts[index] for index in reactants), first)


def _add(
    sums: dict[Any, Value], key: object, change: Change, rate: Value, factors: Mapping[str, Value]
) -> None:
    term = change.amount * (rate * factors[change.factor] if change.factor else rate)
    sums[key] = sums[key] + term if key in sums else term
