"""Opening a manuscript or a saved notebook, within a limit on its size."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from webmagic.errors import Code, WebError

MAX_BYTES = 200_000_000  # a notebook or a Word file may be mostly pictures
GIVE_TEXT = "Give an archive, a notebook, a Word file, or text such as Markdown, LaTeX or BibTeX."

Cell = tuple[str, str, Any]  # its place, its source, and all that was saved of it


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES:
                cause = (
                    f"{path} is over {MAX_BYTES // 10**6} MB, which is the limit for a document."
                )
                raise WebError(
                    Code.TOO_LARGE, cause, "Split it, or clear its pictures and outputs."
                )
            yield file
    except OSError as error:
        cause = f"Cannot read {path}: {error.strerror}."
        raise WebError(Code.INVALID_INPUT, cause, "Check the path.") from None


def read_text(path: Path, *, errors: str) -> str:
    try:
        with opened(path) as file, io.TextIOWrapper(file, "utf-8-sig", errors) as decoded:
            text = decoded.read()
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or text.startswith("%PDF-"):
        fix = "Save it as UTF-8." if errors == "strict" else GIVE_TEXT
        raise WebError(Code.INVALID_INPUT, f"{path} is not UTF-8 text.", fix)
    return text


@contextmanager
def notebook_cells(path: Path, text: str) -> Iterator[list[Cell]]:
    """A cell of the wrong shape is reported as such, wherever in the block it comes to light."""
    try:
        cells = enumerate(orjson.loads(text)["cells"], 1)
        yield [(f"{path} cell {number}", "".join(cell["source"]), cell) for number, cell in cells]
    except (ValueError, LookupError, TypeError, AttributeError):
        fix = "Open it in Jupyter and save it again; look for a merge conflict's markers."
        raise WebError(Code.INVALID_INPUT, f"{path} is not a readable notebook.", fix) from None
