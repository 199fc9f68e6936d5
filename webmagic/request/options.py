"""How an option is declared, and the checks on values that several options share."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable
from datetime import date
from typing import Annotated, Any, NamedTuple, TypedDict

from webmagic.errors import Code, WebError
from webmagic.text import one_line
from webmagic.text.option_names import spell


class Option(NamedTuple):
    """One argument of a function, which is also a flag of its magic and of its command."""

    help: str
    metavar: str = ""  # what the flag's value is called; none for a switch
    # Checks a value and returns it as JSON for the request's identity, or raises `Expected`.
    # An option without it steers the call, and is no part of what is asked.
    parse: Callable[[Any], Any] | None = None
    repeats: bool = False  # the flag may be given again, or with commas
    choices: tuple[str, ...] = ()  # offered by tab completion
    from_settings: bool = False  # a setting supplies it when the call does not
    takes_object: bool = False  # on a magic, its flag may name a variable that holds a dict


class CacheOptions(TypedDict, total=False):
    refresh: Annotated[bool, Option("bypass every cache")]
    repin: Annotated[bool, Option("refresh, and move the open archive's pin")]


class Expected(ValueError):
    """Raised by an option's `parse`, with what it would have taken."""


def bad_value(name: str, given: object, expected: object) -> WebError:
    cause = f"{spell(name)} cannot be {one_line(repr(given), 60)}."
    return WebError(Code.INVALID_INPUT, cause, f"Give {expected}.")


def parse_words(given: Any) -> list[str]:
    """Split a text, or each of a list of texts, at commas and spaces."""
    texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise Expected("text, or a list of texts")
    return " ".join(texts).replace(",", " ").split()


def parse_day(
    given: Any, expected: str = "a year, or a date such as 2020-06-30", *, in_year: str = "07-02"
) -> str:
    """A bare year means its `in_year`: by default the middle, which is nearest to all of it."""
    text = given.isoformat()[:10] if isinstance(given, date) else str(given).strip()
    if re.fullmatch(r"[12]\d{3}", text):
        text = f"{text}-{in_year}"
    with contextlib.suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text).isoformat()
    raise Expected(expected)


def parse_providers(given: Any) -> list[str | None]:
    """Return the names, or one None to leave the choice to the settings."""
    if given is None:
        return [None]
    with contextlib.suppress(Expected):
        names = dict.fromkeys(word.lower() for word in parse_words(given))
        if names and ("auto" not in names or len(names) == 1):
            return [*names]
    raise bad_value("provider", given, "auto, or one or more providers' names")


def parse_ignored(given: Any) -> tuple[str, ...]:
    try:
        return tuple(word.lower() for word in parse_words(given))
    except Expected:
        raise bad_value("ignore", given, "names of headers, cookies or parameters") from None
