"""What a notebook lists as it runs, and what `verify` and `pack --for` make of that."""

import json
import re
import shutil
from pathlib import Path

import nbformat
import pytest

from tests.support.archives import (
    CSV,
    flip,
    hash_of,
    object_in,
    recording_of,
    save_notebook,
    serve_search,
)
from tests.support.checks import article, fails
from tests.support.kernel import Kernel
from tests.support.saved_notebooks import faults, listed, prose, ran, run_and_save
from tests.support.standin import Answer

OPENS = "import webmagic\n%web_archive evidence"
ABSENT = "sha256:" + "5" * 64
TABLE = "<table><tr><th>Year<th>Cost<tr><td>2025<td>9400<tr><td>2026<td>8800</table>"


def data(server, path, *contents):
    answers = (Answer(one, headers={"Content-Type": "text/csv"}) for one in contents or [CSV])
    return server.on(path, *answers)


def editions(server):
    return server.on("/news", *(article(text=f"Edition {number}.") for number in range(1, 6)))


def shipped(web, *papers):
    return sorted(web.pack("evidence", only_for=papers)["request"])


def zip_reader(new_web):
    reader = new_web(home="reader")
    reader.archive("evidence.zip", offline=True)
    return reader


def test_open_and_tables_show_and_carry_the_hash_to_cite(kernel, server, web):
    url, page = data(server, "/costs.csv"), server.on("/page", article(text=TABLE))
    kernel.run(OPENS)
    opened = kernel.run(f"file = webmagic.open('{url}')")
    read = kernel.run(f"(table,) = webmagic.tables('{page}')")
    web.archive("evidence")
    for cell, carried, address in ((opened, "file.hash", url), (read, "table.attrs['hash']", page)):
        digest = kernel.value(carried)
        assert web.load(digest)["url"][0] == address
        assert "live · archived in evidence" in cell.status
        assert cell.status.endswith(digest) and digest in cell.displays[-1]["text/html"]
    body = web.load(digest)["body_hash"][0]
    assert [web.open(digest).hash, web.open(body).hash] == [digest, body]


def test_a_loop_shows_one_line_and_lists_each_recording_once(kernel, server):
    data(server, "/files")
    kernel.run(OPENS)
    loop = f"for n in range(120): webmagic.open('{server.url}/files/%d' % (n % 40)).close()"
    cell = ran(kernel, loop)
    (output,) = cell.outputs
    assert output.data["text/plain"] == "40 files asked for · live · archived in evidence"
    assert len(listed(cell)) == 40 and len(json.dumps(cell)) < 40 * 250
    assert not ran(kernel, "total = 1 + 1").outputs


def test_what_is_hidden_cleared_captured_or_on_a_thread_is_listed(kernel, server):
    call = f"webmagic.fetch('{server.on('/page', article())}')"
    kernel.run(f"{OPENS}\nimport threading\nfrom IPython.display import clear_output")
    digest = kernel.value(f"{call}['hash'][0]")
    for code in (
        f"{call};",
        f"%%capture\n{call}",
        f"{call}; clear_output()",
        f"{call}; 1 / 0",
        f"thread = threading.Thread(target=lambda: {call}); thread.start(); thread.join()",
    ):
        assert listed(ran(kernel, code)) == {digest: "pin"}, code
    assert listed(ran(kernel, f"page = webmagic.load('{digest}')")) == {digest: "hash"}
    assert listed(ran(kernel, "webmagic.changes(page)")) == {digest: "hash"}


def test_a_notebook_that_never_loads_the_extension_is_listed_too(web, server):
    url = data(server, "/costs.csv")
    with Kernel(load=False) as kernel:
        cells = ("import webmagic; webmagic.archive('evidence')", f"webmagic.open('{url}').read()")
        run_and_save(kernel, "paper.ipynb", *cells)
    assert list(web.verify("paper.ipynb")["status"]) == ["ok", "ok"]


def test_a_damaged_file_that_open_read_is_one_fault_that_names_the_cell(kernel, server, web, cli):
    data(server, "/files")
    cells = (OPENS, f"base = '{server.url}/files/'", "size = len(webmagic.open(base + 'a').read())")
    run_and_save(kernel, "paper.ipynb", *cells)
    assert cli("verify", "paper.ipynb").code == 0
    body = object_in(Path("evidence"), web.verify("paper.ipynb")["hash"][1])
    flip(body)
    for _ in ("as it was saved", "saved again, with the cell's error"):
        report = web.verify("paper.ipynb")
        ((status, where),) = faults(report)
        assert status == "altered" and body.name in where and "paper.ipynb cell 3" in where
        assert "1 fault" in report._repr_html_()
        run_and_save(kernel, "paper.ipynb", *cells)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"{")])
