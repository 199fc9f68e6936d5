"""A user's program, in parts. 0.4.0 ran each one to record it, and the tests run it to replay it.

Each takes a Web and returns what the user would see. A change to a request here needs a new folder.
"""

import asyncio
import urllib.error
import urllib.request
from functools import partial
from http.cookiejar import CookieJar
from json import dumps, loads
from urllib.parse import urlencode

import httpx
import requests

SITE, API = "https://example.org", "https://api.example.org"
KEY, PASSWORD = "k3y9f2a7c41d8e6b05x", "p4ss7w0rd2e9c1b6"
OPAQUE = "9b1f6c3e7a2d48f0b5c8e1d4a7f03b6c"
PAGES = [f"{SITE}/article", f"{SITE}/paper.pdf", f"{SITE}/absent", f"{SITE}/broken"]
ARGUMENTS = {
    "params": {"params": {"q": "café & tea", "id": [2, 1], "none": None}},
    "key in query": {"params": {"series": "CPI", "api_key": KEY}},
    "opaque value": {"params": {"token": OPAQUE}},
    "another opaque value": {"params": {"token": OPAQUE[::-1]}},
    "data named like a key": {"params": {"token": "ethereum"}},
    "contact": {"params": {"mailto": "someone@example.org"}},
    "accept": {"headers": {"Accept": "text/csv"}},
    "version 1": {"headers": {"X-API-Version": "1"}},
    "version 2": {"headers": {"X-API-Version": "2"}},
    "key in header": {"params": {"in": "header"}, "headers": {"Authorization": f"Bearer {KEY}"}},
    "opaque header": {"headers": {"X-Page-Token": OPAQUE}},
    "cookie": {"params": {"in": "cookie"}, "headers": {"Cookie": f"session={KEY}"}},
    "json": {"json": {"q": "heat", "filter": {"years": [2020, 2021]}}},
    "key in json": {"json": {"q": "cold", "api_key": KEY}},
    "form": {"data": {"q": "heat", "password": PASSWORD}},
    "bytes": {"data": b"SELECT \xff", "headers": {"Content-Type": "application/octet-stream"}},
}


def fetched(options, web):
    return web.fetch(f"{API}/count/fetch", **options)


def opened(url, options, web):
    with web.open(url, **options) as file:
        return [file.hash, file.read()]


CALLS = {
    "search": lambda web: web.search("heat pump", provider="tavily", limit=3),
    "filtered": lambda web: web.search(
        "heat pump", provider="tavily", limit=2, sites="example.org", since="2020-01-01"
    ),
    "regional": lambda web: web.search("café “quoted”", provider="duckduckgo", region="fr-fr"),
    "scholarly": lambda web: web.search("coral", provider="openalex", limit=3, until=2024),
    "nothing found": lambda web: web.search("zzzz qqqq", provider="crossref", limit=3),
    "references": lambda web: web.references("10.5555/seed", limit=2),
    "cited_by": lambda web: web.cited_by("10.5555/seed", limit=2),
    "add": lambda web: web.add("notes.html", url=f"{SITE}/notes"),
    "add_records": lambda web: web.add_records("names.ris", source="Scopus", query="names"),
    "fetch": lambda web: web.fetch(PAGES),
    "redirected to signed": lambda web: web.fetch(f"{SITE}/moved"),
    "hosted reader": lambda web: web.fetch(f"{SITE}/article", provider="jina"),
    "wayback": lambda web: web.fetch(f"{SITE}/article", provider="wayback", at="2019-06-01"),
    "history": lambda web: web.history(f"{SITE}/article"),
    "tables": lambda web: web.tables(f"{SITE}/prices"),
    "links": lambda web: web.links(web.fetch(f"{SITE}/prices")),
    "refreshed": lambda web: web.fetch(f"{SITE}/count/refreshed"),
    "repinned": lambda web: web.fetch(f"{SITE}/count/repinned"),
    "pinned by hash": lambda web: web.fetch(f"{SITE}/count/pinned"),
    "open gzip": partial(opened, f"{SITE}/gzip", {}),
    "open echoed key": partial(opened, f"{API}/echo", {"params": {"api_key": KEY}}),
    "open key in path": partial(opened, f"{API}/count/{OPAQUE}/rows", {}),
    **{f"fetch {name}": partial(fetched, options) for name, options in ARGUMENTS.items()},
    **{
        f"open {name}": partial(opened, f"{API}/count/open", ARGUMENTS[name])
        for name in ("params", "key in query", "opaque value", "key in header", "json", "form")
    },
}


