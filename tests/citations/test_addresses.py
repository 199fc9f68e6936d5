"""An address is a citation: in each style, in Word, and for each command that follows one."""

import json
import re
import subprocess
import urllib.request
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

import webmagic
from tests.support.checks import fails, write
from tests.support.documents import FILLER, page
from tests.support.needs import program, shared
from tests.support.replies import works
from tests.support.standin import Answer, redirect
from webmagic import WebWarning

SAID = "the pumps ran all winter"
A, B, C = (f"https://{name}.example/report" for name in "abc")


@pytest.fixture
def pages(web, read):
    with web.archive("evidence"):
        yield read(
            page(f"We found that {SAID}.", FILLER, title="A year of heat pumps"),
            page("The blog has other words.", FILLER, title="Blog"),
            page("Nobody cites this page.", FILLER, title="Private"),
        )


def cited(web, text, name="paper.md"):
    return web.links(write(name, text))["url"].tolist()


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        (f"It ran ([Site]({A}#:~:text=the pumps,ran (all) winter)).", [A]),
        (f"[a]({A}#part:~:text=one two) and [b]({A}#:~:text=three%20four)", [f"{A}#part"]),
        (f"[a]({A}?utm_source=chatgpt.com) [b]({B}?id=2&utm_medium=x) {A}/", [A, f"{B}?id=2"]),
        (f"See {A}. Or ({B}_(x)), or <{C}>!", [A, f"{B}_(x)", C]),
        ("See www.a.example/x, or write to jo@www.b.example.", ["https://www.a.example/x"]),
        (f"见{A}。另见（{B}）", [A, B]),
        ("As in doi:10.1000/a_(b). Also 10.1000/A_(B), arXiv:2504.16778.",
         ["https://doi.org/10.1000/a_(b)", "https://arxiv.org/abs/2504.16778"]),
        (f"One [1][2].\n\n[1]: {A}\n[2]: {B}", [A, B]),
        (f'<a href="{A}">a</a> ![picture]({B}) `{C}` [mail](mailto:a@b.example)', [A]),
        (f"```\n{A}\n```\n\n<!-- {B} -->", []),
    ],
)  # fmt: skip
def test_links_lists_what_a_manuscript_cites(web, text, urls):
    assert cited(web, text) == urls


def test_links_follows_latex_and_any_bibliography(web):
    write(
        "refs.bib",
        "@article{a,\n doi = {10.1000/x\\_y},\n}\n@misc{unused,\n url = {https://no.example},\n}",
    )
    text = rf"\cite{{a}} \url{{{A}?a=1\&b=%20}} \href{{{B}}}{{b}} % {C}"
    assert cited(web, text, "paper.tex") == ["https://doi.org/10.1000/x_y", f"{A}?a=1&b=%20", B]


def test_links_agrees_with_a_plain_count_of_models_reports(web):
    reports = [one for one in shared("reports").glob("*.md") if one.name != "SOURCES.md"]
    assert len(reports) >= 6
    for report in reports:
        words = re.findall(r"https?://(?:[^\s()\]]|\([^\s()]*\))+", report.read_text("utf-8"))
        assert set(web.links(report)["url"]) == set(words), report.name


