"""The one policy for every service: time-outs, retries, resuming, checks and credentials."""

import hashlib
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from fluxwatch import __version__
from fluxwatch.config.sources import DownloadSettings
from fluxwatch.errors import FluxwatchError

MAX_BYTES = 4_000_000_000  # of one file; the largest real one is a twentieth of this
_CHUNK = 2**16
_PASSING = 408, 429, 500, 502, 503, 504
_SECRET_HEADERS = "Authorization", "PRIVATE-TOKEN"
_AS_STORED = {"Accept-Encoding": "identity"}  # sizes and ranges count the stored bytes


class ServiceError(FluxwatchError):
    """A service cannot be reached, refuses, or answers nonsense."""

    def __init__(self, text: str, status: int = 0, pause: float = 0.0) -> None:
        super().__init__(text)
        self.status = status
        self.pause = pause  # s, for which it has asked to be left alone


class UnavailableError(FluxwatchError):
    """One file is absent or damaged, while its service works."""


class AbsentError(UnavailableError):
    """One file is not there."""


class DamagedError(UnavailableError):
    """One file came, and is not what it should be."""


class _PassingError(ServiceError):
    """Another try may fare better."""


def origin(url: str) -> tuple[str, str]:
    """Return an address's scheme, and its host and port."""
    return urlsplit(url.lower())[:2]


class Web(requests.Session):
    """A session, so that a service's own client can be given it and share the policy."""

    def __init__(
        self,
        policy: DownloadSettings,
        credentials: Callable[[], Mapping[str, str]] = dict,
        is_own: Callable[[str], bool] = lambda url: False,
    ) -> None:
        """Send the headers that ``credentials`` returns only to addresses that ``is_own``."""
        super().__init__()
        self.headers["User-Agent"] = f"fluxwatch/{__version__}"
        self.policy, self._credentials, self._is_own = policy, credentials, is_own

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        """Decide on credentials anew at each hop of a redirect."""
        for name in _SECRET_HEADERS:
            request.headers.pop(name, None)
        if self._is_own(str(request.url)):
            request.headers.update(self._credentials())
        return super().send(request, **options)

    def request(self, method: Any, url: Any, *_: Any, **options: Any) -> requests.Response:
        """Return a small answer, whatever its status, unless that is one to wait out."""
        return self._persist(url, lambda: self._open(method, url, **options))

    def answer(self, url: str, **parameters: str) -> requests.Response:
        """Return a small answer that is a success."""
        reply = require_success(self.get(url, params=parameters))
        _not_a_page(url, reply.content)
        return reply

    def part(self, url: str, first: int, last: int | None) -> tuple[bytes, int]:
        """Return some bytes of a file, both ends included, and the file's size."""
        headers = _AS_STORED | {"Range": f"bytes={first}-{'' if last is None else last}"}

        def attempt() -> tuple[bytes, int]:
            with self._open("GET", url, headers=headers, stream=True) as reply:
                if reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                    raise DamagedError(f"{_shown(url)} is cut short")
                start, size = _position(require_success(reply))
                if reply.status_code != HTTPStatus.PARTIAL_CONTENT or start != first:
                    raise ServiceError(f"{_shown(url)} does not serve parts of a file")
                return _not_a_page(url, reply.content), size

        return self._persist(url, attempt)

    def download(self, url: str, path: Path, *, size: int = 0, md5: str = "") -> None:
        """Fetch a file, going on from what an earlier try left there. Check all that is known."""
        tag, deadline = path.with_name(f"{path.name}.tag"), self._deadline()

        def have() -> int:
            return path.stat().st_size if path.exists() and tag.exists() else 0

        def attempt() -> None:
            headers = dict(_AS_STORED)
            if have():
                headers |= {"Range": f"bytes={have()}-", "If-Range": tag.read_text()}
            with self._open("GET", url, headers=headers, stream=True) as reply:
                start, whole = _position(reply)
                if reply.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or (
                    start not in (0, have())
                ):
                    tag.unlink(missing_ok=True)
                    raise _PassingError("it would not resume the file")
                require_success(reply)
                _require_size(url, whole or size, size)
                tag.unlink(missing_ok=True)
                with path.open("ab" if start else "wb") as stream:
                    # Without a validator, the rest might be of another version of the file.
                    if validator := reply.headers.get("ETag", reply.headers.get("Last-Modified")):
                        tag.write_text(validator)
                    for chunk in reply.iter_content(_CHUNK):
                        if time.monotonic() > deadline:
                            raise self._too_slow(url)
                        stream.write(chunk if stream.tell() else _not_a_page(url, chunk))
                        _require_size(url, stream.tell(), 0)

        self._persist(url, attempt, have)
        tag.unlink(missing_ok=True)
        verify(url, path, size, md5)

    def _open(self, method: str, url: str, **options: Any) -> requests.Response:
        options["timeout"] = self.policy.silence_seconds
        reply = super().request(method, url, **options)
        if reply.status_code in _PASSING:
            reply.close()
            raise _PassingError(_refusal(reply), reply.status_code, _pause_asked(reply))
        if reply.ok and "html" in reply.headers.get("Content-Type", ""):
            reply.close()
            raise _page_error(url)
        return reply

    def _persist[T](
        self, url: str, attempt: Callable[[], T], progress: Callable[[], int] = int
    ) -> T:
        """Try until the time or the tries are used up. A try that got further is not counted."""
        deadline, failures, furthest = self._deadline(), 0, progress()
        while True:
            try:
                return _in_background(attempt).result(deadline - time.monotonic())
            except TimeoutError:
                raise self._too_slow(url) from None
            except _PassingError as error:
                failure = error
            except requests.RequestException as error:  # its own text would quote the query
                failure = _PassingError(f"the connection failed ({_root_cause(error)})")
            failures = 0 if progress() > furthest else failures + 1
            furthest = max(furthest, progress())
            pause = max(failure.pause, self.policy.pause_seconds * 2 ** max(failures - 1, 0))
            if failures >= self.policy.tries or time.monotonic() + pause > deadline:
                raise ServiceError(f"{_shown(url)}: {failure}", failure.status, failure.pause)
            time.sleep(pause)

    def _deadline(self) -> float:
        return time.monotonic() + 60 * self.policy.total_minutes

    def _too_slow(self, url: str) -> ServiceError:
        minutes = self.policy.total_minutes
        return ServiceError(f"{_shown(url)} took over downloads.total_minutes ({minutes:g})")


