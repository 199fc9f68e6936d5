"""What a cell shows, as the lines of text by which two runs are compared."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from webmagic.text import one_line
from webmagic.text.credentials import DUMMY, MASK

# What stands in a run's outputs for the scratch folders, whose paths are never the same twice.
FOLDER, PROJECT, HOME, TEMPORARY = "<folder>", "<project>", "<home>", "<tmp>"

_STAND_IN = re.compile(f"({MASK}|{FOLDER}|{PROJECT}|{HOME}|{TEMPORARY})")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_MEMORY_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]{6,16}\b")
_DRAWS = re.compile(r"<(?:img|svg|canvas|iframe|video|audio|script)\b", re.IGNORECASE)
# Notebooks saved with 0.4.0 give a status line the same metadata as a table, so only this tells.
_STATUS_LINE = re.compile(r'<div [^>]*>(?:<div style="font-size:12px">|</div>$)')
_ALREADY_LOADED = re.compile(r"The \S+ extension is already loaded\..*\n +%reload_ext \S+")
_RUNS_PIP = re.compile(r"\bpip3?\b.*\binstall\b")
_PIP = re.compile(
    r"""Requirement\ already\ satisfied | Collecting\ \S+(?:\ \(from\ .*)?$
    | Looking\ in\ (?:indexes|links)
    | (?:Downloading|Using\ cached)\ \S+\ \([\d.]+\ (?:bytes|[kMG]B)\) | ━.*B/s
    | Installing\ (?:collected|build|backend) | Successfully\ (?:installed|uninstalled|built)
    | Defaulting\ to\ user | Preparing\ metadata | Getting\ requirements | Stored\ in\ directory
    | (?:Building|Created)\ wheel | (?:Attempting\ un|Un)install | Found\ existing\ installation
    | Note:\ you\ may\ need\ to\ restart | \[notice\] | DEPRECATION:
    | WARNING:.*(?:pip|PATH|distribution|Retrying)""",
    re.VERBOSE,
)
# This is their standard error, which `!` mixes into what a cell prints.
_RUNS_DOWNLOADER = re.compile(r"\b(?:wget|curl)\b")
_DOWNLOADER = re.compile(
    r"""--\d{4}-\d\d-\d\d\ [\d:]{8}--\  | (?:Resolving|Connecting\ to)\ .*\.\.\.
    | Reusing\ existing\ connection | (?:HTTP|Proxy)\ request\ sent
    | Length:\ (?:\d+|unspecified)\ (?:\(\S+\)\ )?\[\w+/
    | Saving\ to:\ [‘'] | Location:\ .*\[following\] | Loaded\ CA\ certificate
    | .*\[[ <=>]+\].*B/s | \d+K[ .]+.*=[\d.]+m?s$ | \d+K\ \.{10}
    | \d{4}-\d\d-\d\d\ [\d:]{8}\ (?:\(.*/s\)\ -\ |URL:)
    | %\ Total\ %\ Received | Dload\ Upload
    | [\#=O -]*\#[\#=O -]*(?:[\d.]+%)?$""",
    re.VERBOSE,
)
# In a pipe, the data may follow curl's meter on the same line.
_CURL_METER = re.compile(
    r"(?:\r|^)[ \d.kMG]{45}(?: [-\d ]{2}:[-\d]{2}:[-\d]{2}){3} [ \d.kMG]{5}", re.MULTILINE
)


def source_of(cell: Mapping[str, Any]) -> str:
    return "".join(cell["source"])


def lines_of(cell: Mapping[str, Any]) -> list[str]:
    """Return a cell's printed text, and then its results. Spacing and blank lines do not count."""
    outputs, source = cell.get("outputs", ()), source_of(cell)
    printed = "".join("".join(one["text"]) for one in outputs if one.get("name") == "stdout")
    printed = _CURL_METER.sub("", _ALREADY_LOADED.sub("", printed))
    # The two lines of %time are one measurement, and either alone may repeat by chance.
    lines = _split(re.sub(r"\r?\n(?=Wall time: )", " ", printed))
    for runs, chatter in ((_RUNS_PIP, _PIP), (_RUNS_DOWNLOADER, _DOWNLOADER)):
        if runs.search(source):
            lines = [line for line in lines if not chatter.match(line)]
    return lines + [line for output in outputs for line in _split(_result(output))]


def errors_of(cell: Mapping[str, Any]) -> list[str]:
    errors = (one for one in cell.get("outputs", ()) if one["output_type"] == "error")
    return [" ".join(_split(_result(error))) for error in errors]


def with_text_changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: with_text_changed(one, change) for name, one in value.items()}
    if isinstance(value, list):
        return [with_text_changed(one, change) for one in value]
    return change(value) if isinstance(value, str) else value


def left_out_of(cell: Mapping[str, Any]) -> str:
    """Say which of a cell's results `lines_of` cannot speak for, if any."""
    for output in cell.get("outputs", ()):
        if _is_picture(output):
            return "Pictures are not compared."
        if _ours(output).get("cites") is False:
            return "webmagic's reports, of an archive or a check, are not compared."
    return ""


def with_stand_ins(shown: list[str], replayed: list[str]) -> list[str]:
    """Where a replay has a dummy or a scratch folder, put the same in the lines shown before."""
    known = set(replayed)
    patterns = deque((line, _pattern(line)) for line in replayed if _STAND_IN.search(line))

    def stood_in(line: str) -> str:
        for _ in range(len(patterns)):  # from the last match on, since lines come in their order
            one, pattern = patterns[0]
            patterns.rotate(-1)
            if pattern.fullmatch(line):
                return one
        return line

    return [line if line in known else stood_in(line) for line in shown]


def _pattern(line: str) -> re.Pattern[str]:
    def piece(text: str) -> str:
        if text == MASK:
            return r"\S{8,}"
        return r"(?:/|~|[A-Z]:).*" if _STAND_IN.fullmatch(text) else re.escape(text)

    return re.compile("".join(map(piece, _STAND_IN.split(line))))


def _split(text: str) -> list[str]:
    text = DUMMY.sub(MASK, _MEMORY_ADDRESS.sub("0x", _COLOUR.sub("", text)))
    # A carriage return redraws its line, and Jupyter saves only the last drawing.
    lines = (one_line(line.rstrip("\r").rpartition("\r")[2]) for line in text.split("\n"))
    return list(filter(None, lines))


def _is_picture(output: Mapping[str, Any]) -> bool:
    """Widgets and interactive charts count too: their text says nothing of what they show."""
    data = output.get("data", {})
    is_drawn = bool(_DRAWS.search("".join(data.get("text/html", ""))))
    return is_drawn or any(not kind.startswith(("text/", "application/json")) for kind in data)


def _ours(output: Mapping[str, Any]) -> Any:
    return output.get("metadata", {}).get("webmagic", {})


def _result(output: Mapping[str, Any]) -> str:
    if output["output_type"] == "error":
        return f"{output['ename']}: {output['evalue']}"
    data, ours = output.get("data", {}), _ours(output)
    is_status = ours and _STATUS_LINE.match("".join(data.get("text/html", "")))
    if is_status or "used" in ours or ours.get("cites") is False:
        return ""  # how a request was answered, or what the store and archive hold by now
    if "text/html" in data:
        html = "".join(data["text/html"])
        # Our missing text is None in pandas 2 and NaN in pandas 3. In other tables the change may
        # be real, as when `read_csv` began to take the word "None" for a missing value.
        return _text_of_html(html.replace("<td>None</td>", "<td>NaN</td>") if ours else html)
    kinds = () if _is_picture(output) else ("text/markdown", "text/latex", "text/plain")
    text = next(("".join(data[kind]) for kind in kinds if kind in data), "")
    return repr(data["application/json"]) if "application/json" in data else text


def _text_of_html(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(" ".join(html.split()))
    page.strip_tags(["script", "style"])
    for node in page.css("tr, p, div, li, br, pre, h1, h2, h3, h4, h5, h6"):
        node.insert_after("\n")
    return page.text(separator=" ")
