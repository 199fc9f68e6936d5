"""Recognising an evidence page, and taking out the zip that it holds as a download link."""

from __future__ import annotations

import base64
import binascii
import io
import os
import re

from webmagic.storage.damage import corrupt

GENERATOR = '<meta name="generator" content="webmagic evidence page">'
ZIP_ADDRESS = "data:application/zip;base64,"
MAX_PAGE_BYTES = 200_000_000  # a browser holds the page in memory several times over

_START = re.compile(rb"(?is)\W*<!doctype html>.*" + re.escape(GENERATOR.encode()))
_ZIP = re.compile(rf'href="{ZIP_ADDRESS}([^"]*)"'.encode())


def is_evidence_page(path: str | os.PathLike[str]) -> bool:
    """Go by its content, since a downloaded one is stored under its hash."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return bool(_START.match(file.read(1024)))


def zip_in(path: str, label: str) -> io.BytesIO:
    if os.path.getsize(path) > MAX_PAGE_BYTES:
        raise corrupt(label, f"is over the limit of {MAX_PAGE_BYTES:,} bytes")
    with open(path, "rb") as file:
        found = _ZIP.findall(file.read())
    if len(found) != 1:
        raise corrupt(label, "holds several zips" if found else "is cut short, or has lost its zip")
    try:
        return io.BytesIO(base64.b64decode(found[0], validate=True))
    except binascii.Error:
        raise corrupt(label, "holds a zip that has been altered") from None
