import hashlib
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import webmagic
from tests.support.archives import CSV, flip, hash_of, object_in
from tests.support.checks import PROSE, article, fails, files_in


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
    monkeypatch.setattr("webmagic.storage.trees.zip_reader.EXPANSION_FLOOR", 1_000_000)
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


def test_for_takes_a_cited_refresh_with_the_pin_that_it_had(web, server, cli, from_zip):
    url = server.on("/news", *(article(text=f"Edition {number}.") for number in range(1, 6)))
    web.archive("evidence")
    pinned, refreshed = web.fetch(url), web.fetch(url, refresh=True)
    web.fetch(url, refresh=True)
    web.fetch(url, repin=True)
    # The pin is not cited, yet without it a plain fetch would be handed the refresh.
    Path("paper.md").write_text(hash_of(refreshed), encoding="utf-8")
    assert len(shipped(cli, "paper.md")) == 2
    assert_frame_equal(from_zip().fetch(url), pinned)
    assert_frame_equal(from_zip().fetch(url, refresh=True), refreshed)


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
