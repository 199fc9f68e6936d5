"""The links of 500 stored pages of Python's manual."""

from pathlib import Path

import webmagic
from benchmarks.timing import medians, new_folder, shown
from tests.support.home import write_config
from tests.support.standin import StandIn

PYTHON_DOCS = Path("/usr/share/doc/python3/html")


def measure():
    paths = sorted(PYTHON_DOCS.rglob("*.html"))[:500]
    with StandIn() as server:
        web = webmagic.Web(write_config(new_folder(), server.url))
        server.on("/", lambda request: (PYTHON_DOCS / request.path[1:]).read_text("utf-8"))
        pages = web.fetch([f"{server.url}/{path.relative_to(PYTHON_DOCS)}" for path in paths])
    found = len(web.links(pages))
    taken = medians({"links": lambda: web.links(pages)}, 5)["links"]
    yield f"`links` on {len(pages)} pages", f"{found:,} links in {shown(taken)}"
