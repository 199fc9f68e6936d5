"""The settings, keys and network rules as they stand for one batch."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from webmagic.broker.runtime.body_reader import BodyReader
from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.permissions import Permissions
from webmagic.broker.runtime.thread_pool import ThreadPool
from webmagic.config.keys import PROXY, Keys
from webmagic.config.settings import Settings
from webmagic.errors import Code, WebError, warn
from webmagic.net.guard import Guard
from webmagic.net.proxies import Proxies
from webmagic.net.request_context import RequestContext
from webmagic.providers.provider import Provider
from webmagic.request.operation import UserRequest
from webmagic.request.snapshot import Snapshot
from webmagic.storage.audit import AuditEntry
from webmagic.storage.cooldowns import Cooldowns

if TYPE_CHECKING:
    from webmagic.net.client import Client

AnyProvider = TypeVar("AnyProvider", bound=Provider)

_log = logging.getLogger("webmagic")


def offline_by_environment() -> bool:
    return os.environ.get("WEBMAGIC_OFFLINE", "").strip().lower() not in ("", "0", "false", "no")


class Mode(NamedTuple):
    refresh: bool = False
    repin: bool = False
    need_body: bool = False  # `open` and `tables` need an intact body, from any direct recording
    update_cache: bool = True  # `changes` looks at today's web, and leaves the cache as it was
    need_file: bool = False  # for `open`, a web page is no answer where a data file was named
    retry: bool = True  # a probe reports a refusal at once

    @classmethod
    def of(cls, options: Mapping[str, object]) -> Mode:
        return cls(bool(options.get("refresh")), bool(options.get("repin")))

    def accepts(self, snapshot: Snapshot) -> bool:
        """Whether it is a real answer to this call, and so may be pinned or come from the cache."""
        is_wrong_kind = self.need_file and getattr(snapshot, "is_page_for_file", False)
        return snapshot.is_definitive and not is_wrong_kind

    @property
    def wants_latest(self) -> bool:
        """Whether, offline, the latest version replays in place of the pin."""
        return self.refresh and not self.repin


class Context:
    """What the threads of one batch share. Nothing is sent without one.

    Use it in a `with` block, which ends by raising the batch's warnings on the calling thread,
    where a notebook shows them.
    """

    def __init__(
        self,
        home: Home,
        mode: Mode | None = None,
        *,
        offline: bool = False,
        recording: bool = False,
    ) -> None:
        self.home = home
        self.store = home.store
        self.mode = mode or Mode()
        self.offline = offline or offline_by_environment()
        self.recording = recording
        self.started = time.time()
        self.pool = ThreadPool()
        self.stop = self.pool.stop
        self.reader = BodyReader(self.stop, lambda: self.settings, self.warn)
        self.host_cooldowns = Cooldowns()  # a site's lasts for the batch, and a provider's longer
        self._warnings: dict[str, None] = {}

    def __enter__(self) -> Self:
        if self.store.keep_private(self._is_store_shared):
            self.warn(
                f"Other users could write to {self.store.root}, which is now yours alone. "
                "To share it, set store.shared and restore its permissions."
            )
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.reader.close()
        for message in list(self._warnings):
            warn(message)

    def _is_store_shared(self) -> bool | None:
        try:
            return None if self.settings.load_error else bool(self.settings["store.shared"])
        except WebError:  # a replay needs no settings, and whatever does need them will say so
            return None

    @cached_property
    def settings(self) -> Settings:
        return self.home.settings_files.load()

    @property
    def client(self) -> Client:
        return self.home.client

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.settings, self.home.vault)

    @cached_property
    def permissions(self) -> Permissions:
        return Permissions(self.home, self.settings, self.pool)

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.settings["fetch.allow_networks"])

    @cached_property
    def proxies(self) -> Proxies:
        keys = self.keys
        return Proxies(self.settings["proxy.mode"], lambda: keys.reveal(PROXY))

    def check_may_send(
        self,
        offline_cause: str = "Offline, so nothing is sent.",
        offline_fix: str = "Close the offline archive, or unset WEBMAGIC_OFFLINE.",
    ) -> None:
        """Every request passes this. Call it earlier too, where you can give a better message."""
        if error := self.settings.load_error:
            raise WebError(error.code, error.cause, error.fix)
        if self.offline:
            raise WebError(Code.NOT_RECORDED, offline_cause, offline_fix)

    def check_host(self, host: str) -> None:
        """Refuse a site that may not be contacted. It may wait at a prompt."""
        self.check_may_send()
        self.guard.check_literal_host(host)
        self.permissions.require(host)

    def provider(self, declared: type[AnyProvider]) -> AnyProvider:
        return declared(
            self.settings.provider(declared.name),
            has_key=bool(declared.key_env and self.keys.source(declared.name)),
            contact=self.settings["search.contact"],
        )

    def request_context(
        self, timeout: float, guard: Guard | None = None, read_timeout: float | None = None
    ) -> RequestContext:
        return RequestContext(
            self.proxies,
            self.stop,
            timeout,
            guard=guard,
            read_timeout=read_timeout,
            strict_certificates=self.settings["proxy.strict_certificates"],
        )

    def cached(self, request: UserRequest, key: str, lifetime: float) -> Snapshot | None:
        if self.mode.refresh:
            return None
        uses_body = self.mode.need_body or (self.recording and request.operation.bodies_travel)
        try:
            found = self.store.cached(key, request.redacted, lifetime, verify_body=uses_body)
        except WebError as error:
            self.warn(f"A damaged cache entry is being asked for again. {error.cause}")
            return None
        # Its bytes are sound, but a quieter machine or a higher limit may read them.
        return None if getattr(found, "unread", None) and not self.mode.need_body else found

    def cache(self, key: str, snapshot: Snapshot) -> None:
        if not self.mode.update_cache:
            return
        if (snapshot.outcome == "ok" and snapshot.is_definitive) or snapshot.is_gone:
            try:
                self.store.set_ref(key, snapshot.hash)
            except WebError as error:
                self.warn(f"A result is stored but could not be cached. {error}")
        elif snapshot.is_definitive:
            self.store.drop_ref(key)  # the older answer is known to be out of date

    def audit(self, entries: list[AuditEntry]) -> None:
        if _log.isEnabledFor(logging.DEBUG):
            for entry in entries:
                _log.debug("%r", entry)  # which is as free of secrets as the audit is
        try:
            if entries:
                self.store.audit.append(entries)
        except OSError as error:
            self.warn(
                f"The audit in {self.store.audit.folder} cannot be written: {error.strerror}."
            )

    def warn(self, message: str) -> None:
        self._warnings[message] = None
