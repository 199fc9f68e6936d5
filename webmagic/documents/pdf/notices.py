"""Say which pages' text cannot be trusted, and why."""

from __future__ import annotations

from itertools import groupby

from webmagic.documents.pdf.words import PageWords
from webmagic.text import count

NO_TEXT = "No text was found on {}: blank, scanned or damaged."
GARBLED = "The text may be garbled on {}, where a font does not say which letters it draws."
OCR = "The text is a hidden layer on {}, as OCR leaves over a scan, and may have mistakes."
LIGATURES = "Letters may be missing on {}, where a font gives a pair such as fi as one letter."
NO_LAYOUT = "The layout of {} could not be read, so columns, tables and form fields may be wrong."

_GARBLED_SHARE = 0.1
_GARBLED_LETTERS = 30  # a line's worth, however much else the page has
_RANGES_LISTED = 10


def doubt_about(page: PageWords) -> str | None:
    """Return the notice for a page that has words. Odd symbols in formulas do not earn one."""
    doubtful = [*page.unmapped, *(w.text for w in page.words if w.text.count("\ufffd") > 1)]
    in_words = sum(len(text) for text in doubtful if len(text) > 3)
    share = sum(len(text) for text in doubtful if text != "\ufffd") / sum(
        len(w.text) for w in page.words
    )
    lost = sum(word.text == "\ufffd" for word in page.words) / len(page.words)
    if in_words >= _GARBLED_LETTERS or share >= _GARBLED_SHARE or lost > 0.5:
        return GARBLED
    return OCR if page.invisible else LIGATURES if page.drops_ligatures else None


def notice(doubts: list[str | None]) -> str | None:
    """`doubts` has one of this module's notices, or None, for each page."""
    sentences = []
    for doubt in dict.fromkeys(filter(None, doubts)):
        numbers = [number for number, each in enumerate(doubts, 1) if each == doubt]
        share = f"{len(numbers):,} of {count(len(doubts), 'page')}"
        sentences.append(doubt.format(f"{share} ({_ranges(numbers)})"))
    return " ".join(sentences) or None


def _ranges(numbers: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    listed = [f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return ", ".join(listed[:_RANGES_LISTED]) + ("…" if len(listed) > _RANGES_LISTED else "")
