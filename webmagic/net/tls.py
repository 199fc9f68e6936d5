"""Which certificate authorities to trust. Verification is always on."""

from __future__ import annotations

import os
import ssl
import sys
from functools import lru_cache

from webmagic.errors import Code, WebError

_BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR")

Trust = tuple[tuple[tuple[str, str], ...], bool]


def trust_now(strict: bool) -> Trust:
    named = ((name, os.environ.get(name)) for name in _BUNDLE_VARIABLES)
    return tuple((name, path) for name, path in named if path), strict


@lru_cache(maxsize=4)
def context_for(trust: Trust) -> ssl.SSLContext:
    """Build a context once: it costs as much as a hundred cache hits."""
    bundles, strict = trust
    if not bundles and sys.platform in ("win32", "darwin"):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context = ssl.create_default_context()  # reads SSL_CERT_FILE and SSL_CERT_DIR itself
    for variable, path in bundles:
        try:
            if os.path.isdir(path):
                context.load_verify_locations(capath=path)
            elif variable == "SSL_CERT_FILE":
                os.stat(path)
            elif variable == "REQUESTS_CA_BUNDLE" and ("SSL_CERT_FILE", path) not in bundles:
                context.load_verify_locations(cafile=path)
        except OSError as error:
            cause = f"cannot load the certificates in {variable} ({error.strerror})"
            raise WebError(Code.UNREACHABLE, cause, "Point it at a PEM file.", rest=0) from None
    if not bundles and not context.cert_store_stats()["x509_ca"]:
        import certifi

        context.load_verify_locations(certifi.where())
    if not strict:
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
