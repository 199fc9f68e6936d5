"""Compare an extracted text with a page's label, word by word."""

from __future__ import annotations

import html
import re
import unicodedata
from collections import Counter

from dataset import Labelled

# Markdown that would otherwise count as words, or split one.
_SYNTAX = re.compile(
    r"""(?<=\])\((?:\\.|[^\\()]|\([^()]*\))*\)   # a link's URL
      | ^[>\ \t]*```.*                           # a code fence, with its language
      | ^[-+*•#>\ \t]*(?:\d{1,3}\\?[.)]\ +)+     # a list item's number
      | </?su[bp]> | [`*\xad\u200b]""",
    re.VERBOSE | re.MULTILINE,
)
_KANA_OR_HAN = re.compile(r"[\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff]")


def words(text: str) -> list[str]:
    """Return case-folded words. In Chinese and Japanese, each character counts as one."""
    plain = html.unescape(_SYNTAX.sub("", text).replace("<br>", " "))
    folded = unicodedata.normalize("NFKC", plain).casefold()
    return re.findall(r"[^\W_]+", _KANA_OR_HAN.sub(r" \g<0> ", folded))


def word_f1(found: list[str], wanted: list[str]) -> float:
    return _f1((Counter(found) & Counter(wanted)).total(), len(found), len(wanted))


def page_f1(text: str, page: Labelled) -> float:
    """Score by words, or by phrases for a page whose whole text is not labelled."""
    if page["expected_text"] is not None:
        return word_f1(words(text), words(page["expected_text"]))
    letters = "".join(words(text))
    wanted, unwanted = (
        [key in letters for phrase in page[label] if (key := "".join(words(phrase)))]
        for label in ("must_have", "must_not_have")
    )
    return _f1(sum(wanted), sum(wanted) + sum(unwanted), len(wanted))


def _f1(right: int, found: int, wanted: int) -> float:
    return 2 * right / (found + wanted) if right else 0.0
