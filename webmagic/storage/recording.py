"""One recording of one request in an archive, and the rules that choose among several."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from webmagic.model import canonical_json
from webmagic.storage.folder_reader import refusal
from webmagic.storage.objects import is_hash
from webmagic.storage.snapshot import (
    FORMAT,
    Snapshot,
    fits,
    is_our_format,
    is_timestamp,
    is_word,
    newer_format,
)

MAX_BYTES = 1_000_000

_SHAPE = {
    "request": {
        "kind": lambda kind: kind in ("search", "fetch"),
        **dict.fromkeys(("query", "url", "provider", "since", "region", "at"), (str, None)),
        **dict.fromkeys(("sites", "exclude"), ([str], None)),
        "limit": (int, None),
    },
    "credential": (str, None),
    "role": lambda role: role in ("first", "refresh", "repin", "failure"),
    "version": int,
    "recorded_at": is_timestamp,
    "provider": str,
    "outcome": is_word,
    "hash": is_hash,
    "bodies": [is_hash],
    "withheld": [is_hash],
}


def subject_of(request: Mapping[str, Any]) -> str:
    return str(request["query" if request["kind"] == "search" else "url"])


def subject_key(request: Mapping[str, Any]) -> str:
    """Name the query or URL, whatever its options. It is part of each recording's file name."""
    return hashlib.sha256(canonical_json([request["kind"], subject_of(request)])).hexdigest()[:12]


def subject_key_of(snapshot: Snapshot) -> str:
    return subject_key({**snapshot.data["request"], "kind": snapshot.kind})


class Recording(NamedTuple):
    request: Mapping[str, Any]  # as the user gave it; options left out are absent
    credential: str | None  # a fingerprint of what was masked in a signed URL
    role: str  # "first", "refresh", "repin", or "failure" for one that may pass
    version: int  # counts up for each query or URL, since clocks differ between machines
    recorded_at: str
    provider: str  # who answered
    outcome: str
    hash: str
    bodies: Sequence[str]
    withheld: Sequence[str]  # objects that were left out on purpose
    name: str = ""  # its file, within requests/

    @classmethod
    def parse(cls, content: bytes, name: str, where: str) -> Recording:
        try:
            data = orjson.loads(content)
            if not is_our_format(data["format"]):
                raise newer_format(where, data["format"])
            if fits(data, _SHAPE):
                # The name's check digits catch an edit that would move a pin, or excuse a loss.
                if not name.partition(".")[2].startswith(_name_ending(data)):
                    raise refusal(where, "has been altered: its content does not match its name")
                return cls._make([*map(data.get, _SHAPE), name])
        except (ValueError, LookupError, TypeError):
            pass
        raise refusal(where, "is not a well-formed recording")

    def encode(self) -> bytes:
        return orjson.dumps(self._data(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

    def _data(self) -> dict[str, Any]:
        return {"format": FORMAT} | {field: getattr(self, field) for field in _SHAPE}

    @property
    def key(self) -> tuple[bytes, str | None]:
        """What the versions of one request have in common."""
        return canonical_json(self.request), self.credential

    @property
    def hashes(self) -> list[str]:
        return [self.hash, *self.bodies]

    def named(self) -> Recording:
        """Name it so that two people's recordings never collide, on any file system."""
        words = unicodedata.normalize("NFKD", subject_of(self.request)[:200].split("://")[-1])
        plain = words.encode("ascii", "ignore").decode().lower()
        slug = "-".join([self.request["kind"], *re.findall(r"[a-z0-9]+", plain)])[:40].rstrip("-")
        return self._replace(name=f"{slug}.{_name_ending(self._data())}.json")

    def is_answered_by(self, snapshot: Snapshot) -> bool:
        """Check that the snapshot is of this request, with every option that the user gave."""
        asked = dict(self.request)
        named = asked.pop("provider", "auto")
        answered = snapshot.data["request"]
        by = (snapshot.provider, snapshot.data.get("fallback_from"), "auto")
        return (
            asked.pop("kind") == snapshot.kind
            and named in by
            and all(answered.get(option) == value for option, value in asked.items())
            # No setting supplies these, so they must also be absent together.
            and all(answered.get(option) == asked.get(option) for option in _NEVER_FROM_SETTINGS)
            and (self.provider, self.outcome) == (snapshot.provider, snapshot.outcome)
            and list(self.bodies) == snapshot.bodies
        )


_NEVER_FROM_SETTINGS = ("since", "region", "at")


def _name_ending(data: Mapping[str, Any]) -> str:
    # Of the values, not the bytes, so that a formatter or a changed line end does no harm.
    check = hashlib.sha256(canonical_json(data)).hexdigest()[:12]
    return f"{subject_key(data['request'])}.v{data['version']}-{check}"


def by_request(recordings: Iterable[Recording]) -> list[list[Recording]]:
    """Group recordings into the versions of each request."""
    groups: dict[tuple[bytes, str | None], list[Recording]] = {}
    for recording in recordings:
        groups.setdefault(recording.key, []).append(recording)
    return list(groups.values())


def with_original_bytes(recordings: Iterable[Recording]) -> list[Recording]:
    """Return those that can serve `open` and `tables`, whichever reader was asked for."""
    return [one for one in recordings if one.provider == "direct"]


def pin_of(versions: Sequence[Recording]) -> Recording | None:
    """Return the latest repin, else the earliest recording that is not a passing failure."""
    if repins := [version for version in versions if version.role == "repin"]:
        return latest_of(repins)
    settled = [version for version in versions if version.role != "failure"]
    return min(
        settled, key=lambda one: (one.role != "first", one.recorded_at, one.hash), default=None
    )


def latest_of(versions: Sequence[Recording]) -> Recording | None:
    return max(versions, key=lambda one: (one.version, one.recorded_at, one.hash), default=None)
