from dataclasses import replace
from datetime import date

import boto3
import numpy as np
import pytest

from benchmarks.rig import eventually
from fluxwatch.adapters.inventory import Inventory
from fluxwatch.adapters.sources.buckets import entry, listing
from fluxwatch.adapters.sources.web import UnavailableError, Web
from fluxwatch.adapters.subset import trim_maps
from fluxwatch.config.sources import DownloadSettings
from fluxwatch.core.fields import Field
from fluxwatch.core.grid import Grid
from fluxwatch.core.regrid import regrid
from fluxwatch.core.units import AVOGADRO, CH4, CO2
from fluxwatch.core.windows import Window
from fluxwatch.jobs.files import matching
from tests.adapters.inventory.pollutants import day_of, listed_fluxes
from tests.programs import free_port, running
from tests.sources.conftest import WITH_CO2
from tests.stand_ins import grids
from tests.stand_ins.server import Reply

DAY = Window.of_day(date(2024, 6, 1))


def fluxes(paths, grid, day=date(2024, 6, 1), gas=CH4):
    inventory = Inventory(paths, gas)
    return {name: regrid(flux, grid) for name, flux, _ in inventory.read(inventory.select(day))}


def test_the_three_inventories_keep_their_mass_across_the_dateline(connect):
    paths = []
    for name in ("edgar", "wetlands", "fires"):
        source, store = connect(name)
        source.fetch(DAY)
        paths += matching([store.folder])
    found, globe = fluxes(paths, store.grid), grids.globe(2)
    wanted = {
        name.lower(): regrid(Field(globe, grids.edgar_flux(name, globe)), store.grid)
        for name in grids.SECTORS
    }
    wanted["other"] = wanted.pop("tnr_aviation_lto")
    wanted["wetlands"] = 2 * grids.WETLAND_MOLECULES * 1e4 / AVOGADRO * CH4.molar_mass
    # June of 2019 and 2021, without crop burning.
    wanted["fires"] = grids.BURNT * 6 * 2 * (1.94 + 5.96 + 3.36 + 5.07 + 20.8) / 1e3
    assert found.keys() == wanted.keys()
    for name, flux in found.items():
        np.testing.assert_allclose(flux, wanted[name], rtol=2e-3 if name == "other" else 1e-5)


def test_edgar_gives_each_gas_its_own_sectors(connect, services):
    source, store = connect("edgar", WITH_CO2)
    methane, dioxide = source.fetch(DAY)
    assert ("CH4 map of PRO_OIL" in methane, "CO2 map of REF_TRF" in dioxide) == (True, True)
    assert not services.asked("CO2bio|CO2/ENF|CO2/PRO_COAL")
    found, globe = fluxes(list(store.folder.glob("*CO2*")), store.grid, gas=CO2), grids.globe(2)
    assert found.keys() == {"ene", "tro", "nmm", "pro_fff", "tnr_ship", "other"}
    power = regrid(Field(globe, grids.edgar_flux("ENE", globe, "CO2")), store.grid)
    np.testing.assert_allclose(found["ene"], power, rtol=1e-5)


def test_fires_give_both_gases_from_one_download(connect, services):
    source, store = connect("fires", WITH_CO2 | {"sources.fires.years": [2019]})
    source.fetch(DAY)
    assert len(services.asked("/HEMCO/GFED4/")) == 12
    # All kinds burn alike in the stand-in, and only CO2 counts crops.
    for gas, grams in ((CH4, 37.13), (CO2, 9753)):
        (flux,) = fluxes([store.folder / f"gfed_fires_{gas.name}.nc"], store.grid, gas=gas).values()
        np.testing.assert_allclose(flux, grids.BURNT * 6 * grams / 1e3, rtol=1e-5)


def test_a_damaged_sector_stops_the_inventory_and_only_it_is_fetched_again(connect, services):
    services.fail("/ENF/", lambda reply: replace(reply, body=reply.body[:-200]), times=1)
    source, store = connect("edgar")
    with pytest.raises(UnavailableError, match=r"ENF_flx.nc came, but the zip is cut"):
        source.fetch(DAY)
    source.fetch(DAY)
    assert (len(services.asked("/ENF/")), len(services.asked("/ENE/"))) == (2, 1)
    assert len(matching([store.folder])) == 6


