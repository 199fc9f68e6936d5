"""The last look for secrets, before an archive is packed for other people."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from webmagic.broker.stored_secrets import content_of, holds
from webmagic.errors import Code, WebError
from webmagic.net.content_decoding import read_ahead
from webmagic.request.redaction import KEPT_ECHO_NOTICE, is_text, signature_in
from webmagic.request.redactor import Redactor
from webmagic.storage.archive import Archive
from webmagic.storage.recording import Recording
from webmagic.text import count, one_line
from webmagic.text.credentials import MASK, classify, looks_like_secret
from webmagic.text.option_names import spell
from webmagic.text.urls import host_of, parameters

_SHORTEST_UNDER_ANY_NAME = 16  # shorter random values are mostly the ids of videos and records
_ADDRESS = re.compile(r"https?://\S+")
# Their values are random by nature, and open nothing.
_CURSOR_OR_ID = re.compile(
    r"cursor|page|next|after|before|continu|scroll|marker|resumption|webenv|hash|sha\d*$|md5|commit"
    r"|doi|^(?:ids?|[gu]uid|q|query|filter|ref|rev|version)$|^utm_|clid$",
    re.IGNORECASE,
)


def check_for_secrets(
    archive: Archive,
    recordings: Sequence[Recording],
    known: Collection[str],
    not_secret: Collection[str],
) -> None:
    """Raise if these recordings, as they will be shipped, hold what may be a secret."""
    found = [
        (one, name)
        for one in recordings
        for name in _suspect_parameters(archive, one)
        if name not in not_secret
    ]
    if found:
        (first, name), affected = found[0], len({one.name for one, _ in found})
        name = one_line(name, 40)
        others = f" and {count(affected - 1, 'other')}" * (affected > 1)
        cause = f"the value of {name} looks like a secret, in {_label(first)}{others}"
        fix = f"If it is one, {_remedy(first)} If not, add {spell('not_secret', name)}."
        raise _refusal(cause, fix)
    redactor = Redactor(known)
    for one in recordings:
        fix = f"Forget {one.hash[:19]}, or add {spell('hashes_only', True)}."
        if not one.withheld and archive.holds_secret(one.hash):
            raise _refusal(f"{_label(one)} holds a value that was later sent as a key", fix)
        if not one.withheld and KEPT_ECHO_NOTICE in archive.snapshot(one).notices:
            raise _refusal(f"the file of {_label(one)} repeats your credential", fix)
        if known and holds(archive, one, redactor):
            cause = f"a secret of your vault or environment is in {_label(one)}"
            raise _refusal(cause, f"To take it out, {_remedy(one)}")


def _refusal(cause: str, fix: str) -> WebError:
    return WebError(Code.INVALID_INPUT, f"Nothing was packed: {cause}.", fix)


def _label(recording: Recording) -> str:
    """Its address would repeat the secret."""
    host = host_of(recording.subject)
    return f"a {recording.operation.name}" + (f" of {one_line(host, 80)}" if host else "")


def _remedy(recording: Recording) -> str:
    return (
        f"forget {recording.hash[:19]} and record it again, "
        "with the secret in a variable such as MY_API_KEY in the environment."
    )


def _suspect_parameters(archive: Archive, recording: Recording) -> Iterator[str]:
    for address in _ADDRESS.findall(recording.subject):
        for name, value in _unmasked(address):
            if _is_named_secret(name, value) or _may_be_secret(name, value):
                yield name
    # The site chose where it redirected, so there only the names of credentials count.
    if recording.hash not in recording.withheld:
        snapshot = archive.snapshot(recording)
        final_url = getattr(snapshot, "final_url", None) or ""
        yield from (name for name, value in _unmasked(final_url) if _is_named_secret(name, value))
        if snapshot.bodies and (recording.kind == "capture" or recording.provider == "direct"):
            yield from _signatures(archive, recording, snapshot)


def _signatures(archive: Archive, recording: Recording, snapshot: Any) -> Iterator[str]:
    start, body = read_ahead(content_of(archive, recording), 1)
    is_textual = is_text(snapshot.http_status or 0, snapshot.content_type, start)
    is_anonymous = getattr(snapshot, "anonymous", not recording.credential)
    text = body if is_textual else ()
    if name := signature_in(snapshot.headers, text, snapshot.content_type, anonymous=is_anonymous):
        yield name


def _unmasked(address: str) -> list[tuple[str, str]]:
    return [(name, value) for name, value in parameters(address) if not value.startswith(MASK)]


def _is_named_secret(name: str, value: str) -> bool:
    """0.3.0 masked fewer names, and masked nothing in a query."""
    return bool(value) and classify(name, value) != "data"


def _may_be_secret(name: str, value: str) -> bool:
    is_one_token = len(value) >= _SHORTEST_UNDER_ANY_NAME and re.fullmatch(r"[\w+/=.~-]+", value)
    return bool(is_one_token and not _CURSOR_OR_ID.search(name) and looks_like_secret(value))
