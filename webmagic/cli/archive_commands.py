"""verify, pin, changes, stamp, pack, gc, forget and cite."""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING

from webmagic.cli.output import print_frame
from webmagic.cli.shared_options import Commands
from webmagic.errors import Code, WebError
from webmagic.request.operations import ADD, FETCH, RECORDS, SEARCH
from webmagic.text import count
from webmagic.text.hashes import looks_like_hash

if TYPE_CHECKING:
    import pandas as pd

    from webmagic.broker.session import Session
    from webmagic.web import Web


def register(commands: Commands) -> None:
    verify = commands.add("verify", _verify, "Check archives, and the pages that files cite.")
    verify.add_argument(
        "paths", nargs="*", metavar="PATH", help="an archive, a notebook, a manuscript or BibTeX"
    )
    verify.add_argument(
        "--quotes", action="store_true", help="also check each quotation against its source"
    )
    verify.add_argument(
        "--links", action="store_true", help="also check that each cited address was read"
    )

    pin = commands.add("pin", _pin, "Choose the version of a request that --archive replays.")
    pin.add_argument("hash", metavar="HASH", help="a recording's hash, or the start of it")

    changes = commands.add("changes", _changes, "Ask the web again, and show what differs.")
    changes.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a saved table, a notebook or document, an archive, or a hash; default: --archive",
    )

    stamp = commands.add("stamp", _stamp, "Get timestamps that show when an archive existed.")
    stamp.add_argument("folder", nargs="?", metavar="DIR", help="the archive; default: --archive")

    pack = commands.add("pack", _pack, "Write an archive as a zip, an .html page or WARC.")
    pack.add_argument("folder", nargs="?", metavar="DIR", help="the archive; default: --archive")
    pack.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="a .zip, an .html evidence page, or a .warc.gz; default: DIR.zip",
    )
    pack.add_argument("--hashes-only", action="store_true", help="leave out the pages' content")
    pack.add_argument(
        "--not-secret",
        action="append",
        default=[],
        metavar="NAME",
        help="ship this parameter, though it looks like a secret",
    )
    _add_paths(pack, "--for", "only_for", "take only what these notebooks or documents need")

    gc = commands.add("gc", _gc, "Clear your own store. No archive is touched.")
    gc.add_argument("--older-than", metavar="AGE", help="also take results this old, such as 90d")
    _add_paths(gc, "--keep", "keep", "spare what these documents cite, or these archives list")

    forget = commands.add("forget", _forget, "Take a request out of your store and --archive.")
    forget.add_argument("words", nargs="+", metavar="REQUEST", help="a query, a URL or a hash")

    for deleting in (gc, forget):
        deleting.add_argument("--yes", action="store_true", help="delete; without it, only list")

    cite = commands.add("cite", _cite, "Write a bibliography.")
    cite.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a saved table, - for CSV on standard input, or a hash; with none, all of --archive",
    )
    cite.add_argument("output", metavar="FILE", help="a .bib, .ris, .json (CSL) or .xlsx to write")
    cite.add_argument("--notes", action="append", metavar="COLUMN", help="carry it into each entry")


def _add_paths(parser: argparse.ArgumentParser, flag: str, name: str, summary: str) -> None:
    parser.add_argument(
        flag, dest=name, action="extend", nargs="+", default=[], metavar="PATH", help=summary
    )


def _with_archive(paths: list[str], options: argparse.Namespace) -> list[str]:
    return [*paths, options.archive] if options.archive else paths


def _verify(web: Web, options: argparse.Namespace) -> int:
    if not (paths := _with_archive(options.paths, options)):
        fix = "Try: webmagic verify paper.ipynb evidence"
        raise WebError(Code.INVALID_INPUT, "There is nothing to verify.", fix)
    frame = web.verify(*paths, quotes=options.quotes, links=options.links)
    print_frame(frame, options.format)
    return int(not frame.ok)


