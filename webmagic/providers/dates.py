"""Read the dates that services give. Each function returns YYYY-MM-DD, or None if in doubt."""

from __future__ import annotations

import re
from datetime import date, datetime

from webmagic.providers.fields import string

# Polish, Czech and Croatian are left out: they give the same names to different months.
_MONTH_NAMES = (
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
_DAY, _YEAR = r"(?P<day>\d{1,2})", r"(?P<year>\d{4})"
_NUMBER, _NAME = r"(?P<month>\d{1,2})", r"(?P<month>[^\W\d]{3,})\.?"
# 03/04/2025 is absent on purpose: it is March in one country and April in the next.
_WRITTEN = (
    rf"{_NAME} {_DAY},? {_YEAR}",
    rf"{_DAY}(?:\.|er)? (?:de )?{_NAME},? (?:de )?{_YEAR}(?: г\.)?",
    rf"{_DAY} (?:thg|tháng) {_NUMBER},? {_YEAR}",
    rf"{_DAY}\. ?{_NUMBER}\. ?{_YEAR}",
    rf"{_YEAR} ?[-/.年년] ?{_NUMBER} ?[-/.月월] ?{_DAY} ?[.日일]?",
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
    match = re.match(r"(\d{4})-(\d\d)-(\d\d)(?!\d)", string(value) or "")
    return day_from_parts(*map(int, match.groups())) if match else None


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
    fits = [number for number, names in enumerate(_MONTH_NAMES, 1) if f" {written}" in f" {names}"]
    return fits[0] if len(fits) == 1 else 0
