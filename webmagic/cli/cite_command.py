"""cite."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from webmagic.cli.output import print_frame
from webmagic.cli.read_table import read_frame
from webmagic.cli.shared_options import Commands
from webmagic.errors import Code, WebError
from webmagic.request.operations import ADD, FETCH, RECORDS, SEARCH
from webmagic.text import count

if TYPE_CHECKING:
    import pandas as pd

    from webmagic.web import Web


def register(commands: Commands) -> None:
    cite = commands.add("cite", _cite, "Write a bibliography.")
    cite.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a saved table, - for CSV on standard input, or a hash; with none, all of --archive",
    )
    cite.add_argument("output", metavar="FILE", help="a .bib, .ris or .json (CSL) file to write")
    cite.add_argument("--notes", action="append", metavar="COLUMN", help="carry it into each entry")


def _cite(web: Web, options: argparse.Namespace) -> None:
    import pandas as pd

    from webmagic.frames.validate import require

    frames = [_frame(web, source) for source in options.sources] or _archived(web)
    for frame in frames:  # once stacked, one table's missing column would pass for blank cells
        require(frame, "cite", ["url", "hash"], "search or fetch")
    stacked = pd.concat([one for one in frames if len(one)] or frames)
    cited = web.cite(stacked, options.output, notes=options.notes)
    print(f"Wrote {count(len(cited), 'entry', 'entries')} to {options.output}.", file=sys.stderr)
    print_frame(cited, options.format)


def _frame(web: Web, source: str) -> pd.DataFrame:
    from webmagic.text.hashes import looks_like_hash

    return web.load(source) if looks_like_hash(source) else read_frame(source)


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
