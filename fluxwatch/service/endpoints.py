"""The HTTP server of ``/metrics``, ``/healthz`` and ``/readyz``."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import CollectorRegistry, MetricsHandler, ProcessCollector

from fluxwatch.config.operation import split_address
from fluxwatch.errors import Fault, OperatingError
from fluxwatch.service.monitor import Monitor


@contextmanager
def listening(address: str, monitor: Monitor) -> Iterator[str]:
    """Serve in the background, and yield the address, whose port may have been given as 0."""
    host, port = split_address(address)
    checks = {"/healthz": monitor.why_not_alive, "/readyz": monitor.why_not_ready}

    class Handler(MetricsHandler):
        registry = CollectorRegistry()
        timeout = 10  # s; an idle client must not hold a thread

        def handle(self) -> None:
            with suppress(ConnectionError):  # a client that leaves early is not worth a line
                super().handle()

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path in checks:
                why = checks[path]()
                self._answer(HTTPStatus.SERVICE_UNAVAILABLE if why else HTTPStatus.OK, why or "ok")
            else:
                self._answer(HTTPStatus.NOT_FOUND, "See /metrics, /healthz or /readyz.")

        def _answer(self, status: HTTPStatus, text: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{text}\n".encode())

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def server_bind(self) -> None:
            # The parent class would look up the host's name, which can stall without DNS.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self.socket.bind(self.server_address)

    Handler.registry.register(monitor)
    ProcessCollector(registry=Handler.registry)
    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise OperatingError(
            Fault.PORT_IN_USE,
            f"Cannot listen on {address}: {error.strerror}. Stop what uses it, or choose another "
            "with --listen or service.listen.",
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, args=[0.2], daemon=True).start()
        try:
            yield f"{address.rpartition(':')[0]}:{server.socket.getsockname()[1]}"
        finally:
            server.shutdown()
