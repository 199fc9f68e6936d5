"""Opening an archive from a folder, a zip, or the address of a zip."""

from __future__ import annotations

import os
import re
from pathlib import Path

from webmagic.broker.fetch.direct_fetcher import DirectFetcher
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.job import Job
from webmagic.broker.sending.attempt import with_provider_prefix
from webmagic.errors import Code, WebError, warn
from webmagic.providers.fetchers.direct import Direct
from webmagic.request.operation import UserRequest
from webmagic.request.operations.fetch import FETCH
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import StrPath
from webmagic.storage.store import cache_key
from webmagic.text.hashes import PREFIX
from webmagic.text.urls import is_web_url

MAX_DOWNLOAD_BYTES = 4_000_000_000


def open_archive(home: Home, location: StrPath, *, create: bool, may_send: bool = True) -> Archive:
    if not isinstance(location, str | os.PathLike) or not os.fspath(location).strip():
        raise WebError(Code.INVALID_INPUT, "An archive needs a path.", "Try %web_archive evidence")
    if isinstance(location, str) and is_web_url(location):
        return _downloaded(home, location, may_send)
    named = Path(os.path.abspath(os.path.expanduser(location)))
    archive = Archive.open(path := or_its_zip(named), create=create)
    if path != named:
        warn(
            f"There is no folder {named.name}, so {path.name} was opened, read-only."
            + f" To record again, unzip it into a folder called {named.name}." * create
        )
    return archive


def or_its_zip(path: Path) -> Path:
    """evidence.zip stands for an absent evidence, so that a notebook and its zip run as sent."""
    packed = Path(f"{path}.zip")
    return packed if not os.path.lexists(path) and os.path.isfile(packed) else path


def _downloaded(home: Home, address: str, may_send: bool) -> Archive:
    url, _, fragment = address.strip().partition("#")
    check = re.fullmatch(r"sha256=(?:sha256:)?([0-9a-f]{64})", fragment.lower())
    if fragment and not check:
        cause = "The archive's address ends in a check that cannot be read."
        raise WebError(Code.INVALID_INPUT, cause, "Write #sha256= and all 64 hex digits.")
    request, store = FETCH.requests([url], {})[0], home.store
    key = cache_key("archive", url)
    expected = check and PREFIX + check[1]
    digest = expected or store.ref(key)
    if not (digest and store.downloads.is_intact(digest)):
        if digest and not expected and store.downloads.has(digest):
            # The address may serve another zip by now, so only a checked one may replace this.
            fix = f"To download it again, end its address with #sha256={digest[len(PREFIX) :]}"
            raise WebError(Code.STORE_DAMAGED, f"The copy of {request.redacted} is altered.", fix)
        if not may_send:
            cause = f"{request.redacted} has not been downloaded, and this sends nothing."
            raise WebError(
                Code.NOT_RECORDED, cause, "Open it first with %web_archive or --archive."
            )
        digest = _download(home, request)
        if expected and digest != expected:
            cause = f"{request.redacted} has {digest}, not the {expected} that was asked for."
            raise WebError(Code.STORE_DAMAGED, cause, "Check the address and the hash.")
    archive = Archive.open(Path(store.downloads.where(digest)), label=request.redacted)
    # Only now, or a login page that came in the zip's place would be remembered for good.
    if store.ref(key) != digest:
        store.set_ref(key, digest)
    return archive


def _download(home: Home, request: UserRequest) -> str:
    if request.error:
        raise request.error
    job, hashes = Job(request), []
    with Context(home) as context:
        context.check_may_send(
            f"WEBMAGIC_OFFLINE is set, and {request.redacted} has not been downloaded.",
            "Open it once online, or give the zip's path.",
        )
        fetcher = DirectFetcher(context, context.provider(Direct))

        def download(job: Job) -> None:
            got = fetcher.download(job, home.store.downloads, MAX_DOWNLOAD_BYTES)
            if got.status != 200:
                raise WebError(Code.UPSTREAM, f"HTTP {got.status}", "Check the address.")
            hashes.append(got.body_hash)

        try:
            context.pool.run([job], download)
        except WebError as error:
            job.error = with_provider_prefix(request.redacted, error)
            raise job.error from None
        finally:
            context.audit([job.entry()])
    return hashes[0]
