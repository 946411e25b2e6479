from pathlib import Path

import netCDF4
import numpy as np
import pytest

from fluxwatch.adapters.tropomi.columns import summarise
from fluxwatch.adapters.tropomi.names import role_by_name
from fluxwatch.adapters.tropomi.retrievals import RETRIEVALS, TROPOPAUSE
from fluxwatch.adapters.tropomi.subset import trim_orbit
from fluxwatch.core.grid import Grid
from fluxwatch.errors import InputError
from fluxwatch.synthetic.formats.swath import INPUTS
from fluxwatch.synthetic.formats.tropomi_columns import stated_operator
from tests.adapters.column_files import (
    AIR,
    CO,
    HCHO,
    NO2,
    PRESSURE,
    START,
    VERSIONS,
    change,
    granule,
    read,
)  # fmt: skip
from tests.programs import output

E15 = 1e19 / 6.02214076e23  # mol m-2
FILL = np.ma.masked


def columns(kept):
    return kept.value * kept.layer_edges[:, 0] * AIR


@pytest.mark.parametrize(("role", "processor"), VERSIONS)
def test_a_granule_is_read_with_the_operator_that_was_promised(tmp_path, role, processor):
    albedo = np.linspace(0.02, 0.4, 20).reshape(4, 5)
    reading = read(granule(tmp_path, role, processor=processor, albedo=albedo), role)
    kept, stated = reading.kept, stated_operator(role, PRESSURE.ravel(), albedo.ravel(), processor)
    assert (reading.rejected, set(kept.dataset), set(kept.site)) == ({}, {role}, {"00809"})
    assert columns(kept) == pytest.approx(np.linspace(-1e-4, 9e-4, 20), rel=1e-5)
    assert kept.error == pytest.approx(2e-5 / (PRESSURE.ravel() * AIR), rel=1e-5, abs=0)
    assert kept.covariates == pytest.approx(np.column_stack([[1] * 20, albedo.flat, kept.lat]))
    assert (kept.time == START + np.repeat(np.arange(4), 5) * np.timedelta64(1, "s")).all()

    layers = kept.weights.shape[1]
    assert layers == (50 if role == CO else 34 if (role, processor[0]) == (HCHO, 1) else 22)
    assert not stated.weights[:, layers:].any()
    np.testing.assert_allclose(kept.weights, stated.weights[:, :layers], rtol=1e-4)
    np.testing.assert_allclose(kept.layer_edges, stated.layer_edges[:, : layers + 1], rtol=1e-5)
    np.testing.assert_allclose(kept.prior_profile, stated.prior_profile[:, :layers], rtol=1e-4)
    np.testing.assert_allclose(kept.offset, stated.offset, atol=1e-13)


@pytest.mark.services
@pytest.mark.parametrize(("role", "processor"), VERSIONS)
def test_harp_reads_the_same_columns_kernels_and_pressures(tmp_path, role, processor):
    path = granule(tmp_path, role, processor=processor)
    if has_tropopause := role == NO2 or (role == HCHO and processor >= (2, 0, 0)):
        change(path, TROPOPAUSE, (1,), 17)
    assert "ERROR" not in output("harpcheck", path)
    options = ("-o", "co=corrected") if role == CO and processor >= (2, 1, 0) else ()
    output("harpconvert", *options, path, tmp_path / "harp.nc")
    with netCDF4.Dataset(tmp_path / "harp.nc") as dataset:
        harp = {name: np.asarray(one[:]) for name, one in dataset.variables.items()}
    gas = {NO2: "tropospheric_NO2", HCHO: "tropospheric_HCHO", CO: "CO"}[role]
    name, kept = f"{gas}_column_number_density", read(path, role).kept
    edges, layers = kept.layer_edges, kept.weights.shape[1]

    def same(ours, theirs):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-3 * (np.max(ours) > 1e4))

    same(columns(kept), harp[name])
    same(kept.error * edges[:, 0] * AIR, harp[f"{name}_uncertainty" + "_random" * (role == HCHO)])
    kernel, theirs = kept.weights * edges[:, :1] / -np.diff(edges), harp[f"{name}_avk"][:, :layers]
    last = np.arange(20), (kernel > 0).sum(axis=1) - 1
    if has_tropopause:
        # HARP 1.16 also clears the layer under its own tropopause, which its manual keeps.
        kernel[last] *= theirs[last] > 0
    same(kernel, theirs)
    assert not harp[f"{name}_avk"][:, layers:].any()
    same(kept.corner_lon, harp["longitude_bounds"])
    seconds = (kept.time - np.datetime64("2010-01-01")) / np.timedelta64(1, "s")
    assert seconds == pytest.approx(harp["datetime_start"], abs=1e-3, rel=0)
    if role == HCHO:  # HARP gives the layers' own pressures, and one edge
        middles, prior = harp["pressure"], harp["HCHO_volume_mixing_ratio_dry_air_apriori"]
        assert ((edges[:, :-1] > middles[:, :layers]) & (middles[:, :layers] > edges[:, 1:])).all()
        same(kept.prior_profile[:, :18], prior[:, :18])
    else:
        same(edges[:, :-1], harp["pressure_bounds"][:, :layers, 0])
        same(edges[:, 1:], harp["pressure_bounds"][:, :layers, 1])
    if has_tropopause:
        same(edges[:, 1:][last], harp["tropopause_pressure"])
    if role == CO and processor >= (2, 4, 0):
        same(kept.prior_profile * -np.diff(edges) * AIR, harp[f"{name}_apriori"])


