"""Along-track stripes: each position across the swath has a small offset of its own."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fluxwatch.core.arrays import Floats, Ints

#: Scanlines to add at each end of a region, about 1100 km, so that a plume is a minority of a
#: position's pixels even where it blows along the track.
MARGIN = 200

_REACH = 7  # positions on each side with which a pixel is compared
_MIN_NEIGHBOURS = 3  # the fewest of which a median ignores one striped neighbour
_MIN_PIXELS = 5  # below this, a stripe cannot be told from a small plume
# Least-squares shrinkage: the variance of a median of n pixels over that of the stripes is about
# this / n when noise and stripes are of a size.
_SHRINKAGE = np.pi / 2


def stripe_offsets(values: Floats) -> Floats:
    """Return the offset of each position from ``[scanline, position]`` values, NaN where unfit.

    It is the along-track median of the pixels' departures from their across-track neighbours.
    What is wider than the neighbourhood, or present in under half of a position's pixels, stays.
    """
    padded = np.pad(values, ((0, 0), (_REACH, _REACH)), constant_values=np.nan)
    neighbours = np.delete(sliding_window_view(padded, 2 * _REACH + 1, axis=1), _REACH, axis=-1)
    departures = values - _median(neighbours, _MIN_NEIGHBOURS)
    pixels: Ints = np.isfinite(departures).sum(axis=0)
    return np.nan_to_num(_median(departures.T, _MIN_PIXELS)) * pixels / (pixels + _SHRINKAGE)


def _median(values: Floats, least: int) -> Floats:
    """Return the median along the last axis where ``least`` values are finite, and else NaN."""
    enough = np.isfinite(values).sum(axis=-1) >= least
    median = np.full(enough.shape, np.nan)
    if enough.any():
        median[enough] = np.nanmedian(values[enough], axis=-1)
    return median
