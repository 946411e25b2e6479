"""Super-observations: an orbit's pixels averaged by area within each model cell."""

import numpy as np
from scipy import sparse

from fluxwatch.core.arrays import Floats
from fluxwatch.core.grid import Grid
from fluxwatch.core.observations import Observations
from fluxwatch.core.regrid import overlaps

_AVERAGED = (
    "value",
    "covariates",
    "height",
    "altitude",
    "layer_edges",
    "weights",
    "prior_profile",
    "offset",
)


def super_observations(
    pixels: Observations, grid: Grid, correlation: float, floor: float
) -> Observations:
    """Average the pixels of each site (an orbit) that overlap each cell.

    The pixels' errors share the given ``correlation``, so the mean's error levels off however many
    there are; ``floor``, the model's own error in mol/mol, is added to it (Chen et al. 2023,
    ACP 23, 5945).
    """
    pieces = overlaps(pixels.corner_lon, pixels.corner_lat, grid)
    _, site = np.unique(np.char.add(pixels.dataset, pixels.site), return_inverse=True)
    key = site[pieces.polygon] * grid.size + pieces.cell
    _, first, target = np.unique(key, return_index=True, return_inverse=True)
    cell, example = pieces.cell[first], pieces.polygon[first]
    weight = pieces.share_of_cell / np.bincount(target, pieces.share_of_cell)[target]
    matrix = sparse.csr_array((weight, (target, pieces.polygon)), shape=(cell.size, len(pixels)))

    def mean(values: Floats) -> Floats:
        return np.asarray(matrix @ values.astype(np.float64))

    count = np.bincount(target, pieces.share_of_polygon * pixels.count[pieces.polygon])
    # A pixel that several cells share must not count in full in each of them.
    share = (1 - correlation) / count + correlation / np.minimum(count, 1.0)
    origin = pixels.time[:1]
    after = mean((pixels.time - origin) / np.timedelta64(1, "ms"))
    time = origin + after.round().astype("timedelta64[ms]")
    (lon, lat), (corner_lon, corner_lat) = grid.centres, grid.corners
    return Observations(
        dataset=pixels.dataset[example],
        platform=pixels.platform[example],
        site=pixels.site[example],
        lon=lon.ravel()[cell],
        lat=lat.ravel()[cell],
        corner_lon=corner_lon.reshape(-1, 4)[cell],
        corner_lat=corner_lat.reshape(-1, 4)[cell],
        start=time,
        end=time,
        error=np.sqrt(mean(pixels.error) ** 2 * share + floor**2),
        count=count.astype(np.float64),
        assimilate=pixels.assimilate[example],
        logarithmic=pixels.logarithmic[example],
        **{name: mean(getattr(pixels, name)) for name in _AVERAGED},
    )
