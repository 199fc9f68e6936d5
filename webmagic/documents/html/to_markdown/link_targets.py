"""Make a link's URL absolute and safe to put in Markdown."""

from __future__ import annotations

import re
from urllib.parse import quote

from webmagic.text.urls import is_web_url, mask, resolve

_ORIGIN = re.compile(r"https?://[^/?#]+", re.IGNORECASE)
_SCHEME = re.compile(r"[^/?#]*:")
_PLAIN_PATH = re.compile(r"(?:[\w-]+/)*[\w-][\w.-]*(?:#[\w.-]+)?")
_AWKWARD = re.compile(r"""[\x00-\x20\s<>"\\|`()]|&(?=#?\w+;)""")
_ORDINARY = re.compile(r"[A-Za-z0-9/:.?=%#_+-]*")  # much quicker to match than _AWKWARD is to miss
_PAIRED = re.compile(r"[^()]*(?:\([^()]*\)[^()]*)*")
_MAX_BASE = 2_000  # every relative link repeats it


class Links:
    """Resolves the links of one page against its URL or its <base>."""

    def __init__(self, url: str, declared_base: str) -> None:
        base = mask(url)
        if declared_base and is_web_url(declared := _join(base, declared_base.strip())):
            base = declared
        self.base = base if len(base) <= _MAX_BASE else ""
        origin = _ORIGIN.match(self.base)
        self.origin = origin[0] if origin else ""
        path = re.split("[?#]", self.base)[0][len(self.origin) :]
        self.folder = self.origin and f"{self.origin}{path.rpartition('/')[0]}/"

    def target(self, href: str) -> str:
        """Return "" for a link that leads nowhere, or to a script."""
        href = href.strip()
        if not href.isprintable():
            href = re.sub("[\t\r\n]", "", href)
        # The commonest forms keep the page's spelling, and are spared the time of resolving.
        if href.startswith(("https://", "http://", "mailto:", "ftp://")):
            pass
        elif href in ("", "#") or (_SCHEME.match(href) and not is_web_url(href)):
            return ""
        elif href[0] == "/" and href[1:2] != "/" and "/." not in href and "\\" not in href:
            href = self.origin + href
        elif _PLAIN_PATH.fullmatch(href) and self.folder:
            href = self.folder + href
        elif href[0] == "#":
            href = self.base.partition("#")[0] + href
        elif "://" in self.base:
            href = _join(self.base, href)
        if not _ORDINARY.fullmatch(href):
            safe = "()" if _PAIRED.fullmatch(href) else ""
            href = _AWKWARD.sub(lambda m: "&amp;" if m[0] == "&" else quote(m[0], safe), href)
        return href


def _join(base: str, href: str) -> str:
    try:
        return resolve(base, href)
    except ValueError:  # such as "//[", which no browser could follow either
        return ""
