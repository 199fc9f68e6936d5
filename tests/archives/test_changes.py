import json
import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.support import replies
from tests.support.archives import (
    CSV,
    contents,
    hash_of,
    rewrite_snapshot,
    save_notebook,
    serve_search,
)
from tests.support.checks import PROSE, article, fails
from tests.support.standin import Answer, redirect
from webmagic.cli.read_table import read_frame

GRANT = "The grant is worth £7,500 to each household."


def site_page(nonce, year, sentence=GRANT):
    return f"""<!doctype html><html><head><title>Grants</title>
    <meta name="csrf-token" content="{nonce}"><script nonce="{nonce}">start("{nonce}")</script>
    </head><body><nav><a href="/?visit={nonce}">Home</a></nav>
    <main><h1>Grants</h1><p>{PROSE} {sentence} Installers apply for you.</p><p>{PROSE}</p>
    <form><input type="hidden" name="token" value="{nonce}"></form></main>
    <footer>© {year} Example Ltd. All rights reserved.</footer></body></html>"""


def as_type(content, kind):
    return Answer(content, headers={"Content-Type": kind})


def test_a_new_nonce_and_year_are_the_same_and_an_edit_shows_its_sentence(web, server):
    edited = GRANT.replace("7,500", "5,000")
    pages = web.fetch(
        [
            server.on("/steady", site_page("a1", 2026), site_page("b2", 2027)),
            server.on("/edited", site_page("a1", 2026), site_page("b2", 2027, edited)),
        ]
    )
    report = web.changes(pages)
    assert list(report.columns) == ["url", "change", "diff"]
    assert list(report["url"]) == list(pages["url"])
    assert list(report["change"]) == ["same", "changed"]
    assert list(report["diff"]) == ["", f"- {GRANT}\n+ {edited}"]
    drawn = report._repr_html_()
    assert re.findall(r"<em class=.added[^>]*>(.*?)</em>", drawn) == ["5,000"]


def test_each_fate_of_a_page(web, server):
    challenge = Answer("<title>Just a moment...</title><div id='challenge-form'></div>", 403)
    body = f"<p>{PROSE}</p>"
    csv, plain, pdf = "text/csv", "text/plain", "application/pdf"
    fates = {
        "/removed": (article(), Answer("", 404), "gone", "HTTP 404"),
        "/down": (article(), Answer("", 500), "unreachable", "HTTP 500"),
        "/walled": (article(), challenge, "unreachable", ""),
        "/emptied": (article(), "<html><body></body></html>", "changed", f"- {PROSE}"),
        "/retitled": (
            f"<title>A</title>{body}",
            f"<title>B</title>{body}",
            "changed",
            "+ Title: B",
        ),
        "/dollars": (article(), article(text="From $5 to $9."), "changed", "+ From $5 to $9."),
        "/footer": (article(text="© 2026 Us"), article(text="© 2027 Us"), "same", "copyright"),
        "/dated": (article(text="Ends in 2026"), article(text="Ends in 2027"), "changed", "2027"),
        "/scan": (as_type(b"%PDF-1.4 a", pdf), as_type(b"%PDF-1.4 b", pdf), "changed", "bytes"),
        "/never": (Answer("a", 404), Answer("b", 404), "same", "Still HTTP 404"),
        "/arrived": (Answer("", 404), article(), "changed", "Before: HTTP 404"),
        "/steady.csv": (as_type(CSV, csv), as_type(CSV, csv), "same", ""),
        "/revised.csv": (as_type(CSV, csv), as_type(CSV + b"\n", csv), "changed", "bytes differ"),
        "/notes": (as_type(b"a\nb\n", plain), as_type(b"a\r\nb\r\n", plain), "changed", "bytes"),
        "/chinese": (
            article(text="天气好。补贴七千。"),
            article(text="天气好。补贴五千。"),
            "changed",
            "- 补贴七千。\n+ 补贴五千。",
        ),
    }
    urls = [server.on(path, then, now) for path, (then, now, *_) in fates.items()]
    report = web.changes(web.fetch(urls))
    for row, (path, (*_, change, words)) in zip(report.itertuples(), fates.items(), strict=True):
        assert (path, row.change) == (path, change)
        assert words in row.diff


def test_an_older_readers_text_is_not_taken_for_an_edit(new_web, server, tmp_path):
    url = server.on("/steady", site_page("a1", 2026), site_page("b2", 2027))
    author, reader = new_web(), new_web(home="reader")
    author.archive("evidence")
    older = {"text": "Home Grants © 2026", "parser": 0}
    rewrite_snapshot(tmp_path / "evidence", hash_of(author.fetch(url)), **older)
    reader.archive("evidence")
    page = reader.fetch(url)
    assert page["text"][0] == older["text"]
    assert list(reader.changes(page)["change"]) == ["same"]


