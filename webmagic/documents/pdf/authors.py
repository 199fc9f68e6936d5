"""A PDF's authors: all of them, or none."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from webmagic.documents.html.metadata.authors import split_names
from webmagic.documents.pdf.content.geometry import END_SCRIPT, SUPERSCRIPT, Block
from webmagic.text import one_line
from webmagic.text.folding import fold_to_letters
from webmagic.works.names import PARTICLES, is_organisation, without_titles

# Accounts, and the brands that computers and programs come registered to.
_NOT_AN_AUTHOR = re.compile(
    r"""(?:\w+\ ){0,3}(?:user|customer|owner|admin(?:istra\w+)?|utilisateur|usuario|benutzer)\d*
      | author|unknown|anonymous|default|guest
      | (?:microsoft|adobe|apple|dell|hp|hewlett.packard|lenovo|acer|asus|toshiba|samsung|sony|canon
          |xerox|ricoh|epson|nitro|foxit|aspose|canva)
        (?:\ (?:inc|corp\w*|office|company|systems)\.?)*""",
    re.IGNORECASE | re.VERBOSE,
)
# Longer figures on the line are a year, as in "Annual Report and Financial Statements 2020".
_MARK = rf"(?<!\d)\d\d?(?!\d)|[⁰¹²³⁴-⁹*†‡§¶∗☯✉]+|{SUPERSCRIPT}[^{END_SCRIPT}]*{END_SCRIPT}"
_AFFILIATION_MARK = re.compile(rf"\s*(?:{_MARK})(?:\s*,?\s*(?:{_MARK}))*+")
_NAME_WORD = re.compile(r"[^\W\d_][^\W\d_]*(?:[-'’.][^\W\d_]*)*")
_BETWEEN_NAMES = re.compile(r",\s*(?:and|&)\s|[,;·•|]|\s(?:and|&)\s")
_BEFORE_LAST_NAME = re.compile(r"\s(?:and|&)\s[^,;·•|&]+$")
_GOES_ON = re.compile(r"(?:[,;·•|&]|\band)$")
_FOLLOWS = re.compile(r"[,;·•|&]|and\b|(?:for|on behalf of) the\b")
_PAPER = re.compile(r"\bdoi\b|\babstract\b|\bkey ?words\b|\bcorrespond|\barxiv\b", re.IGNORECASE)


def authors_of(
    properties: dict[str, str], first_page: list[Block], below_title: list[Block]
) -> tuple[str, ...]:
    """Publishers often give the Author property only the first name, so the page must agree."""
    text = "\n".join(line for block in first_page for line in block.all_lines)
    named = _named_in(properties, text)
    first = fold_to_letters(named[0]) if named else None
    for at, block in enumerate(first_page):
        is_led = bool(first and fold_to_letters(" ".join(block.lines)).startswith(first))
        if is_led or block in below_title[:1]:
            printed = _byline(first_page[at:], is_led)
            if len(printed) > len(named):
                return printed
    return named if named and _is_everyone(named, first_page, text) else ()


def _named_in(properties: dict[str, str], page: str) -> tuple[str, ...]:
    author = properties["Author"]
    makers = fold_to_letters(f"{properties['Creator']} {properties['Producer']}")
    is_one_word = " " not in author and "," not in author and author.isascii()
    is_printed = re.search(rf"\b{re.escape(author)}\b", page.replace("\n", " "))
    is_leftover = not is_printed and (is_one_word or fold_to_letters(author) in makers)
    if is_leftover or _NOT_AN_AUTHOR.fullmatch(author) or re.search(r"\bet al\b", author):
        return ()
    return split_names(author)


def _byline(blocks: list[Block], is_led: bool) -> tuple[str, ...]:
    """Accept only a list of names with affiliation marks, whose end is certain.

    `is_led` says that it starts with the Author property. Then it needs no "and".
    """
    lines = [(text, block) for block in blocks[:8] for text in block.lines]
    byline = ""
    for at, (text, block) in enumerate(lines):
        byline += f" {text}"
        following, its_block = lines[at + 1] if at + 1 < len(lines) else ("", None)
        is_marked = not _AFFILIATION_MARK.sub("\0", text).rpartition("\0")[2]
        is_alike = its_block and its_block.size == block.size
        is_within_a_name = its_block is block and not (
            is_marked or _AFFILIATION_MARK.match(following)
        )
        if _GOES_ON.search(text) or _FOLLOWS.match(following) or is_within_a_name:
            continue
        names, plain = _names(byline), _AFFILIATION_MARK.sub("", byline)
        is_closed = _BEFORE_LAST_NAME.search(plain) or (is_led and is_marked)
        is_open = is_alike and _is_name(_pieces(following)[0])
        are_people = names[1:] and not any(map(is_organisation, names))
        return names if plain != byline and is_closed and are_people and not is_open else ()
    return ()


def _is_everyone(named: tuple[str, ...], blocks: list[Block], page: str) -> bool:
    """Does the page show nobody after the last of these names, or set like them?"""
    last = _surname(named[-1])
    surname = re.escape(last)
    plain = _AFFILIATION_MARK.sub("", page)
    after = re.search(rf"\b{surname}\b\s*(?:{_BETWEEN_NAMES.pattern}|and\s)\s*(.+)", plain, re.I)
    is_first_mention = after and not re.search(rf"\b{surname}\b", plain[: after.start()], re.I)
    if after and is_first_mention and any(map(_is_name, _pieces(after[1]))):
        return False
    is_paper = _PAPER.search(page)
    if is_paper and fold_to_letters(last) not in fold_to_letters(page):
        return False  # a template left them there
    people = [(name, (b.font, b.size)) for b in blocks for line in b.lines for name in _names(line)]
    spellings = set(map(fold_to_letters, named))
    own = [style for name, style in people if fold_to_letters(name) in spellings][:1]
    # One name is what publishers leave of a list, so for a paper it needs the clearest proof.
    is_doubtful = is_paper and not named[1:]
    alike = {name for name, style in people if style in own}
    printed = (name for name in alike if is_doubtful or not is_organisation(name))
    return _surnames(printed) <= _surnames(named) if own else not is_doubtful


def _surname(name: str) -> str:
    return name.partition(",")[0].strip().rpartition(" ")[2]


def _surnames(names: Iterable[str]) -> Counter[str]:
    return Counter(fold_to_letters(_surname(name)) for name in names)


def _names(text: str) -> tuple[str, ...]:
    """Return the names in a text that holds nothing else."""
    names = [*filter(None, _pieces(text))]
    return tuple(map(without_titles, names)) if all(map(_is_name, names)) else ()


def _pieces(text: str) -> list[str]:
    """A mark ends a name too, where names stand side by side with no comma."""
    return [*map(one_line, _BETWEEN_NAMES.split(_AFFILIATION_MARK.sub(",", text)))]


def _is_name(text: str) -> bool:
    words = [word for word in text.split() if word not in PARTICLES]
    if "By" in words:  # as in "Edited By"
        return False
    return 1 < len(words) <= 5 and all(w[0].isupper() and _NAME_WORD.fullmatch(w) for w in words)
