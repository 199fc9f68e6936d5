"""Fetch: one provider, its cache, and the fall back from a hosted reader to `direct`."""

from __future__ import annotations

from typing import NamedTuple

import msgspec

from webmagic.broker.base_handler import Handler, provider_identity
from webmagic.broker.fetch.fetcher import Fetcher
from webmagic.broker.fetch.robots import Disallowed
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import STOPS_THE_BATCH, Job
from webmagic.broker.sending.attempt import with_provider_prefix
from webmagic.documents import reader_version
from webmagic.errors import Code, WebError
from webmagic.providers import registry
from webmagic.providers.fetchers.wayback import is_capture_url
from webmagic.providers.provider import FetchProvider, Reader
from webmagic.request import dummies
from webmagic.request.operation import UserRequest
from webmagic.request.operations.fetch import FetchRequest, FetchSnapshot
from webmagic.request.redaction import SIGN_IN_NOTICE
from webmagic.request.snapshot import Failure
from webmagic.request.typed.addresses import has_masked_secret
from webmagic.storage.objects import Objects
from webmagic.storage.snapshot_codec import store_snapshot
from webmagic.storage.store import cache_key
from webmagic.text.option_names import spell

_CACHE_KEY_VERSION = 3  # raising it empties every user's cache of pages
_NO_FAULT_OF_THE_PROVIDER = (*STOPS_THE_BATCH, Code.PERMISSION_DENIED)


class _Plan(NamedTuple):
    """What the URLs of a batch that have the same provider and options have in common."""

    fetcher: Fetcher
    cache_scope: str

    def cache_key(self, request: UserRequest) -> str:
        return cache_key(self.cache_scope, request.secret_text)


