"""What release 0.3.0 wrote opens to the same values. Later columns may only follow its own."""

import json
import pickle
import shutil
from pathlib import Path

import pandas as pd
import pytest

import webmagic
from tests.support import replies
from tests.support.archives import CSV, contents
from tests.support.checks import assert_holds
from tests.support.home import write_config

FIXTURES = Path(__file__).parent / "written-by-0.3.0"
EXPECTED = json.loads((FIXTURES / "expected.json").read_bytes())
CALLS, FRAMES = EXPECTED["calls"], EXPECTED["frames"]


def assert_as_written(frame, name, rows=None):
    columns = FRAMES[name]["columns"]
    assert list(frame.columns[: len(columns)]) == columns
    assert_holds(frame, FRAMES[name]["rows"] if rows is None else rows)


@pytest.fixture
def old_archive(tmp_path):
    return shutil.copytree(FIXTURES / "archive", tmp_path / "old-archive")


@pytest.fixture
def old_home(tmp_path):
    home = shutil.copytree(FIXTURES / "home", tmp_path / "old-home")
    (home / "keys" / "master.key").chmod(0o600)  # git keeps no such mode
    return home


@pytest.mark.parametrize("name", CALLS)
def test_the_archive_replays_each_call(web, old_archive, name):
    web.archive(old_archive, offline=True)
    call = CALLS[name]
    assert_as_written(getattr(web, call["function"])(call["subject"], **call["options"]), name)


@pytest.mark.parametrize("url", EXPECTED["opened"], ids=["plain", "api_key"])
def test_the_archive_replays_a_file_that_was_opened(web, old_archive, url):
    web.archive(old_archive, offline=True)
    with web.open(url) as file:
        assert file.read() == CSV


def test_the_archive_verifies_and_reading_leaves_it_unchanged(web, old_archive):
    report = web.verify(old_archive)
    assert sorted(report[["hash", "status"]].values.tolist()) == EXPECTED["verified"]

    web.archive(old_archive, offline=True)
    paper = web.fetch(CALLS["fetch"]["subject"]).iloc[1]
    assert web.quote(paper["hash"], "Heat pumps move warmth").page == 1
    with web.open(paper["hash"]) as file:
        assert file.read().startswith(b"%PDF")
    assert contents(old_archive) == contents(FIXTURES / "archive")


def test_its_pdf_text_is_still_plain_and_its_bytes_give_tables(web, old_archive):
    web.archive(old_archive, offline=True)
    pages = web.fetch(CALLS["fetch"]["subject"])
    digest = pages["hash"][1]

    assert not web.quote(digest, "Heat pumps").is_markdown
    assert web.passages(pages, "warmth").attrs["plain_text"] == [digest]
    assert web.tables(digest) == []


def test_the_store_gives_each_snapshot_and_its_audit(old_home):
    web = webmagic.Web(old_home)
    web.archive(None, offline=True)
    assert_as_written(web.log(), "log")
    usage = web.usage()
    for provider, counts in EXPECTED["usage"].items():
        assert usage.loc[provider, list(counts)].to_dict() == counts
    for name in CALLS:
        rows = FRAMES[name]["rows"]
        for digest in {row["hash"] for row in rows}:
            own_rows = [row for row in rows if row["hash"] == digest]
            assert_as_written(web.load(digest), name, own_rows)


def test_the_saved_key_and_settings_still_apply(old_home, server):
    web = webmagic.Web(old_home)
    values = web.settings()["value"]
    assert {name: values[name] for name in EXPECTED["settings"]} == EXPECTED["settings"]
    assert values["fetch.allow_networks"] == ["127.0.0.0/8"]  # from config.toml

    write_config(old_home, server.url)
    server.on("/tavily", replies.tavily_results(replies.rows(10)))
    assert len(web.search("something new", provider="tavily")) == 3
    assert server.requests[0].headers["authorization"] == f"Bearer {EXPECTED['key']}"


@pytest.mark.parametrize("name", ["search", "scholarly", "fetch", "log"])
def test_a_pickled_frame_loads_and_displays(name):
    frame = pd.read_pickle(FIXTURES / "pickles" / f"{name}.pickle")
    assert_as_written(frame, name)

    shown, metadata = frame._repr_mimebundle_()
    assert FRAMES[name]["rows"][0]["request" if name == "log" else "title"] in shown["text/html"]
    cited = set() if name == "log" else set(frame["hash"])
    assert set(metadata["webmagic"]["hashes"]) == cited


def test_a_pickled_frame_can_still_be_worked_with(old_home, tmp_path):
    web = webmagic.Web(old_home)
    web.archive(None, offline=True)
    works = pd.read_pickle(FIXTURES / "pickles" / "scholarly.pickle")
    assert len(web.dedupe(pd.concat([works, works]))) == 3
    with pytest.warns(webmagic.WebWarning, match="1 retracted"):
        web.cite(works, tmp_path / "works.bib")
    bibliography = (tmp_path / "works.bib").read_text(encoding="utf-8")
    assert all(doi in bibliography for doi in works["doi"])


@pytest.mark.parametrize("name", ["works.dedupe\nWorks", "citations.bibliography\nBibliography"])
def test_a_pickle_may_name_a_table_class_that_has_moved(name):
    assert issubclass(pickle.loads(f"cwebmagic.research.{name}\n.".encode()), pd.DataFrame)
