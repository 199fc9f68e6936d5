"""One recording of one request in an archive, and the rules that choose among several."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from webmagic.model import canonical_json
from webmagic.storage.objects import is_hash
from webmagic.storage.snapshot import FORMAT, Snapshot, fits, is_timestamp, newer_format
from webmagic.storage.trees import refusal

MAX_BYTES = 1_000_000

_SHAPE = {
    "request": {"kind": lambda kind: kind in ("search", "fetch"), "provider": (str, None)},
    "credential": (str, None),
    "role": lambda role: role in ("first", "refresh", "repin", "failure"),
    "version": int,
    "recorded_at": is_timestamp,
    "provider": str,
    "outcome": str,
    "hash": is_hash,
    "bodies": [is_hash],
    "withheld": [is_hash],
}


def subject_of(request: Mapping[str, Any]) -> str:
    return str(request["query" if request["kind"] == "search" else "url"])


def subject_key(request: Mapping[str, Any]) -> str:
    """Name the query or URL, whatever its options. It is part of each recording's file name."""
    return hashlib.sha256(canonical_json([request["kind"], subject_of(request)])).hexdigest()[:12]


class Recording(NamedTuple):
    request: Mapping[str, Any]  # as the user gave it; options left out are absent
    credential: str | None  # a fingerprint of what was masked in a signed URL
    role: str  # "first", "refresh", "repin", or "failure" for one that may pass
    version: int  # counts up for each request, since clocks differ between machines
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
            if data["format"] != FORMAT:
                raise newer_format(where, data["format"])
            if fits(data, _SHAPE) and name.split(".")[-3] == subject_key(data["request"]):
                return cls._make([*map(data.get, _SHAPE), name])
        except (ValueError, LookupError, TypeError):
            pass
        raise refusal(where, "is not a well-formed recording under its own name")

    def encode(self) -> bytes:
        fields = {"format": FORMAT, **self._asdict()}
        del fields["name"]
        return orjson.dumps(fields, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)

    def file_name(self) -> str:
        """Name it so that two people's recordings never collide, on any file system."""
        words = unicodedata.normalize("NFKD", subject_of(self.request)[:200].split("://")[-1])
        plain = words.encode("ascii", "ignore").decode().lower()
        slug = "-".join([self.request["kind"], *re.findall(r"[a-z0-9]+", plain)])[:40].rstrip("-")
        unique = hashlib.sha256(self.encode()).hexdigest()[:12]
        return f"{slug}.{subject_key(self.request)}.v{self.version}-{unique}.json"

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


def pin_of(versions: Sequence[Recording]) -> Recording | None:
    """Return the latest repin, else the earliest recording that is not a passing failure."""
    if repins := [version for version in versions if version.role == "repin"]:
        return latest_of(repins)
    settled = [version for version in versions if version.role != "failure"]
    return min(
        settled, key=lambda one: (one.role != "first", one.recorded_at, one.name), default=None
    )


def latest_of(versions: Sequence[Recording]) -> Recording | None:
    return max(versions, key=lambda one: (one.version, one.recorded_at, one.name), default=None)
