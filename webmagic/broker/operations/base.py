"""What the pipeline needs from an operation, and the fields that every snapshot has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import Job
from webmagic.errors import WebError
from webmagic.inputs.requests import UserRequest
from webmagic.providers.base import Provider
from webmagic.storage.snapshot import Snapshot, store_snapshot, timestamp


class Operation:
    """Search or fetch, for one batch. Methods that answer do so through `job.answer`."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def prepare(self, ask: UserRequest) -> None:
        """Raise if the call as a whole cannot work, as with an unknown provider."""
        raise NotImplementedError

    def permission_for(self, ask: UserRequest) -> str:
        """Return whose permission the request needs. Raises for an address that is refused."""
        raise NotImplementedError

    def from_cache(self, job: Job) -> None:
        raise NotImplementedError

    def from_providers(self, job: Job) -> None:
        raise NotImplementedError

    def failure(self, job: Job, error: WebError) -> dict[str, Any]:
        """Return the fields of the snapshot of a failed request."""
        raise NotImplementedError

    def has_drifted(self, ask: UserRequest, snapshot: Snapshot) -> bool:
        """Say whether today's settings would ask something other than what was recorded."""
        raise NotImplementedError

    def store(self, job: Job, provider: Provider | None, fields: Mapping[str, Any]) -> Snapshot:
        common: dict[str, Any] = {
            "kind": job.ask.kind,
            "invocation": job.invocation,
            "retrieved_at": timestamp(),
            "provider": provider and provider.name,
            "tier": provider and str(provider.tier),
            "parser": provider and provider.parser_version,
            "options": vendor_options(provider) if provider else {},
            "endpoint": None,
            "body_hash": None,
            "notices": [],
            "truncated": False,
            "error": None,
        }
        return store_snapshot(self.context.store.objects, common | dict(fields))

    def store_failure(self, job: Job, error: WebError) -> Snapshot:
        fault = {"code": error.code, "cause": error.cause, "fix": error.fix}
        return self.store(job, None, {**self.failure(job, error), "error": fault})


def vendor_options(provider: Provider) -> dict[str, Any]:
    """Return the provider's own settings that can change its answer."""
    names = [*provider.options, "max_chars"]
    settings = provider.settings
    return {name: settings[name] for name in names if name in settings and name != "base_urls"}


def identity(provider: Provider) -> list[Any]:
    """Return the provider's part of a cache key."""
    endpoints = provider.settings.get("base_urls") or provider.base_url
    return [provider.name, endpoints, provider.parser_version, vendor_options(provider)]
