"""Lanes beside the members: the components of their mean, and a run that no observation touches."""

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.sources import COMPONENTS

TAGS = *COMPONENTS, "prior"
#: The others hold only what the domain's own sources add, so they have no reference either.
HAS_INFLOW = np.isin(TAGS, ("background", "prior")).astype(np.float32)

_ANTHROPOGENIC, _BIOSPHERE = map(TAGS.index, ("anthropogenic", "biosphere"))
_SOURCE_ERROR = 0.5  # relative, and the same for all: only the shares of a correction depend on it


def reconcile(tags: Floats, members: Floats, background_error: float) -> None:
    """Make the components in ``tags[level, y, x, tag]`` sum to the members' mean, in place.

    They fall short by what the analysis has added, and by what the limiter and the members' own
    weather have done. That is shared among them in proportion to their variances.
    """
    for level, ensemble in zip(tags, members, strict=True):
        parts = level[..., : len(COMPONENTS)]
        weights = np.square(parts * np.float32(_SOURCE_ERROR / background_error))
        weights[..., 0] = 1
        missing = np.einsum("yxm->yx", ensemble) / ensemble.shape[-1] - np.einsum("yxc->yx", parts)
        change = weights * (missing / np.einsum("yxc->yx", weights))[..., None]
        # No correction turns a source into a sink: the background takes what would.
        kept = np.where(change * parts < -np.square(parts), -parts, change)[..., 1:]
        parts[..., 1:] += kept
        parts[..., 0] += missing - np.einsum("yxc->yx", kept)


def cancelled(tags: Floats) -> Floats:
    """Return, of ``[..., tag]``, by how much uptake and emissions hide each other in their sum."""
    return np.asarray(2 * np.minimum(tags[..., _ANTHROPOGENIC], -tags[..., _BIOSPHERE]).clip(0))
