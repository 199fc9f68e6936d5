"""A magic's leading --flags, and slips in the text after them, which is kept exactly as typed."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from difflib import get_close_matches
from typing import Any

from webmagic.errors import Code, WebError, suggestion, warn
from webmagic.request.operations import OPERATIONS
from webmagic.request.options import Expected, Option
from webmagic.text import one_line
from webmagic.text.hashes import SCHEME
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
        "ignore": Option(
            "a header, cookie or parameter that changes with each run", "NAME", repeats=True
        ),
        "close": Option("close the open archive"),
    },
    "web_verify": {
        "quotes": Option("also check each quotation against its source"),
        "links": Option("also check that each cited address was read"),
    },
}

# A word processor turns "--" into a dash.
_FLAG = re.compile(r"\s*(?:--(?P<name>[^\s=]*)|[–—](?P<dashed>[a-z-]+)(?=[\s=]|$))(?P<equals>=?)")
_VALUE = re.compile(r"""\s*(?:"([^"]*)"(?!\S)|'([^']*)'(?!\S)|((?!--)\S+))""")
_COMMENT = re.compile(r"(?:^|\s)#\s.*")
_TRAILING = re.compile(r"\s--([a-z-]+)(?=[\s=]|$)")

_END_OF_FLAGS = re.compile(r"(?:^|\s)--(?:\s|$)")
_FLAG_LIKE = re.compile(
    r"(?<!\S)(?P<dashes>--?|[–—])(?P<name>[a-z][a-z_-]*)(?![^\s=])(?=[\s=]*(?P<value>\S*))",
    re.IGNORECASE,
)
_SUBSTITUTED = re.compile(r"\$(\w+)|\$?\{(\w+)\}")
_EXPRESSION = re.compile(r"[${]*([^\W\d]\w*)(?P<part>\[.*|\.(?:url|loc|iloc|head)\b[^/]*)?\}?")
_HASH_LINE = re.compile(rf"^\W*({SCHEME}[0-9a-f]{{6,}})(?!\w)", re.IGNORECASE | re.MULTILINE)
_NEAR = 0.8  # --limt is a slip, and --include is another program's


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


def check_flags(magic: str, text: str) -> None:
    """Refuse what reads as one of our flags. One whose value could not be ours is a query."""
    known = flags_of(magic)
    for line in text.splitlines():
        line = _END_OF_FLAGS.split(line.strip(), maxsplit=1)[0]
        for found in _FLAG_LIKE.finditer(line):
            typed, value = found["name"].lower(), found["value"]
            if not (names := get_close_matches(typed, known, 1, _NEAR)):
                # Such as curl's -H, which would be dropped as a label or sent in the address.
                if magic == "web_fetch" and re.fullmatch(r"-\w|--.+", found[0]):
                    cause = f"%{magic} has no flag {found[0]}. Nothing was sent."
                    raise _error(cause, f"See %{magic} --help")
                continue
            name, leads = names[0], found.start() == 0
            option = options_of(magic)[known[name]]
            if magic != "web_search":  # in a path or an address, it has no other meaning
                is_slip = True
            elif found["dashes"] == "-":  # also how a search leaves a word out
                is_slip = (leads and typed == name) or _is_evidently_for(name, option, value)
            else:
                is_slip = (leads and typed == name) or _could_take(option, value)
            if is_slip:
                cause = f"{found[0]} in {one_line(line, 60)!r} looks like --{name}."
                fix = (
                    f"Write --{name} straight after %{magic}. "
                    "To send it as typed, end the flags with a lone --."
                )
                raise _error(f"{cause} Nothing was sent.", fix)
            if found[0] == f"--{name}":
                warn(f"--{name} is sent as part of the query. Flags go first.")


def _is_evidently_for(name: str, option: Option, value: str) -> bool:
    """Say whether the value is of the flag's own kind: a provider, a number, a date or a domain."""
    if name == "provider":
        from webmagic.providers import registry

        first = value.strip("\"'").lower().partition(",")[0]
        return bool(get_close_matches(first, ["auto", *registry.every()], 1, _NEAR))
    return bool(option.metavar and option.parse) and _could_take(option, value)


def _could_take(option: Option, value: str) -> bool:
    if not option.metavar:
        return True
    if option.metavar == "DOMAIN" and "." not in value:  # rsync --exclude node_modules
        return False
    try:
        if option.parse and value:
            option.parse(value.strip("\"'"))
    except (Expected, ValueError, WebError):
        return False
    return bool(value)


def check_no_hash(magic: str, text: str) -> None:
    """Refuse a hash as a query. It names what is stored here, and no provider knows it."""
    if magic == "web_search" and (found := _HASH_LINE.search(text)):
        cause = f"{one_line(found[1], 20)} is a hash, and not a query. Nothing was sent."
        fix = "To send it as typed, end the flags with a lone --. For its stored rows, run"
        raise _error(cause, f"{fix} %web_fetch {found[1]}")


def check_variable(magic: str, text: str, variables: Container[str]) -> None:
    """Refuse a variable that stands where its value was meant. Nothing is ever substituted."""
    is_substitution = bool(_SUBSTITUTED.fullmatch(text))
    found = _EXPRESSION.fullmatch(text)
    if not found:
        return
    if magic == "web_search":  # "$AAPL" and "hits" are good queries
        is_slip = is_substitution and found[1] in variables
    else:
        is_slip = is_substitution or found[1] in variables
    if is_slip:
        cause = f"%{magic} takes {one_line(text, 60)} as typed, and not as Python."
        fix = f"Use %{magic} --from {found[1]}"
        if found["part"]:
            fix = f"Assign it to a variable, and use %{magic} --from NAME"
        raise _error(cause, fix)


def _error(cause: str, fix: str) -> WebError:
    return WebError(Code.INVALID_INPUT, cause, fix)
