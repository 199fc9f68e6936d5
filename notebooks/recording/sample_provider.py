"""The `sample` plugin, in two guises: a web search engine and a scholarly catalogue."""

from webmagic.model import Tier
from webmagic.providers import Hit, Hits, Query, Reply, Request, SearchProvider

LABEL = "Sample data: these results are invented, and no real service was asked."


class Engine(SearchProvider):
    name = "sample"
    default_url = "https://search.example.org"
    index = "pages"

    def request(self, query: Query) -> Request:
        since = {"since": str(query.since)} if query.since else {}
        return Request("GET", f"{self.base_url}/{self.index}", {"q": query.text, **since})

    def parse(self, reply: Reply, query: Query) -> Hits:
        rows = [Hit(**result) for result in reply.json()["results"]]
        return Hits(rows[: query.limit], total=len(rows), notices=[LABEL])


class Catalogue(Engine):
    tier = Tier.SCHOLARLY
    index = "papers"
    honours = frozenset({"since"})
