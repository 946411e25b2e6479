import base64
import hashlib
import hmac
import json
import socket

import boto3
import paramiko
import pystac
import pytest
import requests
from cryptography.hazmat.primitives import serialization as keys
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from structlog.testing import capture_logs

from benchmarks.rig import checksums, eventually, serving, webhook
from fluxwatch.adapters.delivery import s3
from fluxwatch.errors import FluxwatchError, SettingsError
from fluxwatch.jobs.deliver import deliver
from fluxwatch.state.ledger import open_ledger
from tests.jobs.runs import command, day, run, versions
from tests.programs import free_port, running

SECRET = "dummy-secret-5f3a9c"
SHARE = {"kind": "folder", "path": "share"}
NAMES = ["2024-06-01/v1", "2024-06-01/v2", "2024-06-02/v1", "2024-06-03/v1"]


@pytest.fixture
def to(configure, folder):
    """Publish three days, and then make settings with the one target ``there``."""
    (folder / "secret").write_text(f"{SECRET}\r\n")
    run(configure(), 3)
    return lambda **target: configure({"delivery.there": target, "end": day(3)})


def waiting(settings):
    with open_ledger(settings.output.state) as ledger:
        return [one.name for one in ledger.outbox.products("there", "waiting")]


def send_again(settings):
    """Deliver as after a kill that came before anything was entered in the ledger."""
    with open_ledger(settings.output.state) as ledger:
        for product in ledger.outbox.products("there", "delivered"):
            ledger.outbox.mark("there", product, "waiting")
    deliver(settings, "there")


def test_a_folder_gets_every_version_and_a_valid_collection_of_the_newest(to, folder):
    deliver(settings := to(**SHARE), "there")
    assert checksums(folder / "share") == checksums(folder / "products")
    collection = pystac.Collection.from_file(folder / "share/collection.json")
    assert collection.validate_all() == 3
    assert [item.id for item in collection.get_items()] == [
        name.replace("/", "-") for name in NAMES[1:]
    ]
    written = (folder / "share" / NAMES[0] / "totals.csv").stat().st_mtime_ns
    send_again(settings)
    assert (folder / "share" / NAMES[0] / "totals.csv").stat().st_mtime_ns == written
    assert checksums(folder / "share") == checksums(folder / "products")


def test_another_runs_product_is_not_overwritten_and_holds_up_no_other(to, folder):
    (theirs := folder / "share" / NAMES[0]).mkdir(parents=True)
    (theirs / "manifest.json").write_text("{}")
    with pytest.raises(FluxwatchError, match="another run's 2024-06-01/v1"):
        deliver(settings := to(**SHARE), "there")
    assert (waiting(settings), (theirs / "manifest.json").read_text()) == (NAMES[:1], "{}")


def test_a_product_that_was_damaged_or_removed_is_reported_and_not_sent(to, folder):
    (folder / "products" / NAMES[0]).rename(folder / "away")
    (folder / "products" / NAMES[2] / "totals.csv").write_text("edited")
    with capture_logs() as logs:
        deliver(to(**SHARE), "there")
    assert [line.get("fault") for line in logs].count("product_lost") == 2
    assert sorted(folder.glob("share/*/v*")) == [folder / "share" / one for one in NAMES[1::2]]
    (folder / "away").rename(folder / "products" / NAMES[0])
    deliver(to(**SHARE), "there")
    assert (folder / "share" / NAMES[0]).exists()


def test_a_target_that_moves_gets_everything_again(to, folder):
    deliver(to(**SHARE), "there")
    deliver(to(kind="folder", path="new"), "there")
    assert checksums(folder / "new") == checksums(folder / "products")


