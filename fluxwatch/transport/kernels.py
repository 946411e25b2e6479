"""The compiled sweeps of the transport model.

All advection is one function, ``_sweep``, which walks along a *pencil*: a line of cells in x, y or
z, for up to sixteen lanes at once. Air mass moves with the tracer in each sweep, so splitting the
directions cannot disturb a uniform field. The kernels share one file because they call each other.
"""

import numba
import numpy as np

from fluxwatch.core.arrays import Floats, Ints, inner_kernel, kernel, parallel_kernel
from fluxwatch.core.simd import WIDTH, Vector, by_sign, filled, load, prefetch, store

_KARMAN = 0.4
# Weather files seldom give the turbulence itself, so the eddies' speed follows from the depth. A
# deep layer is convective and overturns in about 700 s. A shallow one is stable, which damps them.
_TURNOVER, _CONVECTIVE_DEPTH, _FASTEST_EDDY = 700.0, 700.0, 2.5  # s, m, m s-1
_AHEAD = 256  # bytes; the hardware cannot foresee a walk across rows or levels

#: A stream function ``[face, lane]`` along the left and right of a pencil, and its gain.
Stream = tuple[Floats, Floats, np.float32]


@inner_kernel
def _face_value(
    flux: Vector,
    mass: tuple[Vector, Vector],
    q: tuple[Vector, Vector],
    differences: tuple[Vector, Vector, Vector],
    monotone: bool,
) -> Vector:
    """Find the mole fraction of the air that crosses a face, to third order (Leonard 1979).

    ``mass`` and ``q`` are of the cells on either side, and ``differences`` are in ``q`` across the
    face before, this one and the next. When ``monotone``, the slope is no larger than the
    difference on either side of the upwind cell, and zero at an extremum. Otherwise the result is
    linear in the tracer.
    """
    across, behind = differences[1], by_sign(flux, differences[0], differences[2])
    courant = flux / by_sign(flux, mass[0], mass[1])
    size = max(courant, 0 - courant)
    slope = 0.5 * across + (size * (1 / 6) + 1 / 6) * (behind - across)
    if monotone:
        slope = min(max(slope, min(max(across, behind), 0)), max(min(across, behind), 0))
    return by_sign(flux, q[0], q[1]) + (by_sign(flux, 1, -1) - courant) * slope


@inner_kernel
def _lane_flux(flux: Floats, stream: Stream | None, face: int) -> Vector:
    """Add to a face's shared flux the lanes' own: their stream function's difference along it."""
    if stream is None:
        return filled(flux[face])
    left, right, gain = stream
    return flux[face] + gain * (load(left, face) - load(right, face))


@inner_kernel
def _sweep(
    monotone: bool,
    second: bool,
    q: Floats,
    air: Floats,
    flux: Floats,
    stream: Stream | None,
    ends: tuple[Vector, Vector],
    ahead: int,
) -> Vector:
    """Advect the pencil ``q[cell, lane]`` in place, and return the rate at which its ends let in.

    ``flux[face]`` is in kg s-1 and ``air[cell]`` in kg per length of the step; ``ends`` is the air
    outside. The lanes' own winds have no divergence, so all lanes hold the same air before the
    first sweep of a step and after the ``second``. That is the ``air`` to pass.
    """
    last = len(air) - 1
    flux_in, flux_out = _lane_flux(flux, stream, 0), _lane_flux(flux, stream, 1)
    here, beyond = load(q, 0), load(q, 1)
    back, across = filled(0), beyond - here
    net = flux_in - flux_out
    mass = air[0] - net if second else filled(air[0])
    face_in = by_sign(flux_in, ends[0], here)
    imported = flux_in * face_in
    prefetch(q, last, ahead)
    for n in range(last):
        prefetch(q, n, ahead)
        if stream is not None:
            prefetch(stream[0], n, _AHEAD)
        further = load(q, min(n + 2, last))
        flux_next = _lane_flux(flux, stream, n + 2)
        forth, net_next = further - beyond, flux_out - flux_next
        mass_next = air[n + 1] - net_next if second else filled(air[n + 1])
        face_out = _face_value(
            flux_out, (mass, mass_next), (here, beyond), (back, across, forth), monotone
        )
        after = filled(air[n]) if second else air[n] + net
        store(q, n, _exchanged(here, after, flux_in, face_in, flux_out, face_out))
        here, beyond, back, across, mass, net = beyond, further, across, forth, mass_next, net_next
        flux_in, flux_out, face_in = flux_out, flux_next, face_out
    face_out = by_sign(flux_out, here, ends[1])
    after = filled(air[last]) if second else air[last] + net
    store(q, last, _exchanged(here, after, flux_in, face_in, flux_out, face_out))
    return imported - flux_out * face_out


