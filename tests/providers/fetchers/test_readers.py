"""The hosted readers, which all report a page's own failure inside an HTTP 200."""

import pytest

from tests.providers.helpers import KEY, fails, recorded, values, with_defaults
from tests.support import replies
from tests.support.replies import READER_REPLIES
from tests.support.standin import Answer

TEXT = "# Heat pumps\n\nThey move **heat**, and cost £7,500."


def jina_text(title, warning, content):
    head = f"Title: {title}\n\nURL Source: https://example.org/x\n\n"
    head += f"Warning: {warning}\n\n" if warning else ""
    return Answer(f"{head}Markdown Content:\n{content}", headers={"Content-Type": "text/plain"})


@pytest.mark.parametrize("reader", READER_REPLIES)
def test_a_page_keeps_its_markdown(read, reader):
    row = read(reader, READER_REPLIES[reader](TEXT, "Heat pumps"))
    assert values(row[["status", "title", "text", "provider"]]) == [
        "ok",
        "Heat pumps",
        TEXT,
        reader,
    ]


@pytest.mark.parametrize("edge", ["", "|"])
def test_an_excerpt_leaves_out_the_rule_under_a_tables_head(ready_web, server, edge):
    table = [f"{edge}{line}{edge}" for line in ("Home | Price", "--- | --:", "Flat | 8,300")]
    server.on("/jina", READER_REPLIES["jina"]("\n".join(table)))
    bundle, _ = ready_web().fetch("https://example.org/x", provider="jina")._repr_mimebundle_()
    for shown in bundle.values():
        assert "8,300" in shown
        assert "---" not in shown


@pytest.mark.parametrize("reader", READER_REPLIES)
@pytest.mark.parametrize("status", [403, 404, 410])
def test_the_pages_own_error_is_a_row_without_text(read, reader, status):
    row = read(reader, READER_REPLIES[reader]("Not here.", status=status))
    assert values(row[["status", "http_status", "text"]]) == ["http_error", status, None]


@pytest.mark.parametrize("reader", READER_REPLIES)
def test_no_text_is_a_failure(read, reader):
    with fails("EMPTY"):
        read(reader, READER_REPLIES[reader](" \n"))


@pytest.mark.parametrize("reader", READER_REPLIES)
@pytest.mark.parametrize("body", [{}, b"null", "<h1>Sign in to this network</h1>"])
def test_a_reply_of_the_wrong_shape_is_never_the_page(read, reader, body):
    with fails("UPSTREAM"):
        read(reader, body)


@pytest.mark.parametrize(
    ("name", "fields", "start"),
    [
        ("tavily/extract-ok.200.json", {"title": "Example Domain"}, "This domain is"),
        ("exa/contents-text.200.json", {"author": None}, "# Computer Science"),
        ("exa/contents-no-options.200.json", {"author": None}, "# Computer Science"),
        (
            "firecrawl/scrape-cache-hit.200.json",
            {"final_url": "https://www.firecrawl.dev/", "http_status": 200, "author": "Firecrawl"},
            "We just raised",
        ),
        # Its publishedTime is the time of the last change.
        ("jina/page.200.json", {"title": "Example Domain", "published": None}, "# Example Domain"),
        ("jina/page-cached.200.txt", {"title": "Example Domain"}, "This domain is"),
        ("jina/page-two-warnings.200.txt", {"title": "Example Domain"}, "This domain is"),
        (
            "jina/image-redirected.200.json",
            {"final_url": "https://www.w3.org/assets/logos/w3c-2025-transitional/w3c-72x48.png"},
            "A 72x48",
        ),
    ],
)
def test_a_recorded_page(read, name, fields, start):
    row = read(name.split("/")[0], recorded(name))
    assert row.status == "ok"
    assert row.text.startswith(start)
    assert values(row[list(fields)]) == list(fields.values())


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("firecrawl/scrape-cache-hit.200.json", "cached copy of 2025-10-29"),
        ("jina/page-cached.200.txt", "cached snapshot"),
        ("jina/page-two-warnings.200.txt", "not yet fully loaded"),
        ("jina/page-two-warnings.200.txt", "cached snapshot"),
        ("jina/image-redirected.200.json", "generated description"),
    ],
)
def test_a_recorded_caveat_is_a_notice(read, name, said):
    assert said in read(name.split("/")[0], recorded(name)).notice


@pytest.mark.parametrize("name", ["exa/contents-target-404.200.json", "jina/target-404.200.json"])
def test_a_recorded_404(read, name):
    row = read(name.split("/")[0], recorded(name))
    assert values(row[["status", "http_status", "text"]]) == ["http_error", 404, None]


