"""Open the zip of an Office file, unless it is built to exhaust its reader."""

from __future__ import annotations

import contextlib
import zlib
from collections.abc import Iterator
from typing import BinaryIO
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from webmagic.documents.plain import size_of
from webmagic.documents.safe_xml import parse_xml, refuse_entities, unreadable
from webmagic.errors import Code

MAX_EXPANDED_BYTES = 2_000_000_000
MAX_EXPANSION = 200  # times the zip's size; a sheet of one repeated value reaches about 30
_ALWAYS_ALLOWED_BYTES = 20_000_000


@contextlib.contextmanager
def checked_package(file: BinaryIO) -> Iterator[ZipFile]:
    size = size_of(file)
    try:
        with ZipFile(file) as package:
            parts = package.infolist()
            expanded = sum(part.file_size for part in parts)
            if expanded > min(MAX_EXPANDED_BYTES, max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * size)):
                why = f"it would expand from {size:,} to {expanded:,} bytes"
                raise unreadable(why, Code.TOO_LARGE)
            for part in parts:
                if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) or part.flag_bits & 1:
                    raise unreadable("its zip is encrypted, or compressed in an unusual way")
                if is_xml(part.filename):
                    with package.open(part) as xml:
                        refuse_entities(xml)
            yield package
    except (BadZipFile, zlib.error, EOFError):
        raise unreadable("its zip is damaged or cut short") from None


def xml_part(package: ZipFile, name: str) -> Element:
    """Return an empty element for a part that the file lacks."""
    if name not in package.namelist():
        return Element("absent")
    with package.open(name) as xml:
        return parse_xml(xml)


def is_xml(name: str) -> bool:
    return name.lower().endswith((".xml", ".rels"))
