"""Seeded random fields for an ensemble."""

import zlib
from functools import lru_cache

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.windows import EPOCH


def generator(seed: int, time: np.datetime64, purpose: str) -> np.random.Generator:
    """Return random numbers that depend on these three alone, and not on what ran before."""
    milliseconds = int((time - EPOCH) / np.timedelta64(1, "ms")) % 2**64
    return np.random.default_rng([seed, milliseconds, zlib.crc32(purpose.encode())])


def standardise(draws: Floats) -> Floats:
    """Give the last axis a mean of exactly 0 and a standard deviation of exactly 1."""
    draws = draws - draws.mean(axis=-1, keepdims=True)
    return np.asarray(
        (draws / draws.std(axis=-1, ddof=1, keepdims=True)).astype(np.float32, copy=False)
    )


def smooth_noise(
    rng: np.random.Generator, shape: tuple[int, int], lengths: tuple[float, float], members: int
) -> Floats:
    """Draw standardised fields ``[y, x, member]`` with correlation ``exp(-d^2 / (2 length^2))``.

    ``lengths`` are in cells along ``(y, x)``.
    """
    along_y, along_x = map(correlation_root, shape, lengths, strict=True)
    white = rng.standard_normal((along_y.shape[1], along_x.shape[1], members), np.float32)
    # einsum, unlike a threaded BLAS, sums in the same order on any number of cores.
    rows = np.einsum("xb,abm->axm", along_x, white)
    return standardise(np.einsum("ya,axm->yxm", along_y, rows))


def vertical_root(heights: Floats, length: float) -> Floats:
    """Return the like of ``correlation_root`` for uneven levels, with one bump at each."""
    bumps = np.exp(-np.square(np.subtract.outer(heights, heights) / length))
    bumps *= np.sqrt(np.gradient(heights))
    return np.asarray(bumps / np.linalg.norm(bumps, axis=1, keepdims=True))


@lru_cache(maxsize=16)
def correlation_root(size: int, length: float) -> Floats:
    """Return Gaussian bumps ``[point, bump]`` whose random sum has the wanted correlation."""
    step = max(1.0, length / 1.5)
    centres = np.arange(-np.ceil(2.5 * length / step) * step, size + 2.5 * length, step)
    bumps = np.exp(-(((np.arange(size)[:, None] - centres) / length) ** 2))
    bumps[bumps < 1e-6] = 0.0  # float32 products of less would be denormal, and slow
    return np.asarray(bumps / np.linalg.norm(bumps, axis=1, keepdims=True), np.float32)
