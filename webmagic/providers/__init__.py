"""The providers, and what a package needs in order to add one."""

from webmagic.errors import Code, WebError
from webmagic.model import Hits, Query, Quota, Reading, Reply, Request, Setting, Target, Tier
from webmagic.providers.provider import Provider, Reader, SearchProvider
from webmagic.providers.registry import built_in
from webmagic.works.work import Hit, Name

__all__ = [
    "Code",
    "Hit",
    "Hits",
    "Name",
    "Provider",
    "Query",
    "Quota",
    "Reader",
    "Reading",
    "Reply",
    "Request",
    "SearchProvider",
    "Setting",
    "Target",
    "Tier",
    "WebError",
    "built_in",
]
