"""Which certificate authorities to trust. Verification is always on."""

from __future__ import annotations

import os
import ssl
import sys
import threading
from functools import lru_cache
from typing import NamedTuple

from webmagic.errors import Code, WebError
from webmagic.net.own_environment import own_values

_FILE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
CA_VARIABLES = (*_FILE_VARIABLES, "SSL_CERT_DIR")
NAME_THE_AUTHORITY = (
    "If your network has its own certificate authority, point SSL_CERT_FILE at its file."
)

# OpenSSL's X509_V_ERR codes for what only its strict mode refuses.
_STRICT_ONLY = range(78, 95)

_building: dict[int, threading.Lock] = {}  # by process, since a fork may copy a held lock


class _Bundle(NamedTuple):
    variable: str
    path: str
    modified: float | None  # so that adding an authority to it needs no restart


class Trust(NamedTuple):
    bundles: tuple[_Bundle, ...]
    strict: bool


def trust_now(strict: bool) -> Trust:
    named = own_values(CA_VARIABLES).items()
    return Trust(
        tuple(_Bundle(name, path, _modified(path)) for name, path in named if path), strict
    )


def context_for(trust: Trust) -> ssl.SSLContext:
    """Build a context once, however many workers want it: it costs hundreds of cache hits."""
    with _building.setdefault(os.getpid(), threading.Lock()):
        return _context(trust)


@lru_cache(maxsize=4)
def _context(trust: Trust) -> ssl.SSLContext:
    if not trust.bundles and sys.platform in ("win32", "darwin"):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context = ssl.create_default_context()
    # OpenSSL has read its own two variables, but passes over a bad file in silence.
    files = {one.path: one.variable for one in trust.bundles if one.variable in _FILE_VARIABLES}
    if context.cert_store_stats()["x509"]:
        files.pop(os.environ.get("SSL_CERT_FILE", ""), None)
    for path, variable in files.items():
        try:
            context.load_verify_locations(**{"capath" if os.path.isdir(path) else "cafile": path})
        except OSError as error:
            problem = "it holds none" if isinstance(error, ssl.SSLError) else error.strerror
            cause = f"cannot load the certificates in {variable} ({problem})"
            raise WebError(Code.UNREACHABLE, cause, "Point it at a PEM file.", cooldown=0) from None
    if not trust.bundles and not context.cert_store_stats()["x509_ca"]:
        import certifi

        context.load_verify_locations(certifi.where())
    if not trust.strict:
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def named_authorities(trust: Trust) -> list[bytes]:
    """Return, in DER, the authorities in use when the environment names a file of them."""
    return context_for(trust).get_ca_certs(binary_form=True) if trust.bundles else []


def unverified(error: ssl.SSLCertVerificationError, whose: str) -> WebError:
    # The rest of a mismatch's message names the host, which may be the proxy.
    reason = error.verify_message.partition(", certificate is not valid for")[0]
    fix = NAME_THE_AUTHORITY
    if error.verify_code in _STRICT_ONLY:
        fix = "If it is your own network's, set proxy.strict_certificates to false."
    cause = f"{whose} certificate cannot be verified ({reason})"
    return WebError(Code.UNREACHABLE, cause, fix, cooldown=0)


def _modified(path: str) -> float | None:
    try:
        return os.path.getmtime(path)
    except OSError:
        return None
