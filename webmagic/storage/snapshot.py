"""The snapshot: everything that a table is built from, as canonical JSON."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

import orjson

from webmagic.errors import Code, WebError
from webmagic.model import canonical_json
from webmagic.storage.folder_reader import refusal
from webmagic.storage.objects import Objects, WritableObjects, is_hash

FORMAT = 1
MAX_BYTES = 256_000_000
# Keys are sorted and this one sorts first, so a snapshot is known by its first bytes.
_TYPE = {"@type": "webmagic snapshot"}
OPENING = canonical_json(_TYPE)[:-1]

# One spelling only, so that times sort as text.
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", re.ASCII)


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def is_timestamp(value: object) -> bool:
    try:
        spelt = isinstance(value, str) and _TIMESTAMP.fullmatch(value)
        return bool(spelt and datetime.fromisoformat(spelt[0]))
    except ValueError:
        return False


class Snapshot(NamedTuple):
    """docs/archive-format.md lists the fields of `data`."""

    hash: str
    data: Mapping[str, Any]

    @property
    def kind(self) -> str:
        return str(self.data["kind"])

    @property
    def provider(self) -> str:
        return self.data["provider"] or ""

    @property
    def subject(self) -> str:
        """The query or the (masked) URL."""
        return str(self.data["request"]["query" if self.kind == "search" else "url"])

    @property
    def text(self) -> str | None:
        text: str | bytes | None = self.data.get("text")
        return text.decode() if isinstance(text, bytes) else text

    def packed(self) -> Snapshot:
        """Hold the text as UTF-8 until it is wanted. One curly quote doubles a `str`'s size."""
        text = self.data.get("text")
        if not isinstance(text, str) or text.isascii():
            return self
        return Snapshot(self.hash, {**self.data, "text": text.encode()})

    @property
    def bodies(self) -> list[str]:
        first = self.data["body_hash"]
        return [first, *(self.data.get("later_bodies") or ())] if first else []

    @property
    def age(self) -> float:
        retrieved = datetime.fromisoformat(self.data["retrieved_at"])
        return (datetime.now(UTC) - retrieved).total_seconds()

    @property
    def outcome(self) -> str:
        """A fetch's status; for a search, "ok", "empty" or "failed"."""
        if self.kind == "fetch":
            return str(self.data["status"])
        return "failed" if self.data["error"] else "ok" if self.data["rows"] else "empty"

    @property
    def is_gone(self) -> bool:
        return self.outcome == "http_error" and self.data["http_status"] in (404, 410)

    @property
    def is_definitive(self) -> bool:
        """False for a failure that may pass."""
        return self.outcome in ("ok", "empty") or self.is_gone

    def error(self) -> WebError | None:
        fault = self.data["error"]
        return WebError(fault["code"], fault["cause"], fault["fix"]) if fault else None


def store_snapshot(objects: WritableObjects, fields: Mapping[str, Any]) -> Snapshot:
    data = canonical_json({**fields, **_TYPE, "format": FORMAT})
    # Parsed back, so that a live table is built from the very values that a replay will see.
    return Snapshot(objects.put(data), orjson.loads(data))


def read_snapshot(objects: Objects, digest: str, *, trusted: bool = False) -> Snapshot:
    """Read and verify a snapshot. `trusted` skips the shape check, for one that we wrote."""
    try:
        content = objects.read(digest, MAX_BYTES)
        data = orjson.loads(content)
        if not is_our_format(data["format"]):
            raise newer_format(objects.where(digest), data["format"])
        if trusted or (content.startswith(OPENING) and _is_well_formed(data)):
            return Snapshot(digest, data)
    except (ValueError, LookupError, TypeError):
        pass
    raise refusal(objects.where(digest), "is not a well-formed snapshot")


def is_snapshot(objects: Objects, digest: str) -> bool:
    """Tell a snapshot from a body. Raises if the object is damaged."""
    with objects.open(digest) as file:
        return file.read(len(OPENING)) == OPENING


