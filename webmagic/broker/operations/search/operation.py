"""Search: which providers to try, in what order, and what their answers add up to."""

from __future__ import annotations

from typing import Any, NamedTuple, cast

from webmagic.broker.operations.base import Operation, identity, vendor_options
from webmagic.broker.operations.search.pagination import Listing, gather
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import STOPS_THE_BATCH, Job
from webmagic.broker.runtime.permissions import SEARCH
from webmagic.broker.sending.attempt import ProviderAttempt, with_provider_prefix
from webmagic.errors import Attempt, Code, WebError
from webmagic.inputs.regions import parse_region
from webmagic.inputs.requests import UserRequest, parse_since
from webmagic.model import Query, Tier
from webmagic.providers import registry
from webmagic.providers.base import SearchProvider
from webmagic.storage.snapshot import Snapshot
from webmagic.storage.store import cache_key
from webmagic.urls import is_on_domain


class _Plan(NamedTuple):
    """What the queries of a batch that name the same provider have in common."""

    providers: list[SearchProvider]
    named: bool
    query: Query  # with no text
    options: dict[str, Any]
    cache_scopes: dict[str, str]


class SearchOperation(Operation):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._plans: dict[str | None, _Plan] = {}

    def prepare(self, ask: UserRequest) -> None:
        plan = self._plan(ask)
        if not plan.providers:
            cause = "No search provider is switched on and ready."
            raise WebError(Code.INVALID_INPUT, cause, "Switch one on, or add a key: %web_settings")
        since = plan.query.since
        if since and (since.start - since.today).days > 1:
            cause = f"--since {since} is in the future."
            raise WebError(Code.INVALID_INPUT, cause, "Give an earlier date.")

    def permission_for(self, ask: UserRequest) -> str:
        return SEARCH

    def from_cache(self, job: Job) -> None:
        plan = self._plan(job.ask)
        for provider in plan.providers:
            if not self._bars_recording(provider):
                key = cache_key(plan.cache_scopes[provider.name], job.ask.text)
                if snapshot := self.context.cached(job.ask, key):
                    return job.answer(snapshot, "cached")
        if plan.named:
            self._check_named(plan.providers[0], plan.query._replace(text=job.ask.text))
        return None

    def from_providers(self, job: Job) -> None:
        plan = self._plan(job.ask)
        query = plan.query._replace(text=job.ask.text)
        errors: list[WebError] = []
        none_confirmed: tuple[SearchProvider, Listing] | None = None
        for provider in plan.providers:
            if reason := self._refusal(provider, query):
                job.attempts.append(Attempt(provider.name, "skipped", reason, str(provider.tier)))
                continue
            try:
                call = ProviderAttempt(
                    self.context, provider, provider.base_url, wait_for_cooldown=plan.named
                )
                with call.attempt(job.attempts):
                    listing = gather(call, provider, query)
                    if not listing.rows:
                        none_confirmed = none_confirmed if errors else (provider, listing)
                        raise WebError(Code.EMPTY, "no results")
            except WebError as error:
                if error.code in STOPS_THE_BATCH:
                    raise
                errors.append(with_provider_prefix(provider.name, error))
            else:
                return self._answer(job, plan, provider, listing)
        if none_confirmed:
            return self._answer(job, plan, *none_confirmed)
        if not errors:
            cause = f"No provider can serve this search: {_every_attempt(job.attempts)}"
            raise WebError(Code.INVALID_INPUT, cause, "Change it, or add one in %web_settings.")
        if len(job.attempts) == 1:
            raise errors[0]
        cause = f"No provider gave results. {_every_attempt(job.attempts)}"
        raise WebError(errors[0].code, cause, errors[0].fix)

    def failure(self, job: Job, error: WebError) -> dict[str, Any]:
        plan = self._plan(job.ask)
        first = plan.providers[0].name if plan.named else None
        return {
            "request": {"query": job.ask.text, **plan.options},
            "provider": job.failures[0].provider if job.failures else first,
            "scholarly": plan.named and plan.providers[0].tier is Tier.SCHOLARLY,
            "rows": [],
        }

    def has_drifted(self, ask: UserRequest, snapshot: Snapshot) -> bool:
        # Which provider auto reaches differs from machine to machine, and is no drift.
        choice = ask.provider or self.context.settings["search.provider"]
        if choice not in ("auto", snapshot.provider):
            return True
        if snapshot.data["request"] != {"query": ask.text, **_options(self._query(ask))}:
            return True
        declared = registry.built_in().get(snapshot.provider)
        today = declared and vendor_options(self.context.provider(declared))
        return today is not None and today != snapshot.data["options"]

    def _answer(self, job: Job, plan: _Plan, provider: SearchProvider, listing: Listing) -> None:
        others = [
            attempt
            for attempt in job.attempts
            if attempt.provider != provider.name and attempt.outcome != "skipped"
        ]
        notices = list(listing.notices)
        if others:
            lead = f"Fell back to {provider.name}." if listing.rows else "Others were asked too."
            notices.insert(0, f"{lead} {_every_attempt(others)}")
        first, *later = map(self.context.store.objects.put, listing.bodies)
        fields = {
            "request": {"query": job.ask.text, **plan.options},
            "sent": listing.sent,
            "endpoint": provider.base_url,
            "scholarly": provider.tier is Tier.SCHOLARLY,
            "body_hash": first,
            "later_bodies": later,
            "rows": listing.rows,
            "total": listing.total,
            "truncated": listing.truncated,
            "notices": notices,
        }
        snapshot = self.store(job, provider, fields)
        self.context.cache(cache_key(plan.cache_scopes[provider.name], job.ask.text), snapshot)
        if self.context.mode.refresh and not self.context.mode.comparing:
            # Or an older answer, from a provider earlier in the chain, would hide the new one.
            for name, scope in plan.cache_scopes.items():
                if name != provider.name:
                    self.context.store.drop_ref(cache_key(scope, job.ask.text))
        job.answer(snapshot, "live")

    def _plan(self, ask: UserRequest) -> _Plan:
        if ask.provider not in self._plans:
            choice = ask.provider or self.context.settings["search.provider"]
            if choice == "auto":
                everyone = map(self.context.provider, registry.automatic())
                providers = [one for one in everyone if not why_not_automatic(self.context, one)]
            else:
                declared = cast(type[SearchProvider], registry.find(choice, "search"))
                providers = [self.context.provider(declared)]
            query = self._query(ask)
            options = _options(query)
            scopes = {one.name: cache_key("search", identity(one), options) for one in providers}
            self._plans[ask.provider] = _Plan(providers, choice != "auto", query, options, scopes)
        return self._plans[ask.provider]

    def _query(self, ask: UserRequest) -> Query:
        settings, given = self.context.settings, ask.options
        sites = given.get("sites") or sorted(settings["search.include_domains"])
        # A site that the call asks for outranks the settings' block list.
        exclude = given.get("exclude") or sorted(
            domain
            for domain in settings["search.exclude_domains"]
            if not any(is_on_domain(site, domain) for site in given.get("sites", ()))
        )
        return Query(
            "",
            given.get("limit") or settings["search.limit"],
            tuple(sites),
            tuple(exclude),
            parse_since(given["since"]) if "since" in given else None,
            parse_region(given["region"]) if "region" in given else None,
            self.context.mode.refresh,
        )

    def _bars_recording(self, provider: SearchProvider) -> bool:
        restricted = provider.needs_storage_rights and not provider.settings["storage_rights"]
        return restricted and self.context.recording

    def _refusal(self, provider: SearchProvider, query: Query) -> str | None:
        if self._bars_recording(provider):
            setting = f"providers.{provider.name}.storage_rights"
            return f"may not be archived under its terms, unless your plan allows it ({setting})"
        return provider.refusal(query)

    def _check_named(self, provider: SearchProvider, query: Query) -> None:
        if not provider.base_url:
            cause = f"{provider.name} has no address."
            raise WebError(Code.INVALID_INPUT, cause, f"Set providers.{provider.name}.base_url.")
        if reason := self._refusal(provider, query):
            fix = "Change that, or name another provider."
            raise WebError(Code.INVALID_INPUT, f"{provider.name} {reason}.", fix)


def why_not_automatic(context: Context, provider: SearchProvider) -> str | None:
    """Say why `auto` leaves a provider of its chain out."""
    if not provider.settings["enabled"]:
        return "switched off"
    if provider.vendor and not context.settings.provider(provider.vendor)["enabled"]:
        return f"{provider.vendor} is switched off"
    if provider.key_env and not (provider.key_optional or provider.has_key):
        return "no key"
    return None if provider.base_url else "no address"


def _options(query: Query) -> dict[str, Any]:
    return {
        "limit": query.limit,
        "sites": list(query.sites),
        "exclude": list(query.exclude),
        "since": query.since and str(query.since),
        "region": query.region and str(query.region),
    }


def _every_attempt(attempts: list[Attempt]) -> str:
    return "; ".join(f"{one.provider}: {one.detail.rstrip('.')}" for one in attempts) + "."
