"""What a catalogue says of one work, for finding its full text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from webmagic.request.typed.work_names import WorkIds


class Location(NamedTuple):
    url: str
    version: str | None  # publishedVersion, acceptedVersion or submittedVersion
    is_open: bool


class WorkRecord(NamedTuple):
    ids: WorkIds
    title: str | None = None
    locations: Sequence[Location] = ()
    pages: int | None = None  # how many it has in print
    retracted: bool = False
    is_open: bool = False  # the catalogue says that it serves the full text itself