@pytest.mark.parametrize(
    "style",
    [
        '"{said}" ([Lab, 2025]({url}?utm_source=x#:~:text=the pumps)).',
        '"{said}" ({url}).',
        '["{said}"]({url})',
        '"[{said}]({url})"',
        'They said "{said}." [1] Others agree. [2]\n\n[1] {url} - Lab\n[2] {blog}',
        "他们说“{said}”。【1】别人同意【2】。\n\n[1] Lab:\n{url}\n[2] Blog:\n{blog}",
        '"{said}" [2-4].\n\n## Sources\n\n1. {other}\n2. A book\n3. [10 things]({url})\n4. A film',
        '"{said}" [1].\n\n1. [Lab]({url})',
        '"{said}"[^a]\n\n[^a]: See the lab.\n\n    It is at {url}.',
        '"{said}"[^1]\n\n[1] [Lab]({url})',
        '[The lab]({url}) found that "{said}". [The blog]({blog}) agrees.',
        '[The lab]({url}) found that "{said}". ({other}) disagrees.',
        '[The lab]({url}) found that "{said}." [{other}], however, disagrees.',
        '[The lab]({url}) is large. It found that "{said}". ([Blog]({other})) disagrees.',
        '[The blog]({other}) is wrong. We read "{said}". ({url}) van der Dam disagrees.',
        '[The blog]({other}) is wrong. We read "{said}". ({url}) al-Amin disagrees.',
        '[The blog]({other}) is wrong. We read "{said}." ({url}) mRNA is another matter.',
        '[The blog]({other}) is wrong. We read "{said}." ({url}) p53 is another matter.',
        '[The lab]({url}) found that "{said}". ({other}) cites Leeds against it.',
        '[The lab]({url}) found that "{said}". ({other}) ten years later disagreed.',
        '[The lab]({url}) found that "{said}". (See {other} for a reply.) It is long.',
        'They found that "{said}". (Source: {url}.) The blog ({other}) agrees.',
        '[The lab]({url}) found that "{said}", but [the blog]({other}) differs.',
        'Unlike [the blog]({other}), the lab found that "{said}" in Leeds ({url}).',
        '[The lab]({url}) is large. It found that "{said}". [The blog]({other}) agrees.',
        "> We found that {said}.\n>\n> — [The lab]({url})",
        '[The lab]({url}) is large. It found that "{said}".',
        'The lab ({url}) found that "{said}" (but see {other}).',
        "> {said}\n\n[The lab]({url})\n\nSee {other}.",
        "The lab ({url}), unlike the blog ({other}), says:\n\n> {said}",
        'The lab ({url}) says:\n\n- Little.\n- "{said}"\n\nSee {other}.',
        'The lab ({url}) says:\n\n"{said}"\n\nSee {other}.',
        "The lab ({url}) says:\n\n> {said}\n\n{other} is a blog.",
        '"{said}"<sup>1</sup>. Others agree [2].\n\n## References\n\n1. {url}\n2. {other}',
        '"{said}" [1].\n\n## References\n\n1. Lab\n   - {url}\n2. Blog\n   - {other}',
        '"{said}" [1].\n\n## References\n\n[1] Lab\n\n{url}\n\n[2] Blog\n\n{other}',
        '"{said}" [1].\n\n[1] {url} [2] {other}',
        '[1] found that "{said}", unlike {other}.\n\n[1] {url}',
        'It is so.[^a] "{said}"[^b] See {other}.\n\n[^a]: {url}\n[^b]: Ibid., p. 2.',
        'Sources:\n\n- {other}\n\nNow to the findings.\n\n- It said "{said}" ({url}).',
    ],
)
def test_a_quotation_is_checked_against_the_address_cited_for_it(web, pages, style):
    right, wrong = pages["url"][:2]
    for url, other, status in (
        (right, wrong, "exact"),
        (wrong, right, "other source"),
        (A, right, "not found"),
    ):
        text = style.format(said=SAID, url=url, blog=other, other=other)
        checked = web.check_quotes(text, pages)
        assert checked["status"].tolist() in ([status], [status.replace("exact", "edited")]), text
    assert f"{A} was not read: it was never fetched" in checked["where"][0]


def test_the_hash_in_a_quotations_own_sentence_is_its_source(web, pages):
    (lab, blog, _), blog_url = pages["hash"], pages["url"][1]
    for text, status in (
        (f'The trial ({lab}) found that "{SAID}". The blog ({blog}) agrees.', "exact"),
        (f'The blog ({blog}) found that "{SAID}". The trial ({lab}) agrees.', "other source"),
        (f'The blog ({blog}) is wrong, and the trial found "{SAID}". ({lab}) Good.', "exact"),
        (f'The trial ({lab}) found that "{SAID}" ({blog_url}).', "exact"),
        (f'The trial ({lab}) was large, but a blog said "{SAID}" ({blog_url}).', "other source"),
        (f'"{SAID}".[^1] So it was ({lab}).\n\n[^1]: Lee, A book, p. 4.', "other source"),
        (f'"{SAID}", we hear.[^1] So it was ({lab}).\n\n[^1]: A remark.', "exact"),
        (f'"{SAID}" [7].\n\n[1] {lab}', "other source"),
        (f"The trial ({lab}) says:\n\n> **Results:** The pumps failed.", "not found"),
        (f"> **Results:** The pumps failed.\n>\n> — The trial ({lab})", "not found"),
        (f"> the pumps ran (in 9% of homes [1]) all winter [1]\n\n[1] {lab}", "not found"),
    ):
        assert web.check_quotes(text, pages)["status"].tolist() == [status], text


def test_titles_references_and_callouts_are_no_quotations(web, pages):
    url = pages["url"][0]
    text = (
        f'See "A Year of Heat Pumps" ({url}).\n\n> **Finding.** Ours, not "one two three four".\n\n'
        f'## Sources\n\nThey said "the pumps ran all summer" ({url}).\n\n'
        f'- Lab. "Some other long title." {url}\n\nLee, A. "Yet another long title." 2020.'
    )
    assert web.check_quotes(text)["quotation"].tolist() == [
        "one two three four",
        "the pumps ran all summer",
    ]