@pytest.mark.parametrize("role", [NO2, HCHO])
def test_made_up_kernels_see_less_near_a_dark_ground(role):
    edges, weights, *_ = stated_operator(role, 1e5, np.array([0.03, 0.3]))
    dark, bright = weights * 1e5 / -np.diff(edges)
    assert 0.3 < dark[0] < 0.75 < bright[0] < 1 < 1.5 < dark[20] < 3.5


def test_co_repeats_its_prior_where_it_is_blind(tmp_path):
    change(path := granule(tmp_path, CO), "column_averaging_kernel", (), 0.25)
    kept = read(path, CO).kept
    prior = np.average(kept.prior_profile, 1, -np.diff(kept.layer_edges))
    np.testing.assert_allclose(kept.offset, 0.75 * prior)
    np.testing.assert_allclose(kept.weights.sum(axis=1), 0.25)


def test_co_that_was_not_destriped_is_taken_as_it_is(tmp_path):
    path = granule(tmp_path, CO, column=np.full((4, 5), 0.03))
    change(path, RETRIEVALS[CO].corrected, (), FILL)
    assert columns(read(path, CO).kept)[:2] == pytest.approx([0.0306, 0.0294])


def test_hcho_may_give_its_levels_without_an_axis_of_time(tmp_path):
    before = read(path := granule(tmp_path, HCHO), HCHO).kept
    with netCDF4.Dataset(path, "a") as dataset:
        for name in "tm5_constant_a", "tm5_constant_b":
            values = dataset[INPUTS][name][0]
            dataset[INPUTS].renameVariable(name, f"old_{name}")
            dataset[INPUTS].createVariable(name, "f4", "layer")[:] = values
    np.testing.assert_array_equal(read(path, HCHO).kept.layer_edges, before.layer_edges)


@pytest.mark.parametrize(
    ("role", "name", "value", "reason"),
    [
        (NO2, RETRIEVALS[NO2].column, FILL, "no_value"),
        (NO2, RETRIEVALS[NO2].column, -0.002, "implausible_value"),
        (NO2, "qa_value", 0.75, "low_quality"),
        (NO2, "air_mass_factor_troposphere", 0, "bad_kernel"),
        (NO2, TROPOPAUSE, FILL, "bad_kernel"),
        (NO2, "surface_pressure", 0, "bad_pressure"),
        (HCHO, "qa_value", FILL, "low_quality"),
        (HCHO, RETRIEVALS[HCHO].precision, FILL, "bad_precision"),
        (HCHO, "delta_time", FILL, "bad_time"),
        (HCHO, "longitude_bounds", FILL, "bad_corners"),
        (CO, "column_averaging_kernel", 1000, "bad_kernel"),
        (CO, "carbonmonoxide_profile_apriori", FILL, "bad_prior"),
        (CO, "latitude", FILL, "bad_position"),
    ],
)
def test_a_bad_pixel_is_counted_and_spoils_no_other(tmp_path, role, name, value, reason):
    change(path := granule(tmp_path, role), name, (2, 3), value)
    reading = read(path, role)
    assert (len(reading.kept), reading.rejected) == (19, {reason: 1})
    assert np.isfinite(reading.kept.weights.sum(axis=1) + reading.kept.offset).all()


