"""The requests and archives that a notebook's code plainly names. The code is only parsed."""

from __future__ import annotations

import ast
import contextlib
import re
import warnings
from collections.abc import Iterable, Iterator

from webmagic.errors import WebError
from webmagic.inputs.pasted_lists import queries_in
from webmagic.operations.fetch import FETCH
from webmagic.storage.recording import subject_key

_FLAGS = (
    r"(?:--(?:refresh|repin|keep-going)(?: +|$)"
    r"""|--[a-z]+(?:=| +)(?:"[^"]*"|'[^']*'|\S+(?:(?<=,) +\S+)*)(?: +|$))*(?:-- +)?"""
)
_REQUEST_LINE = re.compile(
    r"^[ \t]*(?:\w+ *= *)?"
    rf"(?:(?:%%?web_(?:search|fetch)|[/%]web[-_]refresh)(?: +|$){_FLAGS})+(?P<rest>.*)",
    re.MULTILINE,
)
_CELL_FORM = re.compile(r"\s*(?:[/%]web[-_]refresh\s+)?%%web_(?:search|fetch)\b.*")
_MENTION = re.compile(r"[^\W\d]\W{0,3}\s\W{0,3}https?://")
_TRAILING_FLAGS = re.compile(r"\s--[a-z].*")
_ARCHIVE = re.compile(
    r"""^[ \t]*(?:\w+ *= *)?%web_archive +(?:--offline +)?"""
    r"""["']?([^\n"']+?)["']?(?: +--offline)?(?:[ \t]+#.*|[ \t]*)$"""
    r"""|^[^#\n]*\barchive\(\s*(?:path\s*=\s*)?(?:(?:pathlib\.)?Path\(\s*)?r?["']([^\n"']+)["']""",
    re.MULTILINE,
)
_OPENING = re.compile(
    r"^[^#\n]*(?:%web_archive +(?!--close)\S|\barchive\((?!None\b|\)))", re.MULTILINE
)
_OTHER_MAGIC = re.compile(
    r"^([ \t]*)(?:\w+ *= *)?(?:%time(?:it)? +|(?:[%!]|/web-).*)", re.MULTILINE
)


def archives_named(cells: Iterable[str]) -> list[str]:
    found = (magic or call for cell in cells for magic, call in _ARCHIVE.findall(cell))
    return list(dict.fromkeys(found))


def opens_an_archive(cells: Iterable[str]) -> bool:
    """True even when its path is computed, so that `archives_named` cannot tell it."""
    return any(map(_OPENING.search, cells))


def subjects_in_magics(cell: str) -> set[str]:
    """Return the `subject_key` of each query or URL that is typed in the cell's magics."""
    typed = [line["rest"] for line in _REQUEST_LINE.finditer(cell)]
    typed += [_TRAILING_FLAGS.sub("", text) for text in typed if "://" in text]
    if opening := _CELL_FORM.match(cell):
        typed.append(cell[opening.end() :])
    return {key for text in typed for key in subject_keys(text, labelled=True)}


def subjects_in_python(cell: str) -> set[str]:
    """Return the `subject_key` of each whole string literal, and of each line of one."""
    if _CELL_FORM.match(cell):
        return set()
    python = _OTHER_MAGIC.sub(lambda line: line[1] + ("" if line[0][-1] == " " else "pass"), cell)
    with contextlib.suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as for an odd escape in someone's regular expression
        return {key for text in _literals(ast.parse(python)) for key in subject_keys(text)}
    return set()


def subject_keys(text: str, *, labelled: bool = False) -> Iterator[str]:
    """Yield the keys that the text would have, were it searched for or fetched.

    Only if `labelled` may an address follow other words: a sentence that mentions one is no fetch.
    """
    for query in queries_in(text):
        yield subject_key("search", query)
    with contextlib.suppress(WebError):
        lines = [line for line in text.splitlines() if labelled or not _MENTION.search(line)]
        yield from (subject_key("fetch", one.redacted) for one in FETCH.requests(lines, {}))


def _literals(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value.encode(errors="replace").decode()
    for child in ast.iter_child_nodes(node):
        # The fixed parts of an f-string are only pieces of a request.
        piece = isinstance(node, ast.JoinedStr) and len(node.values) > 1
        if not (piece and isinstance(child, ast.Constant)):
            yield from _literals(child)
