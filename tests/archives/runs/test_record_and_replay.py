import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import webmagic
from tests.archives.runs.notebooks import detail, edit, read, said, statuses, track, write
from tests.support import needs
from tests.support.kernel import Kernel
from tests.support.saved_notebooks import listed, prose, run_and_save
from webmagic.request.identity import placeholder_for

KEY = "sk-9fQ2xLm7Zp4Rt8Vw1Yb6"
GET = "from urllib.request import Request, urlopen\n"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_notebook_with_no_line_of_ours_replays_elsewhere(server, cli, tmp_path, monkeypatch):
    url, project = server.on("/data", b"rain,12"), tmp_path / "project"
    raises = nbformat.v4.new_code_cell(
        "1 / 0",
        metadata={"tags": ["raises-exception"]},
        outputs=[
            nbformat.v4.new_output("error", ename="ZeroDivisionError", evalue="division by zero")
        ],
    )
    path = write(
        project / "notebooks" / "paper.ipynb",
        prose("# Rain"),
        "print([name for name in dir() if 'webmagic' in name or 'kernel' in name], len(In))",
        f"{GET}import os\nkey = os.environ['X_API_KEY']\nprint('key', key)\n"
        "if not os.path.exists('data.csv'):\n"
        f"    data = urlopen(Request('{url}', headers={{'X-Api-Key': key}})).read()\n"
        "    open('data.csv', 'wb').write(data)\nprint(open('data.csv').read())",
        "import helper\nprint(helper.NAME, open('../inputs/sites.txt').read())\n"
        "print(os.getcwd(), os.listdir(os.path.expanduser('~')).count('mine'))\n"
        "print(os.path.exists(os.environ['HF_HOME'] + '/mine'), object())",
        "import random\nprint('draw', random.random())",
        "import time\nprint(f'total 42 in {time.perf_counter()} s')",
        "display({'image/png': 'AAAA', 'text/plain': 'Figure'}, raw=True)",
        raises,
        "import webmagic\nassert webmagic.replay('paper.ipynb').ok\n"
        "assert webmagic.verify('paper.ipynb').ok\nwebmagic.record('paper.ipynb')",
    )
    (project / "inputs").mkdir()
    (project / "inputs" / "sites.txt").write_bytes(b"Oslo")
    (project / "private.txt").write_bytes(b"unread")
    (path.parent / "helper.py").write_bytes(b"NAME = 'helper'")
    (path.parent / "data.csv").write_bytes(b"an earlier download")
    track(project, "inputs", "private.txt")
    (tmp_path / "user" / "mine").mkdir(parents=True)
    for name in ("HOME", "HF_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    monkeypatch.setenv("X_API_KEY", KEY)
    monkeypatch.setenv("UNUSED_TOKEN", KEY[::-1])
    before = json.loads(path.read_bytes())

    done = cli(
        "record", path, "--allow", "127.0.0.1", "--with", path.parent / "helper.py", "--save"
    )

    assert done.code == 0, done.out + done.err
    assert "discarded: data.csv" in " ".join(done.out.split())
    assert [one.headers["x-api-key"] for one in server.received()] == [KEY]
    cells = read(path).cells
    assert [cell.execution_count for cell in cells[1:]] == list(range(1, 9))
    assert cells[1].outputs[0].text == "[] 2\n"
    assert cells[2].outputs[0].text == "key REDACTED\nrain,12\n"
    assert cells[3].outputs[0].text.startswith("helper Oslo\n<folder> 0\nFalse")
    assert list(listed(cells[2]).values()) == ["pin"]
    assert cells[2].outputs[-1].metadata.webmagic.used[0].archive == "evidence"
    after = json.loads(path.read_bytes())
    for cell in [*before["cells"][1:], *after["cells"][1:]]:
        del cell["outputs"], cell["execution_count"]
    assert after == before
    [text] = contents(path.parent / "evidence" / "runs").values()
    run = json.loads(text)
    assert list(run["files"]) == ["../inputs/sites.txt", "helper.py"]
    assert any(one.startswith("python==") for one in run["packages"])
    assert run["secret_variables"]["X_API_KEY"] == placeholder_for(KEY)
    assert run["secret_variables"]["UNUSED_TOKEN"] != placeholder_for(KEY[::-1])
    assert KEY not in text.decode() and str(tmp_path) not in text.decode()
    assert webmagic.verify(path).ok

    # The reader has the zip, no git and no key. The author's Jupyter had printed the key itself.
    webmagic.pack(path.parent / "evidence")
    copy = tmp_path / "reader"
    shutil.copytree(project, copy, ignore=shutil.ignore_patterns(".git", "evidence", "data.csv"))
    path = copy / "notebooks" / "paper.ipynb"
    edit(path, 3, lambda cell: cell.outputs[0].update(text=f"key {KEY}\nrain,12\n"))
    monkeypatch.delenv("X_API_KEY")
    untouched = contents(copy)

    table = webmagic.replay(path)

    assert list(statuses(table).values()) == [
        *("same", "same", "same", "varies", "varies", "not compared", "same", "not compared")
    ]
    assert table.ok and "4 went unchecked" in said(table)
    assert contents(copy) == untouched and len(server.received()) == 1

    edit(path, 3, lambda cell: cell.outputs[0].update(text=f"key: {KEY}\nrain,13\n"))
    edit(path, 5, lambda cell: cell.update(source=cell.source + "  # edited"))
    edit(path, 6, lambda cell: cell.outputs[0].update(text="total 43 in 0.5 s\n"))
    edit(path, 8, lambda cell: cell.update(metadata={}))
    (copy / "inputs" / "sites.txt").write_bytes(b"Bergen")
    (later := tmp_path / "later" / "ipykernel-99.dist-info").mkdir(parents=True)
    (later / "METADATA").write_bytes(b"Name: ipykernel\nVersion: 99\n")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(later.parent), os.environ["PYTHONPATH"]]))

    table = webmagic.replay(path)

    assert list(statuses(table).values()) == [
        *("same", "differs", "differs", "differs", "differs", "not compared", "error"),
        "not compared",
    ]
    assert "- rain,13" in detail(table, 3) and "+ rain,12" in detail(table, 3)
    assert "code has changed" in detail(table, 5) and "→ 99." in detail(table, 5)
    assert "../inputs/sites.txt, which the recorded run used, has changed" in said(table)
    assert not table.ok and KEY not in said(table)


