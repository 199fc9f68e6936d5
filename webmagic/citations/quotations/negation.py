"""Whether the words left out of a quotation negate a clause that is quoted.

With no parser, a clause ends at punctuation or at a conjunction. Doubt counts against the
quotation: its author can quote a few more words, and a reader cannot know what was cut.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from webmagic.text.sentences import ABBREVIATION, SENTENCE_END
from webmagic.text.words import LETTER

_WORDS = (
    "not(?! only| just| merely| least)|no(?!\\. ?\\d| doubt| matter)|never|none|nor|neither"
    "|nobody|nothing|nowhere|cannot|without|hardly|scarcely|barely|rarely|seldom|unable|unlikely"
    "|untrue|fail(?:s|ed|ure)?(?= to\\b)|refus(?:es?|ed)(?= to\\b)|den(?:y|ies|ied)"
    "|(?:false|myth)(?= that\\b)"
    "|nicht(?! nur)|nichts|kein(?:e[mnrs]?|eswegs)?|niemals|niemand|nie|ohne|weder|kaum"  # German
    "|ne|pas|jamais|aucune?|rien|sans|non|ni"  # French
    "|nunca|nadie|nada|ning[uú]n[ao]?|sin|tampoco|não|nem|nenhuma?|nessun[ao]?|senza"  # and kin
    "|niet|geen|nooit|zonder|ikke|inte|aldrig|ingen|nigdy|bez|не|ни|нет|без|никогда"
)
_UNSPACED = (
    "不(?![同仅僅过過断斷少])|[没沒无無]|未(?![来來])|[并並]非|ない|ません|なかっ|않|없|못|아니"
)
_NEGATION = re.compile(
    rf"(?<!{LETTER})(?<!{LETTER}-)(?:(?:{_WORDS})(?!{LETTER}|-{LETTER})|n'(?={LETTER}))"
    rf"|n't\b|{_UNSPACED}",
    re.IGNORECASE,
)
_CONJUNCTIONS = "but|because|although|though|while|whereas|however|aber|sondern|weil|mais|pero"
_PUNCTUATION = r"[.,;:!?](?!\w)|[。、()|—]| [-–] |(?<![ -~])[,;:!?]"
_CLAUSE_START = re.compile(
    rf"{_PUNCTUATION}|\b(?:{_CONJUNCTIONS}|and(?= (?:it|they|we|he|she|I|you|the|this|there)\b))\b"
)
# What these lead into is a clause of its own. Looking back they are no limit: "no sign that ...".
_SUBORDINATE = f"{_CONJUNCTIONS}|and|or|that|which|who|whose|when|where|if|unless|so|with|without"
_CLAUSE_END = re.compile(rf"{_PUNCTUATION}|\b(?:{_SUBORDINATE}|und|oder|et|qui|que)\b")
_OWN_CLAUSE = re.compile(rf" ?(?:\((?!not?\b)|(?:{_SUBORDINATE})\b)")
_STATEMENT_END = re.compile(rf"{SENTENCE_END.pattern}|;'? ")
_BETWEEN_PIECES = re.compile(r",(?!\d)|[—)]|(?=\()")
# "is not, however, safe" and "is, however, not safe" are each one clause.
_ASIDE = r"(?:,[^,.;:!?]{1,60},| ?\([^()]{1,60}\)| ?—[^—.]{1,60}—)"
_ASIDE_AT_END = re.compile(rf"{_ASIDE} ?$")
_ASIDE_AT_START = re.compile(rf"{_ASIDE} ?")


def negations_in(text: str) -> list[str]:
    found = (one[0].lower() for one in _NEGATION.finditer(text))
    return ["not" if word in ("n't", "cannot") else word for word in found]


def negations_before(before: str) -> list[str]:
    """Return those in the part of the quoted clause that comes before the quotation."""
    before = ABBREVIATION.sub("x", before)
    if aside := _ASIDE_AT_END.search(before):
        last_words = " ".join(before[: aside.start()].split()[-2:])
        if found := negations_in(last_words):
            return found
    return negations_in(_CLAUSE_START.split(before)[-1])


def negations_after(after: str) -> list[str]:
    """Return those in the rest of the quoted clause."""
    if aside := _ASIDE_AT_START.match(after):
        first_words = " ".join(after[aside.end() :].split()[:3])
        return negations_in(_CLAUSE_END.split(first_words, maxsplit=1)[0])
    return negations_in(_CLAUSE_END.split(after, maxsplit=1)[0])


def negations_between(gap: str) -> list[str]:
    """Return those that an ellipsis takes from the clauses on either side of it."""
    sentences = _STATEMENT_END.split(ABBREVIATION.sub("x", gap))
    if len(sentences) > 1:
        return negations_after(sentences[0]) + negations_before(sentences[-1])
    return [word for piece in _shared_pieces(gap) for word in negations_in(piece)]


def _shared_pieces(gap: str) -> Iterator[str]:
    """Leave out an aside that is dropped whole, such as ", which is not new,"."""
    first, *rest = _BETWEEN_PIECES.split(gap)
    yield first
    yield from (piece for piece in rest[:-1] if not _OWN_CLAUSE.match(piece))
    yield from rest[-1:]
