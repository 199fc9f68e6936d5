"""One hop of HTTP.

httpx builds the request and its transport, httpcore, sends it. No `httpx.Client` is involved,
so there are no lasting cookies, no automatic redirects and no address in a log.
"""

from __future__ import annotations

import contextlib
import logging
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

import httpcore
import httpx

from webmagic.errors import Code, WebError
from webmagic.model import Request
from webmagic.net.backend import Backend
from webmagic.net.content_decoding import ACCEPT_ENCODING
from webmagic.net.own_environment import is_child_of_offline_capture
from webmagic.net.proxies import DEFAULT_PORTS, Proxy
from webmagic.net.request_context import RequestContext
from webmagic.net.response import Response
from webmagic.net.tls import Trust, context_for, trust_now
from webmagic.net.translated_errors import NETWORK_ERRORS, failure_of, proxy_failure
from webmagic.net.user_agent import user_agent

_MAX_IDLE = 96
_IDLE_SECONDS = 20
_DEFAULT_HEADERS = {"User-Agent": user_agent(), "Accept": "*/*", "Accept-Encoding": ACCEPT_ENCODING}


def _not_ours(record: logging.LogRecord) -> bool:
    return not threading.current_thread().name.startswith("webmagic")


# At DEBUG these print a SOCKS password, and reply headers with signed addresses in them.
for _part in ("connection", "http11", "proxy", "socks"):
    logging.getLogger(f"httpcore.{_part}").addFilter(_not_ours)


class _PoolKey(NamedTuple):
    scheme: str
    host: str
    port: int
    proxy: Proxy | None
    allowed: object  # a connection opened under one guard must not serve a stricter one
    trust: Trust


class _ClientConnection:
    """Used by one thread at a time, which spares us httpcore's pool contention."""

    def __init__(self, route: _PoolKey) -> None:
        self.route = route
        self.idle_since = 0.0
        self.sockets = Backend(route.proxy)
        self.pool = httpcore.ConnectionPool(
            ssl_context=context_for(route.trust) if route.scheme == "https" else None,
            proxy=_core_proxy(route.proxy, route.trust) if route.proxy else None,
            keepalive_expiry=_IDLE_SECONDS,
            network_backend=self.sockets,
        )

    def close(self) -> None:
        self.pool.close()
        if self.sockets.stream:  # httpcore leaves it open when a handshake fails
            self.sockets.stream.close()


def _core_proxy(proxy: Proxy, trust: Trust) -> httpcore.Proxy:
    return httpcore.Proxy(
        httpcore.URL(scheme=proxy.scheme, host=proxy.host, port=proxy.port, target="/"),
        auth=proxy.auth and (proxy.auth[0].encode(), proxy.auth[1].encode()),
        ssl_context=context_for(trust) if proxy.scheme == "https" else None,
    )


class Client:
    """Sends requests, and keeps idle connections for the next one."""

    def __init__(self) -> None:
        self._idle: list[_ClientConnection] = []
        self._lock = threading.Lock()
        weakref.finalize(self, _close_all, self._idle)

    def send(
        self, request: Request, request_context: RequestContext
    ) -> AbstractContextManager[Response]:
        return self._exchange(*_build(request), request_context)

    def pass_on(
        self,
        method: str,
        address: str,
        headers: Iterable[tuple[str, str]],
        body: Iterable[bytes],
        request_context: RequestContext,
    ) -> AbstractContextManager[Response]:
        """Send another program's request just as it came, with its body as that arrives."""
        url = _checked_url(address)
        target = "/" + address.partition("://")[2].partition("/")[2]
        lines = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        message = httpcore.Request(
            method, _core_url(url, target.encode("latin-1")), headers=lines, content=body
        )
        return self._exchange(url, message, request_context)

    @contextlib.contextmanager
    def _exchange(
        self, url: httpx.URL, message: httpcore.Request, request_context: RequestContext
    ) -> Iterator[Response]:
        route = _route(url, request_context)
        connection = self._take(route)
        connection.sockets.request_context = request_context
        request_context.connected = False
        try:
            with contextlib.closing(_start(connection, message, request_context)) as raw:
                if connection.sockets.pinned is False:
                    request_context.pinned = False
                response = Response(url, raw, request_context)
                if route.proxy and (
                    complaint := route.proxy.own_complaint(url.scheme, raw.status, response.headers)
                ):
                    raise proxy_failure(route.proxy, complaint, request_context)
                yield response
        except BaseException:
            connection.close()
            raise
        finally:
            del connection.sockets.request_context
            request_context.requests_sent += request_context.connected
        self._keep(connection)

    def _take(self, route: _PoolKey) -> _ClientConnection:
        with self._lock:
            for index in reversed(range(len(self._idle))):
                if self._idle[index].route == route:
                    return self._idle.pop(index)
        return _ClientConnection(route)

    def _keep(self, connection: _ClientConnection) -> None:
        connection.idle_since = now = time.monotonic()
        with self._lock:
            self._idle.append(connection)
            while len(self._idle) > _MAX_IDLE or now - self._idle[0].idle_since > _IDLE_SECONDS:
                self._idle.pop(0).close()


