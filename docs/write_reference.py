"""Write the reference for the functions, magics and commands from their docstrings and help.

Run `python docs/write_reference.py` after changing either. It replaces what lies between each
page's two markers, and leaves the rest of the page as it was written.
"""

import argparse
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import webmagic
from webmagic.cli import build_parser
from webmagic.notebook.flags import options_of
from webmagic.notebook.magics import WebMagics
from webmagic.text.option_names import flag_for

FOLDER = Path(__file__).parent / "reference"
START = "<!-- From here to the end marker, docs/write_reference.py writes this page. -->"
END = "<!-- End of what docs/write_reference.py writes. -->"

_EXAMPLE = re.compile(r"^Examples?::\n\n((?: {4}.*\n|\n(?= {4}))+)", re.MULTILINE)
_OPTIONS = re.compile(r"\n(?:\n\w+: .*)+\Z")  # the list that `takes_options` appends


def table(headings: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
    lines = [f"| {name} | {meaning} |" for name, meaning in rows]
    return "\n".join([f"| {' | '.join(headings)} |", "|---|---|", *lines]) if lines else ""


def options_table(heading: str, rows: Iterable[tuple[str, str]]) -> str:
    return table((heading, "Meaning"), ((f"`{name.strip()}`", text) for name, text in rows))


def contents(heading: str, summaries: dict[str, str]) -> str:
    rows = (
        (f"[`{name}`](#{name.lstrip('%').replace(' ', '-').lower()})", summary)
        for name, summary in summaries.items()
    )
    return table((heading, "What it does"), rows)


def as_markdown(docstring: str, language: str) -> str:
    def fenced(found: re.Match[str]) -> str:
        return f"```{language}\n{textwrap.dedent(found[1])}```\n"

    return _EXAMPLE.sub(fenced, f"{docstring}\n").strip()


def signature(name: str, function: Callable[..., Any]) -> str:
    """Write a call without its types, whose spelling depends on the version of Python."""
    plain = [
        one.replace(
            annotation=one.empty, default=... if type(one.default) is object else one.default
        )
        for one in inspect.signature(function).parameters.values()
    ]
    call = f"webmagic.{name}{inspect.Signature(plain)}".replace("Ellipsis", "...")
    return f"```text\n{textwrap.fill(call, 76, subsequent_indent='    ')}\n```"


def functions() -> Iterator[str]:
    names = [*(name for name in vars(webmagic.Web) if name in dir(webmagic)), "Web"]
    docstrings = {name: inspect.getdoc(getattr(webmagic, name)) or "" for name in names}
    yield "## Functions"
    yield contents("Function", {name: text.splitlines()[0] for name, text in docstrings.items()})
    for name, text in docstrings.items():
        yield f"### `{name}`"
        yield signature(name, getattr(webmagic, name))
        yield as_markdown(_OPTIONS.sub("", text), "python")
        if options := _OPTIONS.search(text):
            yield options_table("Option", re.findall(r"(\w+): (.*)", options[0]))


def magics() -> Iterator[str]:
    found = {name: magic for name, magic in vars(WebMagics).items() if name.startswith("web_")}
    docstrings = {name: inspect.getdoc(magic) or "" for name, magic in found.items()}
    yield "## The magics"
    yield contents("Magic", {f"%{name}": text.splitlines()[0] for name, text in docstrings.items()})
    for name, text in docstrings.items():
        yield f"### `%{name}`"
        yield as_markdown(text, "text")
        if hasattr(found[name], "getdoc"):
            options = options_of(name).items()
            yield options_table(
                "Flag", ((f"{flag_for(key)} {one.metavar}", one.help) for key, one in options)
            )


def spelling(argument: argparse.Action) -> str:
    """Write an argument as it is typed. argparse's own way differs between Python's versions."""
    value = argument.metavar or "/".join(argument.choices or [argument.dest.upper()])
    shape = {0: "", None: "{}", "?": "[{}]", "*": "[{} ...]", "+": "{} ..."}[argument.nargs]
    return f"{', '.join(argument.option_strings)} {shape.format(value)}".strip()


def arguments_table(arguments: Iterable[argparse.Action]) -> str:
    # In prose, a flag is code.
    return options_table(
        "Argument",
        ((spelling(one), re.sub(r"--[\w-]+", r"`\g<0>`", one.help or "")) for one in arguments),
    )


def commands() -> Iterator[str]:
    *common, chooser = build_parser()._actions
    parsers = chooser.choices
    shared = {one.dest for one in common}
    yield "## Flags for every command"
    yield arguments_table(one for one in common if one.dest != "version")
    yield "## Commands"
    yield contents("Command", {name: parser.description for name, parser in parsers.items()})
    for name, parser in parsers.items():
        own = [one for one in parser._actions if one.dest not in shared]
        usage = [f"webmagic {name}", *(spelling(one) for one in own if not one.option_strings)]
        yield f"### `{name}`"
        yield f"```text\n{' '.join(usage)}\n```"
        yield parser.description
        yield arguments_table(own)
        yield parser.epilog


def pages() -> dict[Path, str]:
    """Return each page as it should read."""
    written = {}
    for name, blocks in {"python": functions, "magics": magics, "command": commands}.items():
        path = FOLDER / f"{name}.md"
        before, _, after = re.split(
            f"{re.escape(START)}|{re.escape(END)}", path.read_text(encoding="utf-8")
        )
        written[path] = before + "\n\n".join([START, *filter(None, blocks()), END]) + after
    return written


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
