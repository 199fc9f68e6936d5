"""What the pipeline needs in order to answer an operation."""

from __future__ import annotations

from typing import Any

from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import Job
from webmagic.errors import WebError
from webmagic.providers.provider import Provider
from webmagic.request.operation import UserRequest
from webmagic.request.snapshot import Snapshot
from webmagic.storage.objects import Objects
from webmagic.storage.snapshot_codec import AnySnapshot, store_snapshot


class Handler:
    """Answers one operation, for one batch and on all its threads, through `job.answer`."""

    def __init__(self, context: Context) -> None:
        self.context = context

    def prepare(self, request: UserRequest) -> None:
        """Raise if the call as a whole cannot work, as with an unknown provider."""
        raise NotImplementedError

    def permission_for(self, request: UserRequest) -> str:
        """Return whose permission the request needs. Raises for an address that is refused."""
        raise NotImplementedError

    def describe(self, requests: list[UserRequest]) -> str | None:
        """Say what a prompt is to allow, where naming the hosts would not."""
        return None

    def expect(self, requests: list[UserRequest]) -> None:
        """Get ready for the requests that neither the archive nor the cache could answer."""

    def from_cache(self, job: Job) -> None:
        raise NotImplementedError

    def from_providers(self, job: Job) -> None:
        raise NotImplementedError

    def failure(self, job: Job, error: WebError) -> Snapshot:
        """Return the snapshot of a failed request, not yet stored."""
        raise NotImplementedError

    def has_drifted(self, request: UserRequest, snapshot: Any) -> bool:
        """Say whether today's settings would ask something other than what was recorded."""
        raise NotImplementedError

    def note_replayed(self, request: UserRequest, snapshot: Any, objects: Objects) -> None:
        """Get ready for the live requests that may follow from a replayed answer."""

    def store(self, job: Job, provider: Provider | None, snapshot: AnySnapshot) -> AnySnapshot:
        """Add where the snapshot came from, and return it as stored."""
        snapshot.invocation = job.invocation
        if provider:
            snapshot.provider, snapshot.tier = provider.name, str(provider.tier)
            snapshot.options = vendor_options(provider)
            snapshot.parser = snapshot.parser or provider.parser_version
        return store_snapshot(self.context.store.objects, snapshot)


def vendor_options(provider: Provider) -> dict[str, Any]:
    """Return the provider's own settings that can change its answer."""
    names = [*provider.options, "max_chars"]
    settings = provider.settings
    return {name: settings[name] for name in names if name in settings and name != "base_urls"}


def provider_identity(provider: Provider) -> list[Any]:
    """Return the provider's part of a cache key."""
    endpoints = provider.settings.get("base_urls") or provider.base_url
    return [provider.name, endpoints, provider.parser_version, vendor_options(provider)]
