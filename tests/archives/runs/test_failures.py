import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import webmagic
from tests.archives.runs.notebooks import detail, said, statuses, write


def wait_until(condition):
    give_up = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL", "limit"])
def test_a_run_that_is_cut_short_leaves_only_its_recordings(ending, server, tmp_path, monkeypatch):
    told = tmp_path / "told.json"
    path = write(
        tmp_path / "paper.ipynb",
        f"from urllib.request import urlopen\nurlopen('{server.on('/data', b'rain')}').read()",
        "import json, os, subprocess, time\n"
        "child = subprocess.Popen(['sleep', '200'], start_new_session=True)\n"
        "told = [os.environ['WEBMAGIC_RUN'], os.getpid(), child.pid]\n"
        "open('told', 'w').write(json.dumps(told))\n"
        f"import shutil; shutil.move('told', '{told}')",
        "time.sleep(200)",
    )
    before = path.read_bytes()
    monkeypatch.setenv("WEBMAGIC_CELL_SECONDS", "5" if ending == "limit" else "0")
    command = [sys.executable, "-m", "webmagic", "record", path, "--allow", "127.0.0.1", "--save"]

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as caller:
        wait_until(lambda: told.exists() and told.read_bytes())
        if ending != "limit":
            caller.send_signal(getattr(signal, ending))
        output = caller.communicate(timeout=90)[0].decode()

    scratch, *pids = json.loads(told.read_bytes())
    wait_until(lambda: all(map(has_ended, pids)) and not Path(scratch).exists())
    status, words = {"SIGINT": (130, "is kept"), "SIGKILL": (-9, ""), "limit": (1, "over 5 s")}[
        ending
    ]
    assert caller.returncode == status and words in output and "Traceback" not in output
    assert path.read_bytes() == before
    assert len(list((tmp_path / "evidence" / "requests").iterdir())) == 1


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("open('my data.csv')", "files=['my data.csv']"),
        ("import helper", "files=['helper.py']"),
        ("import os; os._exit(1)", "The kernel died."),
    ],
)
def test_a_failing_cell_is_named_with_its_reason(code, words, tmp_path):
    for name in ("my data.csv", "helper.py"):
        (tmp_path / name).touch()

    table = webmagic.record(write(tmp_path / "paper.ipynb", code, "1"))

    assert statuses(table) == {1: "error", 2: "not compared"}
    assert words in detail(table, 1) and "Recording failed at cell 1." in said(table)


def test_what_cannot_be_run_gets_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    lacking = "import sys, runpy; sys.modules['webmagic'] = None; runpy.run_module('ipykernel_launcher', run_name='__main__')"  # noqa: E501
    for name, language, code in [
        ("ir", "R", ""),
        ("broken", "python", "1/0"),
        ("bare", "python", lacking),
    ]:
        (folder := tmp_path / "kernels" / name).mkdir(parents=True)
        argv = [sys.executable, "-c", code, "-f", "{connection_file}"]
        spec = {"argv": argv, "display_name": name, "language": language}
        (folder / "kernel.json").write_text(json.dumps(spec), encoding="utf-8")
    (tmp_path / "list.ipynb").write_bytes(b"[]")
    cases = {
        "list.ipynb": "not a readable notebook",
        "a.py": "not a notebook",
        "no.ipynb": "Cannot read",
    }
    for name, words in [
        ("ir", "Only Python"),
        ("gone", "not installed"),
        ("broken", "did not start. ZeroDivisionError"),
        ("bare", "pip install"),
    ]:
        kernelspec = {"name": name, "display_name": name}
        cases[write(tmp_path / f"{name}.ipynb", "1", kernelspec=kernelspec)] = words

    for path, words in cases.items():
        with pytest.raises(webmagic.WebError, match=words):
            webmagic.replay(path)
    path = write(tmp_path / "paper.ipynb", "1")
    with pytest.raises(webmagic.WebError, match="no archive"):
        webmagic.replay(path, "absent")
    with pytest.raises(webmagic.WebError, match="no file or folder"):
        webmagic.record(path, files="absent.csv")
    assert not (tmp_path / "evidence").exists()
