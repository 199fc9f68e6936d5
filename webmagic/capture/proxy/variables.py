"""Naming the proxy and its authority in the environment, for this process's children."""

from __future__ import annotations

import contextlib
import json
import os
import re
import ssl
from collections.abc import Iterator, Mapping
from pathlib import Path

import certifi

from webmagic.net.own_environment import (
    OFFLINE_PROCESS,
    REPLACED,
    own_environment,
    replaced_variables,
)
from webmagic.text.hashes import hash_of

# Each names a whole list of authorities, in place of its program's usual one.
_BUNDLES = (
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GDAL_CURL_CA_BUNDLE"),
    *("AWS_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"),
)
_WGET_BUNDLE = re.compile(rb"^\s*ca[-_]?certificate\s*=\s*(.*\S)", re.IGNORECASE | re.MULTILINE)
_THIS_MACHINE = "localhost,127.0.0.1,::1"


@contextlib.contextmanager
def naming_proxy(
    url: str, certificate: bytes, folder: Path, *, with_loopback: bool, offline: bool
) -> Iterator[None]:
    own = own_environment()
    ours = {
        "http_proxy": url,
        "https_proxy": url,
        "no_proxy": "" if with_loopback else _THIS_MACHINE,
    }
    ours |= {name.upper(): value for name, value in ours.items()}
    if offline:
        ours[OFFLINE_PROCESS] = str(os.getpid())
    ours |= _trusting(certificate, folder, own)
    before = {name: os.environ.get(name) for name in (*ours, REPLACED)}
    os.environ[REPLACED] = json.dumps({name: (ours[name], own.get(name)) for name in ours})
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in (*replaced_variables(), REPLACED):  # what the user has set since stays
            if (value := before.get(name)) is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _trusting(certificate: bytes, folder: Path, own: Mapping[str, str]) -> dict[str, str]:
    """Add our authority to the user's, which are still needed for whatever is not decrypted."""
    usual = own.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().openssl_cafile
    default = (_read(usual) or _read(certifi.where())) + b"\n" + _read(own.get("SSL_CERT_DIR"))
    lists = {name: _read(own.get(name)) or default for name in _BUNDLES}
    if not own.get("REQUESTS_CA_BUNDLE"):  # requests has defaults of its own
        lists["REQUESTS_CA_BUNDLE"] = _read(own.get("CURL_CA_BUNDLE") or certifi.where())
    # wget reads none of those, and only one file of settings.
    settings = _read(own.get("WGETRC") or os.path.expanduser("~/.wgetrc"))
    named = [os.path.expanduser(os.fsdecode(path)) for path in _WGET_BUNDLE.findall(settings)]
    lists["WGETRC"] = b"\n".join([default, *map(_read, named)])
    paths = {name: _written(folder, b"\n".join([one, certificate])) for name, one in lists.items()}
    trust = os.fsencode(f"\nca_certificate = {paths['WGETRC']}\n")
    return paths | {"WGETRC": _written(folder, settings + trust)}


def _read(path: str | None) -> bytes:
    with contextlib.suppress(OSError):
        if path and os.path.isdir(path):
            return b"\n".join(_read(entry.path) for entry in os.scandir(path) if entry.is_file())
        return Path(path).read_bytes() if path else b""
    return b""


def _written(folder: Path, content: bytes) -> str:
    """A worker that was started earlier may still read its file, so none is ever replaced."""
    path = folder / hash_of(content)[-16:]
    if not path.exists():
        folder.mkdir(0o700, exist_ok=True)  # a kernel can outlive a sweep of the temporary folder
        path.write_bytes(content)
    return os.fspath(path)
