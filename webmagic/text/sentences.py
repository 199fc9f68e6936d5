"""Where a sentence ends."""

import re
from itertools import pairwise

_ABBREVIATIONS = ("[A-Za-z]", "Dr", "Mr", "Mrs", "Ms", "Prof", "St", "vs", "al")
_WORD_START = r"\b(?<!\w['’])"  # the t of "isn't" is no initial
ABBREVIATION = re.compile(rf"{_WORD_START}(?:{'|'.join(_ABBREVIATIONS)})\.(?= |[A-Za-z]\.)")

_NO_ABBREVIATION = "".join(rf"(?<!{_WORD_START}{word}\.)" for word in _ABBREVIATIONS)
_NO_ORDINAL = r"(?<!(?<!\S)\d\.)(?<!(?<!\S)\d\d\.)"  # as in a numbered list, or "3. Mai"
_CLOSING = r"""['"”’]?\)?(?:\[\w+\])*+"""  # a quotation mark, a parenthesis and footnote marks
# A match runs from the stop to the next sentence, which begins with no small letter.
SENTENCE_END = re.compile(rf"[.!?]{_NO_ABBREVIATION}{_NO_ORDINAL}{_CLOSING}\s++(?=[^a-z])|[。！？]")


def sentences_in(text: str) -> list[str]:
    """Cut a text after each sentence and each line."""
    sentences = []
    for line in text.split("\n"):
        ends = [0, *(found.end() for found in SENTENCE_END.finditer(line)), len(line)]
        sentences += [line[start:end].strip() for start, end in pairwise(ends)]
    return list(filter(None, sentences))
