"""search, fetch, add, add-records, show and usage."""

from __future__ import annotations

import argparse
import contextlib
import shutil
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from webmagic.broker import notebook_state
from webmagic.cli.output import print_frame
from webmagic.cli.shared_options import Commands
from webmagic.errors import Code, WebError
from webmagic.request.operation import Operation
from webmagic.request.operations import FETCH, SEARCH
from webmagic.text import strip_controls
from webmagic.text.option_names import flag_for

if TYPE_CHECKING:
    import pandas as pd

    from webmagic.broker.runtime.job import Report
    from webmagic.web import Web


def register(commands: Commands) -> None:
    search = commands.add("search", _search, "Search the web.", records=True)
    search.add_argument("words", nargs="*", metavar="WORD", help="one query; - reads a list")
    _add_request_options(search, SEARCH, "queries")

    fetch = commands.add("fetch", _fetch, "Read pages and files.", records=True)
    fetch.add_argument(
        "urls", nargs="*", metavar="URL", help="an address, DOI or arXiv: id; - reads a list"
    )
    _add_request_options(fetch, FETCH, "URLs")

    add = commands.add("add", _add, "Bring in files that you already have.", records=True)
    add.add_argument("paths", nargs="+", metavar="FILE", help="a PDF, a saved page or another file")
    add.add_argument("--url", help="the address or DOI to cite it by")

    export = commands.add("add-records", _add_records, "Read a database's export.", records=True)
    export.add_argument("paths", nargs="+", metavar="FILE", help="such as RIS, BibTeX or CSV")
    export.add_argument("--source", metavar="NAME", help="the database that it came from")
    export.add_argument("--query", metavar="TEXT", help="the search that you ran there")
    for parser in (add, export):
        parser.add_argument("--refresh", action="store_true", help="read it again")
        parser.add_argument("--repin", action="store_true", help="refresh, and move the pin")

    show = commands.add("show", _show, "Print what a hash names, with a page's whole text.")
    show.add_argument("hash", metavar="HASH", help="a hash, or the start of it")
    show.add_argument("--body", action="store_true", help="write the original bytes instead")

    commands.add("usage", _usage, "Count requests by provider.")


def _add_request_options(parser: argparse.ArgumentParser, operation: Operation, noun: str) -> None:
    parser.add_argument("--from", dest="file", metavar="FILE", help=f"a list of {noun}, or a CSV")
    for name, option in operation.options.items():
        how: dict[str, Any] = {"action": "store_true"}
        if option.metavar:
            how = {"action": "append" if option.repeats else "store", "metavar": option.metavar}
        parser.add_argument(flag_for(name), dest=name, help=option.help, **how)


def _request(
    call: Callable[..., pd.DataFrame], operation: Operation, typed: str, options: argparse.Namespace
) -> pd.DataFrame:
    from webmagic.cli.read_inputs import entries

    given = {name: getattr(options, name) for name in operation.options}
    frame = call(entries(typed, options.file, operation.subject), **given)
    print_frame(frame, options.format)
    return frame


def _search(web: Web, options: argparse.Namespace) -> None:
    _request(web.search, SEARCH, " ".join(options.words), options)


def _fetch(web: Web, options: argparse.Namespace) -> int:
    frame = _request(web.fetch, FETCH, "\n".join(options.urls), options)
    return int("status" in frame and (frame["status"] == "failed").any())


def _add(web: Web, options: argparse.Namespace) -> int:
    frame = web.add(options.paths, options.url, refresh=options.refresh, repin=options.repin)
    print_frame(frame, options.format)
    return int((frame["status"] != "ok").any())


def _add_records(web: Web, options: argparse.Namespace) -> None:
    mode = {"refresh": options.refresh, "repin": options.repin}
    frame = web.add_records(options.paths, options.source, options.query, **mode)
    print_frame(frame, options.format)


def _show(web: Web, options: argparse.Namespace) -> None:
    if options.body:
        with web.open(options.hash) as body:
            if sys.stdout.isatty():
                cause = "The original bytes could hold terminal control codes."
                raise WebError(Code.INVALID_INPUT, cause, "Send them to a file with > NAME.")
            shutil.copyfileobj(body, sys.stdout.buffer)
        return
    frame = web.load(options.hash)
    if options.format == "table" and "text" in frame and isinstance(text := frame["text"][0], str):
        print_frame(frame.assign(text=" "), "table")
        print(f"\n{strip_controls(text)}")
    else:
        print_frame(frame, options.format)


def _usage(web: Web, options: argparse.Namespace) -> None:
    print_frame(web.usage(), options.format)


@contextlib.contextmanager
def status_on_stderr() -> Iterator[None]:
    def watch(report: Report) -> Callable[[], None]:
        from webmagic.frames.views.status_line import status_line

        redraw = "\r\x1b[K" if sys.stderr.isatty() else ""

        def update() -> None:
            if report.finished and any(job.done and not job.error for job in report.jobs):
                print(redraw + status_line(report), file=sys.stderr)
            elif redraw:
                line = "" if report.finished else status_line(report)
                print(redraw + line, end="", file=sys.stderr, flush=True)

        return update

    before, notebook_state.watch = notebook_state.watch, watch
    try:
        yield
    finally:
        notebook_state.watch = before
