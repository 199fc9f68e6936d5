"""A record's title, authors and place in print, however a database spells them."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from webmagic.text.dates import find_year
from webmagic.text.folding import without_accents
from webmagic.works.names import PARTICLES
from webmagic.works.work import Work

DESCRIBING = ("title", "author", "year", "venue", "volume", "issue", "pages")

_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\d{1,12}")
_TAG = re.compile(r"</?[a-z][a-z:]*(?: [^<>]*)?>|\\[a-z]+(?=\{)|\\[^a-z\s]|[{}']")
_UNKNOWN = frozenset({"unknown", "anonymous", "anon", "n/a", "na", "none", "[anonymous]"})
_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "μ": "mu"}
_SPELLED = str.maketrans(_GREEK | {"’": "'", "™": ""})
_SMALL_WORDS = frozenset({"the", "an", "and", "of", "in", "on", "for", "to", "de", "la", "fur"})
# Bin and Du are as often Chinese names.
_NOT_NAMES = (_SMALL_WORDS | PARTICLES | {"jr"}) - {"an", "to", "bin", "du"}

# What a database appends: "[Review] [33 refs]", "[Erratum appears in …", "(Structured abstract)".
_APPENDED = re.compile(
    r"(?<=[^\s\[]{2})\s{0,3}(?:\[(?:erratum|retraction|comment|reprint) (?:appears )?in\b.*"
    r"|(?:\[[^\[\]]*\][\s.]*){1,6}$|\((?:structured abstract|provisional abstract|review)\)\W*$)"
)
# A notice repeats the title of the work that it is about.
_NOTICE = re.compile(
    r"^\W*(?:(?:publisher|author)s? )?(?:correction(?= to\b|:)|retraction(?= note| of:|:)|re(?=:))"
    r"|\b(?:errat(?:um|a)|corrigend(?:um|a)|addendum|repl(?:y|ies)|rejoinder|comment(?:ary)? on)\b"
    r"|\(vol \d+, pg?\b|\(\d{4}\) \d+ ?\(|^\W*response to\b|[-:] response\W*$"
    r"|\bexpression of concern\b"
)
_PART = re.compile(r"\b(?:part|pt|study|volume|vol|chapter)\.? (\d+|[ivx]+|one|two|three|[ab])\b")
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "one": "1", "two": "2", "three": "3"}
_SIGN = re.compile(r"(?<=\w)[-+−–](?!\w)|[<>](?= ?=? ?\d)")
_VENUE_ENDING = re.compile(r"\s*[:(\[=].*|\. ?conference\b.*| [-/] .*")
_VENUE_FILLERS = frozenset({"proceedings", "proc", "annual"})
_PAGES = re.compile(
    r"(?:pp?\. ?)?[a-z]{0,4}[ .]?(\d{1,12})[a-z]?(?:\s*[-‐–—]+\s*[a-z]*(\d{1,12}))?"
)
_SUPPLEMENT = re.compile(r"sup|\bs\d")
_ARTICLE_NUMBER = re.compile(r"[a-n]\d{3,}|\d{6,}")
# A spreadsheet turns pages 3-12 into a date.
_MONTH = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
LONGEST_FIELD = 600  # characters compared of any one field


class Description(NamedTuple):
    """A record in a form that can be compared. Anything unknown is empty or 0."""

    title: tuple[str, ...]
    year: int
    volume: int
    first_page: int
    last_page: int
    is_numbered: bool  # `first_page` is an article's number, such as e1754
    issue: str
    family: tuple[str, ...]  # the first author's
    author: str
    venue: tuple[str, ...]
    is_notice: bool
    part: str
    signs: str  # the title's, which its words leave out: "HER2+" or "<7%"


def work_in_cells(cells: Sequence[str]) -> Work:
    """Read a row's `DESCRIBING` cells. A year such as "in press" is 0, and a blank one None."""
    given: dict[str, Any] = {name: x for name, x in zip(DESCRIBING, cells, strict=True) if x}
    if "year" in given:
        given["year"] = find_year(given["year"]) or 0
    return Work(**given)


def describe(record: Work) -> Description:
    title, author = _plain(record.title), _plain(record.author, keep_case=True)
    if "[" in title or "(" in title:
        title = _APPENDED.sub("", title)
    part = _PART.search(title)
    issue, pages = _plain(record.issue), (record.pages or "").strip()
    year, volume = record.year or 0, _number(record.volume or "")
    return Description(
        tuple([_NUMERALS.get(word, word) for word in _words(title)]),
        year,
        0 if volume == year else volume,  # the year stands in where a database knows no volume
        *_page_range(pages.lower()),
        bool(_ARTICLE_NUMBER.fullmatch(pages)),
        "supplement" if _SUPPLEMENT.search(issue) else str(_number(issue) or ""),
        family_name(people(author)[0]),
        author,
        _venue(_plain(record.venue)),
        bool(_NOTICE.search(title)),
        _NUMERALS.get(part[1], part[1]) if part else "",
        "".join(_SIGN.findall(title)).replace("−", "-").replace("–", "-"),
    )


def people(author: str) -> list[str]:
    return author.split(";" if ";" in author else " and ")


def name_words(name: str) -> list[str]:
    """Return the words of a name, without its initials and particles."""
    words = _WORD.findall(name)
    # In "SMITH JA" capitals do not mark the initials, but the family name comes first.
    spelled = [word for word in words if not (word.isupper() and len(word) < 4)] or words[:1]
    folded = [word.casefold() for word in spelled]
    return [word for word in folded if word not in _NOT_NAMES] or folded


def family_name(name: str) -> tuple[str, ...]:
    before, comma, _ = name.partition(",")
    return tuple(name_words(before) if comma else name_words(name)[-1:])


def _plain(cell: str | None, *, keep_case: bool = False) -> str:
    text = html.unescape((cell or "")[:LONGEST_FIELD]).strip()
    if text.lower() in _UNKNOWN:
        return ""
    text = text if keep_case else text.casefold()
    if not text.isascii():
        text = without_accents(text.translate(_SPELLED)).translate(_SPELLED)
        text = unicodedata.normalize("NFD", text)  # lengths count a Korean syllable's letters
    return _TAG.sub("", text)


def _words(text: str) -> list[str]:
    words = _WORD.findall(text.replace("ae", "e").replace("oe", "e"))  # as in "haemolytic"
    return [word for word in words if word not in _SMALL_WORDS]


def _venue(text: str) -> tuple[str, ...]:
    words = _words(_VENUE_ENDING.sub("", text))
    return tuple([word for word in words if word not in _VENUE_FILLERS and not word[0].isdigit()])


def _number(text: str) -> int:
    found = _NUMBER.search(text)
    return int(found[0]) if found else 0


def _page_range(pages: str) -> tuple[int, int]:
    if _MONTH.search(pages) or not (found := _PAGES.match(pages)):
        return 0, 0
    first, last = found[1], found[2] or found[1]
    last = first[: max(0, len(first) - len(last))] + last  # 1223-9 ends at 1229
    return (int(first), int(last)) if int(first) <= int(last) else (0, 0)
