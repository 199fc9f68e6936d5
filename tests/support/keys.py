"""A key to look for, and ways to use settings from other processes."""

import contextlib
import subprocess
import sys

import nbformat

from tests.support.lab import write_notebook
from tests.support.replies import rows, tavily_results

KEY = "tvly-canary-0123456789abcdef"


def key_sent(web, server):
    """Search with Tavily, and return the key that arrived there."""
    server.on("/tavily/search", tavily_results(rows()))
    web.search("heat pump", provider="tavily", refresh=True)
    return server.received("/tavily/search")[-1].headers["authorization"].removeprefix("Bearer ")


def at_once(scripts):
    """Run each script in a process of its own, releasing them all together."""
    gate = "import webmagic.diagnostics.key_entry, fasteners; web = webmagic.Web(); web.session\n"
    gate += "print(flush=True); input()\n"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", gate + script], **pipes))
            for script in scripts
        ]
        for process in processes:
            process.stdout.readline()
        for process in processes:
            process.stdin.write(b"\n")
            process.stdin.flush()
        assert [process.wait(120) for process in processes] == [0] * len(scripts)


def nbconvert(path, *cells):
    """Execute cells with the real command, past any errors. Return the notebook and the log."""
    write_notebook(path, *cells)
    options = ["--to", "notebook", "--execute", "--inplace", "--allow-errors"]
    done = subprocess.run(
        [sys.executable, "-m", "nbconvert", *options, path],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return nbformat.read(path, as_version=4), done.stdout + done.stderr
