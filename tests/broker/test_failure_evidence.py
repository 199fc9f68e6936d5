"""A failure leaves what it takes to find out why, and blames the right party."""

import logging
import re

from tests.support import replies
from tests.support.checks import article, fails, files_in
from tests.support.standin import Answer

KEY = "tvly-canary-0123456789"


def test_a_changed_reply_is_kept_redacted_with_the_line_that_failed_on_it(web, server, tmp_path):
    web.set_key("tavily", KEY)
    server.on("/tavily", {"hits": [], "query": "heat pump", "echo": KEY})
    web.archive("evidence")
    with fails("WEB_PROVIDER_UPSTREAM", "reply_hash"):
        web.search("heat pump", provider="tavily")

    (attempt,) = web.log().to_dict("records")
    assert re.search(r"KeyError at tavily\.py:\d+", attempt["detail"])
    with web.open(attempt["reply_hash"]) as reply:
        assert reply.read() == b'{"hits": [], "query": "heat pump", "echo": "REDACTED"}'
    assert not any(b'"hits"' in path.read_bytes() for path in files_in(tmp_path / "evidence"))

    web.forget("heat pump", yes=True)
    assert not any(b"heat pump" in path.read_bytes() for path in files_in(tmp_path / "home"))


def test_an_error_page_is_kept_and_a_success_has_no_reply_hash(web, server):
    server.on("/duckduckgo", Answer("<p>Try later</p>", 500))
    server.on("/bing", replies.bing_page(replies.rows()))
    web.search("heat pump")
    log = web.log().set_index("provider")
    with web.open(log["reply_hash"]["duckduckgo"]) as reply:
        assert reply.read() == b"<p>Try later</p>"
    assert log["reply_hash"].isna()["bing"]


def test_our_own_bug_costs_one_row_and_is_not_blamed_on_the_service(web, server, monkeypatch):
    from webmagic.broker.runtime import body_reader

    def read_body(file, content_type, url, real=body_reader.read_body):
        return {}["oops"] if url.endswith("/bad") else real(file, content_type, url)

    monkeypatch.setattr(body_reader, "read_body", read_body)
    pages = web.fetch([server.on("/good", article()), server.on("/bad", article())])
    assert pages["status"].tolist() == ["ok", "failed"]
    assert re.match(r"WEB_INTERNAL_ERROR: webmagic has a bug \(KeyError at \w+", pages["error"][1])

    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows()))
    monkeypatch.setattr("webmagic.broker.search.pagination.filtered", None)
    with fails("WEB_INTERNAL_ERROR", "webmagic has a bug (TypeError at pagination.py:"):
        web.search("heat pump", provider="duckduckgo")


def test_debug_lines_name_each_request_and_hold_no_secret(web, server, caplog):
    with caplog.at_level(logging.DEBUG, logger="webmagic"):
        web.fetch(server.on("/page", article()) + "?api_key=canary-0123456789")
    assert "/page?api_key=REDACTED" in caplog.text
    assert "canary" not in caplog.text