@inner_kernel
def _exchanged(
    q: Vector, air: Vector, flux_in: Vector, face_in: Vector, flux_out: Vector, face_out: Vector
) -> Vector:
    """Move tracer into a cell that ends with ``air``, in a form exact for a uniform field."""
    return q + (flux_in * (face_in - q) - flux_out * (face_out - q)) / air


@inner_kernel
def _move_air(air: Floats, flux_x: Floats, flux_y: Floats) -> None:
    for j in range(air.shape[0]):
        for i in range(air.shape[1]):
            air[j, i] += flux_x[j, i] - flux_x[j, i + 1] + (flux_y[j, i] - flux_y[j + 1, i])


@inner_kernel
def _scale(air: Floats, factor: np.float32) -> None:
    for j in range(air.shape[0]):
        for i in range(air.shape[1]):
            air[j, i] *= factor


@inner_kernel
def _sweep_level(
    q: Floats,
    air: Floats,
    flux: Floats,
    seconds: np.float32,
    stream: Floats,
    gain: float,
    second: bool,
    inflow: tuple[Floats, Floats],
    monotone: bool,
    imported: Floats,
) -> None:
    """Advect every pencil of ``q[pencil, cell, lane]``."""
    ahead = max(q.strides[0], _AHEAD)
    period = stream.shape[2] - WIDTH if stream.shape[2] < q.shape[2] else q.shape[2]
    for p in range(len(q)):
        for first in range(0, q.shape[2], WIDTH):
            lanes, winds = slice(first, first + WIDTH), slice(first % period, None)
            own = stream[p + 1, :, winds], stream[p, :, winds], np.float32(gain)
            ends = load(inflow[0][:, lanes], p), load(inflow[1][:, lanes], p)
            pencil = q[p, :, lanes], air[p], flux[p], own, ends, ahead
            # With its switches as constants, each copy of the loop is a tenth faster.
            if monotone:
                let_in = _sweep(True, True, *pencil) if second else _sweep(True, False, *pencil)
            else:
                let_in = _sweep(False, second, *pencil)
            store(imported[:, lanes], p, load(imported[:, lanes], p) + seconds * let_in)


