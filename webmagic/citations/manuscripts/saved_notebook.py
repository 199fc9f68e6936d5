"""What a saved notebook cites, used and shows. Nothing in it is run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

from webmagic.citations.manuscripts.cited_hashes import CitedHash, CitingDocument, hashes_in
from webmagic.citations.manuscripts.used_list import uses_in
from webmagic.errors import Code
from webmagic.text.hashes import PREFIX

_DRAWN = re.compile(r'title="sha256:(\w+)"')
_STATEMENT = re.compile(r"^[ \t]*[^#\s]", re.MULTILINE)
_CANNOT_REPLAY = re.compile(f"{Code.NOT_RECORDED}|{Code.STORE_DAMAGED}|{Code.PIN_CONFLICT}")


def read_notebook(cells: list[Any], path: Path) -> CitingDocument:
    document = CitingDocument()
    tables: dict[str, set[str]] = {}
    not_run: list[str] = []
    for number, cell in enumerate(cells, 1):
        place, source = f"{path} cell {number}", "".join(cell["source"])
        cited = hashes_in(source)
        printed: list[str] = []
        for output in cell.get("outputs", ()):
            ours = output.get("metadata", {}).get("webmagic", {})
            if "used" in ours:
                used = list(uses_in(ours, place))
                document.uses += [(use, place) for use in used]
                cited += [use.hash for use in used if use.hash]
            elif listed := ours.get("hashes"):
                # A page's own text may mention hashes too. Escaping keeps it out of these places.
                drawn = _DRAWN.findall("".join(output.get("data", {}).get("text/html", "")))
                cited += [*hashes_in(" ".join(listed)), *(PREFIX + one for one in drawn)]
                tables.setdefault(place, set()).update(listed)
            elif ours.get("cites") is not False:
                printed += _printed_by(output)
        if code := _why_it_stopped(cell.get("outputs", ())):
            document.stopped[place] = code
        found = dict.fromkeys(cited, False)
        found |= {typed: True for typed in printed if typed not in found}
        document.citations += [CitedHash(typed, place, soft) for typed, soft in found.items()]
        if cell["cell_type"] == "code":
            document.code.append(source)
            if cell.get("execution_count") is not None:
                document.gaps += not_run
                not_run = []
            elif _STATEMENT.search(source):
                not_run.append(place)
    used_hashes = {use.hash for use, _ in document.uses}
    document.gaps += [place for place, shown in tables.items() if shown.isdisjoint(used_hashes)]
    calls_us = bool(tables) or any("webmagic" in one or "%web_" in one for one in document.code)
    document.lacks_list = calls_us and not document.uses
    return document


def _why_it_stopped(outputs: Sequence[Any]) -> str | None:
    """A library may disguise our error, which capture's status line then names."""
    said = [line for one in outputs for line in one.get("traceback", ())[-2:]]
    for output in outputs if said else ():
        if "webmagic" in output.get("metadata", {}) and output["output_type"] == "display_data":
            said += ["".join(output["data"].get("text/plain", ""))]
    code = _CANNOT_REPLAY.search("\n".join(said))
    return code[0] if code else None


def _printed_by(output: Any) -> Iterator[str]:
    yield from hashes_in("".join(output.get("text", "")))
    for kind, content in output.get("data", {}).items():
        if kind.startswith("text/"):
            yield from hashes_in("".join(content))
        elif kind == "application/json":
            yield from hashes_in(orjson.dumps(content).decode())
