"""Where products are sent. The settings say where each secret lies, and never hold one."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from fluxwatch.config.operation import Name
from fluxwatch.config.section import Location, Section
from fluxwatch.errors import SettingsError

_FORMS = '{file = "PATH"}, {env = "VARIABLE"} or {credential = "NAME"}'


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        raise ValueError("give an http or https address with no user name or password in it")
    return url


Url = Annotated[str, AfterValidator(_web_address)]


class Secret(Section):
    """Where one secret is found."""

    file: Location | None = None
    env: str | None = None
    credential: Name | None = None
    """The name under which systemd's LoadCredential provides it."""

    @model_validator(mode="before")
    @classmethod
    def _names_one_place(cls, table: Any) -> Any:
        if not isinstance(table, dict) or len(table) != 1:
            raise ValueError(f"a secret never stands in the settings; write {_FORMS}")
        return table

    def read(self) -> str:
        """Return the secret, without the line ending that editors add."""
        if self.env is not None:
            # The variable is not named, in case the secret itself was put in its place.
            value, where = os.environ.get(self.env, ""), "The environment variable of a secret"
        else:
            path = self.file or self._credential()
            try:
                value, where = path.read_text(encoding="utf-8-sig"), str(path)
            except (OSError, UnicodeDecodeError) as error:
                cause = error.strerror if isinstance(error, OSError) else "it is not text"
                raise SettingsError(f"{path}: {cause}. Put the secret there.") from None
        if not value.strip():
            raise SettingsError(f"{where} is empty or not set. Put the secret there.")
        return value.strip()

    def _credential(self) -> Path:
        if not (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
            raise SettingsError(
                f"The credential {self.credential} needs systemd. Add it to the unit with "
                "LoadCredential, or name a file instead."
            )
        return Path(folder, str(self.credential))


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
