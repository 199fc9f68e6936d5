"""1,000 cache hits into a DataFrame, beside hishel and requests-cache."""

import os
from functools import partial

import hishel
import hishel.httpx
import httpx
import pandas as pd
import requests_cache

import webmagic
from benchmarks.timing import medians, new_folder, new_home, shown

ROUNDS = 9


def peers():
    storage = hishel.SqliteStorage(database_path=new_folder() / "hishel.db")
    transport = hishel.httpx.CacheTransport(httpx.HTTPTransport(), storage)
    options = {"backend": "sqlite", "wal": True, "expire_after": 86400}
    session = requests_cache.CachedSession(new_folder() / "cache", **options)
    session.trust_env = False  # reading the environment for each request is its largest cost
    session.verify = os.environ["SSL_CERT_FILE"]
    return {"hishel": httpx.Client(transport=transport), "requests-cache": session}


def compare(site, label, contenders, rows):
    for work in contenders.values():
        assert len(work()) == rows
    with site.untouched():
        taken = medians(contenders, ROUNDS)
    mine = taken.pop("webmagic")
    others = ", ".join(f"{name} {shown(theirs)}" for name, theirs in taken.items())
    return label, f"{shown(mine)} against {others}: {min(taken.values()) / mine:.2f} times as fast"


def measure(site):
    web, clients = webmagic.Web(new_home(site)), peers()
    queries = [f"topic number {number}" for number in range(1000)]
    search_urls = [f"{site.origins[0]}/searxng/search?q={q.replace(' ', '+')}" for q in queries]
    # A page with nothing to read is a failure to us, and so is not cached.
    fetched = web.fetch(site.pages(1100, "?whole"))
    page_urls = fetched["url"][fetched["status"] == "ok"].tolist()[:1000]

    def searches(client):
        found = zip(
            queries, (client.get(url).json()["results"] for url in search_urls), strict=True
        )
        return pd.DataFrame([{"query": query, **row} for query, rows in found for row in rows])

    def pages(client):
        return pd.DataFrame({"url": page_urls, "html": [client.get(url).text for url in page_urls]})

    for label, ours, theirs, rows in (
        ("1,000 cached searches", lambda: web.search(queries), searches, 10_000),
        ("1,000 cached pages", lambda: web.fetch(page_urls), pages, 1000),
    ):
        contenders = {name: partial(theirs, client) for name, client in clients.items()}
        yield compare(site, label, {"webmagic": ours, **contenders}, rows)
