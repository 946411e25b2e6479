"""Boxes of air for the chemistry: those of a full mechanism's reference curves, and varied ones."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.integrate import solve_ivp

from fluxwatch.core.arrays import Floats
from fluxwatch.transport.chemistry.mechanism import Mechanism
from fluxwatch.transport.chemistry.rates import Conditions, Rate, constants
from fluxwatch.transport.chemistry.reactions import FAST_SHARE

#: The NO emissions, in ppb an hour, of the cases that may be fitted to.
FITTING = 0.03, 0.3, 3.0
BACKGROUND = {"O3": 40.0, "CO": 120.0, "HCHO": 0.5, "NO2": 0.05, "H2O2": 1.0}  # ppb
_DEPOSITION = {"O3": 0.4, "NO2": 0.2, "HNO3": 2.0, "H2O2": 1.0, "HCHO": 0.5}  # cm s-1, from 1 km
_MIXTURE = {"anthro": 2, "both": 2, "anthro_half": 1, "anthro_double": 4}  # ppb an hour
_SECONDS, _STEPS_A_SAMPLE = 600.0, 3

#: Takes ``[species, box]`` through some seconds with the constants ``[box, equation]``.
Advance = Callable[[Floats, Floats, float], Floats]


def read_curves(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the cases, and their curves in the same order."""
    curves = pd.read_csv(path).rename(columns={"e_no_ppb_per_h": "no"})
    return curves[["voc_case", "no"]].drop_duplicates(ignore_index=True), curves


def open_equations(table: Mapping[str, Rate]) -> list[str]:
    """Add a source and a first-order loss of each species."""
    species = Mechanism.parse(table).species
    return [*table, *(f"-> {name}" for name in species), *(f"{name} ->" for name in species)]


def sun(hours: Floats | float) -> Floats:
    """Return the cosine of the zenith angle at 35 degrees north in summer, by solar time."""
    north, tilt = np.radians([35, 20])
    angle = np.pi * (np.asarray(hours) / 12 - 1)
    return np.asarray(np.sin(north) * np.sin(tilt) + np.cos(north) * np.cos(tilt) * np.cos(angle))


def exchange(species: Sequence[str], emitted: Mapping[str, Floats]) -> Floats:
    """Return the constants of ``open_equations``, for emissions ``[box]`` in ppb an hour."""
    none = 0 * next(iter(emitted.values()))
    gains = [emitted.get(name, none) / 3600 + BACKGROUND.get(name, 0) / 86_400 for name in species]
    losses = [none + 1 / 86_400 + _DEPOSITION.get(name, 0) / 1e5 for name in species]
    return np.stack([*gains, *losses], axis=-1)


def run_cases(cases: pd.DataFrame, table: Mapping[str, Rate], advance: Advance) -> Floats:
    """Return ``[half hour, species, case]`` in ppb, over the curves' three days."""
    species, one = Mechanism.parse(table).species, np.ones(len(cases))
    no, mixture = cases["no"].to_numpy(), cases["voc_case"].map(_MIXTURE).fillna(0).to_numpy()
    has_isoprene = cases["voc_case"].isin(["isoprene", "both"]).to_numpy()
    emitted = {"NO": no, "CO": 10 * no, "FVOC": FAST_SHARE * mixture}
    emitted["SVOC"] = mixture - emitted["FVOC"]
    amounts: list[Floats] = [np.outer([BACKGROUND.get(name, 0.0) for name in species], one)]
    for number in range(round(72 * 3600 / _SECONDS)):
        height = one * sun((number + 0.5) * _SECONDS / 3600)
        at = Conditions(298.15 * one, 101_325 * one, 0.015 * one, height)
        emitted["ISOP"] = has_isoprene * np.maximum(height, 0)
        rates = np.hstack([constants(table, at), exchange(species, emitted)])
        amounts.append(advance(amounts[-1], rates, _SECONDS))
    return np.stack(amounts[::_STEPS_A_SAMPLE])


def varied_day(
    table: Mapping[str, Rate], cells: int, lanes: int, seed: int
) -> tuple[Floats, Floats]:
    """Draw boxes from clean to foul and from frost to heat.

    Return their first amounts ``[cell, species, lane]``, and a day's constants of
    ``open_equations`` as ``[quarter hour, cell, equation]``.
    """
    rng, species = np.random.default_rng(seed), Mechanism.parse(table).species

    def spread(low: float, high: float) -> Floats:
        return np.exp(rng.uniform(np.log(low), np.log(high), cells))

    no, voc, isoprene = spread(0.003, 3), spread(0.03, 4), spread(0.01, 2)
    first = {"O3": spread(15, 90), "CO": spread(70, 600), "NO2": 8 * no, "HCHO": spread(0.2, 5)}
    first |= {"FVOC": voc, "SVOC": 8 * voc, "OVOC": voc, "PAN": spread(0.02, 1), "H2O2": 1 + 0 * no}
    amounts = np.stack([first.get(name, 0 * no) for name in species])[..., None]
    kelvin, pressure, start = spread(255, 305), spread(55e3, 102e3), rng.uniform(0, 24, cells)
    water = spread(0.2, 0.9) * 611 * np.exp(17.6 * (kelvin - 273) / (kelvin - 30)) / pressure
    season, light, aerosol = rng.uniform(-0.4, 0, cells), spread(0.3, 1), rng.random(cells)
    day = []
    for quarter in range(96):
        height = sun(start + (quarter + 0.5) / 4) + season
        at = Conditions(kelvin + 4 * height, pressure, water, height, light, aerosol)
        emitted = {"NO": no, "CO": 10 * no, "FVOC": FAST_SHARE * voc, "SVOC": voc}
        emitted["ISOP"] = isoprene * np.maximum(height, 0)
        day.append(np.hstack([constants(table, at), exchange(species, emitted)]))
    varied = amounts * rng.lognormal(0, 0.3, (len(species), cells, lanes))
    return np.ascontiguousarray(varied.swapaxes(0, 1)), np.stack(day)


def exactly(mechanism: Mechanism, amounts: Floats, rates: Floats, seconds: float) -> Floats:
    """Take ``[species, box]`` through a span by SciPy's BDF, with tight tolerances."""
    species, boxes = amounts.shape
    columns, ones = list(rates.T.copy()), dict.fromkeys(mechanism.factors, 1.0)

    def slopes(_: float, flat: Floats) -> Floats:
        return np.ravel(mechanism.tendencies(list(flat.reshape(species, boxes)), columns, ones))

    def jacobian(_: float, flat: Floats) -> sparse.csc_array:
        entries = mechanism.jacobian(list(flat.reshape(species, boxes)), columns, ones)
        places = (np.array(list(entries)).T[..., None] * boxes + np.arange(boxes)).reshape(2, -1)
        return sparse.csc_array((np.ravel(list(entries.values())), places), (flat.size,) * 2)

    span = 0, seconds
    end = solve_ivp(
        slopes, span, amounts.ravel(), "BDF", span[1:], jac=jacobian, rtol=1e-6, atol=1e-7
    )
    return np.asarray(end.y.reshape(species, boxes))
