"""Finding the hashes that a notebook or a document cites. Nothing in the file is run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from webmagic.errors import Code, WebError
from webmagic.storage.objects import PREFIX

# A container image's digest and a pinned requirement share our spelling, and are not ours.
# Stray letters are taken in: a mistyped hash must be reported, not passed over.
_CITATION = re.compile(
    r"(?<!@)(?<!--hash=)(?:sha256:|hash://sha256/)\{?([0-9a-f]{4}[0-9a-z]*|(?-i:[0-9a-z]{32,}))",
    re.IGNORECASE | re.ASCII,
)
_BARE_IN_A_CALL = re.compile(r"""webmagic\.(?:load|open|tables|quote)\(\s*["']([0-9a-f]{4,})["']""")
# How authors let a long hash break across lines.
_BREAK_HINT = re.compile(
    r"(?=[\\<&\u00ad\u200b])(?<![0-9a-f]{64})"
    r"(?:\\(?:allowbreak|linebreak|seqsplit)(?:\{\}| )?|\\-|<wbr/?>|&shy;|[\u00ad\u200b])"
    r"(?=\{?[0-9a-f]+(?![0-9a-z]))",
    re.IGNORECASE,
)
_DRAWN = re.compile(r'title="sha256:(\w+)"')


class Citation(NamedTuple):
    typed: str  # "sha256:" and a whole hash, a prefix of one, or a mistyping
    place: str


class CitingDocument(NamedTuple):
    citations: list[Citation]
    code: list[str]  # a notebook's code cells
    unrecorded_code: list[str]  # those whose outputs list no hash


def read_document(path: Path) -> CitingDocument:
    text = _text(path)
    if path.suffix.lower() != ".ipynb":
        citations = [
            Citation(typed, f"{path} line {number}")
            for number, line in enumerate(text.split("\n"), 1)
            for typed in _hashes_in(line)
        ]
        code = [text] if path.suffix.lower() == ".py" else []
        return CitingDocument(citations, code, code)
    try:
        return _notebook(orjson.loads(text)["cells"], path)
    except (ValueError, LookupError, TypeError, AttributeError):
        fix = "Open it in Jupyter and save it again; look for a merge conflict's markers."
        raise WebError(Code.INVALID_INPUT, f"{path} is not a readable notebook.", fix) from None


def _text(path: Path) -> str:
    fix = "Give an archive, a notebook, or a text file such as Markdown, LaTeX or BibTeX."
    if path.is_dir():
        raise WebError(Code.INVALID_INPUT, f"{path} is a folder, and not an archive.", fix)
    try:
        # Hashes are ASCII, so an older encoding elsewhere in the file does no harm.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        cause = f"Cannot read {path}: {error.strerror}."
        raise WebError(Code.INVALID_INPUT, cause, "Check the path.") from None
    if "\0" in text or text.startswith("%PDF-"):
        raise WebError(Code.INVALID_INPUT, f"{path} is not UTF-8 text.", fix)
    return text


def _hashes_in(text: str) -> list[str]:
    joined = _BREAK_HINT.sub("", text)
    found = [*_CITATION.findall(joined), *_BARE_IN_A_CALL.findall(joined)]
    return [PREFIX + digits.lower() for digits in found]


def _notebook(cells: list[Any], path: Path) -> CitingDocument:
    document = CitingDocument([], [], [])
    for number, cell in enumerate(cells, 1):
        source = "".join(cell["source"])
        outputs = cell.get("outputs", ())
        found = [*_hashes_in(source), *(typed for one in outputs for typed in _shown_by(one))]
        place = f"{path} cell {number}"
        document.citations.extend(Citation(typed, place) for typed in dict.fromkeys(found))
        if cell["cell_type"] == "code":
            document.code.append(source)
            if not any(_ours(output).get("hashes") for output in outputs):
                document.unrecorded_code.append(source)
    return document


def _ours(output: Any) -> Any:
    return output.get("metadata", {}).get("webmagic", {})


def _shown_by(output: Any) -> Iterator[str]:
    ours, data = _ours(output), output.get("data", {})
    if ours.get("cites") is False:
        return
    if listed := ours.get("hashes"):
        # A page's own text may mention hashes too. Escaping keeps it out of these two places.
        yield from _hashes_in(" ".join(listed))
        yield from (PREFIX + one for one in _DRAWN.findall("".join(data.get("text/html", ""))))
        return
    yield from _hashes_in("".join(output.get("text", "")))
    for kind, content in data.items():
        if kind.startswith("text/"):
            yield from _hashes_in("".join(content))
        elif kind == "application/json":
            yield from _hashes_in(orjson.dumps(content).decode())
