"""Following `[1]`, `[2-4]` and `[^note]` to the entries of a manuscript's own list."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter

from webmagic.citations.manuscripts.marks import quoted_spans
from webmagic.citations.manuscripts.paragraph import (
    CITATION,
    RAISED,
    Citation,
    Citations,
    Paragraph,
)

_HEADING = re.compile(
    r"""\W*(?:\d+\W+)?(?:(?:key[ ]|main[ ])?(?:references?|sources?|citations)(?:[ ]list|[ ]cited)?
      |bibliograph(?:y|ie)|(?:works|literature)[ ]cited|literatur(?:verzeichnis)?|quellen|références
      |referencias|参考(?:文献|资料|来源)|(?:资料|信息)?来源)[^\w\n]*(?:\n|\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_MARKER = r"(?:\[(?P<name>\^[^\]\s]+(?=\]:)|\^?\d{1,3})\]|【(?P<wide>\d{1,3})】)"
_ENTRY = re.compile(rf"{_MARKER}:?|(?P<plain>\d{{1,3}})[.)]\s")
_NEXT_ENTRY = re.compile(
    rf"(?<=\n)(?=\[\^?\d{{1,3}}\]|【\d{{1,3}}】)|(?<={CITATION.pattern} )(?=\[\d{{1,3}}\] \S)"
)
_VERB = re.compile(r" [a-z]{4}")  # "[1] found that", and not "[1] van Dijk"
_IBID = re.compile(r"\W*(?:ibid|id\.|ebd)", re.IGNORECASE)
_CLOSES_A_QUOTATION = re.compile(r"""["”»」][.,;]?$""")
_AUTHOR = re.compile(r"[A-Z][\w'’-]+, [A-Z][\w-]*[.,]|[A-Z]\. ")
_RANGE = r"[1-9]\d{0,2}(?: ?[-–] ?\d{1,3})?"
_REFERENCE = re.compile(
    rf"[\[【{RAISED}](?:(?P<note>\^[^\[\]【\s]+)|(?P<numbers>{_RANGE}(?:[,;，、] ?{_RANGE})*)"
    rf"(?:†[^\[\]【】\n]*|, pp?\. ?[\d–-]+)?)[\]】{RAISED}]"
)


def with_references(paragraphs: Sequence[Paragraph], citations: Citations) -> list[Paragraph]:
    """Tell the entries from the prose, and have each number or note cite what its entry does."""
    paragraphs = list(_with_entries_apart(paragraphs))
    entries = _entries(paragraphs)
    if not any(name.isdigit() for name in entries):  # the last numbered list may have no heading
        listed = (one for one in paragraphs if one.label.isdigit() and CITATION.search(one.text))
        entries |= {one.label: [(0, one.text)] for one in listed}
    has_list = any(name.isdigit() for name in entries)

    def mark(at: int, name: str, shown: str, *, may_be_a_remark: bool = False) -> str:
        # Each section or cell may have a list of its own, which follows it.
        texts = entries.get(name) or entries.get(name.lstrip("^")) or [(0, "")]
        _, text = texts[min(bisect_right(texts, at, key=itemgetter(0)), len(texts) - 1)]
        cited = citations.in_text(text)
        hashes = dict.fromkeys(digest for one in cited for digest in one.hashes)
        urls = dict.fromkeys(url for one in cited for url in one.urls)
        if may_be_a_remark and name in entries and not cited:
            return ""
        return citations.mark(Citation(f"[{name}]", (*hashes,), (*urls,), shown))

    def marks(at: int, found: re.Match[str]) -> str:
        if found["note"]:  # on a quotation, one with no address names a source such as a book
            before = found.string[max(0, found.start() - 2) : found.start()]
            is_on_a_quotation = _CLOSES_A_QUOTATION.search(before)
            return mark(at, found["note"], found[0], may_be_a_remark=not is_on_a_quotation)
        if not has_list:
            return found[0]
        first, *others = _numbers(found["numbers"])
        shown = f"[{found['numbers']}]" if RAISED in found[0] else found[0]
        return mark(at, first, shown) + "".join(mark(at, name, "") for name in others)

    return [
        one._replace(text=_REFERENCE.sub(partial(marks, at), one.text).replace(RAISED, ""))
        for at, one in enumerate(paragraphs)
    ]


def _entries(paragraphs: Sequence[Paragraph]) -> dict[str, list[tuple[int, str]]]:
    """Return the places and the texts of the entries and notes that have each label."""
    entries = defaultdict(list)
    previous = ""
    for at, one in enumerate(paragraphs):
        if one.kind in ("entry", "note") and one.label:
            text = one.text + previous if _IBID.match(one.text) else one.text
            # Its address may stand on a line or a bullet of its own.
            for below in () if CITATION.search(text) else paragraphs[at + 1 : at + 2]:
                if not below.label and (below.kind == "entry" or CITATION.fullmatch(below.text)):
                    text += below.text
            entries[one.label].append((at, text))
            previous = "".join(dict.fromkeys(CITATION.findall(text)))
    return entries


def _numbers(typed: str) -> Iterator[str]:
    for part in re.findall(_RANGE, typed):
        ends = [*map(int, re.findall(r"\d+", part))]
        yield from map(str, range(min(ends), max(ends) + 1))


def _with_entries_apart(paragraphs: Sequence[Paragraph]) -> Iterator[Paragraph]:
    """Prose may stand under "Sources" too, so an entry must also look like one."""
    is_under_heading = has_begun = is_over = False
    for paragraph in paragraphs:
        text, line = paragraph.text, paragraph.line
        if heading := _HEADING.match(text):
            text, line = text[heading.end() :], line + heading[0].count("\n")
        if heading or paragraph.kind == "heading":
            is_under_heading, has_begun, is_over = bool(heading), False, False
        if paragraph.kind in ("quote", "heading"):
            yield paragraph
            continue
        for part in _NEXT_ENTRY.split(text) if _ENTRY.match(text) else [text]:
            one = paragraph._replace(text=part, line=line)
            # Once the prose resumes, a bullet is the writer's own again.
            is_own = is_over and one.kind == "item" and not (one.label or _ENTRY.match(part))
            yield (one := _as_entry(one, is_under_heading and not is_own))
            has_begun |= one.kind == "entry"
            is_over |= has_begun and one.kind == "prose" and part.endswith(".")
            line += part.count("\n")


def _as_entry(paragraph: Paragraph, is_under_heading: bool) -> Paragraph:
    if found := _ENTRY.match(paragraph.text):
        name, rest = found["name"] or found["wide"], paragraph.text[found.end() :]
        if name and name.startswith("^"):
            return paragraph._replace(text=rest, kind="note", label=name)
        is_a_sentence = _VERB.match(rest) and quoted_spans(rest)
        if is_under_heading or (name and CITATION.search(rest) and not is_a_sentence):
            label = name or paragraph.label or found["plain"]
            return paragraph._replace(text=rest, kind="entry", label=label)
    is_entry = is_under_heading and (paragraph.kind == "item" or _AUTHOR.match(paragraph.text))
    return paragraph._replace(kind="entry") if is_entry else paragraph
