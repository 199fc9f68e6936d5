import json

import pytest

import webmagic
from tests.documents.samples import URL, paragraphs, site_page


def meta(**tags):
    return "".join(
        f'<meta name="{name}" content="{value}">'
        for name, values in tags.items()
        for value in (values if isinstance(values, list) else [values])
    )


def read(head="", byline="", url=URL):
    title = "<title>Heat pumps in old houses | Daily Example</title>"
    return webmagic.read_page(site_page(byline + paragraphs(), title + head), url)


def test_scholarly_tags_come_first():
    page = read(
        meta(
            citation_title="On <i>pumps</i>",
            citation_author=["Wang, Li", "Wang, Li", "Curie, Marie"],
            citation_publication_date="2020/3/4",
            citation_doi="https://doi.org/10.1000/a(1)2",
            citation_journal_title="Heat Letters",
            author="Webmaster",
        )
    )

    assert page.title == "On pumps"
    assert page.authors == ("Wang, Li", "Wang, Li", "Curie, Marie")
    assert (page.published, page.year) == ("2020-03-04", 2020)
    assert (page.doi, page.venue, page.language) == ("10.1000/a(1)2", "Heat Letters", "en")


def test_json_ld_is_followed_through_its_graph():
    graph = [
        {
            "@type": "NewsArticle",
            "author": [{"@id": "#ada"}, {"name": "Bo Li"}],
            "datePublished": "2021-12-31T23:30:00-08:00",
            "publisher": {"name": "Daily &amp; Example"},
        },
        {"@type": "Person", "@id": "#ada", "name": "Ada King"},
    ]
    page = read(f'<script type="application/ld+json">{json.dumps({"@graph": graph})}</script>')

    assert page.title == "Heat pumps in old houses"
    assert (page.author, page.published) == ("Ada King; Bo Li", "2021-12-31")
    assert page.site == "Daily & Example"


@pytest.mark.parametrize(
    ("byline", "authors", "published"),
    [
        ("By Ada King and Bo Li on March 4, 2020", ("Ada King", "Bo Li"), "2020-03-04"),
        ("Von Anna Weber | 4. März 2020", ("Anna Weber",), "2020-03-04"),
        (
            "<a rel=author href=/a>Ada</a> <time datetime=2020-03-04>then</time>",
            ("Ada",),
            "2020-03-04",
        ),
        ("发布时间：2020年3月4日", (), "2020-03-04"),
        ("Updated 5 May 2021, published 4 March 2020", (), "2020-03-04"),
        ("Last updated 5 May 2021", (), "2021-05-05"),
        ("Published 25/03/2020", (), "2020-03-25"),
        ("Published 03/04/2020", (), None),
        ("Published March 2020", (), None),
        ("Published 30 February 2020", (), None),
        ("Deadline: 4 March 2020", (), None),
        ("It closed on 4 March 2020.", (), None),
        ("By the end of winter it was over.", (), None),
        ("© 2020", (), None),
    ],
)
def test_a_byline_is_read_and_nothing_is_guessed(byline, authors, published):
    page = read(byline=f"<p>{byline}</p>")

    assert (page.authors, page.published) == (authors, published)


def test_a_year_is_not_padded_to_a_day():
    page = read(meta(citation_publication_date="2017", citation_online_date="2016/11/30"))

    assert (page.published, page.year) == (None, 2017)


def test_a_touch_by_the_site_software_is_not_a_date():
    page = read('<meta property="article:modified_time" content="2024-01-02">')

    assert (page.published, page.year) == (None, None)


@pytest.mark.parametrize(
    "name", ["Centers for Disease Control and Prevention", "von Neumann, John"]
)
def test_one_name_is_not_cut_up(name):
    assert read(meta(author=name)).authors == (name,)


def test_the_site_is_taken_off_a_title():
    html = "<title>Pumps - a guide | Example</title><p>Text.</p>"

    assert webmagic.read_page(html, URL).title == "Pumps - a guide"


@pytest.mark.parametrize(
    "data", ["{", "[[1]]", '{"@type": "Article", "author": [7, {"name": {}}]}']
)
def test_broken_json_ld_is_passed_over(data):
    page = read(f'<script type="application/ld+json">{data}</script>')

    assert (page.title, page.author) == ("Heat pumps in old houses", None)