def _pin(web: Web, options: argparse.Namespace) -> None:
    _print_listing(web.pin(options.hash), options)


def _changes(web: Web, options: argparse.Namespace) -> int:
    import pandas as pd

    from webmagic.archives.changes.changes_view import ChangesView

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
    return int((frame["change"] == "skipped").all() or (frame["change"] == "unreachable").any())


def _changes_in(session: Session, source: str) -> pd.DataFrame:
    import pandas as pd

    from webmagic.archives.changes.baseline import seen_in
    from webmagic.archives.changes.compare import changes
    from webmagic.cli import read_table

    if source == "-" or source.lower().endswith(read_table.SUFFIXES):
        return changes(session, read_table.read_frame(source))
    if looks_like_hash(source) and not os.path.exists(source):
        return changes(session, pd.DataFrame({"hash": [source]}))
    return pd.concat([changes(*seen) for seen in seen_in(session, source)], ignore_index=True)


def _stamp(web: Web, options: argparse.Namespace) -> None:
    if not (folder := options.folder or options.archive):
        fix = "Give its folder: webmagic stamp evidence"
        raise WebError(Code.INVALID_INPUT, "There is no archive to stamp.", fix)
    # --archive was opened offline only so that no folder would be made.
    web.archive(None, offline=options.offline)
    _print_listing(web.stamp(folder), options)


def _pack(web: Web, options: argparse.Namespace) -> None:
    if not (folder := options.folder or options.archive):
        fix = "Give its folder first: webmagic pack evidence --for paper.ipynb"
        raise WebError(Code.INVALID_INPUT, "There is no archive to pack.", fix)
    listing = web.pack(
        folder,
        options.output,
        only_for=options.only_for,
        hashes_only=options.hashes_only,
        not_secret=options.not_secret,
    )
    _print_listing(listing.drop(columns="hash") if options.format == "table" else listing, options)


def _gc(web: Web, options: argparse.Namespace) -> None:
    _print_listing(
        web.gc(older_than=options.older_than, keep=options.keep, yes=options.yes), options
    )


def _forget(web: Web, options: argparse.Namespace) -> None:
    _print_listing(web.forget(" ".join(options.words), yes=options.yes), options)


def _cite(web: Web, options: argparse.Namespace) -> None:
    import pandas as pd

    from webmagic.cli import read_table
    from webmagic.frames.validate import require

    frames = [
        web.load(source) if looks_like_hash(source) else read_table.read_frame(source)
        for source in options.sources
    ] or _archived(web)
    for frame in frames:  # once stacked, one table's missing column would pass for blank cells
        require(frame, "cite", ["url", "hash"], "search or fetch")
    stacked = pd.concat([one for one in frames if len(one)] or frames)
    cited = web.cite(stacked, options.output, notes=options.notes)
    if not cited.attrs.get("left_alone"):
        entries = count(len(cited), "entry", "entries")
        print(f"Wrote {entries} to {options.output}.", file=sys.stderr)
    print_frame(cited, options.format)


def _archived(web: Web) -> list[pd.DataFrame]:
    from webmagic.archives.contents import entries_of
    from webmagic.frames.build import frame_of

    if not (archive := web.session.archive):
        cause = "There is nothing to cite."
        fix = "Name a table or hashes before the file, as in cite hits.csv refs.bib; or --archive."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    recordings = [entry.recording for entry in entries_of(archive)]
    return [
        frame_of(
            operation, [archive.snapshot(one) for one in recordings if one.operation is operation]
        )
        for operation in (SEARCH, RECORDS, FETCH, ADD)
    ]


def _print_listing(listing: pd.DataFrame, options: argparse.Namespace) -> None:
    import pandas as pd

    if len(listing) or options.format != "table":
        print_frame(pd.DataFrame(listing), options.format)
    sys.stdout.flush()
    print(*listing.attrs["notes"], sep="\n", file=sys.stderr)
