"""Files that the user already has."""

import json
import os
import unicodedata
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tests.manual.test_manual import examples
from tests.support.checks import PROSE, article, fails, files_in
from tests.support.documents import pdf
from tests.support.formats import office

URL = "https://journal.example.org/paper"


def saved(name="Private Folder/paper.html", text=PROSE):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(article(text=text), encoding="utf-8")
    return path


def test_a_supplied_file_is_a_row_like_any_other(web, server):
    Path("paper.pdf").write_bytes(pdf(["Cover fell by 14% in one year."]).body)
    fetched = web.fetch(server.on("/page", article()))

    added = web.add("paper.pdf", url="doi:10.5555/reef")

    (row,) = added.itertuples()
    assert dict(added.dtypes) == dict(fetched.dtypes)
    assert (row.provider, row.status) == ("supplied", "ok")
    assert row.url == "https://doi.org/10.5555/reef"
    assert (
        "Supplied as a file, not fetched. Nothing shows that it came from"
        in added._repr_mimebundle_()[0]["text/plain"]
    )
    assert web.quote(row.hash, "fell by 14%").page == 1
    assert web.passages(added, "cover")["hash"].tolist() == [row.hash]
    with web.open(row.hash) as file:
        assert file.read() == Path("paper.pdf").read_bytes()
    assert web.fetch([row.hash, fetched["hash"][0]])["provider"].tolist() == ["supplied", "direct"]
    assert web.add("paper.pdf", url="doi:10.5555/reef")["hash"][0] == row.hash
    assert len(server.requests) == 1


def test_a_supplied_workbook_has_tables(web):
    Path("data.xlsx").write_bytes(office.xlsx(Sites=[["Site", "Cover"], ["North", 1.234]]))
    (table,) = web.tables(web.add("data.xlsx")["hash"][0])
    assert table.to_dict("list") == {"Site": ["North"], "Cover": [1.234]}


@pytest.mark.parametrize("suffix", [".bib", ".ris", ".json"])
def test_a_citation_says_that_it_was_supplied(web, suffix):
    web.cite(web.add(saved(), url=URL), f"refs{suffix}")
    written = Path(f"refs{suffix}").read_text(encoding="utf-8")
    assert "Supplied as a file, not fetched" in written
    assert URL in written


def test_different_files_of_one_name_are_different_works(web):
    Path("a").mkdir(), Path("b").mkdir()
    Path("a/download.txt").write_text("Kelp.", encoding="utf-8")
    Path("b/download.txt").write_text("Coral.", encoding="utf-8")
    both = web.add(sorted(Path().glob("?/download.txt")))
    assert both["text"].tolist() == ["Kelp.", "Coral."]
    assert len(web.dedupe(both)) == len(web.cite(both, "refs.bib")) == 2
    assert "hash://" not in Path("refs.bib").read_text(encoding="utf-8")


@pytest.mark.parametrize("typed", ["elsewhere/café.html", r"C:\Users\Ann\café.html"])
@pytest.mark.parametrize("offline", [True, False])
def test_it_replays_without_the_file(web, new_web, typed, offline):
    path = saved(unicodedata.normalize("NFD", "Private Folder/café.html"))
    with web.archive("evidence"):
        recorded = web.add(path, url=URL)
    path.unlink()
    colleague = new_web(home="other")
    colleague.pack("evidence", "evidence.zip")

    for archive in ("evidence", "evidence.zip"):
        with colleague.archive(archive, offline=offline):
            assert_frame_equal(colleague.add(typed, url=URL), recorded)
            with fails("WEB_NOT_RECORDED" if offline else "INVALID_INPUT", "these arguments"):
                colleague.add(typed)
    assert set(colleague.verify("evidence")["status"]) == {"ok"}


def test_no_folder_name_or_secret_is_stored(web, home):
    with web.archive("evidence"):
        added = web.add(saved().resolve(), url=f"{URL}?api_key=Zq81hTm3")
    stored = [path.read_bytes() for path in files_in(home / "store") + files_in(Path("evidence"))]
    stored.append(added.to_csv().encode())
    assert not any(word in one for one in stored for word in (b"Private", b"Zq81hTm3"))


def test_a_file_that_exists_is_identified_by_its_content(web):
    with web.archive("evidence"):
        first = web.add(saved())
        second = web.add(path := saved(text=f"{PROSE} Revised."))
    assert "Revised" in second["text"][0]

    with web.archive("evidence", offline=True):
        assert_frame_equal(web.add(saved("renamed.html")), first)
        with fails("WEB_NOT_RECORDED", "paper.html"):
            web.add(saved(text="Never recorded."))
        path.unlink()
        with fails("WEB_NOT_RECORDED", first["hash"][0][:19], second["hash"][0][:19]):
            web.add(path)


