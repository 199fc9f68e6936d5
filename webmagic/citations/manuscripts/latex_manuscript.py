"""The paragraphs of LaTeX, as they would be typeset."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

from webmagic.citations.manuscripts.cited_addresses import addresses_in
from webmagic.citations.manuscripts.cited_hashes import hashes_in, join_broken_hashes
from webmagic.citations.manuscripts.paragraph import (
    AS_CODE,
    CITATION,
    Citation,
    Citations,
    Paragraph,
)
from webmagic.errors import Code, WebError
from webmagic.text import one_line

LOOKS_LIKE_LATEX = re.compile(
    r"\\(?:[a-z]*cite[a-z]*|enquote|documentclass)[*\[{]|\\begin\{quot|(?<!`)``[^`]+''"
)

_NOT_TYPESET = re.compile(
    r"""\\begin\{(verbatim|lstlisting|minted|comment|Verbatim)\*?\}.*?\\end\{\1\*?\}
      | \\(?:verb\*?|lstinline)(?P<fence>[^\w\s{\[])(?P<code>[^\n]*?)(?P=fence)
      | (?P<address>\\(?:url|href)\{[^{}]*\}) | (?P<kept>\\[\\%]) | (?P<comment>%[^\n]*)""",
    re.VERBOSE | re.DOTALL,
)
_OPTIONS = r"\*?\s*(?:\[[^\[\]]*\]\s*){0,2}"
_CITE = re.compile(rf"\\(?!nocite)[A-Za-z]*[Cc]ite[a-z]*{_OPTIONS}\{{([^{{}}]*)\}}")
# csquotes gives these their keys first.
_CITING_QUOTE = re.compile(
    rf"(\\(?:text|block)|\\begin\{{display)cquote(\}}?){_OPTIONS}\{{([^{{}}]*)\}}"
)
_BIBLIOGRAPHY = re.compile(rf"\\(?:bibliography|addbibresource){_OPTIONS}\{{([^{{}}]*)\}}")
_INCLUDED = re.compile(r"\\(?:input|include|subfile)\s*\{([^{}]+)\}")
_BLOCK = re.compile(
    r"\\begin\{(?P<name>quote|quotation|displayquote|quoting|verse)\}(?:\[(?P<source>[^\[\]]*)\])?"
    r"(?P<body>.*?)\\end\{(?P=name)\}",
    re.DOTALL,
)
_BREAK = re.compile(r"\n[ \t]*\n|\\par\b|(?=\\(?:bib)?item\b)")
_LINK = re.compile(r"\\url\{([^{}]*)\}|\\href\{([^{}]*)\}(?:\{([^{}]*)\})?")
_BIBITEM = re.compile(
    rf"\\bibitem{_OPTIONS}\{{([^{{}}]*)\}}(.*?)(?=\\bibitem|\\end\{{|\Z)", re.DOTALL
)
_MAY_QUOTE = re.compile(r"""[`"“”‘„‚«»‹›「『]|''|(?<![\w}])'|\\(?:\w*quote|say|og|g[lu]|fl)""")
_GERMAN_SHORTHAND = re.compile(r"""(?<!\\)"`(.*?)"'""", re.DOTALL)

_SYMBOLS = {
    "glqq": "„", "grqq": "“", "glq": "‚", "grq": "‘", "og": "«", "fg": "»", "flqq": "«",
    "frqq": "»", "textellipsis": "…", "textelp": "[…]", "slash": "/", "LaTeX": "LaTeX",
    "TeX": "TeX", "textdollar": "$", "textless": "<", "textgreater": ">", "newline": " ",
}  # fmt: skip
_SILENT = re.compile(
    r"noindent|centering|ragged\w+|small|footnotesize|[lL]arge|\w+shape|\w+series|\w+family|em|it"
    r"|bf|hfill|\w+skip|xspace|protect|relax|\w*break|[^a-zA-Z]"
)
_WRAPPERS = ("texttt", "textsf", "textup", "textnormal", "mbox", "hl", "uline", "seqsplit", "num")


def without_comments(text: str) -> str:
    """Blank what is not typeset as prose, and keep the count of lines."""

    def replaced(found: re.Match[str]) -> str:
        if found["code"] is not None:
            return re.sub(r"[\\{}%$]", " ", found["code"]).replace("`", "'").translate(AS_CODE)
        if found["address"]:  # pylatexenc would take its % for a comment, and lose the line
            return re.sub(r"\\?%", r"\\%", found["address"])
        # A line that is all comment does not end its paragraph.
        return found["kept"] or ("{}" if found["comment"] else "\n" * found[0].count("\n"))

    return _NOT_TYPESET.sub(replaced, text)


def bibliographies_named(text: str) -> list[str]:
    return [name for names in _BIBLIOGRAPHY.findall(text) for name in names.split(",")]


def items_listed(text: str) -> Iterator[Citation]:
    """Yield the entries of a bibliography that is written out in the document."""
    for key, entry in _BIBITEM.findall(text):
        urls = addresses_in(_unescaped(entry))
        yield Citation(key, tuple(hashes_in(entry)), tuple(dict.fromkeys(urls)))


def _unescaped(address: str) -> str:
    return re.sub(r"\\(?=[%&#_~])", "", address)


def files_included(text: str) -> list[str]:
    return [name if name.endswith(".tex") else f"{name}.tex" for name in _INCLUDED.findall(text)]


def paragraphs(text: str, citations: Citations) -> Iterator[Paragraph]:
    """`text` has no comments."""

    def marks(keys: str) -> str:
        return "".join(citations.mark_key(x, f"[{x}]") for x in map(str.strip, keys.split(",")))

    def link(found: re.Match[str]) -> str:
        address = _unescaped(found[1] or found[2] or "")
        return (found[3] or "") + citations.mark_link(address, shown=address if found[1] else "")

    preamble, begins, body = text.partition("\\begin{document}")
    if begins:
        text = "\n" * preamble.count("\n") + body.partition("\\end{document}")[0]
    text = _CITING_QUOTE.sub(lambda found: f"{found[1]}quote{found[2]}[{marks(found[3])}]", text)
    text = _CITE.sub(lambda found: marks(found[1]) + " \n{}" * found[0].count("\n"), text)
    text = citations.mark_addresses(_LINK.sub(link, join_broken_hashes(text)))
    text = citations.mark_hashes(re.sub(r"(sha256:)\{(\w+)\}|(sha256:\w+)", r"\1\2\3 ", text))
    line, done = 1, 0
    for block in [*_BLOCK.finditer(text), None]:
        for raw in _split(text[done : block.start() if block else None]):
            # Typesetting is slow, and only a quotation depends on it.
            words, is_entry = raw, raw.startswith("\\bibitem")
            if _MAY_QUOTE.search(raw):
                words = _typeset(raw)
            elif CITATION.search(raw):
                with contextlib.suppress(WebError):
                    typeset = _typeset(raw)
                    words = typeset if CITATION.findall(typeset) == CITATION.findall(raw) else raw
            if words.strip():
                yield Paragraph(words, line, "entry" if is_entry else "prose")
            line += raw.count("\n")
        if block:
            source = "".join(CITATION.findall(block["source"] or ""))
            yield Paragraph(_typeset(block["body"]) + source, line, "quote")
            line, done = line + block[0].count("\n"), block.end()


def _split(text: str) -> Iterator[str]:
    done = 0
    for found in _BREAK.finditer(text):
        yield text[done : found.end()]
        done = found.end()
    yield text[done:]


def _typeset(latex: str) -> str:
    parsing, writer = _converter()
    latex = _GERMAN_SHORTHAND.sub(r"„\1“", latex)
    try:
        words: str = writer.latex_to_text(latex, latex_context=parsing, tolerant_parsing=True)
    except (RecursionError, AttributeError, LookupError, TypeError):  # as for a missing argument
        cause = f"The LaTeX that begins {one_line(latex, 60)!r} could not be read."
        raise WebError(Code.INVALID_INPUT, cause, "Check that its braces are paired.") from None
    return words.replace("`", "‘")


class _Writer(latex2text.LatexNodes2Text):  # type: ignore[misc]
    def macro_node_to_text(self, node: Any) -> str:
        name = node.macroname
        if self.latex_context.get_macro_spec(name) is None and not _SILENT.fullmatch(name):
            return f"\\{name} "  # the writer's own may print any word, so it must not vanish
        return str(super().macro_node_to_text(node))


def _argument(node: Any, index: int, writer: Any) -> str:
    arguments = node.nodeargd.argnlist if node.nodeargd else []
    argument = arguments[index] if arguments else None
    return str(writer.nodelist_to_text([argument])) if argument else ""


def _quoted(node: Any, l2tobj: Any) -> str:
    source = "".join(CITATION.findall(_argument(node, 1, l2tobj)))
    return f"“{_argument(node, -1, l2tobj).strip()}”{source}"


def _footnote(node: Any, l2tobj: Any) -> str:
    """Leave its citations where it stands. One that quotes has to be kept whole."""
    note = _argument(node, -1, l2tobj)
    return f" ({note})" if _MAY_QUOTE.search(note) else "".join(CITATION.findall(note))


def _raised(node: Any, l2tobj: Any) -> str:
    return _argument(node, -1, l2tobj).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


@cache
def _converter() -> tuple[Any, _Writer]:
    """pylatexenc passes its writer to a function that has a parameter named `l2tobj`."""
    macros: dict[str, tuple[str, Any]] = {
        **{name: ("", symbol) for name, symbol in _SYMBOLS.items()},
        **dict.fromkeys(("enquote", "textquote", "blockquote", "say"), ("*[[{", _quoted)),
        **dict.fromkeys((*_WRAPPERS, "textsubscript", "caption"), ("{", "%s")),
        **dict.fromkeys(("label", "index"), ("{", "")),
        "footnote": ("[{", _footnote),
        "textsuperscript": ("{", _raised),
        "textins": ("{", "[%s]"),
        "href": ("{{", "%(2)s"),
    }
    parsing = latexwalker.get_default_latex_context_db()
    specs = [macrospec.MacroSpec(name, arguments) for name, (arguments, _) in macros.items()]
    parsing.add_context_category("quotations", macros=specs, prepend=True)
    writing = latex2text.get_default_latex_context_db()
    texts = [latex2text.MacroTextSpec(name, text) for name, (_, text) in macros.items()]
    writing.add_context_category("quotations", macros=texts, prepend=True)
    return parsing, _Writer(latex_context=writing)