def require_success(reply: requests.Response) -> requests.Response:
    """Return a reply, unless it says that the file is absent or the request refused."""
    if 200 <= reply.status_code < 300:
        return reply
    reply.close()
    if reply.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise AbsentError(f"{_shown(reply.url)} is not there")
    raise ServiceError(f"{_shown(reply.url)}: {_refusal(reply)}", reply.status_code)


def verify(url: str, path: Path, size: int, md5: str) -> None:
    """Compare a file with its catalogue's size and checksum, where that gives them."""
    _require_size(url, path.stat().st_size, size)
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False))
    if md5 and digest.hexdigest() != md5.lower():
        raise DamagedError(f"{_shown(url)} does not have the listed checksum")


def _in_background[T](call: Callable[[], T]) -> Future[T]:
    """Start a call that can be given up: a socket's time-out never ends a reply that drips."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _position(reply: requests.Response) -> tuple[int, int]:
    """Return where in its file a reply begins, and the file's size or 0 if that is not said."""
    start, size = "0", reply.headers.get("Content-Length", "")
    if reply.status_code == HTTPStatus.PARTIAL_CONTENT:
        span, _, size = reply.headers.get("Content-Range", "").removeprefix("bytes ").partition("/")
        start = span.partition("-")[0]
    return int(start) if start.isdecimal() else -1, int(size) if size.isdecimal() else 0


def _require_size(url: str, size: int, listed: int) -> None:
    if size > MAX_BYTES:
        raise UnavailableError(f"{_shown(url)} is beyond the limit of {MAX_BYTES:,} bytes")
    if listed and size != listed:
        raise UnavailableError(f"{_shown(url)} has {size:,} bytes where {listed:,} are listed")


def _not_a_page(url: str, start: bytes) -> bytes:
    if start[:256].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise _page_error(url)
    return start


def _page_error(url: str) -> ServiceError:
    return ServiceError(f"{_shown(url)} gave a web page in place of data, as a proxy's login would")


def _refusal(reply: requests.Response) -> str:
    return f"it answered {reply.status_code} {reply.reason}".rstrip()


def _pause_asked(reply: requests.Response) -> float:
    """Read Retry-After, which is seconds or a date."""
    text = reply.headers.get("Retry-After", "").strip()
    with suppress(ValueError):
        return (
            int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time.time()
        )
    return 0.0


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(getattr(error, "strerror", None) or type(error).__name__)


def _shown(url: str) -> str:
    return url.partition("?")[0]  # a query may hold a signature
