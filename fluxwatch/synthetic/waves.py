"""Smooth random functions of place and time, on any grid.

They are sums of travelling waves, and so owe nothing to the generator of the ensemble's noise.
"""

from dataclasses import dataclass

import numpy as np

from fluxwatch.core.arrays import Floats


@dataclass(frozen=True)
class Waves:
    """A field with a mean of zero and a variance of one."""

    wavenumbers: Floats  # [wave, 2], radians per km eastward and northward
    frequencies: Floats  # [wave], radians per hour
    phases: Floats  # [wave]

    @classmethod
    def draw(
        cls,
        rng: np.random.Generator,
        wavelengths_km: tuple[float, float],
        periods_hours: tuple[float, float] | None = None,
        count: int = 16,
    ) -> Waves:
        """Spread wavelengths and periods evenly in logarithm; with no periods it is still."""

        def rates(span: tuple[float, float]) -> Floats:
            return np.asarray(
                2 * np.pi / np.exp(rng.uniform(np.log(span[0]), np.log(span[1]), count))
            )

        heading = rng.uniform(0, 2 * np.pi, count)
        wavenumbers = (rates(wavelengths_km) * np.stack([np.cos(heading), np.sin(heading)])).T
        frequencies = rates(periods_hours) if periods_hours else np.zeros(count)
        return cls(wavenumbers, frequencies, rng.uniform(0, 2 * np.pi, count))

    def __call__(self, x: Floats, y: Floats, hours: float = 0.0) -> Floats:
        """Evaluate at kilometres east and north."""
        return np.asarray(self._cosines(x, y, hours).sum(axis=-1))

    def eddies(self, x: Floats, y: Floats, hours: float) -> Floats:
        """Return a flow ``[2, ...]`` along the crests, without divergence, of mean square one."""
        east, north = self.wavenumbers.T / np.hypot(*self.wavenumbers.T)
        along = np.stack([-north, east]).astype(np.float32)
        return np.asarray(np.einsum("cw,...w->c...", along, self._cosines(x, y, hours)))

    def _cosines(self, x: Floats, y: Floats, hours: float) -> Floats:
        east, north = self.wavenumbers.T.astype(np.float32)
        now = ((self.phases - self.frequencies * hours) % (2 * np.pi)).astype(np.float32)
        angle = x.astype(np.float32)[..., None] * east + y.astype(np.float32)[..., None] * north
        return np.asarray(np.cos(angle + now) * np.float32(np.sqrt(2 / len(now))))
