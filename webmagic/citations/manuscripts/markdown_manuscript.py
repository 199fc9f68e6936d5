"""The paragraphs of Markdown, with its links, and pandoc's citation keys and footnotes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from selectolax.lexbor import LexborHTMLParser

from webmagic.citations.manuscripts.cited_addresses import ADDRESS
from webmagic.citations.manuscripts.paragraph import AS_CODE, RAISED, Citations, Paragraph
from webmagic.documents.html.converted import markdown_of

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:).*?\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.M)
_BIBLIOGRAPHY = re.compile(r"""[^\s"'\[\],:]+\.(?:bib|json)\b""")
_NOTE = re.compile(r"^\[\^[^\]\s]+\]:.*(?:\n(?!\[\^)[ \t]*\S.*|\n\n {3,}\S.*)*", re.MULTILINE)
# Chatbots leave raw spaces in a text fragment, and CommonMark then sees no link.
_LINK_WITH_FRAGMENT = re.compile(
    r"(\]\(https?://(?>[^\s\]]*?:~:text=))(?:[^()\n]|\([^()\n]*\))++(?=\))"
)
_BETWEEN_NUMBERS = re.compile(r"(\[\d+\])(?=\[\d+\])")  # [1][2] is no link named 1 to 2
_RAISED_NUMBERS = re.compile(r"""(?<=[.,;:”’"])<sup>(\d[\d,–-]*)</sup>""")
_NUMBER = re.compile(r"\[?\^?(\d{1,3})\]?")
_KEY = re.compile(r"(?<![\w@./])@(\w+(?:[-:./]\w+)*)")
_BRACKETED = re.compile(r"\[[^\[\]@]*@[^\[\]]*\]")
_ALERT = re.compile(r"\[![A-Za-z]+\]")  # a box that GitHub and others write as a block quote
_CALLOUT = re.compile(r"(\*\*|__)[^*_\n]{1,40}(?:[.:!]\1|\1:)\s+\S")  # **Note.** Its words
_SIGNED = re.compile(r"[>\s]*(?:[—–―]|--|Source:)")
_TAGS = {"<q>": "“", "</q>": "”", "<br>": " ", "<br/>": " ", "<br />": " ", "<del>": "~~"}


def bibliographies_named(text: str) -> list[str]:
    front = _FRONT_MATTER.match(text)
    return _BIBLIOGRAPHY.findall(front[0].partition("bibliography:")[2]) if front else []


def _is_box(tokens: Sequence[Token], at: int, lines: Sequence[str]) -> bool:
    """An abstract has bold labels too, so a block that is introduced or signed is a quotation."""
    before, words = (tokens[x].content if 0 <= x < len(tokens) else "" for x in (at - 2, at + 2))
    end = (tokens[at].map or [0, 0])[1]
    is_quoted = before.endswith(":") or _SIGNED.match("".join(lines[end - 1 : end]))
    return bool(_ALERT.match(words) or (_CALLOUT.match(words) and not is_quoted))