def test_an_archive_recorded_cell_by_cell(server, web, tmp_path, monkeypatch):
    monkeypatch.setenv("X_API_KEY", KEY)
    url = server.on("/data", b"rain,12")
    with Kernel() as kernel:
        path = run_and_save(
            kernel,
            tmp_path / "paper.ipynb",
            f"%load_ext webmagic\n{GET}import os, random\nname = 'da' + 'ta'",
            "import webmagic\nwebmagic.archive(name, capture=True, allow='127.0.0.1')",
            f"urlopen(Request('{url}', headers={{'X-Api-Key': os.environ['X_API_KEY']}})).read()",
            f"webmagic.fetch('{server.on('/page', 'Some words')}')",
            "for _ in range(random.randint(1, 300)):\n    print('try', random.random())\nprint(7)",
            "%%time\nprint(sum(range(10**6)))",
        )
    monkeypatch.delenv("X_API_KEY")
    sent = len(server.received())

    table = webmagic.replay(path)

    expected = ["same", "not compared", "same", "same", "varies", "varies"]
    assert list(statuses(table).values()) == expected, said(table)
    assert len(server.received()) == sent and not (tmp_path / "evidence").exists()


@pytest.mark.parametrize("opening", ["%web_archive evidence", "", "moved"])
def test_a_download_that_was_never_recorded_fails_though_swallowed(opening, web, tmp_path):
    download = (
        f"%%capture\n{GET}try:\n    urlopen('http://data.example.org/a.csv')\n"
        "except Exception:\n    pass"
    )
    cells = [opening or "1", download]
    if opening == "moved":
        cells = ["1", download, "%web_archive evidence --capture"]
    web.archive(tmp_path / "evidence")

    table = webmagic.replay(write(tmp_path / "paper.ipynb", "%load_ext webmagic", *cells, "2"))

    assert statuses(table)[3] == "error" and statuses(table)[4] == "not compared"
    assert "WEB_NOT_RECORDED" in detail(table, 3) and "failed at cell 3" in said(table)
    assert "Use `record`" in detail(table, 3)


def test_a_fallback_that_only_the_replay_takes_differs(server, tmp_path):
    path = write(
        tmp_path / "project" / "paper.ipynb",
        "%load_ext webmagic\n%web_archive --offline mine --ignore stamp",
        "import os, time\ntry:\n    assert 'WEBMAGIC_OFFLINE' not in os.environ\n    mean = 5\n"
        "except Exception:\n    mean = 0\nprint('mean', mean, 'took', time.perf_counter())",
    )
    before = path.read_bytes()

    table = webmagic.record(path, save=True)

    assert statuses(table) == {1: "not compared", 2: "differs"} and not table.ok
    assert path.read_bytes() == before and not (path.parent / "evidence").exists()
    assert (path.parent / "mine").is_dir() and not (path.parent / "mine" / "runs").exists()


