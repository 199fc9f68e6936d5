"""Read a calendar date from text, without ever guessing its day or the order of its numbers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime

from webmagic.text import string

# A line for each month: names read everywhere | only in pages | only in a search engine's results.
# Engines cut names short, and Polish ones cut short are other months in Czech and Croatian.
_MONTH_NAMES = """
january jan januar jänner janvier janv enero ene gennaio janeiro januari января | stycznia | ocak
february feb februar février févr febrero febbraio fevereiro februari февраля | lutego | şubat
march mar märz mär mars marzo março maart марта | mrz marca | mrt maret marts mart
april apr avril abril abr aprile апреля | kwietnia | nisan
may mai mayo maggio maio mei мая | maja | maj mayıs
june jun juni juin junio giugno junho июня | czerwca | haziran
july jul juli juillet juil julio luglio julho июля | lipca | temmuz
august aug août agosto augustus августа | sierpnia | augusti agustus ağustos
september sep sept septembre septiembre settembre setembro сентября | września | eylül
october oct oktober okt octobre octubre ottobre outubro октября | października | ekim
november nov novembre noviembre novembro ноября | listopada | kasım
december dec dezember dez décembre déc diciembre dic dicembre dezembro декабря | grudnia \
    | desember aralık
"""
_MONTHS = [[names.split() for names in line.split("|")] for line in _MONTH_NAMES.split("\n")[1:-1]]
_PAGE_MONTHS = {
    name: number for number, (common, own, _) in enumerate(_MONTHS, 1) for name in common + own
}

_YEAR = r"(?:1[5-9]|20)\d\d"
_YEAR_ALONE = re.compile(rf"(?<!\d){_YEAR}(?!\d)")
_COMPACT = re.compile(rf"({_YEAR})(\d\d)(\d\d)(?:T|\d{{4}}$|\d{{6}}$|$)")
_AFTER_YEAR = re.compile(
    r" ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)"
    r"|[ /-]([A-Za-z]{3,9})[ /-](\d\d?)(?![\d:])"
)
_BEFORE_YEAR = re.compile(
    r"""(?: (?<!\d)(?P<day>\d\d?)(?:st|nd|rd|th|er|\.|º)?[ /-]?(?:of\ |de\ )?
              (?P<month>[^\W\d]{3,12})\.?,?[ /-]?(?:de\ )?
          | \b(?P<month_first>[^\W\d]{3,12})\.?[ -]
              (?P<day_second>\d\d?)(?:st|nd|rd|th)?(?:,\ ?|[ -])
          | (?<![\d.])(?P<one>\d\d?)(?P<mark>[./-])\ ?(?P<two>\d\d?)(?P=mark)\ ? )$""",
    re.VERBOSE | re.IGNORECASE,
)
# The shapes that engines print. A date in another shape is part of the snippet's own text.
_DATELINE = re.compile(
    r"\d{4}[^a-z]+|[\d. ]+|(?:(?:\d\d?(?:er|[.,])?|(?!of )[^\W\d]+\.?,?) )+\d{4}"
)
_RELATIVE = re.compile(
    r"(?:il y a|vor|hace|há) \d+ \w+|\d+ ?\w+ (?:ago|fa|geleden|önce|trước|назад|전)"
    r"|\d+ ?\w{1,4}前",
    re.IGNORECASE,
)
_UNSET_CLOCK = "1970-01-01"


def find_date(text: str) -> str | None:
    """Return the first full date in the text as YYYY-MM-DD, in the time zone it was written in."""
    if compact := _COMPACT.match(text):
        day = day_from_parts(*compact.groups())
        return None if day == _UNSET_CLOCK else day
    days = (day for day, _ in _dates_in(text, _page_month))
    return next((day for day in days if day != _UNSET_CLOCK), None)


def find_year(text: str) -> int | None:
    found = _YEAR_ALONE.search(text)
    return int(found[0]) if found else None


def day_from_parts(year: str | int, month: str | int, day: str | int) -> str | None:
    try:
        return date(int(year), int(month), int(day)).isoformat()
    except (ValueError, OverflowError):
        return None


def iso_day(value: object) -> str | None:
    """Read a date or time that starts like 2025-09-05."""
    match = re.match(r"(\d{4})-(\d\d)-(\d\d)(?!\d)", string(value) or "")
    return day_from_parts(*match.groups()) if match else None


def unpadded_day(value: object) -> str | None:
    """Read an ISO date from a catalogue that fills in an unknown day as the 1st."""
    day = iso_day(value)
    return None if day and day.endswith("-01") else day


def http_time(value: object) -> datetime | None:
    from email.utils import parsedate_to_datetime

    try:
        return parsedate_to_datetime(string(value) or "")
    except (ValueError, OverflowError):
        return None


def http_day(value: object) -> str | None:
    """Read a time like "Tue, 01 Sep 2026 02:00:00 GMT"."""
    time = http_time(value)
    return time.date().isoformat() if time else None


def written_day(text: str) -> str | None:
    """Read a date as a result page prints it. "2 days ago" is rounded, so it names no day."""
    text = " ".join(text.lower().split())
    text = re.sub(r"^(\d\d?) (?:thg|tháng) (\d\d?),? ", r"\1.\2.", text)  # Vietnamese for "month"
    text = re.sub(r"^(\d\d?\D{4,}\d{4}) г\.$", r"\1", text)  # Russian for "year"
    text = re.sub(r"^(\d{4}.*\d) ?[.日일]$", r"\1", text)  # what may follow a final day
    if not _DATELINE.fullmatch(text):
        return None
    whole = (0, len(text))
    return next((day for day, span in _dates_in(text, _engine_month) if span == whole), None)


def split_dateline(snippet: str, separator: str, label: str | None) -> tuple[str, str | None]:
    """Return a snippet without the date that an engine prints before it, and that date.

    `label` is the text that the page marks up as a date, which not every layout does.
    """
    start, found, rest = snippet.partition(separator)
    start, day = start.strip(), written_day(start)
    if found and (day or start == label or _RELATIVE.fullmatch(start)):
        return rest.strip(), day
    return snippet.strip(), None


def _dates_in(text: str, month_of: Callable[[str], int]) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield each full date and its span. Years are found first, since they are quick to find."""
    for year in _YEAR_ALONE.finditer(text):
        before = _BEFORE_YEAR.search(text, max(0, year.start() - 24), year.start())
        if before and (day := _ending_in_year(before, year[0], month_of)):
            yield day, (before.start(), year.end())
        if after := _AFTER_YEAR.match(text, year.end()):
            month = after[1] or month_of(after[3])
            if day := day_from_parts(year[0], month, after[2] or after[4]):
                yield day, (year.start(), after.end())


def _ending_in_year(found: re.Match[str], year: str, month_of: Callable[[str], int]) -> str | None:
    if name := found["month"] or found["month_first"]:
        return day_from_parts(year, month_of(name), found["day"] or found["day_second"])
    one, two = int(found["one"]), int(found["two"])
    if found["mark"] == "." or one > 12 or one == two:
        return day_from_parts(year, two, one)
    return day_from_parts(year, one, two) if two > 12 else None  # 03/04/2020 is March or April


def _page_month(name: str) -> int:
    return _PAGE_MONTHS.get(name.lower(), 0)


def _engine_month(start: str) -> int:
    """Return 0 for a name or abbreviation that fits no month, or more than one."""
    fits = [
        number
        for number, (common, _, own) in enumerate(_MONTHS, 1)
        if any(name.startswith(start) for name in common + own)
    ]
    return fits[0] if len(fits) == 1 else 0
