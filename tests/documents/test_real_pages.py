"""Pages as their publishers served them, read in place from the shared data."""

import re

import pytest

import webmagic
from tests.support.needs import shared


def sample(name):
    return shared("sample-pages", name).read_bytes()


def test_all_66_formulas_are_tex():
    text = webmagic.read_page(sample("math_wikipedia_hermitian.html")).text

    assert len(re.findall(r"\$\$[^$]+\$\$|\$[^$]+\$", text)) == 66
    assert r"A=A^{\mathsf {H}}" in text
    assert "displaystyle A" not in text


@pytest.mark.parametrize(
    ("name", "pieces"),
    [
        ("encoding_windows1250_rp", ["Ostra debata", "(1,4 mld zł)", "4,5 mld zł", "4,7 mld euro"]),
        ("scholarly_elife", ["\n## Results\n", "#### Sampling", "#### Tests of significance"]),
        ("scholarly_plos", ["Paired egg and serum samples from each chicken"]),
        ("scholarly_springer", ["\n1. ", "\n86. Alexander", "\n87. Kirchhof"]),
        ("tables_stardew_wiki", ["| Birthday: |"]),
    ],
)
def test_short_paragraphs_headings_references_and_an_infobox_are_kept(name, pieces):
    text = "\n" + webmagic.read_page(sample(f"{name}.html")).text

    assert [piece for piece in pieces if piece not in text] == []


def test_the_nobel_table_has_a_row_a_year(web, server):
    [table, *_] = web.tables(server.on("/nobel", sample("tables_wikipedia_nobel.html")))
    by_year = table.set_index("Year")

    assert list(by_year.index) == list(range(1901, by_year.index.max() + 1))
    assert by_year.columns[-1] == "Prize in Economic Sciences"
    assert by_year.loc[1921, "Physics"] == "Albert Einstein"
    assert by_year.loc[1969].iloc[-1] == "Ragnar Frisch;\nJan Tinbergen"


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("gb2312_baidu", "百度一下，你就知道"),
        ("euc_jp_rakuten", "楽天市場"),
        ("big5_chinatimes", "中時電子報"),
        ("euc_kr_nate", "네이트"),
        ("windows1250_rp", "coraz bliżej"),
    ],
)
def test_legacy_encodings(name, title):
    page = webmagic.read_page(sample(f"encoding_{name}.html"))

    assert title in page.title
    assert page.text
    assert "\ufffd" not in page.text


@pytest.mark.parametrize(
    ("name", "first_author", "authors", "published", "doi"),
    [
        ("arxiv", "Roy", 5, "2025-12-18", "10.48550/arXiv.2512.16245"),
        ("elife", "Kourakis", 7, "2019-04-18", "10.7554/eLife.44753"),
        ("jmir", "Huberty", 6, "2019-06-25", "10.2196/14273"),
        ("nature", "Kwon", 1, "2020-09-10", "10.1038/d41586-020-02610-z"),
        ("ojs", "Liang", 3, "2020-09-10", "10.5210/fm.v25i10.10274"),
        ("peerj", "Piwowar", 9, "2018-02-13", "10.7717/peerj.4375"),
        ("plos", "Li", 11, "2019-04-22", "10.1371/journal.pone.0213978"),
        ("pmc", "Hossain", 5, "2024-06-30", "10.20463/pan.2024.0015"),
        ("springer", "Adwan", 1, "2017-01-30", "10.1007/s11926-017-0626-z"),
    ],
)
def test_scholarly_metadata(name, first_author, authors, published, doi):
    page = webmagic.read_page(sample(f"scholarly_{name}.html"))

    assert first_author in page.authors[0]
    assert (len(page.authors), page.published, page.doi) == (authors, published, doi)


def test_a_papers_pdf(web, server):
    row = web.fetch(server.on("/paper", sample("paper_bmc_2014.pdf"))).iloc[0]

    assert row.title.startswith("Understanding the barriers")
    assert row.title.endswith("Lilongwe, Malawi")
    assert row.author.startswith("Josephine Nana Afrakoma Agyeman-Duah; Antje Theurer;")
    assert not re.search("[\r\ufffe\ufb00-\ufb04]", row.text)


@pytest.mark.parametrize(
    "path", ["duckduckgo/html_blocked_site.html", "brave/blocked.html", "bing/blocked_en.html"]
)
def test_real_challenges_are_blocked(path):
    assert webmagic.read_page(shared("result-pages", path).read_bytes()).status == "blocked"