@pytest.mark.parametrize("encode", [False, True])
def test_a_webhook_gets_signed_messages_whose_ids_survive_a_retry(to, folder, encode):
    if encode:
        (folder / "secret").write_bytes(b"whsec_" + base64.b64encode(SECRET.encode()))
    with webhook() as hook:
        deliver(settings := to(kind="webhook", url=hook.url, secret={"file": "secret"}), "there")
        send_again(settings)
    assert hook.products() == 2 * NAMES
    assert len({headers["webhook-id"] for headers, _ in hook.messages}) == len(NAMES)
    for headers, body in hook.messages:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        digest = hmac.new(SECRET.encode(), signed, hashlib.sha256).digest()
        assert headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"


def test_a_dead_target_holds_up_nothing_and_catches_up_when_it_is_back(configure, folder):
    (folder / "secret_hook").write_text(SECRET)
    with webhook() as hook, socket.create_server(("127.0.0.1", 0)) as mute:
        hook.status, secret = 503, {"credential": "secret_hook"}
        silent = f"http://127.0.0.1:{mute.getsockname()[1]}"
        targets = {
            "share": SHARE,
            "hook": {"kind": "webhook", "url": f"{hook.url}/{SECRET}", "secret": secret},
            "mute": {"kind": "webhook", "url": silent, "secret": secret, "timeout_seconds": 900},
        }
        eager = {"service.retry_seconds": 0.1, "service.wake_minutes": 0.05}
        settings = configure({"delivery": targets, "end": day(3)} | eager)
        with serving(folder, CREDENTIALS_DIRECTORY=str(folder)) as daemon:
            eventually(lambda: len(daemon.logged("delivered")) == 4)
            assert checksums(folder / "share").keys() == checksums(folder / "products").keys()
            eventually(lambda: daemon.metric("fault", fault="delivery"))
            assert daemon.metric("outbox_products", target="hook") == 4
            assert daemon.get("/readyz").ok
            shown = daemon.get("/metrics").text + command("status", "--json", cwd=folder).stdout
            hook.status = 204
            eventually(lambda: daemon.metric("outbox_products", target="hook") == 0)
    assert hook.products() == NAMES
    (line,) = daemon.logged("fault")
    assert "hook failed: it answered with status 503" in line["event"]
    assert SECRET not in shown + json.dumps(daemon.lines)
    for root in (settings.output.products, settings.output.state):
        assert not any(SECRET.encode() in path.read_bytes() for path in root.rglob("*.*"))


def test_run_delivers_and_fails_if_a_target_does(configure, folder):
    url, secret = f"http://127.0.0.1:{free_port()}/{SECRET}", {"file": "config.toml"}
    targets = {"share": SHARE, "hook": {"kind": "webhook", "url": url, "secret": secret}}
    settings = configure({"delivery": targets, "end": day(2)})
    result = command("run", cwd=folder)
    assert (result.returncode, len(versions(settings))) == (1, 2)
    assert checksums(folder / "share") == checksums(folder / "products")
    assert result.stderr.count("cannot be reached") == 1
    assert SECRET not in result.stderr


@pytest.mark.parametrize(
    "target",
    [
        {"url": "http://127.0.0.1", "secret": SECRET},
        {"url": f"http://me:{SECRET}@127.0.0.1", "secret": {"env": "KEY"}},
    ],
)
def test_a_secret_in_the_settings_is_refused_without_being_repeated(configure, target):
    with pytest.raises(SettingsError, match=r"delivery\.there") as error:
        configure({"delivery.there": {"kind": "webhook", **target}})
    assert SECRET not in str(error.value)


def test_a_secret_that_a_library_quotes_is_blanked_out(to, monkeypatch):
    def refuse(*_, aws_secret_access_key, **__):
        raise ValueError(f"bad key {aws_secret_access_key}")

    monkeypatch.setattr(s3.boto3, "client", refuse)
    key = {"file": "secret"}
    with pytest.raises(FluxwatchError, match=r"bad key \[secret\]"):
        deliver(to(kind="s3", bucket="b", access_key=key, secret_key=key), "there")


