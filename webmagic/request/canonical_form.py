"""One spelling of a query or a body, whatever the order of its fields or its boundary."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, unquote_plus

Pairs = list[tuple[str, str]]

BOUNDARY = re.compile(r'boundary="?([^";]+)"?')
_FORM = re.compile(rb"[^&=\s]+=[^\r\n]*")
_SAFE_IN_QUERY = "/:@,;!$'()*"


class CanonicalForm(NamedTuple):
    """Each function is given a field's name and value."""

    keeps: Callable[[str, str], bool]
    spells: Callable[[str, str], str]

    def of_query(self, query: str) -> str:
        pairs = (pair for pair in parse_query(query) if self.keeps(*pair))
        kept = [(name, self.spells(name, value)) for name, value in pairs]
        return written_query(sorted(kept, key=lambda pair: pair[0]))

    def of_body(self, body: bytes, content_type: str) -> str:
        if body.lstrip()[:1] in (b"{", b"["):
            with contextlib.suppress(ValueError, RecursionError):
                # A float would make two long numbers equal.
                tree = json.loads(body, parse_float=lambda text: {"\0number": text})
                return json.dumps(self._tree("", tree), sort_keys=True)
        text = body.decode("latin-1")
        if boundary := BOUNDARY.search(content_type):
            return ascii(list(self._multipart(text.split(f"--{boundary[1]}"))))
        # A form that is not declared as one has no spaces: to its server, "+" may be no space.
        is_undeclared = re.search("octet-stream|^$", content_type) and " " not in text
        if ("urlencoded" in content_type or is_undeclared) and _FORM.fullmatch(body):
            return self.of_query(text)
        return self.spells("", text)

    def _multipart(self, parts: list[str]) -> Iterator[tuple[str, str]]:
        for part in parts:
            head, _, value = part.removesuffix("\r\n").partition("\r\n\r\n")
            field = re.search(r'\bname="([^"]*)"\s*$', head, re.MULTILINE)
            if not field or self.keeps(field[1], value):
                yield head, self.spells(field[1] if field else "", value)

    def _tree(self, name: str, tree: Any) -> Any:
        if isinstance(tree, dict):
            return {
                key: self._tree(key, value)
                for key, value in tree.items()
                if isinstance(value, dict | list)
                or self.keeps(key, "" if value is None else str(value))
            }
        if isinstance(tree, list):
            return [self._tree(name, one) for one in tree]
        return self.spells(name, tree) if isinstance(tree, str) else tree


def parse_query(query: str) -> Pairs:
    """Decode as Latin-1, which keeps every byte whatever the site's own encoding."""
    fields = (field.partition("=") for field in query.split("&") if field)
    return [(_unquoted(name), _unquoted(value)) for name, _, value in fields]


def written_query(pairs: Pairs) -> str:
    return "&".join(f"{_quoted(name)}={_quoted(value)}" for name, value in pairs)


def _unquoted(text: str) -> str:
    return unquote_plus(text if text.isascii() else text.encode().decode("latin-1"), "latin-1")


def _quoted(text: str) -> str:
    return quote(text, _SAFE_IN_QUERY, "latin-1")
