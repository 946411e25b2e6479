"""Each service's protocol, as its documents give it, over made-up data."""

import hashlib
import json
import re
import threading
import uuid
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from urllib.parse import parse_qsl, urlencode
from xml.sax.saxutils import escape

import numpy as np
import shapely
import xarray as xr

from fluxwatch.config.deadlines import days_from
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import HOUR
from fluxwatch.synthetic.twin import write_weather
from fluxwatch.synthetic.world import World
from tests.stand_ins import grids, inflow, land
from tests.stand_ins.orbits import ROLES, Orbit, blended_from
from tests.stand_ins.server import Reply, as_file, as_json
from tests.stand_ins.weather import gfs_file, sunlight

USER, PASSWORD, KEY = "someone@example.org", "pass word&1", "0123-secret-key"
WETCHARTS = (
    "HEMCO/CH4/v2024-01/JPL_WetCharts/HEensemble/JPL_WetCharts_2010-2019.Ensemble_Mean.0.5x0.5.nc"
)
_FILTER = re.compile(
    r"Collection/Name eq 'SENTINEL-5P' and contains\(Name,'(\w{10})'\)"
    r" and ContentDate/Start lt (\S+\.000)Z and ContentDate/End gt (\S+\.000)Z"
    r" and OData\.CSC\.Intersects\(area=geography'SRID=4326;(POLYGON\(\([-\d., ]+\)\))'\)"
)
_ERA5_NAMES = {
    "surface_pressure": "sp",
    "2m_temperature": "t2m",
    "boundary_layer_height": "blh",
    "convective_precipitation": "cp",
    "surface_solar_radiation_downwards": "ssrd",
}
_EDGAR = (
    ("EDGAR_2024_GHG", "EDGAR_2024_GHG", "CH4|CO2", 2023),
    ("v81_FT2022_AP_new", r"v8\.1_FT2022_AP", "NOx|NMVOC|CO", 2022),
)
_NOT_FOUND = Reply(404, b"<html>Not Found</html>", {"Content-Type": "text/html"})
MAKING = threading.RLock()  # the netCDF library and ecCodes are not thread-safe


@lru_cache(maxsize=400)
def _made(make, *arguments):
    return make(*arguments)


def made(make, *arguments):
    with MAKING:
        return _made(make, *arguments)


def _orbit(folder, orbit, shape, is_blended):
    path = orbit.write(folder, shape)
    return (blended_from(path) if is_blended else path).read_bytes()


