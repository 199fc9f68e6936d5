"""Format 1 is permanent. These fixtures, which 0.1.0 wrote, are never made again.

The suite runs under pandas 2.2 and 3, so the stored values also hold the two to each other.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import webmagic
from tests.support import replies
from tests.support.archives import CSV, flip, object_in, recording_of, rewrite_recording
from tests.support.checks import assert_holds, files_in
from tests.support.home import write_config
from tests.support.needs import program

FIXTURES = Path(__file__).parent / "format-1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_bytes())
MANUAL = Path(__file__).parents[2] / "docs" / "reference/archive-format.md"


@pytest.mark.parametrize("name", ["archive", "archive.zip"])
def test_the_archive_replays_every_stored_value(web, name):
    web.archive(FIXTURES / name, offline=True)
    for call in EXPECTED["calls"]:
        assert_holds(getattr(web, call["kind"])(call["subject"], **call["options"]), call["rows"])
    assert web.open(EXPECTED["data_url"]).read() == CSV
    assert web.verify()["status"].value_counts().to_dict() == EXPECTED["statuses"]


def test_the_archive_without_content_verifies(web):
    report = web.verify(FIXTURES / "hashes-only.zip")
    assert set(report["status"]) == {"ok", "withheld"}
    assert set(report["hash"]) == set(web.verify(FIXTURES / "archive")["hash"])


def test_the_home_opens_whole(tmp_path, server):
    home = shutil.copytree(FIXTURES / "home", tmp_path / "old-home")
    (home / "keys" / "master.key").chmod(0o600)  # git keeps no such mode
    web = webmagic.Web(home)
    web.archive(None, offline=True)
    assert web.usage().drop(columns="sent").to_dict("index") == EXPECTED["usage"]
    assert_holds(web.log(), EXPECTED["log"])
    for call in EXPECTED["calls"]:
        if len(hashes := {row["hash"] for row in call["rows"]}) == 1:
            assert_holds(web.load(*hashes), call["rows"])
    for ref in files_in(home / "store" / "refs"):
        assert not web.load(ref.read_text(encoding="ascii")).empty

    # The saved key and the saved limit still reach the provider.
    write_config(home, server.url)
    server.on("/tavily", replies.tavily_results(replies.rows(10)))
    web.archive(None)
    assert len(web.search("something new")) == 3
    assert EXPECTED["dummy_key"] in server.requests[0].headers["authorization"]


@pytest.fixture
def by_hand(tmp_path):
    """Run the manual's commands on a copy of the archive."""
    program("jq"), program("sha256sum")
    folder = shutil.copytree(FIXTURES / "archive", tmp_path / "evidence")
    commands = re.findall(r"```sh\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    page = next(row for call in EXPECTED["calls"] for row in call["rows"] if row.get("text"))

    def run(number):
        return subprocess.run(
            [program("sh"), "-c", commands[number]],
            cwd=folder,
            env=os.environ | {"cited": page["hash"]},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return run, folder, page


def test_the_manuals_commands_pass_a_sound_archive(by_hand):
    run, _, page = by_hand
    for done in map(run, range(3)):
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert run(3).stdout == page["text"] + "\n"


def test_the_manuals_commands_catch_each_kind_of_fault(by_hand):
    run, folder, page = by_hand
    flip(body := object_in(folder, page["body_hash"]))
    assert run(0).returncode
    body.unlink()
    assert (run(0).returncode, run(1).returncode) == (0, 1)
    recording = recording_of(folder, page["hash"])
    recording.write_bytes(recording.read_bytes().replace(b'"first"', b'"repin"'))
    assert "altered" in run(2).stdout
    rewrite_recording(recording, hash=EXPECTED["calls"][0]["rows"][0]["hash"])
    assert "another request" in run(2).stdout