def test_an_absent_sector_is_named_and_asked_for_again_only_by_hand(connect, services):
    services.fail("/PRO_COAL/", Reply(404), times=1)
    for by_hand in (False, False, True):
        (missing,) = connect("edgar", by_hand=by_hand)[0].fetch(DAY)
        assert ("PRO_COAL" in missing) != by_hand
    assert (len(services.asked("/PRO_COAL/")), len(services.asked("/PRO_FFF/"))) == (2, 2)


def test_a_year_that_edgar_lacks_is_named(connect):
    with pytest.raises(UnavailableError, match=r"CH4_2030_TOTALS_flx_nc.zip is not there"):
        connect("edgar", year=2030)[0].fetch(DAY)


@pytest.mark.real
def test_trimming_real_edgar_keeps_the_mass(samples, tmp_path):
    (whole,), grid = (
        samples.glob("gridded/inventory/edgar*/*CH4*"),
        Grid.from_box(-120, 30, -70, 60, 1),
    )
    trim_maps(whole, part := tmp_path / whole.name, grid, names=["emi_ch4"])
    theirs, ours = (fluxes([path], grid)["total"] for path in (whole, part))
    assert (ours * grid.area).sum() == pytest.approx((theirs * grid.area).sum(), rel=1e-6)


@pytest.mark.services
def test_listing_and_downloading_from_a_real_bucket_without_a_signature(tmp_path):
    url, keys = f"http://127.0.0.1:{(port := free_port())}", ("dummy-user", "dummy-secret")
    login = {"MINIO_ROOT_USER": keys[0], "MINIO_ROOT_PASSWORD": keys[1]}
    quiet = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "HOME": str(tmp_path)}
    words = "server", tmp_path / "data", "--quiet", "--address", f"127.0.0.1:{port}"
    with running(port, "minio", *words, **login, **quiet):
        web = Web(DownloadSettings(pause_seconds=0.1, tries=8))
        eventually(lambda: web.get(f"{url}/minio/health/cluster").ok)
        s3 = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=url,
            aws_access_key_id=keys[0],
            aws_secret_access_key=keys[1],
        )
        s3.create_bucket(Bucket="open")
        rule = '{"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"], '
        rule += '"Resource": ["arn:aws:s3:::open", "arn:aws:s3:::open/*"]}'
        s3.put_bucket_policy(
            Bucket="open", Policy=f'{{"Version": "2012-10-17", "Statement": [{rule}]}}'
        )
        for number in range(5):
            s3.put_object(Bucket="open", Key=f"v1/a+b {number}.nc", Body=b"data" * (number + 1))
        web.params = {"max-keys": "2"}
        assert [one.size for one in listing(web, f"{url}/open", "v1/")] == [4, 8, 12, 16, 20]
        assert listing(web, f"{url}/open", "v2/") == []
        web.params, found = {}, entry(web, f"{url}/open", "v1/a+b 1.nc")
        found.item(web, "", None).download(tmp_path / "got")
        assert (len(found.md5), (tmp_path / "got").read_bytes()) == (32, b"datadata")


@pytest.mark.parametrize("has_edgar", [True, False])
def test_the_pollutants_need_no_settings_and_fields_burn_once(connect, services, has_edgar):
    changes = {"species.nox.mass_as": "NO", "species.nmvoc": {}, "species.co": {}}
    changes |= {"species.ch4": None, "sources.fires": {"url": f"{services.url}/geoschem"}}
    changes |= {"sources.fires.years": [2019], "chemistry.biogenic.land": "none"}
    changes |= {"sources.edgar": {"url": f"{services.url}/edgar"}} if has_edgar else {}
    for name in ["fires"] + ["edgar"] * has_edgar:
        source, store = connect(name, changes)
        source.fetch(DAY)
    for gas, grams in (("NOx", 10.27 * 46.006 / 30.006), ("NMVOC", 104.4), ("CO", 581)):
        made = listed_fluxes(store.settings, gas.lower(), store.grid)
        sources = day_of(made, date(2024, 6, 1))[0]
        found = dict(zip(sources.sectors, sources.scaled, strict=True))
        listed = map(str.lower, grids.SECTORS_OF[gas]) if has_edgar else ["crop_fires"]
        assert found.keys() == {*listed, "fires", "unlisted"}
        np.testing.assert_allclose(found["fires"], grids.BURNT * 6 * grams / 1e3, rtol=1e-5)
        if has_edgar:
            burning = Field(globe := grids.globe(2), grids.edgar_flux("AWB", globe, gas))
            np.testing.assert_allclose(found["awb"], regrid(burning, store.grid), rtol=1e-5)
