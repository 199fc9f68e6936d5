"""Reading a string, a Markdown or LaTeX file or a notebook for its quotations."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import orjson

from webmagic.citations.manuscripts import latex_manuscript, markdown_manuscript
from webmagic.citations.manuscripts.find_quotations import Quotation, quotations_in
from webmagic.citations.manuscripts.given_paths import notebook_cells, read_text
from webmagic.citations.manuscripts.paragraph import CITATION, Citations
from webmagic.errors import Code, WebError, warn
from webmagic.text.hashes import HASH
from webmagic.works.entry import SIGNATURE

_LATEX = (".tex", ".ltx")
_MARKDOWN = (".md", ".markdown", ".qmd", ".rmd", ".ipynb")
_FILE_NAME = re.compile(r"""[^\n"“„«「>]*\.(?:md|markdown|qmd|rmd|tex|txt|ipynb|docx|pdf)""", re.I)
_CONVERT = "Give Markdown, LaTeX, plain text or a notebook. pandoc turns a Word file into Markdown."
_ENTRY = re.compile(r"^\s*@\w+\s*[{(]\s*([^,\s]+)\s*,", re.MULTILINE)
# A reference manager that saves the file again may wrap its lines.
_SIGNED_HASH = re.compile(r"\s+".join([*SIGNATURE.split(), f"({HASH.pattern})"]))


class Manuscript(NamedTuple):
    quotations: list[Quotation]
    hashes: list[str]  # every one that it cites


def names_a_file(text: str) -> bool:
    return bool(_FILE_NAME.fullmatch(text))


def read_string(text: str) -> Manuscript:
    """A string is Markdown unless it shows itself to be LaTeX, and may be indented as code is."""
    text = _cleaned(text)
    text = "\n" * text.startswith("\n") + inspect.cleandoc(text)
    if latex_manuscript.LOOKS_LIKE_LATEX.search(text):
        return _read({"": latex_manuscript.without_comments(text)}, "latex", Path())
    return _read({"": text}, "plain", Path())


def read_file(path: Path, bibliographies: Sequence[Path] = ()) -> Manuscript:
    suffix = path.suffix.lower()
    if suffix in _LATEX:
        return _read(_with_included(path), "latex", path.parent, bibliographies)
    texts = _markdown_cells(path) if suffix == ".ipynb" else {str(path): _text_of(path)}
    return _read(texts, "markdown" if suffix in _MARKDOWN else "plain", path.parent, bibliographies)


def _read(
    texts: dict[str, str],
    syntax: Literal["latex", "markdown", "plain"],
    folder: Path,
    bibliographies: Sequence[Path] = (),
) -> Manuscript:
    """`texts` are a manuscript's files or cells, by their places."""
    reader = latex_manuscript if syntax == "latex" else markdown_manuscript
    named = [name for text in texts.values() for name in reader.bibliographies_named(text)]
    citations = Citations(partial(_hashes_by_key, folder, named, bibliographies))
    paragraphs = (
        partial(latex_manuscript.paragraphs, citations=citations)
        if syntax == "latex"
        else markdown_manuscript.MarkdownReader(citations, is_plain=syntax == "plain").paragraphs
    )
    quotations = [
        quotation
        for place, text in texts.items()
        for quotation in quotations_in(list(paragraphs(text)), citations, place)
    ]
    return Manuscript(quotations, [digest for one in citations.all for digest in one.hashes])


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


def _markdown_cells(path: Path) -> dict[str, str]:
    with notebook_cells(path, _text_of(path)) as cells:
        return {at: _cleaned(text) for at, text, cell in cells if cell["cell_type"] == "markdown"}


def _text_of(path: Path) -> str:
    """In another encoding the quotation marks would be lost, and with them the quotations."""
    if path.suffix.lower() in (".docx", ".doc", ".odt", ".pdf", ".rtf", ".zip"):
        raise WebError(Code.INVALID_INPUT, f"{path} is not a text file.", _CONVERT)
    return _cleaned(read_text(path, errors="strict"))


def _cleaned(text: str) -> str:
    """Characters that we use for citations must not come from the writer."""
    return CITATION.sub("\ufffd", text.replace("\r\n", "\n"))


def _hashes_by_key(folder: Path, names: list[str], given: Sequence[Path]) -> dict[str, list[str]]:
    """Read the files that a manuscript names, or else the BibTeX files beside it."""
    paths = [folder / name.strip() for name in names]
    paths = [one if one.suffix in (".bib", ".json") else Path(f"{one}.bib") for one in paths]
    found: dict[str, list[str]] = {}
    for path in [*(paths or sorted(folder.glob("*.bib"))), *given]:
        for key, entry in _entries(path) if path.is_file() else ():
            if hashes := _SIGNED_HASH.findall(entry):
                found.setdefault(key, hashes)  # as BibTeX keeps the first of two
    return found


def _entries(path: Path) -> Iterator[tuple[str, str]]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if path.suffix != ".json":
        _, *parts = _ENTRY.split(text)
        yield from zip(parts[::2], parts[1::2], strict=True)
        return
    try:
        yield from [(str(item["id"]), str(item.get("note"))) for item in orjson.loads(text)]
    except (ValueError, LookupError, TypeError):
        return  # not CSL-JSON, so each of its keys is reported as unknown
