"""Every feature through each interface, on a small input and a large one."""

import contextlib
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest import mock

import webmagic
from benchmarks.timing import medians, new_folder, new_home, shown
from tests.support.kernel import Kernel

SIZES = (1, 500)

# Each feature as Python, as a magic and as the command. None is an interface that it lacks.
FEATURES = {
    "search, cached": ("web.search(queries)", "%web_search --from queries", "search --from q.txt"),
    "fetch, cached": ("web.fetch(urls)", "%web_fetch --from urls", "fetch --from u.txt"),
    "replay of a zip": (
        "with web.archive('kept.zip', offline=True): web.fetch(urls)",
        "%web_archive kept.zip --offline\n%web_fetch --from urls\n%web_archive --close",
        "fetch --archive kept.zip --offline --from u.txt",
    ),
    "load": ("web.load(digest)", "%web_fetch DIGEST", "show DIGEST"),
    "tables of each page": ("for one in read['hash']: web.tables(one)", None, None),
    "usage": ("web.usage()", "/web-usage", "usage"),
    "log": ("web.log()", None, None),
    "verify": ("web.verify('kept')", "%web_verify kept", "verify kept"),
    "pack": ("web.pack('kept', 'again.zip')", None, "pack kept -o again.zip"),
    "pack as WARC": ("web.pack('kept', 'kept.warc.gz')", None, "pack kept -o kept.warc.gz"),
    "changes (live)": ("web.changes(read)", None, "changes pages.json"),
    "gc (listing)": ("web.gc(older_than='90d')", None, "gc --older-than 90d"),
    "dedupe": ("web.dedupe(hits)", None, None),
    "passages": ("web.passages(read, 'price of the new model')", None, None),
    "quote in each page": ("for one in read['hash']: web.quote(one, 'not in it')", None, None),
    "cite": ("web.cite(read, 'refs.bib')", None, "cite pages.json refs.bib"),
    "check a quotation of each page": (
        "web.check_quotes('draft.md')",
        "%web_verify --quotes draft.md",
        "verify --quotes draft.md",
    ),
    "add a saved page each": (
        "web.add(sorted(Path('saved').iterdir()), refresh=True)",
        None,
        "add --refresh SAVED",
    ),
    "add_records, 20 to an input": (
        "web.add_records('export.ris', refresh=True)",
        None,
        "add-records --refresh export.ris",
    ),
    "links": ("web.links(read)", None, None),
    "show one page": ("web.show(digest)._repr_mimebundle_()", None, None),
    "flow": ("web.flow(hits, {'Screened': hits[::2]})", None, None),
    "search log": ("web.search_log(hits)", None, None),
    "settings": ("web.settings()", "%web_settings", "config"),
}


def command(folder, line):
    arguments = [sys.executable, "-m", "webmagic", *line.split()]
    done = subprocess.run(arguments, cwd=folder, capture_output=True)
    # These exit 1 for a page that differs or a quotation that is not found, which are answers.
    is_answer = line.startswith(("changes", "verify --quotes")) and done.stdout
    assert done.returncode == 0 or is_answer, done.stderr


def write_files(web, read, hits, folder):
    """Write a draft that quotes each page, a saved copy of each, and a database's export."""
    paragraphs = []
    (folder / "saved").mkdir()
    for number, page in enumerate(read.itertuples()):
        words = re.search(r"(?<!\S)(?:[^\W_]+ ){7}[^\W_]+(?= )", page.text)
        paragraphs.append(f'"{words[0] if words else "not in the page"}" ({page.hash})')
        with web.open(page.hash) as body:
            (folder / "saved" / f"{number}.html").write_bytes(body.read())
    (folder / "draft.md").write_text("\n\n".join(paragraphs), encoding="utf-8")
    records = (
        f"TY  - JOUR\nTI  - {hit.title} {part}\nAB  - {hit.snippet}\nPY  - 2020\nER  - \n"
        for hit in hits.itertuples()
        for part in "ab"
    )
    (folder / "export.ris").write_text("\n".join(records), encoding="utf-8")


def prepare(site, size, folder):
    web = webmagic.Web()
    queries = [f"topic {number}" for number in range(size)]
    everything = web.fetch(site.pages(size + 30, "?whole"))
    urls = everything["url"][everything["text"].notna()].tolist()[:size]
    with web.archive(folder / "kept"):
        hits, read = web.search(queries), web.fetch(urls)
    (folder / "q.txt").write_text("\n".join(queries), encoding="utf-8")
    (folder / "u.txt").write_text("\n".join(urls), encoding="utf-8")
    read.to_json(folder / "pages.json", orient="records", date_format="iso")
    command(folder, "pack kept")
    write_files(web, read, hits, folder)
    names = {"queries": queries, "urls": urls, "digest": read["hash"][0]}
    return names, {"web": web, "hits": hits, "read": read, "Path": Path}


def timings(site, size):
    folder = new_folder()
    with mock.patch.dict(os.environ, WEBMAGIC_HOME=str(new_home(site))), contextlib.chdir(folder):
        plain, objects = prepare(site, size, folder)
        with Kernel() as kernel:
            kernel.run(f"globals().update({plain!r})")
            kernel.run("/web-usage")  # so that no row pays for importing pandas
            runners = (
                lambda code: exec(code, plain | objects),
                kernel.run,
                partial(command, folder),
            )
            saved = " ".join(f"saved/{number}.html" for number in range(size))
            for name, lines in FEATURES.items():
                works = {
                    place: partial(
                        runners[place],
                        line.replace("DIGEST", plain["digest"]).replace("SAVED", saved),
                    )
                    for place, line in enumerate(lines)
                    if line
                }
                yield name, medians(works, 3)


def measure(site):
    small, large = (dict(timings(site, size)) for size in SIZES)
    for name in FEATURES:
        cells = (
            f"{label} {shown(small[name][place])} → {shown(large[name][place])}"
            for place, label in enumerate(("Python", "magic", "command"))
            if place in small[name]
        )
        yield f"{name}, {SIZES[0]} → {SIZES[1]}", "; ".join(cells)
