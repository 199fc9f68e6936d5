"""Reading a string, a Markdown, LaTeX or Word file or a notebook for what it cites and quotes."""

from __future__ import annotations

import inspect
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from webmagic.citations.manuscripts import latex_manuscript, markdown_manuscript
from webmagic.citations.manuscripts.bibliography_keys import read_keys
from webmagic.citations.manuscripts.find_quotations import Mention, Quotation, found_in
from webmagic.citations.manuscripts.open_document import notebook_cells, read_text
from webmagic.citations.manuscripts.paragraph import CITATION, Citation, Citations, Paragraph
from webmagic.citations.manuscripts.reference_list import with_references
from webmagic.errors import Code, WebError, warn

MAX_CHARACTERS = 5_000_000  # of prose: about ten books

_LATEX = (".tex", ".ltx")
_MARKDOWN = (".md", ".markdown", ".qmd", ".rmd", ".ipynb")
_FILE_NAME = re.compile(r"""[^\n"“„«「>]*\.(?:md|markdown|qmd|rmd|tex|txt|ipynb|docx|pdf)""", re.I)
_CONVERT = "Give Markdown, LaTeX, plain text, a notebook, or a Word file saved as .docx."


class Manuscript(NamedTuple):
    quotations: list[Quotation]
    mentions: list[Mention]


def names_a_file(text: str) -> bool:
    return bool(_FILE_NAME.fullmatch(text))


def read_string(text: str) -> Manuscript:
    """A string is Markdown unless it shows itself to be LaTeX, and may be indented as code is."""
    text = _cleaned(text)
    text = "\n" * text.startswith("\n") + inspect.cleandoc(text)
    if latex_manuscript.LOOKS_LIKE_LATEX.search(text):
        return _read({"": latex_manuscript.without_comments(text)}, "latex", Path())
    return _read({"": text}, "plain", Path())


def read_file(
    path: Path, bibliographies: Sequence[Path] = (), *, errors: str = "strict"
) -> Manuscript:
    """In another encoding the quotation marks would be lost, so `errors` suits only citations."""
    suffix = path.suffix.lower()
    if suffix == ".docx":
        return _read_word(path, bibliographies)
    if suffix in _LATEX:
        return _read(_with_included(path, errors), "latex", path.parent, bibliographies)
    text = _text_of(path, errors)
    texts = _markdown_cells(path, text) if suffix == ".ipynb" else {str(path): text}
    return _read(texts, "markdown" if suffix in _MARKDOWN else "plain", path.parent, bibliographies)


def _read(
    texts: dict[str, str],
    syntax: Literal["latex", "markdown", "plain"],
    folder: Path,
    bibliographies: Sequence[Path] = (),
) -> Manuscript:
    """`texts` are a manuscript's files or cells, by their places."""
    _check_length(sum(map(len, texts.values())))
    reader = latex_manuscript if syntax == "latex" else markdown_manuscript
    named = [name for text in texts.values() for name in reader.bibliographies_named(text)]

    def keys() -> dict[str, Citation]:
        listed = latex_manuscript.items_listed("\n".join(texts.values()))
        return read_keys(folder, named, bibliographies) | {one.label: one for one in listed}

    citations = Citations(keys)
    read = (
        partial(latex_manuscript.paragraphs, citations=citations)
        if syntax == "latex"
        else markdown_manuscript.MarkdownReader(citations, is_plain=syntax == "plain").paragraphs
    )
    paragraphs = [one._replace(part=place) for place, text in texts.items() for one in read(text)]
    return _manuscript(paragraphs, citations, "line")


def _read_word(path: Path, bibliographies: Sequence[Path]) -> Manuscript:
    from webmagic.citations.manuscripts.word_manuscript import markdown_of_word

    citations = Citations(partial(read_keys, path.parent, [], bibliographies))
    text = markdown_of_word(path, citations.mark)
    _check_length(len(text))
    read = markdown_manuscript.MarkdownReader(citations, is_plain=True).paragraphs(text)
    paragraphs = [one._replace(part=str(path), line=at) for at, one in enumerate(read, 1)]
    return _manuscript(paragraphs, citations, "paragraph")


def _manuscript(paragraphs: list[Paragraph], citations: Citations, unit: str) -> Manuscript:
    found = list(found_in(with_references(paragraphs, citations), citations, unit))
    quotations = [one for one in found if isinstance(one, Quotation)]
    return Manuscript(quotations, [one for one in found if isinstance(one, Mention)])


def _check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        cause = (
            f"The manuscript has {characters:,} characters, and the limit is {MAX_CHARACTERS:,}."
        )
        raise WebError(Code.TOO_LARGE, cause, "Split it into chapters.")


def _with_included(main: Path, errors: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    seen, waiting = set(), [main]
    while waiting:
        path = waiting.pop()
        if path != main and not path.is_file():
            warn(f"{main} includes {path}, which is not there, so it was not read.")
        elif path.resolve() not in seen:
            seen.add(path.resolve())
            texts[str(path)] = text = latex_manuscript.without_comments(_text_of(path, errors))
            waiting += [main.parent / name for name in latex_manuscript.files_included(text)][::-1]
    return texts


def _markdown_cells(path: Path, saved: str) -> dict[str, str]:
    with notebook_cells(path, saved) as cells:
        return {at: _cleaned(text) for at, text, cell in cells if cell["cell_type"] == "markdown"}


def _text_of(path: Path, errors: str) -> str:
    if path.suffix.lower() in (".doc", ".odt", ".pdf", ".rtf", ".zip"):
        raise WebError(Code.INVALID_INPUT, f"{path} is not a text file.", _CONVERT)
    return _cleaned(read_text(path, errors=errors))


def _cleaned(text: str) -> str:
    """Characters that we use for citations must not come from the writer."""
    return CITATION.sub("\ufffd", text.replace("\r\n", "\n"))
