"""ECMWF's data stores, through ECMWF's own client. A request queues, and then gives one file."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from http import HTTPStatus
from math import ceil, floor
from pathlib import Path
from typing import Any

import requests
from ecmwf.datastores import Client
from ecmwf.datastores.processing import LinkError, ProcessingFailedError

from fluxwatch.adapters.crop import extent
from fluxwatch.adapters.sources.store import Item, Store, Trim
from fluxwatch.adapters.sources.web import ServiceError, UnavailableError, Web, origin
from fluxwatch.config.sources import DataStore

_MARGIN = 1  # degree, so that interpolation has neighbours on every side
_LONGEST_PAUSE = 30.0  # s between looks at the queue


class Requests:
    """One user's requests to one store."""

    def __init__(self, source: DataStore, store: Store) -> None:
        self._source, self._store, self._key = source, store, source.key.read()
        self._web = Web(
            store.web.policy,
            lambda: {"PRIVATE-TOKEN": self._key},
            lambda url: origin(url) == origin(source.url),
        )

    def item(self, name: str, dataset: str, request: dict[str, Any], trim: Trim) -> Item:
        """Describe a request for the domain's area."""
        box = extent(self._store.grid)
        north, east = (ceil(box[side]) + _MARGIN for side in ("north", "east"))
        south, west = (floor(box[side]) - _MARGIN for side in ("south", "west"))
        area = [min(north, 90), west, max(south, -90), east]
        return Item(name, partial(self._retrieve, dataset, request | {"area": area}), trim)

    def probe(self) -> str:
        """Prove the key."""
        with self._explained():
            self._client.check_authentication()
        return "the key is accepted; the dataset's licence must be too, on its web page"

    @cached_property
    def _client(self) -> Client:
        with warnings.catch_warnings():  # it asks for news, and only warns if that fails
            warnings.simplefilter("ignore")
            return Client(self._source.url, self._key, maximum_tries=1, session=self._web)

    def _retrieve(self, dataset: str, request: dict[str, Any], path: Path) -> None:
        """Keep the request's place in the queue in a file, so that it outlives this process."""
        ticket, policy = path.with_name(f"{path.name}.request"), self._web.policy
        deadline, pause = time.monotonic() + 60 * policy.total_minutes, policy.pause_seconds
        try:
            with self._explained():
                if not ticket.exists():
                    ticket.write_text(self._client.submit(dataset, request).request_id)
                job = self._client.get_remote(ticket.read_text())
                while not job.results_ready:
                    if time.monotonic() + pause > deadline:
                        raise ServiceError(f"its request for {path.name} is still in the queue")
                    time.sleep(pause)
                    pause = min(1.5 * pause, _LONGEST_PAUSE)
                result = job.get_results()
                url, size = result.location, result.content_length
            self._web.download(url, path, size=size)
        except UnavailableError:  # failed or expired; the next try asks anew
            ticket.unlink(missing_ok=True)
            raise
        ticket.unlink()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ProcessingFailedError as error:
            raise UnavailableError(f"the request failed ({self._text(error)})") from None
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", 0)
            if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND):
                raise UnavailableError(f"it has no such data ({self._text(error)})") from None
            raise ServiceError(f"it refused the key or the licence ({self._text(error)})") from None
        except (ValueError, LookupError, LinkError) as error:
            raise ServiceError(f"{self._source.url} did not answer as a data store") from error

    def _text(self, error: Exception) -> str:
        return " ".join(str(error).replace(self._key, "[secret]").split())
