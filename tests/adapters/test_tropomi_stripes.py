import numpy as np
import pytest

from fluxwatch.adapters.tropomi.stripes import stripe_offsets

SCANLINE, POSITION = np.mgrid[:440, :100]
STRIPES = np.random.default_rng(1).normal(0, 7, 100)


@pytest.fixture
def scene():
    """A sloping field in ppb with noise, of which clouds hide 40 %."""
    random = np.random.default_rng(2)
    values = 1850 + 0.2 * POSITION + 0.05 * SCANLINE + random.normal(0, 6, POSITION.shape)
    return np.where(random.random(values.shape) < 0.4, np.nan, values)


def test_stripes_are_found(scene):
    assert np.std(stripe_offsets(scene + STRIPES) - STRIPES) < 0.33 * STRIPES.std()


def test_a_gradient_is_left_alone(scene):
    offsets = stripe_offsets(scene)
    assert offsets.std() < 1
    assert abs(np.polyfit(POSITION[0], offsets, 1)[0]) < 0.02


def test_a_narrow_plume_that_blows_along_the_track_survives(scene):
    plume = 40 * np.exp(-0.5 * ((POSITION - 50) / 1.2) ** 2 - (SCANLINE - 100) / 25)
    plume[(SCANLINE < 100) | (plume < 4)] = 0
    lost = stripe_offsets(scene + STRIPES + plume) - stripe_offsets(scene + STRIPES)
    assert (lost * (plume > 0)).sum() < 0.1 * plume.sum()


@pytest.mark.parametrize(("pixels", "low", "high"), [(4, 0, 0), (5, 10, 16), (100, 19.5, 20)])
def test_a_position_is_corrected_only_as_far_as_its_pixels_show(pixels, low, high):
    values = np.full((100, 21), 1850.0)
    values[:, 10] += 20
    values[pixels:, 10] = np.nan
    offsets = stripe_offsets(values)
    assert low <= offsets[10] <= high
    assert not np.delete(offsets, 10).any()


def test_a_cloudy_swath_has_no_offsets():
    assert stripe_offsets(np.full((3, 2), np.nan)).tolist() == [0, 0]
