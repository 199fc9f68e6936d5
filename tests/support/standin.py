"""The loopback server that stands in for every provider and web site.

Each provider's `base_url` is `<server>/<provider name>`; any other path is a web site.
"""

import contextlib
import json
import re
import socket
import socketserver
import threading
import time
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Received:
    method: str
    target: str
    headers: dict
    body: bytes
    at: float = field(default_factory=time.monotonic)

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Answer:
    """A reply. A dict or list body is sent as JSON, and a string as HTML."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0

    def encode(self):
        if isinstance(self.body, bytes):
            body, kind = self.body, "application/octet-stream"
        elif isinstance(self.body, str):
            body, kind = self.body.encode(), "text/html; charset=utf-8"
        else:
            body, kind = json.dumps(self.body).encode(), "application/json"
        headers = {"content-type": kind, "content-length": len(body)}
        headers |= {name.lower(): value for name, value in self.headers.items()}
        phrase = next((known.phrase for known in HTTPStatus if known == self.status), "Other")
        lines = [f"HTTP/1.1 {self.status} {phrase}"]
        lines += [f"{name}: {value}" for name, value in headers.items() if value is not None]
        return "\r\n".join([*lines, "", ""]).encode() + body


@dataclass
class Raw:
    """Hands the socket to `write`, for replies that break the protocol, then closes it."""

    write: object


def redirect(location, status=302):
    return Answer(status=status, headers={"Location": location})


def with_ranges(content):
    """Serve a file as a static host does, to HEAD and by ranges too."""

    def answer(request):
        body, status, headers = content, 200, {"Accept-Ranges": "bytes"}
        if asked := re.fullmatch(r"bytes=(\d*)-(\d*)", request.headers.get("range", "")):
            first, last = asked.groups()
            start = int(first) if first else max(0, len(content) - int(last))
            body, status = content[start : int(last) + 1 if first and last else None], 206
            headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{len(content)}"
        headers["Content-Length"] = len(body)
        return Answer(b"" if request.method == "HEAD" else body, status, headers)

    return answer


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError, ValueError):
            while received := self.read_request():
                answer = self.server.answer(received)
                if isinstance(answer, Raw):
                    answer.write(self.connection)
                    return
                time.sleep(answer.delay)
                self.connection.sendall(answer.encode())

    def read_request(self):
        if not (line := self.rfile.readline().decode("latin-1")):
            return None
        method, target, _ = line.split(" ")
        headers = {}
        while header := self.rfile.readline().decode("latin-1").strip():
            name, _, value = header.partition(":")
            headers[name.lower()] = value.strip()
        body = self.rfile.read(int(headers.get("content-length", 0)))
        if headers.get("transfer-encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        return Received(method, target, headers, body)


class StandIn(socketserver.ThreadingTCPServer):
    """Answers by the longest matching path prefix, and 404 otherwise."""

    daemon_threads = True
    block_on_close = False
    allow_reuse_address = True
    request_queue_size = 256

    def __init__(self, host="127.0.0.1", port=0, tls=None, poll=0.01):
        super().__init__((host, port), _Connection)
        self.tls = tls
        self._poll = poll  # how soon it notices that it should stop
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://{host}:{self.port}"
        self.requests = []
        self.callers = set()  # the IP address that each connection came from
        self._routes = {}
        self._open = set()
        self._lock = threading.Lock()

    def on(self, prefix, *answers):
        """Serve `answers` in turn, repeating the last, and return the prefix's address.

        Each is an Answer, a Raw, a bare body, or a function from the request to one of those.
        """
        self._routes[prefix] = list(answers)
        return self.url + prefix

    def received(self, prefix=""):
        return [request for request in self.requests if request.path.startswith(prefix)]

    def answer(self, received):
        with self._lock:
            self.requests.append(received)
            matches = [prefix for prefix in list(self._routes) if received.path.startswith(prefix)]
            if not matches:
                return Answer("<title>Not found</title><p>No such page.</p>", 404)
            queue = self._routes[max(matches, key=len)]
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
        if callable(answer):
            answer = answer(received)
        return answer if isinstance(answer, Answer | Raw) else Answer(answer)

    def finish_request(self, request, client_address):
        self.callers.add(client_address[0])
        with contextlib.suppress(OSError):
            if self.tls:
                request = self.tls.wrap_socket(request, server_side=True)
            self._open.add(request)
            try:
                super().finish_request(request, client_address)
            finally:
                self._open.discard(request)
                request.close()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(self._poll,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.shutdown()
        self.server_close()
        for connection in list(self._open):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
