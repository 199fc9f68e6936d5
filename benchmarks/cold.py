"""500 real pages, fetched, stored and read into a DataFrame, beside aiohttp and diskcache."""

import asyncio
import ssl
import statistics
from concurrent.futures import ProcessPoolExecutor

import aiohttp
import diskcache
import pandas as pd
import trafilatura
from resiliparse.extract.html2text import extract_plain_text

import webmagic
from benchmarks.timing import in_new_process, new_folder, new_home, seconds, shown

ROUNDS = 3


def with_plain_trafilatura(html, url):
    return trafilatura.extract(html, url=url, output_format="markdown", include_comments=False)


def with_full_trafilatura(html, url):
    options = {"include_links": True, "include_comments": False, "with_metadata": True}
    return trafilatura.extract(html, url=url, output_format="markdown", **options)


def with_resiliparse(html, url):
    return extract_plain_text(html, main_content=True)


def peer(urls, folder, read, processes):
    async def fetch_all(cache, pool):
        # The same politeness as ours: 32 in flight, 6 to a host.
        connector = aiohttp.TCPConnector(
            limit=32, limit_per_host=6, ssl=ssl.create_default_context()
        )

        async def fetch(url):
            async with session.get(url) as reply:
                html = await reply.text("utf-8")
            if pool:
                text = await asyncio.get_running_loop().run_in_executor(pool, read, html, url)
            else:
                text = read(html, url)
            cache[url] = (html, text)
            return {"url": url, "text": text}

        async with aiohttp.ClientSession(connector=connector) as session:
            return await asyncio.gather(*map(fetch, urls))

    def work():
        with diskcache.Cache(folder) as cache, ProcessPoolExecutor(processes or 1) as pool:
            frame = pd.DataFrame(asyncio.run(fetch_all(cache, processes and pool)))
        assert frame["text"].notna().mean() > 0.95

    return seconds(work)


def ours(urls, home):
    def work():
        assert webmagic.Web(home).fetch(urls)["text"].notna().mean() > 0.95

    return seconds(work)


def measure(site):
    urls = site.pages(500, "?slow&whole")
    peers = {
        "trafilatura's plain Markdown": (with_plain_trafilatura, 0),
        "trafilatura's plain Markdown in two processes": (with_plain_trafilatura, 2),
        "trafilatura with links and metadata": (with_full_trafilatura, 0),
        "resiliparse": (with_resiliparse, 0),
    }
    times = {name: [] for name in ["webmagic", *peers]}
    for _ in range(ROUNDS):
        times["webmagic"].append(in_new_process(ours, urls, new_home(site)))
        for name, settings in peers.items():
            times[name].append(in_new_process(peer, urls, new_folder(), *settings))
    mine = statistics.median(times.pop("webmagic"))
    for name, taken in times.items():
        theirs = statistics.median(taken)
        result = f"{shown(mine)} against {shown(theirs)}: {theirs / mine:.2f} times as fast"
        yield f"500 pages, cold, beside aiohttp + diskcache + {name}", result
