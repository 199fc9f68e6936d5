"""Every table of 500 stored pages, beside pandas.read_html on the same bytes in memory."""

import contextlib
import io

import pandas as pd

import webmagic
from benchmarks.timing import medians, new_home, shown


def with_pandas(bodies):
    found = 0
    for body in bodies:
        with contextlib.suppress(ValueError):  # how it says that a page has no table
            found += len(pd.read_html(io.BytesIO(body), flavor="lxml"))
    return found


def measure(site):
    web = webmagic.Web(new_home(site))
    pages = web.fetch(site.pages(500, "?whole"))
    hashes = pages["hash"][pages["text"].notna()].tolist()
    bodies = []
    for digest in hashes:
        with web.open(digest) as file:
            bodies.append(file.read())
    contenders = {
        "webmagic": lambda: sum(len(web.tables(digest)) for digest in hashes),
        "pandas": lambda: with_pandas(bodies),
    }
    found = {name: work() for name, work in contenders.items()}
    taken = medians(contenders, 3)
    yield (
        f"The tables of {len(hashes)} pages, beside pandas.read_html",
        f"{shown(taken['webmagic'])} for {found['webmagic']} against {shown(taken['pandas'])} for "
        f"{found['pandas']}: {taken['pandas'] / taken['webmagic']:.2f} times as fast",
    )
