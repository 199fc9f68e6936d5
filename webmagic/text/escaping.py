"""Escape text so that a Markdown renderer shows it as written, and no more than that takes."""

from __future__ import annotations

import re

_SYNTAX = (
    r"[`*]|\\(?![^\W_])|_(?:(?<![^\W_]_)|(?![^\W_]))|<(?![\s=]|\d+\s)|&(?=#?\w+;|#?\w*\Z)"
    r"|~(?:(?=~)|(?<=~~)|\Z)"
)
# By whether brackets could form a link, and whether dollars could form a formula.
_PATTERNS = {
    (brackets, dollars): re.compile(_SYNTAX + r"|[\[\]]" * brackets + r"|\$" * dollars)
    for brackets in (False, True)
    for dollars in (False, True)
}
_LINE_START = re.compile(r"#{1,6}(?: |$)|>|[-+](?: |$)|[-=|:][-=|: ]*$|~~~|(\d{1,9})[.)](?: |$)")
# TeX that the page leaves for MathJax or KaTeX to typeset.
_TEX = re.compile(
    r"""\\\( (?P<inline>(?:[^\\]|\\[^()])++) \\\)
      | \\\[ (?P<display>(?:[^\\]|\\[^\[\]])++) \\\]
      | \$\$ (?P<doubled>[^$]++) \$\$
      | \$ (?=[^$]*?[\\^_=]|[A-Za-z]\$) (?P<single>[^\s$][^$]*+) (?<!\s) \$ (?!\d)""",
    re.VERBOSE,
)


def may_hold_syntax(text: str) -> bool:
    # Nine searches for one character are several times quicker than one for any of nine.
    return (
        "_" in text or "*" in text or "]" in text or "$" in text or "&" in text
        or "<" in text or "`" in text or "\\" in text or "~" in text
    )  # fmt: skip


def may_hold_tex(text: str) -> bool:
    return _TEX.search(text) is not None


def escape(text: str, *, brackets: bool, dollars: bool) -> str:
    return _PATTERNS[brackets, dollars].sub(_backslashed, text)


def _backslashed(found: re.Match[str]) -> str:
    return "\\" + found[0]


def escape_around_tex(text: str, *, brackets: bool) -> str:
    pieces, position = [], 0
    for found in _TEX.finditer(text):
        pieces.append(escape(text[position : found.start()], brackets=brackets, dollars=True))
        kind = found.lastgroup or ""
        pieces.append(delimited(found[kind].strip(), kind in ("display", "doubled")))
        position = found.end()
    return "".join(pieces) + escape(text[position:], brackets=brackets, dollars=True)


def delimited(tex: str, display: bool) -> str:
    # TeX ignores these spaces, and with them a renderer without math finds no tag or link.
    tex = re.sub(r"<(?=[A-Za-z/!?])|(?<=!)\[[^\[\]]*\](?=\()", r"\g<0> ", tex)
    return f"$${tex}$$" if display else f"${tex}$"


def escape_line_start(line: str) -> str:
    if line[:1].isalpha() or not (found := _LINE_START.match(line)):
        return line
    at = found.end(1) if found[1] else 0
    return f"{line[:at]}\\{line[at:]}"


def backticks(code: str, least: int) -> str:
    """Return a run of backticks longer than any in `code`."""
    longest = max(map(len, re.findall("`+", code))) if "`" in code else 0
    return "`" * max(least, longest + 1)
