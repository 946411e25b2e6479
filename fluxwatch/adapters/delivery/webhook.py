"""Telling a web address of each product, signed as the Standard Webhooks specification has it."""

import base64
import hmac
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

import requests

from fluxwatch.adapters.delivery import Receiver, RefusedError
from fluxwatch.config.delivery import WebhookTarget
from fluxwatch.errors import FluxwatchError, SettingsError
from fluxwatch.products.folders import sha256
from fluxwatch.products.published import facts_if_readable, read_facts, read_item

_ENCODED = "whsec_"
# These answers are about one message, and the next may fare better.
_OF_THE_MESSAGE = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


@contextmanager
def connect(target: WebhookTarget) -> Iterator[Receiver]:
    """Read the signing key: text as it is, or base64 after ``whsec_``."""
    secret = target.secret.read()
    try:
        is_encoded = secret.startswith(_ENCODED)
        key = base64.b64decode(secret.removeprefix(_ENCODED)) if is_encoded else secret.encode()
    except ValueError:
        raise SettingsError(f"its secret starts with {_ENCODED}, but is not base64") from None
    with requests.Session() as session:
        yield _Webhook(session, target, key)


def _has_news(product: Path) -> bool:
    """Say whether a product has alerts other than those of the version before it."""
    facts = read_facts(product)
    earlier = product.with_name(f"v{facts['version'] - 1}")
    told = facts_if_readable(earlier).get("alerts")
    return facts["alerts"] not in ([], told)


@dataclass(frozen=True)
class _Webhook:
    session: requests.Session
    target: WebhookTarget
    key: bytes

    def send(self, name: str, files: Sequence[Path]) -> None:
        item = read_item(files[-1].parent)
        alerts = item["properties"]["fluxwatch:alerts"]
        if self.target.only_alerts and not _has_news(files[-1].parent):
            return
        data = {"name": item["collection"], "product": name, "alerts": alerts, "manifest": item}
        body = json.dumps({"type": "product.published", "data": data}).encode()
        # The id is the same on every try, so that a receiver can drop a repeat.
        identity, stamp = f"msg_{sha256(files[-1])[:32]}", str(int(time.time()))
        signature = hmac.digest(self.key, f"{identity}.{stamp}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "webhook-id": identity,
            "webhook-timestamp": stamp,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            with self.session.post(
                self.target.url,
                body,
                headers=headers,
                timeout=self.target.timeout_seconds,
                allow_redirects=False,
                stream=True,  # the reply's body is never read, so it cannot drip for ever
            ) as reply:
                status = reply.status_code
        except requests.RequestException as error:
            # Its own text quotes the address, whose path may hold a token.
            raise FluxwatchError(f"it cannot be reached ({type(error).__name__})") from None
        if status in _OF_THE_MESSAGE:
            raise RefusedError(f"it refused {name} with status {status}")
        if status not in range(200, 300):
            raise FluxwatchError(f"it answered with status {status}")

    def put_index(self, text: str) -> None:
        """Send nothing: a webhook holds no files."""
