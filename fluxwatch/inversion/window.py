"""One window of the cycle: forecast, then analyse. Every kind of run comes through here."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from fluxwatch.config import StationSettings
from fluxwatch.core.arrays import Floats, Ints
from fluxwatch.core.grid import cartesian
from fluxwatch.core.observations import Observations
from fluxwatch.core.units import PPB
from fluxwatch.core.windows import Window
from fluxwatch.inversion.ensemble import Prior, State
from fluxwatch.inversion.filter import Localisation, Places, assimilate, outliers, update
from fluxwatch.inversion.forecast import Forecast, Samples
from fluxwatch.transport.upwind import upwind

_TYPICAL_ALBEDO = 0.2
_FURTHEST_UPWIND = 0.7  # half-widths; sources beneath the observation keep half their weight
_MANY_PLACES = 5
_ROUGH_BACKGROUND = 10 * PPB  # how well a window's median residual alone gives the background


class Fate(IntEnum):
    """What became of an observation that reached the filter."""

    ASSIMILATED = 0
    WITHHELD = 1
    OUTLIER = 2


@dataclass(frozen=True)
class Fit:
    """Observations beside the ensemble's equivalents; all in mol/mol."""

    observations: Observations
    error: Floats  # as used, with the model's own
    forecast: Floats  # [observation, 2], the mean and the standard deviation
    posterior: Floats  # [observation, 2]
    fate: Ints

    @classmethod
    def join(cls, parts: list["Fit"]) -> "Fit":
        """Put several windows end to end."""
        names = "error", "forecast", "posterior", "fate"
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(Observations.join([part.observations for part in parts]), *arrays)


def run_window(
    state: State, window: Window, observations: Observations, forecast: Forecast, prior: Prior
) -> tuple[State, Fit]:
    """Advance the ensemble through a window and correct it. The old state's arrays are reused."""
    settings = prior.settings.filter
    observations = observations.sorted()
    state = prior.next_window(state, window)
    samples = forecast(state, window, observations)

    centre = 0.0, _TYPICAL_ALBEDO, prior.mesh.grid.centres[1].mean()
    covariates = observations.covariates - observations.covariates[:, :1] * centre
    sensitivity = np.column_stack([samples.sensitivity, covariates])

    def with_terms(equivalents: Floats) -> Floats:
        return np.asarray(equivalents + np.einsum("nt,tm->nm", sensitivity, state.terms))

    before = with_terms(samples.equivalents)
    error = _errors(observations, samples, prior.settings.observations.stations)
    wanted = observations.assimilate
    misfit = (observations.value - before.mean(axis=1)) / np.maximum(samples.sensitivity, 0.1)
    lost = _is_lost(observations[wanted], misfit[wanted], settings.outlier_sigmas * error[wanted])
    _settle_background(state.terms[0], misfit[wanted], lost)
    if (wanted & ~observations.is_column).any():
        prior.free_constant_bias(state, window.start)
    far = outliers(
        with_terms(samples.equivalents), observations.value, error, settings.outlier_sigmas
    )
    fate = np.select([~wanted, far], [Fate.WITHHELD, Fate.OUTLIER], Fate.ASSIMILATED)
    used = fate == Fate.ASSIMILATED

    points = cartesian(observations.lon, observations.lat)
    increments = assimilate(
        samples.equivalents[used],
        observations.value[used],
        error[used],
        Places(points[used], observations.height[used]),
        Localisation(settings.half_width_km * 1e3, settings.vertical_half_width_km * 1e3),
        (sensitivity[used], state.terms),
    )
    # An observation tells of the sources upwind of it, so their taper is centred there.
    furthest = _FURTHEST_UPWIND * increments.localisation.horizontal
    origins = upwind(points, samples.wind, settings.upwind_hours * 3600, furthest)
    at_origins = replace(increments, places=Places(origins[used], observations.height[used]))
    blocks = state.blocks()
    for name, places in prior.places.items():
        values = blocks[name].reshape(-1, len(places.points), settings.members, copy=False)
        update(
            values, places, at_origins if name == "log_factors" else increments, settings.relaxation
        )
    # Departures from the observed values are small enough for the state's own precision.
    residuals = (samples.equivalents - observations.value[:, None]).astype(np.float32)
    update(residuals[None], Places(points, observations.height), increments, settings.relaxation)
    after = with_terms(residuals + observations.value[:, None])
    return state, Fit(observations, error, _moments(before), _moments(after), fate)


def _errors(observations: Observations, samples: Samples, settings: StationSettings) -> Floats:
    """Add the model's error to samples at a point; super-observations already hold theirs."""
    excess = np.abs(samples.equivalents.mean(axis=1) - samples.clean_air)
    model = (settings.model_error_ppb * PPB) ** 2 + (settings.model_error_share * excess) ** 2
    # A site's samples share most of that error, so many in one window weigh little more than one.
    _, site, count = np.unique(observations.site, return_inverse=True, return_counts=True)
    model *= 1 + (count[site] - 1) * settings.error_correlation
    return np.sqrt(observations.error**2 + np.where(observations.is_column, 0.0, model))


def _is_lost(observations: Observations, misfit: Floats, tolerance: Floats) -> bool:
    """Say whether most places are too far off to pass the gate: no single source does that."""
    places = np.unique(np.column_stack([observations.lon, observations.lat]), axis=0)
    return len(places) >= _MANY_PLACES and bool(abs(np.median(misfit / tolerance)) > 1)


def _settle_background(background: Floats, misfit: Floats, lost: bool) -> None:
    """Move a very uncertain, or ``lost``, background onto the median misfit, in place.

    After a cold start or a long gap its error dwarfs all others, and the filter would pass part of
    it on to the emissions through chance correlations, or else gate every observation for good.
    """
    mean, spread = background.mean(), background.std(ddof=1)
    if misfit.size and spread > 0 and (lost or spread > 1.2 * _ROUGH_BACKGROUND):
        background[:] = mean + np.median(misfit) + (background - mean) * _ROUGH_BACKGROUND / spread


def _moments(ensemble: Floats) -> Floats:
    return np.column_stack([ensemble.mean(axis=1), ensemble.std(axis=1, ddof=1)])
