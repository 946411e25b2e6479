"""Where products are sent."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from fluxwatch.config.remote import Secret, Url
from fluxwatch.config.section import Location, Section


class FolderTarget(Section):
    """A folder, such as a mounted share."""

    kind: Literal["folder"]
    path: Location


class _RemoteTarget(Section):
    timeout_seconds: PositiveFloat = 30.0
    """For how long the other side may stay silent."""


class S3Target(_RemoteTarget):
    """A bucket in Amazon S3, or in a service like it."""

    kind: Literal["s3"]
    bucket: str
    prefix: str = ""
    endpoint: Url | None = None
    region: str = "us-east-1"
    access_key: Secret | None = None
    secret_key: Secret | None = None
    """Without the two keys, boto3 looks for credentials in its usual places."""

    @model_validator(mode="after")
    def _has_both_keys(self) -> Self:
        if (self.access_key is None) != (self.secret_key is None):
            raise ValueError("give both access_key and secret_key, or neither")
        return self


class SftpTarget(_RemoteTarget):
    """A folder on an SFTP server."""

    kind: Literal["sftp"]
    host: str
    port: Annotated[int, Field(ge=1, le=65_535)] = 22
    user: str
    path: str
    known_hosts: Location
    """The server's key must stand in this file, in OpenSSH's format."""
    key: Secret | None = None
    password: Secret | None = None
    """The account's password or, beside a private key, that key's passphrase."""

    @model_validator(mode="after")
    def _can_log_in(self) -> Self:
        if self.key is None and self.password is None:
            raise ValueError("give a key or a password")
        return self


class WebhookTarget(_RemoteTarget):
    """An address that is told of each product and its alerts."""

    kind: Literal["webhook"]
    url: Url
    secret: Secret
    only_alerts: bool = False
    """Send nothing for a product that has no new alert."""


Target = Annotated[
    FolderTarget | S3Target | SftpTarget | WebhookTarget, Field(discriminator="kind")
]