# Each client holds a conversation in one session. Its `send` returns [status, headers, body].

SHOWN_HEADERS = ("content-type", "content-range", "etag", "link", "x-total-count")


def seen(status, headers, body):
    return [status, {name: headers[name] for name in SHOWN_HEADERS if name in headers}, body]


def through_requests(conversation):
    with requests.Session() as session:

        def send(method, url, headers, body):
            reply = session.request(method, url, headers=headers, data=body)
            return seen(reply.status_code, reply.headers, reply.content)

        return conversation(send)


def through_httpx(conversation):
    with httpx.Client(follow_redirects=True) as client:

        def send(method, url, headers, body):
            reply = client.request(method, url, headers=headers, content=body)
            return seen(reply.status_code, reply.headers, reply.content)

        return conversation(send)


def through_urllib(conversation):
    opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(CookieJar()))

    def send(method, url, headers, body):
        try:
            reply = opener.open(urllib.request.Request(url, body, headers, method=method))
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            return seen(reply.status, reply.headers, reply.read())

    return conversation(send)


def through_aiohttp(conversation):
    import aiohttp  # which reads SSL_CERT_FILE as it loads

    async def start():
        return aiohttp.ClientSession(trust_env=True)

    async def send(method, url, headers, body):
        async with session.request(method, url, headers=headers, data=body) as reply:
            return seen(reply.status, reply.headers, await reply.read())

    with asyncio.Runner() as runner:
        session = runner.run(start())
        try:
            return conversation(lambda *request: runner.run(send(*request)))
        finally:
            runner.run(session.close())


def converse(client, send):
    """Return what each request got. The client's name keeps its recordings apart."""

    def get(path, headers=None, host=API, **params):
        return send(
            "GET", f"{host}{path}?{urlencode(params | {'by': client})}", headers or {}, None
        )

    def post(path, kind, body):
        return send("POST", f"{API}{path}?by={client}", {"Content-Type": kind}, body.encode())

    def post_json(path, **fields):
        return post(path, "application/json", dumps(fields))

    def post_form(path, **fields):
        return post(path, "application/x-www-form-urlencoded", urlencode(fields))

    got = {
        "anonymous": get("/count/public", host=SITE, z="é", a="1"),
        "not found": get("/absent", host=SITE),
        "gzip": get("/gzip", host=SITE),
        "redirect to signed": get("/moved", host=SITE),
        "ranges": [get("/range", {"Range": f"bytes={n}-{n + 3}"}, SITE) for n in (0, 4)],
        "contact": get("/count/contact", host=SITE, mailto="someone@example.org"),
        "tool and email": get("/count/entrez", host=SITE, tool="x", email="someone@example.org"),
        "key in query": get("/count/query", api_key=KEY),
        "key in header": get("/count/header", {"X-Api-Key": KEY, "Notion-Version": "2022-06-28"}),
        "key in body": post_json("/count/body", q="heat", api_key=KEY),
        "echoed key": get("/echo", api_key=KEY),
        "opaque values": [get("/count/opaque", token=one) for one in (OPAQUE, OPAQUE[::-1])],
        "repeated post": [post_json("/count/draw", sides=6) for _ in range(2)],
    }
    # The dummy that stands for the token is no part of what a user relies on.
    token = loads(post_form("/token", username="ada", password=PASSWORD)[2])["access_token"]
    got["with the token"] = get("/private", {"Authorization": f"Bearer {token}"})
    got["cookie set"] = post_form("/login", username="ada", password=PASSWORD)
    got["with the cookie"] = get("/members")
    return got


CLIENTS = {
    "requests": through_requests,
    "httpx": through_httpx,
    "urllib": through_urllib,
    "aiohttp": through_aiohttp,
}
CAPTURE = {"capture": True, "allow": ["api.example.org"]}


def captured(client):
    return CLIENTS[client](partial(converse, client))