def test_a_mistyped_hash_is_shown_as_typed(web, pages):
    digest = pages["hash"][0]
    typed = digest[:30] + ("1" if digest[30] == "0" else "0") + digest[31:]
    table = web.verify(write("paper.md", f'"{SAID}" ({typed})'), quotes=True)
    assert not any(re.search(rf"{digest[:19]}\b", where) for where in table["where"])
    assert all(typed in where for where in table["where"])


def test_verify_says_why_each_address_is_unread(web, server, listed, pages, cli):
    with web.archive("evidence"):
        moved = server.on("/moved", redirect(server.on("/new", page("It moved.", FILLER))))
        gone, blocked = (server.on(f"/{x}", Answer(b"No.", status=x)) for x in (404, 403))
        web.fetch([moved, gone, blocked])
        found = listed(works(1))["url"][0]
    web.archive(None)
    private = web.fetch(server.on("/private", page("It is mine.", FILLER)))["url"][0]
    reasons = {moved: "", f"{server.url}/new": "", gone: "gone", blocked: "blocked"}
    reasons |= {found: "only a search result", A: "never fetched", private: "never fetched"}
    sent = len(server.requests)
    table = web.verify(write("paper.md", " and ".join(reasons)), "evidence", links=True)
    rows = table[table["url"].notna()]
    assert rows["url"].tolist() == list(reasons) and not table.ok
    assert rows["status"].tolist() == ["unread" if why else "ok" for why in reasons.values()]
    assert all(why in where for why, where in zip(reasons.values(), rows["where"], strict=True))
    assert cli("verify", "paper.md", "evidence", "--links").out.endswith(
        "5 faults among 7 addresses: 5 unread, 2 ok.\n"
    )
    web.pack("evidence", only_for="paper.md")
    handed_over = web.verify("paper.md", "evidence.zip", links=True).set_index("url")
    assert "or was left out of the archive" in handed_over["where"][gone]
    assert web.check_quotes(f'"It is mine. This" ({private})')["hash"].notna().all()
    assert len(server.requests) == sent


def test_a_masked_address_is_found_by_its_fingerprint(web, server):
    commit, other = (
        "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        "2c26b46b68ffc68ff99b453c1d30413413422d70",
    )
    url = server.on(f"/data/{commit}/notes", page(f"We found that {SAID}.", FILLER))
    with webmagic.archive("evidence", capture=True, allow="127.0.0.1"):
        urllib.request.urlopen(server.on("/latest", redirect(url))).close()
    assert not any(commit in one.read_text() for one in Path("evidence/requests").iterdir())
    text = "\n\n".join(
        f'"{SAID}" ({one})' for one in (url, url.replace(commit, other), f"{server.url}/latest")
    )
    table = web.verify(write("paper.md", text), "evidence", quotes=True, links=True)
    assert table["status"].tolist()[-6:] == ["ok", "unread", "ok", "exact", "not found", "exact"]
    web.pack("evidence", only_for=write("moved.md", f"{server.url}/latest"))
    assert web.verify("moved.md", "evidence.zip", links=True).ok


def test_a_number_in_a_quotation_hides_none_of_its_words(web, pages):
    text = f'"the pumps ran (in 9% of homes [1]) all winter" [1]\n\n[1] {pages["url"][0]}'
    assert web.check_quotes(text)["status"].tolist() == ["not found"]


def word_file(body, footnotes="", link=A):
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    names = (
        f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:r="{office}"'
    )
    with zipfile.ZipFile("paper.docx", "w") as package:
        package.writestr(
            "word/document.xml", f"<w:document {names}><w:body>{body}</w:body></w:document>"
        )
        package.writestr("word/footnotes.xml", f"<w:footnotes {names}>{footnotes}</w:footnotes>")
        package.writestr(
            "word/_rels/document.xml.rels",
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="a" Type="{office}/hyperlink" Target="{link}"/></Relationships>',
        )
    return "paper.docx"


def run(words):
    return f'<w:r><w:t xml:space="preserve">{escape(words)}</w:t></w:r>'


def field(code, shown):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{x}"/></w:r>' for x in ("begin", "separate", "end")
    )
    halves = (f"<w:r><w:instrText>{escape(x)}</w:instrText></w:r>" for x in (code[:30], code[30:]))
    return f"{begin}{''.join(halves)}{separate}{run(shown)}{end}"


def zotero(shown, *items):
    data = json.dumps({"citationItems": [{"itemData": one} for one in items]})
    return field(f" ADDIN ZOTERO_ITEM CSL_CITATION {data} ", shown)


