"""The last stage: sending one target what its outbox holds. It runs beside the cycle."""

import importlib
from contextlib import suppress

import structlog

from fluxwatch.adapters.delivery import Receiver, RefusedError
from fluxwatch.config import Settings
from fluxwatch.config.delivery import Target
from fluxwatch.config.remote import Secret
from fluxwatch.errors import Fault, FluxwatchError, OperatingError, SettingsError
from fluxwatch.jobs.order import enter
from fluxwatch.products.published import checked_files, collection_text, read_item
from fluxwatch.state.ledger import open_ledger
from fluxwatch.state.ledger.products import Product
from fluxwatch.state.lock import only_one

log = structlog.get_logger()


def deliver(settings: Settings, name: str) -> str:
    """Empty a target's outbox, oldest product first."""
    folder, target = settings.output.state, settings.delivery[name]
    with only_one(folder, f"deliver-{name}"):
        with open_ledger(folder) as ledger:
            ledger.outbox.enrol(name, _place(settings, target))
            for product in ledger.outbox.products(name, "lost"):
                if checked_files(settings.output.products / product.name):  # it was put back
                    ledger.outbox.mark(name, product, "waiting")
            waiting = ledger.outbox.products(name, "waiting")
        if not waiting:
            return ""
        enter("deliver")
        try:
            adapter = importlib.import_module(f"fluxwatch.adapters.delivery.{target.kind}")
            with adapter.connect(target) as receiver:
                _send(settings, name, receiver, waiting)
        except OperatingError:
            raise
        # Each library has errors of its own, and any of them may quote a secret.
        except Exception as error:
            text = f"Delivery to {name} failed: {_cause(error, target)}. Its products stay in "
            advice = f"the outbox; check the target, and [delivery.{name}] in the settings."
            raise OperatingError(Fault.DELIVERY, text + advice) from None
    return ""


def _send(settings: Settings, name: str, receiver: Receiver, waiting: list[Product]) -> None:
    root, state, refusal = settings.output.products, settings.output.state, None
    with open_ledger(state) as ledger:
        newest = {one.day: one.name for one in ledger.outbox.products(name, "delivered")}
        for product in waiting:
            enter("deliver", product.day)
            if not root.is_dir():
                raise FluxwatchError(f"the products folder {root} is not there")
            if (files := checked_files(root / product.name)) is None:
                text = f"{root / product.name} was removed or changed before it could go to {name}."
                log.warning(f"{text} Put it back to have it sent.", fault=Fault.PRODUCT_LOST)
                ledger.outbox.mark(name, product, "lost")
                continue
            try:
                receiver.send(product.name, files)
            except RefusedError as error:
                refusal = refusal or error
                continue
            # The index goes before the entry, so that a kill between them leaves neither behind.
            newest[product.day] = max(product.name, newest.get(product.day, ""), key=_by_version)
            receiver.put_index(collection_text(sorted(newest.values()), read_item(files[0].parent)))
            ledger.outbox.mark(name, product, "delivered")
            log.info(f"Delivered {product.name} to {name}.", delivered=product.name)
    if refusal:
        raise refusal


def _place(settings: Settings, target: Target) -> str:
    """Say where a target's files lie. A webhook has none, and may change its address freely."""
    if target.kind == "folder":
        return settings.relative(target.path)
    return str(target.model_dump(include={"endpoint", "bucket", "prefix", "host", "path"}))


def _by_version(name: str) -> tuple[int, str]:
    return len(name), name


def _cause(error: Exception, target: Target) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f'it needs {error.name}; install it with pip install ".[{target.kind}]"'
    text = str(error).rstrip(".") or type(error).__name__
    for secret in (value for _, value in target if isinstance(value, Secret)):
        with suppress(SettingsError):
            for line in secret.read().splitlines():
                text = text.replace(line, "[secret]") if line else text
    return text
