"""The isoprene of plants and the NO of soils, from one day's weather and the land.

Isoprene follows MEGAN's parameterised canopy (Guenther et al. 2006, ACP 6, 3181), and NO the wet
soil of Yienger and Levy (1995, JGR 100, 11447). Neither knows of drought, rain or fertiliser.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.sun import unclouded
from fluxwatch.core.units import NO2
from fluxwatch.core.windows import Window

# Each class has three numbers: the share of its ground that plants cover; the isoprene of all its
# ground in ug m-2 h-1 in standard conditions; and its soil's NO in ng N m-2 s-1, which is that of
# the nearest biome in Steinkamp and Lawrence (2011, ACP 11, 6063).

# The isoprene is from Table 2 of Guenther et al. (2012, GMD 5, 1471).
_PLANT_TYPES = {
    "needleleaf_evergreen_temperate_trees": (1, 600, 1.66),
    "needleleaf_evergreen_boreal_trees": (1, 3000, 1.66),
    "needleleaf_deciduous_boreal_trees": (1, 1, 0.35),
    "broadleaf_evergreen_tropical_trees": (1, 7000, 0.44),
    "broadleaf_evergreen_temperate_trees": (1, 10000, 0.36),
    "broadleaf_deciduous_tropical_trees": (1, 7000, 0.08),
    "broadleaf_deciduous_temperate_trees": (1, 10000, 0.36),
    "broadleaf_deciduous_boreal_trees": (1, 11000, 0.36),
    "evergreen_shrubs": (1, 2000, 0.09),
    "deciduous_temperate_shrubs": (1, 4000, 0.09),
    "deciduous_boreal_shrubs": (1, 4000, 0.01),
    "arctic_grass": (1, 1600, 0.84),
    "cool_grass": (1, 800, 0.42),
    "warm_grass": (1, 200, 0.42),
    "crops": (1, 1, 0.57),
}


def _mixed(
    soil: float, *, broad: float = 0, needle: float = 0, shrub: float = 0, grass: float = 0,
    crop: float = 0,
) -> tuple[float, float, float]:  # fmt: skip
    """Describe a class by the cover of each form of plant, whose types are averaged."""
    cover = broad + needle + shrub + grass + crop
    return cover, 9000 * broad + 1800 * needle + 3333 * shrub + 500 * grass + crop, soil


# The covers are our own, and lie within the ranges by which IGBP defines its classes.
_IGBP = {
    "evergreen_needleleaf_forests": _mixed(1.66, needle=0.8, grass=0.2),
    "evergreen_broadleaf_forests": _mixed(0.44, broad=0.8, grass=0.2),
    "deciduous_needleleaf_forests": (1, 100, 0.35),  # larch gives none, and its grass does
    "deciduous_broadleaf_forests": _mixed(0.36, broad=0.8, grass=0.2),
    "mixed_forests": _mixed(0.03, broad=0.4, needle=0.4, grass=0.2),
    "closed_shrublands": _mixed(0.09, shrub=0.8, grass=0.1),
    "open_shrublands": _mixed(0.09, shrub=0.35, grass=0.15),
    "woody_savannas": _mixed(0.62, broad=0.35, needle=0.1, grass=0.55),
    "savannas": _mixed(0.24, broad=0.2, grass=0.8),
    "grasslands": _mixed(0.42, grass=0.9),
    "permanent_wetlands": _mixed(0, broad=0.1, grass=0.45),
    "croplands": _mixed(0.57, broad=0.03, grass=0.12, crop=0.85),
    "urban": _mixed(0.57, broad=0.1, grass=0.2),
    "cropland_mosaics": _mixed(0.57, broad=0.15, shrub=0.1, grass=0.25, crop=0.5),
    "snow_and_ice": _mixed(0),
    "barren": _mixed(0.06),
    "water": _mixed(0),
}

#: IGBP's classes in the order of their numbers, from 1; and the plant types in CLM's order.
IGBP, PLANT_TYPES = tuple(_IGBP), tuple(_PLANT_TYPES)
#: The order of every axis of classes. A map uses whichever of the two legends it has.
CLASSES = IGBP + PLANT_TYPES

_COVER, _ISOPRENE, _SOIL = np.array([*_IGBP.values(), *_PLANT_TYPES.values()], float).T
#: Each class's flux of a gas in standard conditions, in kg m-2 s-1.
_FACTORS = {"nmvoc": _ISOPRENE * 1e-9 / 3600, "nox": _SOIL * 1e-12 * NO2.molar_mass / 14.007e-3}

_PHOTONS = 2.1  # umol that leaves can use, in a joule of sunlight at the ground
_PHOTONS_ABOVE, _SUN_ABOVE = 3000.0, 1361.0  # umol m-2 s-1 and W m-2, square to the sun
_DENSEST = 6.0  # m2 m-2; MEGAN's limit, lest a sliver of plants be given a whole cell's leaves


@dataclass(frozen=True)
class Land:
    """One day's maps."""

    shares: Floats  # [class, y, x] of each cell, in the order of ``CLASSES``
    leaf_area: Floats  # [y, x], m2 for each m2 of the whole cell

    @classmethod
    def of(cls, shares: Mapping[str, Floats], leaf_area: Floats) -> Land:
        """Take the shares of some classes by name; the others have none."""
        every = np.zeros((len(CLASSES), *leaf_area.shape))
        for name, share in shares.items():
            every[CLASSES.index(name)] = share
        return cls(every, leaf_area)

    @property
    def cover(self) -> Floats:
        """The share of each cell that plants cover."""
        return np.tensordot(_COVER, self.shares, 1)

    @property
    def canopy(self) -> Floats:
        """The leaf area of the ground that plants cover."""
        return np.asarray(np.minimum(self.leaf_area / self.cover.clip(min=1e-6), _DENSEST))

    def by_class(self, gas: str) -> dict[str, Floats]:
        """Return each class's share ``[y, x]`` of the flux of "nmvoc" or "nox", if it has any.

        The classes of a cell have one weather and one canopy, so this holds at every hour.
        """
        parts = _FACTORS[gas][:, None, None] * self.shares
        parts /= parts.sum(axis=0).clip(min=1e-300)
        return {name: part for name, part in zip(CLASSES, parts, strict=True) if part.any()}


