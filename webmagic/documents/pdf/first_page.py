"""A PDF's title, authors and DOI, from its properties and its first page."""

from __future__ import annotations

import re

from webmagic.documents.html.metadata.authors import split_names
from webmagic.documents.pdf.content.geometry import END_SCRIPT, SUPERSCRIPT, Block
from webmagic.documents.pdf.prose.hyphens import LineJoiner
from webmagic.text import one_line
from webmagic.text.folding import fold, fold_to_letters
from webmagic.works.identifiers import find_doi
from webmagic.works.names import PARTICLES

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
# Accounts, and the brands that computers and programs come registered to.
_NOT_AN_AUTHOR = re.compile(
    r"""(?:\w+\ ){0,3}(?:user|customer|owner|admin(?:istra\w+)?|utilisateur|usuario|benutzer)\d*
      | author|unknown|anonymous|default|guest
      | (?:microsoft|adobe|apple|dell|hp|hewlett.packard|lenovo|acer|asus|toshiba|samsung|sony|canon
          |xerox|ricoh|epson|nitro|foxit|aspose|canva)
        (?:\ (?:inc|corp\w*|office|company|systems)\.?)*""",
    re.IGNORECASE | re.VERBOSE,
)
_SECTION = re.compile(r"\d+(?:\.\d*)+ ")
_PRINTED_DOI = re.compile(r"\bdoi(?:\.org/|:? ?)(10\.\S+)", re.IGNORECASE)
_MARK = rf"[\d⁰¹²³⁴-⁹*†‡§∗]+|{SUPERSCRIPT}[^{END_SCRIPT}]*{END_SCRIPT}"
_AFFILIATION_MARK = re.compile(rf"\s*(?:{_MARK})(?:\s*,?\s*(?:{_MARK}))*+")
_NAME_WORD = re.compile(r"[^\W\d_][^\W\d_]*(?:[-'’.][^\W\d_]*)*")


def title_and_authors(
    properties: dict[str, str], first_page: list[Block], body_size: float
) -> tuple[str | None, tuple[str, ...]]:
    """The properties come first, unless they hold what a program or a computer left there."""
    printed_title, printed_authors = _heading(first_page, body_size)
    page = fold_to_letters(" ".join(line for block in first_page for line in block.lines))
    makers = fold_to_letters(f"{properties['Creator']} {properties['Producer']}")
    title, author = properties["Title"], properties["Author"]
    if _LEFTOVER_TITLE.search(title) or fold_to_letters(title) == fold_to_letters(
        properties["Creator"]
    ):
        title = ""
    elif printed_title and not _shares_words(title, page):
        title = ""  # a template's, or that of the document that this one was copied from
    is_one_word = " " not in author and "," not in author and author.isascii()
    is_printed = re.search(rf"\b{re.escape(author)}\b", " ".join(_lines(first_page)))
    if _NOT_AN_AUTHOR.fullmatch(author) or (
        not is_printed and (is_one_word or fold_to_letters(author) in makers)
    ):
        author = ""
    return title or printed_title or None, split_names(author) or printed_authors


def printed_doi(first_page: list[Block]) -> str | None:
    """Several DOIs on the first page are references, and none can be taken for the paper's own."""
    dois = {find_doi(printed) for printed in _PRINTED_DOI.findall("\n".join(_lines(first_page)))}
    return dois.pop() if len(dois) == 1 else None


def _lines(blocks: list[Block]) -> list[str]:
    cells = [cell for block in blocks for row in block.rows for cell in row]
    return [line for block in blocks for line in block.lines] + cells


def _shares_words(title: str, page: str) -> bool:
    words = re.findall(r"\w{4,}", fold(title))
    return sum(word in page for word in words) >= len(words) / 3


def _heading(blocks: list[Block], body_size: float) -> tuple[str, tuple[str, ...]]:
    """The title is the one run of text that is clearly larger than all the rest."""
    worded = [block for block in blocks if block.size and len("".join(block.lines)) >= 10]
    largest = max((block.size for block in worded), default=0)
    large = [at for at, block in enumerate(worded) if block.size > 0.93 * largest]
    if largest < 1.3 * body_size or large[-1] - large[0] >= len(large):
        return "", ()
    title, *rest = (line for at in large for line in worded[at].lines)
    joiner = LineJoiner(block.lines for block in blocks)
    for line in rest:
        title = "".join(joiner.join(title, line))
    title = one_line(title.rstrip("*∗†‡"))
    if not 2 < len(title.split()) < 50 or _SECTION.match(title) or title[0].islower():
        return "", ()
    return title, _authors(_lines(worded[large[-1] + 1 :]) or [""])


def _authors(below_title: list[str]) -> tuple[str, ...]:
    """Accept only a whole list, "A B, C D and E F", in which a name has an affiliation mark."""
    line, *more = below_title
    for following in more:
        if not (following.startswith((",", "and ")) or line.rstrip().endswith((",", " and"))):
            break
        line += " " + following
    plain = _AFFILIATION_MARK.sub("", line)
    names = [one_line(name) for name in re.split(r",\s*and\s|,|\sand\s|\s&\s", plain)]
    is_list = plain != line and re.search(r"\s(?:and|&)\s", plain)
    return tuple(names) if is_list and all(map(_is_name, names)) else ()


def _is_name(text: str) -> bool:
    words = [word for word in text.split() if word not in PARTICLES]
    return 1 < len(words) <= 5 and all(w[0].isupper() and _NAME_WORD.fullmatch(w) for w in words)
