"""The copies that sync tools leave in a shared folder."""

import shutil
from pathlib import Path

import pytest

from tests.support.archives import hash_of, recording_of
from tests.support.checks import files_in
from tests.support.saved_notebooks import faults, run_and_save

ADDED = {
    "Syncthing": ".sync-conflict-20270102-101500-ABCDEFG",
    "Dropbox": " (lab.local's conflicted copy 2027-01-02)",
    "iCloud": " 2",
    "OneDrive": "-DESKTOP-4F2K9QX",
    "Nextcloud": " (conflicted copy 2027-01-02 101500)",
    "ownCloud": "_conflict-20270102-101500",
}


def copies_of(path):
    label, dot, rest = path.name.partition(".")
    for words in ADDED.values():
        yield path.with_name(f"{path.stem}{words}{path.suffix}")
        yield path.with_name(f"{label}{words}{dot}{rest}")


def assert_whole(study, web):
    web.archive("evidence", offline=True)
    assert hash_of(web.fetch(study.url)) == hash_of(study.page)
    assert hash_of(web.search("heat pump")) == hash_of(study.hits)
    assert set(web.verify()["status"]) == {"ok", "withheld"}
    assert "versions" not in repr(web.archive())


@pytest.mark.parametrize("length", [None, 40], ids=["whole", "cut short"])
def test_copies_beside_their_originals_change_nothing(study, web, length):
    packed = web.pack("evidence").attrs["hash"]
    for path in files_in(study.folder):
        for copy in copies_of(path):
            copy.write_bytes(path.read_bytes()[:length])
    assert_whole(study, web)
    assert web.pack("evidence").attrs["hash"] == packed


def test_a_copy_stands_in_for_an_absent_original(study, web):
    packed = web.pack("evidence").attrs["hash"]
    path = original = recording_of(study.folder, hash_of(study.page))
    for copy in copies_of(original):
        path = path.rename(copy)
        assert_whole(study, web)
        assert web.pack("evidence").attrs["hash"] == packed


def test_a_notebook_that_a_copy_served_verifies(study, web, kernel):
    original = recording_of(study.folder, hash_of(study.page))
    copy = original.rename(original.with_stem(original.stem + ADDED["Dropbox"]))
    run_and_save(kernel, "paper.ipynb", "%web_archive evidence", f"%web_fetch {study.url}")
    assert not faults(web.verify("paper.ipynb"))
    copy.rename(original)
    assert not faults(web.verify("paper.ipynb"))
    assert len(web.pack("evidence", only_for="paper.ipynb")) == 1


def test_forget_takes_the_copies_of_a_recording_too(study, web):
    original = recording_of(study.folder, hash_of(study.page))
    for copy in copies_of(original):
        shutil.copy(original, copy)
    web.archive("evidence")
    web.forget(study.url, yes=True)
    assert len(list(Path("evidence/requests").iterdir())) == 2
