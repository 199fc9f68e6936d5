"""Show that the time and memory to read a page grow linearly, and that refusals are quick."""

from __future__ import annotations

import time
import tracemalloc
from collections.abc import Callable

import webmagic

SENTENCE = "A heat pump moves more heat than the electricity that it uses, in most weather. "
SECTION = (
    f'<section class="part"><h2>Part</h2><p>{SENTENCE * 3}<a href="/more">More</a></p>'
    f"<ul><li>{SENTENCE}<li><b>{SENTENCE}</b></ul>"
    "<table><tr><th>Year<th>Sales<tr><td>2020<td>1,234</table></section>"
)
# At n = 1, each has about as many tags as the median page.
SHAPES: dict[str, Callable[[int], str]] = {
    "article": lambda n: SECTION * 90 * n,
    "one long table": lambda n: "<table><tr><th>A<th>B" + "<tr><td>1<td>2" * 570 * n,
    "one long paragraph": lambda n: "<p>" + f"{SENTENCE}<i>so</i> [$" * 850 * n,
    "900 deep": lambda n: "<div>" * 900 + f"<p>{SENTENCE}" * 1700 * n,
}
REFUSED = {
    "100,000 nested <div>": "<div>" * 100_000,
    "7,000 open <span>, 7,000 stray end tags": "<span>" * 7_000 + "</x>" * 7_000,
    "900 open <b> before 2,000 <p>": "<p>"
    + "".join(f"<b id={n}>" for n in range(900))
    + "<p>x" * 2_000,
    "30,000 attributes": "<a " + " ".join(f"a{n}" for n in range(30_000)) + ">",
    "deep only after 290,000 tags": "<p>x</p>" * 145_000 + "<div>" * 2_000,
    "17 MB": "x" * 17_000_000,
}


def cost(html: str) -> tuple[float, float]:
    started = time.process_time()
    webmagic.read_page(html)
    seconds = time.process_time() - started
    tracemalloc.start()
    webmagic.read_page(html)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds * 1000, peak / 10**6


def main() -> None:
    webmagic.read_page(SECTION)
    for name, shape in SHAPES.items():
        costs = ("{:7.0f} ms {:5.1f} MB".format(*cost(shape(n))) for n in (1, 10, 100))
        print(f"{name:<20} at 1, 10 and 100 times:", *costs)
    for name, html in REFUSED.items():
        started = time.process_time()
        try:
            webmagic.read_page(html)
        except webmagic.WebError as error:
            print(f"{name:<42}{(time.process_time() - started) * 1000:5.0f} ms  {error.cause}")
        else:
            raise SystemExit(f"not refused: {name}")


if __name__ == "__main__":
    main()
