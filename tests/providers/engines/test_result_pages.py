"""DuckDuckGo, Bing and Brave, on small pages of our own."""

import pytest

from tests.providers.helpers import fails, notice, values, with_defaults
from tests.support import replies
from tests.support.replies import SEARCH_REPLIES, rows
from tests.support.standin import Answer, redirect

ENGINES = ["duckduckgo", "bing", "brave-web"]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/a%20b%2Bc.pdf",
        "https://example.org/c++?q=a+b&next=%2Fx%253F#part",
        "https://example.org/l/?uddg=https%3A%2F%2Fexample.net&u=a1aHR0cHM6Ly94",
        "https://example.org/城市",
    ],
)
def test_a_link_is_unwrapped_exactly_once(search, engine, url):
    page = SEARCH_REPLIES[engine]([{"url": url, "title": "heat pump"}])
    assert list(search(engine, page).url) == [url]


@pytest.mark.parametrize("engine", ENGINES)
def test_markup_neither_splits_a_word_nor_joins_two(search, engine):
    page = SEARCH_REPLIES[engine]([rows(1)[0] | {"snippet": "HERE"}])
    page = page.replace("HERE", "<b>heat</b> <b>pump</b>s<br>cost &lt;b&gt; less")
    assert search(engine, page).snippet[0] == "heat pumps cost <b> less"


@pytest.mark.parametrize(
    ("engine", "block"),
    [
        ("duckduckgo", replies.duckduckgo_block(202)),
        ("duckduckgo", replies.duckduckgo_block(200)),
        ("duckduckgo", Answer("<p>Wait.</p>", 202)),
        ("duckduckgo", Answer("", 403)),
        ("bing", replies.bing_block()),
        ("bing", Answer("", 429)),
        ("brave-web", replies.brave_block(429)),
        ("brave-web", replies.brave_block(200)),
    ],
)
def test_a_block_is_reported_and_rests_the_engine(search, server, engine, block):
    for query in ("heat pump", "something else"):
        with fails("RATE_LIMITED"):
            search(engine, block, query)
    assert len(server.requests) == 1


@pytest.mark.parametrize("engine", ENGINES)
def test_results_about_captchas_are_results(search, engine):
    topic = 'captcha turnstile challenge-form page:"/captcha" no-results'
    assert len(search(engine, SEARCH_REPLIES[engine](rows(2, topic)), "captcha turnstile")) == 2


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("page", ["", "<h1>Sign in to this Wi-Fi network</h1>", {"results": []}])
def test_an_unknown_page_is_not_no_results(search, engine, page):
    with fails("UPSTREAM", "layout not recognised"):
        search(engine, page)


def test_bings_no_results_confirms_nothing(search):
    with fails("EMPTY"):
        search("bing", replies.bing_page([]))


@pytest.mark.parametrize(
    ("engine", "link", "ad"),
    [
        ("duckduckgo", "https%3A%2F%2Fexample.org%2F1", "https%3A%2F%2Fduckduckgo.com%2Fy.js%3Fad"),
        ("bing", "https://www.bing.com/ck/a?", "https://www.bing.com/aclick?"),
        ("brave-web", "https://example.org/1", "/a/redirect?click_url=x"),
    ],
)
def test_ads_are_dropped(search, engine, link, ad):
    found = search(engine, SEARCH_REPLIES[engine](rows(2)).replace(link, ad, 1))
    assert list(found.url) == ["https://example.org/2"]
    assert "could not be read" not in notice(found)


def test_a_result_that_cannot_be_read_is_not_dropped_in_silence(search):
    found = search("duckduckgo", replies.duckduckgo_page(rows(3)).replace("result__a", "other", 1))
    assert len(found) == 2
    assert "1 result could not be read" in notice(found)


