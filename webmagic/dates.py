"""Read a calendar date from text, without ever guessing its day or the order of its numbers."""

from __future__ import annotations

import re
from datetime import date, datetime

# English, German, French, Spanish, Italian, Portuguese, Dutch, Polish and Russian.
_MONTH_NAMES = """
    january jan januar jänner janvier janv enero ene gennaio janeiro januari stycznia января
    february feb februar février févr febrero febbraio fevereiro februari lutego февраля
    march mar märz mrz mär mars marzo março maart marca марта
    april apr avril abril abr aprile kwietnia апреля
    may mai mayo maggio maio mei maja мая
    june jun juni juin junio giugno junho czerwca июня
    july jul juli juillet juil julio luglio julho lipca июля
    august aug août agosto augustus sierpnia августа
    september sep sept septembre septiembre settembre setembro września сентября
    october oct oktober okt octobre octubre ottobre outubro października октября
    november nov novembre noviembre novembro listopada ноября
    december dec dezember dez décembre déc diciembre dic dicembre dezembro grudnia декабря
"""
_MONTHS = {
    name: number
    for number, line in enumerate(_MONTH_NAMES.strip().splitlines(), 1)
    for name in line.split()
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


def find_date(text: str) -> str | None:
    """Return the first full date in the text as YYYY-MM-DD, in the time zone it was written in."""
    if compact := _COMPACT.match(text):
        return _valid(*compact.groups())
    for year in _YEAR_ALONE.finditer(text):
        found = None
        if before := _BEFORE_YEAR.search(text, max(0, year.start() - 24), year.start()):
            found = _ending_in_year(before, year[0])
        if not found and (after := _AFTER_YEAR.match(text, year.end())):
            month = after[1] or _MONTHS.get(after[3].lower(), 0)
            found = _valid(year[0], month, after[2] or after[4])
        if found:
            return found
    return None


def find_year(text: str) -> int | None:
    found = _YEAR_ALONE.search(text)
    return int(found[0]) if found else None


def _ending_in_year(found: re.Match[str], year: str) -> str | None:
    if name := found["month"] or found["month_first"]:
        return _valid(year, _MONTHS.get(name.lower(), 0), found["day"] or found["day_second"])
    one, two = int(found["one"]), int(found["two"])
    if found["mark"] == "." or one > 12 or one == two:
        return _valid(year, two, one)
    return _valid(year, one, two) if two > 12 else None  # 03/04/2020 is March or April


def _valid(year: str | int, month: str | int, day: str | int) -> str | None:
    try:
        found = date(int(year), int(month), int(day))
    except ValueError:
        return None
    return None if found == date(1970, 1, 1) else found.isoformat()  # an unset clock


# Polish, Czech and Croatian are left out: they give the same names to different months.
_ENGINE_MONTH_NAMES = (
    "january janvier januar jänner enero gennaio janeiro januari ocak января",
    "february février februar febrero febbraio fevereiro februari şubat февраля",
    "march mars märz marzo março maart mrt maret marts mart марта",
    "april avril abril aprile nisan апреля",
    "may mai mayo maggio maio mei maj mayıs мая",
    "june juin juni junio giugno junho haziran июня",
    "july juillet juli julio luglio julho temmuz июля",
    "august août agosto augustus augusti agustus ağustos августа",
    "september septembre septiembre settembre setembro eylül сентября",
    "october octobre oktober octubre ottobre outubro ekim октября",
    "november novembre noviembre novembro kasım ноября",
    "december décembre dezember diciembre dicembre dezembro desember aralık декабря",
)
_DAY, _YEAR_GROUP = r"(?P<day>\d{1,2})", r"(?P<year>\d{4})"
_NUMBER, _NAME = r"(?P<month>\d{1,2})", r"(?P<month>[^\W\d]{3,})\.?"
# 03/04/2025 is absent on purpose: it is March in one country and April in the next.
_WRITTEN = (
    rf"{_NAME} {_DAY},? {_YEAR_GROUP}",
    rf"{_DAY}(?:\.|er)? (?:de )?{_NAME},? (?:de )?{_YEAR_GROUP}(?: г\.)?",
    rf"{_DAY} (?:thg|tháng) {_NUMBER},? {_YEAR_GROUP}",
    rf"{_DAY}\. ?{_NUMBER}\. ?{_YEAR_GROUP}",
    rf"{_YEAR_GROUP} ?[-/.年년] ?{_NUMBER} ?[-/.月월] ?{_DAY} ?[.日일]?",
)
_RELATIVE = re.compile(
    r"(?:il y a|vor|hace|há) \d+ \w+|\d+ ?\w+ (?:ago|fa|geleden|önce|trước|назад|전)"
    r"|\d+ ?\w{1,4}前",
    re.IGNORECASE,
)


def day_from_parts(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except (ValueError, OverflowError):
        return None


def iso_day(value: object) -> str | None:
    """Read a date or time that starts like 2025-09-05."""
    match = re.match(r"(\d{4})-(\d\d)-(\d\d)(?!\d)", _text(value))
    return day_from_parts(*map(int, match.groups())) if match else None


def unpadded_day(value: object) -> str | None:
    """Read an ISO date from a catalogue that fills in an unknown day as the 1st."""
    day = iso_day(value)
    return None if day and day.endswith("-01") else day


def http_time(value: object) -> datetime | None:
    from email.utils import parsedate_to_datetime

    try:
        return parsedate_to_datetime(_text(value))
    except (ValueError, OverflowError):
        return None


def http_day(value: object) -> str | None:
    """Read a time like "Tue, 01 Sep 2026 02:00:00 GMT"."""
    time = http_time(value)
    return time.date().isoformat() if time else None


def written_day(text: str) -> str | None:
    """Read a date as a result page prints it. "2 days ago" is rounded, so it names no day."""
    text = " ".join(text.lower().split())
    for pattern in _WRITTEN:
        if match := re.fullmatch(pattern, text):
            return day_from_parts(int(match["year"]), _month(match["month"]), int(match["day"]))
    return None


def split_dateline(snippet: str, separator: str, label: str | None) -> tuple[str, str | None]:
    """Return a snippet without the date that an engine prints before it, and that date.

    `label` is the text that the page marks up as a date, which not every layout does.
    """
    start, found, rest = snippet.partition(separator)
    start, day = start.strip(), written_day(start)
    if found and (day or start == label or _RELATIVE.fullmatch(start)):
        return rest.strip(), day
    return snippet.strip(), None


def _month(written: str) -> int:
    """Return 0 for a name or abbreviation that fits no month, or more than one."""
    if written.isdecimal():
        return int(written)
    fits = [
        number
        for number, names in enumerate(_ENGINE_MONTH_NAMES, 1)
        if f" {written}" in f" {names}"
    ]
    return fits[0] if len(fits) == 1 else 0


def _text(value: object) -> str:
    first = value[0] if isinstance(value, list) and value else value
    return first.strip() if isinstance(first, str) else ""
