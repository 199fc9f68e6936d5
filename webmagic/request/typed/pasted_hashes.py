"""Hashes, as people paste them where an address may also stand."""

from __future__ import annotations

import re
from typing import Any

from webmagic.errors import Code, WebError
from webmagic.request.typed.pasted_lists import cells_of
from webmagic.text.hashes import CUT_SHORT, SCHEME

_BETWEEN = re.compile(r"""[\s,;"'“”‘’`<>()\[\]]+""")
# With no prefix, fewer digits could be a year or a word.
_HASH = re.compile(rf"{SCHEME}\S*|[0-9a-f]{{8,64}}{CUT_SHORT}", re.IGNORECASE)


def hashes_given(given: Any) -> list[str]:
    """Return the entries of a string or collection if they are hashes, and otherwise nothing."""
    if hasattr(given, "columns"):
        return []
    cells = cells_of(given, "url")
    lines = [[] if cell.startswith("http") else _hashes_on(cell) for cell in cells]
    if all(lines):
        return [digest for line in lines for digest in line]
    if any(":" in digest for line in lines for digest in line):
        cause = "There are both hashes and addresses."
        raise WebError(Code.INVALID_INPUT, cause, "Give them in two calls.")
    return []


def _hashes_on(line: str) -> list[str]:
    words = [word for word in _BETWEEN.split(line.partition(" #")[0]) if word.strip("-*•")]
    return words if all(map(_HASH.fullmatch, words)) else []
