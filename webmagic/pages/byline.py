"""Find the headline that a reader sees, and the names and date printed near it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from webmagic.pages.authors import BYLINE, names_in_byline
from webmagic.pages.dates import find_date
from webmagic.pages.document import Document
from webmagic.text import one_line

_NAMED = re.compile(r"author|byline|autor|username|poster|creator", re.IGNORECASE)
_DATED = re.compile(r"date|time|publish|posted|meta|byline|created", re.IGNORECASE)
_PUBLISHED = re.compile(
    r"publi|posted|written|created|asked|veröffentlicht|erstellt|发布|发表|公開", re.IGNORECASE
)
_OTHER_DATE = re.compile(
    r"©|copyright|joined|since|registered|updated|modified|edited|reviewed|aktualisiert|geändert"
    r"|mis à jour|actualizado|更新|retrieved|accessed|effective|deadline|expires|until",
    re.IGNORECASE,
)
_SCHEDULED = re.compile(r"comment(?!ary)|related|sidebar|widget|recent|footer", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d")


class Byline:
    def __init__(self, doc: Document, chosen: list[int], declared_title: str) -> None:
        self.doc, self.chosen = doc, chosen
        self.title = ""
        # The first real paragraph: a byline stands between the headline and about here.
        self.opening = next(
            (n for n in chosen if len(doc.texts[n]) > 100), chosen[0] if chosen else 0
        )
        self.headline = self._find_headline(declared_title.casefold())

    def _find_headline(self, declared: str) -> int:
        doc = self.doc
        declared_words = set(re.findall(r"\w+", declared))
        best, best_score = max(0, self.opening - 4), 0.0
        for index, (_, _, _, frames) in enumerate(doc.blocks[: self.opening + 30]):
            if not frames or frames[-1][0] not in ("h1", "h2"):
                continue
            text = one_line(doc.texts[index][:1000]).strip("¶#\u200b ")
            words = re.findall(r"\w+", text.casefold())
            if not words or len(text) > 300:
                continue
            shared = sum(word in declared_words for word in words)
            is_h1 = frames[-1][0] == "h1"
            matches = text.casefold() in declared and 4 * len(text) > len(declared) / 2
            near = -2 <= self.opening - index <= 15
            if matches or (is_h1 and (not declared_words or 2 * shared >= len(words) > 1 or near)):
                score = is_h1 + matches + near + shared / (len(declared_words) + 1) * 3
                if score > best_score:
                    best, best_score, self.title = index, score, text
        return best

    def _nearby(self) -> Iterator[int]:
        """Yield the blocks in which a byline would be, likeliest first."""
        count = len(self.doc.texts)
        stop = min(max(self.opening, self.headline) + 3, self.headline + 25, count)
        yield from range(self.headline, stop)
        yield from range(min(self.headline, count) - 1, max(self.headline - 4, -1), -1)
        yield from range(max(stop, self.opening - 10), min(self.opening, count))

    def _labels(self, index: int) -> str:
        """Return the names of the small boxes around a block."""
        doc = self.doc
        boxes = zip(doc.starts, doc.ends, doc.labels, strict=True)
        names = [label for start, end, label in boxes if start <= index < end <= start + 3]
        return " ".join([doc.leads[index], *names])

    def date(self) -> str | None:
        doc = self.doc
        stamps = dict(reversed(doc.times))
        last = self.chosen[-1] if self.chosen else 0
        closing = range(last, min(last + 4, len(doc.texts)))
        for index in (*self._nearby(), *closing):
            text = doc.texts[index]
            if len(text) > 400 or not (index in stamps or _YEAR.search(text)):
                continue
            text = one_line(text)
            if other := _OTHER_DATE.search(text):
                said = _PUBLISHED.search(text, other.end())
                day = find_date(text[said.start() :] if said else text[: other.start()])
            elif index in stamps and len(text) < 150:
                day = find_date(stamps[index]) or find_date(text)
            elif index == self.headline and self.title:
                continue
            elif len(text) < 150 and (
                _PUBLISHED.search(text)
                or (len(text) < 50 and index not in closing)
                or BYLINE.match(text)
                or _DATED.search(self._labels(index))
            ):
                day = find_date(text)
            else:
                continue
            if day:
                return day
        return None

    def authors(self, tree: LexborHTMLParser) -> tuple[str, ...]:
        doc = self.doc
        near = {n: one_line(doc.texts[n]) for n in self._nearby() if len(doc.texts[n]) < 300}
        around = "\n".join(near.values())
        for node in tree.css(
            '[rel~="author"], [itemprop~="author"], [class*="author" i], [class*="username" i],'
            ' [class*="byline" i]'
        )[:40]:
            inner = node.css_first('[itemprop="name"], [class*="name" i], a') or node
            text = one_line(inner.text()[:400])
            if 1 < len(text) < 80 and text in around and (names := names_in_byline(text)):
                return names
        for index, text in near.items():
            if index != self.headline and (by := BYLINE.match(text + " ")):
                rest = text[by.end() :] or near.get(index + 1, "")
                if rest[:1].isupper() and len(rest) < 100 and (names := names_in_byline(rest)):
                    return names
        return ()
