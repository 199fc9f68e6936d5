"""crawl4ai's side of browser.py, run by its own Python. Reads a task and prints JSON."""

import asyncio
import functools
import json
import sys
import time

from crawl4ai import (
    AsyncWebCrawler,
    BrowserConfig,
    CacheMode,
    CrawlerRunConfig,
    SemaphoreDispatcher,
)
from playwright.async_api import BrowserType

TABS = 6  # as many as webmagic opens


async def crawl(task):
    # It has no setting for a browser that Playwright did not download.
    BrowserType.launch = functools.partialmethod(
        BrowserType.launch, executable_path=task["executable"]
    )
    browser = BrowserConfig(extra_args=task["flags"], verbose=False)
    run = CrawlerRunConfig(cache_mode=CacheMode.BYPASS, verbose=False, **task["options"])
    async with AsyncWebCrawler(config=browser) as crawler:
        await crawler.arun(task["first"], run)
        started = time.perf_counter()
        # Its own dispatcher would pause between the pages of one site.
        dispatcher = SemaphoreDispatcher(semaphore_count=TABS)
        results = await crawler.arun_many(task["urls"], run, dispatcher=dispatcher)
        taken = time.perf_counter() - started
    texts = {result.url: str(result.markdown or "") for result in results}
    return [texts.get(url, "") for url in task["urls"]], taken


if __name__ == "__main__":
    print(json.dumps(asyncio.run(crawl(json.load(sys.stdin)))))