@pytest.mark.parametrize(
    ("printed", "published"),
    [
        ("Jul 16, 2025", "2025-07-16"),
        ("16 Sept 2025", "2025-09-16"),
        ("9. Juni 2024", "2024-06-09"),
        ("16. Aug. 2019", "2019-08-16"),
        ("1er février 2020", "2020-02-01"),
        ("3 juil. 2021", "2021-07-03"),
        ("5 de ago. de 2022", "2022-08-05"),
        ("12 мая 2023 г.", "2023-05-12"),
        ("28 thg 1, 2013", "2013-01-28"),
        ("2024年6月9日", "2024-06-09"),
        ("2024. 6. 9.", "2024-06-09"),
        ("09.06.2024", "2024-06-09"),
        ("03/04/2025", None),
        ("3 jui 2021", None),
        ("Feb 30, 2024", None),
        ("March 2024", None),
        ("2 days ago", None),
        ("Il y a 1 jour", None),
    ],
)
def test_a_printed_date_is_read_only_when_it_names_one_day(search, printed, published):
    page = replies.bing_page([rows(1)[0] | {"published": "2020-01-02"}])
    found = search("bing", page.replace("Jan 02, 2020", printed))
    assert values(found.published) == [published]
    assert found.snippet[0] == "All about heat pump, part 1."


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("北京天气预报", "北京一周天气_中国天气网"),
        ("如何学习机器学习", "机器学习入门指南"),
        ("東京のおすすめラーメン店", "東京で人気のラーメン20選"),
        ("서울에서 맛집을 추천해줘", "서울 맛집 추천 10곳"),
        ("python 教程", "Python3 教程"),
        ("meteo evenements a geneve", "Genève : météo et événements"),
        ("İstanbul hava durumu", "ISTANBUL HAVA DURUMU"),
        ("kosten Wärmepumpen Förderungen", "Luftwärmepumpe: die Förderung"),
        ("купить тепловые насосы", "Тепловой насос — цены"),
        ("मौसम दिल्ली आज", "दिल्ली का मौसम"),
        ("best running shoes", "The 10 Top Shoe Picks for a Run"),
        ("what is the capital of australia?", "Canberra, Australia"),
        ('heat "pump" -gas -"oil boiler" site:example.org filetype:pdf', "Heat pump guide"),
        ("pets (cat OR dog OR fish OR bird OR rabbit OR hamster OR horse OR snake)", "Your cat"),
        ("kamera OR güvenlik", "Kamera sistemi"),
        ("site:example.org intitle:heat pump", "Pump sizes"),
        ("learn C++", "An introduction to the language"),
        ("bilibili", "哔哩哔哩"),
    ],
)
def test_good_results_pass_the_off_topic_check(search, query, title):
    page = replies.bing_page([{"url": "https://example.org/", "title": title}])
    assert list(search("bing", page, query).title) == [title]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("heat pump retrofit cost", "Heat (1995 film)"),
        ("what is the time in pune", "WHAT: this is the meaning of the word in English"),
        ("how to cook rice", "How to use the word how"),
        ("top anime hay nhat", "Top jobs, top CVs"),
        ("北京天气预报", "北京（中华人民共和国首都）"),
        ("site:example.org coral bleaching", "Coral: sports betting"),
        ("rust async runtime", "Cheap flights to Lisbon"),
    ],
)
def test_results_for_the_first_word_or_for_none_are_rejected(search, query, title):
    page = replies.bing_page(
        [{"url": f"https://example.org/{n}", "title": title} for n in range(9)]
    )
    with fails("UPSTREAM", "off-topic"):
        search("bing", page, query)


def test_auto_goes_past_a_block_and_a_decoy_and_caches_neither(web, server):
    server.on("/duckduckgo/", replies.duckduckgo_block())
    server.on("/bing/", replies.bing_page(rows(3, "heat")), replies.bing_page(rows(3)))
    server.on("/brave-web/", replies.brave_page(rows(2)))

    found = web.search("heat pump")

    assert list(found.provider) == ["brave-web"] * 2
    assert "challenge" in notice(found)
    assert "off-topic" in notice(found)
    assert len(web.search("heat pump", provider="bing")) == 3


def test_named_engines_are_the_only_ones_asked(new_web, server):
    server.on("/bing/", replies.bing_page(rows(1)))
    server.on("/brave-web/", replies.brave_page(rows(1)))
    new_web({"providers.bing.enabled": False}).search("heat pump", provider="brave-web,bing")
    assert {request.path for request in server.requests} == {"/bing/search", "/brave-web/search"}


def test_bing_follows_one_hop(search, server):
    moved = server.on("/cn/search", replies.bing_page(rows(2)))
    assert len(search("bing", redirect(f"{moved}?q=heat+pump"))) == 2


def test_bing_stops_on_a_loop(search, server):
    moved = server.on("/cn/search", redirect(f"{server.url}/bing/search?q=heat+pump", 301))
    with fails("UPSTREAM", "not followed"):
        search("bing", redirect(f"{moved}?q=heat+pump"))
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("asked", "moved", "allowed"),
    [
        ("https://www.bing.com", "https://cn.bing.com/search?q=a", True),
        ("https://cn.bing.com", "https://www.bing.com/search?q=a&mkt=zh-CN", True),
        ("https://www.bing.com", "https://cn.bing.com/", False),
        ("https://www.bing.com", "http://cn.bing.com/search?q=a", False),
        ("https://www.bing.com", "https://cn.bing.com.example.org/search?q=a", False),
        ("https://gateway.example.org", "https://cn.bing.com/search?q=a", False),
    ],
)
def test_bing_moves_only_between_its_own_two_hosts(asked, moved, allowed):
    assert with_defaults("bing").may_follow([f"{asked}/search?q=a", moved]) is allowed


def test_duckduckgo_is_sent_its_own_form(search, server):
    page = replies.duckduckgo_page(rows())
    options = {"sites": ["example.org", "example.net"], "exclude": ["old.example.org"]}
    search("duckduckgo", page, "css !important", since="week", region="en-GB", **options)

    (request,) = server.requests
    assert (request.method, request.path) == ("POST", "/duckduckgo/html/")
    assert request.headers["referer"] == f"{server.url}/duckduckgo/html/"
    assert request.form == {
        "q": "css '!important' (site:example.net OR site:example.org) -site:old.example.org",
        "b": "",
        "kl": "uk-en",
        "df": "w",
    }


def test_brave_says_when_it_searched_for_something_else(search):
    data = '{original:"heet pump",altered:"heat pump",search_operators:{applied:false}}'
    found = search("brave-web", replies.brave_page(rows()) + f"<script>x={data}</script>")
    assert "searched for “heat pump” instead" in notice(found)
    assert "ignored them" in notice(found)


def test_braves_banner_above_unread_rows_is_not_no_results(search):
    page = replies.brave_page(rows()).replace('"web"', '"new"') + replies.brave_page([])
    with fails("UPSTREAM", "layout not recognised"):
        search("brave-web", page)
