"""How this folder was made. It is never made again: a later release gets a folder of its own.

It ran in this folder with a checkout of 0.3.0 (commit 18c2a08) on PYTHONPATH, so the imports name
that release's modules. pandas was 2.2 and NumPy 1.26, since older ones cannot read later pickles.
"""

import json
from pathlib import Path

from tests.archives.helpers import CSV
from tests.review.documents import FILLER, page, pdf

import webmagic
from tests.archives.test_format import rows_of
from tests.support import replies
from tests.support.home import write_config
from tests.support.standin import Answer, StandIn, redirect

KEY = "placeholder-key-of-0.3.0"
SAVED_SETTINGS = {"search.limit": 3, "fetch.cache_seconds": 1234, "providers.bing.enabled": False}


def requests_to(server):
    server.on("/tavily", replies.tavily_results(replies.rows(10)))
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(2, "café “quoted”")))
    works = replies.works(3)
    works[1]["retracted"] = True
    server.on("/openalex", replies.catalogue("openalex", works))
    server.on("/crossref", replies.catalogue("crossref", []))
    article = server.on("/page", page(FILLER, "Ünïcode, 中文.", author="Family, Given"))
    paper = server.on("/paper.pdf", pdf(["A short paper", "Heat pumps move warmth."]))
    signed = f"{article}?X-Amz-Credential=placeholder-1&X-Amz-Signature=placeholder-2"
    filters = {"sites": ["example.org"], "since": "2020-01-01"}
    return {
        "search": ("search", "heat pump", {"provider": "tavily", "limit": 3}),
        "filtered": ("search", "heat pump", {"provider": "tavily", "limit": 2, **filters}),
        "regional": ("search", "café “quoted”", {"provider": "duckduckgo", "region": "fr-fr"}),
        "scholarly": ("search", "coral bleaching", {"provider": "openalex", "limit": 3}),
        "nothing found": ("search", "zzzz qqqq", {"provider": "crossref", "limit": 3}),
        "fetch": ("fetch", [article, paper, f"{server.url}/absent", "ftp://example.org/x"], {}),
        "signed": ("fetch", signed, {}),
        "api_key": ("fetch", f"{article}?id=7&api_key=placeholder-3", {}),
        "redirected to signed": ("fetch", server.on("/moved", redirect(signed)), {}),
    }


def write_data(server):
    web = webmagic.Web(write_config(Path("home"), server.url))
    web.set_key("tavily", KEY)
    web.configure(SAVED_SETTINGS)
    calls, frames = {}, {}
    data = server.on("/costs.csv", Answer(CSV, headers={"Content-Type": "text/csv"}))
    opened = [data, f"{data}?api_key=placeholder-4"]
    with web.archive("archive"):
        for name, (function, subject, options) in requests_to(server).items():
            frames[name] = getattr(web, function)(subject, **options)
            calls[name] = {"function": function, "subject": subject, "options": options}
        for url in opened:
            web.open(url).close()
    frames["log"] = web.log()
    Path("pickles").mkdir()
    for name in ("search", "scholarly", "fetch", "log"):
        frames[name].to_pickle(f"pickles/{name}.pickle")
    return {
        "key": KEY,
        "settings": SAVED_SETTINGS,
        "calls": calls,
        "opened": opened,
        "usage": web.usage().to_dict("index"),
        "verified": sorted(web.verify("archive")[["hash", "status"]].values.tolist()),
        "frames": {
            name: {"columns": list(frame.columns), "rows": rows_of(frame)}
            for name, frame in frames.items()
        },
    }


if __name__ == "__main__":
    assert webmagic.__version__ == "0.3.0"
    with StandIn() as standin:
        expected = json.dumps(write_data(standin), indent=1, ensure_ascii=False)
    Path("expected.json").write_text(expected + "\n", encoding="utf-8")
