"""Fit the reduced mechanism's lumped parameters, and print them for ``reactions.FITTED``.

    python -m tools.fit_chemistry box_reference_ts1.csv

Only the cases that ``benchmarks.boxes.FITTING`` names are used. The others test the result.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from benchmarks.boxes import FITTING, open_equations, read_curves, run_cases
from fluxwatch.core.arrays import Floats
from fluxwatch.transport.chemistry.mechanism import Mechanism
from fluxwatch.transport.chemistry.reactions import reactions
from fluxwatch.transport.chemistry.rosenbrock import step

#: From the reactions that each one lumps. A parameter is expected within a factor of two of it.
FIRST_GUESS = {
    "fast_oh": 3e-11,
    "slow_oh": 4e-12,
    "ovoc_oh": 1.4e-11,
    "onit_oh": 1e-11,
    "fast_hcho": 0.6,
    "fast_ovoc": 0.5,
    "ro2_hcho": 0.2,
    "ro2_ovoc": 0.5,
    "ro2_onit": 0.04,
    "iso_hcho": 0.83,
    "iso_ovoc": 1.2,
    "iso_onit": 0.08,
    "low_ovoc": 0.57,
    "low_hcho": 0.1,
    "ovoc_hcho": 0.1,
    "ovoc_aco3": 0.5,
    "ovoc_light": 0.32,
    "onit_light": 0.1,
    "night": 0.28,
}
#: Each one's weight, and in ppb the amount below which its errors count as absolute.
_TARGETS = {"O3": (2.0, 1.0), "NO2": (1.0, 0.01), "HCHO": (1.5, 0.05), "PAN": (0.3, 0.05)}
_PRIOR_WEIGHT, _NUDGE, _SUBSTEPS = 0.3, 1e-4, 3


def misfits(logs: Floats, cases: pd.DataFrame, curves: pd.DataFrame) -> Floats:
    """Return ``[set, residual]`` for sets of parameters, all run at once as arrays.

    The compiled solver has the yields built in, and would be compiled again for each set.
    """
    sets = [dict(zip(FIRST_GUESS, np.exp(row).tolist(), strict=True)) for row in logs]
    parsed = [Mechanism.parse(open_equations(reactions(one))) for one in sets]
    equations = tuple(
        alike[0]._replace(
            changes=tuple(
                same[0]._replace(amount=np.repeat([one.amount for one in same], len(cases)))
                for same in zip(*(one.changes for one in alike), strict=True)
            )
        )
        for alike in zip(*(one.equations for one in parsed), strict=True)
    )
    mechanism, ones = replace(parsed[0], equations=equations), dict.fromkeys(parsed[0].factors, 1)
    by_box = dict(zip(FIRST_GUESS, np.exp(logs).repeat(len(cases), axis=0).T, strict=True))
    table = dict(zip(reactions(sets[0]), reactions(by_box).values(), strict=True))

    def advance(amounts: Floats, constants: Floats, seconds: float) -> Floats:
        rates = list(constants.T.copy())
        for _ in range(_SUBSTEPS):
            new = step(mechanism, list(amounts), rates, ones, seconds / _SUBSTEPS)[0]
            amounts = np.maximum(new, 0)
        return amounts

    run = run_cases(pd.concat([cases] * len(sets)), table, advance)
    parts = [_PRIOR_WEIGHT * (logs - np.log(list(FIRST_GUESS.values()))) / np.log(2)]
    for name, (weight, floor) in _TARGETS.items():
        ours = run[:, mechanism.species.index(name)].T.reshape(len(sets), -1)
        parts.append(weight * np.log((ours + floor) / (curves[f"{name}_ppb"].to_numpy() + floor)))
    return np.hstack(parts)


def main() -> None:
    """Fit by least squares that large misfits do not rule."""
    cases, curves = (one[one["no"].isin(FITTING)] for one in read_curves(Path(sys.argv[1])))

    def slopes(logs: Floats) -> Floats:
        rows = misfits(np.vstack([logs, logs + _NUDGE * np.eye(logs.size)]), cases, curves)
        return np.asarray((rows[1:] - rows[0]).T / _NUDGE)

    first = np.log(list(FIRST_GUESS.values()))
    fit = least_squares(
        lambda logs: misfits(logs[None], cases, curves)[0],
        first,
        slopes,
        bounds=(-np.inf, np.where([name == "ovoc_aco3" for name in FIRST_GUESS], -0.01, np.inf)),
        loss="soft_l1",
        f_scale=0.1,
        ftol=1e-3,
    )
    for name, value in zip(FIRST_GUESS, np.exp(fit.x), strict=True):
        print(f'    "{name}": {value:.3g},')


if __name__ == "__main__":
    main()
