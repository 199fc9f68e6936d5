"""Read a column of text as numbers, but only when that can be done without a guess."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from webmagic.text.markdown import LINK_TARGET

_MISSING = frozenset(["", "-", "–", "—", "−", "--", "..", "...", "…", "?", "n/a", "na", "n.a."])
_FOOTNOTE = re.compile(r"(?:\s?(?:[*†‡§¶]|\[\w{1,3}\]|\^[a-z](?:,[a-z])*+))++$")
_CELL = re.compile(
    r"""(?P<sign>[-+−–]?) (?P<currency>[$€£¥₹]?) \ ? (?P<late_sign>[-−]?)
        (?P<digits>[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?)
        (?: [eE](?P<exponent>[-+−]?[0-9]{1,3}) | \ ?[×x·]\ ?10(?P<power>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}) )?
        \ ?(?P<unit>[%‰€$£]?)""",
    re.VERBOSE,
)
_PLAIN = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
# By decimal mark. A leading zero makes a code, not a number. India groups by twos.
_DIGITS = {
    mark: re.compile(
        rf"(0|[1-9]\d*|[1-9]\d{{0,2}}([{group}'’ ])\d{{3}}(?:\2\d{{3}})*{more})(?:[{mark}](\d+))?"
    )
    for mark, group, more in ((".", ",", r"|[1-9]\d?(?:,\d\d)+,\d{3}|"), (",", ".", ""))
}
_POINT_LANGUAGES = re.compile(r"en|ga|he|hi|ja|ko|ms|ta|th|tl|zh|de-ch|de-li|es-mx|es-us")
_COMMA_LANGUAGES = re.compile(
    r"bg|ca|cs|da|de|el|es-ar|es-cl|es-co|es-es|et|fi|fr|hr|hu|id|it|lt|lv|nb"
    r"|nl|nn|no|pl|pt|ro|ru|sk|sl|sr|sv|tr|uk|vi"
)
# Figures that only one decimal mark fits, and that are no section, date, interval or list.
_TELLING_FIGURE = {
    mark: re.compile(
        rf"""(?<![\w.,/\[({{]) (?<!<sup>) (?: 0[{mark}]\d+ | \d+[{mark}]\d\d?(?=\ ?[%‰°€±])
            | (?<=[$£€±])\d+[{mark}]\d\d? | \d{{1,3}}(?:[{group}]\d{{3}})+[{mark}]\d+
            | \d\d?(?:[{group}]\d{{3}}){{2,}} ) (?![.,]?\d)""",
        re.VERBOSE,
    )
    for mark, group in (".,", ",.")
}
_LEAST_FIGURES = 3  # different ones, since one or two may be a version, a time or an address
_MAYBE_DECIMAL_COMMA = re.compile(r"(?<![\w.,\[({>])\d+,\d\d?(?!,?\d)")
_WORD = re.compile(r"[^\W\d]{2,}")
_ONLY_ENGLISH = frozenset(["the", "and", "with", "that", "from", "this", "were", "which"])
_VERSION = re.compile(r"\d+\.\d+")
# A whole column, a cell to a line, of short figures with no unit or note.
_BARE_COLUMN = re.compile(r"(?:(?:-?[0-9][0-9.,]{0,14})?\n)*+")
_SHAPE = str.maketrans("23456789", "1" * 8, "-")  # what decides whether a decimal mark fits


class Numbers(NamedTuple):
    values: list[int | float | None]
    unit: str


class Typed(str):
    """The text of a cell whose value the file states, as a spreadsheet's does."""

    __slots__ = ("value",)
    value: object

    @classmethod
    def of(cls, value: object) -> Typed:
        text = cls(value)
        text.value = value
        return text


def readings(texts: Sequence[str]) -> dict[str, Numbers]:
    """Return the column as numbers under each decimal mark that fits every one of its cells."""
    is_typed = Typed in map(type, texts)
    lines = "\n".join([*texts, ""])
    if not is_typed and _BARE_COLUMN.fullmatch(lines) and lines.count("\n") == len(texts):
        return _bare_readings(texts, lines)
    cells: list[re.Match[str] | None] = []
    for text in texts:
        if len(text) > 60:
            return {}
        if not text[-1:].isdigit():
            text = _FOOTNOTE.sub("", text)
        if text.lower() in _MISSING:
            cells.append(None)
        elif (cell := _CELL.fullmatch(text)) and not (cell["sign"] and cell["late_sign"]):
            cells.append(cell)
        else:
            return {}
    units = {cell["currency"] + cell["unit"] for cell in cells if cell}
    if len(units) != 1 or (not is_typed and _are_versions([cell[0] for cell in cells if cell])):
        return {}
    found = {}
    for mark in ".,":
        try:
            found[mark] = Numbers([cell and _value(cell, mark) for cell in cells], *units)
        except ValueError:
            continue
    return found


def _bare_readings(texts: Sequence[str], lines: str) -> dict[str, Numbers]:
    """Read the commonest kind of column at once, which is five times as quick as by the cell."""
    if not any(texts) or _are_versions(texts):
        return {}
    found, shapes = {}, set(lines.translate(_SHAPE).split())
    for mark, group in (".,", ",."):
        if all(map(_DIGITS[mark].fullmatch, shapes)):
            plain = lines[:-1].replace(group, "").replace(mark, ".").split("\n")
            convert = float if mark in lines else int
            values = [convert(one) if one else None for one in plain]
            found[mark] = Numbers(values, "")
    return found


def _value(cell: re.Match[str], mark: str) -> int | float:
    if isinstance(cell.string, Typed) and isinstance(cell.string.value, int | float):
        return cell.string.value
    sign, late_sign, written, exponent, power = cell.group(
        "sign", "late_sign", "digits", "exponent", "power"
    )
    if not (digits := _DIGITS[mark].fullmatch(written)):
        raise ValueError("not a number with this decimal mark")
    grouped, separator, fraction = digits.groups()  # India's grouping captures no separator
    whole = ("-" if sign not in "+" or late_sign else "") + grouped.replace(separator or ",", "")
    if not (fraction or exponent or power):
        if abs(integer := int(whole)) > 2**53:
            raise ValueError("too long to hold exactly, and more likely an identifier")
        return integer
    value = float(f"{whole}.{fraction or 0}e{(exponent or power or '0').translate(_PLAIN)}")
    if math.isinf(value):
        raise ValueError("out of range")
    return value


def _are_versions(texts: Sequence[str]) -> bool:
    """Whether these run like 3.9, 3.10, 3.11, where reading 3.10 as 3.1 would be wrong."""
    majors = [text.removesuffix(".10") for text in texts if text.endswith(".10")]
    earlier = {f"{major}.{minor}" for major in majors for minor in "19"}
    return not earlier.isdisjoint(texts) and all(map(_VERSION.fullmatch, filter(None, texts)))


def marks_shown_by(columns: Iterable[dict[str, Numbers]]) -> set[str]:
    """Return the decimal marks of the columns that allow only one."""
    return {next(iter(column)) for column in columns if len(column) == 1}


def mark_in_text(markdown: str) -> tuple[str | None, str]:
    """Return the decimal mark that a document's figures or its language settle, and which did."""
    text = LINK_TARGET.sub("]", markdown)
    points, commas = (len(set(_TELLING_FIGURE[mark].findall(text))) for mark in ".,")
    if max(points, commas) >= _LEAST_FIGURES:
        mark = "." if points > 10 * commas else "," if commas > 10 * points else None
        return mark, "the figures in the text"
    words = _WORD.findall(text.lower())
    is_english = sum(word in _ONLY_ENGLISH for word in words) >= max(5, len(words) / 15)
    # Many write English with the decimal comma of their own language.
    is_doubtful = commas or _MAYBE_DECIMAL_COMMA.search(text)
    return "." if is_english and not is_doubtful else None, "the text's language (English)"


def mark_of_language(language: str | None) -> str | None:
    tag = (language or "").lower()
    for name in (tag, tag.partition("-")[0]):
        if _POINT_LANGUAGES.fullmatch(name):
            return "."
        if _COMMA_LANGUAGES.fullmatch(name):
            return ","
    return None
