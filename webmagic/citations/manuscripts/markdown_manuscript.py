"""The paragraphs of Markdown, with pandoc's citation keys and footnotes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.token import Token

from webmagic.citations.manuscripts.cited_hashes import hashes_in
from webmagic.citations.manuscripts.paragraph import AS_CODE, CITATION, Citations, Paragraph
from webmagic.documents.html.converted import markdown_of

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:).*?\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.M)
_BIBLIOGRAPHY = re.compile(r"""[^\s"'\[\],:]+\.(?:bib|json)\b""")
_NOTE = re.compile(r"^\[\^([^\]\s]+)\]:(.*(?:\n(?!\[\^)[ \t]*\S.*)*)", re.MULTILINE)
_NOTE_MARK = re.compile(r"\[\^([^\]\s]+)\]")
_KEY = re.compile(r"(?<![\w@./])@(\w+(?:[-:./]\w+)*)")
_BRACKETED = re.compile(r"\[[^\[\]]*@[^\[\]]*\]")
_ALERT = re.compile(r"\[![A-Za-z]+\]")  # a box that GitHub and others write as a block quote
_TAGS = {"<q>": "“", "</q>": "”", "<br>": " ", "<br/>": " ", "<br />": " ", "<del>": "~~"}


def bibliographies_named(text: str) -> list[str]:
    front = _FRONT_MATTER.match(text)
    return _BIBLIOGRAPHY.findall(front[0].partition("bibliography:")[2]) if front else []


class MarkdownReader:
    """Reads one document or cell. In plain text, indentation does not make code."""

    def __init__(self, citations: Citations, *, is_plain: bool) -> None:
        self._citations = citations
        self._parser = MarkdownIt("commonmark").enable("table").disable(["code"] * is_plain)
        self._notes: dict[str, str] = {}

    def paragraphs(self, text: str) -> list[Paragraph]:
        text = _FRONT_MATTER.sub(lambda front: "\n" * front[0].count("\n"), text)
        self._notes = {name: self._cited_in(note) for name, note in _NOTE.findall(text)}
        # As a list item, a footnote is a paragraph of its own, and no link's definition.
        blocks = self._blocks(_NOTE.sub(r"- \2", text), 1, may_be_html=True)
        found: list[Paragraph] = []
        for block_quote, group in groupby(blocks, key=lambda block: block[0]):
            paragraphs = [paragraph for _, paragraph in group]
            if block_quote and not _ALERT.match(paragraphs[0].text):
                joined = "\n\n".join(one.text for one in paragraphs)
                paragraphs = [Paragraph(joined, paragraphs[0].line, is_block_quote=True)]
            found += paragraphs
        return found

    def _blocks(
        self, text: str, first_line: int, *, may_be_html: bool
    ) -> Iterator[tuple[object, Paragraph]]:
        """Yield each paragraph with the block quote that holds it, if one does."""
        quotes: list[object] = []
        row: list[str] | None = None
        line = first_line
        for token in self._parser.parse(text):
            line = first_line + token.map[0] if token.map else line
            outermost = quotes[0] if quotes else None
            if token.type == "blockquote_open":
                quotes.append(object())
            elif token.type == "blockquote_close":
                quotes.pop()
            elif token.type == "tr_open":
                row = []
            elif token.type == "tr_close":  # a row's hash is the source of its other cells
                yield outermost, Paragraph(" | ".join(row or ()), line)
                row = None
            elif token.type == "inline" and row is not None:
                row.append(self._inline(token.children or ()))
            elif token.type == "inline":
                yield outermost, Paragraph(self._inline(token.children or ()), line)
            elif token.type == "html_block" and may_be_html:
                converted = markdown_of(token.content, "")
                for inner, paragraph in self._blocks(converted, line, may_be_html=False):
                    yield outermost or inner, paragraph._replace(line=line)

    def _inline(self, tokens: Sequence[Token]) -> str:
        pieces, target = [""], ""
        for token in tokens:
            if token.type == "text":
                pieces.append(token.content.replace("\\$", "$"))  # as it is written for MathJax
            elif token.type == "code_inline":
                pieces.append(token.content.translate(AS_CODE))
            elif token.type in ("softbreak", "hardbreak"):
                pieces.append("\n")
            elif token.type == "image":  # pandoc and Quarto print its text as the caption
                pieces.append(f" {self._inline(token.children or ())} ")
            elif token.type == "link_open":
                target = " ".join(map(str, token.attrs.values()))
            elif token.type == "link_close":
                pieces += [self._citations.mark(one[:19], [one]) for one in hashes_in(target)]
            elif token.content == "<sup>" and pieces[-1][-1:].isdigit():
                pieces.append("^")
            elif token.type == "html_inline":
                pieces.append(_TAGS.get(token.content.lower(), ""))
        text = _NOTE_MARK.sub(lambda mark: self._notes.get(mark[1], ""), "".join(pieces))
        return self._with_citations(text)

    def _with_citations(self, text: str) -> str:
        # Outside brackets, a key that is in no bibliography is more likely someone's handle.
        text = _BRACKETED.sub(lambda group: _KEY.sub(self._key, group[0]), text)
        known = self._citations.hashes_by_key
        text = _KEY.sub(lambda key: self._key(key) if key[1] in known() else key[0], text)
        return self._citations.mark_hashes(text)

    def _key(self, key: re.Match[str]) -> str:
        return self._citations.mark_key(key[1])

    def _cited_in(self, note: str) -> str:
        return "".join(CITATION.findall(self._with_citations(note)))
