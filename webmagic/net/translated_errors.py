"""The library's exceptions as our own errors, which never quote an address or a secret."""

from __future__ import annotations

import ssl

import httpcore

from webmagic.errors import Code, WebError
from webmagic.net.proxies import Proxy
from webmagic.net.request_context import ConnectionReset, RequestContext
from webmagic.net.tls import unverified

NETWORK_ERRORS = (
    httpcore.NetworkError,
    httpcore.TimeoutException,
    httpcore.ProtocolError,
    httpcore.ProxyError,
)


def failure_of(
    error: Exception, proxy: Proxy | None, request_context: RequestContext, *, before_tunnel: bool
) -> WebError:
    reason = error.args[0] if error.args else None
    while isinstance(reason, httpcore.ConnectError) and reason.args:
        reason = reason.args[0]
    if isinstance(reason, ssl.SSLCertVerificationError):
        return unverified(reason, "the proxy's" if request_context.proxy_failed else "its")
    if isinstance(error, httpcore.TimeoutException):
        said = "timed out"
    else:
        said = getattr(reason, "strerror", None) or str(reason)
    if proxy and isinstance(error, httpcore.ProxyError):
        return proxy_failure(proxy, f"refused the request ({said.rstrip('.')})", request_context)
    if proxy and request_context.proxy_failed:
        return proxy_failure(proxy, f"cannot be reached ({said})", request_context)
    if proxy and (before_tunnel or not isinstance(error, NETWORK_ERRORS)):
        return proxy_failure(proxy, f"does not speak {proxy.scheme}", request_context)
    if isinstance(error, httpcore.ProtocolError) and "disconnected" not in said:
        # The library's message quotes the bytes, which may echo a secret.
        return WebError(Code.UPSTREAM, "the reply is not valid HTTP")
    in_handshake = isinstance(reason, ConnectionResetError | ssl.SSLEOFError)
    broke = request_context.connected or in_handshake
    kind = ConnectionReset if broke and said != "timed out" else WebError
    doing = "the connection broke" if broke else "cannot connect"
    fix = "Check the address and your connection."
    return kind(Code.UNREACHABLE, f"{doing} ({said.rstrip('.')})", fix)


def proxy_failure(proxy: Proxy, problem: str, request_context: RequestContext) -> WebError:
    request_context.proxy_failed = True
    return WebError(
        Code.UNREACHABLE,
        f"the proxy from {proxy.origin} {problem}",
        "Check its address and password, or change the proxy mode in %web_settings.",
    )
