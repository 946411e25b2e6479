"""OpenAQ's API and archive, and an archive of CNEMC's files, as their documents describe them."""

import gzip
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from tests.stand_ins.server import Reply, as_file, as_json

OPENAQ_KEY = "openaq-key-for-tests"
HOUR = timedelta(hours=1)
ARCHIVE_HEADER = "location_id,sensors_id,location,datetime,lat,lon,parameter,units,value"
_LEVELS = {"no2": 0.01, "o3": 0.03, "co": 0.2, "pm25": 9}


def location(number, lon, lat, zone="Pacific/Fiji", unit="ppm", **changes):
    sensors = [
        {"id": 10 * number + n, "parameter": {"id": n, "name": name, "units": unit}}
        for n, name in enumerate(_LEVELS)
    ]
    return {
        "id": number,
        "name": f"Town {number}",
        "timezone": zone,
        "isMobile": False,
        "isMonitor": True,
        "sensors": sensors,
        "coordinates": {"latitude": lat, "longitude": lon},
        "datetimeFirst": {"utc": "2016-03-06T19:00:00+00:00"},
        "datetimeLast": {"utc": "2030-01-01T00:00:00Z"},
    } | changes


def reply(results, found=None):
    meta = {"name": "openaq-api", "website": "/", "found": found or len(results)}
    return {"meta": meta, "results": results}


def measurement(parameter, end, value, length=HOUR, flagged=False):
    ends = {"datetimeFrom": end - length, "datetimeTo": end}
    return {
        "value": value,
        "flagInfo": {"hasFlags": flagged},
        "parameter": parameter,
        "period": {name: {"utc": f"{at:%Y-%m-%dT%H:%M:%SZ}"} for name, at in ends.items()},
        "coordinates": None,
    }


def value_at(name, end):
    return round(_LEVELS[name] * (1 + end.astimezone(UTC).hour / 100), 6)


@dataclass
class OpenAq:
    """Answers under ``/v3`` and ``/records``. It has the hours that end up to ``now``."""

    locations: list
    now: datetime
    headers: dict = field(default_factory=dict)  # of the API's replies

    def __call__(self, request):
        if match := re.search(r"/records/csv.gz/locationid=(\d+)/year=(\d+)/month=(\d+)/"
                              r"location-\1-(\2\3\d\d).csv.gz$", request.path):  # fmt: skip
            return as_file(request, self._archived(int(match[1]), match[4]))
        if "/v3/" not in request.path:
            return Reply(410)
        if request.headers.get("x-api-key") != OPENAQ_KEY:
            return as_json({"message": "Unauthorized"}, 401)
        limit, page = int(request.query.get("limit", 100)), int(request.query.get("page", 1))
        if limit > 1000:
            return as_json({"detail": "limit"}, 422)
        sensor = re.search(r"/sensors/(\d+)/hours$", request.path)
        found = self._hours(int(sensor[1]), request.query) if sensor else self._in(request.query)
        part = found[(page - 1) * limit : page * limit]
        answer = as_json(reply(part, f">{limit}" if len(part) == limit else None))
        answer.headers |= self.headers
        return answer

    def _in(self, query):
        west, south, east, north = map(float, query["bbox"].split(","))
        assert -180 <= west < east <= 180
        return [
            one
            for one in self.locations
            if west <= one["coordinates"]["longitude"] <= east
            and south <= one["coordinates"]["latitude"] <= north
            and (one["isMonitor"] or query.get("monitor") != "true")
        ]

    def _hours(self, number, query):
        first, last = (datetime.fromisoformat(query[f"datetime_{key}"]) for key in ("from", "to"))
        sensors = (one for place in self.locations for one in place["sensors"])
        kind = next(one["parameter"] for one in sensors if one["id"] == number)
        ends = (first + n * HOUR for n in range(1, (min(last, self.now) - first) // HOUR + 1))
        return [measurement(kind, end, value_at(kind["name"], end)) for end in ends]

    def _archived(self, number, day):
        place = next(one for one in self.locations if one["id"] == number)
        start = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo(place["timezone"]))
        if self.now < start + (24 + 72) * HOUR:
            return None
        lat, lon = place["coordinates"].values()
        lines = [
            f'{number},{one["id"]},"{place["name"]}-{number}","{end.isoformat()}","{lat}","{lon}",'
            '"{name}","{units}",'.format(**one["parameter"])
            + f'"{value_at(one["parameter"]["name"], end)}"'
            for one in place["sensors"]
            for end in (start + n * HOUR for n in range(1, 25))
        ]
        return gzip.compress("\n".join([ARCHIVE_HEADER, *lines, ""]).encode(), mtime=0)


@dataclass
class CnemcArchive:
    """Serves the files that ``write_cnemc`` has put in a folder."""

    folder: Path

    def __call__(self, request):
        path = self.folder / request.path.rpartition("/")[2]
        return as_file(request, path.read_bytes() if path.is_file() else None)
