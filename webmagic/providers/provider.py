"""What a provider declares and does. It builds requests and parses replies, and does no I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Quota, Reading, Reply, Request, Setting, Target, Tier
from webmagic.providers.common.json_fields import dig
from webmagic.text import one_line, string
from webmagic.text.option_names import spell

ALL_FILTERS = frozenset({"sites", "exclude", "since", "region"})

_NOT_FILTERS = ("text", "limit", "refresh")
_CODES = {
    401: Code.UNAUTHORIZED,
    402: Code.QUOTA_EXCEEDED,
    403: Code.UNAUTHORIZED,
    408: Code.UPSTREAM,
    429: Code.RATE_LIMITED,
}


class Provider:
    """Declarations shared by searching and reading. One class may do both."""

    name: ClassVar[str]
    title: ClassVar[str] = ""  # as the vendor writes it, for the panel
    tier: ClassVar[Tier] = Tier.FREE
    default_url: ClassVar[str] = ""
    timeout_seconds: ClassVar[float] = 20
    min_interval_seconds: ClassVar[float] = 0
    keyed_interval_seconds: ClassVar[float | None] = None  # the default with a key, if shorter
    concurrency: ClassVar[int] = 6
    rest_seconds: ClassVar[float] = 60  # the cooldown after a block; doubles on repeats
    retried: ClassVar[bool] = False  # whether a GET that meets a passing failure is sent again
    max_retries: ClassVar[int] = 2
    max_reply_bytes: ClassVar[int] = 4_000_000
    parser_version: ClassVar[int] = 1
    complaint_paths: ClassVar[Sequence[str]] = ()  # where its JSON errors have words, best first

    key_env: ClassVar[str] = ""  # empty for a provider that takes no key
    key_optional: ClassVar[bool] = False
    key_header: ClassVar[str] = "Authorization"
    key_prefix: ClassVar[str] = "Bearer "
    key_parameter: ClassVar[str] = ""  # for a service that takes its key there, not in a header

    vendor: ClassVar[str] = ""  # for a keyless mode, the provider whose switch it also needs
    options: ClassVar[Mapping[str, Setting]] = {}  # its own [providers.NAME] settings
    local_options: ClassVar[Mapping[str, Setting]] = {}  # those that stay out of snapshots
    storage_terms: ClassVar[str] = ""  # what its terms say about keeping and sharing replies
    needs_storage_rights: ClassVar[bool] = False

    def __init__(self, settings: Mapping[str, Any], *, has_key: bool = False, contact: str = ""):
        self.settings = settings  # its table, without the key
        self.has_key = has_key
        self.contact = contact

    @property
    def base_url(self) -> str:
        return str(self.settings["base_url"]).rstrip("/")

    def pace(self) -> float:
        """Return the least time between two requests, in seconds."""
        interval = float(self.settings["min_interval_seconds"])
        if self.keyed_interval_seconds and self.has_key and interval == self.min_interval_seconds:
            return self.keyed_interval_seconds
        return interval

    def pace_for(self, request: Request) -> float:
        """Return the least time before this request, where some kinds have a stricter limit."""
        return self.pace()

    def failure(self, reply: Reply) -> WebError | None:
        """Return the error that a reply reports, or None if it should be parsed.

        The broker puts the provider's name before the cause, supplies a next step where there
        is none, and honours `Retry-After`.
        """
        if 200 <= reply.status < 300:
            return None
        fallback = Code.BAD_REQUEST if 400 <= reply.status < 500 else Code.UPSTREAM
        code = _CODES.get(reply.status, fallback)
        has_no_key_to_check = code == Code.UNAUTHORIZED and not self.has_key
        return self.error(code, reply, fix=self._keyless_fix() if has_no_key_to_check else "")

    def may_pass(self, failure: WebError, reply: Reply) -> bool:
        """Say whether what `failure` found in this reply may be gone at the next try."""
        if failure.code == Code.RATE_LIMITED:
            return reply.status != 403  # which is a block, and lasts
        return failure.code == Code.UPSTREAM and reply.status in (502, 503, 504)

    def _keyless_fix(self) -> str:
        if self.key_env or self.vendor:
            return "It wants a key from this network. Set one in %web_settings, or name another."
        return "It refuses this network. Name another provider."

    def error(
        self, code: Code, reply: Reply, cooldown: float | None = None, fix: str = ""
    ) -> WebError:
        try:
            said = one_line(self.complaint(reply), 200)
        except (ValueError, LookupError, TypeError, AttributeError):
            said = ""  # a gateway's error page, not the vendor's own format
        cause = f"HTTP {reply.status}" + (f", {said}" if said else "")
        return WebError(code, cause, fix, cooldown=cooldown)

    def complaint(self, reply: Reply) -> str:
        """Return the service's own words from an error reply."""
        found = (string(dig(reply.json(), *path.split("."))) for path in self.complaint_paths)
        return next(filter(None, found), "")

    def may_follow(self, redirects: Sequence[str]) -> bool:
        """Say whether to go on to the last of these addresses. No key is ever sent there.

        The first is the address that was asked.
        """
        return False

    def quota_request(self) -> Request | None:
        return None

    def parse_quota(self, reply: Reply) -> Quota:
        raise NotImplementedError


class SearchProvider(Provider):
    """A reply of the wrong shape may raise anything: the broker reports it as a failure."""

    max_limit: ClassVar[int] = 20
    honours: ClassVar[frozenset[str]] = frozenset()  # the filters of `Query` that it applies
    has_last_word_on_dates: ClassVar[bool] = False  # if not, the broker filters its rows again

    def ceiling(self) -> int:
        """Return the most rows that one query can have, where a key or a setting changes that."""
        return self.max_limit

    def refusal(self, query: Query) -> str | None:
        """Say why this provider cannot honour the query, to follow its name in a sentence.

        `limit` is a ceiling, so one above `max_limit` is no reason: ask for `max_limit`.
        """
        return None

    def option_refusal(self, query: Query) -> str | None:
        """Refuse an option that is not in `honours`. The broker asks this before `refusal`."""
        for option, value in query._asdict().items():
            if value and option not in self.honours and option not in _NOT_FILTERS:
                return f"has no {spell(option)} option"
        return None

    def may_end_at(self, listed: int, total: int) -> bool:
        """Say whether its list can truly end this far short of its own count."""
        return False

    def as_sent(self, query: Query) -> str:
        """Return the query in the words that the service receives, for the record."""
        return query.text

    def request(self, query: Query) -> Request:
        raise NotImplementedError

    def parse(self, reply: Reply, query: Query) -> Hits:
        raise NotImplementedError


class FetchProvider(Provider):
    """What any way of getting a page declares. The broker's `Fetcher` for it does the I/O."""

    read_timeout_seconds: ClassVar[float] = 75
    original_bytes: ClassVar[bool] = False  # replies are the page's own bytes, which we read
    falls_back: ClassVar[bool] = True
    takes_date: ClassVar[bool] = False
    bypasses_cache: ClassVar[bool] = True  # whether a refresh can reach past the vendor's cache


class Reader(FetchProvider):
    """A hosted service that gets pages for us."""

    def read_requests(self, target: Target) -> Sequence[Request]:
        """Return one request for each endpoint.

        The next is tried only after a network error, a timeout, a 429, a 5xx or an empty reply.
        """
        raise NotImplementedError

    def parse_reading(self, reply: Reply, target: Target) -> Reading:
        """Parse a reply that `failure` passed. With `original_bytes`, its body is left out."""
        raise NotImplementedError
