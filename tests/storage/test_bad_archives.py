"""Archives come from strangers."""

import json
import stat
import zipfile

import pytest

import webmagic
from tests.support.archives import (
    contents,
    hash_of,
    object_in,
    recording_of,
    rewrite_recording,
    rewrite_snapshot,
)
from tests.support.checks import fails


@pytest.fixture
def reader(study, new_web):
    web = new_web(home="reader")
    web.archive("evidence")
    return web


def zip_with(folder, name, content=b"", **fields):
    with zipfile.ZipFile("bad.zip", "w") as packed:
        for path, data in contents(folder).items():
            packed.writestr(path, data)
        entry = zipfile.ZipInfo(name)
        for field, value in fields.items():
            setattr(entry, field, value)
        packed.writestr(entry, content)
    return "bad.zip"


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_zip_with_an_unsafe_entry_is_refused(study, web):
    for name, fields, words in [
        ("../escaped", {}, "escapes"),
        ("objects/../../escaped", {}, "escapes"),
        ("..\\escaped", {}, "escapes"),
        ("/escaped", {}, "escapes"),
        ("C:/escaped", {}, "escapes"),
        ("objects/link", {"external_attr": (stat.S_IFLNK | 0o777) << 16}, "symbolic link"),
        ("archive.json", {}, "two files"),
        ("inner/archive.json", {}, "several archives"),
        ("notes", {"compress_type": zipfile.ZIP_BZIP2}, "compression"),
    ]:
        with fails("WEB_STORE_DAMAGED", words):
            web.archive(zip_with(study.folder, name, **fields))


def test_a_zip_that_expands_too_far_is_refused(study, web, monkeypatch):
    monkeypatch.setattr("webmagic.storage.trees.zip_reader.EXPANSION_FLOOR", 1_000_000)
    bomb = zip_with(study.folder, "zeros", bytes(5_000_000), compress_type=zipfile.ZIP_DEFLATED)
    with fails("WEB_STORE_DAMAGED", "would expand"):
        web.archive(bomb)


def test_no_damage_to_a_zip_gives_a_wrong_frame_or_a_traceback(study, cli, new_web, tmp_path):
    cli("pack", "evidence")
    sound = (tmp_path / "evidence.zip").read_bytes()
    reader = new_web(home="reader")
    refused = 0
    for place in range(0, len(sound), 13):
        path = tmp_path / f"{place}.zip"
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 0xFF]) + sound[place + 1 :])
        try:
            reader.archive(path, offline=True)
            assert reader.fetch(study.url).equals(study.page)
        except webmagic.WebError:
            refused += 1
    assert refused


@pytest.mark.parametrize("part", ["objects", "requests", "archive.json", "an object"])
def test_a_symbolic_link_is_never_followed(study, web, tmp_path, part):
    path = object_in(study.folder, hash_of(study.page)) if " " in part else study.folder / part
    outside = path.rename(tmp_path / "outside")
    try:
        path.symlink_to(outside)
    except OSError:
        pytest.skip("this account may not make symbolic links")
    with fails("WEB_STORE_DAMAGED", "symbolic link"):
        web.archive("evidence")
        web.fetch(study.url)


def test_a_malformed_or_oversized_recording_is_refused(study, reader, server):
    path = recording_of(study.folder, hash_of(study.page))
    sound = json.loads(path.read_bytes())
    server.requests.clear()
    changed = [
        {"hash": "sha256:../../../outside"},
        {"bodies": ["/outside"]},
        {"request": None},
        {"request": {"kind": "fetch", "url": ["a"]}},
        {"recorded_at": "20270101T00Z"},
        {"outcome": "\x1b[2J"},
        {"format": True},
        {"role": "repin"},
        {"withheld": [sound["hash"]]},
        {"padding": "x" * 1_000_000},
    ]
    for content in ["", "[]", "[" * 5000, *(json.dumps(sound | fields) for fields in changed)]:
        path.write_text(content, encoding="utf-8")
        with fails("WEB_STORE_DAMAGED", path.name):
            reader.fetch(study.url)
        report = reader.verify()
        assert path.name in report["where"][0]
        assert report["status"][0] == "altered"
    assert path.name in repr(reader.archive())
    assert not server.requests


def test_a_recording_that_points_at_another_answer_is_refused(study, reader, cli):
    path = recording_of(study.folder, hash_of(study.page))
    rewrite_recording(path, hash=hash_of(study.data), bodies=[study.data["body_hash"][0]])
    with fails("WEB_STORE_DAMAGED", "another request"):
        reader.fetch(study.url)
    assert "another request" in cli("verify", "evidence").out
    assert "another request" in cli("pack", "evidence").err


@pytest.mark.parametrize(
    "fields",
    [
        {"retrieved_at": "20270101T00Z"},
        {"later_bodies": ["sha256:../../outside"]},
        {"later_bodies": 5},
        {"http_status": 2**63},
        {"text": ["a"]},
        {"@type": "something else"},
        {"error": {"code": "\x1b[2J", "cause": "", "fix": ""}},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_a_malformed_snapshot_is_refused(study, reader, fields):
    rewrite_snapshot(study.folder, hash_of(study.page), **fields)
    with fails("WEB_STORE_DAMAGED", "not a well-formed snapshot"):
        reader.fetch(study.url)


def test_a_newer_format_is_refused_by_name(study, reader):
    rewrite_snapshot(study.folder, hash_of(study.page), format=99)
    rewrite_recording(recording_of(study.folder, hash_of(study.hits)), format=7)
    with fails("INVALID_INPUT", "format 99", "Upgrade"):
        reader.fetch(study.url)
    with fails("INVALID_INPUT", "format 7", "Upgrade"):
        reader.search("heat pump")
    (study.folder / "archive.json").write_bytes(b'{"format": 4}')
    with fails("INVALID_INPUT", "format 4", "Upgrade"):
        reader.archive("evidence")


def test_settings_in_an_archive_are_ignored_and_never_packed(study, reader, cli):
    (study.folder / "config.toml").write_bytes(b'search.provider = "bing"')
    reader.archive("evidence")
    assert reader.search("something new")["provider"][0] != "bing"
    cli("pack", "evidence")
    with zipfile.ZipFile("evidence.zip") as packed:
        assert "config.toml" not in packed.namelist()
