"""record and replay."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from webmagic.cli.output import print_frame
from webmagic.cli.shared_options import Commands
from webmagic.errors import Code, WebError

if TYPE_CHECKING:
    from webmagic.archives.runs.run_table import RunTable
    from webmagic.web import Web


def register(commands: Commands) -> None:
    record = commands.add(
        "record", _record, "Run a notebook, record it, and prove that it replays."
    )
    replay = commands.add("replay", _replay, "Run a notebook offline, and compare its outputs.")
    for parser in (record, replay):
        parser.add_argument("notebook", metavar="NOTEBOOK", help="an .ipynb file")
        parser.set_defaults(opens_archive=False)  # the notebook's kernel does
    for flag, name, value, summary in (
        ("--allow", "allow", "HOST", "also record its keys, cookies and POST, or a private host"),
        ("--ignore", "ignore", "NAME", "a header, cookie or parameter that changes with each run"),
        ("--with", "files", "PATH", "a file or folder that it needs, and git does not track"),
    ):
        record.add_argument(
            flag, dest=name, action="append", default=[], metavar=value, help=summary
        )
    record.add_argument("--save", action="store_true", help="write the new outputs into it")


def _record(web: Web, options: argparse.Namespace) -> int:
    if options.offline:
        raise WebError(Code.INVALID_INPUT, "record cannot be --offline.", "Use webmagic replay.")
    flags = {name: getattr(options, name) for name in ("allow", "ignore", "files", "save")}
    return _printed(web.record(options.notebook, options.archive, **flags), options)


def _replay(web: Web, options: argparse.Namespace) -> int:
    return _printed(web.replay(options.notebook, options.archive), options)


def _printed(table: RunTable, options: argparse.Namespace) -> int:
    print_frame(table, options.format)
    if options.format != "table" and (view := table._view(0)):  # the notes and verdict alone
        print(view.plain(), file=sys.stderr)
    return int(not table.ok)
