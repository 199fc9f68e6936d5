"""The `webmagic` command. Each subcommand parses, calls the Python API and prints the result."""

from __future__ import annotations

import argparse
import atexit
import contextlib
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

from webmagic import __version__
from webmagic.cli import archive_commands, request_commands, run_commands, settings_commands
from webmagic.cli.shared_options import Commands, add_common_options
from webmagic.errors import Code, Interrupted, WebError
from webmagic.text.option_names import using_flags


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="webmagic",
        description="Search and read the web, and keep what you saw.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"webmagic {__version__}")
    add_common_options(parser)
    commands = Commands(parser)
    for module in (request_commands, archive_commands, run_commands, settings_commands):
        module.register(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(
        arguments, argparse.Namespace(archive=None, offline=False, format="table")
    )
    atexit.register(gc.freeze)  # a last sweep of pandas' objects is an eighth of a short command
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # a legacy code page cannot hold every title
    try:
        with warnings.catch_warnings(), using_flags():
            warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
            return _run(options)
    except WebError as error:
        print(*error.lines(), sep="\n", file=sys.stderr)
        return 2 if error.code == Code.INVALID_INPUT else 1
    except KeyboardInterrupt as interrupt:
        said = interrupt if isinstance(interrupt, Interrupted) else "Interrupted."
        print(f"{Code.ABORTED}: {said}", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _run(options: argparse.Namespace) -> int:
    from webmagic.web import Web

    web = Web()
    if (options.archive or options.offline) and getattr(options, "opens_archive", True):
        # Opened offline, a folder is never created.
        web.archive(options.archive, offline=options.offline or not options.records)
    with request_commands.status_on_stderr() if options.records else contextlib.nullcontext():
        status: int | None = options.run(web, options)
    sys.stdout.flush()
    return status or 0
