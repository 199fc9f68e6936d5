"""Sockets for httpcore that keep the total deadline and connect only to checked addresses."""

from __future__ import annotations

import contextlib
import ssl
import time
from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

import httpcore

from webmagic.errors import Code, WebError
from webmagic.net.guard import Address, resolve
from webmagic.net.proxies import Proxy
from webmagic.net.request_context import POLL_SECONDS, RequestContext

_CONNECT_SECONDS_WITH_OTHERS_LEFT = 3
_SOCKS_GREETING_SECONDS = 5  # an HTTP proxy never answers one, since it waits for a line's end


class Backend(httpcore.NetworkBackend):
    """The backend of one connection. `request_context` is the request that is using it now."""

    request_context: RequestContext

    def __init__(self, proxy: Proxy | None) -> None:
        self._to_proxy = proxy is not None
        self._tls_to_proxy = proxy is not None and proxy.scheme == "https"
        self._to_socks = proxy is not None and proxy.scheme == "socks5"
        self.awaits_socks_greeting = False
        self.connections = 0
        self.greeted_site = False  # a TLS handshake with the site itself has begun
        self.pinned: bool | None = None
        self.stream: httpcore.NetworkStream | None = None

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        request_context = self.request_context
        self.connections += 1
        self.greeted_site = False
        request_context.connected = False
        request_context.proxy_failed = self._to_proxy
        if request_context.guard and not self._to_proxy:
            addresses = request_context.guard.addresses(host, request_context)
        else:
            addresses = resolve(host, request_context)
        failure: Exception = httpcore.ConnectError("its name does not resolve")
        started = time.monotonic()
        for number, address in enumerate(_families_in_turn(addresses), 1):
            timeout = request_context.time_left(started)
            if number < len(addresses):
                timeout = min(timeout / 2, _CONNECT_SECONDS_WITH_OTHERS_LEFT)
            try:
                self.stream = httpcore.SyncBackend().connect_tcp(str(address), port, timeout)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
            else:
                # Until its handshake is done:
                request_context.proxy_failed = self._tls_to_proxy or self._to_socks
                self.awaits_socks_greeting = self._to_socks
                self.pinned = request_context.pinned
                return _Stream(self)
        raise failure


def _families_in_turn(addresses: list[Address]) -> list[Address]:
    # A network with broken IPv6 should not have to wait for every IPv6 address first.
    first = [address for address in addresses if address.version == addresses[0].version]
    other = [address for address in addresses if address not in first]
    return [address for pair in zip_longest(first, other) for address in pair if address]


class _Stream(httpcore.NetworkStream):
    def __init__(self, owner: Backend) -> None:
        assert owner.stream is not None
        self._owner = owner
        self._inner = owner.stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        owner, started = self._owner, time.monotonic()
        while True:
            timeout = min(POLL_SECONDS, owner.request_context.time_left(started))
            with contextlib.suppress(httpcore.ReadTimeout):
                data = self._inner.read(max_bytes, timeout)
                if owner.awaits_socks_greeting:
                    owner.awaits_socks_greeting = owner.request_context.proxy_failed = False
                return data
            if owner.awaits_socks_greeting and time.monotonic() - started > _SOCKS_GREETING_SECONDS:
                raise WebError(Code.UNREACHABLE, "no SOCKS greeting")

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer:
            self._owner.request_context.connected = True
            self._inner.write(buffer, self._owner.request_context.time_left(time.monotonic()))

    def close(self) -> None:
        self._inner.close()

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore.NetworkStream:
        self._owner.request_context.connected = False
        self._owner.greeted_site = not self._owner.request_context.proxy_failed
        timeout = self._owner.request_context.time_left(time.monotonic())
        self._owner.stream = self._inner.start_tls(ssl_context, server_hostname, timeout)
        self._owner.request_context.proxy_failed = False
        return _Stream(self._owner)

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)