def is_our_format(number: object) -> bool:
    return type(number) is int and number == FORMAT


def newer_format(where: str, number: object) -> WebError:
    if type(number) is not int or number < FORMAT:
        return refusal(where, "has no valid format number")
    return WebError(
        Code.INVALID_INPUT,
        f"{where} has format {number}, and this webmagic reads format {FORMAT}.",
        "Upgrade webmagic to open it.",
    )


def is_word(value: object) -> bool:
    """Check a code or an outcome, which is printed as it is."""
    return isinstance(value, str) and value.isascii() and value.isidentifier()


# A shape is a type, a list of one shape, a dict of shapes, a test, or (shape, None) for a field
# that may be null or absent.
_TEXT, _NUMBER = (str, None), (int, None)
_COMMON = {
    "provider": _TEXT,
    "fallback_from": _TEXT,
    "endpoint": _TEXT,
    "tier": _TEXT,
    "options": dict,
    "invocation": str,
    "retrieved_at": is_timestamp,
    "body_hash": (is_hash, None),
    "later_bodies": ([is_hash], None),
    "notices": [str],
    "truncated": bool,
    "error": ({"code": is_word, "cause": str, "fix": str}, None),
}
_WORK = {
    **dict.fromkeys(("title", "published", "doi", "venue"), _TEXT),
    "authors": ([str], None),
    "year": _NUMBER,
}
_ROW = {
    **_WORK,
    **dict.fromkeys(("snippet", "author", "abstract", "open_access_url"), _TEXT),
    **dict.fromkeys(("work_type", "volume", "issue", "pages"), _TEXT),
    "url": str,
    "cited_by": _NUMBER,
    "retracted": (bool, None),
}
_SHAPES = {
    "search": {
        **_COMMON,
        "request": {
            "query": str,
            "limit": int,
            "sites": [str],
            "exclude": [str],
            "since": _TEXT,
            "region": _TEXT,
        },
        "sent": _TEXT,
        "scholarly": bool,
        "total": _NUMBER,
        "rows": [_ROW],
    },
    "fetch": {
        **_COMMON,
        **_WORK,
        **dict.fromkeys(("final_url", "content_type", "text", "site", "language"), _TEXT),
        **dict.fromkeys(("document", "encoding", "captured_at"), _TEXT),
        "content_type_header": _TEXT,
        "request": {"url": str, "at": _TEXT},
        "status": lambda status: status in ("ok", "http_error", "blocked", "empty", "failed"),
        "http_status": _NUMBER,
        "original": bool,
        "page_starts": ([int], None),
        "hosts": ([str], None),
    },
}


def _is_well_formed(data: dict[str, Any]) -> bool:
    required = {"provider", "body_hash", "error"} <= data.keys()
    if not (required and fits(data, _SHAPES[data["kind"]])):
        return False
    if data["kind"] == "search":
        return not (data["error"] and data["rows"])
    failed = data["status"] == "failed"
    return "http_status" in data and failed == bool(data["error"]) != bool(data["body_hash"])


def fits(value: Any, shape: Any) -> bool:
    kind = type(shape)
    if kind is tuple:
        return value is None or fits(value, shape[0])
    if kind is type:
        return type(value) is shape and (shape is not int or abs(value) < 2**63)
    if kind is list:
        return type(value) is list and all(fits(item, shape[0]) for item in value)
    if kind is dict:
        return type(value) is dict and _fields_fit(value, shape)
    return bool(shape(value))


def _fields_fit(fields: dict[str, Any], shape: dict[str, Any]) -> bool:
    for name, part in shape.items():
        field = fields.get(name)
        # Nearly every field is optional text, and a call for each would slow every replay.
        if part is _TEXT and (field is None or type(field) is str):
            continue
        if not fits(field, part):
            return False
    return True
