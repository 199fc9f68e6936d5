"""verify, changes, pack, gc and forget."""

from __future__ import annotations

import argparse
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from webmagic.cli import read_table
from webmagic.cli.options import Commands
from webmagic.cli.output import print_frame
from webmagic.errors import Code, WebError
from webmagic.text import count, one_line

if TYPE_CHECKING:
    import pandas as pd

    from webmagic.api import Web
    from webmagic.archives.cleanup.plan import Removal
    from webmagic.broker.session import Session

_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}


def register(commands: Commands) -> None:
    verify = commands.add("verify", _verify, "Check archives, and the hashes that files cite.")
    verify.add_argument(
        "paths", nargs="*", metavar="PATH", help="an archive, a notebook, Markdown, LaTeX or BibTeX"
    )

    changes = commands.add("changes", _changes, "Ask the web again, and show what differs.")
    changes.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a saved table, a notebook or document, an archive, or a hash; default: --archive",
    )

    pack = commands.add("pack", _pack, "Write an archive as one zip, for sharing.")
    pack.add_argument("folder", nargs="?", metavar="DIR", help="default: --archive")
    pack.add_argument("-o", "--output", metavar="ZIP", help="default: DIR.zip")
    pack.add_argument("--hashes-only", action="store_true", help="leave out the pages' content")
    _add_paths(pack, "--for", "papers", "take only what these notebooks or documents need")

    gc = commands.add("gc", _gc, "Clear your own store. No archive is touched.")
    gc.add_argument("--older-than", metavar="AGE", help="also take results this old, such as 90d")
    _add_paths(gc, "--keep", "keep", "spare what these documents cite, or these archives list")

    forget = commands.add("forget", _forget, "Take a request out of your store and --archive.")
    forget.add_argument("words", nargs="+", metavar="REQUEST", help="a query, a URL or a hash")

    for deleting in (gc, forget):
        deleting.add_argument("--yes", action="store_true", help="delete; without it, only list")


def _add_paths(parser: argparse.ArgumentParser, flag: str, name: str, summary: str) -> None:
    parser.add_argument(
        flag, dest=name, action="extend", nargs="+", default=[], metavar="PATH", help=summary
    )


def _with_archive(paths: list[str], options: argparse.Namespace) -> list[str]:
    return [*paths, options.archive] if options.archive else paths


def _say(message: str) -> None:
    sys.stdout.flush()
    print(one_line(message), file=sys.stderr)


def _verify(web: Web, options: argparse.Namespace) -> int:
    from webmagic.archives.documents.sources import read_sources
    from webmagic.archives.verify.check_objects import FAULTS

    if not (paths := _with_archive(options.paths, options)):
        fix = "Try: webmagic verify paper.ipynb evidence"
        raise WebError(Code.INVALID_INPUT, "There is nothing to verify.", fix)
    frame = web.verify(*paths)
    print_frame(frame, options.format)
    # A sound archive must not hide that the paper beside it has lost every citation.
    sources = read_sources(web.session.home, paths)
    uncited = frame.empty or (sources.documents and not sources.citations)
    return int(bool(uncited or frame["status"].isin(FAULTS).any()))


def _changes(web: Web, options: argparse.Namespace) -> int:
    import pandas as pd

    from webmagic.archives.changes.view import ChangesView

    if not (sources := options.sources or _with_archive([], options)):
        fix = "Try: webmagic changes pages.csv, or webmagic changes evidence"
        raise WebError(Code.INVALID_INPUT, "There is nothing to compare.", fix)
    # --archive was opened offline only so that no folder would be made.
    session = web.session._replace(offline=options.offline)
    frame = pd.concat([_changes_in(session, source) for source in sources], ignore_index=True)
    if options.format == "table":
        coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        print(ChangesView(frame, len(frame)).plain(coloured=coloured))
    else:
        print_frame(frame, options.format)
    return int(frame.empty or (frame["change"] == "unreachable").any())