@parallel_kernel
def advect_horizontally(
    q: Floats,
    air: Floats,
    flux_x: Floats,
    flux_y: Floats,
    stream: Floats,
    gain: Floats,
    inflow: Floats,
    seconds: float,
    steps: Ints,
    worker_of_level: Ints,
    monotone: bool,
    imported: Floats,
    x_first: bool,
) -> None:
    """Advance ``q[level, y, x, lane]`` and ``air[level, y, x]`` in each level's own ``steps``.

    A lane's wind is the shared flux (kg s-1) plus ``gain[level]`` times the curl of its
    ``stream[y + 1, x + 1, lane]``; a shorter one repeats, and ends with its first ``WIDTH`` lanes
    again. ``inflow`` is ``[level, edge cell, lane]``, west, east, south and north.
    ``imported[level, y then x, lane]`` gains the net inflow along each pencil, as mole fraction
    times kg of air.
    """
    rows, columns = air.shape[1:]
    for worker in numba.prange(worker_of_level.max() + 1):
        for k in range(len(q)):
            if worker_of_level[k] != worker:
                continue
            step_seconds = np.float32(seconds / steps[k])
            _scale(air[k], np.float32(1) / step_seconds)
            sides = inflow[k, :rows], inflow[k, rows : 2 * rows]
            south_north = inflow[k, 2 * rows : 2 * rows + columns], inflow[k, 2 * rows + columns :]
            for sweep in range(2 * steps[k]):
                second = sweep % 2 == 1
                if second:
                    _move_air(air[k], flux_x[k], flux_y[k])
                if x_first == (sweep % 4 in (0, 3)):  # x y, y x, x y and so on
                    _sweep_level(
                        q[k], air[k], flux_x[k], step_seconds, stream, gain[k],
                        second, sides, monotone, imported[k, :rows],
                    )  # fmt: skip
                else:
                    _sweep_level(
                        q[k].transpose(1, 0, 2), air[k].T, flux_y[k].T, step_seconds,
                        stream.transpose(1, 0, 2), -gain[k],
                        second, south_north, monotone, imported[k, rows:],
                    )  # fmt: skip
            _scale(air[k], step_seconds)


@inner_kernel
def _mix(
    q: Floats, air: Floats, edges: Floats, depth: Vector, height: float, scale: float, pull: Floats
) -> None:
    """Diffuse implicitly through the boundary layer, with the K profile of Troen and Mahrt (1986).

    This is the Thomas algorithm written as weighted means, which cannot leave the range of the
    column: going up, each layer pools with those below; going down, each is pulled towards the
    finished one above.
    """
    damping = min(depth * (1 / _CONVECTIVE_DEPTH), 1)
    eddy = _KARMAN * min(depth * (1 / _TURNOVER) * damping, _FASTEST_EDDY)
    per_depth = 1 / depth
    pooled, value = filled(air[0]), load(q, 0)
    for k in range(len(edges)):
        z, geometry, least = edges[k, 0] * height, edges[k, 1], edges[k, 2]
        room = max(1 - z * per_depth, 0)
        swapped = (eddy * z * room * room + least) * (geometry * scale)
        share = swapped / (swapped + pooled)
        joined = share * pooled
        pooled = air[k + 1] + joined
        upper = load(q, k + 1)
        value = upper + (value - upper) * (joined / pooled)
        store(q, k + 1, value)
        store(pull, k, share)
    for k in range(len(edges) - 1, -1, -1):
        lower = load(q, k)
        value = lower + load(pull, k) * (value - lower)
        store(q, k, value)


@inner_kernel
def _advect_column(q: Floats, air: Floats, flux: Floats, monotone: bool) -> None:
    closed = filled(0), filled(0)
    if monotone:
        _sweep(True, False, q, air, flux, None, closed, _AHEAD)
    else:
        _sweep(False, False, q, air, flux, None, closed, _AHEAD)


@inner_kernel
def _emit(q: Floats, air: Floats, sources: Floats, release: Floats, seconds: float) -> None:
    for kind in range(len(sources)):
        source = load(sources, kind)
        for k in range(len(q)):
            if release[kind, k] > 0:
                store(q, k, load(q, k) + source * (seconds * release[kind, k] / air[k]))


@inner_kernel
def _decay(q: Floats, air: Floats, share: float, reference: Floats, lost: Floats) -> None:
    total, base = load(lost, 0), load(reference, 0)
    for k in range(len(q)):
        fall = share * (load(q, k) + base)
        store(q, k, load(q, k) - fall)
        total += fall * air[k]
    store(lost, 0, total)


