"""Finding the running notebook when a cell verifies it by a name that it may no longer have.

No front end reliably tells a kernel which file it serves. So after Save As or a rename, the cell
would go on checking the original, and say "No fault" of a file that it never read.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_NAMES_FROM_FRONT_ENDS = ("__session__", "__vsc_ipynb_file__")


def with_own_copies(paths: Sequence[str], line: str, namespace: Mapping[str, Any]) -> list[str]:
    """Add the notebooks that hold this same `%web_verify` line, and may be the running one."""
    told = {Path(str(namespace.get(name, ""))).name for name in _NAMES_FROM_FRONT_ENDS}
    found: list[str] = []
    for given in paths:
        named = Path(given)
        exists = named.is_file()
        copies = []
        if named.suffix == ".ipynb" and (not exists or _holds(named, line)):
            # A copy that was last saved before the original is a backup, and is left alone.
            since = named.stat().st_mtime if exists else 0
            copies = [
                str(other)
                for other in sorted(Path().glob("*.ipynb"))
                if other.is_file()
                and other.resolve() != named.resolve()
                and (other.name in told or other.stat().st_mtime >= since)
                and _holds(other, line)
            ]
        found += [given, *copies] if exists or not copies else copies
    return found


def _holds(notebook: Path, line: str) -> bool:
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (OSError, ValueError, LookupError, TypeError):
        return False
    words = ["%web_verify", *line.split()]
    return any(one.split()[-len(words) :] == words for cell in code for one in cell.splitlines())
