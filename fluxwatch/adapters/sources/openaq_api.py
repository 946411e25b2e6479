"""OpenAQ's API: its key, its limits and its pages."""

import time
from collections import deque
from http import HTTPStatus
from typing import Any

import requests
from pydantic import BaseModel

from fluxwatch.adapters.monitors.replies import results
from fluxwatch.adapters.sources.web import ServiceError, Web, origin
from fluxwatch.config.sources import DownloadSettings, OpenAq

PAGE = 1000  # results; the most that it gives
_KEY, _MOST_PAGES = "X-API-Key", 100
_MINUTE, _HOUR, _HOURLY = 60.0, 3600.0, 1950  # s, s, and requests; it allows 2,000


class Api(Web):
    """A session that stays within the limits, since repeated refusals can earn a ban."""

    def __init__(self, source: OpenAq, policy: DownloadSettings) -> None:
        key, home = source.key.read(), origin(source.url)
        super().__init__(policy, lambda: {_KEY: key}, lambda url: origin(url) == home)
        self._url, self._not_before = source.url, 0.0
        self._sent: deque[float] = deque(maxlen=_HOURLY)

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Keep the key from following a redirect, and note when the allowance is used up."""
        request.headers.pop(_KEY, None)
        self._sent.append(time.monotonic())
        reply = super().send(request, **options)
        if reply.status_code == HTTPStatus.TOO_MANY_REQUESTS:
            reply.headers.setdefault("Retry-After", str(round(_until_reset(reply))))
        elif reply.headers.get("x-ratelimit-remaining") == "0":
            self._not_before = time.monotonic() + _until_reset(reply)
        return reply

    def page[T: BaseModel](self, path: str, kind: type[T], **query: str) -> list[T]:
        """Return one page's results."""
        self._wait()
        url = f"{self._url}/{path}"
        try:
            return results(self.answer(url, **query).content, kind)
        except ValueError as error:
            raise ServiceError(f"{url} did not answer as version 3 does ({error})") from error
        except ServiceError as error:
            if error.status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise
            text = f"{error}, so sources.openaq.key is not accepted"
            raise ServiceError(text, error.status) from None

    def pages[T: BaseModel](self, path: str, kind: type[T], **query: str) -> list[T]:
        """Read up to a short page: the count that comes with them may be only a lower bound."""
        found: list[T] = []
        for number in range(1, _MOST_PAGES + 1):
            found += (page := self.page(path, kind, limit=str(PAGE), page=str(number), **query))
            if len(page) < PAGE:
                return found
        raise ServiceError(f"{self._url}/{path} gave a list with no end")

    def _wait(self) -> None:
        """Sit out the minute's limit. Longer waits are left to a later pass."""
        hourly = self._sent[0] + _HOUR if len(self._sent) == _HOURLY else 0.0
        pause = max(self._not_before, hourly) - time.monotonic()
        if pause > 2 * _MINUTE:
            raise ServiceError("its allowance of requests is used up for now", pause=pause)
        time.sleep(max(pause, 0.0))


def _until_reset(reply: requests.Response) -> float:
    """Return seconds. The documents call the header a timestamp, and show it as what is left."""
    try:
        reset = float(reply.headers["x-ratelimit-reset"])
    except KeyError, ValueError:
        return _MINUTE
    return max(reset - time.time(), 0.0) if reset > 1e9 else reset
