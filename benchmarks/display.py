"""What displaying a long table costs, in time and in the saved notebook."""

import json
import os
import time
import timeit
from statistics import median
from unittest import mock

import webmagic
from benchmarks.timing import new_home, shown

ROWS = 5000


def measure(site):
    web = webmagic.Web(new_home(site))
    with mock.patch.object(os, "fsync", lambda descriptor: None):
        hits = web.search([f"topic {number}" for number in range(ROWS // 10)])
        pages = web.fetch(site.pages(500))
    # Each row has a hash of its own, and the output's metadata lists them all.
    pages = pages.sample(ROWS, replace=True, random_state=0, ignore_index=True)
    pages["hash"] = [f"sha256:{number:064x}" for number in range(ROWS)]
    for noun, frame in {"results": hits, "pages": pages}.items():
        assert len(frame) == ROWS
        taken = median(timeit.repeat(frame._repr_mimebundle_, timer=time.process_time, number=1))
        saved = json.dumps(frame._repr_mimebundle_(), indent=1, ensure_ascii=False).encode()
        yield (
            f"Displaying {ROWS:,} {noun}",
            f"{shown(taken)} of CPU, adding {len(saved) / 1e6:.2f} MB",
        )
