"""Slips in a magic's text, caught before they reach a provider as a query."""

from __future__ import annotations

import re
from collections.abc import Container
from difflib import get_close_matches

from webmagic.errors import Code, WebError, warn
from webmagic.notebook.flags import flags_of, options_of
from webmagic.request.options import Expected, Option
from webmagic.text import one_line

_END_OF_FLAGS = re.compile(r"(?:^|\s)--(?:\s|$)")
_FLAG_LIKE = re.compile(
    r"(?<!\S)(?P<dashes>--?|[–—])(?P<name>[a-z][a-z_-]*)(?![^\s=])(?=[\s=]*(?P<value>\S*))",
    re.IGNORECASE,
)
_SUBSTITUTED = re.compile(r"\$(\w+)|\$?\{(\w+)\}")
_EXPRESSION = re.compile(r"[${]*([^\W\d]\w*)(?P<part>\[.*|\.(?:url|loc|iloc|head)\b[^/]*)?\}?")
_NEAR = 0.8  # --limt is a slip, and --include is another program's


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
                    raise WebError(Code.INVALID_INPUT, cause, f"See %{magic} --help")
                continue
            name, leads = names[0], found.start() == 0
            if magic != "web_search":  # in a path or an address, it has no other meaning
                is_slip = True
            elif found["dashes"] == "-":  # also how a search leaves a word out
                is_slip = (leads and typed == name) or (name == "limit" and value.isdigit())
            else:
                option = options_of(magic)[known[name]]
                is_slip = (leads and typed == name) or _could_take(option, value)
            if is_slip:
                cause = f"{found[0]} in {one_line(line, 60)!r} looks like --{name}."
                fix = (
                    f"Write --{name} straight after %{magic}. "
                    "To send it as typed, end the flags with a lone --."
                )
                raise WebError(Code.INVALID_INPUT, f"{cause} Nothing was sent.", fix)
            if found[0] == f"--{name}":
                warn(f"--{name} is sent as part of the query. Flags go first.")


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
        raise WebError(Code.INVALID_INPUT, cause, fix)