def _close_all(connections: list[_ClientConnection]) -> None:
    for connection in connections:
        connection.close()


def _build(request: Request) -> tuple[httpx.URL, httpcore.Request]:
    given = {name.lower() for name in request.headers}
    headers = {name: value for name, value in _DEFAULT_HEADERS.items() if name.lower() not in given}
    try:
        built = httpx.Request(
            request.method,
            request.url,
            params=request.params or None,
            # Latin-1 gives a cookie back in the bytes that it came in.
            headers=httpx.Headers({**headers, **request.headers}, encoding="latin-1"),
            content=request.content,
            json=request.json,
            data=request.form,
        )
    except (httpx.InvalidURL, ValueError):
        raise WebError(Code.INVALID_URL, "the address is malformed", "Check it.") from None
    url = _checked_url(built.url)
    return url, httpcore.Request(
        built.method, _core_url(url, url.raw_path), headers=built.headers.raw, content=built.content
    )


def _checked_url(address: httpx.URL | str) -> httpx.URL:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        raise WebError(Code.INVALID_URL, "the address is malformed", "Check it.") from None
    if url.scheme not in ("http", "https") or not url.raw_host or url.userinfo:
        cause = "the address is not a plain http(s) URL"
        raise WebError(Code.INVALID_URL, cause, "Only those, without a password, are fetched.")
    if not 0 < (url.port or 80) < 65536:
        raise WebError(Code.INVALID_URL, "the address has an impossible port", "Check it.")
    return url


def _core_url(url: httpx.URL, target: bytes) -> httpcore.URL:
    return httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=target)


def choose_proxy(
    scheme: str, host: str, port: int, request_context: RequestContext
) -> Proxy | None:
    """Return the proxy for a host, once the guard has checked what that proxy will connect to."""
    if is_child_of_offline_capture():
        cause = "Offline, so nothing is sent: the archive of the process that started this one is."
        raise WebError(Code.NOT_RECORDED, cause, "Make the request in that process.", cooldown=0)
    request_context.proxy_failed = True
    proxy = request_context.proxies.choose(scheme, host, port)
    request_context.proxy_failed = False
    if proxy:
        request_context.proxied = True
        request_context.proxy_secrets += proxy.secrets()
        if request_context.guard:
            request_context.pinned = False
            request_context.guard.check_unpinned(host, request_context)
    return proxy


def _route(url: httpx.URL, request_context: RequestContext) -> _PoolKey:
    host = url.raw_host.decode()
    port = url.port or DEFAULT_PORTS[url.scheme]
    proxy = choose_proxy(url.scheme, host, port, request_context)
    allowed = request_context.guard and request_context.guard.networks
    return _PoolKey(
        url.scheme, host, port, proxy, allowed, trust_now(request_context.strict_certificates)
    )


def _start(
    connection: _ClientConnection, message: httpcore.Request, request_context: RequestContext
) -> httpcore.Response:
    opened_before = connection.sockets.connections
    try:
        return connection.pool.handle_request(message)
    except WebError as error:
        proxy = connection.route.proxy
        if proxy and request_context.proxy_failed and error.code == Code.UNREACHABLE:
            raise proxy_failure(
                proxy, f"does not answer as a {proxy.scheme} proxy", request_context
            ) from None
        raise
    except Exception as error:
        # A server may close an idle connection just as we use it. Only a GET is safe to repeat.
        stale = opened_before and opened_before == connection.sockets.connections
        if not (stale and message.method == b"GET" and isinstance(error, NETWORK_ERRORS)):
            route = connection.route
            before_tunnel = route.scheme == "https" and not connection.sockets.greeted_site
            raise failure_of(
                error, route.proxy, request_context, before_tunnel=before_tunnel
            ) from None
    return _start(connection, message, request_context)
