"""Servers that misbehave, each with the code that a direct fetch must give."""

import gzip
import socket
import struct
import sys
import time
from functools import cache

import brotli

from tests.support.standin import Answer, Raw, redirect

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DEADLINE = 1.0
CAP = 2_000_000
SETTINGS = {"providers.direct.timeout_seconds": DEADLINE, "fetch.max_bytes": CAP}

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/csv\r\n"
GZIPPED = gzip.compress(bytes(range(256)) * 400)
UNREACHABLE, UPSTREAM = "WEB_PROVIDER_UNREACHABLE", "WEB_PROVIDER_UPSTREAM"


def sends(data):
    return Raw(lambda connection: connection.sendall(data))


def repeats(start, piece, pause):
    def write(connection):
        connection.sendall(start)
        until = time.monotonic() + 30
        while time.monotonic() < until:
            connection.sendall(piece)
            time.sleep(pause)

    return Raw(write)


def resets(data):
    """Data that overflows the sockets' buffers has been partly read when the reset comes."""

    def write(connection):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        connection.sendall(data)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        socket.close(connection.detach())

    return Raw(write)


@cache
def bomb(layers):
    return gzip.compress(bomb(layers - 1) if layers > 1 else bytes(200_000_000))


def coded(body, coding, status=200, **headers):
    return Answer(body, status, {"Content-Encoding": coding, **headers})


def misbehaviours():
    return {
        "stalls": (Answer(delay=30), UNREACHABLE),
        "drips headers": (repeats(OK, b"X-More: 1\r\n", 0.1), UNREACHABLE),
        "drips the body": (repeats(OK + b"\r\n", b"1,2\n", 0.1), UNREACHABLE),
        "hangs up": (sends(b""), UNREACHABLE),
        "resets at once": (resets(b""), UNREACHABLE),
        "resets in the body": (resets(OK + b"\r\n" + b"1,2\n" * 250_000), UPSTREAM),
        "is not HTTP": (sends(b"SSH-2.0-server\r\n\r\n"), UPSTREAM),
        "promises more than it sends": (sends(OK + b"Content-Length: 99\r\n\r\n1,2\n"), UPSTREAM),
        "sends more than it promised": (sends(OK + b"Content-Length: 2\r\n\r\n1,2\n"), UPSTREAM),
        "gives two lengths": (
            sends(OK + b"Content-Length: 2\r\nContent-Length: 4\r\n\r\n1,2\n"),
            UPSTREAM,
        ),
        "cuts a chunked body": (
            sends(OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\n1,2\n\r\n"),
            UPSTREAM,
        ),
        "cuts gzip short": (sends(OK + b"Content-Encoding: gzip\r\n\r\n" + GZIPPED[:-9]), UPSTREAM),
        "damages gzip": (coded(GZIPPED[:-8] + bytes(8), "gzip"), UPSTREAM),
        "cuts Brotli short": (coded(brotli.compress(GZIPPED)[:-9], "br"), UPSTREAM),
        "damages Brotli": (coded(b"\xff" * 50, "br"), UPSTREAM),
        "cuts zstd short": (coded(zstd.compress(GZIPPED)[:-9], "zstd"), UPSTREAM),
        "damages zstd": (coded(b"\xff" * 50, "zstd"), UPSTREAM),
        "sends compress unasked": (coded(b"\x1f\x9d\x90", "compress"), UPSTREAM),
        "sends a part unasked": (Answer(b"1,2\n", 206), UPSTREAM),
        "loops redirects": (lambda request: redirect(request.path), UPSTREAM),
        "redirects to a private address": (redirect("http://[::1]/"), "WEB_BLOCKED_URL"),
        "redirects with a bomb": (
            coded(bomb(1), "gzip", 302, Location="http://[::1]/"),
            "WEB_BLOCKED_URL",
        ),
        "declares too much": (sends(OK + b"Content-Length: 2000001\r\n\r\n"), "WEB_TOO_LARGE"),
        "never ends": (repeats(OK + b"\r\n", bytes(500_000), 0), "WEB_TOO_LARGE"),
        "expands a thousandfold": (coded(bomb(1), "gzip"), "WEB_TOO_LARGE"),
        "expands by Brotli": (
            coded(brotli.compress(bytes(20 * CAP), quality=1), "br"),
            "WEB_TOO_LARGE",
        ),
        "expands by zstd": (coded(zstd.compress(bytes(20 * CAP)), "zstd"), "WEB_TOO_LARGE"),
        "expands twice": (coded(bomb(2), "gzip, gzip"), "WEB_TOO_LARGE"),
    }
