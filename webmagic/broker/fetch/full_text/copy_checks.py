"""Whether a document is the work that was asked for, and whether it is all of it.

Both err towards no: a copy that is passed over costs one more request.
"""

from __future__ import annotations

import re
from itertools import pairwise

from webmagic.documents.page import NO_FULL_TEXT, PAYWALLED
from webmagic.providers.scholarly.work_record import WorkRecord
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.text.folding import fold_to_letters

_OPENING_CHARS = 2500  # a repository's cover sheet, or a paper's own heading
_DISTINCTIVE_TITLE = 25  # letters; a shorter title could be a phrase of any text
_SHORT_PAPER_WORDS = 600
_FULL_PAGE_WORDS = 150  # more than a slide or a plate has
_LIST_CHARS = 2000  # about ten references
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
    r"^[#*\d. ]*(?:r[eé]f[eé]ren[cz]\w+(?: and notes| cited)?|bibliogra\w+|literatur\w*"
    r"|(?:literature|works) cited)[*: ]*$",
    re.IGNORECASE | re.MULTILINE,
)
_YEAR = re.compile(r"\b(?:19|20)\d\d[a-z]?\b")
# Prose cites years too, but with no initials and no runs of pages.
_INITIALS_OR_PAGES = re.compile(r"[a-z],? [A-Z]{1,2}[.,]|\b[A-Z]\. [A-Z]|[:,] ?\d+[-–]\d+")
_NUMBERED_ENTRY = re.compile(
    r"(?<!\S)\\?\[?\d{1,3}\\?[\].] +(?:[A-Z]\. ?[A-Z]|[A-Z][\w-]+,? [A-Z]{1,2}\b)"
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
        return _is_whole_pdf(text, found.page_starts or [0], work.pages)
    if found.document != "html" or PAYWALLED in notice or _PREVIEW.search(text):
        return False
    sections = _body_sections(text)
    return len(sections) > 1 and sum(sections) >= _PAGE_BODY_WORDS


def _is_whole_pdf(text: str, page_starts: list[int], printed: int | None) -> bool:
    """It must have as many pages as the printed work, or go on to a list of references."""
    words = [len(text[start:end].split()) for start, end in pairwise([*page_starts, len(text)])]
    full_pages = sum(on_page >= _FULL_PAGE_WORDS for on_page in words)
    # Another typesetting may be shorter than the printed work, but not by so much.
    if sum(words) < _SHORT_PAPER_WORDS or full_pages < max(2, (printed or 0) / 3):
        return False
    has_every_page = printed and len(words) >= printed and full_pages >= printed * 2 / 3
    return bool(has_every_page and not _PREVIEW.search(text)) or _reaches_references(text)


def _reaches_references(text: str) -> bool:
    """A table of contents has the heading too, but neither a paper before it nor entries after."""
    for heading in _REFERENCES.finditer(text):
        before, after = text[: heading.start()], text[heading.end() :][:_LIST_CHARS]
        entries = min(len(_YEAR.findall(after)), len(_INITIALS_OR_PAGES.findall(after)))
        if entries >= 3 and len(before.split()) >= _SHORT_PAPER_WORDS:
            return True
    # Some journals print no heading, and number the entries: look for eight close together.
    starts = [entry.start() for entry in _NUMBERED_ENTRY.finditer(text)]
    return any(last - first < _LIST_CHARS for first, last in zip(starts, starts[7:], strict=False))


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
