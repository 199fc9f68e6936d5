"""The stages of screening, and what can be decided at each."""

from __future__ import annotations

from collections.abc import Collection

# The decisions that settle a work. Any other leaves it undecided.
SETTLING = {
    "screening": ("include", "exclude", "automation"),
    "eligibility": ("include", "exclude", "not retrieved"),
}
STAGES = tuple(SETTLING)
DECISIONS = ("include", "exclude", "maybe", "conflict", "not retrieved", "automation")
_SPELLINGS = {
    **dict.fromkeys(("included", "yes", "y", "true", "1", "1.0"), "include"),
    **dict.fromkeys(("excluded", "no", "n", "false", "0", "0.0"), "exclude"),
}


def decision_in(cell: str) -> str:
    """Return a cell as `DECISIONS` would spell it. It may be none of them."""
    word = " ".join(cell.lower().replace("_", " ").split())
    return _SPELLINGS.get(word, word)


def choices(stage: str) -> tuple[str, ...]:
    return (*SETTLING[stage], "maybe")


def outcome_of(votes: Collection[str]) -> str:
    """Return what some votes come to. A blank is no vote."""
    cast = set(votes) - {""}
    return "conflict" if len(cast) > 1 else "".join(cast)
