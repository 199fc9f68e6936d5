"""The opening of a page's Markdown as plain blocks, with no link or image left to load."""

from __future__ import annotations

import re

from webmagic.text import one_line
from webmagic.text.markdown import LINK_TARGET, rendered

BETWEEN_CELLS = "│"

# By pandoc's rule, under which "$5 to $10" is no formula. Nor does one reach into code.
FORMULA = re.compile(r"\$\$(?:\\.|[^\\$`])++\$\$|\$(?!\s)(?:\\.|[^\\$`\n])++(?<!\s)\$(?!\d)")

_OUTSIDE_CODE = re.compile(
    rf"\\.|```(?s:.*?)```|`[^`\n]+`|{LINK_TARGET.pattern}|(?P<tex>{FORMULA.pattern})"
)
_SYNTAX_MARK = re.compile(r"[\\`[\]*_<]")
_RULE = re.compile(rf"[-|{BETWEEN_CELLS}:*_= ]+")
_PIPE = re.compile(r"(?<!\\)\|")
_MARKER = re.compile(r"(?:> ?)*(?:(?P<heading>#{1,6} )|(?P<item>[-*+] )|(?P<row>(?=\|)))?")
_MAY_HOLD_SYNTAX = re.compile(r"[\\`[*_<]|^ *[>#+-]")
_CUT_WORD = re.compile(r" \S{1,30}…$")


def excerpt(markdown: object, size: int, title: object = None) -> list[tuple[str, str]]:
    """Return about `size` characters as (kind, text): heading, paragraph, item, row or code."""
    blocks: list[tuple[str, str]] = []
    in_code = False
    for line in str(markdown or "")[: size * 8].splitlines():
        line = line.strip()
        if line.startswith(("```", "~~~")):
            in_code = not in_code
            continue
        if size < 20 or len(blocks) >= 16:
            kind, last = blocks.pop()
            blocks.append((kind, last.removesuffix("…") + "…"))
            break
        marker = _MARKER.match(line)
        assert marker
        kind = "code" if in_code else marker.lastgroup or "paragraph"
        words = line if in_code else _words(kind, line[marker.end() :])
        if words and not _RULE.fullmatch(words) and (blocks or words != title):
            shown = one_line(words, size)
            # "$11,4…" is a different number.
            blocks.append((kind, _CUT_WORD.sub("…", shown) if len(words) > size else shown))
            size -= len(words)
    return blocks


def as_read(markdown: str) -> str:
    """Return the text without its Markdown. A formula's stars and backslashes are its own."""
    if not _MAY_HOLD_SYNTAX.search(markdown):
        return markdown
    return rendered(_OUTSIDE_CODE.sub(_protected, markdown) if "$" in markdown else markdown).text


def _protected(found: re.Match[str]) -> str:
    return _SYNTAX_MARK.sub(r"\\\g<0>", found[0]) if found["tex"] else found[0]


def _words(kind: str, markdown: str) -> str:
    if kind != "row":
        return as_read(markdown).strip()
    cells = _PIPE.split(markdown[1:].removesuffix("|").replace("<br>", "; "))
    # At the start of a line, "> 100" would lose its sign as a quotation's mark.
    texts = (as_read(f"|{cell}")[1:].strip() for cell in cells)
    return f" {BETWEEN_CELLS} ".join(text.replace(BETWEEN_CELLS, "|") for text in texts)
