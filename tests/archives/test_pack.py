import hashlib
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import webmagic
from tests.support.archives import CSV, flip, hash_of, object_in, save_notebook, serve_search
from tests.support.checks import PROSE, article, fails, files_in
from tests.support.standin import Answer


def everything_in(path):
    with zipfile.ZipFile(path) as packed:
        return b"".join(name.encode() + packed.read(name) for name in packed.namelist())


def shipped(cli, *papers):
    done = cli("pack", "evidence", "--for", *papers, "--format", "json")
    assert done.code == 0, done.err
    return sorted(row["request"] for row in json.loads(done.out))


@pytest.fixture
def from_zip(new_web):
    def reader():
        web = new_web(home="reader")
        web.archive("evidence.zip", offline=True)
        return web

    return reader


def test_a_pack_has_the_same_bytes_each_time_and_lists_what_it_ships(study, cli, from_zip):
    done = cli("pack", "evidence")
    content = Path("evidence.zip").read_bytes()
    for words in ("heat pump", study.url, study.data_url):
        assert words in done.out
    assert f"#sha256={hashlib.sha256(content).hexdigest()}" in done.err
    shutil.copytree("evidence", "copy")
    for path in files_in(Path("copy")):
        os.utime(path, (1e9, 1e9))
        path.chmod(0o700)
    Path("copy/objects/.tmp-left-over").write_bytes(b"half")
    for source in ("copy", "evidence.zip", "evidence"):
        assert cli("pack", source, "-o", "again.zip").code == 0
        assert Path("again.zip").read_bytes() == content
    assert_frame_equal(from_zip().search("heat pump"), study.hits)
    assert from_zip().open(study.data_url).read() == CSV


def test_hashes_only_ships_no_page_content_and_verify_says_so(study, cli, from_zip, new_web):
    assert "withheld" in cli("pack", "evidence", "--hashes-only").out
    assert PROSE.encode() not in everything_in("evidence.zip")
    assert CSV not in everything_in("evidence.zip")
    Path("paper.md").write_text(hash_of(study.page)[:20], encoding="utf-8")
    reader = from_zip()
    assert list(reader.verify("paper.md")["status"]) == ["withheld", "withheld"]
    done = cli("verify", "paper.md", "evidence.zip")
    assert (done.code, "--hashes-only" in done.out) == (0, True)
    assert_frame_equal(reader.search("heat pump"), study.hits)
    for read in (reader.fetch, reader.open):
        with fails("WEB_NOT_RECORDED", "withheld"):
            read(study.url)
    reader.archive("evidence.zip")
    with pytest.warns(webmagic.WebWarning, match="today's"):
        assert PROSE in reader.fetch(study.url)["text"][0]


def test_a_file_that_compresses_very_well_still_opens(web, server, cli, from_zip, monkeypatch):
    monkeypatch.setattr("webmagic.storage.zip_reader.EXPANSION_FLOOR", 1_000_000)
    url = server.on("/zeros", bytes(3_000_000))
    with web.archive("evidence"):
        web.fetch(url)
    cli("pack", "evidence")
    assert from_zip().open(url).read() == bytes(3_000_000)


def test_a_fault_leaves_the_earlier_zip_and_other_files_alone(study, cli):
    cli("pack", "evidence")
    earlier = Path("evidence.zip").read_bytes()
    Path("photos.zip").write_bytes(b"precious")
    for output in ("photos.zip", "paper.ipynb", "evidence/inside.zip"):
        assert cli("pack", "evidence", "-o", output).code == 2
    assert cli("pack", "evidence.zip").code == 2
    flip(object_in(study.folder, study.data["body_hash"][0]))
    assert "WEB_STORE_DAMAGED" in cli("pack", "evidence").err
    assert Path("evidence.zip").read_bytes() == earlier
    assert Path("photos.zip").read_bytes() == b"precious"
    assert not list(Path().glob(".tmp-*"))


def test_for_takes_what_is_shown_or_cited_and_no_exploration(study, web, cli):
    web.archive("evidence")
    web.search("heat pump", limit=2)
    web.search("private musing")
    save_notebook(
        "paper.ipynb",
        ("%web_search heat pump", study.hits),
        ("%web_archive", web.archive()),
        ("%web_verify", web.verify()),
        ("webmagic.log()", web.log()),
    )
    Path("paper.bib").write_text(study.data["body_hash"][0], encoding="utf-8")
    assert shipped(cli, "paper.ipynb", "paper.bib") == ["heat pump", study.data_url]
    assert b"private" not in everything_in("evidence.zip")
    assert PROSE.encode() not in everything_in("evidence.zip")


