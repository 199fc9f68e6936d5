"""A page's Markdown as a reader sees it, with the way back to the stored offsets."""

from __future__ import annotations

import re
from collections.abc import Iterator

from webmagic.text.offsets import Edit, OffsetMappedText

_LABEL = r"\[(?P<label>(?:\\.|[^\[\]\\]|\[[^\[\]]*+\])*+)\]"
_ADDRESS = r"(?P<address>(?:<[^<>\n]*+>|[^()\s]|\([^()\s]*+\))*+)"
_TARGET = rf"""\([ ]*+{_ADDRESS}(?:[ ]++(?:"[^"\n]*+"|'[^'\n]*+'))?[ ]*+\)"""
LINK = re.compile(rf"!?{_LABEL}{_TARGET}")  # or an image
LINK_TARGET = re.compile(rf"\]{_TARGET}")
_NESTED = r"\*\*[^\s*][^*\n]*+\*\*|\*[^\s*][^*\n]*+\*"
_ESCAPE = re.compile(r"\\(?=[!-/:-@\[-`{-~])")
_FENCE = re.compile(r"^```\w*[ \t]*(?=\r?$)", re.MULTILINE)
# The named group is what stays. Struck text keeps its marks: it is not what the page says.
_SYNTAX = re.compile(
    rf"""(?=[\\`![*_<]|^) (?:  # most characters begin no syntax, and are spared the rest
        \\(?P<escaped>[!-/:-@\[-`{{-~\n])
      | ^```[^\n`]*+\n(?P<block>(?s:.*?))^```$
      | `(?P<code>[^`\n]++)`
      | {LINK.pattern}
      | (?!(?<=\d)\*\d) (?P<stars>\*{{1,3}}) (?=\S)
        (?P<starred>(?:\\.|[^\\\n*]++|{_NESTED}){{1,200}}?) (?<!\s) (?P=stars) (?!\*)
      | (?<!\w)(?P<bars>__?+)(?=\S)(?P<barred>[^_\n]++)(?<=\S)(?P=bars)(?!\w)
      | (?<=\d)<sup>(?P<power>[-−+]?\d+)</sup>
      | </?su[bp]>
      | ^[ ]*+(?:>[ ]?)++(?:(?:\#{{1,6}}|[-*+])[ ])? | ^[ ]*+(?:\#{{1,6}}|[-*+])[ ])""",
    re.VERBOSE | re.MULTILINE,
)


def without_fences(text: str) -> str:
    """Blank the fence lines round a list that was copied from a chat or a README."""
    return _FENCE.sub("", text)


def address_of(link: re.Match[str]) -> str:
    """Return where a match of `LINK` leads, without the marks that protect the address."""
    return _ESCAPE.sub("", re.sub(r"^<(.*)>$", r"\1", link["address"]))


def rendered(markdown: str | OffsetMappedText) -> OffsetMappedText:
    source = OffsetMappedText(markdown) if isinstance(markdown, str) else markdown
    return source.edited(_edits(source.text, 0, len(source.text)))


def _edits(markdown: str, start: int, end: int, depth: int = 0) -> Iterator[Edit]:
    for found in _SYNTAX.finditer(markdown, start, end):
        if not (kind := found.lastgroup):
            yield found.start(), found.end(), ""
            continue
        kind = "label" if kind == "address" else kind
        # Ten to the sixth must not read as 106.
        yield found.start(), found.start(kind), "^" if kind == "power" else ""
        if kind in ("label", "starred", "barred") and depth < 4:
            yield from _edits(markdown, *found.span(kind), depth + 1)
        yield found.end(kind), found.end(), ""
