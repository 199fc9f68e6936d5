"""One recording of one request in an archive, and the rules that choose among several."""

from __future__ import annotations

import contextlib
import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

import msgspec
import orjson

from webmagic.model import canonical_json
from webmagic.request.operation import Operation
from webmagic.request.operations import OPERATIONS
from webmagic.request.snapshot import Hash, Int64, Snapshot, Timestamp, Word
from webmagic.storage.damage import check_format, corrupt

NEWEST_FORMAT = 2  # for a request that 0.3.0 would take for another, as its snapshot's format says
MAX_BYTES = 1_000_000

Role = Literal["first", "refresh", "repin", "failure"]  # a "failure" is a transient one


def subject_key(kind: str, subject: str) -> str:
    """Name the query or URL, whatever its options. It is part of each recording's file name."""
    return hashlib.sha256(canonical_json([kind, subject])).hexdigest()[:12]


class Recording(msgspec.Struct, kw_only=True):
    """One version of one request. The field names, but for `name`, are the stored format."""

    format: int = 1
    request: dict[str, Any]  # as the user gave it; options left out are absent
    credential: str | None = None  # a fingerprint of what was redacted in the request
    role: Role
    version: Int64  # counts up for each query or URL, since clocks differ between machines
    recorded_at: Timestamp
    provider: str  # who answered
    outcome: Word
    hash: Hash
    bodies: list[Hash]
    withheld: list[Hash]  # objects that were left out on purpose
    # These three are written only when they are set.
    keys: list[str] | None = None  # where the request had keys, such as "query:api_key"
    keyless: str | None = None  # its identity without them
    beside: str | None = None  # the subject key of a refresh's pin, if that is not its own
    name: str = ""  # its file, within requests/

    def __post_init__(self) -> None:
        datetime.fromisoformat(self.recorded_at)
        if not isinstance(self.request.get(self.operation.subject), str):
            raise ValueError("the request has no subject")

    @classmethod
    def parse(cls, content: bytes, name: str, where: str) -> Recording:
        with contextlib.suppress(msgspec.ValidationError, ValueError, LookupError, TypeError):
            data = orjson.loads(content)
            check_format(where, data["format"], NEWEST_FORMAT)
            # The name's check digits catch an edit that would move a pin, or excuse a loss.
            check = _check_digits(data)
            if check in name and not _is_known(data["request"]):
                check_format(where, data["format"], None)
            recording = msgspec.convert(data | {"name": name}, cls)
            if not name.partition(".")[2].startswith(recording._name_part + check):
                raise corrupt(where, "has been altered: its content does not match its name")
            return recording
        raise corrupt(where, "is not a well-formed recording")

    def encode(self) -> bytes:
        return orjson.dumps(self._data(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

    def _data(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.to_builtins(self)
        unset = [name for name in ("keys", "keyless", "beside") if data[name] is None]
        return {name: value for name, value in data.items() if name not in ("name", *unset)}

    @property
    def operation(self) -> Operation:
        return OPERATIONS[self.request["kind"]]

    @property
    def subject(self) -> str:
        return str(self.request[self.operation.subject])

    @property
    def subject_key(self) -> str:
        return subject_key(self.operation.name, self.subject)

    @property
    def description(self) -> str:
        return self.operation.describe(self.request)

    @property
    def key(self) -> tuple[bytes, str | None]:
        """What the versions of one request have in common."""
        return canonical_json(self.request), self.credential

    @property
    def hashes(self) -> list[str]:
        return [self.hash, *self.bodies]

    @property
    def _name_part(self) -> str:
        return f"{self.subject_key}.v{self.version}-"

    def named(self) -> Recording:
        """Name it so that two people's recordings never collide, on any file system."""
        words = unicodedata.normalize("NFKD", self.subject[:200].split("://")[-1])
        plain = words.encode("ascii", "ignore").decode().lower()
        slug = "-".join([self.operation.name, *re.findall(r"[a-z0-9]+", plain)])[:40].rstrip("-")
        name = f"{slug}.{self._name_part}{_check_digits(self._data())}.json"
        return msgspec.structs.replace(self, name=name)

    def is_answered_by(self, snapshot: Snapshot) -> bool:
        """Check that the snapshot is of this request, with every option that the user gave."""
        asked = dict(self.request)
        named = asked.pop("provider", "auto")
        answered = msgspec.to_builtins(snapshot.request)
        # No setting supplies these, so they must also be absent together.
        never_supplied = (
            name
            for name, option in self.operation.options.items()
            if (option.parse or option.takes_object) and not option.from_settings
        )
        return (
            asked.pop("kind") == snapshot.kind
            and named in (snapshot.provider, snapshot.fallback_from, "auto")
            and all(answered.get(name) == asked.get(name) for name in {*asked, *never_supplied})
            and (self.provider, self.outcome) == (snapshot.provider or "", snapshot.outcome)
            and self.bodies == snapshot.bodies
        )


def _is_known(request: Mapping[str, Any]) -> bool:
    """Say whether this version has the request's operation, and each of its options."""
    operation = OPERATIONS.get(request["kind"])
    return bool(operation and {*request} <= {"kind", operation.subject, *operation.options})


def _check_digits(data: Mapping[str, Any]) -> str:
    # Of the values, not the bytes, so that a formatter or a changed line end does no harm.
    return hashlib.sha256(canonical_json(data)).hexdigest()[:12]


def by_request(recordings: Iterable[Recording]) -> list[list[Recording]]:
    """Group recordings into the versions of each request."""
    groups: dict[tuple[bytes, str | None], list[Recording]] = {}
    for recording in recordings:
        groups.setdefault(recording.key, []).append(recording)
    return list(groups.values())


def with_original_bytes(recordings: Iterable[Recording]) -> list[Recording]:
    """Return those that can serve `open` and `tables`, whichever reader was asked for."""
    return [
        one for one in recordings if one.provider == "direct" and "full_text" not in one.request
    ]


def pin_of(versions: Sequence[Recording]) -> Recording | None:
    """Return the latest repin, else the earliest recording that is not a transient failure."""
    if repins := [version for version in versions if version.role == "repin"]:
        return max(repins, key=lambda one: (one.version, one.recorded_at, one.hash))
    definitive = [version for version in versions if version.role != "failure"]
    return min(
        definitive, key=lambda one: (one.role != "first", one.recorded_at, one.hash), default=None
    )


def latest_of(versions: Sequence[Recording]) -> Recording | None:
    """`pin` records an old answer again. That settles a tie, and makes the answer no newer."""
    first_seen: dict[str, int] = {}
    for one in versions:
        first_seen[one.hash] = min(one.version, first_seen.get(one.hash, one.version))
    return max(
        versions,
        key=lambda one: (first_seen[one.hash], one.version, one.recorded_at, one.hash),
        default=None,
    )


def offline_choice(versions: Sequence[Recording], *, latest: bool = False) -> Recording | None:
    """Return the version that replays offline: the pin, unless a refresh asks for the latest.

    A transient failure replays only if there is nothing better.
    """
    definitive = [one for one in versions if one.role != "failure"]
    return (None if latest else pin_of(versions)) or latest_of(definitive or versions)
