"""How this folder was made. It is never made again: a later release gets a folder of its own.

It ran in this folder with a checkout of 0.4.0 on PYTHONPATH, so the imports name that release's
modules. pandas was 2.2.2 and NumPy 1.26, since older ones cannot read later pickles.
"""

import gzip
import itertools
import json
import os
import runpy
import shutil
import ssl
import tempfile
from pathlib import Path

import pandas as pd
import trustme
from calls import CALLS, CAPTURE, CLIENTS, SITE, captured

import webmagic
from tests.support import replies
from tests.support.archives import CSV
from tests.support.documents import FILLER, page, pdf
from tests.support.home import write_config
from tests.support.programs.tsa import Authority
from tests.support.standin import Answer, Raw, StandIn, redirect

as_json = runpy.run_path("../../support/stored_values.py")["as_json"]
runpy.run_path("../../support/loopback_only/sitecustomize.py")

KEY = "placeholder-key-of-0.4.0"
TOKEN, SESSION = "t0k3n5d8a1c7e4b92f60a3d7", "s3ss10n7c2e9a4f1b8d605e"
SAVED_SETTINGS = {"search.limit": 3, "fetch.cache_seconds": 1234, "providers.bing.enabled": False}
QUOTED = "It runs on for a while about weather, gardens and trains"
PRICES = page(
    FILLER,
    'See <a href="/article#top">the article</a> and <a href="https://example.com/é">another</a>.',
    "<table><tr><th>Model<th>Price<th>Share<tr><td>Air<td><del>90</del><td>12%"
    "<tr><td>Ground<sup>1</sup><td>70<td>3.5%</table>",
    "<table><tr><th>Year<th>Sold<tr><td>2025<td>1,200<tr><td>2026<td></table>",
)


def serve_providers(server):
    server.on("/tavily", replies.tavily_results(replies.rows(10)))
    server.on("/tavily/usage", replies.tavily_usage())
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(2, "café “quoted”")))
    works = replies.works(3)
    works[1]["retracted"] = True
    server.on("/openalex", replies.catalogue("openalex", works))
    server.on("/openalex/works/", {"id": "https://openalex.org/W1"})
    server.on("/crossref", replies.catalogue("crossref", []))
    server.on("/jina", replies.jina_page(FILLER))
    server.on("/wayback", replies.wayback_capture(page(FILLER, "As it was.")))
    fields = ["timestamp", "original", "statuscode", "mimetype"]
    server.on("/wayback/cdx", [fields, ["20190504102030", f"{SITE}/article", "200", "text/html"]])


def serve_sites(sites):
    # No two answers are equal, so a replay of the wrong recording shows.
    numbers = itertools.count(1)
    paging = {"ETag": '"v1"', "Link": f'<{SITE}/count?page=2>; rel="next"', "X-Total-Count": "30"}
    sites.on("/count", lambda _: Answer({"answer": next(numbers)}, headers=paging))
    sites.on("/article", page(FILLER, "Ünïcode, 中文.", author="Family, Given"))
    sites.on("/paper.pdf", pdf(["A short paper", "Heat pumps move warmth."]))
    sites.on("/broken", Answer("<p>Out of order.</p>", 500))
    sites.on("/prices", PRICES)
    signed = "X-Amz-Credential=placeholder-1&X-Amz-Signature=5f0c9a7e3b1d48c6a2e7"
    sites.on("/moved", lambda got: redirect(f"/count/signed?by={got.params.get('by')}&{signed}"))
    packed = {"Content-Type": "text/csv", "Content-Encoding": "gzip"}
    sites.on("/gzip", Answer(gzip.compress(CSV, mtime=0), headers=packed))
    sites.on("/echo", lambda got: {"you sent": got.params["api_key"]})
    sites.on("/token", {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600})
    sites.on("/login", Answer({"in": True}, headers={"Set-Cookie": f"sessionid={SESSION}; Path=/"}))

    def part(got):
        first, last = map(int, got.headers["range"].removeprefix("bytes=").split("-"))
        extent = {"Content-Range": f"bytes {first}-{last}/{len(CSV)}"}
        return Answer(CSV[first : last + 1], 206, extent)

    def only_with(header, secret):
        def answer(got):
            assert secret in got.headers[header]
            return {"private": next(numbers)}

        return answer

    sites.on("/range", part)
    sites.on("/private", only_with("authorization", TOKEN))
    sites.on("/members", only_with("cookie", SESSION))


def record(web):
    """Return what each call gave, and the versions that are not pinned, by hash."""
    with web.archive("archive"):
        first = {name: call(web) for name, call in CALLS.items()}
        unpinned = [web.fetch(f"{SITE}/count/refreshed", refresh=True)]
        unpinned += [first["repinned"], first["pinned by hash"]]
        first["repinned"] = web.fetch(f"{SITE}/count/repinned", repin=True)
        first["pinned by hash"] = web.fetch(f"{SITE}/count/pinned", refresh=True)
        web.pin(first["pinned by hash"]["hash"][0])
    for client in CLIENTS:
        with web.archive("archive", **CAPTURE):
            first[client] = captured(client)
    return first, {frame["hash"][0]: frame for frame in unpinned}


