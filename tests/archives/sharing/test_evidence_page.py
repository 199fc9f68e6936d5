import base64
import hashlib
import io
import re
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from pandas.testing import assert_frame_equal
from playwright.sync_api import sync_playwright

import webmagic
from tests.support import documents
from tests.support.archives import flip, hash_of, object_in
from tests.support.checks import PROSE, article, fails, write
from tests.support.formats import office
from tests.support.lab import CHROMIUM_FLAGS
from tests.support.needs import program
from tests.support.programs.tsa import Authority

FINDING = "the median cost fell to 8,800 pounds"
PRINTED = "Noise was below 42 decibels at every house."
UNQUOTED = "Installers were hard to find in the north."
ZIP = re.compile(r"(?<=data:application/zip;base64,)[^\"]*")

pytestmark = pytest.mark.filterwarnings("ignore:The archive (has no page|lacks)")


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=CHROMIUM_FLAGS
        )
        yield browser
        browser.close()


@pytest.fixture
def opened(chromium):
    """Open evidence.html from the disk. It must ask for nothing else, and break no policy."""
    pages, trouble = [], []

    def open_page(**options):
        address = Path("evidence.html").absolute().as_uri()
        if not pages:
            pages.append(page := chromium.new_page(**options))
            page.on("request", lambda one: one.url == address or trouble.append(one.url))
            page.on("console", lambda message: trouble.append(message.text))
            page.on("pageerror", lambda error: trouble.append(error))
        pages[0].goto(address)
        if options.get("java_script_enabled", True):
            pages[0].wait_for_selector("#check:is(.good, .bad)")
        return pages[0]

    yield open_page
    pages[0].close()
    assert trouble == []


@pytest.fixture
def paper(web, server):
    sentence = f'In <a href="/2026">our <b>second</b> year</a>, {FINDING}, before any grant.'
    survey = server.on("/survey", documents.page(PROSE, sentence, UNQUOTED, title="A survey"))
    report = server.on("/report", documents.pdf([PROSE], [PRINTED]))
    with web.archive("evidence"):
        pages = web.fetch([survey, report, server.on("/private", article("Not cited"))])
    write(
        "paper.md",
        f'[A survey]({survey}) found that "{FINDING}".\n\n'
        f'It was quiet: "{PRINTED}" ({pages["hash"][1][:19]})\n\n'
        f'[The report]({report}) says that "{FINDING}".\n\n'
        f'Also, "the median cost fell to 4,400 pounds" ({survey}).\n\n'
        f"Others [agree]({server.url}/invented).\n",
    )
    return SimpleNamespace(survey=survey, report=report, pages=pages)


def pack(web, manuscript="paper.md", **options):
    return web.pack("evidence", "evidence.html", only_for=manuscript, **options)


def text_of_page():
    return Path("evidence.html").read_text(encoding="utf-8")


def edit_page(old, new):
    assert old in text_of_page()
    write("evidence.html", text_of_page().replace(old, new))


def zip_in_page():
    return base64.b64decode(ZIP.search(text_of_page())[0])


def test_a_quotation_whose_source_was_not_followed_is_not_called_exact(web, paper):
    pack(web, write("lee.md", f'See {paper.survey}.\n\nThey found "{FINDING}" (Lee, 2020).'))
    assert "1 quotation whose source was not followed" in text_of_page()
    assert "(Lee, 2020) leads to no page" in text_of_page() and "Exact" not in text_of_page()


def test_an_unclosed_quotation_is_not_blamed_on_its_source(web, paper):
    pack(web, write("open.md", f'{paper.survey} found that "{FINDING}.'))
    assert "closing quotation mark is missing" in text_of_page()
    assert "its source is not stored" not in text_of_page()


