import sys

import pandas as pd

from tests.support.checks import fails
from tests.support.documents import FILLER, page
from tests.support.replies import works


def bars(figure):
    return {
        series.get_label(): {round(bar.get_center()[0]): bar.get_height() for bar in series}
        for series in figure.axes[0].containers
    }


def test_results_are_counted_by_year_and_provider(web, listed, read, saved):
    undated = {"url": "https://example.org/undated", "title": "coral"}
    hits = pd.concat([listed(works(2)), listed([*works(3)[1:], undated], "openalex")])

    figure = web.timeline(saved(pd.concat([hits, read(page(FILLER))])))

    assert bars(figure) == {"crossref": {2001: 1, 2002: 1}, "openalex": {2002: 1, 2003: 1}}
    assert figure.axes[0].get_title("left").startswith("5 results")
    assert "1 undated" in figure.axes[0].get_title("left")
    assert bars(web.timeline(saved(web.dedupe(hits)))) == {
        "crossref": {2001: 1},
        "openalex": {2003: 1},
        "several providers": {2002: 1},
    }


def test_the_chart_shows_in_a_notebook_without_pyplot(shell):
    shell.names["frame"] = pd.DataFrame({"provider": ["$^$"], "published": ["2020-01-02"]})
    for cell in ("frame", "frame.assign(published=None)"):
        figure = shell.run(f"import webmagic; webmagic.timeline({cell})")
        assert figure._repr_png_()[0].startswith(b"\x89PNG")


def test_without_matplotlib_the_error_says_what_to_install(web, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with fails("INVALID_INPUT", "pip install matplotlib"):
        web.timeline(pd.DataFrame({"provider": ["a"], "year": [2020]}))