@inner_kernel
def _advance_row(
    q: Floats,
    masses: Floats,
    moved: Floats,
    monotone: bool,
    emission: tuple[Floats, Floats, float],
    mixing: tuple[Floats, Floats, Floats, Floats, Floats, Floats],
    decay: tuple[float, Floats, Floats],
    pull: Floats,
) -> None:
    """Do the work of ``advance_columns`` for one ``y``, given the air before each step."""
    (sources, release, seconds), (loss, reference, lost) = emission, decay
    depth, height, depth_factor, largest_factor, edges, scale = mixing
    steps = len(masses) - 1
    for i in range(q.shape[1]):
        air, mixed = masses[steps // 2, :, i], 0
        deepest = depth[i] * largest_factor[i] / height[i]
        while mixed < len(edges) and (edges[mixed, 0] < deepest or edges[mixed, 2] > 0):
            mixed += 1
        for first in range(0, q.shape[2], WIDTH):
            lanes = slice(first, first + WIDTH)
            column = q[:, i, lanes]
            for step in range(steps):
                if step == steps // 2:
                    if first < sources.shape[2]:
                        _emit(column, air, sources[:, i, lanes], release, seconds)
                    if mixed:
                        own_depth = depth[i] * load(depth_factor[:, lanes], i)
                        _mix(column, air, edges[:mixed], own_depth, height[i], scale[i], pull)
                    if loss > 0:
                        _decay(column, air, loss, reference[:, lanes], lost[:, lanes])
                _advect_column(column, masses[step, :, i], moved[:, i], monotone)


@kernel
def _lift_air(air: Floats, flux: Floats, seconds: float, steps: int) -> tuple[Floats, Floats]:
    """Advance ``air[level, x]``; return it at each step, and what one step moves through a face."""
    levels, columns = air.shape
    masses = np.empty((steps + 1, levels, columns), np.float32)
    moved = np.zeros((levels + 1, columns), np.float32)
    for k in range(levels):
        for i in range(columns):
            masses[0, k, i], moved[k + 1, i] = (
                air[k, i],
                np.float32(seconds / steps) * flux[k + 1, i],
            )
        for step in range(steps):
            for i in range(columns):
                masses[step + 1, k, i] = masses[step, k, i] + (moved[k, i] - moved[k + 1, i])
        for i in range(columns):
            air[k, i] = masses[steps, k, i]
    return masses, moved


@parallel_kernel
def advance_columns(
    q: Floats,
    air: Floats,
    flux_z: Floats,
    steps: Ints,
    monotone: bool,
    sources: Floats,
    release: Floats,
    loss: float,
    reference: Floats,
    mixing: tuple[Floats, Floats, Floats, Floats, Floats],
    edges: Floats,
    seconds: float,
    lost: Floats,
) -> None:
    """Advect vertically in ``steps[y]``, and halfway through them emit, mix and decay.

    ``sources[kind, y, x, lane]``, in mole fraction times kg of air per second, enter the levels in
    the shares ``release[kind, level]``. The share ``loss`` of ``q + reference[0, lane]`` decays,
    and is added to ``lost[y, lane]``.

    ``mixing`` is the mixing depth and the scale height (m, ``[y, x]``), each lane's factor on the
    depth, the largest of those, and the column's mass times ``seconds`` over the scale height
    squared. ``edges[inner edge]`` holds its height in scale heights, the factor that turns that
    and a diffusivity into kg of exchanged air, and the least diffusivity (m2 s-1).
    """
    depth, scale_height, depth_factor, largest_factor, scale = mixing
    for j in numba.prange(q.shape[1]):
        masses, moved = _lift_air(air[:, j], flux_z[:, j], seconds, steps[j])
        _advance_row(
            q[:, j], masses, moved, monotone, (sources[:, j], release, seconds),
            (depth[j], scale_height[j], depth_factor[j], largest_factor[j], edges, scale[j]),
            (loss, reference, lost[j : j + 1]), np.empty((len(q), WIDTH), np.float32),
        )  # fmt: skip
