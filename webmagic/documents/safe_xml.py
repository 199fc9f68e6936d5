"""Parse XML from strangers. Nothing is loaded from elsewhere, and entities are refused."""

from __future__ import annotations

import contextlib
from html.entities import html5
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from webmagic.errors import Code, WebError

_NAMED_CHARACTERS = {name[:-1]: text for name, text in html5.items() if name.endswith(";")}


class _RootReached(Exception):
    pass


def unreadable(why: str, code: Code = Code.INVALID_INPUT) -> WebError:
    return WebError(code, f"This file was not read: {why}.", "webmagic.open() gives its bytes.")


def refuse_entities(file: IO[bytes]) -> None:
    """Raise if the XML declares an entity, which can expand without bound or name a local file.

    Only what precedes the root element is read. Bad syntax is left for the real parser to report.
    """

    def declared(*details: str | None) -> None:
        if not details[-1]:  # one with a notation only names a picture, and is never expanded
            raise unreadable("its XML declares entities, which are unsafe to expand")

    def started(*details: object) -> None:
        raise _RootReached

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = declared  # type: ignore[assignment]
    parser.StartElementHandler = started
    with contextlib.suppress(_RootReached, expat.ExpatError, ValueError, LookupError):
        parser.Parse(file.read(4096).lstrip())
        parser.ParseFile(file)


def parse_xml(file: IO[bytes]) -> ElementTree.Element:
    refuse_entities(file)
    file.seek(0)
    parser = ElementTree.XMLParser()
    parser.entity.update(_NAMED_CHARACTERS)  # which the DTD, never loaded, would define
    try:
        return ElementTree.fromstring(file.read().lstrip(), parser)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise unreadable(f"its XML is damaged ({error})") from None


def local_name(name: str) -> str:
    return name.rpartition("}")[2]
