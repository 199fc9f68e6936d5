"""What an author's square brackets may stand for."""

from __future__ import annotations

import re

from webmagic.citations.quotations.negation import negations_in

MAX_REPLACED_WORDS = 8

_NUMBER = re.compile(
    r"""\d|\b(?:zero|(?<!\bthis[ ])(?<!\bthat[ ])one|two|three|four|five|six|seven|eight|nine|ten
      |eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|twenty|twice|half
      |(?:thir|for|fif|six|seven|eigh|nine)ty|(?:dozen|hundred|thousand|[mb]illion|trillion)s?
      |thirds?|quarters?|zwei|drei|vier|fünf|zehn|hundert|tausend|deux|trois|quatre|cinq|dix
      |mille|dos|tres|cuatro|cinco|diez|cien|mil)\b""",
    re.VERBOSE | re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]+")
_NOT_NAMES = re.compile(
    r"I|(?:it|its|he|his|she|her|they|their|them|we|our|you|your|my|this|that|these|those|the|an?"
    r"|such|some|both|there|er|sie|es|der|die|das|il|elle|ils|le|la|les|el)",
    re.IGNORECASE,
)
_OPPOSITE = re.compile(r"(?:un|in|im|il|ir|non|dis|anti|a)(?=\w{4})")


def fault_of(inserted: str, replaced: str, page: str) -> str | None:
    """Say why `[inserted]` may not stand for the source's `replaced`, which can be nothing."""
    if negations_in(inserted) or negations_in(replaced):
        return "the brackets add or replace a negation"
    if _NUMBER.search(inserted) or _NUMBER.search(replaced):
        return "the brackets add or replace a number"
    new, old = _WORD.findall(inserted), _WORD.findall(replaced)
    if _reverses(new, old) or _reverses(old, new):
        return "the brackets reverse a word"
    new_names, old_names = _names(new, page), _names(old, page)
    if new_names and old_names and new_names.isdisjoint(old_names):
        return "the brackets change a name"
    return None


def _reverses(these: list[str], those: list[str]) -> bool:
    others = {word.lower() for word in those}
    for word in map(str.lower, these):
        if (prefix := _OPPOSITE.match(word)) and word[prefix.end() :] in others:
            return True
        if word.endswith("less") and word[:-4] + "ful" in others:
            return True
    return False


def _names(words: list[str], page: str) -> set[str]:
    """A capital may only begin a sentence, and then the page is likely to have the word without."""
    capitalised = (word for word in words if word[0].isupper() and not _NOT_NAMES.fullmatch(word))
    return {word for word in capitalised if f" {word.lower()} " not in page}
