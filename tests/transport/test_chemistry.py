import numpy as np
import pandas as pd
import pytest

from benchmarks.boxes import FITTING, exactly, open_equations, read_curves, run_cases, varied_day
from fluxwatch.transport.chemistry.mechanism import Mechanism
from fluxwatch.transport.chemistry.rates import Conditions
from fluxwatch.transport.chemistry.reactions import (
    FLOORS,
    NITROGEN_SPECIES,
    SLOW,
    TOLERANCE,
    reactions,
)
from fluxwatch.transport.chemistry.solver import Solver

TABLE = reactions()
SOLVER = Solver(open_equations(TABLE), FLOORS, TOLERANCE, slow=SLOW)
SPECIES = SOLVER.mechanism.species


def places(*names):
    return [SPECIES.index(name) for name in names]


def through(first, day, factors=1.0):
    amounts = first.astype(np.float32)
    own = np.broadcast_to(factors, (2, first.shape[-1]))
    return amounts, sum(SOLVER.advance(amounts, constants, own, 900)[1] for constants in day)


def test_mass_action_worked_by_hand():
    mechanism = Mechanism.parse(["A + A -> 0.5 share B * speed", "A + B -> 2 B", "-> A"])
    at = [3.0, 5.0], [2.0, 0.1, 7.0], {"share": 4.0, "speed": 10.0}
    assert mechanism.tendencies(*at) == pytest.approx([-360 - 1.5 + 7, 360 + 1.5])
    slopes = {(0, 0): -240.5, (1, 0): 240.5, (0, 1): -0.3, (1, 1): 0.3}
    assert mechanism.jacobian(*at) == pytest.approx(slopes)
    for line in ("2 A -> B", "A -> b"):
        with pytest.raises(ValueError, match=r"reactant|species"):
            Mechanism.parse([line])


@pytest.mark.parametrize(
    ("equation", "known"),
    [
        ("NO + O3 -> NO2", 1.96e-14),
        ("HO2 + HO2 -> H2O2", 4.63e-12),
        ("NO2 + OH -> HNO3 * nox_loss", 1.06e-11),
        ("ACO3 + NO2 -> PAN", 8.79e-12),
        ("PAN -> ACO3 + NO2", 3.95e-4),
        ("O3 -> 2 OH", 0.0840 * 6.073e-5 * np.exp(-0.474)),
    ],
)
def test_constants_at_room_temperature_under_a_high_sun(equation, known):
    at = Conditions(*np.array([[298.15], [101_325], [0.015], [1.0]]))
    assert TABLE[equation](at) == pytest.approx(known, rel=0.005, abs=0)


def test_varied_boxes_follow_scipy():
    first, day = varied_day(TABLE, 20, 3, seed=2)
    exact, watched = first[..., 2].T, places("O3", "NO2", "HCHO")
    for constants in day[:24]:
        exact = exactly(SOLVER.mechanism, exact, constants, 900)
    amounts, failures = through(first, day[:24])
    np.testing.assert_allclose(amounts[:, watched, 2].T, exact[watched], rtol=0.02)
    assert amounts.min() > 0
    assert not failures.any()


def test_a_closed_box_keeps_its_nitrogen_whatever_its_factors():
    first, day = varied_day(TABLE, 200, 19, seed=2)
    day[..., len(TABLE) :] = 0
    amounts = through(first, day, np.linspace(0.5, 2, 19))[0]
    before, after = (one[:, places(*NITROGEN_SPECIES)].sum(axis=1) for one in (first, amounts))
    np.testing.assert_allclose(after, before, rtol=2e-3)
    assert np.median(amounts[:, SPECIES.index("HNO3")] / before) > 0.3


def test_lanes_differ_by_their_factors():
    first, day = varied_day(TABLE, 50, 1, seed=2)
    assert SOLVER.mechanism.factors == ("hcho", "nox_loss")
    amounts = through(first.repeat(3, axis=-1), day, [[1, 1.5, 1], [1, 1, 1.5]])[0]
    hcho, no2 = np.median((amounts / amounts[..., :1])[:, places("HCHO", "NO2")], axis=0)
    assert hcho[1] > 1.05 > 0.95 > no2[2]


def test_lanes_that_only_fill_a_vector_take_no_steps_of_their_own():
    first, day = varied_day(TABLE, 1, 1, seed=2)
    alone, full = (through(first.repeat(lanes, axis=-1), day[:4])[0] for lanes in (1, 16))
    np.testing.assert_array_equal(alone, full[..., :1])


def test_a_cell_that_fails_is_counted_and_left_as_it_was():
    first, day = varied_day(TABLE, 3, 2, seed=2)
    sound = through(first, day[:1])[0]
    day[0, 1, 1] = np.nan
    amounts, failures = through(first, day[:1])
    assert failures.tolist() == [0, 1, 0]
    np.testing.assert_array_equal(amounts[1], first[1].astype(np.float32))
    np.testing.assert_array_equal(amounts[::2], sound[::2])
    with pytest.raises(ValueError, match="do not fit"):
        SOLVER.advance(amounts, day[0, :2], np.ones((2, 2)), 900)


@pytest.mark.real
def test_the_published_pollution_problem(samples):
    table, known = (
        pd.read_csv(samples / f"cases/chemistry/pollu_{name}.csv")
        for name in ("reactions", "solution")
    )
    solver = Solver(
        table.reactants + " -> " + table.products, dict.fromkeys(known.species, 1e-6), 1e-3
    )
    known = known.set_index("species").loc[list(solver.mechanism.species)]
    amounts = known.initial_ppm.to_numpy(np.float32).reshape(1, -1, 1).copy()
    assert not solver.advance(amounts, table.k_ppm_min.to_numpy()[None], np.ones((0, 1)), 60)[1]
    np.testing.assert_allclose(amounts.ravel(), known.after_60_min_ppm, rtol=3e-3, atol=2e-12)


@pytest.mark.real
def test_cases_that_were_not_fitted_follow_the_full_mechanism(samples):
    cases, curves = (
        one[~one["no"].isin(FITTING)]
        for one in read_curves(samples / "cases/chemistry/box_reference_ts1.csv")
    )

    def advance(amounts, constants, seconds):
        boxes = amounts.T[..., None].astype(np.float32, order="C")
        SOLVER.advance(boxes, constants, np.ones((2, 1)), seconds)
        return boxes[..., 0].T

    ours, full = run_cases(cases, TABLE, advance)[2 * 61], curves[curves.hour == 61]
    for name, most in ("O3", 0.05), ("NO2", 0.12), ("HCHO", 0.10):
        assert np.median(np.abs(ours[SPECIES.index(name)] / full[f"{name}_ppb"] - 1)) < most
