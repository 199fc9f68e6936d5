"""A magic's leading --flags. Whatever follows them is kept exactly as typed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from webmagic.errors import Code, WebError, suggestion
from webmagic.request.operations import OPERATIONS
from webmagic.request.options import Option
from webmagic.text.option_names import flag_for

_FOR_EVERY_REQUEST = {
    "to": Option("also assign the table to NAME", "NAME"),
    "from": Option("take a string, list or Series, or a table's column, from NAME", "NAME"),
}
_OWN_OPTIONS = {
    "web_archive": {
        "offline": Option("replay only, and send nothing"),
        "capture": Option("also record and replay what pandas, requests and others send"),
        "allow": Option(
            "capture this host's keyed, POST or private requests", "HOST", repeats=True
        ),
        "close": Option("close the open archive"),
    },
    "web_verify": {"quotes": Option("also check each quotation against its source")},
}

# A word processor turns "--" into a dash.
_FLAG = re.compile(r"\s*(?:--(?P<name>[^\s=]*)|[–—](?P<dashed>[a-z-]+)(?=[\s=]|$))(?P<equals>=?)")
_VALUE = re.compile(r"""\s*(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|((?!--)\S+))""")
_COMMENT = re.compile(r"(?:^|\s)#\s.*")
_TRAILING = re.compile(r"\s--([a-z-]+)(?=[\s=]|$)")


def options_of(magic: str) -> dict[str, Option]:
    """Return a magic's options, by their names in Python."""
    if magic in _OWN_OPTIONS:
        return _OWN_OPTIONS[magic]
    return _FOR_EVERY_REQUEST | OPERATIONS[magic.removeprefix("web_")].options


def flags_of(magic: str) -> dict[str, str]:
    """Return each flag, without its dashes, with its option's name."""
    return {flag_for(name).removeprefix("--"): name for name in options_of(magic)}


def help_for(magic: str) -> str:
    usages = {
        f"{flag_for(name)} {option.metavar}": option.help
        for name, option in options_of(magic).items()
    }
    width = max(map(len, usages))
    return "\n".join(f"{usage:{width}}  {help}" for usage, help in usages.items())


def parse(magic: str, line: str, *, lift_trailing: bool = False) -> tuple[dict[str, Any], str]:
    """Return the options that were given, by their names in Python, and the rest of the line.

    With `lift_trailing`, flags may also follow the rest, as they do a path.
    """
    known = flags_of(magic)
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
    if lift_trailing and (trailing := _TRAILING.search(_COMMENT.sub("", rest))):
        more, surplus = parse(magic, rest[trailing.start() :])
        if surplus and not surplus.startswith("#"):
            raise _error(f"%{magic} does not understand {surplus!r}.", f"See %{magic}?")
        return flags | more, rest[: trailing.start()].strip()
    return flags, rest


def ends_flags(line: str, rest: str) -> bool:
    """Say whether a lone -- came before `rest`, which `parse` returned for this line."""
    return line.rstrip().removesuffix(rest).split()[-1:] == ["--"]


def _take(
    magic: str,
    known: Mapping[str, str],
    flags: dict[str, Any],
    name: str,
    line: str,
    place: int,
    has_equals: bool,
) -> int:
    if name == "help":
        raise _error("--help stands alone.", f"Run %{magic} --help")
    if name not in known:
        spelt = [f"--{flag}" for flag in known]
        fix = suggestion(f"--{name}", spelt) or f"It takes {', '.join(spelt)}. "
        raise _error(f"%{magic} has no flag --{name}.", f"{fix}A lone -- ends the flags.")
    argument = known[name]
    option = options_of(magic)[argument]
    if not option.metavar:
        if has_equals:
            raise _error(f"--{name} takes no value.", "Give the flag alone.")
        flags[argument] = True
        return place
    if not option.repeats and argument in flags:
        raise _error(f"--{name} is given twice.", "Keep one.")
    value = ""
    # "--site a.org, b.org" goes on after its comma.
    while not value or (option.repeats and value.endswith(",")):
        found = _VALUE.match(line, place)
        if not found or not found[found.lastindex or 0]:
            raise _error(f"--{name} needs a value.", f"See %{magic}?")
        value, place = value + found[found.lastindex or 0], found.end()
    flags[argument] = [*flags.get(argument, ()), value] if option.repeats else value
    return place


def _error(cause: str, fix: str) -> WebError:
    return WebError(Code.INVALID_INPUT, cause, fix)