def test_a_granule_with_no_good_pixel_is_valid(tmp_path):
    assert summarise(granule(tmp_path, NO2, qa=0.5)).rejected == {"low_quality": 20}
    summary = summarise(granule(tmp_path, NO2, precision=np.nan))
    assert (summary.kept, summary.mean, summary.rejected) == (0, None, {"bad_precision": 20})


def test_the_bias_of_hcho_is_undone_with_no_step(tmp_path):
    given = np.array([[-1, 2, 2.5, 2.501, 5.25, 7.999, 8, 20]])
    path = granule(tmp_path, HCHO, given.shape, step=1, column=given * E15)
    plain, corrected = (read(path, HCHO, correct_bias=on).kept for on in (False, True))
    factors = [0.8] * 4 + [(0.8 + 1 / 0.7) / 2] + [1 / 0.7] * 3
    assert corrected.value / plain.value == pytest.approx(factors, rel=2e-4)
    assert corrected.error / plain.error == pytest.approx(factors, rel=2e-4)


def test_the_correction_makes_no_hcho_from_noise(tmp_path):
    noise = np.random.default_rng(0).normal(0, 7, (50, 50))
    path = granule(tmp_path, HCHO, noise.shape, step=0.05, column=(1 + noise - noise.mean()) * E15)
    assert columns(read(path, HCHO, correct_bias=True).kept).mean() / E15 == pytest.approx(
        0.8, 0.05
    )


@pytest.mark.parametrize("role", [NO2, HCHO, CO])
def test_trimming_changes_no_observation(tmp_path, role):
    whole, grid = granule(tmp_path / "whole", role, (30, 5)), Grid.from_box(10.2, 41, 11, 42, 0.2)
    trim_orbit(whole, part := tmp_path / whole.name, grid)
    theirs, ours = (read(path, role, grid) for path in (whole, part))
    assert (theirs.rejected, ours.rejected) == ({"outside_domain": 120}, {"outside_domain": 20})
    for name, values in theirs.kept.arrays().items():
        np.testing.assert_array_equal(getattr(ours.kept, name), values)


def test_a_renamed_granule_is_summed_up_in_its_own_unit(tmp_path):
    summary = summarise(granule(tmp_path, HCHO).rename(tmp_path / "renamed.nc"))
    assert (summary.format, summary.kept, summary.unit) == ("TROPOMI HCHO", 20, "mol m-2")
    assert summary.mean == pytest.approx(4e-4)


def test_other_products_and_units_are_refused(tmp_path):
    path = granule(tmp_path, NO2)
    other = Path(str(path).replace("L2__NO2", "L2__SO2"))
    assert [role_by_name(one) for one in (path, other, Path("a.nc"))] == [NO2, None, None]
    with pytest.raises(InputError, match="NO2 product, and only CO is read"):
        read(path, CO)
    with netCDF4.Dataset(path, "a") as dataset:
        dataset["PRODUCT"][RETRIEVALS[NO2].column].units = "molec cm-2"
    with pytest.raises(InputError, match="in 'molec cm-2', not in mol m-2"):
        read(path, NO2)
    with pytest.raises(InputError, match="SO2 product, which is not read"):
        summarise(path.rename(other))


@pytest.mark.real
def test_real_co_with_no_kernel_is_summed_up_but_not_used(samples):
    (path,) = samples.glob("satellite/tropomi_co/S5P*")
    summary = summarise(path)
    assert (summary.kept, summary.rejected) == (180, {"no_value": 204, "low_quality": 46})
    assert (round(summary.mean, 7), summary.unit, role_by_name(path)) == (0.034226, "mol m-2", CO)
    with pytest.raises(InputError, match="has no column_averaging_kernel") as caught:
        read(path, CO)
    assert (caught.value.path, caught.value.cause) == (path, summary.details["unusable"])


@pytest.mark.real
@pytest.mark.parametrize("role", [NO2, HCHO, CO])
def test_real_granules_with_metadata_only(samples, role):
    (path,) = (p for p in samples.glob("satellite/s5p_metadata_only/*") if role_by_name(p) == role)
    assert (summarise(path).kept, summarise(path).details["orbit"]) == (0, 12367)
    with pytest.raises(InputError, match="holds no data"):
        read(path, role)