def test_word_cites_by_link_field_footnote_and_zotero(web, pages, cli):
    right, wrong, _ = pages["url"]
    marks = [
        f'<w:hyperlink r:id="a">{run("(the lab)")}</w:hyperlink>',
        field(f' HYPERLINK "{wrong}" ', "(the blog)"),
        '<w:r><w:footnoteReference w:id="7"/></w:r>',
        zotero("(Lee, 2020; Lab, 2021)", {"DOI": "10.1000/x"}, {"URL": right}),
        zotero("[1]", {"title": "A book"}),
        '<w:r><w:footnoteReference w:id="8"/></w:r>',
    ]
    notes = (
        f'<w:footnote w:id="7"><w:p>{run("See")}</w:p><w:p>{run(f"{B}.")}</w:p></w:footnote>'
        f'<w:footnote w:id="8"><w:p>{zotero("Lab, Pumps.", {"URL": right})}</w:p></w:footnote>'
    )
    body = "".join(f"<w:p>{run(f'They said “{SAID}” ')}{mark}{run('.')}</w:p>" for mark in marks)
    paper = word_file(body, notes, link=right)
    links = web.links(paper)
    assert links["url"].tolist() == [right, wrong, B, "https://doi.org/10.1000/x"]
    assert links["text"][3] == f"They said “{SAID}” (Lee, 2020; Lab, 2021)."
    assert links["source"][3] == "paper.docx paragraph 4"
    statuses = ["exact", "other source", "not found", "exact", "other source", "exact"]
    assert web.check_quotes(paper)["status"].tolist() == statuses
    assert cli("verify", paper, "evidence").code == 0
    assert cli("verify", paper, "evidence", "--links").code == 1


def test_a_raised_number_with_no_list_is_one_of_the_words(web, read):
    words = "Cover fell.<sup>12</sup> Then it rose again."
    url = read(page(words, FILLER))["url"][0]
    assert web.check_quotes(f'"{words}" ({url})')["status"].tolist() == ["exact"]


def test_word_as_pandoc_writes_it(web, pages):
    right, wrong, _ = pages["url"]
    text = f'The lab^[<{right}>] wrote:\n\n> The pumps all failed.\n\n"{SAID}"^[[Blog]({wrong})]'
    subprocess.run([program("pandoc"), write("paper.md", text), "-o", "paper.docx"], check=True)
    checked = web.check_quotes("paper.docx")
    assert checked["status"].tolist() == ["not found", "other source"]
    assert checked["where"][1].endswith("the citation is [^2]")


def test_gc_keeps_what_is_cited_by_address_or_key(web, read, cli):
    pages = read(*(page(f"Page {name} is here.", FILLER, title=name) for name in "abc"))
    key = web.cite(pages[1:2], "refs.bib")["key"][0]
    paper = write("paper.md", f"See {pages['url'][0]} and [@{key}].")
    assert cli("gc", "--older-than", "0", "--keep", paper, "--yes").code == 0
    assert web.verify(paper, links=True).ok
    assert not web.verify(write("other.md", pages["hash"][2])).ok


def test_pack_and_changes_follow_addresses_and_keys(web, pages, cli):
    key = web.cite(pages[1:2], "refs.bib")["key"][0]
    paper = write("paper.md", f"See [the lab]({pages['url'][0]}), [@{key}] and {A}.")
    with pytest.warns(WebWarning, match=f"no page for 1 cited address, such as {A}"):
        assert set(web.pack("evidence", only_for=paper)["hash"]) == set(pages["hash"][:2])
    assert "No page is stored for 1 of 3" in cli("verify", paper, "evidence.zip").out
    rows = json.loads(cli("changes", paper, "--archive", "evidence", "--format", "json").out)
    assert [row["url"] for row in rows] == pages["url"][:2].tolist()


def test_fetch_from_a_manuscript_preserves_what_it_cites(pages, cli):
    paper = write(
        "paper.md", f"# A title\n\nThe lab ({pages['url'][0]}) and {pages['url'][1]} agree."
    )
    assert cli("fetch", "--from", paper, "--archive", "kept").code == 0
    result = cli("verify", paper, "kept", "--links")
    assert result.code == 0 and "No fault among 2 addresses: 2 ok." in result.out


def test_a_manuscript_past_the_limits_is_refused(web):
    for name in ("huge.md", "huge.docx"):
        with Path(name).open("wb") as file:
            file.truncate(3 * 10**9)
        for call in (web.check_quotes, web.links, web.verify):
            with fails("WEB_TOO_LARGE", "over 200 MB"):
                call(name)
    with fails("WEB_TOO_LARGE", "limit is 5,000,000"):
        web.check_quotes("word " * 1_000_002)
