"""A cell's list of what it used, as saved in an output's metadata."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

import msgspec

from webmagic.broker.uses import Asked, Use
from webmagic.errors import Code, WebError
from webmagic.storage.damage import check_format
from webmagic.text import without_user_name
from webmagic.text.hashes import is_hash
from webmagic.text.urls import is_web_url

FORMAT = 1


class _Group(msgspec.Struct, omit_defaults=True):
    archive: str | None
    asked: Asked
    as_bytes: bool = False
    answers: list[str] = []  # each is a use's hash and recording, with a space between


def as_metadata(used: Iterable[Use], folder: str) -> dict[str, Any]:
    """Archives are named from `folder`, the notebook's own. The order of use is not kept."""
    answers: defaultdict[tuple[str | None, Asked, bool], list[str]] = defaultdict(list)
    for use in used:
        answer = f"{use.hash} {use.recording}".strip()
        answers[use.archive, use.asked, use.as_bytes].append(answer)
    groups = [
        _Group(archive and _portable(archive, folder), asked, as_bytes, sorted(filter(None, found)))
        for (archive, asked, as_bytes), found in answers.items()
    ]
    return {"format": FORMAT, "used": sorted(msgspec.to_builtins(groups), key=str)}


def uses_in(metadata: Any, place: str) -> Iterator[Use]:
    check_format(place, metadata["format"], FORMAT)
    for group in msgspec.convert(metadata["used"], list[_Group]):
        if not group.answers:
            yield Use(group.archive, group.asked)
        for answer in group.answers:
            digest, *others = answer.split(" ")
            if not is_hash(digest):
                cause = f"The list of what {place} used has been edited."
                raise WebError(Code.INVALID_INPUT, cause, "Run that cell again, and save.")
            yield Use(group.archive, group.asked, group.as_bytes, digest, *others[:1])


def _portable(location: str, folder: str) -> str:
    if is_web_url(location):
        return location
    nameless = without_user_name(location)
    # From outside the user's home, a relative path into it would spell out the user's name.
    if nameless != location and without_user_name(folder) == folder:
        return nameless
    try:
        return PurePath(os.path.relpath(location, folder)).as_posix()
    except ValueError:  # on another drive
        return nameless
