"""The two reasons why a stored file cannot be used."""

from __future__ import annotations

from webmagic.errors import Code, WebError


class CorruptFile(WebError):
    """A file that is missing, altered or malformed. `finding` names it, and what is wrong."""

    finding: str


class NeedsNewerVersion(WebError):
    """A record of an unknown kind or a later format. It is not damage, and we cannot judge it."""

    finding: str
    is_unknown_kind: bool


def corrupt(
    where: str,
    problem: str,
    fix: str = "Restore an intact copy, or remove that file if you do not need it.",
) -> CorruptFile:
    error = CorruptFile(Code.STORE_DAMAGED, f"{where} {problem}.", fix)
    error.finding = f"{where} {problem}"
    return error


def check_format(where: str, number: object, newest: int | None) -> None:
    """Raise unless we can read a record. `newest` is None for a kind that we do not know."""
    if type(number) is not int or number < 1:
        raise corrupt(where, "has no valid format number")
    if newest is None or number > newest:
        if newest is None:
            reason = "is of a kind that this one does not know"
        else:
            reason = f"has format {number}, and this one reads format {newest}"
        finding = f"{where} needs a newer webmagic: it {reason}"
        error = NeedsNewerVersion(Code.INVALID_INPUT, f"{finding}.", "Upgrade webmagic to open it.")
        error.finding, error.is_unknown_kind = finding, newest is None
        raise error
