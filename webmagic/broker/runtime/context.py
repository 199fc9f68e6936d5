"""The settings, keys and network rules as they stand for one batch."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple, TypeVar

from webmagic.broker.runtime.home import Home
from webmagic.broker.runtime.permissions import Permissions
from webmagic.broker.runtime.thread_pool import ThreadPool
from webmagic.config.keys import PROXY, Keys
from webmagic.config.settings import Settings
from webmagic.errors import WebError
from webmagic.inputs.requests import UserRequest
from webmagic.net.guard import Guard
from webmagic.net.proxies import Proxies
from webmagic.net.request_context import RequestContext
from webmagic.providers.base import Provider
from webmagic.storage.snapshot import Snapshot

AnyProvider = TypeVar("AnyProvider", bound=Provider)


class Mode(NamedTuple):
    refresh: bool = False
    repin: bool = False
    need_body: bool = False  # `open` and `tables` need a sound body, from any direct recording
    comparing: bool = False  # `changes` looks at today's web, and leaves the cache as it was


class Context:
    def __init__(self, home: Home, mode: Mode | None = None, *, recording: bool = False) -> None:
        self.home = home
        self.store = home.store
        self.mode = mode or Mode()
        self.recording = recording
        self.workers = ThreadPool()
        self.stop = self.workers.stop
        # Warnings are raised on the calling thread, where a notebook shows them.
        self.warnings: dict[str, None] = {}

    @cached_property
    def settings(self) -> Settings:
        return self.home.settings_files.load()

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.settings, self.home.vault)

    @cached_property
    def permissions(self) -> Permissions:
        return Permissions(self.home, self.settings, self.workers)

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.settings["fetch.allow_networks"])

    @cached_property
    def proxies(self) -> Proxies:
        keys = self.keys
        return Proxies(self.settings["proxy.mode"], lambda: keys.reveal(PROXY))

    def provider(self, declared: type[AnyProvider]) -> AnyProvider:
        return declared(
            self.settings.provider(declared.name),
            has_key=bool(declared.key_env and self.keys.source(declared.name)),
            contact=self.settings["search.contact"],
        )

    def request_context(
        self, seconds: float, guard: Guard | None = None, read_timeout: float | None = None
    ) -> RequestContext:
        strict = self.settings["proxy.strict_certificates"]
        return RequestContext(
            self.proxies,
            self.stop,
            seconds,
            guard=guard,
            read_timeout=read_timeout,
            strict_certificates=strict,
        )

    def cached(self, ask: UserRequest, key: str) -> Snapshot | None:
        if self.mode.refresh:
            return None
        lifetime = self.settings[f"{ask.kind}.cache_seconds"]
        verify_body = ask.kind == "fetch" and (self.mode.need_body or self.recording)
        try:
            return self.store.cached(key, ask.shown, lifetime, verify_body=verify_body)
        except WebError as damage:
            self.warn(f"A damaged cache entry is being asked for again. {damage.cause}")
            return None

    def cache(self, key: str, snapshot: Snapshot) -> None:
        if self.mode.comparing:
            return
        if snapshot.outcome == "ok" or snapshot.is_gone:
            try:
                self.store.set_ref(key, snapshot.hash)
            except WebError as error:
                self.warn(f"A result is stored but could not be cached. {error}")
        elif snapshot.is_definitive:
            self.store.drop_ref(key)  # the older answer is known to be out of date

    def audit(self, entries: list[dict[str, object]]) -> None:
        try:
            if entries:
                self.store.audit.append(entries)
        except OSError as error:
            self.warn(
                f"The audit in {self.store.audit.folder} cannot be written: {error.strerror}."
            )

    def warn(self, message: str) -> None:
        self.warnings[message] = None