class MarkdownReader:
    """Reads one document or cell. In plain text, indentation does not make code."""

    def __init__(self, citations: Citations, *, is_plain: bool) -> None:
        self._citations = citations
        self._parser = MarkdownIt("commonmark").enable("table").disable(["code"] * is_plain)

    def paragraphs(self, text: str) -> list[Paragraph]:
        text = _FRONT_MATTER.sub(lambda front: "\n" * front[0].count("\n"), text)
        text = _LINK_WITH_FRAGMENT.sub(r"\1", _BETWEEN_NUMBERS.sub("\\1<!---->", text))
        text = _RAISED_NUMBERS.sub(rf"{RAISED}\1{RAISED}", text)
        # As a list item, a footnote is one paragraph of its own, and no link's definition.
        text = _NOTE.sub(lambda note: "- \\" + note[0].replace("\n\n", "\n  <br> \\\n"), text)
        found: list[Paragraph] = []
        for block_quote, group in groupby(self._blocks(text, 1), key=lambda block: block[0]):
            paragraphs = [paragraph for _, paragraph in group]
            if block_quote:
                joined = "\n\n".join(one.text for one in paragraphs)
                paragraphs = [Paragraph(joined, paragraphs[0].line, "quote")]
            found += paragraphs
        return found

    def _blocks(
        self, text: str, first_line: int, *, may_be_html: bool = True
    ) -> Iterator[tuple[object, Paragraph]]:
        """Yield each paragraph with the block quote that holds it, if one does."""
        quotes: list[object] = []
        row: list[str] | None = None
        line = first_line
        definitions: dict[str, Any] = {}
        tokens, lines = self._parser.parse(text, definitions), text.split("\n")
        for at, token in enumerate(tokens):
            line = first_line + token.map[0] if token.map else line
            outermost = next(filter(None, quotes), None)
            if token.type == "blockquote_open":
                quotes.append(None if _is_box(tokens, at, lines) else object())
            elif token.type == "blockquote_close":
                quotes.pop()
            elif token.type == "tr_open":
                row = []
            elif token.type == "tr_close":  # a row's hash is the source of its other cells
                yield outermost, Paragraph(" | ".join(row or ()), line, "row")
                row = None
            elif token.type == "inline" and row is not None:
                row.append(self._inline(token.children or ()))
            elif token.type == "inline":
                paragraph = Paragraph(self._inline(token.children or ()), line)
                if tokens[at - 1].type == "heading_open":
                    paragraph = paragraph._replace(kind="heading")
                elif tokens[at - 2].type == "list_item_open":
                    paragraph = paragraph._replace(kind="item", label=tokens[at - 2].info)
                yield outermost, paragraph
            elif token.type == "html_block" and may_be_html:
                converted = markdown_of(token.content, "")
                for inner, paragraph in self._blocks(converted, line, may_be_html=False):
                    yield outermost or inner, paragraph._replace(line=line)
        for name, link in definitions.get("references", {}).items():
            if name.isdigit():  # a range such as [2-4] is no link, and needs them as entries
                mark = self._citations.mark_link(link["href"], link["title"], link["href"])
                yield None, Paragraph(mark, first_line + link["map"][0], "entry", name)

    def _inline(self, tokens: Sequence[Token]) -> str:
        pieces = [""]
        link: tuple[int, str, str] | None = None  # where its words start, its target and its title
        for token in tokens:
            tag = token.content.lower() if token.type == "html_inline" else ""
            if token.type == "text":
                words = token.content.replace("\\$", "$")  # as it is written for MathJax
                pieces.append(words if link else self._citations.mark_addresses(words))
            elif token.type == "code_inline":
                pieces.append(token.content.translate(AS_CODE))
            elif token.type in ("softbreak", "hardbreak"):
                pieces.append("\n")
            elif token.type == "image":  # pandoc and Quarto print its text as the caption
                pieces.append(f" {self._inline(token.children or ())} ")
            elif token.type == "link_open":
                link = len(pieces), str(token.attrs["href"]), str(token.attrs.get("title", ""))
            elif re.match(r"<a\s", tag) and (
                node := LexborHTMLParser(token.content).css("a[href]")
            ):
                link = len(pieces), node[0].attributes["href"] or "", ""
            elif link and (token.type == "link_close" or tag == "</a>"):
                start, target, title = link
                pieces[start:] = [self._linked("".join(pieces[start:]), target, title)]
                link = None
            elif tag == "<sup>" and pieces[-1][-1:].isdigit():
                pieces.append("^")
            elif tag:
                pieces.append(_TAGS.get(tag, ""))
        return self._with_citations("".join(pieces))

    def _linked(self, words: str, target: str, title: str) -> str:
        """A link's words stay in the sentence, unless they are only an address or a number."""
        if target.startswith("#") and (number := _NUMBER.fullmatch(words)):
            return f"[{number[1]}]"
        if _NUMBER.fullmatch(words) or ADDRESS.fullmatch(words):
            return self._citations.mark_link(target, title, words)
        return words + self._citations.mark_link(target, title)

    def _with_citations(self, text: str) -> str:
        # Outside brackets, a key that is in no bibliography is more likely someone's handle.
        text = _BRACKETED.sub(lambda group: _KEY.sub(self._key, group[0]), text)
        known = self._citations.by_key
        text = _KEY.sub(lambda key: self._key(key) if key[1] in known() else key[0], text)
        return self._citations.mark_hashes(text)

    def _key(self, key: re.Match[str]) -> str:
        return self._citations.mark_key(key[1], key[0])
