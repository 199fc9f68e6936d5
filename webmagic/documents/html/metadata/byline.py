"""Find the headline that a visitor sees, and the names and date printed near it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from webmagic.documents.html.dom.document import SegmentedPage
from webmagic.documents.html.dom.plain_text import title_of
from webmagic.documents.html.metadata.authors import BYLINE, names_in_byline
from webmagic.text import one_line
from webmagic.text.dates import find_date

_WORD = re.compile(r"\w+")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NAMED = re.compile(r"author|byline|username", re.IGNORECASE)
_SITE_NAME = re.compile(r"(?:site|blog)[-_]?(?:title|name)|logo|brand|masthead", re.IGNORECASE)
_DATED = re.compile(r"date|time|publish|posted|meta|byline|created", re.IGNORECASE)
_PUBLISHED = re.compile(
    r"publi[scée]|posted|written|created|asked|started|^date\b|^datum|veröffentlicht|erstellt"
    r"|mitteilung vom|发布|发表|公開",
    re.IGNORECASE,
)
_UPDATED = re.compile(
    r"updated|modified|edited|reviewed|aktualisiert|geändert|mis à jour|actualizado|更新",
    re.IGNORECASE,
)
_OTHER_DATE = re.compile(
    r"©|copyright|join(?:ed| date)|since|registered|retrieved|accessed|effective|deadline|expires"
    r"|until|born|died|received|accepted|\bdue\b|starts|ends|when\b",
    re.IGNORECASE,
)


class Byline:
    """The headline of one page, and the authors and date printed near it."""

    def __init__(self, doc: SegmentedPage, chosen: list[int], declared_title: str) -> None:
        self.doc, self.chosen = doc, chosen
        self.title = ""
        # The first real paragraph: a byline stands between the headline and about here.
        long = (n for n in chosen if len(doc.texts[n]) > 100)
        self.opening = next(long, chosen[0] if chosen else 0)
        self.headline = self._find_headline(declared_title.casefold())

    def _find_headline(self, declared: str) -> int:
        """Take the heading that agrees best with the title in the page's head."""
        declared_words = set(_WORD.findall(declared))
        best, best_score = max(0, self.opening - 4), 0.0
        for index, tag in [each for each in self.doc.headings if each[1] in ("h1", "h2")][:40]:
            if index >= min(self.opening + 30, len(self.doc.texts)):
                break
            text = one_line(self.doc.texts[index][:1000]).strip("¶#\u200b ")
            words = set(_WORD.findall(text.casefold()))
            if not words or len(text) > 300:
                continue
            shared = len(words & declared_words)
            is_h1 = tag == "h1"
            quoted = text.casefold() in declared and 8 * len(text) > len(declared)
            alike = not declared_words or (2 * shared >= len(words) and shared > 1)
            near = -2 <= self.opening - index <= 15
            if quoted or (is_h1 and (alike or near)):
                score = is_h1 + quoted + near + 3 * shared / (len(declared_words) + 1)
                if score > best_score:
                    best, best_score = index, score
                    self.title = text if quoted or alike else ""
        return best

    def as_printed(self, title: str) -> str:
        """A page's head flattens 10⁴ to 104. Return its headline, if that is the same title."""
        if not self.title or title != self.title:
            return title
        return title_of(self.doc, self.headline).strip("¶#\u200b ")

    def is_marked_as_site(self) -> bool:
        return _SITE_NAME.search(self.doc.own_labels[self.headline]) is not None

    def is_followed_by(self, title: str) -> bool:
        """Whether a line of its own says `title`, between the headline and the text."""
        return self._says(title, self.headline + 1, max(self.opening, self.headline + 1) + 3)

    def is_preceded_by(self, title: str) -> bool:
        return self._says(title, 0, self.headline)

    def _says(self, title: str, start: int, end: int) -> bool:
        words = _WORD.findall(title.casefold())
        lines = (text for text in self.doc.texts[start:end] if len(text) < 1000)
        return any(_WORD.findall(text.casefold()) == words for text in lines)

    @cached_property
    def nearby(self) -> dict[int, str]:
        """The short blocks in which a byline could be, likeliest first."""
        texts, headline = self.doc.texts, self.headline
        stop = min(max(self.opening, headline) + 6, headline + 25)
        places = [
            *range(headline, stop),
            *range(headline - 1, headline - 4, -1),
            *range(max(stop, self.opening - 10), self.opening),
        ]
        return {
            n: one_line(texts[n]) for n in places if 0 <= n < len(texts) and len(texts[n]) < 400
        }

    def date(self) -> str | None:
        """Return the date of publication, or failing that the date given for this version."""
        updated = None
        for index, text, stamp in self._dated_lines():
            # A label may stand in a block of its own.
            before = one_line(self.doc.texts[index - 1][:200]) if index else ""
            label = f"{before} {text}" if len(before) < 16 and not _YEAR.search(before) else text
            said, revised = _PUBLISHED.search(label), _UPDATED.search(label)
            if revised:
                if said and said.start() > revised.start():
                    day = find_date(label[said.start() :])
                else:
                    day = find_date(label[: revised.start()])
                updated = updated or find_date(label[revised.start() :]) or find_date(stamp)
            elif _OTHER_DATE.search(label):
                day = find_date(label[said.start() :][:40]) if said else None
            elif stamp or said or self._is_dateline(index, text):
                day = find_date(stamp) or find_date(text)
            else:
                continue
            if day:
                return day
        return updated

    def _dated_lines(self) -> Iterator[tuple[int, str, str]]:
        stamps = dict(reversed(self.doc.times))
        last = self.chosen[-1] if self.chosen else 0
        closing = {
            n: one_line(text[:400]) for n, text in enumerate(self.doc.texts[last : last + 6], last)
        }
        for index, text in (self.nearby | closing).items():
            is_title = index == self.headline and self.title
            if len(text) < 150 and not is_title and (index in stamps or _YEAR.search(text)):
                yield index, text, stamps.get(index, "")

    def _is_dateline(self, index: int, text: str) -> bool:
        if _DATED.search(self.doc.own_labels[index]) or BYLINE.match(text):
            return True
        # With no label, only a line that is little more than the date, and no sentence or entry.
        containers = self.doc.blocks[index][3]
        is_entry = bool(containers) and index >= self.opening
        return index in self.nearby and len(text) < 50 and not text.endswith(".") and not is_entry

    def authors(self) -> tuple[str, ...]:
        doc, near = self.doc, self.nearby
        marked: dict[int, list[str]] = {}
        for index, node in doc.authors[:50]:
            if index in near and len(text := node.text(separator=" ")) < 300:
                marked.setdefault(index, []).append(text)
        for index, text in near.items():
            if index == self.headline and self.title:
                continue
            names: tuple[str, ...] = ()
            if index in marked:
                found = [name for each in marked[index] for name in names_in_byline(each)]
                # A marked wrapper repeats the name inside it, with more around it.
                names = tuple(
                    name
                    for name in dict.fromkeys(found)
                    if not any(other in name and other != name for other in found)
                )
            if not names and (by := BYLINE.match(text + " ")):
                rest = text[by.end() :] or near.get(index + 1, "")
                if len(rest) < 100 and (rest[:1].isupper() or doc.linked[index]):
                    names = names_in_byline(rest)
            if not names and len(text) < 80 and _NAMED.search(doc.own_labels[index]):
                is_bio = re.search("bio|role|title|job|desc|date", doc.own_labels[index])
                names = () if is_bio else names_in_byline(text)
            if names:
                return names
        return ()
