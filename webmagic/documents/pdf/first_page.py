"""A PDF's title, authors and DOI, from its properties and its first page."""

from __future__ import annotations

import re

from webmagic.documents.pdf.authors import authors_of
from webmagic.documents.pdf.content.geometry import Block
from webmagic.documents.pdf.prose.hyphens import LineJoiner
from webmagic.text import one_line
from webmagic.text.folding import fold, fold_to_letters
from webmagic.works.identifiers import find_doi

_LEFTOVER_TITLE = re.compile(
    r"""^microsoft\ \w+\ -\  | ^(?:untitled|unknown|no\ title|sans\ titre|unbenannt)\b
      | \.(?:docx?|pdf|dvi|tex|indd|qx[dp]|pptx?|rtf|xlsx?|od[tps]|e?ps|wpd|fm|txt|html?|cdr|ai)$
      | ^[\W\d]*$ | \d\.\.\d+$ | ^doi:  # typesetters leave a job number and its range of pages
      | ^(?:[a-z]:\\|/\w+/|file:) | ^\S*_\S*$
      | ^(?:(?:microsoft|ms)\ )?(?:powerpoint|word|excel)[-\ ]?\w*$ | ^\w+(?:\ \w+)?\ powerpoint$
      | ^(?:slide|folie|diapositiv[ae]|presentation|do[ck]ument[o]?|book|sheet|layout|title|print
           |draft|template|paper|manuscript|main|full\ page\ photo)\ ?\d*$""",
    re.IGNORECASE | re.VERBOSE,
)
_SECTION = re.compile(r"\d+(?:\.\d*)+ ")
_PRINTED_DOI = re.compile(r"\bdoi(?:\.org/|:? ?)(10\.\S+)", re.IGNORECASE)


def title_and_authors(
    properties: dict[str, str], first_page: list[Block], body_size: float
) -> tuple[str | None, tuple[str, ...]]:
    """The properties come first, unless they hold what a program or a computer left there."""
    printed_title, below_title = _heading(first_page, body_size)
    page = fold_to_letters(" ".join(line for block in first_page for line in block.lines))
    title = properties["Title"]
    if _LEFTOVER_TITLE.search(title) or fold_to_letters(title) == fold_to_letters(
        properties["Creator"]
    ):
        title = ""
    elif printed_title and not _shares_words(title, page):
        title = ""  # a template's, or that of the document that this one was copied from
    return title or printed_title or None, authors_of(properties, first_page, below_title)


def printed_doi(first_page: list[Block]) -> str | None:
    """Several DOIs on the first page are references, and none can be taken for the paper's own."""
    text = "\n".join(line for block in first_page for line in block.all_lines)
    dois = {find_doi(printed) for printed in _PRINTED_DOI.findall(text)}
    return dois.pop() if len(dois) == 1 else None


def _shares_words(title: str, page: str) -> bool:
    words = re.findall(r"\w{4,}", fold(title))
    return sum(word in page for word in words) >= len(words) / 3


def _heading(blocks: list[Block], body_size: float) -> tuple[str, list[Block]]:
    """Return the one run of text that is clearly larger than the rest, and what follows it."""
    worded = [block for block in blocks if block.size and len("".join(block.lines)) >= 10]
    largest = max((block.size for block in worded), default=0)
    large = [at for at, block in enumerate(worded) if block.size > 0.93 * largest]
    if largest < 1.3 * body_size or large[-1] - large[0] >= len(large):
        return "", []
    title, *rest = (line for at in large for line in worded[at].lines)
    joiner = LineJoiner(block.lines for block in blocks)
    for line in rest:
        title = "".join(joiner.join(title, line))
    title = one_line(title.rstrip("*∗†‡"))
    if not 2 < len(title.split()) < 50 or _SECTION.match(title) or title[0].islower():
        return "", []
    return title, worded[large[-1] + 1 :]
