"""The transport model: one tracer in many lanes, through a span of weather."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from fluxwatch.core.arrays import Floats
from fluxwatch.core.units import DRY_AIR_MOLAR_MASS, Species
from fluxwatch.core.windows import Window
from fluxwatch.transport import kernels
from fluxwatch.transport.air import Air
from fluxwatch.transport.convection import cloud_layers, convect
from fluxwatch.transport.inflow import Inflow, Inflows
from fluxwatch.transport.mass_flux import MassFlux
from fluxwatch.transport.mesh import STANDARD_PRESSURE, STANDARD_SCALE_HEIGHT, Mesh
from fluxwatch.transport.steps import Steps
from fluxwatch.transport.variations import LaneWeather, Variations

# Even a still night mixes a little near the ground; air-quality models keep a floor of this order.
_LEAST_DIFFUSIVITY, _LEAST_DIFFUSIVITY_DEPTH = 0.1, 500.0  # m2 s-1, m

#: Is shown the concentrations at the start of a run and after each cycle, with the seconds gone.
Observer = Callable[[Floats, float], None]


@dataclass(frozen=True)
class Tracer:
    """What enters and leaves a gas, which is carried as its departure from ``reference``.

    Without the reference, float32 would lose a weak source against the background.
    """

    species: Species
    reference: Floats | float  # mol mol-1, of each lane or of all
    inflow: Inflow | Inflows
    #: In kg m-2 s-1, ``[kind, y, x, lane]``: steady, or the mean between two instants of weather.
    emissions: Floats | Callable[[Window], Floats]
    release: Floats  # [kind, level], the share of each kind that enters each level
    loss_rate: float = 0.0  # s-1
    emitting: int | None = None  # how many lanes, from the first, the emissions have; or all


@dataclass(frozen=True)
class Budget:
    """What changed the mass of a tracer's departure, in kg by lane."""

    emitted: Floats
    imported: Floats  # net, through the edges
    lost: Floats