def test_for_takes_requests_that_the_code_plainly_makes_and_never_by_substring(web, server, cli):
    serve_search(server)
    url = server.on("/page", article())
    wanted = [
        "what is a COP?",
        "in a cell",
        "refreshed",
        "a literal",
        "joined up",
        "timed",
        "listed",
    ]
    web.archive("evidence")
    web.search([*wanted, "COP?", "cell", "literal", "a comment", "a piece", "off"])
    web.fetch([url, url + "/longer", url + "/in-python"])
    save_notebook(
        "paper.ipynb",
        "x = %web_search --refresh --site a.org, b.org what is a COP?\n# %web_search off",
        "/web-refresh\n%%web_search --to hits\n\nin a cell",
        "/web-refresh %web_search refreshed",
        f"%web_fetch {url} --to page",
        f"print('We did not use {url}/longer')",
        "%matplotlib inline\nwebmagic.search(['a literal', 'joined ' 'up'])  # 'a comment'",
        "%%time\n%time webmagic.search('timed')\nwebmagic.search(f'a piece{n}')",
        f'queries = """\nlisted\n"""\nif True:\n    !ls\n    webmagic.open("{url}/in-python")',
    )
    assert shipped(cli, "paper.ipynb") == sorted([*wanted, url, url + "/in-python"])


def editions(server):
    return server.on("/news", *(article(text=f"Edition {number}.") for number in range(1, 6)))


def test_for_replays_the_notebook_as_saved_whatever_was_recorded_since(web, server, cli, from_zip):
    url = editions(server)
    web.archive("evidence")
    pinned, refreshed = web.fetch(url), web.fetch(url, refresh=True)
    web.fetch(url, refresh=True)
    web.fetch(url, repin=True)
    # The pin is not shown, yet without it a plain fetch would be handed the refresh.
    save_notebook("paper.ipynb", (f"webmagic.fetch('{url}', refresh=True)", refreshed))
    assert len(shipped(cli, "paper.ipynb")) == 2
    assert_frame_equal(from_zip().fetch(url), pinned)
    assert_frame_equal(from_zip().fetch(url, refresh=True), refreshed)


def test_for_keeps_a_refresh_that_displayed_nothing(web, server, cli, from_zip):
    url = editions(server)
    web.archive("evidence")
    pinned, refreshed = web.fetch(url), web.fetch(url, refresh=True)
    save_notebook("paper.ipynb", ("page", pinned), f"new = webmagic.fetch('{url}', refresh=True)")
    shipped(cli, "paper.ipynb")
    assert_frame_equal(from_zip().fetch(url, refresh=True), refreshed)


def test_for_keeps_the_bytes_that_open_read(new_web, server, cli, from_zip):
    url = editions(server)
    web = new_web({"fetch.cache_seconds": 0})
    web.archive("evidence")
    read = web.open(url).read()
    save_notebook("paper.ipynb", ("webmagic.open(page.url[0]); page", web.fetch(url)))
    shipped(cli, "paper.ipynb")
    assert from_zip().open(url).read() == read


def test_for_keeps_a_failure_that_the_notebook_shows(web, server, cli, from_zip):
    url = server.on("/flaky", Answer("Busy", 500), article())
    web.archive("evidence")
    failure, _ = web.fetch(url), web.fetch(url)
    save_notebook("paper.ipynb", (f"%web_fetch {url}", failure))
    shipped(cli, "paper.ipynb")
    assert_frame_equal(from_zip().fetch(url), failure)


def test_for_says_what_the_archive_lacks(study, cli):
    absent = "sha256:" + "5" * 64
    Path("paper.md").write_text(absent, encoding="utf-8")
    assert cli("pack", "evidence", "--for", "paper.md").code == 2
    assert not Path("evidence.zip").exists()
    Path("paper.md").write_text(f"{absent} {hash_of(study.page)}", encoding="utf-8")
    assert f"{absent} in paper.md line 1" in cli("pack", "evidence", "--for", "paper.md").err


def test_citing_from_withheld_pages_is_not_reported_as_damage(study, cli):
    cli("pack", "evidence", "--hashes-only")
    refused = cli("cite", "--archive", "evidence.zip", "refs.bib")
    assert refused.err.startswith("WEB_NOT_RECORDED") and "withheld" in refused.err