def test_a_hosted_readers_text_is_compared_only_with_its_own(web, server):
    answers = [replies.jina_page(f"Rates. It costs {n}.") for n in (9, 8)]
    server.on("/jina", *answers, Answer("", 500))
    page = web.fetch("https://site.example/rates", provider="jina")
    assert web.changes(page)["diff"][0] == "- It costs 9.\n+ It costs 8."
    assert web.changes(page)["change"][0] == "unreachable"


def test_no_pin_cache_entry_or_citation_moves(study, shell, web, server):
    server.on("/page", article(text="Something else entirely."))
    before = contents(study.folder)
    web.archive("evidence")
    assert list(web.changes(study.page)["change"]) == ["changed"]
    assert contents(study.folder) == before
    assert_frame_equal(web.fetch(study.url), study.page)
    web.archive(None)
    assert_frame_equal(web.fetch(study.url), study.page)
    shell.names["pages"] = pd.concat([study.page, study.data])
    shell.run("%%capture shown\nimport webmagic\ndisplay(webmagic.changes(pages))")
    outputs = shell.names["shown"].outputs
    assert [output.metadata["webmagic"]["hashes"] for output in outputs] == [[], []]


def test_a_search_reports_what_came_went_and_moved(web, server):
    one, two, three, four, five = replies.rows(5)
    serve_search(server, [one, two, three, four], [one, three, five, two])
    hits = web.search("heat pump", limit=4, sites="example.org")
    web.configure({"search.limit": 1, "search.provider": "bing"})
    report = web.changes(hits)
    assert [
        (row.url[-1], row.change, row.diff.partition(":")[0]) for row in report.itertuples()
    ] == [
        ("1", "same", ""),
        ("3", "moved", "Moved from 3 to 2"),
        ("5", "new", "+ Came in at 3"),
        ("2", "moved", "Moved from 2 to 4"),
        ("4", "gone", "- Went from 4"),
    ]
    assert set(report["query"]) == {"heat pump"}


def test_a_search_that_dedupe_merged_away_is_asked_again_too(web, server):
    one, two = replies.rows(2)
    serve_search(server, [one], [one], [one, two])
    merged = web.dedupe(web.search(["heat pump", "heat pump cost"]))
    assert len(merged) == 1
    report = web.changes(merged)
    assert set(report.loc[report["change"] == "new", "query"]) == {"heat pump", "heat pump cost"}
    assert "1 new, 1 same." in report._repr_html_()


def test_a_search_that_found_nothing_is_asked_again_too(web, server):
    server.on("/crossref", replies.catalogue("crossref", []))
    hits = web.search(["coral", "kelp"], provider="crossref")
    server.on("/crossref", replies.catalogue("crossref", replies.works(1)))
    report = web.changes(hits)
    assert report[["query", "change"]].values.tolist() == [["coral", "new"], ["kelp", "new"]]


def test_results_that_others_pushed_down_have_not_moved(web, server):
    listed = replies.works(310)
    then, added = listed[:300], listed[300:]
    now = [*added[:5], then[-1], *then[:150], *added[5:], *then[150:-1]]
    server.on("/crossref", replies.catalogue("crossref", then))
    hits = web.search("coral", provider="crossref", limit=400)
    server.on("/crossref", replies.catalogue("crossref", now))

    report = web.changes(hits)

    assert report["change"].value_counts().to_dict() == {"same": 299, "new": 10, "moved": 1}
    assert report["url"][report["change"] == "new"].tolist() == [one["url"] for one in added]


def test_a_page_listed_twice_is_compared_once(web, server):
    pages = web.fetch([server.on("/page", site_page("a1", 2026))] * 2)
    assert web.changes(pd.concat([pages, pages]))["change"].tolist() == ["same"]


def test_a_redirect_that_began_or_ended_is_mentioned(web, server):
    text = site_page("a1", 2026)
    target = server.on("/target", text)
    began = server.on("/began", text, redirect(target))
    ended = server.on("/ended", redirect(target), text)
    steady = server.on("/steady", redirect(f"{target}?visit=1"), redirect(f"{target}?visit=2"))

    report = web.changes(web.fetch([began, ended, steady]))

    assert report[["change", "diff"]].values.tolist() == [
        ["same", f"It now redirects to {target}"],
        ["same", f"It no longer redirects to {target}"],
        ["same", ""],
    ]


def test_a_query_is_repeated_exactly(web, server):
    server.on("/openalex", replies.openalex_page(replies.works()))
    web.changes(web.search(["coral\nbleaching"], provider="openalex"))
    then, now = server.requests
    assert now.target == then.target


def test_a_search_that_cannot_be_repeated_has_not_lost_its_rows(study, web, server):
    with_filter = {"search.exclude_domains": ["example.com"]}
    web.configure(with_filter)
    assert set(web.changes(study.hits)["change"]) == {"unreachable"}
    web.configure(dict.fromkeys(with_filter))
    server.on(f"/{study.hits['provider'][0]}", Answer("", 500))
    assert list(web.changes(study.hits)["change"]) == ["unreachable"] * 3