def _changes_in(session: Session, source: str) -> pd.DataFrame:
    import pandas as pd

    from webmagic.archives.changes.baseline import seen_in
    from webmagic.archives.changes.changes import changes
    from webmagic.broker.session import looks_like_hash

    if source == "-" or source.lower().endswith(read_table.SUFFIXES):
        return changes(session, read_table.read_frame(source))
    if looks_like_hash(source) and not os.path.exists(source):
        return changes(session, pd.DataFrame({"hash": [source]}))
    return pd.concat([changes(*seen) for seen in seen_in(session, source)], ignore_index=True)


def _pack(web: Web, options: argparse.Namespace) -> None:
    import pandas as pd

    from webmagic.archives.contents import tally
    from webmagic.archives.documents.sources import read_sources
    from webmagic.archives.pack import pack
    from webmagic.archives.pack_selection import needed_by
    from webmagic.broker.open_archive import open_archive
    from webmagic.broker.replay import describe
    from webmagic.display.static_view import size

    if not (folder := options.folder or options.archive):
        fix = "Give its folder first: webmagic pack evidence --for paper.ipynb"
        raise WebError(Code.INVALID_INPUT, "There is no archive to pack.", fix)
    home = web.session.home
    archive = open_archive(home, folder, create=False, may_send=False)
    recordings = everything = archive.recordings()
    if options.papers:
        recordings = needed_by(read_sources(home, options.papers), everything)
    if not recordings:
        cause = f"{archive.name} holds nothing{' that those files need' * bool(everything)}."
        raise WebError(Code.INVALID_INPUT, cause, "Run the notebook with it open, and save it.")
    beside = f"{archive.path}.zip" if archive.path.is_dir() else archive.location
    path = Path(options.output or beside)
    packed = pack(archive, recordings, path, hashes_only=options.hashes_only)
    rows = [
        (
            *(one.request["kind"], describe(one.request), one.version, one.outcome),
            *("withheld" if one.hash in one.withheld else "included", one.hash),
        )
        for one in sorted(packed.recordings, key=lambda one: one.recorded_at)
    ]
    listing = pd.DataFrame(
        rows, columns=["kind", "request", "version", "outcome", "content", "hash"]
    )
    print_frame(
        listing.drop(columns="hash") if options.format == "table" else listing, options.format
    )
    left = len(everything) - len(recordings)
    left_out = f" Left out {count(left, 'recording')}." if left else ""
    _say(f"Wrote {path} ({size(packed.size)}), with {tally(packed.recordings)}.{left_out}")
    _say(f"To have it checked, end its address with #{packed.hash.replace(':', '=')}")


def _gc(web: Web, options: argparse.Namespace) -> None:
    from webmagic.archives.cleanup.gc import plan_gc

    age = None if options.older_than is None else _seconds(options.older_than)
    _remove(plan_gc(web.session.home, age, _with_archive(options.keep, options)), options)


def _seconds(age: str) -> float:
    if not (
        match := re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([hdwy])(?:ours?|ays?|eeks?|ears?)?)?", age)
    ):
        fix = "Give hours, days, weeks or years: 12h, 90d, 4w or 1y."
        raise WebError(Code.INVALID_INPUT, f"--older-than cannot be {age!r}.", fix)
    return float(match[1]) * _SECONDS[match[2] or "d"]


def _forget(web: Web, options: argparse.Namespace) -> None:
    from webmagic.archives.cleanup.forget import plan_forget

    _remove(plan_forget(web.session, " ".join(options.words)), options)
    if options.archive and options.yes:
        _say("Saved notebooks, packed zips and git's history still hold their own copies.")


def _remove(plan: list[Removal], options: argparse.Namespace) -> None:
    import pandas as pd

    from webmagic.archives.cleanup.plan import carry_out
    from webmagic.display.static_view import size

    if plan or options.format != "table":
        rows = [(one.what, one_line(one.about, 80), one.size, one.path) for one in plan]
        print_frame(pd.DataFrame(rows, columns=["what", "about", "bytes", "path"]), options.format)
    amount = f"{count(len(plan), 'item')}, {size(sum(one.size for one in plan))}"
    if not plan:
        _say("There is nothing to remove.")
    elif options.yes:
        carry_out(plan)
        _say(f"Removed {amount}.")
    else:
        _say(f"Would remove {amount}. Nothing was deleted: add --yes to go ahead.")
