"""Following `[1]`, `[2-4]` and `[^note]` to the entries of a manuscript's own list."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from webmagic.citations.manuscripts.paragraph import CITATION, Citation, Citations, Paragraph

_HEADING = re.compile(
    r"""\W*(?:\d+\W+)?(?:(?:key[ ]|main[ ])?(?:references?|sources?|citations)(?:[ ]list|[ ]cited)?
      |bibliograph(?:y|ie)|(?:works|literature)[ ]cited|literatur(?:verzeichnis)?|quellen|références
      |referencias|参考(?:文献|资料|来源)|(?:资料|信息)?来源)[^\w\n]*(?:\n|\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
_MARKER = r"(?:\[(?P<name>\^[^\]\s]+(?=\]:)|\^?\d{1,3})\]|【(?P<wide>\d{1,3})】)"
_ENTRY = re.compile(rf"{_MARKER}:?|(?P<plain>\d{{1,3}})[.)]\s")
_NEXT_ENTRY = re.compile(r"\n(?=\[\^?\d{1,3}\]|【\d{1,3}】)")
_AUTHOR = re.compile(r"[A-Z][\w'’-]+, [A-Z][\w-]*[.,]|[A-Z]\. ")
_RANGE = r"[1-9]\d{0,2}(?: ?[-–] ?\d{1,3})?"
_REFERENCE = re.compile(
    rf"[\[【](?:(?P<note>\^[^\]\s]+)|(?P<numbers>{_RANGE}(?:[,;，、] ?{_RANGE})*)"
    r"(?:†[^\]】\n]*|, pp?\. ?[\d–-]+)?)[\]】]"
)


def with_references(paragraphs: Sequence[Paragraph], citations: Citations) -> list[Paragraph]:
    """Tell the entries from the prose, and have each number or note cite what its entry does."""
    paragraphs = list(_with_entries_apart(paragraphs))
    entries: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for at, one in enumerate(paragraphs):
        if one.kind in ("entry", "note") and one.label:
            entries[one.label][at] = one.text
    if not any(name.isdigit() for name in entries):  # the last numbered list may have no heading
        listed = (one for one in paragraphs if one.label.isdigit() and CITATION.search(one.text))
        entries |= {one.label: {0: one.text} for one in listed}
    has_list = any(name.isdigit() for name in entries)

    def mark(at: int, name: str, shown: str) -> str:
        # Each section or cell may have a list of its own, which follows it.
        texts = entries.get(name) or entries.get(name.lstrip("^")) or {0: ""}
        text = texts[min((place for place in texts if place > at), default=max(texts))]
        cited = citations.in_text(text)
        hashes = dict.fromkeys(digest for one in cited for digest in one.hashes)
        urls = dict.fromkeys(url for one in cited for url in one.urls)
        if not cited and name in entries and name.startswith("^"):
            return ""  # a remark, and no source
        return citations.mark(Citation(f"[{name}]", (*hashes,), (*urls,), shown))

    def marks(at: int, found: re.Match[str]) -> str:
        if not (found["note"] or has_list):
            return found[0]
        first, *others = [found["note"]] if found["note"] else _numbers(found["numbers"])
        return mark(at, first, found[0]) + "".join(mark(at, name, "") for name in others)

    return [
        one._replace(text=_REFERENCE.sub(partial(marks, at), one.text))
        for at, one in enumerate(paragraphs)
    ]


def _numbers(typed: str) -> Iterator[str]:
    for part in re.findall(_RANGE, typed):
        ends = [*map(int, re.findall(r"\d+", part))]
        yield from map(str, range(min(ends), max(ends) + 1))


def _with_entries_apart(paragraphs: Sequence[Paragraph]) -> Iterator[Paragraph]:
    """Prose may stand under "Sources" too, so an entry must also look like one."""
    is_under_heading = False
    for paragraph in paragraphs:
        text, line = paragraph.text, paragraph.line
        if heading := _HEADING.match(text):
            text, line = text[heading.end() :], line + heading[0].count("\n")
        if heading or paragraph.kind == "heading":
            is_under_heading = bool(heading)
        if paragraph.kind in ("quote", "heading"):
            yield paragraph
            continue
        for part in _NEXT_ENTRY.split(text) if _ENTRY.match(text) else [text]:
            yield _as_entry(paragraph._replace(text=part, line=line), is_under_heading)
            line += part.count("\n") + 1


def _as_entry(paragraph: Paragraph, is_under_heading: bool) -> Paragraph:
    if found := _ENTRY.match(paragraph.text):
        name, rest = found["name"] or found["wide"], paragraph.text[found.end() :]
        if name and name.startswith("^"):
            return paragraph._replace(text=rest, kind="note", label=name)
        if is_under_heading or (name and CITATION.search(rest)):
            label = name or paragraph.label or found["plain"]
            return paragraph._replace(text=rest, kind="entry", label=label)
    is_entry = is_under_heading and (paragraph.kind == "item" or _AUTHOR.match(paragraph.text))
    return paragraph._replace(kind="entry") if is_entry else paragraph
