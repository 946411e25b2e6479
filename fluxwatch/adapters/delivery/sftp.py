"""Delivery over SFTP, into a hidden folder that is renamed once it is whole."""

import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import paramiko

from fluxwatch.adapters.delivery import Receiver, is_there
from fluxwatch.config.delivery import SftpTarget
from fluxwatch.errors import SettingsError
from fluxwatch.products.folders import hidden
from fluxwatch.products.published import COLLECTION, MANIFEST


@contextmanager
def connect(target: SftpTarget) -> Iterator[Receiver]:
    """Log in, to a server whose key is in ``known_hosts`` and to no other."""
    logging.getLogger("paramiko").addHandler(logging.NullHandler())  # it raises what it logs
    password, seconds = target.password.read() if target.password else None, target.timeout_seconds
    with paramiko.SSHClient() as client:
        client.load_system_host_keys(str(target.known_hosts))
        client.connect(
            target.host,
            target.port,
            target.user,
            password=None if target.key else password,
            pkey=target.key and _private_key(target.key.read(), password),
            allow_agent=False,
            look_for_keys=False,
            timeout=seconds,
            banner_timeout=seconds,
            auth_timeout=seconds,
            channel_timeout=seconds,
        )
        with client.open_sftp() as sftp:
            sftp.get_channel().settimeout(seconds)  # it has none of its own
            yield _Server(sftp, PurePosixPath(target.path))


def _private_key(text: str, passphrase: str | None) -> paramiko.PKey:
    for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
        with suppress(paramiko.SSHException, ValueError):
            return kind.from_private_key(io.StringIO(f"{text}\n"), passphrase)
    raise SettingsError("its key is no Ed25519, ECDSA or RSA private key, or needs its passphrase")


@dataclass(frozen=True)
class _Server:
    sftp: paramiko.SFTPClient
    root: PurePosixPath

    def send(self, name: str, files: Sequence[Path]) -> None:
        final = self.root / name
        if is_there(name, self._get(final / MANIFEST), files[-1]):
            return
        staging = final.with_name(hidden(final.name))
        for folder in (self.root, final.parent, staging):
            try:
                self.sftp.stat(str(folder))
            except FileNotFoundError:
                self.sftp.mkdir(str(folder))
        for path in files:
            self.sftp.put(str(path), str(staging / path.name))
        self.sftp.rename(str(staging), str(final))

    def put_index(self, text: str) -> None:
        new, final = (str(self.root / name) for name in (hidden(COLLECTION), COLLECTION))
        self.sftp.putfo(io.BytesIO(text.encode()), new)
        try:
            self.sftp.posix_rename(new, final)
        except OSError:  # without OpenSSH's extension, a rename cannot replace a file
            with suppress(FileNotFoundError):
                self.sftp.remove(final)
            self.sftp.rename(new, final)

    def _get(self, path: PurePosixPath) -> bytes | None:
        try:
            with self.sftp.open(str(path)) as stream:
                return bytes(stream.read())
        except FileNotFoundError:
            return None
