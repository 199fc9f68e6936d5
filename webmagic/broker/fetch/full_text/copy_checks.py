"""Whether a document is the work that was asked for, and whether it is all of it.

Both err towards no: a copy that is passed over costs one more request.
"""

from __future__ import annotations

import re

from webmagic.documents.page import NO_FULL_TEXT, PAYWALLED
from webmagic.providers.scholarly.work_record import WorkRecord
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.text.folding import fold_to_letters

_OPENING_CHARS = 2500  # a repository's cover sheet, or a paper's own heading
_DISTINCTIVE_TITLE = 25  # letters; a shorter title could be a phrase of any text
_SHORT_PAPER_WORDS = 600
_PAGE_BODY_WORDS = 1200  # well past the longest abstract
_PARAGRAPH_WORDS = 40  # lists of authors, links and references have shorter lines

_ABOUT_ANOTHER = re.compile(
    r"""\W*(?: (?:author\ |publisher\ )?correction | erratum | corrigendum | addendum
        | retraction | (?:comment(?:ary)?|reply|response)\ (?:on|to) | peer\ review\ file
        | (?:supplement(?:ary|al)|supporting)\ (?:information|materials?|appendix|data|methods)
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_PREVIEW = re.compile(
    r"preview of subscription content|^#+ section snippets|^#+ access options"
    r"|(?:sign|log) in to (?:access|view|read) (?:the |this )?(?:full|article|content)"
    r"|(?:purchase|buy|rent|get full access to) this (?:article|chapter)"
    r"|(?:included|shown|available) in this preview"
    r"|you do not (?:currently )?have (?:full )?access",
    re.IGNORECASE | re.MULTILINE,
)
_REFERENCES = re.compile(
    r"^[#*\d. ]*(?:references(?: and notes)?|bibliography|(?:literature|works) cited)[*: ]*$",
    re.IGNORECASE | re.MULTILINE,
)
_HEADING = re.compile(r"^#{1,6} +(.*)$", re.MULTILINE)
_FRONT_MATTER = re.compile(r"abstract|summary|highlights|significance|key ?(?:words|points)", re.I)
_BACK_MATTER = re.compile(
    r"\W*(?:references|bibliography|literature cited|cited by|citing|acknowledg|comments"
    r"|(?:similar|related|recommended) (?:articles|content|items|papers))",
    re.IGNORECASE,
)


def is_the_work(found: FetchSnapshot, work: WorkRecord, *, by_identifier: bool) -> bool:
    """`by_identifier` says that it was asked for by the work's own id, and so needs no proof."""
    if work.title and not _ABOUT_ANOTHER.match(work.title):
        first_lines = [line for line in (found.text or "")[:1000].splitlines() if line][:2]
        if any(map(_ABOUT_ANOTHER.match, [found.title or "", *first_lines])):
            return False
    wanted, title = fold_to_letters(work.title or ""), fold_to_letters(found.title or "")
    if found.doi and work.ids.doi:
        # A preprint has a DOI of its own, and the same title.
        is_preprint = found.doi.lower().startswith("10.48550/") and by_identifier
        return found.doi.lower() == work.ids.doi or is_preprint or bool(wanted and wanted == title)
    if by_identifier:
        return True
    if len(wanted) < _DISTINCTIVE_TITLE:
        return bool(wanted) and wanted == title
    # A web page's text may list many works, but a PDF's title is only a guess.
    opening = (found.text or "")[:_OPENING_CHARS] if found.document == "pdf" else ""
    return wanted in title or wanted in fold_to_letters(opening)


def is_whole(found: FetchSnapshot, work: WorkRecord) -> bool:
    text, notice = found.text or "", found.notice or ""
    if found.document == "jats":
        return NO_FULL_TEXT not in notice
    if found.document == "pdf":
        pages = len(found.page_starts or ())
        # Another typesetting may be shorter than the printed work, but it reaches the references.
        if (pages < (work.pages or 0) or _PREVIEW.search(text)) and not _REFERENCES.search(text):
            return False
        # Publishers give away a first page or two, and a meeting's abstract fills one.
        is_long_enough = pages >= (work.pages or 2) and len(text.split()) >= _SHORT_PAPER_WORDS
        return bool(text) and (pages > 2 or is_long_enough)
    if found.document != "html" or PAYWALLED in notice or _PREVIEW.search(text):
        return False
    sections = _body_sections(text)
    return len(sections) > 1 and sum(sections) >= _PAGE_BODY_WORDS


def _body_sections(markdown: str) -> list[int]:
    """Count the words of prose under each heading between the abstract and the references."""
    _, *parts = _HEADING.split(markdown)
    sizes = []
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        if _BACK_MATTER.match(heading):
            break
        if not _FRONT_MATTER.search(heading[:40]):
            lengths = (len(line.split()) for line in text.splitlines())
            sizes.append(sum(length for length in lengths if length >= _PARAGRAPH_WORDS))
    return list(filter(None, sizes))
