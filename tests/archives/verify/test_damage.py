"""Whatever happens to one file of an archive, `verify` passes only a notebook that replays."""

import random
from pathlib import Path
from urllib.request import urlopen

import pandas as pd

import webmagic
from tests.support.archives import CSV, serve_search
from tests.support.checks import article, files_in
from tests.support.saved_notebooks import faults, run_and_save
from tests.support.standin import Answer

TABLE = "<table><tr><th>Year<th>Cost<tr><td>2025<td>9400<tr><td>2026<td>8800</table>"
# Each cell is one expression, so that it can be replayed here without a kernel.
CELLS = (
    "webmagic.search('heat pump').to_csv()",
    "webmagic.fetch([site + '/page', site + '/gone', site + '/down']).to_csv()",
    "webmagic.tables(site + '/page')[0].to_csv()",
    "[webmagic.open(site + '/files/' + name).read() for name in 'ab']",
    "webmagic.fetch(site + '/news').to_csv()",
    "webmagic.fetch(site + '/news', refresh=True).to_csv()",
    "webmagic.open(site + '/repinned').read()",
    "webmagic.open(site + '/chosen').read()",
    "pd.read_csv(site + '/files/c').to_csv()",
    "[urlopen(site + '/poll').read() for _ in range(3)]",
    "urlopen(site + '/redirect').read()",
    "webmagic.load(kept[0]).to_csv()",
)


def damaged_copies(content, chance):
    """Yield None for a deleted file, then the file cut short and altered in several ways."""
    yield None
    yield b""
    place = chance.randrange(len(content) or 1)
    yield content[:place]
    if content:
        yield content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
    yield content + b" "


def test_verify_fails_whenever_the_notebook_no_longer_replays(kernel, server, web, new_web):
    serve_search(server)
    server.on("/page", article(text=TABLE))
    server.on("/gone", Answer("Gone", 404))
    server.on("/down", Answer("Down", 500))
    server.on("/redirect", Answer("", 302, headers={"Location": "/files/d"}))
    server.on("/files", Answer(CSV, headers={"Content-Type": "text/csv"}))
    for path in ("/news", "/repinned", "/chosen", "/kept", "/unused", "/poll"):
        server.on(path, *(article(text=f"Edition {n} of {path}.") for n in range(3)))
    with web.archive("evidence"):
        web.fetch([f"{server.url}/{name}" for name in ("repinned", "chosen", "unused")])
        web.fetch(f"{server.url}/repinned", repin=True)
        web.pin(web.fetch(f"{server.url}/chosen", refresh=True)["hash"][0])
        kept = web.fetch(f"{server.url}/kept")["hash"][0]
    names = {"site": server.url, "kept": [kept]}
    host = server.url.partition("//")[2]
    kernel.run("import pandas as pd, webmagic; from urllib.request import urlopen")
    kernel.run(f"globals().update({names})")
    opening = f"%web_archive evidence --capture --allow {host}"
    run_and_save(kernel, "paper.ipynb", opening, *(f"{one};" for one in CELLS))
    reader = new_web(home="reader")

    names |= {"webmagic": reader, "pd": pd, "urlopen": urlopen}

    def replayed():
        try:
            with reader.archive("evidence", offline=True, capture=True, allow=host):
                return [eval(cell, names) for cell in CELLS]
        except webmagic.WebError as error:
            return error

    def verifies():
        try:
            return not faults(web.verify("paper.ipynb"))
        except webmagic.WebError:
            return False

    original, chance, refused, broken = replayed(), random.Random(16), 0, 0
    assert isinstance(original, list) and verifies()
    assert len(list(Path("evidence").glob("requests/capture-*"))) == 6
    for path in sorted(files_in(Path("evidence"))):
        content = path.read_bytes()
        for damaged in damaged_copies(content, chance):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            if verifies():
                assert replayed() == original, (path, damaged)
            else:
                refused += 1
                # Replaying is slow, and a refusal needs it only to show that it was deserved.
                if damaged is None or "unused" in path.name:
                    is_broken = replayed() != original
                    assert is_broken or "unused" not in path.name, (path, damaged)
                    broken += is_broken
            path.write_bytes(content)
    assert refused > 150 and broken > 25
