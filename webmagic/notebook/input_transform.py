"""Slash commands, and queries that IPython would otherwise read as its own syntax.

These only rewrite text: IPython also runs them to see whether a cell is complete.
"""

from __future__ import annotations

import re
from itertools import islice, pairwise
from tokenize import TokenInfo
from typing import Any

from IPython.core import inputtransformer2 as ipython

from webmagic.errors import Code, WebError

_SLASH = re.compile(r"/(web[-_](?:refresh|usage))(?:\s+(.*))?", re.DOTALL)
_MISSPELT = re.compile(
    r"(?:/web[-_]|%web-)(search|fetch|archive|verify|settings)(?:\s.*)?", re.DOTALL
)
# A query may end in "?", which IPython takes as a request for help.
_PERCENT = re.compile(r"%(web_search|web_fetch|web[-_]refresh)\s+(\S.*)", re.DOTALL)
_CELL_REFRESH = re.compile(r"[/%]web[-_]refresh(?:\s+(?:#\s.*|(?P<magic>%%.*)))?\s*")
_CELL_MAGIC = re.compile(r"%%web_(?:search|fetch)(?:\s|$)")


class WebCommand(ipython.TokenTransformBase):
    """Claims our commands at the start of a statement, or after its `=`."""

    priority = 1  # before IPython's help syntax

    def __init__(self, statement: tuple[int, int], command: tuple[int, int]) -> None:
        # The transformer that starts earliest wins the line.
        super().__init__(statement)  # type: ignore[no-untyped-call]
        self._command = command

    @classmethod
    def find(cls, tokens_by_line: list[list[TokenInfo]]) -> WebCommand | None:
        for line in tokens_by_line:
            tokens = [token for token in line if token.string.strip()]
            if not tokens or tokens[0].string == "!":
                continue
            assigned = (after for token, after in pairwise(tokens) if token.string == "=")
            # After another magic's name, an "=" is that magic's own business.
            for token in [tokens[0], *islice(assigned, tokens[0].string != "%")]:
                if token.string in ("/", "%") and _command(_rest_of_line(token)):
                    return cls(tokens[0].start, token.start)
        return None

    def transform(self, lines: list[str]) -> list[str]:
        first, column = self._command[0] - 1, self._command[1]
        last = ipython.find_end_of_continued_line(lines, first)
        typed = ipython.assemble_continued_line(lines, (first, column), last)
        name, arguments = _command(typed.strip()) or ("", "")
        call = f"get_ipython().run_line_magic({name!r}, {arguments!r})\n"
        if _MISSPELT.fullmatch(typed.strip()):
            module = f"__import__('importlib').import_module({__name__!r})"
            call = f"{module}.refuse_spelling({typed.split()[0]!r}, {name!r})\n"
        return [*lines[:first], lines[first][:column] + call, *lines[last + 1 :]]


def _rest_of_line(token: TokenInfo) -> str:
    return token.line[token.start[1] :].strip()


def _command(text: str) -> tuple[str, str] | None:
    if misspelt := _MISSPELT.fullmatch(text):
        return f"web_{misspelt[1]}", ""
    match = _SLASH.fullmatch(text) or _PERCENT.fullmatch(text)
    return (match[1].replace("-", "_"), match[2] or "") if match else None


def refuse_spelling(typed: str, magic: str) -> None:
    raise WebError(Code.INVALID_INPUT, f"There is no {typed}.", f"Write %{magic}")


def open_cell(lines: list[str]) -> list[str]:
    """Let /web-refresh stand before a cell magic, and let our cell magics have no body."""
    if lines and (opening := _CELL_REFRESH.fullmatch(lines[0])):
        rest = [f"{opening['magic']}\n", *lines[1:]] if opening["magic"] else lines[1:]
        # With nothing under it, what looks like a comment is a query: "# of heat pumps".
        if any(map(str.strip, rest)):
            if (body := ipython.leading_empty_lines(rest))[0].startswith("%%"):
                rest = ipython.cell_magic(_with_body(body))
            return ["get_ipython().run_line_magic('web_refresh', '')\n", *rest]
    return _with_body(lines)


def _with_body(lines: list[str]) -> list[str]:
    # IPython refuses an empty body before the magic is called, yet --from needs none.
    return [*lines, "\n"] if len(lines) == 1 and _CELL_MAGIC.match(lines[0]) else lines


def install(shell: Any) -> None:
    shell.input_transformer_manager.token_transformers.append(WebCommand)
    shell.input_transformer_manager.cleanup_transforms.append(open_cell)