@dataclass
class Services:
    """All of them under one address, each below a path of its name."""

    folder: Path
    is_full_size: bool = False
    now: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))
    boundary_days: tuple = (date(2022, 12, 1), date(2024, 2, 29))
    page: int = 2  # entries in a page of the catalogue; a bucket's has a hundred times as many
    tokens: set = field(default_factory=set)
    jobs: dict = field(default_factory=dict)
    era5_hours: int = 24
    files_at: str = ""  # where the data store keeps its results, if not at its own address

    def __call__(self, request):
        name, _, path = request.path[1:].partition("/")
        service = getattr(self, f"_{name}", None)
        return service(request, path) if service else Reply(404)

    def _size(self, full, small):
        return full if self.is_full_size else small

    def _gfs(self, request, path):
        pattern = r"gfs\.(\d{8})/(\d\d)/atmos/gfs\.t\2z\.pgrb2\.(0p25|0p50|1p00)\.f(\d{3})(\.idx)?"
        if not (match := re.fullmatch(pattern, path)) or int(match[2]) % 6:
            return as_file(request, None)
        cycle = datetime.fromisoformat(f"{match[1]}T{match[2]}")
        if cycle + timedelta(minutes=200) > self.now:
            return as_file(request, None)
        step = self._size(float(match[3].replace("p", ".")), 3)
        return as_file(request, made(gfs_file, cycle, int(match[4]), step)[bool(match[5])], path)

    def orbit(self, number, is_blended=False, role="tropomi_ch4"):
        shape = self._size((2800, 215), (240, 36))
        return made(_orbit, self.folder, Orbit(number, role), shape, is_blended)

    def _catalogue(self, request, path):
        match = _FILTER.fullmatch(request.query.get("$filter", ""))
        if path != "Products" or not match or "$orderby" not in request.query:
            return as_json({"detail": "Invalid filter"}, 400)
        area = shapely.from_wkt(match[4])
        if np.abs(area.bounds).max() > 180 or area.bounds[2] - area.bounds[0] >= 180:
            return as_json({"detail": "Invalid polygon"}, 400)
        end = min(datetime.fromisoformat(match[2]), self.now - timedelta(hours=40))
        shares = np.linspace(0, 1, 150), np.linspace(0, 1, 40)
        found = [
            one
            for one in Orbit.between(datetime.fromisoformat(match[3]), end, ROLES[match[1]])
            if shapely.contains_xy(area, *one.points(*shares)).any()
        ]
        skip = int(request.query.get("$skip", 0))
        page = {"value": [self._product(one) for one in found[skip : skip + self.page]]}
        if skip + self.page < len(found):
            query = urlencode(request.query | {"$skip": skip + self.page})
            page["@odata.nextLink"] = f"{request.base}{request.path}?{query}"
        return as_json(page)

    def _product(self, orbit):
        content, is_described = self.orbit(orbit.number, role=orbit.role), orbit.number % 5 > 0
        sums = [
            {"Algorithm": "BLAKE3", "Value": "0" * 64},
            {"Algorithm": "MD5", "Value": hashlib.md5(content).hexdigest()},
        ]
        return {
            "Id": f"{orbit.role}-{orbit.number}",
            "Name": orbit.name,
            "ContentLength": len(content) * is_described,
            "Checksum": sums * is_described,
            "Online": True,
        }

    def _mirror(self, request, path):
        match = re.fullmatch(
            r"OFFL/(\w{10})/(\d{4})/(\d\d)/(\d\d)/(S5P_OFFL_\1_\2\3\4.{24}(\d{5}).*)", path
        )
        orbit = match and match[1] in ROLES and Orbit(int(match[6]), ROLES[match[1]])
        is_there = orbit and match[5] == orbit.name
        return as_file(request, self.orbit(orbit.number, role=orbit.role) if is_there else None)

    def _login(self, request, path):
        form = dict(parse_qsl(request.body.decode()))
        proofs = {
            "password": (form.get("username"), form.get("password")) == (USER, PASSWORD),
            "refresh_token": form.get("refresh_token") == "again",
        }
        if form.get("client_id") != "cdse-public" or not proofs.get(form.get("grant_type")):
            return as_json({"error": "invalid_grant"}, 401)
        self.tokens.add(token := uuid.uuid4().hex)
        return as_json({"access_token": token, "expires_in": 600, "refresh_token": "again"})

    def _download(self, request, path):
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self.tokens:
            return as_json({"detail": "Unauthorized"}, 401)
        role, number = re.fullmatch(r"Products\((\w+)-(\d+)\)/\$value", path).groups()
        return as_file(request, self.orbit(int(number), role=role))

    def _edgar(self, request, path):
        folder, prefix, gases, last = _EDGAR[path.startswith("v81")]
        pattern = rf"({folder})/({gases})/(\w+)/flx_nc/{prefix}_\2_(\d{{4}})_\3_flx_nc\.zip"
        if not (match := re.fullmatch(pattern, path)):
            return _NOT_FOUND
        gas, sector, year = match[2], match[3], int(match[4])
        if sector not in (*grids.SECTORS_OF[gas], "TOTALS") or year > last:
            return _NOT_FOUND
        step = self._size(0.1, 2)
        return as_file(request, made(grids.edgar, self.folder, gas, sector, year, step))

    def _carbontracker(self, request, path):
        match = re.fullmatch(r"CT2022/fluxes/three-hourly/CT2022\.flux1x1\.(\d{8})\.nc", path)
        if not match or not "20000101" <= match[1] <= "20210228":
            return _NOT_FOUND
        day = date.fromisoformat(match[1])
        return as_file(request, made(grids.carbontracker, self.folder, day))

    def _bucket(self, request, path, files, *, sized=True):
        """Serve ListObjectsV2, and the files that ``files`` makes by key."""
        if path:
            return as_file(request, files[path]() if path in files else None)
        if request.query.get("list-type") != "2":
            return Reply(400)
        keys = sorted(key for key in files if key.startswith(request.query.get("prefix", "")))
        start = int(request.query.get("continuation-token", "0").lstrip("+/="))
        end, entries = start + 100 * self.page, []
        for key in keys[start:end]:
            # Making every file of a long list would take too long, so those have no size.
            content = files[key]() if sized else b""
            tag = hashlib.md5(content).hexdigest() + "-2" * (not sized)
            entries.append(
                f"<Contents><Key>{escape(key)}</Key><ETag>&quot;{tag}&quot;</ETag>"
                f"<Size>{len(content)}</Size></Contents>"
            )
        more = f"<NextContinuationToken>+/={end}</NextContinuationToken>" * (end < len(keys))
        text = (
            '<?xml version="1.0" encoding="UTF-8"?>'
            '<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
            f"<IsTruncated>{str(bool(more)).lower()}</IsTruncated>{more}{''.join(entries)}"
            "</ListBucketResult>"
        )
        return Reply(200, text.encode(), {"Content-Type": "application/xml"})

    def _geoschem(self, request, path):
        files = {WETCHARTS: lambda: made(grids.wetcharts, self.folder, self._size(0.5, 5))}
        for year, month in ((y, m) for y in range(2019, 2023) for m in range(1, 13)):
            key = f"HEMCO/GFED4/v2023-03/{year}/GFED4_gen.025x025.{year}{month:02}.nc"
            files[key] = lambda y=year, m=month: made(
                grids.gfed, self.folder, y, m, self._size(0.25, 5)
            )
        files |= land.files(made, self.folder, self.is_full_size)
        return self._bucket(request, path, files)

    def _waccm(self, request, path):
        return as_file(request, made(inflow.waccm, self.folder, path))

    def _boundary(self, request, path):
        files = {
            f"v2025-12/GEOSChem.BoundaryConditions.{day:%Y%m%d}_0000z.nc4": lambda day=day: made(
                grids.boundary, self.folder, day, self._size(47, 5)
            )
            for day in days_from(*self.boundary_days)
        }
        return self._bucket(request, path, files, sized=False)

    def _blended(self, request, path):
        files = {}
        for orbit in Orbit.between(
            datetime.fromisoformat("2024-05-31T20"), datetime.fromisoformat("2024-06-02T04")
        ):
            name = orbit.name.replace("OFFL", "BLND")
            files[f"data/{name[20:24]}-{name[24:26]}/{name}"] = lambda n=orbit.number: self.orbit(
                n, True
            )
        return self._bucket(request, path, files)

    def _store(self, request, path):
        """Serve ECMWF's data stores, which follow OGC API Processes."""
        api, parts = f"{request.base}/store/retrieve/v1", path.split("/")[2:]
        if path == "catalogue/v1/messages":
            return as_json({"messages": []})
        if request.headers.get("private-token") != KEY:
            sent = request.headers.get("private-token")
            return as_json({"title": "Authentication failed", "detail": f"token {sent}"}, 401)
        match parts:
            case ["account", "verification", "pat"] | ["processes", _]:
                return as_json({"id": parts[-1]})
            case ["processes", dataset, "execution"]:
                self.jobs[job := uuid.uuid4().hex] = [
                    dataset,
                    json.loads(request.body)["inputs"],
                    0,
                ]
                return as_json({"links": [{"rel": "monitor", "href": f"{api}/jobs/{job}"}]}, 201)
            case ["jobs", job] if job in self.jobs:
                self.jobs[job][2] += 1
                status = ("accepted", "accepted", "running", "successful")[
                    min(self.jobs[job][2], 3)
                ]
                links = [{"rel": "self", "href": f"{api}/jobs/{job}"}]
                return as_json({"jobID": job, "status": status, "links": links})
            case ["jobs", job, "results"]:
                href, size = f"{self.files_at or request.base}/cache/{job}", len(self._result(job))
                return as_json({"asset": {"value": {"href": href, "file:size": size}}})
        return as_json({"title": "not found"}, 404)

    def _cache(self, request, path):
        return as_file(request, self._result(path))

    def _result(self, job):
        return made(_retrieved, self.folder, json.dumps(self.jobs[job][:2]), self.era5_hours)


