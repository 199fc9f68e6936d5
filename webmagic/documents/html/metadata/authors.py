"""Turn a byline into names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from webmagic.text import one_line
from webmagic.works.given_names import is_given_name
from webmagic.works.names import is_organisation, is_title, starts_with_particle, without_titles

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
    r"|\b(?:author|autor|about|articles?|artikel|posts|profile|follow)\b"
    # The labels of a sign-in or comment form.
    r"|^(?:(?:your|enter|full|forgot(?:ten)?|or) )*(?:user ?(?:name|id)?|name|e-?mail"
    r"|log ?in|sign in|password|remember me)"
    r"(?: ?[/,] ?| or | address| name|e-?mail|user ?name|password|phone)*"
    r"\W*(?:required\W*)?$|^(?:benutzername|nom d.utilisateur|(?:nombre de )?usuario|用户名)\W*$",
    re.I,
)
_SUFFIX = re.compile(r"Jr\.?|Sr\.?|II|III|IV|Inc\.?|Ltd\.?|LLC")
_LETTERS = re.compile(r"(?:[A-Z][A-Za-z]?\.?){1,5}")  # a degree that we do not know
_INITIALS = re.compile(r"(?:[^\W\d_a-z]\.[ -]?)+|[A-Z]{1,3}")
_IN_A_BODYS_NAME = re.compile(r" (?:of|for|on) ")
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
    return tuple(dict.fromkeys(_split(text, inverted=False)))


def names_in_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """Read the tags of a scholarly page. Most hold one "Family, Given", and some a whole list."""
    names = [name for tag in tags for name in _split(tag, inverted=True)]
    keys = [" ".join(sorted(re.findall(r"\w+", name.casefold()))) for name in names]
    counts = Counter(keys)
    # Two authors may share a name. If most names come twice, the page gave its tags twice.
    if 2 * sum(number > 1 for number in counts.values()) <= len(counts):
        return tuple(names)
    first = dict(zip(reversed(keys), reversed(names), strict=True))
    return tuple(first[key] for key in counts)


def _split(text: str, *, inverted: bool) -> list[str]:
    text = (clean_name(text) or "") if len(text) <= 120 else one_line(text, 20_000)
    parts = [part for piece in text.split(";") for part in _either_side_of_and(piece.strip())]
    names = (name for part in parts for name in _at_commas(part, inverted or ";" in text))
    return list(filter(None, map(clean_name, names)))


def _either_side_of_and(text: str) -> list[str]:
    parts = _AND.split(text.removeprefix("and "))
    are_names = all(1 < len(part.split()) <= 4 or "," in part for part in parts)
    # "Ministry of Health and Social Care" is one, and "Ada Okoro and the Reef Team" two.
    is_one_body = _IN_A_BODYS_NAME.search(parts[0]) and "," not in parts[0]
    return parts if are_names and not is_one_body else [text]


def _at_commas(text: str, inverted: bool) -> list[str]:
    """Cut a list into people, each with their given names or suffix and without their titles."""
    people: list[str] = []
    pieces = text.split(", ")
    for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
        last = people[-1] if people else ""
        if last and _SUFFIX.fullmatch(piece):
            people[-1] += f", {piece}"
        elif last and _is_title(piece, last, is_title(before) or is_title(after), inverted):
            continue
        elif last and "," not in last and _are_given_names(piece, last, inverted, len(pieces)):
            # "Daily News, Hamburg, Germany" does not end in a person.
            if not (inverted or len(people) == 1 or "," in people[0]):
                return [text]
            people[-1] += f", {piece}"
        elif not (last and (is_title(piece) or _LETTERS.fullmatch(piece))):
            people.append(without_titles(piece))
    are_names = all(
        " " in one and all(len(part.split()) <= 4 for part in one.split(", ")) for one in people
    )
    is_one_body = _IN_A_BODYS_NAME.search(pieces[0]) and is_organisation(pieces[0])
    return people if (are_names and not is_one_body) or len(people) == 1 else [text]


def _is_title(piece: str, before: str, beside_a_title: bool, inverted: bool) -> bool:
    if without_titles(f"{before}, {piece}") == before:
        return True
    if " " not in before or starts_with_particle(before) or not _LETTERS.fullmatch(piece):
        return False
    # In a byline, capitals after a whole name are a degree or an employer.
    return not (inverted or "." in piece) or (is_title(piece) and beside_a_title)


def _are_given_names(piece: str, before: str, inverted: bool, pieces: int) -> bool:
    """Say whether what follows a comma belongs to the family name before it."""
    words, family = piece.split(), before.split()
    if not words or len(family) == 1 or _INITIALS.fullmatch(piece):
        return bool(words)
    if len(family) > 4 or is_organisation(before):
        return False
    if starts_with_particle(before) and not _INITIALS.fullmatch(family[-1]):
        return True
    if len(words) == 1:
        return pieces == 2 or is_given_name(piece) or inverted
    if is_given_name(family[0]) or any(map(_INITIALS.fullmatch, family)):
        return False
    if _INITIALS.fullmatch(words[-1]) or is_given_name(words[-1]):
        return True
    return inverted and pieces == 2


def names_in_byline(text: str) -> tuple[str, ...]:
    """Read running text such as "By Ada Lovelace on 3 May 2020 | 4 min"."""
    text = clean_name(one_line(text, 119)) or ""
    names = split_names(_TAIL.split(text, maxsplit=1)[0])
    names = tuple(name for name in names if not _ROLE.search(name))
    return names if all(len(name.split()) <= 5 and name[-1] not in "?!:…" for name in names) else ()
