"""The interface to anything that can get a page: direct, a hosted reader or a local browser."""

from __future__ import annotations

from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.job import Job
from webmagic.providers.provider import FetchProvider
from webmagic.request.operations.fetch import FetchSnapshot


class Fetcher:
    """Does the I/O for one provider, for one batch and on all its threads."""

    def __init__(self, context: Context, provider: FetchProvider) -> None:
        self.context = context
        self.provider = provider

    def fetch(self, job: Job) -> FetchSnapshot:
        """Store the page's body, and return its snapshot, not yet stored.

        Each try is added to `job.attempts`. A site's 404 is a snapshot, and no answer a WebError.
        """
        raise NotImplementedError

    def label(self, job: Job) -> str:
        """Name what failed, to begin a message."""
        return self.provider.name
