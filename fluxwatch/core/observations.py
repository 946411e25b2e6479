"""The one kind of observation in which every reader ends."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fluxwatch.core.arrays import Bools, Floats, Ints, Labels, Times

#: What an instrument's bias may depend on: the columns of ``Observations.covariates``.
#: ``constant`` is 1, ``albedo`` the short-wave infrared albedo and ``latitude`` in degrees.
COVARIATES = ("constant", "albedo", "latitude")


class Platform(IntEnum):
    """What carried an instrument."""

    SATELLITE = 0
    STATION = 1
    GROUND_COLUMN = 2
    AIRCRAFT = 3


@dataclass(frozen=True)
class Observations:
    """Observations of one species, as arrays whose first axis is the observation.

    The model's equivalent of each is ``offset + sum(weights * profile)``, where ``profile`` is
    the mole fraction averaged over each of the observation's own layers and over its time span.
    If it is ``logarithmic``, the weights are on ``log10(profile)``, with the profile in mol/mol.
    A sample at a point has a ``height`` and one layer of weight 1, whose edges are NaN.
    """

    dataset: Labels  # such as "stations"; a label only
    platform: Ints  # a ``Platform``
    site: Labels  # a station or an orbit: observations that share one have correlated errors
    lon: Floats  # degrees
    lat: Floats  # degrees
    corner_lon: Floats  # [observation, 4], around the footprint; a point repeats itself
    corner_lat: Floats  # [observation, 4]
    start: Times  # datetime64[ms]
    end: Times  # equal to start for an instant
    value: Floats  # mol mol-1
    error: Floats  # standard deviation, mol mol-1
    count: Floats  # how many measurements were averaged
    assimilate: Bools  # False: only for evaluation
    covariates: Floats  # [observation, covariate]; zeros for an instrument taken as unbiased
    height: Floats  # m above the ground; NaN for a column; infinite for aircraft, until placed
    altitude: Floats  # m above sea level, of a sample at a point; NaN if that is not known
    layer_edges: Floats  # [observation, layer + 1], Pa, from the ground up
    weights: Floats  # [observation, layer]
    prior_profile: Floats  # [observation, layer], mol mol-1; stands in above the model's top
    offset: Floats  # mol mol-1
    logarithmic: Bools

    @classmethod
    def at_points(
        cls,
        *,
        dataset: Labels,
        site: Labels,
        lon: Floats,
        lat: Floats,
        height: Floats,
        start: Times,
        end: Times,
        value: Floats,
        error: Floats,
        altitude: Floats | float = np.nan,
    ) -> Observations:
        """Make samples to be assimilated: of stations, or of aircraft if ``height`` is infinite."""
        size = value.size
        return cls(
            dataset=dataset,
            platform=np.where(np.isinf(height), Platform.AIRCRAFT, Platform.STATION).astype("i1"),
            site=site,
            lon=lon,
            lat=lat,
            corner_lon=np.broadcast_to(lon[:, None], (size, 4)),
            corner_lat=np.broadcast_to(lat[:, None], (size, 4)),
            start=start,
            end=end,
            value=value,
            error=error,
            count=np.ones(size),
            assimilate=np.ones(size, dtype=bool),
            covariates=np.broadcast_to(0.0, (size, len(COVARIATES))),
            height=height,
            altitude=np.broadcast_to(altitude, size),
            layer_edges=np.broadcast_to(np.nan, (size, 2)),
            weights=np.broadcast_to(1.0, (size, 1)),
            prior_profile=np.broadcast_to(0.0, (size, 1)),
            offset=np.zeros(size),
            logarithmic=np.zeros(size, dtype=bool),
        )

    @classmethod
    def none(cls) -> Observations:
        """Make an empty set."""
        labels, numbers, times = np.empty(0, np.str_), np.empty(0), np.empty(0, "datetime64[ms]")
        return cls.at_points(
            dataset=labels, site=labels, lon=numbers, lat=numbers, height=numbers,
            start=times, end=times, value=numbers, error=numbers,
        )  # fmt: skip

    @classmethod
    def join(cls, parts: Sequence[Observations]) -> Observations:
        """Put sets end to end. Those with fewer layers gain empty ones of no weight."""
        parts = parts or [cls.none()]
        layers = max(part.weights.shape[1] for part in parts)
        padded = [part._with_layers(layers).arrays() for part in parts]
        return cls(**{name: np.concatenate([p[name] for p in padded]) for name in padded[0]})

    def _with_layers(self, layers: int) -> Observations:
        extra = (0, 0), (0, layers - self.weights.shape[1])
        return replace(
            self,
            layer_edges=np.pad(self.layer_edges, extra, mode="edge"),
            weights=np.pad(self.weights, extra),
            prior_profile=np.pad(self.prior_profile, extra),
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return every array by name."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __len__(self) -> int:
        return self.value.size

    def __getitem__(self, which: Bools | Ints | slice) -> Observations:
        return Observations(**{name: array[which] for name, array in self.arrays().items()})

    @property
    def time(self) -> Times:
        """The middle of each time span, which decides the window that it belongs to."""
        return self.start + (self.end - self.start) // 2

    @property
    def is_column(self) -> Bools:
        """Which observations weigh layers of pressure rather than sample one height."""
        return np.isnan(self.height)

    def on(self, *platforms: Platform) -> Bools:
        """Say which were made from one of some platforms."""
        return np.isin(self.platform, platforms)

    def sorted(self) -> Observations:
        """Return them in an order that does not depend on the order of files or rows."""
        keys = self.error, self.value, self.height, self.lon, self.lat, self.time
        return self[np.lexsort((*keys, self.site, self.dataset))]


@dataclass
class Reading:
    """Observations, and a count by reason of those left out on the way to them."""

    kept: Observations
    rejected: Counter[str] = field(default_factory=Counter)
    #: When they were made, for a file that may span many days; NaT where that is unknown.
    rejected_at: dict[str, Times] = field(default_factory=dict)

    def reject(self, which: Bools, reason: str) -> None:
        """Leave out some of the kept observations, and count them."""
        if which.any():
            self.rejected[reason] += int(which.sum())
            self.kept = self.kept[~which]
