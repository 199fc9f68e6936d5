"""What `verify`, `pack` and `forget` make of the run that an archive keeps of a notebook."""

import shutil
import zipfile
from pathlib import Path

import nbformat
import pytest

import webmagic
from tests.support.archives import contents, flip, hash_of, object_in, recording_of
from tests.support.checks import article, fails, write
from tests.support.saved_notebooks import faults, prose
from webmagic.archives.runs.recorded_run import (
    RecordedCell,
    RecordedRun,
    UsedRecording,
    code_digest,
    outputs_digest,
)
from webmagic.text import hashes

REPORTS = "reports that paper.ipynb replayed on 2027-01-02"
UNTESTED = "Whether paper.ipynb replays is untested"


def save(*sources, printed="9400"):
    output = nbformat.v4.new_output("stream", name="stdout", text=printed)
    cells = [nbformat.v4.new_code_cell(one, outputs=[output]) for one in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=[prose("Costs"), *cells]), "paper.ipynb")


def said(table):
    return table._repr_mimebundle_()[0]["text/plain"]


@pytest.fixture
def page(web, server):
    """A notebook with no line of ours and no list. Its run is written here, which is quick."""
    url = server.on("/costs", *(article(text=f"Edition {number}.") for number in (1, 2)))
    with web.archive("evidence"):
        web.fetch(server.on("/private", article(text="A private musing.")))
        page, archive = web.fetch(url), web.session.archive
    save("print(cost)")
    write("helper.py", "cost = 9400")
    name = recording_of(Path("evidence"), hash_of(page)).name
    RecordedRun(
        notebook="paper.ipynb",
        replayed_at="2027-01-02T10:00:00Z",
        network_cut=True,
        cells=[RecordedCell(code_digest({"source": "print(cost)"}), outputs_digest(["9400"]))],
        files={"helper.py": hashes.hash_of(b"cost = 9400")},
        recordings=[UsedRecording("pin", False, hash_of(page), name)],
    ).keep_in(archive)
    return page


def test_a_recorded_notebook_verifies_and_packs_with_no_line_of_ours(page, web, new_web):
    report = web.verify("paper.ipynb")
    assert report.ok and list(report["hash"]) == [hash_of(page), page["body_hash"][0]]
    assert f"evidence {REPORTS}" in said(report) and "reports that" in report._repr_html_()
    packed = web.pack("evidence", only_for="paper.ipynb")
    assert list(packed["hash"]) == [hash_of(page)]
    assert f"evidence.zip {REPORTS}" in said(packed) and "the zip: helper.py" in said(packed)
    shutil.rmtree("evidence")
    with pytest.warns(webmagic.WebWarning, match="evidence.zip was opened"):
        assert REPORTS in said(new_web(home="reader").verify("paper.ipynb"))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda: save("print(cost + 1)"), "the code of cell 2 has changed"),
        (lambda: save("print(cost)", "print(2)"), "cells have been added"),
        (lambda: save("print(cost)", printed="9500"), "the saved outputs of cell 2"),
        (lambda: write("helper.py", "cost = 1"), "helper.py has changed"),
        (lambda: Path("helper.py").unlink(), "helper.py has changed or is missing"),
    ],
)
def test_after_a_change_the_replay_is_untested_which_is_no_fault(page, web, change, reason):
    change()
    report = web.verify("paper.ipynb")
    assert report.ok
    for shown in map(said, (report, web.pack("evidence", only_for="paper.ipynb"))):
        assert UNTESTED in shown and reason in shown and "webmagic replay paper.ipynb" in shown
        assert "reports" not in shown


def test_a_moved_pin_ends_the_claim_of_the_folder_and_not_of_the_zip(page, web):
    with web.archive("evidence"):
        web.fetch(page["url"][0], repin=True)
    report = web.verify("paper.ipynb")
    assert [status for status, _ in faults(report)] == ["moved"] and UNTESTED in said(report)
    assert web.verify("evidence").ok
    assert REPORTS in said(web.pack("evidence", only_for="paper.ipynb"))
    web.pack("evidence")
    assert UNTESTED in said(web.verify("paper.ipynb", "evidence.zip"))


def test_a_damaged_body_or_a_lost_recording_ends_the_claim(page, web):
    body = object_in(Path("evidence"), page["body_hash"][0])
    flip(body)
    report = web.verify("paper.ipynb")
    assert [status for status, _ in faults(report)] == ["altered"] and UNTESTED in said(report)
    for file in (body, object_in(Path("evidence"), hash_of(page))):
        file.unlink()
    recording_of(Path("evidence"), hash_of(page)).unlink()
    assert not web.verify("evidence").ok and UNTESTED in said(web.verify("paper.ipynb"))
    with fails("WEB_NOT_RECORDED", "the recorded run of paper.ipynb used"):
        web.pack("evidence", only_for="paper.ipynb")


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [(b"2027", b"2028", "altered"), (b'"format": 1', b'"format": 9', "unchecked")],
)
def test_an_edited_or_newer_run_is_reported_and_claims_nothing(page, web, old, new, status):
    (file,) = Path("evidence/runs").iterdir()
    file.write_bytes(file.read_bytes().replace(old, new))
    for path in ("evidence", "paper.ipynb"):
        report = web.verify(path)
        (found,) = [found for found, where in faults(report) if file.name in where]
        assert found == status and not report.ok
    assert UNTESTED in said(report)


def test_a_plain_zip_has_the_runs_and_one_of_hashes_alone_has_none(page, web):
    web.pack("evidence")
    assert REPORTS in said(web.verify("paper.ipynb", "evidence.zip"))
    packed = web.pack("evidence", only_for="paper.ipynb", hashes_only=True)
    assert "reports" not in said(packed) and "withheld, so nothing" in said(packed)
    with zipfile.ZipFile("evidence.zip") as written:
        assert not [name for name in written.namelist() if name.startswith("runs/")]
    report = web.verify("paper.ipynb", "evidence.zip")
    assert UNTESTED in said(report)


def test_forget_takes_the_runs_that_used_the_request_and_no_others(page, web, server):
    (file,) = Path("evidence/runs").iterdir()
    shutil.copy(file, file.with_stem(f"{file.stem} (conflicted copy)"))
    web.archive("evidence")
    web.forget(f"{server.url}/private", yes=True)
    assert REPORTS in said(web.verify("paper.ipynb"))
    web.forget(page["url"][0], yes=True)
    assert "costs" not in str(contents(Path("evidence"))) and not list(file.parent.iterdir())
    assert UNTESTED in said(web.verify("paper.ipynb"))


def test_what_record_keeps_is_verified_packed_and_replayed_from_the_zip(web, server, cli):
    url = server.on("/rain", b"rain,12")
    write("helper.py", "NAME = 'Oslo'")
    save(
        f"import helper, urllib.request as net; print(helper.NAME, net.urlopen('{url}').read())",
        "%load_ext webmagic\n%web_verify paper.ipynb evidence",
        "%web_verify evidence",
    )
    allow = server.url.partition("//")[2]
    recorded = web.record("paper.ipynb", allow=allow, files="helper.py", save=True)
    assert recorded.ok, said(recorded)
    done = cli("verify", "paper.ipynb")
    assert done.code == 0 and "evidence reports that paper.ipynb replayed on" in done.out
    packed = said(web.pack("evidence", only_for="paper.ipynb"))
    assert "evidence.zip reports" in packed and "the zip: helper.py" in packed
    shutil.rmtree("evidence")
    server.requests.clear()
    assert web.replay("paper.ipynb").ok and not server.requests
