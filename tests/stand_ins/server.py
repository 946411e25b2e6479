"""A web server on loopback that keeps its requests, and can be told to misbehave."""

import hashlib
import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict  # by lower-case name
    body: bytes
    base: str
    target: str  # the path and query as they were sent


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None  # hang up after so many bytes of the body
    drip: str = ""  # "headers" or "body": send that part without end, a byte at a time


def as_json(value, status=200):
    return Reply(status, json.dumps(value).encode(), {"Content-Type": "application/json"})


def as_file(request, content, tag=None):
    """Answer with all of a file or a range of it, as RFC 9110 has it."""
    if content is None:
        return Reply(404, b"<Error><Code>NoSuchKey</Code></Error>")
    headers = {"ETag": f'"{tag or hashlib.md5(content).hexdigest()}"', "Accept-Ranges": "bytes"}
    wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))
    if not wanted or request.headers.get("if-range", headers["ETag"]) != headers["ETag"]:
        return Reply(200, content, headers)
    first, last = int(wanted[1]), min(int(wanted[2] or len(content)), len(content) - 1)
    if first > last:
        return Reply(416, b"", {"Content-Range": f"bytes */{len(content)}"})
    span = {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
    return Reply(206, content[first : last + 1], headers | span)


@dataclass
class Server:
    answer: object  # from a request to a reply
    url: str = ""
    requests: list = field(default_factory=list)
    faults: list = field(default_factory=list)

    def fail(self, pattern, fault, times=10**9):
        """Answer matching paths with a reply, or with what a function makes of the right one."""
        self.faults.append([pattern, fault, times])

    def asked(self, pattern):
        return [one for one in self.requests if re.search(pattern, one.path)]

    def reply(self, request):
        self.requests.append(request)
        for entry in self.faults:
            pattern, fault, times = entry
            if times > 0 and re.search(pattern, request.path):
                entry[2] -= 1
                return fault(self.answer(request)) if callable(fault) else fault
        return self.answer(request)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts, server = urlsplit(self.path), self.server.stand_in
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        query = dict(parse_qsl(parts.query))
        reply = server.reply(
            Request(self.command, unquote(parts.path), query, headers, body, server.url, self.path)
        )
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
                self.send_header(name, value)
            self.flush_headers() if reply.drip == "headers" else self.end_headers()
            for _ in range(40 if reply.drip else 0):
                self.wfile.write(b"x")
                time.sleep(0.05)
            self.wfile.write(reply.body[: reply.cut_at])

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def listening(answer):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as http:
        http.stand_in = Server(answer, f"http://127.0.0.1:{http.server_port}")
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield http.stand_in
        finally:
            http.shutdown()
