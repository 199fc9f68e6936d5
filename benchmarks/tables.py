"""The tables of stored pages, beside pandas.read_html on the same bytes in memory."""

import contextlib
import io
import random

import pandas as pd

import webmagic
from benchmarks.timing import medians, new_home, shown
from tests.support.standin import StandIn


def with_pandas(bodies):
    found = 0
    for body in bodies:
        with contextlib.suppress(ValueError):  # how it says that a page has no table
            found += len(pd.read_html(io.BytesIO(body), flavor="lxml"))
    return found


def long_table():
    draw = random.Random(1)
    rows = (
        f"<tr><td>Place {number}</td>"
        + "".join(f"<td>{draw.randrange(10**6):,}</td>" for _ in range(4))
        + "".join(f"<td>{draw.uniform(0, 100):.2f}</td>" for _ in range(3))
        + "</tr>"
        for number in range(10_000)
    )
    return f"<table><tr>{'<th>Name</th>' * 8}</tr>{''.join(rows)}</table>"


def compare(label, web, bodies):
    contenders = {
        "webmagic": lambda: sum(len(web.tables(digest)) for digest in bodies),
        "pandas": lambda: with_pandas(bodies.values()),
    }
    assert all(work() for work in contenders.values())
    mine, theirs = medians(contenders, 5).values()
    result = f"{shown(mine)} against {shown(theirs)}: {theirs / mine:.2f} times as fast"
    return f"{label}, beside pandas.read_html", result


def stored(web, urls):
    pages, bodies = web.fetch(urls), {}
    for digest in pages["hash"][pages["text"].notna()]:
        with web.open(digest) as file:
            bodies[digest] = file.read()
    return bodies


def measure(site):
    web = webmagic.Web(new_home(site))
    pages = stored(web, site.pages(500, "?whole"))
    yield compare(f"The tables of {len(pages)} pages", web, pages)
    pages = {digest: body for digest, body in pages.items() if b"<table" in body}
    yield compare(f"Those {len(pages)} of them that have a table element", web, pages)
    with StandIn() as server:
        yield compare("One table of 80,000 cells", web, stored(web, server.on("/", long_table())))
