"""Whatever happens to one file of an archive, `verify` passes only a notebook that replays."""

import random
from pathlib import Path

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
    "webmagic.load(kept[0]).to_csv()",
)


def damaged_copies(content, chance):
    """Yield None for a deleted file, then the file cut short and altered in several ways."""
    yield None
    yield b""
    for place in chance.sample(range(len(content)), min(3, len(content))):
        yield content[:place]
        yield content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
    yield content + b" "


def test_verify_fails_whenever_the_notebook_no_longer_replays(kernel, server, web, new_web):
    serve_search(server)
    server.on("/page", article(text=TABLE))
    server.on("/gone", Answer("Gone", 404))
    server.on("/down", Answer("Down", 500))
    server.on("/files", Answer(CSV, headers={"Content-Type": "text/csv"}))
    for path in ("/news", "/repinned", "/chosen", "/kept", "/unused"):
        server.on(path, *(article(text=f"Edition {n} of {path}.") for n in range(3)))
    with web.archive("evidence"):
        web.fetch([f"{server.url}/{name}" for name in ("repinned", "chosen", "unused")])
        web.fetch(f"{server.url}/repinned", repin=True)
        web.pin(web.fetch(f"{server.url}/chosen", refresh=True)["hash"][0])
        kept = web.fetch(f"{server.url}/kept")["hash"][0]
    names = {"site": server.url, "kept": [kept]}
    kernel.run(f"import webmagic; globals().update({names})")
    run_and_save(kernel, "paper.ipynb", "%web_archive evidence", *(f"{one};" for one in CELLS))
    reader = new_web(home="reader")

    def replayed():
        try:
            with reader.archive("evidence", offline=True):
                return [eval(cell, names | {"webmagic": reader}) for cell in CELLS]
        except webmagic.WebError as error:
            return error

    def verifies():
        try:
            return not faults(web.verify("paper.ipynb"))
        except webmagic.WebError:
            return False

    original, chance, broken = replayed(), random.Random(16), 0
    assert isinstance(original, list) and verifies()
    for path in sorted(files_in(Path("evidence"))):
        content = path.read_bytes()
        for damaged in damaged_copies(content, chance):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            if replayed() != original:
                broken += 1
                assert not verifies(), (path, damaged)
            elif "unused" in path.name:
                assert verifies(), (path, damaged)
            path.write_bytes(content)
    assert broken > 150
