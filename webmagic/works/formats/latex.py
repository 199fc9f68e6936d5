"""The LaTeX within a BibTeX field, to and from plain text.

Databases leave %, &, $ and ~ bare, which TeX would obey. So only what is plainly a command or a
formula goes to pylatexenc, a piece at a time, and whatever it does not know stays as written.
"""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

_PIECE = re.compile(
    r"""(?=[\\{}$~`'-])(?:
        (?P<unseen> \\vphantom\{\\[{}]\} | \\[-/] | [{}] )
      | \\(?P<escaped> [#$%&_{}] )
      | \\url\{(?P<address> [^{}]* )\}
      | (?P<raised> (?<=\d)\\textsuperscript(?=\{) )
      | (?P<accent> \\[`'^~"=.] \ ?(?: \{\\?\w?\} | \\[ij]\b\ ? | \w )
                  | \\[uvHcdbkr] (?: \ ?\{\\?\w\} | \ \\?\w ) )
      | (?P<formula> \$ (?=[^\s$]) (?: [^$\\] | \\. ){1,300}+ (?<!\s) \$ (?!\d) )
      | (?P<command> \\[a-zA-Z]+ ) (?P<after> \{\} | \ | (?=\{) | )
      | (?P<space> \\[ ,;\\] | (?<=[^\s(=<>/])~(?=\S) )
      | ---? | `` | ''
    )""",
    re.VERBOSE,
)
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”"}
_NOT_IN_PYLATEXENC = {
    r"\textless": "<",
    r"\textgreater": ">",
    r"\textbar": "|",
    r"\textunderscore": "_",
    r"\textasciicircum": "^",
    r"\copyright": "©",
    r"\LaTeX": "LaTeX",
    r"\TeX": "TeX",
}
_STYLE = re.compile(
    r"\\(?:text(?:it|bf|sc|tt|rm|sf|sl|up|normal|su(?:b|per)script)?|emph|mbox|mkbib\w+|enquote"
    r"|it|em|bf|sc|tt|rm|sl|itshape|bfseries|scshape|upshape|relax|protect|ensuremath|par)"
)

_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": "$|$",  # pandoc drops \textbar, and the default font has a dash there
        "`": r"\textasciigrave{}",
    }
)
# BibTeX counts braces even after a backslash, so an odd one brings an unseen partner.
_PARTNERED = _ESCAPES | str.maketrans({"{": r"\{\vphantom{\}}", "}": r"\vphantom{\{}\}"})
_WITHIN_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)")
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0307\u0308\u030a\u030c\u0327", "`'^~.\"rvc", strict=True)
)
_LETTERS = {"Ø": r"{\O}", "Ł": r"{\L}", "Æ": r"{\AE}"}


def from_latex(text: str) -> str:
    return unicodedata.normalize("NFC", _PIECE.sub(_plain, text))


def _plain(found: re.Match[str]) -> str:
    if command := found["command"]:
        if _STYLE.fullmatch(command):
            return ""
        return _NOT_IN_PYLATEXENC.get(command) or _converted(command) or found[0]
    match found.lastgroup:
        case "unseen":
            return ""
        case "escaped" | "address":
            return found[found.lastgroup]
        case "raised":
            return "^"  # or a million would read as 106
        case "space":
            return " "
        case "accent" | "formula":
            return _converted(found[0]) or found[0][1:].strip("{}$")
    return _LIGATURES[found[0]]


@lru_cache(maxsize=4096)
def _converted(piece: str) -> str:
    try:
        plain: str = _converter().latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", piece))
    except (IndexError, KeyError, TypeError, AttributeError, RecursionError):
        return ""  # a command that lacks its arguments
    return "" if "%s" in plain else plain


@cache
def _converter() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()


def to_latex(text: str | None, paired: bool = False) -> str:
    escapes = _ESCAPES if paired else _PARTNERED
    return _WITHIN_LIGATURE.sub("{}", unicodedata.normalize("NFC", text or "").translate(escapes))


def given_name_to_latex(given: str) -> str:
    # Classic bibtex abbreviates a name to its first byte, which is half of an accented letter.
    return re.sub(r"(?<![^\s.-])[^\x00-\x7f]", _initial, to_latex(given))


def _initial(found: re.Match[str]) -> str:
    base, *marks = list(unicodedata.normalize("NFD", found[0]))
    if base.isascii() and (accent := _ACCENTS.get("".join(marks))):
        return f"{{\\{accent}{{{base}}}}}"
    return _LETTERS.get(found[0], found[0])
