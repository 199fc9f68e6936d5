"""key, config and doctor."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from webmagic.cli.output import print_frame
from webmagic.cli.shared_options import Commands, read_text
from webmagic.errors import Code, WebError, suggestion

if TYPE_CHECKING:
    from webmagic.web import Web

_KEY_FORMS = "list (the default), set NAME, or delete NAME"
_CONFIG_FORMS = "list (the default), get NAME, set NAME VALUE, unset NAME, or path"


def register(commands: Commands) -> None:
    # The words are checked here, because argparse would print a stray one, and it may be a key.
    key = commands.add("key", _key, "List, save or delete keys.")
    key.add_argument("words", nargs="*", metavar="ACTION", help=_KEY_FORMS)
    key.epilog = (
        "NAME is a provider, or proxy for the custom proxy's address. "
        "set prompts for the key, or reads it from a pipe."
    )

    config = commands.add("config", _config, "Show or change settings.")
    config.add_argument("words", nargs="*", metavar="ACTION", help=_CONFIG_FORMS)
    config.epilog = (
        "Give a list with commas: webmagic config set search.include_domains a.org,b.org"
    )

    doctor = commands.add("doctor", _doctor, "Check the settings, the store and the providers.")
    doctor.add_argument("--paid", action="store_true", help="also probe the paid providers")


def _key(web: Web, options: argparse.Namespace) -> None:
    match options.words:
        case [] | ["list"]:
            table = web.settings().filter(regex=r"\.api_key$|^proxy\.url$", axis="index")
            table = table.rename(index=lambda name: name.removeprefix("providers.").split(".")[0])
            print_frame(table.rename_axis("name"), options.format)
        case ["set", name]:
            piped = sys.stdin is not None and not sys.stdin.isatty()
            web.set_key(name, read_text("-") if piped else None)
            print(f"Saved the {name} secret in the vault.", file=sys.stderr)
        case ["delete", name]:
            web.delete_key(name)
            print(f"The vault has no {name} secret now.", file=sys.stderr)
        case ["set", _, *_]:
            raise WebError(
                Code.INVALID_INPUT,
                "Nothing was saved: a key on the command line stays in your shell's history.",
                "Leave it out to be prompted, or pipe it in.",
            )
        case _:
            raise WebError(Code.INVALID_INPUT, "That is no key command.", f"Use {_KEY_FORMS}.")


def _config(web: Web, options: argparse.Namespace) -> None:
    match options.words:
        case [] | ["list"]:
            print_frame(web.settings(), options.format)
        case ["get", name]:
            table = web.settings()
            if (found := table[[f"{one}.".startswith(f"{name}.") for one in table.index]]).empty:
                fix = f"{suggestion(name, table.index)}`webmagic config` lists them."
                raise WebError(Code.INVALID_INPUT, f"There is no setting {name}.", fix)
            print_frame(found, options.format)
        case ["set", name, *words] if words:
            web.session.home.settings_files.save_typed(name, " ".join(words))
        case ["unset", name]:
            web.configure({name: None})
        case ["path"]:
            print(web.session.home.settings_files.config_path)
        case _:
            fix = f"Use {_CONFIG_FORMS}."
            raise WebError(Code.INVALID_INPUT, "That is no config command.", fix)


def _doctor(web: Web, options: argparse.Namespace) -> int:
    table = web.doctor(paid=options.paid)
    print_frame(table, options.format)
    return int((table["status"] == "failed").any())