@pytest.mark.services
def test_products_arrive_whole_in_minio_with_the_manifest_last(to, folder, tmp_path, monkeypatch):
    port, user = free_port(), "dummy-user"
    endpoint, key = f"http://127.0.0.1:{port}", {"access_key": {"env": "S3_USER"}}
    monkeypatch.setenv("S3_USER", user)
    key["secret_key"] = {"file": "secret"}
    settings = to(kind="s3", bucket="methane", prefix="/our run/", endpoint=endpoint, **key)
    with pytest.raises(FluxwatchError, match="Could not connect"):
        deliver(settings, "there")

    options = {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    options |= {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": SECRET}
    words = "server", "--address", f"127.0.0.1:{port}", "--certs-dir", tmp_path / "certs"
    with running(port, "minio", *words, tmp_path / "minio", **options):
        eventually(lambda: requests.get(f"{endpoint}/minio/health/cluster", timeout=9).ok)
        client = boto3.client(
            "s3", endpoint_url=endpoint, aws_access_key_id=user, aws_secret_access_key=SECRET
        )
        client.create_bucket(Bucket="methane")
        deliver(settings, "there")
        send_again(settings)
        listed = client.list_objects_v2(Bucket="methane")["Contents"]
        found = {
            one["Key"].removeprefix("our run/"): hashlib.sha256(
                client.get_object(Bucket="methane", Key=one["Key"])["Body"].read()
            ).hexdigest()
            for one in listed
        }
        client.close()
    assert found == checksums(folder / "products")
    for name in NAMES:
        times = {one["Key"]: one["LastModified"] for one in listed if name in one["Key"]}
        assert times[f"our run/{name}/manifest.json"] == max(times.values())


def new_key(path):
    """Write a private key, and return the public one."""
    key, openssh = Ed25519PrivateKey.generate(), keys.PrivateFormat.OpenSSH
    path.write_bytes(key.private_bytes(keys.Encoding.PEM, openssh, keys.NoEncryption()))
    return key.public_key().public_bytes(keys.Encoding.OpenSSH, keys.PublicFormat.OpenSSH).decode()


@pytest.mark.services
def test_products_arrive_whole_over_sftp_and_only_at_a_known_host(
    to, folder, tmp_path, monkeypatch
):
    port, served, known = free_port(), tmp_path / "served", folder / "known_hosts"
    served.mkdir()
    host_key = new_key(tmp_path / "host")
    (tmp_path / "allowed").write_text(new_key(folder / "id") + "\n")
    settings = to(
        kind="sftp", host="127.0.0.1", port=port, user="fluxwatch", path="/methane",
        known_hosts="known_hosts", key={"file": "id"},
    )  # fmt: skip
    with running(
        port, "rclone", "serve", "sftp", "--addr", f"127.0.0.1:{port}", "--key", tmp_path / "host",
        "--authorized-keys", tmp_path / "allowed", "--config", tmp_path / "rclone.conf", served,
    ):  # fmt: skip
        stranger = f"[127.0.0.1]:{port} {new_key(tmp_path / 'other')}\n"
        for text, cause in ("", "not found in known_hosts"), (stranger, "does not match"):
            known.write_text(text)
            with pytest.raises(FluxwatchError, match=cause):
                deliver(settings, "there")
        assert list(served.iterdir()) == []

        known.write_text(f"[127.0.0.1]:{port} {host_key}\n")
        put = paramiko.SFTPClient.put

        def cut_off(self, source, target):
            if source.endswith("members.nc"):
                raise EOFError
            put(self, source, target)

        with monkeypatch.context() as patch:
            patch.setattr(paramiko.SFTPClient, "put", cut_off)
            with pytest.raises(FluxwatchError, match="stay in the outbox"):
                deliver(settings, "there")
        assert list(served.glob("methane/*/v*")) == []
        deliver(settings, "there")
        send_again(settings)
    assert checksums(served / "methane") == checksums(folder / "products")
