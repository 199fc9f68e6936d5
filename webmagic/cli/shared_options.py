"""What every subcommand shares."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from webmagic.errors import Code, WebError
from webmagic.request.typed.text_files import text_of

if TYPE_CHECKING:
    from webmagic.web import Web

Command = Callable[["Web", argparse.Namespace], int | None]


def add_common_options(parser: argparse.ArgumentParser) -> None:
    # With no defaults of their own, they work both before and after the subcommand.
    common = parser.add_argument_group("common options", argument_default=argparse.SUPPRESS)
    common.add_argument("--archive", metavar="PATH", help="an archive's folder, zip or URL")
    common.add_argument("--offline", action="store_true", help="replay only; send nothing")
    common.add_argument("--format", choices=("table", "csv", "json"), help="default: table")


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def add(
        self, name: str, run: Command, summary: str, *, records: bool = False
    ) -> argparse.ArgumentParser:
        """Add a subcommand. Only one that `records` may create or add to --archive."""
        parser = self._commands.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        parser.set_defaults(run=run, records=records)
        add_common_options(parser)
        return parser


def read_text(name: str) -> str:
    """Return a file's text, or standard input's for "-"."""
    label = "Standard input" if name == "-" else name
    try:
        content = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        cause = f"Cannot read {name}: {error.strerror}."
        raise WebError(Code.INVALID_INPUT, cause, "Check the path.") from None
    return text_of(content, label)
