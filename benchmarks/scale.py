"""Large stores, batches and files."""

import os
from itertools import cycle
from unittest import mock

import webmagic
from benchmarks.timing import in_new_process, medians, memory_mb, new_home, seconds, shown


def filled(site, entries):
    """Return a Web that has really made this many searches. Syncing is off while it fills."""
    web = webmagic.Web(new_home(site))
    with mock.patch.object(os, "fsync", lambda descriptor: None):
        for start in range(0, entries, 1000):
            web.search([f"topic {number}" for number in range(start, start + 1000)], limit=3)
    return web


def hits(web, entries, kept):
    """Return a function that makes 200 single hits, going round `kept` of the entries."""
    numbers = cycle([turn * 7919 % entries for turn in range(kept)])
    return lambda: [web.search(f"topic {next(numbers)}", limit=3) for _ in range(200)]


def fetch_and_weigh(home, warm_up, urls):
    web = webmagic.Web(home)
    web.fetch(warm_up)
    before, frames = memory_mb("VmRSS"), []
    taken = seconds(lambda: frames.append(web.fetch(urls)))
    assert (frames[0]["status"] == "ok").mean() > 0.95
    return taken, memory_mb("VmHWM") - before, frames[0].memory_usage(deep=True).sum() / 1e6


def measure(site):
    origin = site.origins[0]
    runs = {
        count: in_new_process(
            fetch_and_weigh, new_home(site), f"{origin}/none", site.pages(count, "?slow")
        )
        for count in (500, 5000)
    }
    taken, peak, frame = runs[5000]
    yield (
        "5,000 pages in one batch, beside 500",
        f"{shown(taken)} against {shown(runs[500][0])}: {taken / runs[500][0]:.1f} times; "
        f"the {frame:.0f} MB frame plus {peak - frame:.0f} MB",
    )

    taken, peak, _ = in_new_process(
        fetch_and_weigh, new_home(site), f"{origin}/none", f"{origin}/large"
    )
    yield "A 100 MB file", f"{peak:.1f} MB of extra memory, {shown(taken)}"

    small, large = filled(site, 1000), filled(site, 100_000)
    usage = medians({"usage": large.usage}, 5)["usage"]
    assert large.usage().loc["total", "searches"] == 100_000
    # A large store's files may have left the system's cache, which is no cost of the look-up.
    for which, kept in (("each read for the first time", 100_000), ("the same 1,000 again", 1000)):
        sides = {"small": hits(small, 1000, 1000), "large": hits(large, 100_000, kept)}
        with site.untouched():
            each = medians(sides, 15)
        yield (
            f"A hit with 100,000 entries stored, {which}, beside 1,000",
            f"{shown(each['large'] / 200)} against {shown(each['small'] / 200)}: "
            f"{each['large'] / each['small']:.2f} times",
        )
    yield "`/web-usage` after 100,000 calls", shown(usage)
