"""Pages that scripts build: completeness and speed beside crawl4ai, in the same Chromium.

The pages are those of the tests, and were written alongside our rule for when a page is finished.
crawl4ai is large and in no dependency group. To compare, install it in an environment of its own,
and name that one's Python in CRAWL4AI_PYTHON. Both sides run in the full browser, and then in the
headless shell if that is installed.
"""

import json
import os
import shutil
import statistics
import subprocess
import time
from collections import Counter
from pathlib import Path

import webmagic
from benchmarks.timing import new_folder
from tests.browser import sites
from tests.support.home import write_config
from tests.support.standin import StandIn
from webmagic.browser import browser_process

NAMES = ("Alder", "Birch", "Cedar")
ROUNDS = 3
BROWSERS = {"Chromium": "chromium", "the headless shell": "chromium-headless-shell"}
_THOROUGH = {"scan_full_page": True, "process_iframes": True, "flatten_shadow_dom": True}
PEERS = {
    "crawl4ai, defaults": {},
    "crawl4ai, tuned, waiting for the network": {
        **_THOROUGH,
        "wait_until": "networkidle",
        "page_timeout": 10_000,  # the page that polls is never idle
    },
    "crawl4ai, tuned, waiting 1.5 s": {**_THOROUGH, "delay_before_return_html": 1.5},
}


def with_webmagic(executable, origin, urls):
    settings = {
        "providers.browser.executable": executable,
        "providers.browser.sandbox": os.geteuid() != 0,
    }
    web = webmagic.Web(write_config(new_folder(), origin, settings))
    web.fetch(f"{origin}/page/plain/first", provider="browser")
    started = time.perf_counter()
    texts = web.fetch(urls, provider="browser")["text"].fillna("").tolist()
    taken = time.perf_counter() - started
    browser_process.stop_all()
    return texts, taken


def with_crawl4ai(executable, origin, urls, options):
    # Our flags spare it the same work, and leave it nothing to reach but loopback.
    flags = [flag for flag in browser_process.FLAGS if not flag.startswith("--proxy-bypass-list")]
    task = {
        "executable": executable,
        "flags": [flag.replace("127.0.0.1", "127.0.0.*") for flag in flags],
        "first": f"{origin}/page/plain/first",
        "urls": urls,
        "options": options,
    }
    done = subprocess.run(
        [os.environ["CRAWL4AI_PYTHON"], "-P", Path(__file__).with_name("browser_peer.py")],
        input=json.dumps(task),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        env={
            **os.environ,
            "CRAWL4AI_NO_CLOUD_NOTICE": "1",
            "CRAWL4_AI_BASE_DIRECTORY": str(new_folder()),
        },
    )
    return json.loads(done.stdout.splitlines()[-1])


def measure():
    bundles = sites.build(new_folder())
    for browser, program in BROWSERS.items():
        if executable := shutil.which(program):
            yield from compare(browser, executable, bundles)


def compare(browser, executable, bundles):
    pages = [(kind, name) for name in NAMES for kind in sites.KINDS]
    peers = PEERS if "CRAWL4AI_PYTHON" in os.environ else {}
    runs = {name: [] for name in ("webmagic", *peers)}
    with StandIn() as site, StandIn("127.0.0.2") as other:
        sites.serve(site, bundles, other.url)
        sites.serve(other, bundles)
        urls = [f"{site.url}/page/{kind}/{name}" for kind, name in pages]
        for _ in range(ROUNDS):
            runs["webmagic"].append(with_webmagic(executable, site.url, urls))
            for name, options in peers.items():
                runs[name].append(with_crawl4ai(executable, site.url, urls, options))

    ours = statistics.median(taken for _, taken in runs["webmagic"])
    for name, rounds in runs.items():
        missed = Counter(
            page[0]
            for texts, _ in rounds
            for page, text in zip(pages, texts, strict=True)
            if not all(one in " ".join(text.split()) for one in sites.paragraphs(*page))
        )
        taken, total = statistics.median(taken for _, taken in rounds), ROUNDS * len(pages)
        result = f"{total - missed.total()} of {total} complete, {len(pages) / taken:.2f} pages/s"
        if name != "webmagic":
            result += f"; webmagic is {taken / ours:.2f}× as fast"
        yield (
            f"Rendered pages in {browser}, {name}",
            result + (f"; misses {', '.join(missed)}" if missed else ""),
        )
