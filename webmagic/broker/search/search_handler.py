"""Search: which providers to try, in what order, and what their answers add up to."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

import msgspec

from webmagic.broker.base_handler import Handler, provider_identity, vendor_options
from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import STOPS_THE_BATCH, Job
from webmagic.broker.runtime.permissions import SEARCH
from webmagic.broker.search.pagination import Listing, gather
from webmagic.broker.sending.attempt import ProviderAttempt, with_provider_prefix
from webmagic.errors import Attempt, Code, WebError
from webmagic.model import Query, Tier
from webmagic.providers import registry
from webmagic.providers.fetchers.wayback import WaybackIndex
from webmagic.providers.provider import SearchProvider
from webmagic.request.operation import UserRequest
from webmagic.request.operations.search import SearchRequest, SearchSnapshot
from webmagic.request.snapshot import Failure
from webmagic.storage.store import cache_key
from webmagic.text import first_few, one_line
from webmagic.text.option_names import spell
from webmagic.text.urls import is_on_domain

_QUERIES_IN_PROMPT = 5


class _Chain(NamedTuple):
    """What the queries of a batch that have the same provider and options have in common."""

    providers: list[SearchProvider]
    named: bool
    query: Query  # with no text
    cache_scopes: dict[str, str]


class SearchHandler(Handler):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._chains: dict[object, _Chain] = {}

    def prepare(self, request: UserRequest) -> None:
        chain = self._chain(request)
        if not chain.providers:
            cause = "No search provider is switched on and ready."
            raise WebError(Code.INVALID_INPUT, cause, "Switch one on, or add a key: %web_settings")
        since = chain.query.since
        if since and (since.start - since.today).days > 1:
            cause = f"{spell('since', str(since))} is in the future."
            raise WebError(Code.INVALID_INPUT, cause, "Give an earlier date.")
        if since and (until := chain.query.until) and until < since.start:
            cause = f"{spell('until', str(until))} is before {spell('since', str(since))}."
            raise WebError(Code.INVALID_INPUT, cause, "Correct one of them.")

    def permission_for(self, request: UserRequest) -> str:
        return SEARCH

    def describe(self, requests: list[UserRequest]) -> str:
        queries = list(dict.fromkeys(request.redacted for request in requests))
        named = first_few([f"“{one_line(one, 120)}”" for one in queries], _QUERIES_IN_PROMPT)
        chains = []
        for request in requests:
            first, *others = (provider.name for provider in self._chain(request).providers)
            chains.append(f"{first} (failing that, {', '.join(others)})" if others else first)
        return f"send {named} to {' and '.join(dict.fromkeys(chains))}"

    def from_cache(self, job: Job) -> None:
        chain, lifetime = self._chain(job.request), self.context.settings["search.cache_seconds"]
        for provider in chain.providers:
            if not self._bars_recording(provider):
                key = cache_key(chain.cache_scopes[provider.name], job.request.text)
                if snapshot := self.context.cached(job.request, key, lifetime):
                    return job.answer(snapshot, "cached")
        if chain.named:
            self._check_named(chain.providers[0], chain.query._replace(text=job.request.text))
        return None

    def from_providers(self, job: Job) -> None:
        chain = self._chain(job.request)
        query = chain.query._replace(text=job.request.text)
        errors: list[WebError] = []
        none_confirmed: tuple[SearchProvider, Listing] | None = None
        for provider in chain.providers:
            if reason := self._refusal(provider, query):
                job.attempts.append(Attempt(provider.name, "skipped", reason, str(provider.tier)))
                continue
            attempt = ProviderAttempt(
                self.context, provider, provider.base_url, wait_for_cooldown=chain.named
            )
            try:
                with attempt.running(job.attempts):
                    listing = gather(job, attempt, provider, query)
                    if not listing.rows:
                        none_confirmed = none_confirmed if errors else (provider, listing)
                        raise WebError(Code.EMPTY, "no results")
            except WebError as error:
                if error.code in STOPS_THE_BATCH:
                    raise
                errors.append(with_provider_prefix(provider.name, error))
            else:
                return self._answer(job, chain, provider, listing)
        if none_confirmed:
            return self._answer(job, chain, *none_confirmed)
        if not errors:
            cause = f"No provider can serve this search: {_every_attempt(job.attempts)}"
            raise WebError(Code.INVALID_INPUT, cause, "Change it, or add one in %web_settings.")
        if len(job.attempts) == 1:
            raise errors[0]
        cause = f"No provider gave results. {_every_attempt(job.attempts)}"
        raise WebError(errors[0].code, cause, errors[0].fix)

    def failure(self, job: Job, error: WebError) -> SearchSnapshot:
        chain = self._chain(job.request)
        first = chain.providers[0].name if chain.named else None
        return SearchSnapshot(
            request=self._with_settings(job.request),
            provider=job.failures[0].provider if job.failures else first,
            scholarly=chain.named and chain.providers[0].tier is Tier.SCHOLARLY,
            error=Failure.of(error),
        )

    def has_drifted(self, request: UserRequest, snapshot: SearchSnapshot) -> bool:
        # Which provider auto reaches differs from machine to machine, and is no drift.
        choice = request.provider or self.context.settings["search.provider"]
        if choice not in ("auto", snapshot.provider):
            return True
        if snapshot.request != self._with_settings(request):
            return True
        declared = registry.built_in().get(snapshot.provider or "")
        today = declared and vendor_options(self.context.provider(declared))
        return today is not None and today != snapshot.options

    def _answer(self, job: Job, chain: _Chain, provider: SearchProvider, listing: Listing) -> None:
        others = [
            attempt
            for attempt in job.attempts
            if attempt.provider != provider.name and attempt.outcome != "skipped"
        ]
        notices = list(listing.notices)
        if others:
            lead = f"Fell back to {provider.name}." if listing.rows else "Others were asked too."
            notices.insert(0, f"{lead} {_every_attempt(others)}")
        first, *later = listing.store_bodies()
        found = SearchSnapshot(
            request=self._with_settings(job.request),
            sent=listing.sent,
            endpoint=provider.base_url,
            scholarly=provider.tier is Tier.SCHOLARLY,
            body_hash=first,
            later_bodies=later,
            rows=listing.rows,
            total=listing.total,
            truncated=listing.truncated,
            notices=notices,
        )
        snapshot, text = self.store(job, provider, found), job.request.text
        self.context.cache(cache_key(chain.cache_scopes[provider.name], text), snapshot)
        if self.context.mode.refresh and self.context.mode.update_cache:
            # Or an older answer, from a provider earlier in the chain, would hide the new one.
            for name, scope in chain.cache_scopes.items():
                if name != provider.name:
                    self.context.store.drop_ref(cache_key(scope, text))
        job.answer(snapshot, "live")

    def _chain(self, request: UserRequest) -> _Chain:
        if request.variant not in self._chains:
            choice = request.provider or self.context.settings["search.provider"]
            if choice == "auto":
                everyone = map(self.context.provider, registry.automatic())
                providers = [one for one in everyone if not why_not_automatic(self.context, one)]
            else:
                providers = [self.context.provider(registry.find(choice, SearchProvider))]
            effective = self._with_settings(request)
            query = effective.for_provider(refresh=self.context.mode.refresh)._replace(text="")
            scopes = {
                one.name: cache_key("search", provider_identity(one), effective.options())
                for one in providers
            }
            self._chains[request.variant] = _Chain(providers, choice != "auto", query, scopes)
        return self._chains[request.variant]

    def _with_settings(self, request: UserRequest) -> SearchRequest:
        settings, given = self.context.settings, request.options
        wanted, barred = settings["search.include_domains"], settings["search.exclude_domains"]
        if (wanted or barred) and _is_catalogue(request.provider or settings["search.provider"]):
            wanted = barred = []  # the saved lists are for web searches
        defaults = SearchRequest(
            request.text,
            limit=settings["search.limit"],
            sites=sorted(wanted),
            # A site that the call asks for outranks the settings' block list.
            exclude=sorted(
                domain
                for domain in barred
                if not any(is_on_domain(site, domain) for site in given.get("sites", ()))
            ),
            since=None,
            region=None,
        )
        return msgspec.structs.replace(defaults, **given)

    def _bars_recording(self, provider: SearchProvider) -> bool:
        restricted = provider.needs_storage_rights and not provider.settings["storage_rights"]
        return restricted and self.context.recording

    def _refusal(self, provider: SearchProvider, query: Query) -> str | None:
        if self._bars_recording(provider):
            setting = f"providers.{provider.name}.storage_rights"
            return f"may not be archived under its terms, unless your plan allows it ({setting})"
        return provider.option_refusal(query) or provider.refusal(query)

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


def _is_catalogue(choice: str) -> bool:
    if choice == "auto":
        return False
    with contextlib.suppress(WebError):  # a recording's plugin may not be installed
        declared = registry.find(choice, SearchProvider)
        return declared.tier is Tier.SCHOLARLY or declared is WaybackIndex
    return False


def _every_attempt(attempts: list[Attempt]) -> str:
    return "; ".join(f"{one.provider}: {one.detail.rstrip('.')}" for one in attempts) + "."
