import hashlib
import time
from dataclasses import replace
from email.utils import formatdate

import numpy as np
import pytest

from fluxwatch.adapters.sources import web as module
from fluxwatch.adapters.sources.web import AbsentError, ServiceError, UnavailableError, Web, origin
from fluxwatch.config.sources import DownloadSettings
from tests.stand_ins.server import Reply, as_file, listening

CONTENT = np.random.default_rng(0).bytes(400_000)
POLICY = DownloadSettings(pause_seconds=0)


@pytest.fixture
def server():
    with listening(lambda request: as_file(request, CONTENT)) as running:
        yield running


@pytest.fixture
def download(server, tmp_path):
    def run(policy=POLICY, **checks):
        Web(policy).download(f"{server.url}/file", tmp_path / "file", **checks)
        return (tmp_path / "file").read_bytes()

    return run


@pytest.fixture
def pauses(monkeypatch):
    class Clock:
        monotonic, time, sleep = time.monotonic, time.time, (heard := []).append

    monkeypatch.setattr(module, "time", Clock)
    return Clock.heard


def cut(size):
    return lambda reply: replace(reply, cut_at=size)


def test_a_body_that_is_cut_again_and_again_is_resumed(server, download):
    server.fail("", cut(70_000))
    assert download(md5=hashlib.md5(CONTENT).hexdigest(), size=len(CONTENT)) == CONTENT
    starts = [int(one.headers["range"][6:-1]) for one in server.requests[1:]]
    assert starts == sorted(set(starts))
    assert len(starts) > POLICY.tries


def test_a_later_process_goes_on_from_where_one_gave_up(server, download):
    server.fail("", cut(200_000), times=1)
    server.fail("", Reply(503), times=POLICY.tries)
    with pytest.raises(ServiceError, match="answered 503"):
        download()
    assert download() == CONTENT
    assert server.requests[-1].headers["range"] == "bytes=196608-"


def test_a_file_that_changed_meanwhile_is_not_spliced(server, download):
    older = Reply(200, bytes(len(CONTENT)), {"ETag": '"older"'}, cut_at=200_000)
    server.fail("", older, times=1)
    assert download() == CONTENT


@pytest.mark.parametrize(
    "refusal", [Reply(416), Reply(206, b"other", {"Content-Range": "bytes 7-11/400000"})]
)
def test_a_refusal_to_resume_starts_again(server, download, refusal):
    server.fail("", cut(200_000), times=1)
    server.fail("", refusal, times=1)
    assert download() == CONTENT


def test_pauses_double_and_tries_run_out(server, download, pauses):
    server.fail("", Reply(500))
    with pytest.raises(ServiceError, match="/file: it answered 500"):
        download(DownloadSettings())
    assert (pauses, len(server.requests)) == ([2, 4, 8], 4)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_kept(server, download, pauses, as_date):
    asked = formatdate(time.time() + 90, usegmt=True) if as_date else "90"
    server.fail("", Reply(429, headers={"Retry-After": asked}), times=1)
    assert download() == CONTENT
    assert pauses == [pytest.approx(90, abs=10)]


def test_a_pause_beyond_the_total_time_is_handed_on(server, download, pauses):
    server.fail("", Reply(429, headers={"Retry-After": "7200"}))
    with pytest.raises(ServiceError) as caught:
        download()
    assert (caught.value.pause, pauses, len(server.requests)) == (7200, [], 1)


@pytest.mark.parametrize("part", ["headers", "body"])
def test_a_reply_that_drips_meets_the_total_time(server, download, part):
    server.fail("", lambda reply: replace(reply, drip=part))
    with pytest.raises(ServiceError, match=r"took over downloads.total_minutes"):
        download(DownloadSettings(total_minutes=0.3 / 60))


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (Reply(404), AbsentError, "is not there"),
        (Reply(401), ServiceError, "answered 401"),
        (Reply(200, b"\n<!DOCTYPE html><p>Log in"), ServiceError, "a web page in place of data"),
        (Reply(200, b"Log in", {"Content-Type": "text/html"}), ServiceError, "a web page"),
        (Reply(200, b"", {"Content-Length": 10**10}), UnavailableError, "beyond the limit"),
    ],
)
def test_what_no_retry_mends_is_asked_once(server, download, reply, error, message):
    server.fail("", reply)
    with pytest.raises(error, match=message):
        download()
    assert len(server.requests) == 1


def test_size_and_checksum_are_checked(download):
    with pytest.raises(UnavailableError, match="has 400,000 bytes where 5 are listed"):
        download(size=5)
    with pytest.raises(UnavailableError, match="listed checksum"):
        download(md5="0" * 32)


def test_a_server_that_ignores_ranges_is_not_read(server):
    assert Web(POLICY).part(server.url, 10, 19) == (CONTENT[10:20], len(CONTENT))
    server.fail("", Reply(200, CONTENT))
    with pytest.raises(ServiceError, match="does not serve parts"):
        Web(POLICY).part(server.url, 10, 19)


def test_a_dead_service_is_named_without_the_query():
    with listening(None) as gone:
        pass
    with pytest.raises(ServiceError, match=r"/list: the connection failed \(Connection refused\)$"):
        Web(POLICY).answer(f"{gone.url}/list", signature="secret")


def test_credentials_follow_a_redirect_only_to_their_own_hosts(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    secrets = {"Authorization": "Bearer 1", "PRIVATE-TOKEN": "2"}
    with (
        listening(lambda _: Reply(307, headers={"Location": server.url})) as second,
        listening(lambda _: Reply(302, headers={"Location": second.url})) as first,
    ):
        own = origin(first.url), origin(second.url)
        assert Web(POLICY, lambda: secrets, lambda url: origin(url) in own).answer(first.url).ok
    sent = [
        [one.requests[0].headers.get(name.lower()) for name in secrets]
        for one in (first, second, server)
    ]
    assert sent == [["Bearer 1", "2"], ["Bearer 1", "2"], [None, None]]