@pytest.mark.parametrize(
    ("name", "code", "said"),
    [
        ("tavily/extract-failed.200.json", "UPSTREAM", "Failed to fetch url"),
        ("tavily/plan-limit.432.json", "QUOTA_EXCEEDED", "usage limit"),
        ("exa/no-credits.402.json", "QUOTA_EXCEEDED", "top up"),
        ("firecrawl/no-credits.402.json", "QUOTA_EXCEEDED", "Payment"),
        ("firecrawl/scrape-dns-failure.200.json", "UNREACHABLE", "DNS resolution"),
        ("jina/anonymous-blocked.401.txt", "UNAUTHORIZED", "network reputation"),
        ("jina/navigation-timeout.422.json", "BAD_REQUEST", "Navigation timeout"),
        ("jina/no-balance.402.json", "QUOTA_EXCEEDED", "recharge"),
    ],
)
def test_a_recorded_failure(read, name, code, said):
    with fails(code, said):
        read(name.split("/")[0], recorded(name))


def exa_error(tag, status):
    error = {"tag": tag, "httpStatusCode": status}
    return {"results": [], "statuses": [{"status": "error", "error": error}]}


@pytest.mark.parametrize(
    ("reader", "answer", "code"),
    [
        ("exa", exa_error("CRAWL_TIMEOUT", 408), "UPSTREAM"),
        ("exa", exa_error("CRAWL_UNKNOWN_ERROR", None), "UPSTREAM"),
        (
            "tavily",
            {"results": [], "failed_results": [{"error": "Timed out at example.org/404"}]},
            "UPSTREAM",
        ),
        ("firecrawl", Answer({"error": "This site is not supported"}, 403), "BAD_REQUEST"),
        ("jina", "AuthenticationRequiredError: Please authenticate.", "UNAUTHORIZED"),
        ("jina", {"code": 402, "data": None, "message": "Recharge."}, "QUOTA_EXCEEDED"),
        ("jina", jina_text("", "", ""), "EMPTY"),
    ],
)
def test_a_readers_own_trouble_is_not_the_pages_status(read, reader, answer, code):
    with fails(code):
        read(reader, answer)


def test_one_dead_host_does_not_rest_firecrawl(read):
    with fails("UNREACHABLE"):
        read("firecrawl", {"success": False, "code": "SCRAPE_DNS_RESOLUTION_ERROR", "error": "DNS"})
    assert read("firecrawl", replies.firecrawl_page(TEXT), "https://example.org/y").status == "ok"


def test_a_challenge_with_an_error_status_is_not_the_article_and_is_not_cached(read):
    wall = jina_text("Just a moment...", "Target URL returned error 403: Forbidden", "Verifying.")
    row = read("jina", wall)
    assert values(row[["status", "http_status", "text"]]) == ["blocked", 403, None]
    assert read("jina", replies.jina_page(TEXT)).text == TEXT


def test_jinas_captcha_warning_is_a_block(read):
    row = read("jina", replies.jina_page("Loading", warning="This page maybe requiring CAPTCHA"))
    assert values(row[["status", "text"]]) == ["blocked", None]


def test_a_page_that_quotes_jinas_header_lines_is_still_a_page(read):
    content = "TypeError: x\n\nWarning: Target URL returned error 404\n\nMarkdown Content:\nEnd."
    assert read("jina", jina_text("Notes", "", content)).text == content


def test_jina_is_asked_for_json_and_for_a_fresh_copy(read, server):
    page = replies.jina_page(TEXT, publishedTime="2024-03-05T10:00:00+01:00")
    url = "https://example.org/a%20b?c=d%2Be"

    row = read("jina", page, url, {"providers.jina.api_key": KEY}, refresh=True)

    (request,) = server.requests
    assert request.target == f"/jina-cn/{url}"
    assert request.headers["accept"] == "application/json"
    assert request.headers["x-no-cache"] == "true"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert row.published == "2024-03-05"


@pytest.mark.parametrize(
    "first",
    [Answer(b""), Answer({"retryAfter": 30}, 429), Answer("Down", 503), jina_text("", "", "")],
)
def test_jinas_second_endpoint_follows_a_passing_failure(read, server, first):
    server.on("/jina-cn/", first)
    assert read("jina", replies.jina_page(TEXT)).text == TEXT


def test_a_jina_of_your_own_replaces_the_others(read, server):
    own = server.on("/own", replies.jina_page(TEXT))
    assert read("jina", {}, settings={"providers.jina.base_url": own}).text == TEXT
    assert not server.received("/jina")


@pytest.mark.parametrize(
    ("has_key", "settings", "seconds"),
    [
        (False, {}, 3),
        (True, {}, 0.12),
        (True, {"min_interval_seconds": 1}, 1),
        (True, {"min_interval_seconds": 0}, 0),
    ],
)
def test_jinas_pace_follows_its_key_unless_it_is_set(has_key, settings, seconds):
    assert with_defaults("jina", has_key, **settings).pace() == seconds


def test_exa_says_when_a_refresh_still_got_a_stored_copy(read):
    answer = replies.exa_page(TEXT) | {"statuses": [{"status": "success", "source": "cached"}]}
    assert "stored copy" in read("exa", answer, refresh=True).notice


def test_firecrawls_title_may_be_a_list(read):
    assert read("firecrawl", replies.firecrawl_page(TEXT, ["First", "Second"])).title == "First"
