"""Bringing a notebook's citations up to date, and saving it for readers who have no kernel."""

import json
import os
import re

import nbformat

_CITATION = re.compile(r"sha256:[0-9a-f]+")
_WIDGET = "application/vnd.jupyter.widget-view+json"


def refresh_citations(notebook, archive):
    """Rewrite the hashes in each cell whose `cites` metadata lists their URLs, in order."""
    recordings = [json.loads(path.read_bytes()) for path in archive.glob("requests/*.json")]
    newest_first = sorted(recordings, key=lambda one: one["recorded_at"], reverse=True)
    pins = {one["request"].get("url"): one["hash"] for one in newest_first}
    for cell in notebook.cells:
        cited = zip(_CITATION.findall(cell.source), cell.metadata.get("cites", ()), strict=True)
        for old, url in cited:
            cell.source = cell.source.replace(old, pins[url][: len(old)])


def save(notebook, path):
    """Write it without what belongs to this machine: its folder, its Python and its widgets."""
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            data.pop(_WIDGET, None)  # which leaves the panel's static summary
            for kind in data.keys() & {"text/plain", "text/html"}:
                data[kind] = data[kind].replace(f"{path.parent}{os.sep}", "notebooks/")
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
