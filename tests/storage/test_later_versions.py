"""A record from a later webmagic is not damage, and leaves the rest of an archive usable."""

import json
import re
from pathlib import Path

import pytest

from tests.support.archives import (
    hash_of,
    object_in,
    recording_of,
    rewrite_recording,
    rewrite_snapshot,
)
from tests.support.checks import fails
from webmagic import WebWarning
from webmagic.request.operations import OPERATIONS

LATER = {
    "format": {"format": 99, "request": "a new shape"},
    "kind": {"request": {"kind": "hologram", "beam": 7}},
    "option": {"request": {"kind": "search", "query": "heat pump", "mood": "calm"}},
}


@pytest.mark.parametrize("fields", LATER.values(), ids=LATER)
def test_a_later_recording_spoils_nothing_else(study, new_web, cli, fields):
    rewrite_recording(recording_of(study.folder, hash_of(study.hits)), **fields)
    reader = new_web(home="reader")
    reader.archive("evidence", offline=True)
    assert hash_of(reader.fetch(study.url)) == hash_of(study.page)

    report = reader.verify()
    assert set(report["status"]) == {"ok", "unchecked"}
    assert "Needs a newer webmagic" in report._repr_html_()
    assert "No fault" not in cli("verify", "evidence").out
    with pytest.warns(WebWarning, match="Left out 1 recording .* newer webmagic"):
        assert len(reader.pack("evidence")) == 2


@pytest.mark.parametrize("fields", [{"format": 99, "text": 7}, {"kind": "hologram"}])
def test_a_later_snapshot_refuses_only_its_own_request(study, new_web, fields):
    rewrite_snapshot(study.folder, hash_of(study.page), **fields)
    reader = new_web(home="reader")
    reader.archive("evidence", offline=True)
    with fails("INVALID_INPUT", "needs a newer webmagic"):
        reader.fetch(study.url)
    assert hash_of(reader.search("heat pump")) == hash_of(study.hits)
    assert "altered" not in set(reader.verify()["status"])


def test_forget_spares_a_body_that_a_later_recording_shares(study, web):
    original = recording_of(study.folder, hash_of(study.page))
    copy = original.with_name(f"copy.{'0' * 12}.v1-x.json")
    copy.write_text(json.dumps(json.loads(original.read_bytes()) | {"format": 99}), "utf-8")
    web.archive("evidence")
    with pytest.warns(WebWarning, match="newer webmagic"):
        web.forget(study.url, yes=True)
    assert not original.exists()
    assert object_in(study.folder, study.page["body_hash"][0]).exists()


@pytest.mark.parametrize("kind", OPERATIONS)
def test_every_stored_field_is_in_the_manual(kind):
    """So that renaming an attribute cannot change the format unnoticed."""
    manual = (Path(__file__).parents[2] / "docs" / "reference/archive-format.md").read_text("utf-8")
    fields = set(OPERATIONS[kind].snapshot_type.__struct_encode_fields__)
    assert fields - set(re.findall(r"`(\w+)`", manual)) == set()
