"""Turn a byline into names."""

from __future__ import annotations

import re

from webmagic.text import one_line

_BY = (
    r"(?:(?:written|posted|published|words|story|text|recipe|article|started) )?by"
    r"|von|par|por|author|autor(?:in)?|auteur|作者"
)
BYLINE = re.compile(rf"(?:{_BY})(?: ?[:：] ?| )", re.IGNORECASE)
_TAIL = re.compile(
    r" [|•·–—»/-] | ?[|•·(]| (?:on|am|in|at|for|updated|published|posted|last|reviewed)\b(?! [a-z])"
    r"|,? (?:[A-Z][a-z]{2,8}\.? )?\d{1,4}\b",
)
_AND = re.compile(r" ?; ?|,? (?:and|und|et|&) ")
_NOT_A_NAME = re.compile(
    r"https?:|www\.|^@|\S@\S+\.|^\W*$|^\d+$|[{}<>]|^(?:null|none|undefined|posted|by|from)$"
    r"|\b(?:author|autor|about|articles?|artikel|posts|profile|follow)\b",
    re.I,
)
_SUFFIX = re.compile(r"(?:[A-Z][A-Za-z]?\.?){1,5}|Jr\.?|Sr\.?|Inc\.?|Ltd\.?")
_ROLE = re.compile(
    r"\b(?:editor|writer|reporter|correspondent|expert|contributor|manager|director|founder|ceo)\b",
    re.I,
)


def clean_name(text: str) -> str | None:
    name = one_line(text).strip(",;|- ")
    if by := BYLINE.match(name):
        # "von Neumann" is a name, and "Von Anna Weber" a byline.
        particle = by[0].lower() == "von " and (len(name.split()) < 3 or "," in name)
        name = name if particle else name[by.end() :]
    return None if len(name) > 120 or _NOT_A_NAME.search(name) else name


def split_names(text: str) -> tuple[str, ...]:
    """Split "A B, C D and E F", but not "Curie, Marie" or "Centers for Control and Prevention"."""
    text = (clean_name(text) or "") if len(text) <= 120 else one_line(text, 2000)
    parts = _AND.split(text)
    if ";" not in text and not all(1 < len(part.split()) <= 4 or "," in part for part in parts):
        parts = [text]
    names: list[str] = []
    for part in parts:
        pieces = part.split(", ")
        kept = pieces[:1] + [p for p in pieces[1:] if not (_SUFFIX.fullmatch(p) or _ROLE.search(p))]
        names += kept if all(1 < len(piece.split()) <= 4 for piece in kept) else [part]
    return tuple(dict.fromkeys(filter(None, map(clean_name, names))))


def names_in_byline(text: str) -> tuple[str, ...]:
    """Read running text such as "By Ada Lovelace on 3 May 2020 | 4 min"."""
    text = clean_name(one_line(text, 119)) or ""
    names = split_names(_TAIL.split(text, maxsplit=1)[0])
    names = tuple(name for name in names if not _ROLE.search(name))
    return names if all(len(name.split()) <= 5 and name[-1] not in "?!:…" for name in names) else ()
