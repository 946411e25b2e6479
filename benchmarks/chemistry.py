"""A day of varied boxes in quarter hours, against MICM's vectorised Rosenbrock solver.

Both have the same equations and are handed the same constants. MICM gets the quickest of many
settings that keeps 99 % of the boxes within 2 % of SciPy's answer on O3, NO2 and HCHO.
"""

from functools import partial
from itertools import product
from typing import NamedTuple

import musica
import numba
import numpy as np
from musica import mechanism_configuration as described
from musica.micm.solver_parameters import RosenbrockSolverParameters

from benchmarks.boxes import exactly, open_equations, varied_day
from benchmarks.timing import Result, cpu_seconds
from fluxwatch.core.arrays import Floats
from fluxwatch.transport.chemistry.mechanism import Mechanism
from fluxwatch.transport.chemistry.reactions import FLOORS, SLOW, TOLERANCE, reactions
from fluxwatch.transport.chemistry.solver import Solver

CELLS, LANES, SECONDS = 400, 50, 900.0
SEED = 1  # the tolerance was chosen on seed 0
_WATCHED = "O3", "NO2", "HCHO"


class Choice(NamedTuple):
    """How MICM is run."""

    relative: float  # tolerances
    absolute: float
    together: int  # boxes in one call, which share their steps


def _micm_mechanism(mechanism: Mechanism) -> object:
    species = [described.Species(name=name) for name in mechanism.species]
    gas, equations = described.Phase(name="gas", species=species), []
    for number, equation in enumerate(mechanism.equations):
        made = np.bincount(equation.reactants, minlength=len(species)).astype(float)
        for change in equation.changes:
            made[change.species] += change.amount
        equations.append(
            described.UserDefined(
                name=f"r{number}",
                reactants=[species[index] for index in equation.reactants],
                products=[(species[index], made[index]) for index in np.flatnonzero(made)],
                gas_phase=gas,
            )
        )
    return described.Mechanism(name="reduced", species=species, phases=[gas], reactions=equations)


def _micm(mechanism: Mechanism, first: Floats, day: Floats, choice: Choice) -> tuple[Floats, float]:
    """Return its last amounts, and the time that its solver alone took for a box and a span."""
    solver = musica.MICM(
        mechanism=_micm_mechanism(mechanism), solver_type=musica.SolverType.rosenbrock
    )
    absolute = [choice.absolute] * len(mechanism.species)
    solver.set_solver_parameters(
        RosenbrockSolverParameters(choice.relative, absolute, h_start=SECONDS)
    )
    last, seconds = np.empty_like(first), 0.0
    for cells in np.arange(CELLS).reshape(-1, choice.together):
        state = solver.create_state(cells.size)
        state.set_conditions([298.0] * cells.size, [1e5] * cells.size)
        state.set_concentrations(
            dict(zip(mechanism.species, first[:, cells].tolist(), strict=True))
        )
        for constants in day[:, cells]:
            named = {f"USER.r{number}": row for number, row in enumerate(constants.T.tolist())}
            state.set_user_defined_rate_parameters(named)
            seconds += cpu_seconds(partial(solver.solve, state, SECONDS))
        found = state.get_concentrations()
        last[:, cells] = [found[name] for name in mechanism.species]
    return last, seconds / (len(day) * CELLS)


def run() -> Result:
    """Give the nanoseconds for a box and a quarter hour, on one core."""
    numba.set_num_threads(1)
    solver = Solver(open_equations(table := reactions()), FLOORS, TOLERANCE, slow=SLOW)
    mechanism, (first, day) = solver.mechanism, varied_day(table, CELLS, LANES, SEED)
    exact, watched = first[..., 0].T, [mechanism.species.index(name) for name in _WATCHED]
    for constants in day:
        exact = exactly(mechanism, exact, constants, SECONDS)

    def share_within(amounts: Floats) -> float:
        return float((np.abs(amounts[watched] / exact[watched] - 1).max(axis=0) < 0.02).mean())

    amounts, ones = first.astype(np.float32), np.ones((len(mechanism.factors), LANES))
    solver.advance(amounts.copy(), day[0], ones, SECONDS)
    spans = (partial(solver.advance, amounts, one, ones, SECONDS) for one in day.astype("f4"))
    ours = sum(map(cpu_seconds, spans)) / (len(day) * CELLS * LANES)
    choices = map(Choice._make, product((0.005, 0.01, 0.02, 0.05), (1e-6, 1e-5, 1e-4), (8, 40)))
    tries = {choice: _micm(mechanism, first[..., 0].T, day, choice) for choice in choices}
    theirs, best = min((t, one) for one, (last, t) in tries.items() if share_within(last) >= 0.99)
    return {
        "nanoseconds": 1e9 * ours,
        "within_2_percent": share_within(amounts[..., 0].T),
        "peer_nanoseconds": 1e9 * theirs,
        "peer_within_2_percent": share_within(tries[best][0]),
        "peer_choice": best._asdict(),
        "ratio": theirs / ours,
    }
