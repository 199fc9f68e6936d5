"""How this folder was made: with 0.3.0, pandas 2.2.2 and NumPy 1.26, like written-by-0.3.0.

It adds the other kinds of table as pickles, citation keys, and a page that has tables.
"""

import json
import re
import runpy
import tempfile
from pathlib import Path

import pandas as pd
from tests.review.documents import FILLER, page

import webmagic
from tests.support import replies
from tests.support.home import write_config
from tests.support.standin import StandIn

as_json = runpy.run_path("../../support/stored_values.py")["as_json"]
runpy.run_path("../../support/loopback_only/sitecustomize.py")

TABLES = {
    "plain": "<table><tr><th>Year<th>Sold<tr><td>2025<td>1,200<tr><td>2026<td>900</table>",
    "struck": "<table><tr><th>Model<th>Price<tr><td>Air"
    '<td><span style="text-decoration:line-through">90</span><tr><td>Ground<td>70</table>',
}


def awkward_works():
    export = Path("../written-by-0.4.0/names.ris").read_text(encoding="utf-8")
    records = [dict(re.findall("(..)  - (.+)", record)) for record in export.split("\n\n")]
    return [
        work | {"title": record["TI"], "authors": [record["AU"]] if "AU" in record else []}
        for work, record in zip(replies.works(len(records)), records, strict=True)
    ]


def write_data(server, scratch):
    web = webmagic.Web(write_config(scratch, server.url))
    web.set_key("tavily", "placeholder-key-of-0.3.0")
    server.on("/tavily/usage", replies.tavily_usage())
    works = [work | {"published": "2020-03-15"} for work in awkward_works()]
    server.on("/openalex", replies.catalogue("openalex", works))
    urls = [server.on(f"/{name}", page(FILLER, table)) for name, table in TABLES.items()]
    with web.archive("archive"):
        hits, pages = web.search("names", provider="openalex", limit=20), web.fetch(urls)
        read = {name: [url, web.tables(url)] for name, url in zip(TABLES, urls, strict=True)}
        tables = {
            "tables": read["plain"][1][0],
            "dedupe": web.dedupe(pd.concat([hits.head(2)] * 2)),
            "passages": web.passages(pages, "gardens"),
            "cite": web.cite(hits, "names.bib"),
            "search_log": web.search_log(hits),
            "search_log-of-the-archive": web.search_log(),
            "verify": web.verify("archive"),
        }
    tables |= {
        "changes": web.changes(pages),
        "settings": web.settings().head(),
        "quota": web.quota(),
        "doctor": web.doctor().tail(3),
        "usage": web.usage(),
    }
    Path("names.bib").unlink()
    Path("pickles").mkdir()
    for name, table in tables.items():
        table.to_pickle(f"pickles/{name}.pickle")
    return {"tables": read, "pickled": tables}


if __name__ == "__main__":
    assert (webmagic.__version__, pd.__version__) == ("0.3.0", "2.2.2")
    with StandIn() as standin, tempfile.TemporaryDirectory() as folder:
        expected = json.dumps(as_json(write_data(standin, Path(folder))), ensure_ascii=False)
    Path("expected.json").write_text(expected + "\n", encoding="utf-8")
