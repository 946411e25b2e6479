"""How the products of NO2, HCHO and CO each state their layers, kernels and priors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fluxwatch.adapters.observations.columns import Operator
from fluxwatch.adapters.pixels import air_column
from fluxwatch.adapters.tropomi.granule import ALL_VARIABLES, COMMON_VARIABLES, Granule
from fluxwatch.config.roles import Role
from fluxwatch.core.arrays import Bools, Floats
from fluxwatch.core.units import PPB
from fluxwatch.errors import InputError

Version = tuple[int, int, int]

#: The first processors whose HCHO states the tropopause, and whose CO has a prior and a kernel
#: without a unit. Reprocessed files of early dates have late processors.
HCHO_TROPOPAUSE, CO_PRIOR = (2, 0, 0), (2, 4, 0)
CO_LAYER_DEPTH = 1000.0  # m
TROPOPAUSE = "tm5_tropopause_layer_index"

_TM5 = "tm5_constant_a", "tm5_constant_b", "surface_pressure", TROPOPAUSE
_CO_PRIOR, _HCHO_PRIOR = "carbonmonoxide_profile_apriori", "formaldehyde_profile_apriori"
_AIR_MASS_FACTORS = "air_mass_factor_total", "air_mass_factor_troposphere"


class Profiles(NamedTuple):
    """A retrieval's arrays, ``[..., layer]`` from the ground up."""

    edges: Floats  # [..., layer + 1], Pa
    kernel: Floats  # the rise of the stated column for each rise of a layer's own
    prior: Floats  # mol mol-1
    #: Whether the stated column repeats the prior where the kernel falls short of 1.
    repeats_prior: bool = False

    def operator(self) -> Operator:
        """Return what is seen of a profile, as a share of the whole column of air."""
        share = -np.diff(self.edges) / self.edges[..., :1]
        unseen = ((1 - self.kernel) * self.prior * share).sum(axis=-1)
        return Operator(self.edges, self.kernel * share, self.prior, unseen * self.repeats_prior)


class Retrieval(NamedTuple):
    """One product's variables, and the reader of some pixels' profiles."""

    column: str
    kernel: str
    albedo: str
    most: float  # mol m-2, several times the thickest plume
    others: tuple[str, ...]
    profiles: Callable[[Granule, Bools, Version], Profiles]

    @property
    def precision(self) -> str:
        """The name of the column's random error."""
        return f"{self.column}_precision"

    @property
    def corrected(self) -> str:
        """The name of the destriped column, which only CO has, from processor 2.1.0."""
        return f"{self.column}_corrected"

    @property
    def variables(self) -> tuple[str, ...]:
        """All that is read, and so all that a download keeps."""
        own = self.column, self.precision, self.corrected, self.kernel, self.albedo, *self.others
        return *COMMON_VARIABLES, *own


def edges_between(middles: Floats, ground: Floats) -> Floats:
    """Put edges at the geometric means of the layers' pressures, as HARP does."""
    between = np.sqrt(np.maximum(middles[..., :-1] * middles[..., 1:], 0))
    return np.concatenate([ground[..., None], between, np.zeros_like(middles[..., :1])], axis=-1)


def usual_co(edges: Floats) -> Floats:
    """Return a round profile of clean air in mol/mol, for the CO above a model's top."""
    middles = (edges[..., 1:] + edges[..., :-1]) / 2
    return PPB * np.interp(middles, (50e2, 100e2, 250e2, 1000e2), (15, 35, 70, 100))


def _no2(granule: Granule, pixels: Bools, _: Version) -> Profiles:
    """Turn the whole column's kernel into the troposphere's. The product states no prior."""
    kernel, ground = (
        granule.pick(name, pixels) for name in ("averaging_kernel", "surface_pressure")
    )
    total, tropospheric = (granule.pick(name, pixels) for name in _AIR_MASS_FACTORS)
    kernel *= (total / np.where(tropospheric > 0, tropospheric, np.nan))[:, None]
    # Each layer has its lower and its upper edge.
    a, b = (np.append(one[:, 0], one[-1, 1]) for one in _hybrid(granule, (kernel.shape[1], 2)))
    kernel = _below_tropopause(granule, pixels, kernel)
    return Profiles(a + b * ground[:, None], kernel, np.zeros_like(kernel))


def _hcho(granule: Granule, pixels: Bools, processor: Version) -> Profiles:
    """Find the edges of layers that are given by their middles. The kernel is the troposphere's."""
    kernel, ground = (
        granule.pick(name, pixels) for name in ("averaging_kernel", "surface_pressure")
    )
    a, b = _hybrid(granule, kernel.shape[1:])
    if processor >= HCHO_TROPOPAUSE:
        kernel = _below_tropopause(granule, pixels, kernel)
    prior = np.where(kernel == 0, 0.0, granule.pick(_HCHO_PRIOR, pixels))
    return Profiles(edges_between(a + b * ground[:, None], ground), kernel, prior)


def _co(granule: Granule, pixels: Bools, processor: Version) -> Profiles:
    """Turn layers that are given from the top, each with its lower edge."""
    kernel = granule.pick("column_averaging_kernel", pixels)[:, ::-1]
    edges = np.pad(granule.pick("pressure_levels", pixels)[:, ::-1], ((0, 0), (0, 1)))
    if processor < CO_PRIOR:  # the kernel is in metres, to multiply a number density
        return Profiles(edges, kernel / CO_LAYER_DEPTH, usual_co(edges))
    prior = granule.pick(_CO_PRIOR, pixels)[:, ::-1] / air_column(-np.diff(edges))
    return Profiles(edges, kernel, prior, repeats_prior=True)


def _hybrid(granule: Granule, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Return the terms of ``pressure = a + b * surface pressure``, in Pa."""
    a, b = (granule.table(f"tm5_constant_{term}") for term in "ab")
    if not a.shape == b.shape == shape:
        cause = f"its tm5_constant_a and _b have the shapes {a.shape} and {b.shape}, not {shape}"
        raise InputError(granule.path, cause, ALL_VARIABLES)
    return a, b


def _below_tropopause(granule: Granule, pixels: Bools, kernel: Floats) -> Floats:
    """Clear a kernel above the troposphere's last layer, and all of it where that is unknown."""
    last, layers = granule.pick(TROPOPAUSE, pixels)[:, None], kernel.shape[1]
    return np.where((np.arange(layers) <= last) & (last < layers), kernel, 0.0)


RETRIEVALS: dict[Role, Retrieval] = {
    "tropomi_no2": Retrieval(
        column="nitrogendioxide_tropospheric_column",
        kernel="averaging_kernel",
        albedo="surface_albedo_nitrogendioxide_window",
        most=0.02,
        others=(*_TM5, *_AIR_MASS_FACTORS),
        profiles=_no2,
    ),
    "tropomi_hcho": Retrieval(
        column="formaldehyde_tropospheric_vertical_column",
        kernel="averaging_kernel",
        albedo="surface_albedo",
        most=0.02,
        others=(*_TM5, _HCHO_PRIOR),
        profiles=_hcho,
    ),
    "tropomi_co": Retrieval(
        column="carbonmonoxide_total_column",
        kernel="column_averaging_kernel",
        albedo="surface_albedo_2325",
        most=5.0,
        others=("pressure_levels", _CO_PRIOR),
        profiles=_co,
    ),
}
