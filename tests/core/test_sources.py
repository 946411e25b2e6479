import numpy as np
import pytest

from fluxwatch.core.noise import generator, smooth_noise
from fluxwatch.core.sources import UNLISTED, Sources, default_group, factors_from_logs
from tests.made_up import NOON


def test_noise_has_the_stated_correlation_length():
    noise = smooth_noise(np.random.default_rng(0), (40, 40), (2, 6), 400)
    assert (noise[2:] * noise[:-2]).mean() == pytest.approx(np.exp(-0.5), abs=0.02)
    assert (noise[:, 6:] * noise[:, :-6]).mean() == pytest.approx(np.exp(-0.5), abs=0.02)


def test_random_numbers_depend_on_seed_time_and_purpose_alone():
    keys = [
        (0, NOON, "a"),
        (1, NOON, "a"),
        (0, NOON + np.timedelta64(1, "ms"), "a"),
        (0, NOON, "b"),
        (0, NOON, "a"),
    ]
    draws = [generator(*key).random() for key in keys]
    assert draws[0] == draws[-1]
    assert len(set(draws)) == 4


def test_without_data_the_mean_is_the_inventory_and_not_27_percent_above():
    logs = np.log(2) * smooth_noise(np.random.default_rng(0), (8, 8), (1, 1), 50)
    factors = factors_from_logs(np.stack([logs, logs]))
    assert np.exp(logs).mean() == pytest.approx(1.27, abs=0.02)
    np.testing.assert_allclose(
        factors.mean(axis=-1), [np.ones((8, 8)), np.zeros((8, 8))], atol=1e-6
    )


def test_no_correction_makes_a_source_or_the_mean_of_unlisted_ones_negative():
    logs = np.random.default_rng(0).normal(-3, 2, (2, 3, 3, 20)).astype(np.float32)
    factors = factors_from_logs(logs)
    assert factors[0].min() > 0
    assert factors[1].mean(axis=-1).min() > -1e-7


def test_a_factor_leaves_the_sink_alone():
    cell = np.ones((1, 1))
    sources = Sources(
        ("a", UNLISTED),
        ("a", UNLISTED),
        np.stack([10 * cell, cell]),
        np.stack([-cell, 0 * cell]),
        cell,
    )
    assert sources.flux(np.array([2.0, 0.0]).reshape(2, 1, 1, 1)).item() == 19
    assert sources.inventory.sum() == 9


@pytest.mark.parametrize(
    ("sector", "group"),
    [
        ("pro_coal", "fossil"),
        ("enf", "agriculture"),
        ("swd_ldf", "waste"),
        ("soil_sink", "natural"),
        ("tro", "other"),
    ],
)
def test_sectors_find_their_group(sector, group):
    assert default_group(sector, "ch4") == group
