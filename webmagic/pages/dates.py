"""Read a calendar date from text, without ever guessing its day or the order of its numbers."""

from __future__ import annotations

import re
from datetime import date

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
