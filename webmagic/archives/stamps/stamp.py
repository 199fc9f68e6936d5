"""Getting timestamps on an archive."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd
from cryptography.x509 import Certificate

from webmagic.archives.stamps import WHAT_IT_PROVES
from webmagic.archives.stamps.rfc3161 import BadReply, Token, request_for, trusted_roots
from webmagic.archives.stamps.stamp_files import (
    MAX_REPLY_BYTES,
    Manifest,
    Stamp,
    StampFolder,
    add_stamps,
    authority_key,
)
from webmagic.broker.open_archive import open_archive
from webmagic.broker.runtime.context import Context
from webmagic.broker.sending.timestamp_authority import AuthorityAttempt
from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, warn
from webmagic.frames.noted_table import NotedTable
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import StrPath
from webmagic.text import count
from webmagic.text.hashes import hash_of


def stamp(session: Session, location: StrPath) -> pd.DataFrame:
    """Ask each authority that has not yet stamped all that the archive holds."""
    archive = open_archive(session.home, location, create=False, may_send=False)
    manifest = _manifest_of(archive)
    folder = StampFolder(archive)
    for fault in folder.unusable:
        warn(f"A stamp does not count: {fault.finding}.")
    covering = [one for one in folder.stamps if one.manifest.hashes >= manifest.hashes]
    with session.context() as context:
        if error := context.settings.load_error:
            raise error
        roots = trusted_roots(context.settings["stamp.roots"], session.home.folders.config)
        held = [one for one in covering if one.token.is_trusted(roots)]
        done = {one.authority for one in held}
        urls = context.settings["stamp.authorities"]
        due = [url for url in urls if authority_key(url) not in done]
        new: list[Stamp] = []
        if covering and (context.offline or not archive.is_folder):
            # A notebook that stamps must still replay, for readers who lack its author's root too.
            if not held:
                context.warn(f"{archive.name} is stamped, but under no root that you trust.")
        elif due or not held:
            _check_may_stamp(context, archive, due)
            new = _ask(context, due, manifest, roots, is_stamped=bool(held))
            add_stamps(archive, new)
    rows = [
        (one.token.signer, pd.Timestamp(one.token.time), one.name)
        for one in sorted([*held, *new], key=lambda one: (one.token.time, one.name))
    ]
    records = count(len(manifest.hashes), "record")
    summary = (
        f"Added {count(len(new), 'stamp')} to {archive.name}, on its {records}."
        if new
        else f"No stamp was added: {archive.name} has gained no record since it was stamped."
    )
    return NotedTable.of(rows, ["signer", "stamped_at", "file"], summary, WHAT_IT_PROVES)


def _manifest_of(archive: Archive) -> Manifest:
    recordings = archive.recordings()
    if not recordings:
        cause = f"{archive.name} holds nothing to stamp."
        raise WebError(Code.INVALID_INPUT, cause, "Run the notebook with it open first.")
    for one in recordings:
        if not archive.withholds(one):
            archive.snapshot(one)  # a stamp on what is already lost would prove nothing
    return Manifest.of(one.hash for one in recordings)


def _check_may_stamp(context: Context, archive: Archive, urls: Sequence[str]) -> None:
    if not archive.is_folder:
        cause = f"{archive.name} is a zip, which is never changed."
        raise WebError(Code.INVALID_INPUT, cause, "Stamp the folder, and pack that again.")
    if not urls:
        fix = "Give it the address of an RFC 3161 authority, or unset it for the defaults."
        raise WebError(Code.INVALID_INPUT, "stamp.authorities is empty.", fix)
    context.check_may_send(f"Offline, so {archive.name} was not stamped.")


def _ask(
    context: Context,
    urls: Sequence[str],
    manifest: Manifest,
    roots: Sequence[Certificate],
    *,
    is_stamped: bool,
) -> list[Stamp]:
    """Ask all at once. Their failures are an error only if they leave the archive unstamped."""
    attempts = [AuthorityAttempt(context, url) for url in urls]
    stamps: list[Stamp] = []

    def ask(attempt: AuthorityAttempt) -> None:
        request = request_for(manifest.content)
        with attempt.audited(hash_of(manifest.content)):
            reply = attempt.send(request.as_bytes(), MAX_REPLY_BYTES)
            token = _accepted(reply, manifest, request.nonce, roots)
            stamps.append(Stamp(manifest, authority_key(attempt.url), reply, token))

    context.pool.run(attempts, ask)
    failed = [(one.url, one.error) for one in attempts if one.error]
    causes = [f"{url}: {error.cause.rstrip('.')}." for url, error in failed]
    if not (stamps or is_stamped):
        fix = next((error.fix for _, error in failed if error.fix), "Try again later.")
        raise WebError(failed[0][1].code, f"Nothing was stamped. {' '.join(causes)}", fix)
    for cause, (_, error) in zip(causes, failed, strict=True):
        context.warn(f"No stamp came from {cause} {error.fix or 'Stamp again to ask it again.'}")
    return stamps


def _accepted(
    reply: bytes, manifest: Manifest, nonce: int | None, roots: Sequence[Certificate]
) -> Token:
    try:
        token = Token(reply)
        if not token.is_of(manifest.content):
            raise BadReply("stamps another digest than the one that was sent")
        if token.nonce != nonce:
            raise BadReply("does not repeat the request's nonce, so it may be an old one")
    except BadReply as problem:
        raise WebError(Code.UPSTREAM, f"its reply {problem}") from None
    if not token.is_trusted(roots):
        cause = f"no trusted root vouches for its signer, {token.signer}, as an authority"
        raise WebError(Code.UPSTREAM, cause, "If you trust it, add its root to stamp.roots.")
    return token