def sun_above(day: Window, grid: Grid) -> Floats:
    """Return each hour's sunlight on level ground above the air, ``[hour, y, x]`` in W m-2."""
    return np.stack([unclouded(hour, *grid.centres) for hour in day.split(1)])


def isoprene(land: Land, temperature: Floats, sunlight: Floats, above: Floats) -> Floats:
    """Return kg m-2 s-1 of isoprene, ``[hour, y, x]``, for the hours of one whole day.

    So are the ``temperature`` (K at 2 m), and the ``sunlight`` at the ground and ``above`` the air
    (W m-2). The day's means stand for those of the days before, to which leaves adapt.
    """
    photons = _PHOTONS * sunlight
    height = above / _SUN_ABOVE  # the sine of the sun's elevation
    passed = (photons / (_PHOTONS_ABOVE * height).clip(min=1e-6)).clip(0, 1)
    light = height * passed * (2.46 * (1 + 0.0005 * (photons.mean(axis=0) - 400)) - 0.9 * passed)

    warmer = temperature.mean(axis=0) - 297
    x = (1 / (313 + 0.6 * warmer) - 1 / temperature) / 0.00831
    warmth = 1.75 * np.exp(0.08 * warmer) * 200 * np.exp(80 * x) / (120 + 80 * np.exp(200 * x))

    leaves = 0.49 * land.canopy / np.sqrt(1 + 0.2 * land.canopy**2)
    return np.asarray(np.tensordot(_FACTORS["nmvoc"], land.shares, 1) * leaves * light * warmth)


def soil_no(land: Land, temperature: Floats) -> Floats:
    """Return what leaves the canopy in kg m-2 s-1 of NO2, given ``[..., y, x]`` in K at 2 m."""
    celsius = (temperature - 273.15).clip(0, 30)
    warmth = np.where(celsius < 10, 0.28 * celsius, np.exp(0.103 * celsius))
    # Half is taken up by way of stomata, whose area is a hundredth of the leaves', and half not.
    escaping = (np.exp(-8.75 * 0.01 * land.leaf_area) + np.exp(-0.24 * land.leaf_area)) / 2
    return np.asarray(np.tensordot(_FACTORS["nox"], land.shares, 1) * escaping * warmth)