def test_a_lost_or_cut_pin_is_one_fault_and_no_refresh_takes_its_place(kernel, server, web, damage):
    url = data(server, "/rise.csv", b"2.06", b"2.17")
    read = f"print(webmagic.open('{url}').read())"
    run_and_save(kernel, "paper.ipynb", OPENS, read, f"/web-refresh\n{read}")
    assert not faults(web.verify("paper.ipynb", "evidence"))
    (pin,) = Path("evidence/requests").glob("*.v1-*")
    damage(pin)
    assert pin.name in faults(web.verify("paper.ipynb"))[0][1]
    assert faults(web.verify("evidence"))
    with fails("WEB_STORE_DAMAGED"):
        web.pack("evidence")
    for offline in (True, False):
        with web.archive("evidence", offline=offline), fails("WEB_STORE_DAMAGED"):
            web.open(url)


@pytest.mark.parametrize(
    ("call", "since"),
    [
        ("fetch(url)", {"repin": True}),
        ("fetch(url, refresh=True)", {"refresh": True}),
        ("open(url)", {"repin": True}),
    ],
)
def test_a_displaced_recording_has_moved_and_the_zip_still_replays_it(
    kernel, server, web, new_web, cli, call, since
):
    url = editions(server)
    web.archive("evidence")
    web.fetch(url)
    run_and_save(kernel, "paper.ipynb", OPENS, f"url = '{url}'; got = webmagic.{call}")
    (used,) = listed(nbformat.read("paper.ipynb", 4).cells[1])
    newer = hash_of(web.fetch(url, **since))
    report = web.verify("paper.ipynb")
    ((status, where),) = faults(report)
    assert (report["hash"][0], status) == (used, "moved")
    assert newer[:19] in where and "paper.ipynb cell 2" in where
    assert cli("verify", "paper.ipynb").code == 1
    shipped(web, "paper.ipynb")
    assert not faults(new_web(home="other").verify("paper.ipynb", "evidence.zip"))
    again = eval(f"reader.{call}", {"reader": zip_reader(new_web), "url": url})
    assert (hash_of(again) if "fetch" in call else again.hash) == used


def test_a_notebook_that_moves_its_own_pin_has_a_fault(kernel, server, web):
    url = editions(server)
    run_and_save(kernel, "paper.ipynb", OPENS, f"%web_fetch {url}", f"%web_fetch --repin {url}")
    assert [status for status, _ in faults(web.verify("paper.ipynb"))] == ["moved"]


def test_an_answer_that_no_archive_took_is_a_fault_only_beside_an_archive(kernel, server, web):
    fetch = f"%web_fetch {server.on('/page', article())}"
    report = web.verify(run_and_save(kernel, "loose.ipynb", fetch))
    assert not faults(report) and "your own store" in report._repr_html_()
    run_and_save(kernel, "paper.ipynb", fetch, OPENS)
    assert "only in your own store" in faults(web.verify("paper.ipynb"))[0][1]


def test_each_use_is_checked_in_its_own_archive_wherever_the_folder_goes(kernel, server, new_web):
    url = editions(server)
    Path("project").mkdir()
    opening = "import webmagic\nwebmagic.archive('ar' + 'chive-{}');"
    cells = [(opening.format(name), f"%web_fetch --repin {url}") for name in "ab"]
    run_and_save(kernel, "paper.ipynb", *cells[0], *cells[1])
    saved = Path("paper.ipynb").read_text(encoding="utf-8")
    assert set(re.findall('"archive": "(.*)"', saved)) == {"archive-a", "archive-b"}
    assert Path.cwd().name not in saved
    for name in ("paper.ipynb", "archive-a", "archive-b"):
        shutil.move(name, "project")
    reader = new_web(home="reader")
    assert not faults(reader.verify("project/paper.ipynb"))
    assert not faults(reader.verify("project/paper.ipynb", "project/archive-b"))
    assert len(reader.pack("project/archive-b", only_for="project/paper.ipynb")) == 1
    shutil.move("project/archive-a", "renamed")
    ((_, where),) = faults(new_web().verify("project/paper.ipynb"))
    assert "archive-a, which is not there" in where
    assert not faults(reader.verify("project/paper.ipynb", "renamed"))


