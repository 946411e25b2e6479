"""Every source against every way in which a service fails."""

from dataclasses import replace
from datetime import date

import pytest

from fluxwatch.adapters.sources.web import ServiceError
from fluxwatch.config.sources import Sources
from fluxwatch.core.windows import Window
from fluxwatch.jobs.files import matching
from tests.stand_ins.server import Reply

DAY = Window.of_day(date(2024, 6, 1))
PAGE = b"<!doctype html><title>Sign in</title>"


@pytest.mark.parametrize("name", Sources.model_fields)
@pytest.mark.parametrize(
    "reply",
    [Reply(401), Reply(429), Reply(200, PAGE), Reply(200, PAGE, {"Content-Type": "text/html"})],
    ids=["401", "429", "unlabelled page", "page"],
)
def test_a_failing_service_is_an_error_and_leaves_no_file(connect, services, name, reply):
    source, store = connect(name)
    services.fail("", reply)
    for ask in (source.probe, source.fetch):
        with pytest.raises(ServiceError):
            ask(DAY)
    assert matching([store.folder]) == []


# The monitors' files are fetched again until they settle, which their own tests follow.
@pytest.mark.parametrize("name", sorted({*Sources.model_fields} - {"cnemc", "openaq"}))
def test_a_limit_a_redirect_and_a_cut_body_are_overcome(connect, services, name):
    source, store = connect(name)
    answer, is_cut = services.answer, set()

    def unreliable(request):
        if not request.path.startswith("/moved"):
            return Reply(307, headers={"Location": f"/moved{request.target}"})
        reply = answer(replace(request, path=request.path.removeprefix("/moved")))
        if "ETag" in reply.headers and request.path not in is_cut:
            is_cut.add(request.path)
            return replace(reply, cut_at=len(reply.body) // 2)
        return reply

    services.answer = unreliable
    services.fail("", Reply(429, headers={"Retry-After": "0"}), times=2)
    missing = source.fetch(DAY)
    assert len(missing) == (name == "edgar")  # its stand-in lacks some sectors
    assert is_cut
    assert matching([store.folder])

    assert source.probe(DAY)
    services.requests.clear()
    changes = store.changes
    assert (source.fetch(DAY), store.changes) == (missing, changes)
    assert not [one for one in services.requests if one.path in is_cut]
