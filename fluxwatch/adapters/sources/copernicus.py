"""The Copernicus Data Space: its open catalogue, and downloads with an account."""

import math
import threading
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

import numpy as np
import shapely

from fluxwatch.adapters.crop import extent
from fluxwatch.adapters.sources.web import ServiceError, Web, origin, verify
from fluxwatch.adapters.zips import is_zip
from fluxwatch.config.sources import DataSpace, DownloadSettings
from fluxwatch.core.grid import Grid
from fluxwatch.core.windows import Window

_DOMAIN = ".dataspace.copernicus.eu"
_MOST_PAGES = 11  # the catalogue skips at most 10,000 products


class Product(NamedTuple):
    """One entry of the catalogue."""

    identifier: str
    name: str
    size: int  # 0 if the catalogue does not know it
    md5: str  # likewise empty


def search(web: Web, catalogue: str, product: str, day: Window, grid: Grid) -> list[Product]:
    """List Sentinel-5P's products of one type whose footprints touch a grid during a window."""
    start, end = (np.datetime_as_string(one, "ms", "UTC") for one in (day.start, day.end))
    found: dict[str, Product] = {}
    for area in _areas(grid):
        terms = (
            "Collection/Name eq 'SENTINEL-5P'",
            f"contains(Name,'{product}')",
            f"ContentDate/Start lt {end}",
            f"ContentDate/End gt {start}",
            f"OData.CSC.Intersects(area=geography'SRID=4326;{area}')",
        )
        # Without an order, pages can lose or repeat products.
        query = {"$filter": " and ".join(terms), "$orderby": "ContentDate/Start", "$top": 1000}
        url = f"{catalogue}/Products?{urlencode(query, safe='$', quote_via=quote)}"
        for _ in range(_MOST_PAGES):
            try:
                page = web.answer(url).json()
                found |= {one["Name"]: _product(one) for one in page["value"]}
            except (ValueError, LookupError, TypeError) as error:
                raise ServiceError(f"{catalogue} did not answer with a list of products") from error
            if not (url := page.get("@odata.nextLink") or page.get("@OData.nextLink")):
                break
        else:
            raise ServiceError(f"{catalogue} gave a list with no end")
    return list(found.values())


def _product(entry: dict[str, Any]) -> Product:
    sums = {one.get("Algorithm"): one.get("Value") for one in entry.get("Checksum") or ()}
    return Product(
        entry["Id"], entry["Name"], entry.get("ContentLength") or 0, sums.get("MD5") or ""
    )


def _areas(grid: Grid) -> list[str]:
    """Outline a grid in pieces that cross no dateline, and are too narrow to be read inside out."""
    box = extent(grid)
    cuts = range(90 * math.floor(box["west"] / 90), math.ceil(box["east"]), 90)
    areas = []
    for cut in cuts:
        turns = 360 * math.floor((cut + 180) / 360)
        west, east = max(cut, box["west"]) - turns, min(cut + 90, box["east"]) - turns
        # Long sides would follow great circles, and bow away from their parallels.
        ring = shapely.segmentize(shapely.box(west, box["south"], east, box["north"]), 15).exterior
        areas.append(f"POLYGON(({','.join(f'{x:.3f} {y:.3f}' for x, y in ring.coords)}))")
    return areas


class Account:
    """Downloads under one login, which all threads share: the service caps a user's sessions."""

    def __init__(self, settings: DataSpace, policy: DownloadSettings) -> None:
        self._settings, self._login = settings, Web(policy)
        self._web = Web(policy, self.headers, self._is_own)
        self._lock, self._access, self._refresh, self._expiry = threading.Lock(), "", "", 0.0

    def download(self, product: Product, path: Path) -> None:
        """Fetch a product, which may come bare or zipped."""
        url = f"{self._settings.url}/Products({quote(product.identifier, safe='')})/$value"
        try:
            self._web.download(url, path)
        except ServiceError as error:
            if error.status != HTTPStatus.UNAUTHORIZED:
                raise
            self._expiry = 0.0  # the token may have been withdrawn early
            self._web.download(url, path)
        if not is_zip(path):  # a zip has checksums of its own
            verify(url, path, product.size, product.md5)

    def headers(self) -> dict[str, str]:
        """Return the header with a token that is still good, logging in if need be."""
        with self._lock:
            if time.monotonic() >= self._expiry and not (
                self._refresh and self._ask("refresh_token", refresh_token=self._refresh)
            ):
                user, password = self._settings.user, self._settings.password.read()
                if not self._ask("password", username=user, password=password):
                    raise ServiceError("the Data Space refused the account's user and password")
            return {"Authorization": f"Bearer {self._access}"}

    def _ask(self, grant: str, **proof: str) -> bool:
        url, form = self._settings.login_url, {"client_id": "cdse-public", "grant_type": grant}
        # A redirect would carry the password to wherever it points.
        reply = self._login.post(url, form | proof, allow_redirects=False)
        if reply.status_code in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED):
            return False
        try:
            tokens = reply.json()
            self._access, self._refresh = tokens["access_token"], tokens.get("refresh_token", "")
            self._expiry = time.monotonic() + 0.8 * tokens.get("expires_in", 600)
        except ValueError, LookupError, TypeError:
            raise ServiceError(f"{url} answered {reply.status_code}, with no token") from None
        return True

    def _is_own(self, url: str) -> bool:
        """Say whether an address is the service's, which redirects among its own hosts."""
        own, other = origin(self._settings.url), origin(url)
        return own == other or all(s == "https" and h.endswith(_DOMAIN) for s, h in (own, other))
