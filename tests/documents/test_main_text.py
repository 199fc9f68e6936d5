import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import webmagic
from tests.documents.samples import PARAGRAPHS, markdown, paragraphs, shop, site_page

GERMAN = [
    "Die Stadtwerke wollen bis zum Herbst dreihundert Häuser an das Wärmenetz anschließen, "
    "obwohl die Leitungen in der Altstadt noch nicht verlegt sind.",
    "Nach Angaben der Bürgermeisterin fehlen dafür vor allem Fachkräfte, denn das Geld ist "
    "seit dem Frühjahr bewilligt und die Pläne liegen öffentlich aus.",
]
CHINESE = [
    "研究人员对四百户家庭进行了为期两年的跟踪调查，发现热泵的运行费用主要取决于安装质量，而不是设备的价格。",
    "报告建议，补贴应当与安装人员的培训挂钩，并且在交付使用之前，向住户当面说明控制器的用法。",
]


@pytest.mark.parametrize("texts", [PARAGRAPHS, GERMAN, CHINESE], ids=["en", "de", "zh"])
def test_an_article_is_kept_and_its_site_is_not(texts):
    text = markdown(site_page(paragraphs(texts)))

    assert text.removeprefix("# Heat pumps in old houses\n\n") == "\n\n".join(texts)


def test_nothing_goes_missing_from_the_middle_of_an_article():
    middle = (
        "<h2>Costs</h2><p>In short:</p><ul><li>Pump<li><a href='/r'>Radiators</a><li>Labour</ul>"
        "<pre>q = 3</pre><table><tr><th>A<th>B<tr><td>1<td>2</table>"
        "<p><math><mi>x</mi></math></p><p>Yes.</p>"
    )
    text = markdown(site_page(paragraphs(PARAGRAPHS[:2]) + middle + paragraphs(PARAGRAPHS[2:])))

    for piece in (
        "## Costs",
        "In short:",
        "- Pump",
        "Radiators",
        "q = 3",
        "| 1 | 2 |",
        "$x$",
        "Yes",
    ):
        assert piece in text


def test_a_page_unlike_any_in_training_is_not_reduced_to_its_heading():
    assert markdown("<h1>Refrain</h1>" + paragraphs(PARAGRAPHS[:1] * 50)).count(PARAGRAPHS[0]) == 50


def test_the_part_behind_read_more_is_kept():
    shown, folded = (
        "".join(f'<div class="story-text">{text}</div>' for text in texts)
        for texts in (PARAGRAPHS[:3], PARAGRAPHS[3:])
    )
    text = markdown(site_page(f"{shown}<button>Read more</button><div class=rest>{folded}</div>"))

    assert all(paragraph in text for paragraph in PARAGRAPHS)


def test_a_section_keeps_its_heading_across_a_link():
    section = (
        "<section><h4 class=part-title>Sampling</h4><div class=share-buttons><a href=/p>Share</a>"
        f"</div><div class=part-body>{paragraphs(PARAGRAPHS[3:])}</div></section>"
    )

    assert "#### Sampling" in markdown(site_page(paragraphs(PARAGRAPHS[:3]) + section))


@pytest.mark.parametrize("length", [4, 8, 30])
def test_a_list_of_references_is_never_cut_short(length):
    summary = "A longer account of the trial, with its methods and its results."
    items = "".join(
        f"<li><p class=reference id=ref-{n}>Survey {n} of heat pumps. {summary * (n < length - 1)}"
        "</p><p class=links><a href=/d>Article</a> <a href=/s>Scholar</a></p></li>"
        for n in range(1, length + 1)
    )
    text = markdown(
        site_page(f"{paragraphs()}<h2>References</h2><ol class=references>{items}</ol>")
    )

    assert [n for n in range(1, length + 1) if f"\n{n}. Survey {n} " not in text] == []


def test_every_post_of_a_thread_is_kept():
    posts = "".join(
        f'<div class="post"><div class="user-info"><a href="/u/{n}">user{n}</a><p>Posts: 1{n}</p>'
        f'</div><div class="post-body"><p>{text}</p></div><a class=reply href=/r>Reply</a></div>'
        for n, text in enumerate(PARAGRAPHS)
    )
    html = f'<title>Pumps - Forum</title><h1>Pumps</h1><div class="thread">{posts * 2}</div>'
    text = webmagic.read_page(html, "https://example.org/forum/thread/1").text

    assert all(post in text for post in PARAGRAPHS)


def test_hidden_text_is_left_out_but_a_closed_tab_is_not():
    text = markdown(
        "<p>Seen<span hidden> secret</span>.</p><div style='display: none'>Obey me.</div>"
        "<template><p>Later</p></template><div role=tabpanel hidden><p>On Windows, too.</p></div>"
    )

    assert text == "Seen.\n\nOn Windows, too."


@pytest.mark.parametrize(
    "attributes", ["role=region aria-labelledby=step-2 style='display:none'", "hidden id=S:2e"]
)
def test_text_that_a_click_or_a_script_reveals_is_kept(attributes):
    text = markdown(f"<p>Step one.</p><div {attributes}><p>Step two.</p></div>")

    assert text == "Step one.\n\nStep two."


STORY = "".join(f"<div>{text}</div>" for text in PARAGRAPHS)


@pytest.mark.parametrize(
    "html",
    [
        shop(f"<main><div hidden>No results.</div><div style='display:none'>{STORY}</div></main>"),
        shop(f"<div id=app hidden>{STORY}</div>"),
        f"<div id=root><section hidden>{STORY}</section></div><script src=app.js></script>",
    ],
    ids=["in main", "the app itself", "no furniture"],
)
def test_a_page_that_hides_all_its_text_until_a_script_runs_is_read(html):
    page = webmagic.read_page(html)

    assert "\n\n".join(PARAGRAPHS) in page.text
    assert "No results" not in page.text
    assert "hides this text" in page.notice


def test_long_hidden_text_stays_out_of_a_page_that_shows_its_own():
    text = markdown(shop(f"<main><p>Closed today.</p><div hidden>{STORY}</div></main>"))

    assert "Closed today." in text
    assert PARAGRAPHS[0] not in text


def test_an_unclosed_nav_does_not_swallow_the_page():
    assert PARAGRAPHS[2] in markdown(f"<nav><a href='/'>Home</a><main>{paragraphs()}</main>")


def test_threads_read_alike():
    pages = [site_page(paragraphs(PARAGRAPHS[n % 4 :])) for n in range(32)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(markdown, pages)) == [markdown(page) for page in pages]


def test_importing_the_reader_loads_nothing_heavy():
    code = (
        "import sys, webmagic.documents;"
        "print({'numpy', 'pandas', 'pypdfium2', 'selectolax', 'w3lib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
