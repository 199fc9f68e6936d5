"""The parameters, headers and body of an API request, as Python objects or as a flag's text.

No message here repeats a value, since any of them may be a secret.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from datetime import date
from numbers import Number
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, quote, urlencode

from webmagic.errors import Code, WebError, warn
from webmagic.text.credentials import MASK
from webmagic.text.option_names import spell
from webmagic.text.urls import parameters, without_parameters

MAX_BODY_BYTES = 20_000_000
MAX_HEADER_CHARS = 32_000

Pairs = list[tuple[str, str]]

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)  # RFC 9110's token
_OUR_HEADERS = (
    *("accept-encoding", "connection", "content-length", "expect", "host"),
    *("proxy-authorization", "te", "transfer-encoding", "upgrade"),
)
_FORM = re.compile(r"[\w.%\[\]-]+=")
_FORM_TYPE = "application/x-www-form-urlencoded"


class PostBody(NamedTuple):
    """What a POST sends. It is never stored: only a digest is."""

    option: str  # "json" or "data"
    content: bytes
    content_type: str
    tree: Any = None  # its JSON value, or a form's values by name; None if it is neither


def parse_params(given: Any) -> Pairs:
    return [] if given is None else _pairs("params", given, "=")


def with_params(url: str, params: Pairs) -> str:
    """Add parameters to an address. Its own stay, so that a `Link` takes the same arguments."""
    names = {name for name, _ in params}
    url = without_parameters(url, lambda name, value: name in names and value == MASK)
    present = parameters(url)
    taken = {name for name, _ in present}
    spaced = [(name, value.replace("+", " ")) for name, value in present]
    for name in sorted(names & taken):
        if any(pair not in present and pair not in spaced for pair in params if pair[0] == name):
            warn(f"The address has its own {name}, so the one in {spell('params')} is left out.")
    if not (added := [pair for pair in params if pair[0] not in taken]):
        return url
    address, mark, fragment = url.partition("#")
    joint = "" if address.endswith(("?", "&")) else "&" if "?" in address else "?"
    return address + joint + urlencode(added, safe=",:/$", quote_via=quote) + mark + fragment


def parse_headers(given: Any) -> dict[str, str]:
    """Return the headers by their lower-case names, in order of name."""
    headers: dict[str, str] = {}
    for spelt, text in [] if given is None else _pairs("headers", given, ":"):
        name, value = spelt.strip().lower(), text.strip()
        if not _HEADER_NAME.fullmatch(name):
            raise _bad("headers", "has a name that no header can have", "Give names like Accept.")
        if name == "user-agent":
            fix = "To tell a site who you are, set fetch.contact."
            raise _bad("headers", "cannot replace the User-Agent, which is always truthful", fix)
        if name in _OUR_HEADERS:
            raise _bad("headers", f"cannot set {name}, which webmagic sets", "Leave it out.")
        if not (value.isascii() and value.isprintable()):
            problem = f"has a line break or a non-ASCII character in {name}"
            raise _bad("headers", problem, "Copy its value again, on its own.")
        joint = "; " if name == "cookie" else ", "
        headers[name] = headers[name] + joint + value if name in headers else value
    if sum(map(len, [*headers, *headers.values()])) > MAX_HEADER_CHARS:
        raise _bad("headers", f"is over {MAX_HEADER_CHARS:,} characters", "Send less.")
    return dict(sorted(headers.items()))


def parse_body(as_json: Any, as_data: Any) -> PostBody | None:
    if as_json is None and as_data is None:
        return None
    if as_json is not None and as_data is not None:
        raise _bad("json", f"and {spell('data')} are both given", "A request has one body.")
    body = _json_body(as_json) if as_data is None else _data_body(as_data)
    if len(body.content) > MAX_BODY_BYTES:
        raise _bad(body.option, f"is over {MAX_BODY_BYTES:,} bytes", "Send it in parts.")
    return body


def _json_body(given: Any) -> PostBody:
    try:
        value = json.loads(given) if isinstance(given, str | bytes) else given
        content = json.dumps(value, allow_nan=False, separators=(",", ":"), default=_plain).encode()
        return PostBody("json", content, "application/json", json.loads(content))
    except (ValueError, TypeError, RecursionError) as error:
        fix = "Give a dict, a list, or JSON text with double quotation marks."
        raise _bad("json", f"is not JSON ({error})", fix) from None


def _plain(value: Any) -> Any:
    """Turn a date, or a value of NumPy's or pandas', into one that JSON has."""
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def _data_body(given: Any) -> PostBody:
    if isinstance(given, bytes):
        try:
            tree = _data_body(given.decode()).tree  # encoded JSON or a form may hold a key too
        except UnicodeDecodeError:
            tree = None
        return PostBody("data", given, "application/octet-stream", tree)
    if not isinstance(given, str):
        pairs = _pairs("data", given, "=")
        return PostBody("data", urlencode(pairs).encode(), _FORM_TYPE, _by_name(pairs))
    content = _checked_text("data", given).encode()
    if _FORM.match(given):
        pairs = parse_qsl(given, keep_blank_values=True, errors="surrogateescape")
        return PostBody("data", content, _FORM_TYPE, _by_name(pairs))
    try:
        return PostBody("data", content, "application/json", json.loads(given))
    except (ValueError, RecursionError):
        return PostBody("data", content, "text/plain; charset=utf-8")


def _by_name(pairs: Pairs) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return values


def _pairs(argument: str, given: Any, separator: str) -> Pairs:
    """Read a mapping, or a list of mappings, pairs and texts. A list of values repeats its name."""
    fix = f"Give a dict, or text such as name{separator}value."
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise _bad(argument, f"cannot be a {type(given).__name__}", fix)
    items: list[tuple[Any, Any]] = []
    for entry in [given] if isinstance(given, str | Mapping) else given:
        if isinstance(entry, Mapping):
            items += entry.items()
        elif isinstance(entry, str) and separator in entry:
            items.append(entry.partition(separator)[::2])
        elif isinstance(entry, tuple | list) and len(entry) == 2:
            items.append((entry[0], entry[1]))
        else:
            raise _bad(argument, "has an entry that is not a name with a value", fix)
    return [
        (_text(argument, name), _text(argument, one))
        for name, value in items
        for one in _values(value)
        if one is not None
    ]


def _values(value: Any) -> Iterable[Any]:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)  # or the address would differ from one run to the next
    is_single = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    return [value] if is_single else value


def _text(argument: str, value: Any) -> str:
    if isinstance(value, str):
        return _checked_text(argument, value)
    if str(value) in ("nan", "<NA>", "NaT"):
        raise _bad(argument, "has a missing value", "Give None to leave one out.")
    if isinstance(value, date):
        return value.isoformat()
    if str(value) in ("True", "False"):
        return str(value).lower()
    if isinstance(value, Number):
        return str(value)
    fix = "Give texts, numbers, dates, or lists of those."
    raise _bad(argument, f"cannot hold a {type(value).__name__}", fix)


def _checked_text(argument: str, text: str) -> str:
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise _bad(argument, "holds a broken character", "Type it again, or save it as UTF-8.")
    return text


def _bad(argument: str, problem: str, fix: str) -> WebError:
    return WebError(Code.INVALID_INPUT, f"{spell(argument)} {problem}.", fix)
