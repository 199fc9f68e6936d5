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
from webmagic.request.operation import Operation, repeat_label
from webmagic.request.operations import OPERATIONS
from webmagic.request.snapshot import Hash, Int64, Snapshot, Timestamp, Word
from webmagic.request.url_request import API_OPTIONS
from webmagic.storage.damage import check_format, corrupt
from webmagic.storage.recording_index import key_in
from webmagic.text.credentials import DUMMY, MASK

# 2 is for a request that 0.3.0 would take for another, as its snapshot's format says, and 3 for a
# recording with an `identity`, or in the role of an attempt.
NEWEST_FORMAT = 3
KEYED = "~keyed"  # follows the label of one whose key has a place that its name does not give away
MAX_BYTES = 1_000_000

# A "failure" is a transient one, and an "attempt" is a later failure, which does not displace it.
Role = Literal["first", "refresh", "repin", "failure", "attempt"]
_OPTIONAL_FIELDS = ("identity", "repeat", "keys", "keyless", "beside")


def subject_key(kind: str, subject: str) -> str:
    """Name the query or URL, whatever its options."""
    return hashlib.sha256(canonical_json([kind, subject])).hexdigest()[:12]


def filing_key(kind: str, parts: Mapping[str, str]) -> str:
    """Return the subject key in the file names of what asks this, with any key or headers."""
    # A table shows a fetch's address with no fingerprints, and that must find it too.
    url = parts["url"] if kind == "capture" else DUMMY.sub(MASK, parts["url"])
    return subject_key(kind, url + parts.get("body", ""))


def label_of(kind: str, subject: str) -> str:
    """Return how a recording's file name begins, which is for people."""
    words = unicodedata.normalize("NFKD", subject[:200].split("://")[-1])
    plain = words.encode("ascii", "ignore").decode().lower()
    return "-".join([kind, *re.findall(r"[a-z0-9]+", plain)])[:40].rstrip("-")


class Recording(msgspec.Struct, kw_only=True):
    """One version of one request. The field names, but for `name`, are the stored format."""

    format: int = 1
    request: dict[str, Any]  # as the user gave it; options left out are absent
    credential: str | None = None  # a fingerprint of its keys
    role: Role
    version: Int64  # counts up for each query or URL, since clocks differ between machines
    recorded_at: Timestamp
    provider: str  # who answered
    outcome: Word
    hash: Hash
    bodies: list[Hash]
    withheld: list[Hash]  # objects that were left out on purpose
    # The rest are written only when they are set.
    identity: dict[str, str] | None = None  # what it asks, if that is more than its address
    repeat: Int64 | None = None  # from 2, its turn among such requests in one cell
    keys: list[str] | None = None  # where the request had keys, such as "query:api_key"
    keyless: str | None = None  # in format 2, a digest of the request without them
    beside: str | None = None  # the subject key of a refresh's pin, if that is not its own
    name: str = ""  # its file, within requests/

    def __post_init__(self) -> None:
        datetime.fromisoformat(self.recorded_at)
        if not isinstance(self.request.get(self.operation.subject), str):
            raise ValueError("the request has no subject")
        if self.identity is not None and "url" not in self.identity:
            raise ValueError("the identity has no address")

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
            is_filed = key_in(name) == recording.subject_key
            if not is_filed or f".{recording._name_part}{check}" not in name:
                raise corrupt(where, "has been altered: its content does not match its name")
            return recording
        raise corrupt(where, "is not a well-formed recording")

    def encode(self) -> bytes:
        return orjson.dumps(self._data(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

    def _data(self) -> dict[str, Any]:
        data: dict[str, Any] = msgspec.to_builtins(self)
        unset = [name for name in _OPTIONAL_FIELDS if data[name] is None]
        return {name: value for name, value in data.items() if name not in ("name", *unset)}

    @property
    def kind(self) -> str:
        return str(self.request["kind"])

    @property
    def operation(self) -> Operation:
        return OPERATIONS[self.kind]

    @property
    def asks(self) -> Mapping[str, str]:
        return self.identity or {"url": self.subject}

    @property
    def is_earlier(self) -> bool:
        """Whether it can be matched only by the identity that an earlier release gave it."""
        if self.identity or self.kind not in ("fetch", "capture"):
            return False
        has_message = any(name in self.request for name in API_OPTIONS)
        return bool(self.kind == "capture" or self.credential or self.keys or has_message)

    @property
    def turn(self) -> int:
        repeat = self.repeat or self.request.get("repeat")
        return repeat if isinstance(repeat, int) else 1

    def is_for_turn(self, number: int) -> bool:
        """0.4.0 gave every repeat of a fetch one answer."""
        return self.turn == number or (self.kind == "fetch" and self.is_earlier)

    @property
    def is_failure(self) -> bool:
        return self.role in ("failure", "attempt")

    @property
    def subject(self) -> str:
        return str(self.request[self.operation.subject])

    @property
    def subject_key(self) -> str:
        return (
            filing_key(self.kind, self.identity)
            if self.identity
            else subject_key(self.kind, self.subject)
        )

    @property
    def description(self) -> str:
        return self.operation.describe(self.request) + repeat_label(self.repeat)

    @property
    def key(self) -> tuple[str, str | None]:
        """What the versions of one request have in common."""
        # As text, since orjson's bytes each keep a buffer of some kilobytes.
        return canonical_json([self.request, self.identity, self.repeat]).decode(), self.credential

    @property
    def hashes(self) -> list[str]:
        return [self.hash, *self.bodies]

    @property
    def _name_part(self) -> str:
        return f"{subject_key(self.kind, self.subject)}.v{self.version}-"

    def named(self, *, keyed: bool = False) -> Recording:
        """Name it so that two people's recordings never collide, on any file system."""
        label = label_of(self.kind, self.subject) + KEYED * (keyed or KEYED in self.name)
        # 0.4.0 looks under the subject alone, and must find there that it is too old for this.
        if not self._name_part.startswith(self.subject_key):
            label += f"~{self.subject_key}"
        name = f"{label}.{self._name_part}{_check_digits(self._data())}.json"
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
    groups: dict[tuple[str, str | None], list[Recording]] = {}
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
    definitive = [version for version in versions if not version.is_failure]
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
    if not latest and (pin := pin_of(versions)):
        return pin
    definitive = [one for one in versions if not one.is_failure]
    return latest_of(definitive or [one for one in versions if one.role == "failure"] or versions)


def role_of_failure(outcome: str, earlier: Sequence[Recording]) -> Role:
    """A failed attempt never displaces what replays. Only a better answer from the site does."""
    replaying = offline_choice(earlier)
    if replaying is None or not replaying.is_failure:
        return "failure"
    refusals = ("failed", "http_error", "blocked")
    is_better = outcome not in refusals or (replaying.outcome == "failed" != outcome)
    return "failure" if is_better else "attempt"
