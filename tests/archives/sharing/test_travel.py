"""A notebook and its archive on other machines: through git, and as a zip."""

import pickle
import shutil
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import webmagic
from tests.support import replies
from tests.support.archives import (
    CSV,
    commit_all,
    contents,
    git,
    hash_of,
    run,
    save_notebook,
    serve_search,
)
from tests.support.checks import article
from tests.support.standin import Answer

# The kernel's own sockets are ZeroMQ's, which Python's hooks do not see.
A_YEAR_ON_AND_UNPLUGGED = """
import datetime, os, time_machine
os.environ["TESTS_NO_NETWORK"] = "1"
time_machine.travel(datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=366)).start()
"""


def lesson(site, archive):
    return [
        "%load_ext webmagic\nimport datetime, pickle, webmagic\nimport pandas as pd",
        f"%web_archive {archive}",
        "%%web_search --to hits --limit 5\nheat pump\nwhat does 热泵 cost?",
        "works = %web_search --provider openalex --since year coral bleaching",
        "nothing = %web_search --provider openalex zzzz qqqq",
        f"%%web_fetch --to pages\n{site}/page\n{site}/absent\nnot an address",
        f"costs = pd.read_csv(webmagic.open('{site}/costs.csv'))",
        f"before = %web_fetch {site}/prices",
        f"after = /web-refresh {site}/prices",
        "webmagic.verify()",
        "frames = {name: globals()[name] for name in 'hits works nothing pages costs'.split()}\n"
        "frames |= {'before': before, 'after': after}\n"
        "with open('frames.pickle', 'wb') as file:\n"
        "    pickle.dump((datetime.date.today(), frames), file)",
    ]


def result_of(folder):
    path = folder / "frames.pickle"
    day, frames = pickle.loads(path.read_bytes())
    path.unlink()
    return day, frames