@pytest.mark.parametrize("scripts", [True, False])
def test_each_citation_is_shown_beside_its_source(web, paper, opened, scripts):
    pack(web)
    page = opened(java_script_enabled=scripts, viewport={"width": 320, "height": 640})

    verdict = "agrees with itself" if scripts else "have not been checked"
    assert verdict in page.inner_text("#check")
    assert page.locator("#the-summary li").all_inner_texts() == [
        "1 citation with no stored source: see 5",
        "1 quotation not found: see 4",
        "1 quotation from another source: see 3",
        "2 quotations exact",
    ]
    assert page.inner_text("#citation-1 .sentence") == f'A survey found that "{FINDING}".'
    assert page.inner_text("#citation-1 mark") == FINDING
    around = f"In our second year, {FINDING}, before any grant."
    assert page.inner_text("#citation-1 blockquote") == around
    assert page.get_attribute("#citation-2 img", "alt") == "Page 2 of source 2"
    assert page.locator("#citation-2 img").evaluate("picture => picture.naturalHeight") == 1400
    assert "This passage is from Source 1: A survey" in page.inner_text("#citation-3")
    assert page.inner_text("#citation-4 blockquote") == around
    assert page.locator("#citation-4 mark").count() == 0
    assert "never fetched" in page.inner_text("#citation-5")
    for fact in (paper.survey, hash_of(paper.pages), f"{paper.pages['retrieved_at'][0]:%Y-%m-%d}"):
        assert fact in page.inner_text("#source-1 dl")
    page.click("#citation-1 .jump a")
    assert UNQUOTED in page.inner_text("#source-1 details")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert "Not cited" not in text_of_page()

    with page.expect_download() as saved:
        page.click("#zip")
    web.pack("evidence", only_for="paper.md")
    assert Path(saved.value.path()).read_bytes() == Path("evidence.zip").read_bytes()
    page.emulate_media(media="print")
    assert page.is_visible("#citation-2 img")
    assert not page.is_visible("#source-2 summary")


def test_an_original_is_saved_so_that_it_cannot_run(web, paper, opened):
    pack(web)
    page = opened()
    with page.expect_download() as saved:
        page.click("#source-1 button")
    assert saved.value.suggested_filename == "source-1.html.txt"
    assert Path(saved.value.path()).read_bytes() == web.open(paper.survey).read()


def test_markup_stays_text(web, server, opened):
    markup = (
        f"</title></div><meta http-equiv=refresh content=0;url={server.url}/away>"
        f"<img src={server.url}/away><script>alert(1)</script> {{0}} &amp; "
        'href="data:application/zip;base64,AAAA"'
    )
    escaped = markup.replace("&", "&amp;").replace("<", "&lt;")
    url = server.on("/page", documents.page(f"{PROSE} {escaped}", title=markup))
    with web.archive("evidence"):
        digest = hash_of(web.fetch(url))[:19]
    name = "<b>&amp;.docx"
    sentence = f"As {escaped} says, “{PROSE}” ({digest})"
    Path(name).write_bytes(office.docx(office.paragraph(sentence)))
    pack(web, name)

    page = opened()
    page.click("summary")
    assert "agrees with itself" in page.inner_text("#check")
    assert page.title() == f"Evidence for {name}"
    for part in ("#citation-1 .sentence", "#citation-1 blockquote", "#source-1 details"):
        assert markup in page.inner_text(part)
    assert "<meta http-equiv" in page.inner_text("#source-1 h3")
    assert page.locator("body :is(meta, script, img)").count() == 0
    assert not server.received("/away")
    assert web.verify("evidence.html").ok


def with_altered_object(digest):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(zip_in_page())) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) + b" " * name.endswith(digest[9:]))
    edit_page(ZIP.search(text_of_page())[0], base64.b64encode(changed.getvalue()).decode())


def test_whatever_is_altered_is_flagged(web, paper, opened):
    pack(web)
    original = text_of_page()
    for alter, flagged in [
        (lambda: edit_page("hard to find", "easy to find"), "source 1."),
        (lambda: edit_page("4,400", "8,800"), "citation 4."),
        (lambda: edit_page(f'href="{paper.report}"', 'href="https://example.org"'), "source 2."),
        (
            lambda: edit_page(re.search('<article class="citation".*', original)[0], ""),
            "the number",
        ),
        (lambda: write("evidence.html", original[:-2000]), "the zip."),
        (lambda: with_altered_object(paper.pages["body_hash"][1]), "source 2, the zip."),
    ]:
        write("evidence.html", original)
        alter()
        page = opened()
        assert f"Do not rely on it. See {flagged}" in page.inner_text("#check")
    assert page.locator(".altered").get_attribute("id") == "source-2"
    assert "altered" in set(web.verify("evidence.html")["status"])


