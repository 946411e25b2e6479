"""Delivery to S3. An object appears whole, and a product counts once its manifest is there."""

import mimetypes
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config

from fluxwatch.adapters.delivery import Receiver, is_there
from fluxwatch.config.delivery import S3Target
from fluxwatch.products.published import COLLECTION, MANIFEST


@contextmanager
def connect(target: S3Target) -> Iterator[Receiver]:
    """Make a client. It tries each request twice; longer retries are the service's."""
    seconds = target.timeout_seconds
    client = boto3.client(
        "s3",
        endpoint_url=target.endpoint,
        region_name=target.region,
        aws_access_key_id=target.access_key and target.access_key.read(),
        aws_secret_access_key=target.secret_key and target.secret_key.read(),
        config=Config(
            connect_timeout=seconds, read_timeout=seconds, retries={"total_max_attempts": 2}
        ),
    )
    with closing(client):
        yield _Bucket(client, target.bucket, target.prefix.strip("/"))


@dataclass(frozen=True)
class _Bucket:
    client: Any
    bucket: str
    prefix: str

    def send(self, name: str, files: Sequence[Path]) -> None:
        if is_there(name, self._get(f"{name}/{MANIFEST}"), files[-1]):
            return
        for path in files:
            with path.open("rb") as stream:
                self._put(f"{name}/{path.name}", stream)

    def put_index(self, text: str) -> None:
        self._put(COLLECTION, text.encode())

    def _key(self, name: str) -> str:
        return f"{self.prefix}/{name}".lstrip("/")

    def _get(self, name: str) -> bytes | None:
        try:
            reply = self.client.get_object(Bucket=self.bucket, Key=self._key(name))
        except self.client.exceptions.NoSuchKey:
            return None
        return bytes(reply["Body"].read())

    def _put(self, name: str, body: object) -> None:
        # One request a file: a kill leaves no half-finished multipart upload to be paid for.
        self.client.put_object(
            Bucket=self.bucket,
            Key=self._key(name),
            Body=body,
            ContentType=mimetypes.guess_type(name)[0] or "application/octet-stream",
            ChecksumAlgorithm="SHA256",
        )
