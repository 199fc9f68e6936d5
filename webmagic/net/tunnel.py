"""A bare connection to a site, by the same guard and proxy as a request."""

from __future__ import annotations

import socket
from typing import Any

import httpcore
from socksio import socks5

from webmagic.errors import WebError
from webmagic.net.backend import Backend
from webmagic.net.client import choose_proxy
from webmagic.net.proxies import Proxy, bracketed
from webmagic.net.request_context import RequestContext
from webmagic.net.tls import context_for, trust_now
from webmagic.net.translated_errors import failure_of
from webmagic.text.credentials import basic_credential

_SOCKS_REPLY_BYTES = 512


def open_tunnel(host: str, port: int, request_context: RequestContext) -> socket.socket:
    """Return a socket whose far end is the site. The caller closes it."""
    proxy = choose_proxy("http" if port == 80 else "https", host, port, request_context)
    backend = Backend(proxy)
    backend.request_context = request_context
    try:
        stream = _connect(backend, proxy, host, port)
    except Exception as error:
        if backend.stream:
            backend.stream.close()
        if isinstance(error, WebError):
            raise
        raise failure_of(error, proxy, request_context, before_tunnel=True) from None
    connection: socket.socket = stream.get_extra_info("socket")
    return connection


def _connect(backend: Backend, proxy: Proxy | None, host: str, port: int) -> httpcore.NetworkStream:
    if not proxy:
        return backend.connect_tcp(host, port)
    stream = backend.connect_tcp(proxy.host, proxy.port)
    if proxy.scheme == "https":
        trust = trust_now(backend.request_context.strict_certificates)
        stream = stream.start_tls(context_for(trust), proxy.host)
    ask = _ask_socks_proxy if proxy.scheme == "socks5" else _ask_http_proxy
    ask(stream, proxy, host, port)
    return stream


def _ask_http_proxy(stream: httpcore.NetworkStream, proxy: Proxy, host: str, port: int) -> None:
    target = f"{bracketed(host)}:{port}"
    headers = {"Host": target}
    if proxy.auth:
        headers["Proxy-Authorization"] = basic_credential(":".join(proxy.auth))
    url = httpcore.URL(scheme=proxy.scheme, host=proxy.host, port=proxy.port, target=target)
    request = httpcore.Request("CONNECT", url, headers=list(headers.items()))
    status = httpcore.HTTP11Connection(url.origin, stream).handle_request(request).status
    if not 200 <= status < 300:
        raise httpcore.ProxyError(f"HTTP {status}")


def _ask_socks_proxy(stream: httpcore.NetworkStream, proxy: Proxy, host: str, port: int) -> None:
    connection = socks5.SOCKS5Connection()

    def exchange(message: Any) -> object:
        connection.send(message)
        stream.write(connection.data_to_send())
        return connection.receive_data(stream.read(_SOCKS_REPLY_BYTES))

    methods = socks5.SOCKS5AuthMethod
    method = methods.USERNAME_PASSWORD if proxy.auth else methods.NO_AUTH_REQUIRED
    if exchange(socks5.SOCKS5AuthMethodsRequest([method])) != socks5.SOCKS5AuthReply(method):
        raise httpcore.ProxyError("another kind of sign-in is needed")
    if proxy.auth:
        sign_in = socks5.SOCKS5UsernamePasswordRequest(*(part.encode() for part in proxy.auth))
        if exchange(sign_in) != socks5.SOCKS5UsernamePasswordReply(success=True):
            raise httpcore.ProxyError("wrong user name or password")
    reply = exchange(
        socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, (host, port))
    )
    assert isinstance(reply, socks5.SOCKS5Reply)
    if reply.reply_code != socks5.SOCKS5ReplyCode.SUCCEEDED:
        raise httpcore.ProxyError(reply.reply_code.name.lower().replace("_", " "))
