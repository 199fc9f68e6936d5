"""The real result pages. Their links and titles are model-labelled."""

import json
import re

import pytest

from tests.providers.helpers import fails, notice, values
from tests.support.needs import SHARED_DATA, shared
from tests.support.standin import Answer
from webmagic import WebError

PAGES = sorted(
    f"{path.parent.name}/{path.stem}" for path in SHARED_DATA.glob("result-pages/*/*.json")
)


def saved(name):
    """Return the provider that serves a page, the page as an answer, and its labels."""
    labels = json.loads(shared("result-pages", f"{name}.json").read_bytes())
    body = shared("result-pages", f"{name}.html").read_bytes()
    answer = Answer(body, labels["status"], {"Content-Type": "text/html; charset=utf-8"})
    return name.split("/")[0].replace("brave", "brave-web"), answer, labels


def expected(provider, labels):
    """Return the rows' links and titles, or the error's code."""
    if labels["outcome"] == "blocked":
        return "WEB_PROVIDER_RATE_LIMITED"
    if labels.get("decoy"):
        return "WEB_PROVIDER_UPSTREAM"
    if labels["outcome"] == "no_results" and provider == "bing":
        return "WEB_PROVIDER_EMPTY"
    return labels["results"]


@pytest.fixture
def table(search):
    def of(name, edit=lambda body: body):
        provider, answer, labels = saved(name)
        answer.body = edit(answer.body)
        return search(provider, answer, labels["query"] or "anything", limit=20)

    return of


def test_every_page_is_here():
    shared("result-pages")
    assert len(PAGES) == 24


@pytest.mark.parametrize("name", PAGES)
def test_a_page_gives_its_rows_or_its_outcome(table, name):
    provider, _, labels = saved(name)
    outcome = expected(provider, labels)
    if isinstance(outcome, str):
        with fails(outcome, "off-topic" if labels.get("decoy") else None):
            table(name)
    else:
        found = table(name)
        assert found[["url", "title"]].to_dict("records") == outcome
        assert found.snippet.notna().all()
        assert "could not be read" not in notice(found)


@pytest.mark.parametrize(
    ("name", "position", "published", "start"),
    [
        ("bing/en_dates", 1, "2025-07-16", "Drinking caffeine too close to bedtime"),
        ("bing/en_dates", 5, None, "Secondly, we consider"),
        ("bing/en_rich_2025", 1, None, "Ratan Naval Tata (28 December 1937"),
        ("bing/en_rich_2025", 3, "2025-04-07", "Ratan Tata was an Indian businessman"),
        ("bing/fr_2025", 2, None, "PHOTO AFP"),  # "Il y a 17 heures"
        ("bing/vi_weather", 3, None, "Dự báo thời tiết"),  # "17 giờ trước"
        ("bing/zh_cn_direct_links", 3, "2019-07-02", "With our website"),
        ("bing/zh_cn_direct_links", 7, None, "新浪微博"),  # "3 天之前"
        ("brave/en_dates_discussions", 1, None, "Cmdlets in powershell accept"),
        ("brave/en_dates_discussions", 2, "2021-02-09", "Hi, You need to use"),
        ("brave/en_dates_discussions", 3, "2020-06-23", "function New-DatabaseFromFile"),
        ("brave/en_dates_discussions", 6, "2021-04-22", "+ CategoryInfo"),
        ("brave/en_dates_discussions", 7, "2022-11-19", "In this video"),
        ("brave/fr_2025_layout", 2, None, "bonjour - Définitions"),
        ("brave/fr_2025_layout", 6, "2020-09-21", "Bonjour : définition"),
        ("brave/fr_2025_layout", 8, "2024-10-19", "Bonjour, anciennement appelé"),
        ("brave/fr_2025_layout", 20, "2025-07-12", "Après deux mois"),  # from the page's script
        ("duckduckgo/html_en_dates", 1, "2025-07-16", "Drinking caffeine too close to bedtime"),
        ("duckduckgo/html_en_dates", 4, None, "Secondly, we consider"),
        ("duckduckgo/html_vi_direct_links", 3, "2026-07-28", "Dự báo thời tiết Hà Nội"),
    ],
)
def test_snippets_and_dates_are_the_pages_own(table, name, position, published, start):
    row = table(name).iloc[position - 1]
    assert row.snippet.startswith(start)
    assert values(row[["published"]]) == [published]


def test_a_link_to_more_is_no_part_of_a_snippet(table):
    assert table("bing/en_rich_2025").snippet[0].endswith("Padma Bhushan, the …")


def test_truncated_follows_the_link_to_a_next_page(table):
    assert table("duckduckgo/html_en_dates").truncated.all()
    assert not table("duckduckgo/html_tr_site_ads_end_marker").truncated.any()


def test_a_challenge_is_a_block_under_status_200_too(search):
    _, answer, labels = saved("duckduckgo/html_blocked_vi")
    answer.status = 200
    with fails("RATE_LIMITED", "challenge"):
        search("duckduckgo", answer, labels["query"])


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("brave/en_site", rb'class="title ', b'class="heading '),
        ("brave/en_site", rb'data-type="web"', b'data-type="organic"'),
        ("bing/en_dates", rb"b_algo\b", b"b_result"),
        ("bing/en_dates", rb"u=a1", b"u=a2"),
        ("duckduckgo/html_en_dates", rb"result__a\b", b"result__link"),
        # This one ends with the marker that an empty page has.
        ("duckduckgo/html_tr_site_ads_end_marker", rb"result__a\b", b"result__link"),
    ],
)
def test_a_changed_layout_is_not_taken_for_no_results(table, name, old, new):
    with fails("UPSTREAM", "layout not recognised"):
        table(name, lambda body: re.sub(old, new, body))


def test_every_page_through_the_magic(shell, server, new_web):
    shared("result-pages")
    for number, name in enumerate(PAGES):
        provider, answer, labels = saved(name)
        # An address of its own, so that one page's block does not rest the engine for the next.
        new_web({f"providers.{provider}.base_url": server.on(f"/page{number:02}", answer)})
        outcome = expected(provider, labels)
        cell = f"%%web_search --provider {provider} --limit 20 --to found\n{labels['query'] or 'x'}"

        if isinstance(outcome, str):
            with pytest.raises(WebError) as raised:
                shell.run(cell)
            assert raised.value.code == outcome, name
        else:
            shell.run(cell)
            assert shell.names["found"][["url", "title"]].to_dict("records") == outcome, name
        assert server.received(f"/page{number:02}"), name