def test_a_recorded_notebook_gives_the_same_frames_anywhere(
    web, new_web, server, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-the-authors-own-key")
    server.on("/tavily", replies.tavily_results(replies.rows()))
    recent = [work | {"published": f"{pd.Timestamp.now():%Y-%m-%d}"} for work in replies.works()]
    server.on("/openalex", replies.openalex_page(recent), replies.openalex_page([]))
    server.on("/page", article().replace("<p>", "\n<p>"))
    server.on("/costs.csv", Answer(CSV.replace(b"\r", b""), headers={"Content-Type": "text/csv"}))
    server.on("/prices", article(text="It costs 9,400."), article(text="It costs 8,800."))
    author = tmp_path / "author"
    author.mkdir()
    with web.archive(author / "evidence"):
        web.search("an exploratory query")
    save_notebook(author / "paper.ipynb", *lesson(server.url, "evidence"))
    run(sys.executable, "-m", "nbconvert", "--execute", "--inplace", "paper.ipynb", cwd=author)
    recorded_on, original = result_of(author)
    assert list(original["pages"]["status"]) == ["ok", "http_error", "failed"]
    assert (len(original["hits"]), len(original["works"]), len(original["nothing"])) == (6, 3, 0)
    assert hash_of(original["before"]) != hash_of(original["after"])
    assert not any(b"authors-own-key" in content for content in contents(author).values())

    git("init", author)
    commit_all(author)
    clone, zipped = tmp_path / "clone", tmp_path / "zipped"
    git("clone", "-c", "core.autocrlf=true", author, clone)
    assert b"\r\n" in (clone / "paper.ipynb").read_bytes()
    zipped.mkdir()
    paper = clone / "paper.ipynb"
    assert cli("pack", clone / "evidence", "--for", paper, "-o", zipped / "a.zip").code == 0
    save_notebook(zipped / "paper.ipynb", *lesson(server.url, "a.zip --offline"))
    with zipfile.ZipFile(zipped / "a.zip") as packed:
        assert not any(b"exploratory" in packed.read(name) for name in packed.namelist())

    monkeypatch.delenv("TAVILY_API_KEY")
    startup = tmp_path / "ipython" / "profile_default" / "startup"
    startup.mkdir(parents=True, exist_ok=True)
    (startup / "later.py").write_text(A_YEAR_ON_AND_UNPLUGGED, encoding="utf-8")
    other = {"search.provider": "bing", "search.limit": 1, "fetch.provider": "jina"}
    new_web(other | {"permissions.fetch": "deny", "fetch.allow_networks": []}, home="reader")
    monkeypatch.setenv("WEBMAGIC_HOME", str(tmp_path / "reader"))
    server.requests.clear()
    for folder, offline in ((clone, "1"), (zipped, "")):
        papermill = (sys.executable, "-m", "papermill", "paper.ipynb", tmp_path / "out.ipynb")
        run(*papermill, cwd=folder, WEBMAGIC_OFFLINE=offline)
        replayed_on, replayed = result_of(folder)
        assert (replayed_on - recorded_on).days >= 365
        for name, frame in original.items():
            assert_frame_equal(replayed[name], frame, obj=name)
    assert not server.requests
    assert git("status", "--porcelain", cwd=clone) == ""
    assert not (tmp_path / "reader" / "store" / "objects").exists()
    assert cli("verify", paper).code == 0
    assert cli("verify", paper, zipped / "a.zip").code == 0


def test_two_branches_merge_and_everyones_hashes_resolve(new_web, server, tmp_path):
    repository = tmp_path / "repository"
    git("init", "--initial-branch=main", repository)
    git("commit", "--allow-empty", "-m", "Start", cwd=repository)
    seen = {}
    for person in ("first", "second"):
        git("switch", "--create", person, "main", cwd=repository)
        serve_search(server, replies.rows(topic=person))
        web = new_web(home=person)
        web.archive(repository / "evidence")
        seen[person] = [web.search("in common"), web.search(f"only the {person}")]
        commit_all(repository)
    git("merge", "--no-edit", "first", cwd=repository)

    reader = new_web(home="reader")
    reader.archive(repository / "evidence", offline=True)
    assert hash_of(seen["first"][0]) != hash_of(seen["second"][0])
    for frame in [*seen["first"], *seen["second"]]:
        assert_frame_equal(reader.load(hash_of(frame)), frame)
    assert_frame_equal(reader.search("in common"), seen["first"][0])
    assert set(reader.verify()["status"]) == {"ok", "withheld"}


def test_a_folder_zipped_by_hand_replays(study, new_web):
    shutil.make_archive("by-hand", "zip", study.folder.parent, "evidence")
    reader = new_web(home="reader")
    reader.archive("by-hand.zip", offline=True)
    assert_frame_equal(reader.fetch(study.url), study.page)
    assert reader.open(study.data_url).read() == CSV


def test_recordings_survive_a_formatter_and_changed_line_ends(study, new_web):
    for path in (study.folder / "requests").iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n\t"))
    reader = new_web(home="reader")
    reader.archive("evidence", offline=True)
    assert_frame_equal(reader.search("heat pump"), study.hits)


def test_a_zip_stands_for_its_absent_folder(study, web, new_web, shell, cli, server):
    web.pack("evidence")
    shutil.rmtree("evidence")
    server.requests.clear()
    with pytest.warns(webmagic.WebWarning, match="evidence.zip was opened.*To record again"):
        page = shell.run("%web_archive evidence", f"%web_fetch {study.url}")
    assert hash_of(page) == hash_of(study.page)
    for arguments in (["verify", "evidence"], ["fetch", study.url, "--archive", "evidence"]):
        done = cli(*arguments)
        assert done.code == 0 and "evidence.zip was opened" in done.err
    assert not server.requests and not Path("evidence").exists()

    shutil.unpack_archive("evidence.zip", "evidence")
    author = new_web(home="author")
    author.archive("evidence")
    added = author.fetch(server.on("/new", article()))
    assert hash_of(added) in set(author.verify()["hash"])
