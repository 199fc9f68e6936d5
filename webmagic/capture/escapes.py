"""Noticing connections that pass every hook, through Python's audit events.

An audit hook cannot be removed, so it is added once and does nothing while no archive is open.
"""

from __future__ import annotations

import contextlib
import socket
import sys
import time
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from webmagic.capture.recordable import is_this_machine
from webmagic.net.guard import literal
from webmagic.net.own_environment import own_environment

_EVENTS = frozenset(
    ("socket.connect", "socket.getaddrinfo", "http.client.connect", "http.client.send")
)
_OUR_SENDERS = ("webmagic.net", "webmagic.broker", "webmagic.browser")
_PROXY_VARIABLES = ("https_proxy", "http_proxy", "all_proxy")
_SECONDS_FROM_NAME_TO_CONNECTION = 5


class Contact(NamedTuple):
    host: str
    port: int
    is_http: bool = False
    is_proxy: bool = False
    is_named_already: bool = False  # it follows from a look-up, or a request, that named its host

    @property
    def leaves_this_machine(self) -> bool:
        return self.is_proxy or not is_this_machine(self.host)

    def __str__(self) -> str:
        address = self.host if self.port in (80, 443) else f"{self.host}:{self.port}"
        return f"the proxy at {address}" if self.is_proxy else address


listener: Callable[[Contact], None] | None = None

in_hook = ContextVar("in_hook", default=False)  # a hook has seen the request that is being sent
_hosts_in_hooks: Counter[str] = Counter()  # asyncio looks names up on threads with no context
_named_at: dict[int, float] = {}  # by port
_installed = False
own_proxy: tuple[str, int] | None = None
_hooked_sockets: set[weakref.ref[socket.socket]] = set()  # a WeakSet is not safe among threads


def listen(new: Callable[[Contact], None] | None) -> None:
    global _installed, listener
    listener = new
    if new and not _installed:
        _installed = True
        sys.addaudithook(_on_event)


@contextlib.contextmanager
def seen_by_hook(host: str) -> Iterator[None]:
    token = in_hook.set(True)
    _hosts_in_hooks[host] += 1
    try:
        yield
    finally:
        _hosts_in_hooks[host] -= 1
        in_hook.reset(token)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or (report := listener) is None:
        return
    if _is_to_own_proxy(event, arguments):
        if event == "socket.connect" and in_hook.get():
            _hooked_sockets.add(weakref.ref(arguments[0], _hooked_sockets.discard))
    elif not in_hook.get() and (contact := contact_in(event, arguments)) and not _is_ours():
        report(contact)


def _is_to_own_proxy(event: str, arguments: tuple[Any, ...]) -> bool:
    if event.startswith("http.client"):
        return (arguments[0].host, arguments[0].port) == own_proxy
    return event == "socket.connect" and arguments[1] == own_proxy


def is_from_a_hook(port: int) -> bool:
    """Say whether a connection to our proxy carries a request that a hook has already seen."""
    for reference in _hooked_sockets.copy():
        with contextlib.suppress(OSError):
            if (one := reference()) and one.getsockname()[1] == port:
                return True
    return False


def contact_in(event: str, arguments: tuple[Any, ...]) -> Contact | None:
    """Return whom an audit event shows to be contacted over TCP, if anybody."""
    if event == "socket.connect":
        sock, address = arguments
        # Connecting over UDP sends nothing, and is how Dask finds this machine's address.
        if not isinstance(address, tuple) or sock.type != socket.SOCK_STREAM:
            return None
        host, port = _plain(address[0]), address[1]
        since_named = time.monotonic() - _named_at.get(port, float("-inf"))
        is_named = bool(literal(host)) and since_named < _SECONDS_FROM_NAME_TO_CONNECTION
        return Contact(host, port, False, _is_proxy(host, port), is_named)
    if event == "socket.getaddrinfo":
        host, port = _plain(arguments[0]), arguments[1]
        if not (isinstance(port, int) and port) or arguments[3] == socket.SOCK_DGRAM:
            return None
        if literal(host) or is_this_machine(host) or _hosts_in_hooks[host] > 0:
            return None
        if _is_proxy(host, port):
            return None  # the connection that follows is the contact
        _named_at[port] = time.monotonic()
        return Contact(host, port)
    connection = arguments[0]
    host, port = _plain(connection.host), connection.port
    _named_at[port] = time.monotonic()
    if tunnel := getattr(connection, "_tunnel_host", None):
        return Contact(_plain(tunnel), connection._tunnel_port, True)
    if event == "http.client.send" and isinstance(data := arguments[1], bytes):
        # A proxy is given a plain request's whole address.
        with contextlib.suppress(ValueError, IndexError):
            target = urlsplit(data[:4096].split(b" ", 2)[1].decode("ascii"))
            if target.scheme == "http" and target.hostname and _is_proxy(host, port):
                return Contact(target.hostname, target.port or 80, True)
    is_proxy = _is_proxy(host, port)
    return Contact(host, port, True, is_proxy, is_named_already=is_proxy)


def _plain(host: object) -> str:
    text = host.decode("latin-1") if isinstance(host, bytes) else str(host or "")
    return text.lower().rstrip(".").strip("[]")


def _is_proxy(host: str, port: int) -> bool:
    variables = own_environment()
    for name in _PROXY_VARIABLES:
        if value := variables.get(name) or variables.get(name.upper()):
            with contextlib.suppress(ValueError):
                proxy = urlsplit(value if "://" in value else f"//{value}")
                named = proxy.hostname or ""
                is_same = named == host or (is_this_machine(named) and is_this_machine(host))
                if is_same and (proxy.port or 80) == port:
                    return True
    return False


def _is_ours() -> bool:
    frame: Any = sys._getframe()
    while frame:
        if str(frame.f_globals.get("__name__")).startswith(_OUR_SENDERS):
            return True
        frame = frame.f_back
    return False