def _retrieved(folder, job, hours):
    dataset, request = json.loads(job)
    if dataset == "cams-global-greenhouse-gas-forecasts":
        return grids.cams(folder, request)
    north, west, south, east = request["area"]
    day = date(*(int(request[part][0]) for part in ("year", "month", "day")))
    write_weather(folder, World(0), Grid.from_box(west, south, east, north, 1), day, hours)
    kind = {"reanalysis-era5-pressure-levels": "levels", "reanalysis-era5-single-levels": "surface"}
    path = folder / f"era5_{kind[dataset]}_{day}.nc"
    if kind[dataset] == "surface":
        data = xr.load_dataset(path, decode_times=False)
        points, ends = np.meshgrid(data.longitude, data.latitude), data.valid_time.values
        joules = [3600 * sunlight(end - HOUR, end, *points) for end in ends.astype("M8[s]")]
        data["ssrd"] = data.sp.dims, np.float32(joules), {"units": "J m**-2"}
        data[[_ERA5_NAMES[name] for name in request["variable"]]].to_netcdf(path)
    return path.read_bytes()


def pointed_at(text, url):
    """Change nothing in the settings from ``init`` but the base URLs."""
    paths = {
        "noaa-gfs": "gfs",
        "catalogue": "catalogue",
        "meeo": "mirror",
        "jeodpp": "edgar",
        "geos-chem": "geoschem",
        "imi": "boundary",
        "gml": "carbontracker",
        "ads": "store",
        "cds": "store",
    }
    text = re.sub(rf'"https://({"|".join(paths)})[^"]*"', lambda m: f'"{url}/{paths[m[1]]}"', text)
    assert "https://" not in text
    return text
