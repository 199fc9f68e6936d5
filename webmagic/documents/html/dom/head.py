"""Collect what a page declares about itself: its title, meta tags and JSON-LD."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from orjson import loads
from selectolax.lexbor import LexborHTMLParser

from webmagic.text import one_line

_DECLARATIONS = 'meta, title, base, script[type="application/ld+json"]'
_MAX_ITEMS = 200
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*\b")


class Head:
    """What one page declares about itself in its title, meta tags and JSON-LD."""

    def __init__(self, tree: LexborHTMLParser, *, only_language: bool = False) -> None:
        root = tree.root.attributes if tree.root else {}
        language = root.get("lang") or root.get("xml:lang")
        self.title = ""
        self.base = ""
        self.meta: dict[str, list[str]] = {}  # by lower-case name, with ":" written as "."
        self.items: list[dict[str, Any]] = []  # JSON-LD
        for node in () if only_language and language else tree.css(_DECLARATIONS):
            tag = node.tag
            if tag == "meta":
                get = node.attributes.get
                if content := get("content"):
                    for name in (get("name"), get("property"), get("itemprop"), get("http-equiv")):
                        if name:
                            self.meta.setdefault(name.lower().replace(":", "."), []).append(content)
            elif tag == "script":
                with suppress(ValueError, RecursionError):
                    self.items += _items(loads(node.text().replace("\n", " ").strip().rstrip(";")))
            elif tag == "base":
                self.base = self.base or node.attributes.get("href") or ""
            elif not self.title and getattr(node.parent, "tag", "") not in ("svg", "symbol", "g"):
                self.title = one_line(node.text(), 1000)
        del self.items[_MAX_ITEMS:]

        language = language or self.first(
            "citation_language", "dc.language", "content-language", "og.locale"
        )
        found = _LANGUAGE.match(language.strip()[:35])
        self.language = found[0].replace("_", "-") if found else None

    def first(self, *names: str) -> str:
        """Return the content of the first of these meta tags that has any."""
        for name in names:
            for content in self.meta.get(name, ()):
                if text := one_line(content, 1000):
                    return text
        return ""

    def declares_a_paywall(self) -> bool:
        """Read the marks that publishers set for search engines: schema.org's and Open Graph's."""
        free = [item.get("isAccessibleForFree") for item in self.items]
        free += self.meta.get("isaccessibleforfree", ())
        locked = self.first("article.content_tier").lower() == "locked"
        return locked or any(str(value).lower().endswith("false") for value in free)

    def kinds(self) -> str:
        """Return what sort of page this says it is, such as "article NewsArticle"."""
        kinds = [*self.meta.get("og.type", ()), *(str(item.get("@type")) for item in self.items)]
        return one_line(" ".join(dict.fromkeys(kinds)), 120)


def _items(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for entry in value:
            yield from _items(entry)
    elif isinstance(value, dict):
        yield value
        yield from _items(value.get("@graph"))
        yield from _items(value.get("mainEntity"))
