"""systemd's notification protocol: a datagram to the socket that it names. See sd_notify(3)."""

import os
import socket
import time
from contextlib import suppress


class Notifier:
    """Does nothing when the service was not started by systemd."""

    def __init__(self) -> None:
        # Taken from the environment, so that children do not inherit them.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._interval = int(os.environ.pop("WATCHDOG_USEC", 0)) / 1e6 / 4
        self._last_ping, self._status = -self._interval, ""

    def send(self, message: str) -> None:
        """Send a line such as ``READY=1``. A listener that is gone or full is no reason to stop."""
        if self._address:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
                channel.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)

    def alive(self, status: str) -> None:
        """Feed the watchdog when that is due, and pass on a status that has changed."""
        if self._interval and time.monotonic() - self._last_ping >= self._interval:
            self._last_ping = time.monotonic()
            self.send("WATCHDOG=1")
        if status != self._status:
            self._status = status
            # A second line would be read as a command of its own.
            self.send(f"STATUS={' '.join(status.split())[:300]}")
