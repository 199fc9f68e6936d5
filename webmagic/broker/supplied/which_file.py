"""The one rule for which file a call means, whether or not it is on this machine.

A file that exists is identified by its content. One that does not is the open archive's file of
that base name and those arguments, if it has exactly one.
"""

from __future__ import annotations

import os
import re
import stat
import unicodedata
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.request.operation import UserRequest
from webmagic.request.operations.supplied import FileOperation, FileRequest, SuppliedFile
from webmagic.storage.recording import Recording, subject_key
from webmagic.text import one_line, without_user_name
from webmagic.text.hashes import hash_of_file
from webmagic.text.urls import is_web_url, mask


def file_request(
    session: Session, operation: FileOperation, path: object, arguments: Mapping[str, Any]
) -> UserRequest:
    """Return the request for a path. `arguments` are parsed, and free of secrets."""
    typed = path_as_text(path)
    location, archive = os.path.expanduser(typed), session.archive
    # Either slash, since a notebook written on Windows is replayed anywhere.
    name = one_line(unicodedata.normalize("NFC", re.split(r"[/\\]", typed)[-1]))
    named = []
    if archive:
        archive.rescan()
        named = _with(arguments, archive.about(subject_key(operation.name, name)))
    if not os.path.exists(location):
        return FileRequest(operation, _recorded(session, typed, name, named), arguments)
    content = _hash_of(session, location, typed)
    may_record = archive and archive.writable and not session.is_offline
    if archive and not may_record and all(one.request["content"] != content for one in named):
        # It may have been renamed. Where a recording can be made, the new name gets its own.
        files = (one for one in archive.recordings() if one.operation is operation)
        same = (one for one in _with(arguments, files) if one.request["content"] == content)
        name = next((one.subject for one in same), name)
    file = SuppliedFile(name, content, lambda: open(location, "rb"))  # noqa: SIM115
    return FileRequest(operation, file, arguments)


def path_as_text(path: object) -> str:
    typed = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not (isinstance(typed, str) and typed.strip()) or "\0" in typed:
        cause = f"path cannot be {one_line(repr(path), 60)}."
        raise WebError(Code.INVALID_INPUT, cause, "Give the path of a file.")
    if is_web_url(typed):
        cause = f"{one_line(mask(typed), 120)} is an address, not a file on this machine."
        raise WebError(Code.INVALID_INPUT, cause, "Fetch it, or download it and give its path.")
    return typed


def _with(arguments: Mapping[str, Any], recordings: Iterable[Recording]) -> list[Recording]:
    def arguments_of(recording: Recording) -> dict[str, Any]:
        own = ("kind", "name", "content")
        return {name: value for name, value in recording.request.items() if name not in own}

    return [
        one for one in recordings if one.request.get("content") and arguments_of(one) == arguments
    ]


def _hash_of(session: Session, location: str, typed: str) -> str:
    limit = session.home.settings_files.load()["fetch.max_bytes"]
    fix = "Check the path."
    try:
        status = os.stat(location)
        if stat.S_ISDIR(status.st_mode):
            problem, fix = "is a folder", "Name the files that are in it."
        elif not stat.S_ISREG(status.st_mode):
            problem = "is not an ordinary file"
        elif status.st_size > limit and not session.is_offline:
            problem, fix = f"is over the limit of {limit:,} bytes", "Raise fetch.max_bytes."
        else:
            with open(location, "rb") as file:
                if file.read(16).strip() or file.read(1):
                    file.seek(0)
                    return hash_of_file(file)
            problem, fix = "is empty", "Save or download it again."
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    raise WebError(Code.INVALID_INPUT, f"{shown_path(typed)} {problem}.", fix)


def _recorded(session: Session, typed: str, name: str, named: list[Recording]) -> SuppliedFile:
    archive, absent = session.archive, f"There is no file at {shown_path(typed)}"
    if archive is None:
        fix = "Check the path, or open the archive in which it was recorded."
        raise WebError(Code.INVALID_INPUT, f"{absent}.", fix)
    by_content = {one.request["content"]: one for one in named if not one.is_failure}
    if not by_content:
        cause = f"{absent}, and {archive.name} has no {name} with these arguments."
        code = Code.NOT_RECORDED if session.is_offline else Code.INVALID_INPUT
        raise WebError(code, cause, "Check the path and the arguments.")
    if len(by_content) > 1:
        listed = "; ".join(f"{x.hash[:19]} of {x.recorded_at[:10]}" for x in by_content.values())
        cause = f"{absent}, and {archive.name} has different files called {name}: {listed}."
        fix = "Put the right file there, or choose one with webmagic.load(hash)."
        raise WebError(Code.NOT_RECORDED, cause, fix)
    ((content, recording),) = by_content.items()
    if archive.withholds(recording):
        cause = f"{absent}, and {archive.name} holds only its hash."
        raise WebError(Code.NOT_RECORDED, cause, f"Put your own copy of {content[:19]}… there.")
    return SuppliedFile(name, content, partial(archive.objects.open, content))


def shown_path(typed: str) -> str:
    return one_line(without_user_name(typed), 200)