def test_a_printed_pages_own_hashes_are_no_fault_and_a_typed_one_is(kernel, server, web):
    url = server.on("/page", article(text=f"Check the download against {ABSENT} first."))
    cells = (OPENS, f"page = %web_fetch {url}", "print(page['text'][0], page['hash'][0])")
    run_and_save(kernel, "paper.ipynb", *cells)
    assert ABSENT in Path("paper.ipynb").read_text(encoding="utf-8")
    assert not faults(web.verify("paper.ipynb"))
    notebook = nbformat.read("paper.ipynb", 4)
    for cell in notebook.cells:
        cell.outputs = [one for one in cell.outputs if one.output_type == "stream"]
    nbformat.write(notebook, "unlisted.ipynb")
    assert not faults(web.verify("unlisted.ipynb"))
    run_and_save(kernel, "paper.ipynb", *cells, prose(f"See {ABSENT}."))
    assert "cell 4" in faults(web.verify("paper.ipynb"))[0][1]


def test_a_notebook_with_no_list_is_checked_and_packed_by_its_hashes(study, web):
    save_notebook("old.ipynb", "%web_archive evidence", ("page", study.page))
    assert web.verify("old.ipynb").ok
    packed = web.pack("evidence", only_for="old.ipynb")
    assert list(packed["hash"]) == [hash_of(study.page)]
    assert "replays is untested" in packed._repr_html_()
    recording_of(study.folder, hash_of(study.page)).unlink()
    assert "its recording" in faults(web.verify("old.ipynb"))[0][1]


def test_for_takes_what_was_used_or_cited_and_no_exploration(kernel, server, web, new_web):
    serve_search(server)
    data(server, "/files")
    web.archive("evidence")
    web.search("heat pump", limit=2)
    web.search("private musing")
    cited = web.fetch(data(server, "/cited", b"a,b"))
    run_and_save(
        kernel,
        "paper.ipynb",
        OPENS,
        "hits = %web_search heat pump",
        f"base = '{server.url}/files/'\nfor name in 'ab': webmagic.open(base + name)",
        "print('private musing')",
        *("%web_archive", "%web_verify", "webmagic.log()"),
    )
    Path("paper.bib").write_text(cited["body_hash"][0], encoding="utf-8")
    requests = [re.sub(".*/", "", one) for one in shipped(web, "paper.ipynb", "paper.bib")]
    assert sorted(requests) == ["a", "b", "cited", "heat pump"]
    assert zip_reader(new_web).open(f"{server.url}/files/b").read() == CSV
    web.pack("evidence", only_for="paper.ipynb", hashes_only=True)
    assert not faults(web.verify("paper.ipynb", "evidence.zip"))
    recording_of(Path("evidence"), hash_of(web.search("heat pump"))).unlink()
    with fails("WEB_NOT_RECORDED", "cell 2 used"):
        shipped(web, "paper.ipynb")


def test_for_keeps_the_pin_of_a_refresh_and_a_failure_that_was_shown(kernel, server, web, new_web):
    url, flaky = editions(server), server.on("/flaky", Answer("Busy", 500), article())
    web.archive("evidence")
    pinned = web.fetch(url)
    run_and_save(kernel, "paper.ipynb", OPENS, f"/web-refresh {url}", f"%web_fetch {flaky}")
    web.fetch(flaky)
    assert len(shipped(web, "paper.ipynb")) == 3
    reader = zip_reader(new_web)
    assert hash_of(reader.fetch(url)) == hash_of(pinned)
    assert reader.fetch(flaky)["http_status"][0] == 500


def test_captured_requests_are_listed_packed_and_missed(kernel, server, web):
    url = data(server, "/costs.csv")
    opens = f"{OPENS} --capture --allow {server.url.partition('//')[2]}"
    read = f"import pandas as pd; costs = pd.read_csv('{url}')"
    run_and_save(kernel, "paper.ipynb", opens, read)
    assert not faults(web.verify("paper.ipynb")) and len(shipped(web, "paper.ipynb")) == 1

    put = f"import requests; requests.put('{url}', b'1');"
    run_and_save(kernel, "paper.ipynb", opens, read, put)
    assert "cell 3 made a request that capture did not" in faults(web.verify("paper.ipynb"))[0][1]


def test_an_editor_with_only_the_zip_runs_the_notebook_as_it_is(kernel, server, web):
    url = data(server, "/rise.csv", b"rise\n2.06", b"rise\n2.17")
    opens = f"{OPENS} --capture --allow {server.url.partition('//')[2]}"
    read = f"import pandas as pd; print(pd.read_csv('{url}')['rise'][0])"
    run_and_save(kernel, "paper.ipynb", opens, read)
    web.pack("evidence", only_for="paper.ipynb")
    shutil.rmtree("evidence")
    server.requests.clear()
    run_and_save(kernel, "paper.ipynb", opens, read, "%web_verify paper.ipynb")
    opening, reading, checking = map(json.dumps, nbformat.read("paper.ipynb", 4).cells)
    assert "evidence.zip was opened" in opening and "2.06" in reading and "No fault" in checking
    assert not server.requests and not Path("evidence").exists()