def replay(web):
    with web.archive("archive", offline=True):
        values = {name: call(web) for name, call in CALLS.items()}
    for client in CLIENTS:
        with web.archive("archive", offline=True, **CAPTURE):
            values[client] = captured(client)
    return values


def every_table(web, values):
    hits = pd.concat([values["scholarly"], values["references"], values["nothing found"]])
    pages, text = values["fetch"], f'"{QUOTED}" ({values["fetch"]["hash"][0]})'
    Path("paper.md").write_text(text + "\n", encoding="utf-8")
    named = ("search", "scholarly", "nothing found", "add", "add_records", "fetch", "history")
    tables = {name: values[name] for name in (*named, "links")}
    with web.archive("archive", offline=True):
        tables |= {
            "tables": values["tables"][0],
            "dedupe": web.dedupe(hits),
            "passages": web.passages(pages, "gardens warmth"),
            "cite": web.cite(values["add_records"], "names.bib"),
            "search_log": web.search_log(hits),
            "search_log of the archive": web.search_log(),
            "flow": web.flow(hits, {"Screened": hits.head(2)}),
            "check_quotes": web.check_quotes(text, pages),
            "verify": web.verify("archive").head(),
            "verify with quotes": web.verify("paper.md", quotes=True),
            "forget": web.forget(f"{SITE}/article").iloc[:3, :3],  # its last column has paths
        }
    with web.archive("scratch"):
        tables["pin"] = web.pin(web.fetch(f"{SITE}/article")["hash"][0])
    shutil.rmtree("scratch")
    return tables | {
        "changes": web.changes(values["refreshed"]),
        "gc": web.gc(),
        "settings": web.settings().head(),
        "quota": web.quota(),
        "doctor": web.doctor().tail(3),
        "usage": web.usage(),
        "log": web.log().head(),
    }


def write_home(server):
    """A home of its own keeps the store small."""
    web = webmagic.Web(write_config(Path("home"), server.url))
    web.set_key("tavily", KEY)
    web.configure(SAVED_SETTINGS)
    names = ("search", "scholarly", "add_records", "fetch", "fetch key in query", "fetch json")
    frames = pd.concat([CALLS[name](web) for name in names])
    loaded = {digest: web.load(digest) for digest in frames["hash"]}
    stored = {"snapshots": loaded, "log": web.log(), "usage": web.usage()}
    return {"key": KEY, "settings": SAVED_SETTINGS, **stored}


def write_data(server, scratch):
    authority = Authority(scratch / "tsa")
    server.on("/tsa", authority)
    shutil.copy(authority.root, "stamp-root.pem")
    settings = {"stamp.roots": [str(authority.root)]}
    web = webmagic.Web(write_config(scratch / "home", server.url, settings))
    web.set_key("tavily", KEY)
    first, unpinned = record(web)
    stamps = web.stamp("archive")
    values = replay(webmagic.Web(scratch / "empty"))
    # A replay differs from the first run only in the key that the reply repeated.
    for client in CLIENTS:
        first[client]["echoed key"] = values[client]["echoed key"]
    assert as_json(values) == as_json(first)

    tables = every_table(web, values) | {"stamp": stamps}
    tables["pack"] = web.pack("archive", "archive.zip").head()
    Path("pickles").mkdir()
    for name, table in tables.items():
        table.to_pickle(f"pickles/{name.replace(' ', '-')}.pickle")
    tables = {path.stem: pd.read_pickle(path) for path in sorted(Path("pickles").iterdir())}
    verified = web.verify("archive")
    assert set(verified["status"]) == {"ok", "withheld"}
    return {
        "replayed": values,
        "unpinned": unpinned,
        "verified": sorted(verified[["hash", "status"]].values.tolist()),
        "stamped_at": verified["stamped_at"].max(),
        "pickled": tables,
        "home": write_home(server),
    }


def main(scratch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("example.org", "*.example.org").configure_cert(tls)
    authority.cert_pem.write_to_path(scratch / "ca.pem")
    with StandIn() as server, StandIn(tls=tls) as sites:

        def tunnel(connection):
            connection.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            sites.finish_request(connection, connection.getpeername())

        server.on("", Raw(tunnel))
        for name in list(os.environ):
            if name.upper().endswith(("_API_KEY", "_PROXY")):
                del os.environ[name]
        os.environ["HTTPS_PROXY"] = server.url
        os.environ["SSL_CERT_FILE"] = os.environ["REQUESTS_CA_BUNDLE"] = str(scratch / "ca.pem")
        serve_providers(server)
        serve_sites(sites)
        expected = json.dumps(as_json(write_data(server, scratch)), ensure_ascii=False)
    Path("expected.json").write_text(expected + "\n", encoding="utf-8")


if __name__ == "__main__":
    assert (webmagic.__version__, pd.__version__) == ("0.4.0", "2.2.2")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
