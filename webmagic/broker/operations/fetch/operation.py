"""Fetch: one provider, and the fall back from a hosted reader to `direct`."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple, cast

from webmagic.broker.operations.base import Operation, identity
from webmagic.broker.operations.fetch.content import fields_from_body
from webmagic.broker.operations.fetch.direct import direct_exchange, download
from webmagic.broker.operations.fetch.hosted import read_hosted
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import STOPS_THE_BATCH, Job
from webmagic.broker.sending.attempt import audited, with_provider_prefix
from webmagic.broker.sending.rate_limit import Brakes
from webmagic.errors import Code, WebError
from webmagic.inputs.requests import UserRequest, has_masked_secret
from webmagic.providers import registry
from webmagic.providers.base import Reader
from webmagic.providers.fetchers.direct import Direct
from webmagic.storage.snapshot import Snapshot, store_snapshot
from webmagic.storage.store import cache_key


class _Plan(NamedTuple):
    reader: Reader
    cache_scope: str


class FetchOperation(Operation):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._plans: dict[str | None, _Plan] = {}
        self._brakes = Brakes(context.stop)

    def prepare(self, ask: UserRequest) -> None:
        reader = self._plan(ask).reader
        if "at" in ask.options and not reader.takes_date:
            cause = f"{reader.name} has no --at option."
            raise WebError(Code.INVALID_INPUT, cause, "Add --provider wayback.")

    def permission_for(self, ask: UserRequest) -> str:
        if ask.problem:
            raise ask.problem
        if has_masked_secret(ask.text):
            cause = f"{ask.shown} has had its secret masked."
            raise WebError(Code.INVALID_URL, cause, "Give the original signed address.")
        self.context.guard.check_literal_host(ask.host)
        return ask.host

    def from_cache(self, job: Job) -> None:
        if snapshot := self._cached(self._plan(job.ask), job.ask):
            job.answer(snapshot, "cached")

    def from_providers(self, job: Job) -> None:
        plan = self._plan(job.ask)
        reader = plan.reader
        if isinstance(reader, Direct):
            return job.answer(self._fetch_directly(job), "live")
        try:
            fields = read_hosted(self.context, job, reader)
        except WebError as error:
            if error.code in STOPS_THE_BATCH or error.code == Code.PERMISSION_DENIED:
                raise
            failure = with_provider_prefix(reader.name, error)
            if not (reader.falls_back and self.context.settings["fetch.fallback_to_direct"]):
                raise failure from None
            return self._fall_back(job, plan, failure)
        return job.answer(self._keep(job, plan, fields), "live")

    def failure(self, job: Job, error: WebError) -> dict[str, Any]:
        return {
            "request": _request(job.ask),
            "provider": self._plan(job.ask).reader.name,
            "status": "failed",
            "http_status": None,
            "original": False,
        }

    def has_drifted(self, ask: UserRequest, snapshot: Snapshot) -> bool:
        asked_then = snapshot.data.get("fallback_from") or snapshot.provider
        return not ask.provider and self._choice(ask) != asked_then

    def _fetch_directly(self, job: Job) -> Snapshot:
        context, plan = self.context, self._direct
        request_context = direct_exchange(context)
        objects, cap = context.store.objects, context.settings["fetch.max_bytes"]
        try:
            with audited(job.attempts, plan.reader, job.ask.host, request_context):
                got = download(context, job.ask.text, request_context, self._brakes, objects, cap)
        except WebError as error:
            if error.code in STOPS_THE_BATCH or error.code == Code.PERMISSION_DENIED:
                raise
            error.fix = error.fix or "Try again later, or try --provider wayback."
            raise with_provider_prefix(job.ask.shown[:200], error) from None
        fields = context.workers.on_parser_thread(
            lambda: fields_from_body(
                objects, got.body_hash, got.status, got.content_type, got.final_url
            )
        )
        fields["notices"] += got.notices
        return self._keep(job, plan, fields | {"hosts": got.hosts})

    def _fall_back(self, job: Job, plan: _Plan, failure: WebError) -> None:
        source = "cached"
        if not (plain := self._cached(self._direct, job.ask)):
            source = "live"
            try:
                plain = self._fetch_directly(job)
            except WebError as error:
                if error.code in STOPS_THE_BATCH:
                    raise
                cause = f"{error.cause} That was direct, after {failure.cause}"
                raise WebError(error.code, cause, error.fix) from None
        if source == "live" and plain.is_definitive and not self.context.mode.comparing:
            # Or, after a refresh, the reader's older copy would come back in place of this one.
            self.context.store.drop_ref(cache_key(plan.cache_scope, job.ask.text))
        # A snapshot of its own, so that the direct cache entry carries no word of the reader.
        notices = [f"Fell back to direct. {failure.cause}", *plain.data["notices"]]
        fields = {**plain.data, "notices": notices, "fallback_from": plan.reader.name}
        job.answer(store_snapshot(self.context.store.objects, fields), source)

    def _cached(self, plan: _Plan, ask: UserRequest) -> Snapshot | None:
        snapshot = self.context.cached(ask, cache_key(plan.cache_scope, ask.text))
        if snapshot:
            for host in snapshot.data.get("hosts", ()):
                if host != ask.host:
                    self.context.permissions.require(host)
        return snapshot

    def _keep(self, job: Job, plan: _Plan, fields: dict[str, Any]) -> Snapshot:
        snapshot = self.store(job, plan.reader, {"request": _request(job.ask), **fields})
        self.context.cache(cache_key(plan.cache_scope, job.ask.text), snapshot)
        return snapshot

    def _choice(self, ask: UserRequest) -> str:
        return ask.provider or str(self.context.settings["fetch.provider"])

    def _plan(self, ask: UserRequest) -> _Plan:
        if ask.provider not in self._plans:
            declared = cast(type[Reader], registry.find(self._choice(ask), "fetch"))
            self._plans[ask.provider] = self._plan_for(declared, ask.options.get("at"))
        return self._plans[ask.provider]

    @cached_property
    def _direct(self) -> _Plan:
        return self._plan_for(Direct, None)

    def _plan_for(self, declared: type[Reader], at: str | None) -> _Plan:
        from webmagic.pages import READER_VERSION

        reader = self.context.provider(declared)
        # A copy that only allow_networks admitted must not outlive that setting.
        networks = self.context.settings["fetch.allow_networks"]
        return _Plan(reader, cache_key("fetch", identity(reader), READER_VERSION, at, networks))


def _request(ask: UserRequest) -> dict[str, Any]:
    return {"url": ask.shown, "at": ask.options.get("at")}