def test_the_same_input_gives_the_same_bytes_wherever_it_is(web, paper, cli, new_web, tmp_path):
    done = cli("pack", "evidence", "--for", "paper.md", "--output", "evidence.html")
    content = Path("evidence.html").read_bytes()
    assert f"sha256:{hashlib.sha256(content).hexdigest()}" in done.err
    assert "1 quotation not found" in done.err
    shutil.copytree("evidence", "elsewhere/evidence")
    shutil.copy("paper.md", "elsewhere")
    for archive in (tmp_path / "elsewhere/evidence", "evidence.html"):
        new_web(home="other").pack(archive, "again.html", only_for=tmp_path / "elsewhere/paper.md")
        assert Path("again.html").read_bytes() == content


def test_verify_and_archive_take_it_as_the_zip(web, paper, new_web, server):
    pack(web)
    reader = new_web(home="reader")
    checked = reader.verify("evidence.html")
    assert checked.ok
    assert hash_of(paper.pages) in set(checked["hash"])
    assert "displays was not checked" in checked._repr_html_()
    for location in ("evidence.html", server.on("/shared", Path("evidence.html").read_bytes())):
        with pytest.warns(webmagic.WebWarning, match="displays was not checked"):
            reader.archive(location)
        assert_frame_equal(reader.fetch([paper.survey, paper.report]), paper.pages[:2])
    write("evidence.html", text_of_page()[:-2000])
    with fails("WEB_STORE_DAMAGED", "cut short"):
        reader.verify("evidence.html")


def test_hashes_only_shows_no_word_of_a_source(web, paper, opened):
    pack(web, hashes_only=True)
    for words in ("before any grant", UNQUOTED, PROSE, "image/png", "Exact"):
        assert words not in text_of_page()
    assert not [x for x in zipfile.ZipFile(io.BytesIO(zip_in_page())).namelist() if "objects" in x]
    page = opened()
    assert "agrees with itself" in page.inner_text("#check")
    assert "4 quotations not checked" in page.inner_text("#the-summary")
    assert hash_of(paper.pages) in page.inner_text("#source-1")


def test_a_page_that_is_only_in_the_authors_store_is_not_shown(web, paper, server):
    digest = hash_of(web.fetch(server.on("/own", article(text=f"{PROSE} It is private."))))
    write("paper.md", f'See {paper.survey}.\n\n"{PROSE}" ({digest})')
    pack(web)
    assert "1 citation with no stored source" in text_of_page()
    assert "It is private" not in text_of_page()
    assert "Exact" not in text_of_page()


def test_a_timestamp_is_shown(paper, new_web, server, tmp_path):
    authority = Authority(tmp_path / "tsa")
    server.on("/tsa", authority)
    web = new_web({"stamp.roots": [str(authority.root)]})
    stamp = web.stamp("evidence").iloc[0]
    pack(web)
    assert text_of_page().count(f"UTC, signed as {stamp['signer']}") == 2


def test_a_secret_or_damage_leaves_no_page(web, paper, monkeypatch):
    secret = "k3y0123456789abcdefXYZ"
    monkeypatch.setenv("MY_API_KEY", secret)
    write("draft.md", f"I read {paper.survey} with {secret} as my key.")
    with fails("INVALID_INPUT", "a secret", "draft.md line 1"):
        pack(web, "draft.md")
    monkeypatch.setenv("MY_API_KEY", UNQUOTED)
    with fails("INVALID_INPUT", "a secret", "a fetch of"):
        pack(web)
    monkeypatch.delenv("MY_API_KEY")
    flip(object_in(Path("evidence"), paper.pages["body_hash"][0]))
    with fails("WEB_STORE_DAMAGED", "altered"):
        pack(web)
    assert not Path("evidence.html").exists()


def test_what_cannot_be_a_page_is_refused(web, paper, monkeypatch):
    with fails("INVALID_INPUT", 'only_for="paper.docx"'):
        web.pack("evidence", "evidence.html")
    with fails("INVALID_INPUT", "Name the manuscript"):
        pack(web, write("analysis.py", f"# {hash_of(paper.pages)}"))
    with fails("INVALID_INPUT", "no archive"):
        web.archive("evidence.html")
    write("mine.html", "<!doctype html><p>My own page")
    with fails("INVALID_INPUT", "not replaced"):
        web.pack("evidence", "mine.html", only_for="paper.md")
    monkeypatch.setattr("webmagic.archives.evidence_page.page.MAX_PAGE_BYTES", 1000)
    with fails("WEB_TOO_LARGE", "Pack a zip"):
        pack(web)
    assert not Path("evidence.html").exists()