@dataclass(frozen=True)
class Transport:
    """Moves tracers on a mesh: monotone for forecasts, or else linear in the tracer."""

    mesh: Mesh
    variations: Variations | None = None
    monotone: bool = True
    mixing: bool = True

    def run(
        self,
        concentration: Floats,
        tracer: Tracer,
        weather: Sequence[Air],
        observer: Observer = lambda concentration, seconds: None,
    ) -> Budget:
        """Advance float32 ``[level, y, x, lane]`` in place, from the first instant to the last."""
        mesh, lanes = self.mesh, concentration.shape[-1]
        if concentration.dtype != np.float32 or not concentration.flags.c_contiguous:
            raise ValueError("the concentration must be a contiguous float32 array")
        if concentration.shape[:-1] != mesh.shape or min(mesh.shape) < 3:
            raise ValueError("the concentration must fit a mesh of three cells a side or more")
        repeats, rest = divmod(lanes, self.variations.lanes if self.variations else lanes)
        if rest:
            raise ValueError("the concentration must have the variations' lanes, once for each gas")

        to_kg = tracer.species.molar_mass / DRY_AIR_MOLAR_MASS
        rates = self._rates(tracer, weather, to_kg, tracer.emitting or lanes)
        (levels, rows, columns), edges = mesh.shape, self._mixing_edges()
        (emitted, imported, lost), gone = np.zeros((3, lanes)), 0.0
        reference = np.broadcast_to(tracer.reference, (1, lanes)).astype(np.float32)
        observer(concentration, gone)
        for (before, after), (sources, total) in zip(pairwise(weather), rates, strict=True):
            middle = Window(before.time, after.time).middle
            flux = MassFlux.between(before, after, mesh)
            if self.variations is None:
                own = LaneWeather.shared(mesh, lanes)
            else:
                own = self.variations.at(middle, before, mesh)
            steps, deepest = Steps.stable(flux, own), own.depth_factor.max(axis=-1)
            own = own.repeated(repeats)
            air, seconds = flux.mass.copy(), flux.duration / steps.cycles
            let_in = np.zeros((levels, rows + columns, lanes), np.float32)
            advect = partial(
                kernels.advect_horizontally,
                concentration, air, flux.x, flux.y, own.stream, own.gain,
                tracer.inflow.by_lane(middle, lanes), seconds / 2,
                steps.horizontal, steps.worker_of_level(), self.monotone, let_in,
            )  # fmt: skip
            height = before.scale_height.astype(np.float32)
            scale = np.float32(seconds) * flux.mass.sum(axis=0) / height**2
            mixing = height, own.depth_factor, deepest, scale
            clouds = self._clouds(after, middle, seconds, lanes)
            for cycle in range(steps.cycles):
                # Boundary layers grow and collapse within the hour, so the depth follows the cycle.
                share = (cycle + 0.5) / steps.cycles
                depth = (1 - share) * before.mixing_depth + share * after.mixing_depth
                decayed = np.zeros((rows, lanes), np.float32)
                # Mirroring the order of the sweeps makes the splitting second order (Strang 1968).
                advect(True)
                kernels.advance_columns(
                    concentration, air, flux.z, steps.vertical, self.monotone,
                    sources, tracer.release, -np.expm1(-tracer.loss_rate * seconds),
                    reference, (depth.astype(np.float32), *mixing), edges, seconds, decayed,
                )  # fmt: skip
                if clouds:
                    convect(concentration, air, *clouds)
                advect(False)
                lost += decayed.sum(axis=0, dtype=np.float64)
                observer(concentration, gone + flux.duration * (cycle + 1) / steps.cycles)
            imported += let_in.sum(axis=(0, 1), dtype=np.float64)
            emitted[: total.size] += flux.duration * total
            gone += flux.duration
        return Budget(to_kg * emitted, to_kg * imported, to_kg * lost)

    def _rates(
        self, tracer: Tracer, weather: Sequence[Air], to_kg: float, lanes: int
    ) -> Iterable[tuple[Floats, Floats]]:
        """Give each interval's sources in the kernel's units, and their sum in each lane."""
        grid, given = self.mesh.grid, tracer.emissions

        def converted(flux: Floats) -> tuple[Floats, Floats]:
            if flux.shape != (len(tracer.release), *grid.shape, lanes):
                raise ValueError("the emissions must be [kind, y, x, lane], with a release by kind")
            sources = np.multiply(flux, (grid.area / to_kg)[..., None], dtype=np.float32)
            return sources, sources.sum(axis=(0, 1, 2), dtype=np.float64)

        if callable(given):
            return (converted(given(Window(a.time, b.time))) for a, b in pairwise(weather))
        return [converted(given)] * (len(weather) - 1)

    def _clouds(
        self, air: Air, time: np.datetime64, seconds: float, lanes: int
    ) -> tuple[Floats, Floats, Floats] | None:
        """Return what ``convect`` needs for one cycle, if anything convects."""
        if not (self.mixing and air.updraught.any()):
            return None
        mesh = self.mesh
        base = air.mixing_depth / air.scale_height
        layers = cloud_layers(mesh.scale_heights(mesh.sigma), base, air.cloud_top)
        if self.variations is None:
            strength: Floats = np.ones((*mesh.grid.shape, lanes), np.float32)
        else:
            strength = self.variations.convection_at(time, mesh)
            strength = np.tile(strength, lanes // strength.shape[-1])
        return air.updraught * mesh.grid.area * seconds, layers, strength

    def _mixing_edges(self) -> Floats:
        """Tabulate the inner layer edges in the form that ``advance_columns`` describes."""
        mesh, sigma = self.mesh, self.mesh.sigma_edges[1:-1]
        altitude = mesh.scale_heights(sigma)
        density = mesh.pressure(sigma, STANDARD_PRESSURE) / (STANDARD_PRESSURE - mesh.top)
        least = _LEAST_DIFFUSIVITY * (altitude * STANDARD_SCALE_HEIGHT < _LEAST_DIFFUSIVITY_DEPTH)
        table = np.stack([altitude, density / np.diff(mesh.scale_heights(mesh.sigma)), least], 1)
        return table[: len(table) if self.mixing else 0].astype(np.float32)


def tracer_mass(concentration: Floats, species: Species, air: Air, mesh: Mesh) -> Floats:
    """Return the kg of gas in each lane of ``[level, y, x, lane]``."""
    column = air.column_mass * mesh.grid.area * species.molar_mass / DRY_AIR_MOLAR_MASS
    return np.asarray(np.einsum("k,yx,kyxl->l", mesh.shares, column, concentration))