class FetchHandler(Handler):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._plans: dict[object, _Plan] = {}

    def prepare(self, request: UserRequest) -> None:
        provider = self._plan(request).fetcher.provider
        if "at" in request.options and not provider.takes_date:
            cause = f"{provider.name} has no {spell('at')} option."
            raise WebError(Code.INVALID_INPUT, cause, f"Add {spell('provider', 'wayback')}.")
        if "robots" in request.options and isinstance(provider, Reader):
            cause = f"{provider.name} asks the site itself, so {spell('robots')} cannot apply."
            raise WebError(Code.INVALID_INPUT, cause, f"Add {spell('provider', 'direct')}.")

    def permission_for(self, request: UserRequest) -> str:
        if request.error:
            raise request.error
        if has_masked_secret(request.text):
            cause = f"{request.redacted} has had its secret masked."
            raise WebError(Code.INVALID_URL, cause, "Give the original signed address.")
        self.context.guard.check_literal_host(request.host)
        return request.host

    def expect(self, requests: list[UserRequest]) -> None:
        providers = (self._plan(request).fetcher.provider for request in requests)
        self.context.reader.expect(sum(getattr(one, "original_bytes", True) for one in providers))

    def from_cache(self, job: Job) -> None:
        if snapshot := self._cached(self._plan(job.request), job.request):
            job.answer(snapshot, "cached")

    def from_providers(self, job: Job) -> None:
        plan = self._plan(job.request)
        try:
            job.answer(self._fetch(plan, job), "live")
        except WebError as error:
            may_fall_back = (
                error.code not in _NO_FAULT_OF_THE_PROVIDER
                and plan.fetcher.provider.falls_back
                and self.context.settings["fetch.fallback_to_direct"]
            )
            if not may_fall_back:
                raise
            self._fall_back(job, plan, error)

    def failure(self, job: Job, error: WebError) -> FetchSnapshot:
        return FetchSnapshot(
            request=FetchRequest.of(job.request),
            provider=self._choice(job.request),
            status="failed",
            http_status=None,
            original=False,
            error=Failure.of(error),
        )

    def has_drifted(self, request: UserRequest, snapshot: FetchSnapshot) -> bool:
        asked_then = snapshot.fallback_from or snapshot.provider
        return not request.provider and self._choice(request) != asked_then

    def note_replayed(
        self, request: UserRequest, snapshot: FetchSnapshot, objects: Objects
    ) -> None:
        if SIGN_IN_NOTICE in snapshot.notices and (identity := request.identity):
            with objects.open(snapshot.bodies[0]) as file:
                body = file.read(dummies.LARGEST_SIGN_IN_BYTES)
            headers = [*(snapshot.headers or {}).items()]
            reply = dummies.Reply(snapshot.http_status or 0, headers, body)
            dummies.note_replayed(identity.request, True, reply, identity.rules.issued)

    def _fetch(self, plan: _Plan, job: Job) -> FetchSnapshot:
        try:
            fetched = plan.fetcher.fetch(job)
        except Disallowed as refusal:
            fetched = FetchSnapshot(
                request=FetchRequest.of(job.request),
                status="blocked",
                http_status=None,
                original=False,
                body_hash=refusal.body_hash,
                notices=[refusal.cause],
            )
        except WebError as error:
            if error.code in _NO_FAULT_OF_THE_PROVIDER:
                raise
            raise with_provider_prefix(plan.fetcher.label(job), error) from None
        snapshot = self.store(job, plan.fetcher.provider, fetched)
        if not snapshot.request.is_post:
            self.context.cache(plan.cache_key(job.request), snapshot)
        return snapshot

    def _fall_back(self, job: Job, plan: _Plan, failure: WebError) -> None:
        direct, source = self._plan(job.request, "direct"), "cached"
        if not (plain := self._cached(direct, job.request)):
            source = "live"
            try:
                plain = self._fetch(direct, job)
            except WebError as error:
                if error.code in STOPS_THE_BATCH:
                    raise
                cause = f"{error.cause} That was direct, after {failure.cause}"
                raise WebError(error.code, cause, error.fix) from None
        if source == "live" and plain.is_definitive and self.context.mode.update_cache:
            # Or, after a refresh, the reader's older copy would come back in place of this one.
            self.context.store.drop_ref(plan.cache_key(job.request))
        # A snapshot of its own, so that the direct cache entry carries no word of the reader.
        fallen_back = msgspec.structs.replace(
            plain,
            notices=[f"Fell back to direct. {failure.cause}", *plain.notices],
            fallback_from=plan.fetcher.provider.name,
        )
        job.answer(store_snapshot(self.context.store.objects, fallen_back), source)

    def _cached(self, plan: _Plan, request: UserRequest) -> FetchSnapshot | None:
        lifetime = self.context.settings["fetch.cache_seconds"]
        snapshot = self.context.cached(request, plan.cache_key(request), lifetime)
        if not (isinstance(snapshot, FetchSnapshot) and self.context.mode.accepts(snapshot)):
            return None
        if snapshot.original and snapshot.parser != reader_version(snapshot.document):
            return None
        for host in snapshot.hosts or ():
            if host != request.host:
                self.context.permissions.require(host)
        return snapshot

    def _choice(self, request: UserRequest) -> str:
        if request.provider:
            return request.provider
        settings = self.context.settings
        if is_capture_url(settings["providers.wayback.base_url"], request.text):
            return "wayback"
        return str(settings["fetch.provider"])

    def _plan(self, request: UserRequest, provider: str | None = None) -> _Plan:
        provider = provider or self._choice(request)
        if (key := (request.variant, provider)) not in self._plans:
            fetcher = _fetcher_for(self.context, registry.find(provider, FetchProvider))
            if "full_text" in request.options:
                from webmagic.broker.fetch.full_text.full_text_fetcher import FullTextFetcher

                fetcher = FullTextFetcher(self.context, fetcher.provider)
            options = FetchRequest.of(request).options()
            scope = cache_key(
                "fetch",
                provider_identity(fetcher.provider),
                _CACHE_KEY_VERSION,
                options.pop("at"),
                # A copy that only allow_networks admitted must not outlive that setting.
                self.context.settings["fetch.allow_networks"],
                *options.items(),
            )
            self._plans[key] = _Plan(fetcher, scope)
        return self._plans[key]


def _fetcher_for(context: Context, declared: type[FetchProvider]) -> Fetcher:
    """Two providers run on this machine. Every other is a `Reader`."""
    provider = context.provider(declared)
    if declared.name == "direct":
        from webmagic.broker.fetch.direct_fetcher import DirectFetcher

        return DirectFetcher(context, provider)
    if declared.name == "browser":
        from webmagic.broker.fetch.browser_fetcher import BrowserFetcher

        return BrowserFetcher(context, provider)
    from webmagic.broker.fetch.hosted_fetcher import HostedFetcher

    return HostedFetcher(context, provider)