def test_offline_and_unusable_frames_are_errors(study, web, server):
    server.requests.clear()
    with fails("INVALID_INPUT", "hash column"):
        web.changes(study.page[["url"]])
    with fails("INVALID_INPUT", "1 of the table's 1 rows"):
        web.changes(study.page.assign(hash=None))
    assert web.changes(study.page.iloc[:0]).empty
    web.archive("evidence", offline=True)
    with fails("WEB_NOT_RECORDED", "offline"):
        web.changes(study.page)
    assert not server.requests


def test_a_diff_stays_text_and_a_late_change_is_still_displayed(web, server):
    urls = [server.on(f"/{number}/", article(f"Page {number}")) for number in range(22)]
    pages = web.fetch(urls)
    server.on("/21/", as_type(b"<script>alert(1)</script> costs $5 to $10 \x1b[2J", "text/plain"))
    bundle = web.changes(pages)._repr_mimebundle_()[0]
    assert "&lt;script&gt;" in bundle["text/html"]
    assert "<script" not in bundle["text/html"]
    assert "1 changed, 21 same" in bundle["text/plain"]
    assert "\x1b" not in bundle["text/plain"]


def test_a_long_text_with_many_edits_lists_just_those(web, server):
    def listing(word):
        lines = (f"Entry {n} is {word if n % 2 else 'steady'}" for n in range(20_000))
        return as_type("\n".join(lines).encode(), "text/plain")

    report = web.changes(web.fetch(server.on("/list", listing("low"), listing("high"))))
    assert report["diff"][0].count("\n") + 1 == 20_000
    assert "steady" not in report["diff"][0]
    assert len(report._repr_html_()) < 20_000


def test_the_command_takes_tables_notebooks_archives_and_hashes(study, cli, server, monkeypatch):
    Path("page.csv").write_text(cli("fetch", study.url, "--format", "csv").out, encoding="utf-8")
    save_notebook("paper.ipynb", "%web_archive evidence", ("page", study.page))
    server.on("/page", article(text="Something else entirely."))
    for source in (
        "page.csv",
        "paper.ipynb",
        "evidence",
        "--archive=evidence",
        hash_of(study.page),
    ):
        done = cli("changes", source)
        assert done.code == 0, done.err
        assert "+ Something else entirely." in done.out
        assert "\x1b" not in done.out
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[32m+ Something else entirely." in cli("changes", "page.csv").out
    assert cli("changes", "evidence", "--offline").code == 1
    server.on("/page", Answer("", 500))
    done = cli("changes", "page.csv", "--format", "json")
    assert (done.code, json.loads(done.out)[0]["change"]) == (1, "unreachable")


def test_saved_tables_read_back_as_they_were(web, cli, server):
    works = replies.works(2)
    works[0] |= {"title": "NA", "snippet": "=1+1 is a formula", "venue": "007"}
    server.on("/openalex", replies.openalex_page(works))
    frame = pd.DataFrame(web.search("2024", provider="openalex"))
    for style in ("csv", "json"):
        printed = cli("search", "2024", "--provider", "openalex", "--format", style).out
        Path(f"command.{style}").write_text(printed, encoding="utf-8")
    frame.to_csv("pandas.csv", index=False)
    frame.to_json("pandas.json", date_format="iso")
    frame.to_parquet("pandas.parquet")

    def values(table):
        return table.astype(object).where(table.notna(), None).to_dict("records")

    for name in ("command.csv", "command.json", "pandas.csv", "pandas.json", "pandas.parquet"):
        assert values(read_frame(name)) == values(frame), name


@pytest.mark.parametrize("name", ["empty.csv", "number.json", "text.parquet", "absent.parquet"])
def test_an_unreadable_table_is_a_clear_error(cli, name):
    if not name.startswith("absent"):
        Path(name).write_bytes(b"" if name == "empty.csv" else b"5")
    done = cli("changes", name)
    assert (done.code, done.err.split(":")[0]) == (2, "INVALID_INPUT")


def test_a_notebook_that_opens_two_archives_is_compared_whole(new_web, cli, server):
    author, cells = new_web(home="author"), []
    for name in ("one", "two"):
        with author.archive(name):
            page = author.fetch(server.on(f"/{name}", article()))
        cells += [f"%web_archive {name}", ("page", page)]
    save_notebook("paper.ipynb", *cells)
    assert cli("changes", "paper.ipynb").out.endswith("2 same.\n")


def test_a_stored_address_is_asked_for_again_exactly(web, server):
    server.on("/Report%20(final)", article())
    pages = web.fetch([f"<{server.url}/Report (final)>", "\x1a"])
    assert web.changes(pages)["change"].tolist() == ["same", "unreachable"]