def test_it_never_answers_a_fetch(web, server):
    url = server.on("/paper", article(text=f"Subscribe to read on. {PROSE}"))
    with web.archive("evidence"):
        web.add(saved(), url=url)
    with web.archive("evidence", offline=True):
        for call in (web.fetch, web.open):
            with fails("WEB_NOT_RECORDED"):
                call(url)
    with web.archive("evidence"):
        assert "Subscribe" in web.fetch(url)["text"][0]


def test_it_needs_neither_the_network_nor_permission(new_web, monkeypatch):
    monkeypatch.setenv("WEBMAGIC_OFFLINE", "1")
    assert new_web({"permissions.fetch": "deny"}).add(saved(), url=URL)["status"][0] == "ok"


def test_an_absent_file_is_read_again_from_the_archive(web, new_web):
    with web.archive("evidence"):
        first = web.add(path := saved())
    path.unlink()
    colleague = new_web(home="other")
    with colleague.archive("evidence"):
        again = colleague.add(path, repin=True)
        assert colleague.add(path)["hash"][0] == again["hash"][0] != first["hash"][0]
    assert again["text"][0] == first["text"][0]


def test_a_pack_of_hashes_withholds_it(web, new_web):
    with web.archive("evidence"):
        web.add(path := saved())
    web.pack("evidence", "public.zip", hashes_only=True)
    path.unlink()
    with zipfile.ZipFile("public.zip") as packed:
        assert not any(PROSE.encode() in packed.read(name) for name in packed.namelist())
    colleague = new_web(home="other")
    with colleague.archive("public.zip"), fails("WEB_NOT_RECORDED", "only its hash"):
        colleague.add(path)


def test_changes_does_not_ask_for_it(web, server):
    pages = pd.concat([web.add(saved(), url=server.url), web.fetch(server.on("/p", article()))])
    found = web.changes(pages)
    assert found["change"].tolist() == ["skipped", "same"]
    assert "supplied" in found["diff"][0]
    assert [request.path for request in server.requests] == ["/p", "/p"]


def test_what_is_no_file_is_refused(new_web):
    web = new_web({"fetch.max_bytes": 1000})
    Path("empty.pdf").touch()
    Path("large.txt").write_bytes(b"a" * 1001)
    wrong = {"absent.pdf": "no file", ".": "folder", "empty.pdf": "empty", URL: "address"}
    wrong |= {"large.txt": "fetch.max_bytes", None: "path", "": "path", os.devnull: "ordinary"}
    for path, word in wrong.items():
        with fails("INVALID_INPUT", word):
            web.add(path)
    with fails("INVALID_INPUT", "url"):
        web.add(saved(), url="javascript:alert(1)")
    with fails("INVALID_INPUT", "2 files"):
        web.add([saved(), saved("other.html")], url=URL)


def test_a_saved_shell_is_not_called_read(web):
    Path("app.html").write_bytes(b"<title>App</title><div id=root></div><script src=a.js></script>")
    (row,) = web.add("app.html").itertuples()
    assert row.status == "empty"
    assert "complete page" in row.notice


def test_the_command_adds_and_replays(cli):
    arguments = ("add", path := saved(), "--url", URL, "--archive", "evidence", "--format", "json")
    recorded = cli(*arguments)
    path.unlink()
    replayed = cli(*arguments, "--offline")
    assert (recorded.code, replayed.code, replayed.out) == (0, 0, recorded.out)
    assert json.loads(replayed.out)[0]["provider"] == "supplied"
    assert "1 file added · replayed" in replayed.err
    assert "--url" in cli("add", saved(), "--url", "not one").err


def test_the_manuals_example_runs(shell):
    Path("downloads").mkdir()
    Path("downloads/paper.pdf").write_bytes(pdf(["Cover fell by 14% in one year."]).body)
    assert shell.run("import webmagic", *examples("docs/reference/documents.md", "python")).found


def test_what_cannot_be_asked_for_again_does_not_fail_the_command(web, server, cli):
    with web.archive("evidence"):
        web.add(saved())
        assert cli("changes", "evidence").code == 1  # nothing was compared
        url = server.on("/p", article())
        web.fetch([url, f"{url}?api_key=0123456789abcdef"])
        web.fetch(url, json={"q": 1})
    done = cli("changes", "evidence")
    assert (done.code, done.out.splitlines()[-1]) == (0, "3 skipped, 1 same.")
