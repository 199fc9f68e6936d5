"""A magic's leading --flags. Whatever follows them is kept exactly as typed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from webmagic.errors import Code, WebError, suggestion

SWITCH, VALUE, LIST = "switch", "value", "list"

_BOTH = {"to": VALUE, "from": VALUE, "provider": LIST, "refresh": SWITCH, "repin": SWITCH}
FLAGS = {
    "web_search": _BOTH
    | {"limit": VALUE, "site": LIST, "exclude": LIST, "since": VALUE, "region": VALUE}
    | {"keep-going": SWITCH},
    "web_fetch": _BOTH | {"at": VALUE},
    "web_archive": {"offline": SWITCH, "close": SWITCH},
}

# A word processor turns "--" into a dash.
_FLAG = re.compile(r"\s*(?:--(?P<name>[^\s=]*)|[–—](?P<dashed>[a-z-]+)(?=[\s=]|$))(?P<equals>=?)")
_VALUE = re.compile(r"""\s*(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|((?!--)\S+))""")
_TRAILING = re.compile(r"\s--([a-z-]+)(?=[\s=]|$)")


def parse(magic: str, line: str, *, lift_trailing: bool = False) -> tuple[dict[str, Any], str]:
    """Return the flags, and the rest of the line.

    With `lift_trailing`, flags may also follow the rest, as they do a path.
    """
    known = FLAGS[magic]
    flags: dict[str, Any] = {}
    place = 0
    while flag := _FLAG.match(line, place):
        name = flag["name"] if flag["dashed"] is None else flag["dashed"]
        if flag["dashed"] and name not in known:
            break
        if not name and not flag["equals"]:
            return flags, line[flag.end() :].strip()
        place = _take(magic, known, flags, name, line, flag.end(), bool(flag["equals"]))
    rest = line[place:].strip()
    if lift_trailing and (trailing := _TRAILING.search(rest)):
        more, surplus = parse(magic, rest[trailing.start() :])
        if surplus:
            raise _error(f"%{magic} does not understand {surplus!r}.", f"See %{magic}?")
        return flags | more, rest[: trailing.start()].strip()
    return flags, rest


def misplaced(magic: str, text: str) -> str | None:
    """Return one of the magic's flags that comes too late to be read as one."""
    return next((name for name in _TRAILING.findall(text) if name in FLAGS[magic]), None)


def _take(
    magic: str,
    known: Mapping[str, str],
    flags: dict[str, Any],
    name: str,
    line: str,
    place: int,
    has_equals: bool,
) -> int:
    if name not in known:
        spelt = [f"--{flag}" for flag in known]
        fix = suggestion(f"--{name}", spelt) or f"It takes {', '.join(spelt)}. "
        raise _error(f"%{magic} has no flag --{name}.", f"{fix}A lone -- ends the flags.")
    if known[name] == SWITCH:
        if has_equals:
            raise _error(f"--{name} takes no value.", "Give the flag alone.")
        flags[name] = True
        return place
    if known[name] == VALUE and name in flags:
        raise _error(f"--{name} is given twice.", "Keep one.")
    value = ""
    # "--site a.org, b.org" goes on after its comma.
    while not value or (known[name] == LIST and value.endswith(",")):
        found = _VALUE.match(line, place)
        if not found or not found[found.lastindex or 0]:
            raise _error(f"--{name} needs a value.", f"See %{magic}?")
        value, place = value + found[found.lastindex or 0], found.end()
    flags[name] = [*flags.get(name, ()), value] if known[name] == LIST else value
    return place


def _error(cause: str, fix: str) -> WebError:
    return WebError(Code.INVALID_INPUT, cause, fix)