def test_settings_vault_and_netrc_apply_and_large_files_are_safe(server, tmp_path, monkeypatch):
    monkeypatch.delenv("WEBMAGIC_HOME")
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    web = webmagic.Web()
    web.configure({"providers.exa.base_url": server.url, "search.limit": 3})
    web.set_key("exa", KEY)
    server.on("", {"results": [{"url": "https://example.org/a", "title": "Rain"}]})
    (tmp_path / ".netrc").write_bytes(b"machine 127.0.0.1 login ann password hunter2hunter2")
    path = write(
        tmp_path / "project" / "paper.ipynb",
        "%load_ext webmagic\n%web_archive unused --capture --allow 127.0.0.1",
        "%web_search --provider exa rain",
        f"import requests\nrequests.get('{server.url}/private').status_code",
        "with open('large.bin', 'r+b') as file:\n    print(file.read(1))\n    file.write(b'x')",
    )
    for name in ("large.bin", "unread.bin"):
        (path.parent / name).write_bytes(bytes(17_000_000))
    track(path.parent, ".")

    table = web.record(path, "given")

    assert table.ok, said(table)
    search, private = server.received()
    assert search.headers["x-api-key"] == KEY and search.json["numResults"] == 3
    assert private.headers["authorization"].startswith("Basic ")
    assert (path.parent / "large.bin").read_bytes()[:1] == b"\0"
    [run] = contents(tmp_path / "given" / "runs").values()
    assert list(json.loads(run)["files"]) == ["large.bin"]
    assert not (path.parent / "unused").exists()
    assert "saved outputs differ from this run's in cells 2, 3, 4" in said(table)


def test_record_works_inside_a_kernel(kernel, tmp_path):
    write(tmp_path / "paper.ipynb", "print(1)")
    kernel.run("import webmagic; assert webmagic.record('paper.ipynb').ok")
    assert len(os.listdir(tmp_path / "evidence" / "runs")) == 1


def test_the_verdict_says_whether_the_network_was_cut(server, cli, tmp_path):
    unshare = [needs.program("unshare"), "--user", "--map-root-user"]
    if subprocess.run([*unshare, "--net", "true"]).returncode:
        pytest.skip("this system refuses namespaces")
    port = server.server_address[1]
    code = f"import socket\nprint(socket.socket().connect_ex(('127.0.0.1', {port})) == 0)"
    code += "\nwith open('large.bin', 'r+b') as file:\n    file.write(b'x')"
    (tmp_path / "large.bin").write_bytes(bytes(17_000_000))
    track(tmp_path, "large.bin")
    shown = [nbformat.v4.new_output("stream", text="True\n")]
    path = write(tmp_path / "paper.ipynb", nbformat.v4.new_code_cell(code, outputs=shown))

    cut = cli("replay", path)
    # The limit is that of the new namespace alone.
    refusing = [
        *unshare,
        "sh",
        "-c",
        'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"',
        "-",
    ]
    replay = [sys.executable, "-m", "webmagic", "replay", path, "--format", "json"]
    uncut = subprocess.run([*refusing, *replay], capture_output=True, text=True)

    assert cut.code == 1 and "+ False" in cut.out and "network was cut" in cut.out
    assert uncut.returncode == 0 and "network was not cut" in uncut.stderr
    assert json.loads(uncut.stdout) == [{"cell": 1, "status": "same", "detail": ""}]
    assert not Path("evidence").exists() and Path("large.bin").read_bytes()[:1] == b"\0"


def test_a_file_in_the_home_and_the_archive_are_found_by_name(cli, tmp_path, monkeypatch):
    (home := tmp_path / "ann").mkdir()
    (home / "sites.txt").write_bytes(b"Oslo")
    monkeypatch.setenv("HOME", str(home))
    path = write(
        tmp_path / "project" / "paper.ipynb",
        "import os, webmagic\nprint(open(os.path.expanduser('~/sites.txt')).read())",
        "webmagic.archive('evidence')\nwebmagic.verify('evidence');",
    )

    assert "--with ann/sites.txt" in " ".join(cli("record", path).out.split())
    assert webmagic.record(path, files="~/sites.txt").ok

    [run] = contents(path.parent / "evidence" / "runs").values()
    assert list(json.loads(run)["files"]) == ["~/sites.txt"]
    assert "reports that" not in said(webmagic.verify(path))  # its outputs were not saved
    edit(path, 1, lambda cell: cell.outputs.append(nbformat.v4.new_output("stream", text="Oslo")))
    assert "reports that" in said(webmagic.verify(path))
    (home / "sites.txt").write_bytes(b"Bergen")
    assert "~/sites.txt has changed" in said(webmagic.verify(path))


def test_a_changed_result_differs_beside_what_is_left_out(tmp_path):
    path = write(
        tmp_path / "paper.ipynb",
        "import random, webmagic\nx = random.random()",
        "print(x)",
        "x = 12.4",
        "print(x)",
        "webmagic.archive('evidence')\nwebmagic.verify('evidence')",
    )
    assert webmagic.record(path, save=True).ok
    edit(path, 4, lambda cell: cell.outputs[0].update(text="12.5\n"))

    table = webmagic.replay(path)

    assert list(statuses(table).values()) == ["same", "varies", "same", "differs", "not compared"]
