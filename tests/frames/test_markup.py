"""HTML is its own type, and displayed frames pickle under names that stay."""

import pickle

import pandas as pd
import pytest
from markupsafe import Markup
from pandas.testing import assert_frame_equal

from tests.support import replies
from webmagic.frames.table import Table, UncitedTable
from webmagic.frames.views import markup

HELPERS = {
    **{name: getattr(markup, name) for name in ("text", "dim", "line", "note", "badge", "wrapper")},
    "short_hash": markup.short_hash,
    "link": lambda words: markup.link("https://example.org/", words),
    "refused link": lambda words: markup.link("javascript:void(0)", words),
    "row": lambda words: markup.row([words]),
    "table": lambda words: markup.table([words], [words]),
    "attribute": lambda words: markup.element("span", title=words),
}


@pytest.mark.parametrize("name", HELPERS)
def test_plain_text_is_escaped_exactly_once(name):
    html = HELPERS[name]('<i>"a"')
    assert isinstance(html, Markup)
    assert "<i>" not in html
    assert "&lt;i&gt;&#34;a&#34;" in markup.line(html)


@pytest.fixture
def hits(web, server):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(3)))
    web.archive("evidence")
    return web.search("one")


def test_outputs_hold_plain_strings(hits):
    assert {type(value) for value in hits._repr_mimebundle_()[0].values()} == {str}


def test_pickles_name_only_the_stable_classes(web, hits):
    stable = [(web.dedupe(hits), Table), (web.search_log(), Table), (web.verify(), UncitedTable)]
    for frame, kind in stable:
        saved = pickle.dumps(frame)
        assert type(frame).__module__.encode() not in saved
        assert type(pickle.loads(saved)) is kind
        assert_frame_equal(pd.DataFrame(pickle.loads(saved)), pd.DataFrame(frame))


def test_verify_keeps_a_query_with_its_separator_on_one_line(web, hits):
    web.search("salt · pepper")
    report = web.verify()
    assert "salt · pepper" in report.assign(status="missing")._repr_mimebundle_()[0]["text/plain"]
