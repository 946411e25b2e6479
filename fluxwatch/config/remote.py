"""Web addresses and secrets. The settings say where each secret lies, and never hold one."""

import os
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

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
        if isinstance(table, cls):  # a default
            return table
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
