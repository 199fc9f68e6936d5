"""Reading a string, a Markdown or LaTeX file or a notebook for its quotations."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import orjson

from webmagic.citations.manuscripts import latex_manuscript, markdown_manuscript
from webmagic.citations.manuscripts.bibliography_keys import hashes_by_key
from webmagic.citations.manuscripts.find_quotations import Quotation, quotations_in
from webmagic.citations.manuscripts.paragraph import CITATION, Citations
from webmagic.errors import Code, WebError, warn

_LATEX = (".tex", ".ltx")
_MARKDOWN = (".md", ".markdown", ".qmd", ".rmd")
_FILE_NAME = re.compile(r"""[^\n"“„«「>]*\.(?:md|markdown|qmd|rmd|tex|txt|ipynb|docx|pdf)""", re.I)
_CONVERT = "Give Markdown, LaTeX, plain text or a notebook. pandoc turns a Word file into Markdown."


class Manuscript(NamedTuple):
    quotations: list[Quotation]
    hashes: list[str]  # every one that it cites


def names_a_file(text: str) -> bool:
    return bool(_FILE_NAME.fullmatch(text))


def read_string(text: str) -> Manuscript:
    """A string is Markdown unless it shows itself to be LaTeX, and may be indented as code is."""
    text = _cleaned(text)
    text = "\n" * text.startswith("\n") + inspect.cleandoc(text)
    citations = Citations()
    if latex_manuscript.LOOKS_LIKE_LATEX.search(text):
        found = _in_latex({"": latex_manuscript.without_comments(text)}, Path(), (), citations)
    else:
        found = _in_markdown({"": text}, Path(), (), citations, is_plain=True)
    return _manuscript(found, citations)


def read_file(path: Path, bibliographies: Sequence[Path] = ()) -> Manuscript:
    citations, suffix = Citations(), path.suffix.lower()
    if suffix in _LATEX:
        found = _in_latex(_with_included(path), path.parent, bibliographies, citations)
    else:
        texts = _cells(path) if suffix == ".ipynb" else {str(path): _text_of(path)}
        is_plain = suffix not in (*_MARKDOWN, ".ipynb")
        found = _in_markdown(texts, path.parent, bibliographies, citations, is_plain=is_plain)
    return _manuscript(found, citations)


def _manuscript(found: Iterator[Quotation], citations: Citations) -> Manuscript:
    quotations = list(found)
    return Manuscript(quotations, [digest for one in citations.all for digest in one.hashes])


def _in_markdown(
    texts: dict[str, str], folder: Path, given: Sequence[Path], cited: Citations, *, is_plain: bool
) -> Iterator[Quotation]:
    named = [
        name for text in texts.values() for name in markdown_manuscript.bibliographies_named(text)
    ]
    reader = markdown_manuscript.MarkdownReader(
        cited, _lookup(folder, named, given), is_plain=is_plain
    )
    for place, text in texts.items():
        yield from quotations_in(reader.paragraphs(text), cited, place)


def _in_latex(
    texts: dict[str, str], folder: Path, given: Sequence[Path], cited: Citations
) -> Iterator[Quotation]:
    named = [
        name for text in texts.values() for name in latex_manuscript.bibliographies_named(text)
    ]
    hashes_of = _lookup(folder, named, given)
    for place, text in texts.items():
        yield from quotations_in(
            list(latex_manuscript.paragraphs(text, cited, hashes_of)), cited, place
        )


def _lookup(folder: Path, named: list[str], given: Sequence[Path]) -> Callable[[str], list[str]]:
    entries = cache(lambda: hashes_by_key(folder, named, given))
    return lambda key: entries().get(key, [])


def _with_included(main: Path) -> dict[str, str]:
    texts: dict[str, str] = {}
    seen, waiting = set(), [main]
    while waiting:
        path = waiting.pop()
        if path != main and not path.is_file():
            warn(f"{main} includes {path}, which is not there, so its quotations are unchecked.")
        elif path.resolve() not in seen:
            seen.add(path.resolve())
            texts[str(path)] = text = latex_manuscript.without_comments(_text_of(path))
            waiting += [main.parent / name for name in latex_manuscript.files_included(text)][::-1]
    return texts


def _cells(path: Path) -> dict[str, str]:
    try:
        return {
            f"{path} cell {number}": _cleaned("".join(cell["source"]))
            for number, cell in enumerate(orjson.loads(_text_of(path))["cells"], 1)
            if cell["cell_type"] == "markdown"
        }
    except (ValueError, LookupError, TypeError):
        fix = "Open it in Jupyter and save it again; look for a merge conflict's markers."
        raise WebError(Code.INVALID_INPUT, f"{path} is not a readable notebook.", fix) from None


def _text_of(path: Path) -> str:
    """In another encoding the quotation marks would be lost, and with them the quotations."""
    if path.suffix.lower() in (".docx", ".doc", ".odt", ".pdf", ".rtf", ".zip"):
        raise WebError(Code.INVALID_INPUT, f"{path} is not a text file.", _CONVERT)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        cause = f"Cannot read {path}: {error.strerror}."
        raise WebError(Code.INVALID_INPUT, cause, "Check the path.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise WebError(Code.INVALID_INPUT, f"{path} is not UTF-8 text.", "Save it as UTF-8.")
    return _cleaned(text)


def _cleaned(text: str) -> str:
    """Characters that we use for citations must not come from the writer."""
    return CITATION.sub("\ufffd", text.replace("\r\n", "\n"))
