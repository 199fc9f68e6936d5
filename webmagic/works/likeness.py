"""Whether two descriptions are of one work. A missed duplicate is better than a lost work."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from enum import IntEnum

from msgspec.structs import replace

from webmagic.works.descriptions import Description, describe, family_name, name_words, people
from webmagic.works.work import Hit, Work

# What two records can agree on, strongest first. These are the values of `matched_on`.
TITLE_AND_PAGES = "title and pages"
AUTHOR_AND_PAGES = "author and pages"
TITLE_AND_AUTHOR = "title, author and year"
TITLE_AND_VENUE = "title, venue and year"
EVIDENCE = (TITLE_AND_PAGES, AUTHOR_AND_PAGES, TITLE_AND_AUTHOR, TITLE_AND_VENUE)

_NEIGHBOURS = 8  # how many others of its block a record meets, which keeps the work linear
# Letters in a title. Short ones recur, as "Editorial introduction" does; long ones hardly ever.
_SHORT, _LONG = 24, 40
_FRONT_PAGES = 10
_COLUMN_PAGES = 4  # the most that a regular column is taken to fill


class _Titles(IntEnum):
    UNLIKE = 0
    SIMILAR = 1  # half their words are shared, but some were replaced: "in adults", "in children"
    EXTENDED = 2  # one only adds words, such as a subtitle
    SAME = 3  # but for spelling


def candidates(records: Sequence[Description]) -> set[tuple[int, int]]:
    """Return the pairs worth comparing, as positions in `records`, which must be sorted."""
    blocks: dict[object, list[int]] = {}
    for place, record in enumerate(records):
        for key in _block_keys(record):
            blocks.setdefault(key, []).append(place)
    return {
        (one, other)
        for block in blocks.values()
        for start, one in enumerate(block[:-1], 1)
        for other in block[start : start + _NEIGHBOURS]
    }


def _block_keys(record: Description) -> Iterator[object]:
    if letters := "".join(record.title):
        yield "start", letters[:24]
        yield "end", letters[-24:]
    if record.first_page:
        yield record.family[-1:], record.first_page
        yield record.volume, record.first_page, record.last_page


def evidence(a: Description, b: Description) -> str:
    """Return what shows that two records are one work, or ""."""
    if published_apart(a, b) or _are_siblings(a, b):
        return ""
    if _start_on_one_page(a, b):
        return _evidence_on_one_page(a, b)
    same_volume, same_venue = _agree(a.volume, b.volume), _same_venue(a.venue, b.venue)
    if a.is_notice != b.is_notice or not (same_volume or (a.year and b.year)):
        return ""
    # A paper that is online in one year is often in print the next.
    in_press = same_venue and not (a.volume and b.volume)
    letters = _letters(a, b)
    # Proceedings go by the year of the meeting, or of the book, and often lack any venue.
    unplaced = not (a.venue or b.venue or a.volume or b.volume)
    same_paper = unplaced and letters >= _LONG and len(_families(a) & _families(b)) > 1
    if a.year != b.year and not (same_volume or in_press or same_paper):
        return ""
    if letters < _SHORT and not (same_volume and _agree(a.issue, b.issue)):
        return ""
    if a.family and b.family:
        needed = _Titles.EXTENDED if same_volume and letters >= _LONG else _Titles.SAME
        same_authors = same_first_author(a, b) or _families(a) == _families(b)
        alike = same_authors and _compare_titles(a, b) >= needed
        return TITLE_AND_AUTHOR if alike else ""
    alike = same_venue and letters >= _LONG and _compare_titles(a, b) == _Titles.SAME
    return TITLE_AND_VENUE if alike else ""


def only_match(wanted: Work, listed: Sequence[Hit]) -> int | None:
    """Return the place of the listed work that is the wanted one, unless two DOIs fit as well."""
    ours = describe(wanted)
    reasons = [evidence(ours, describe(replace(hit, author=hit.author_line))) for hit in listed]
    strongest = next((reason for reason in EVIDENCE if reason in reasons), None)
    places = [place for place, reason in enumerate(reasons) if reason == strongest]
    if len({listed[place].doi for place in places} - {None}) > 1:
        return None
    return min(places, key=lambda place: not listed[place].doi, default=None)


def _evidence_on_one_page(a: Description, b: Description) -> str:
    """Several abstracts or letters fit on a page, but only one article fills a run of pages."""
    titles, same_author = _compare_titles(a, b), same_first_author(a, b)
    same_run = _fill_one_run(a, b)
    if a.is_notice != b.is_notice and not same_author:
        return ""
    if _is_front_matter(a, b) and not _agree(a.issue, b.issue):
        return TITLE_AND_PAGES if titles >= _Titles.EXTENDED and same_run and same_author else ""
    if titles >= _Titles.EXTENDED and (same_author or same_run):
        return TITLE_AND_PAGES
    if titles == _Titles.SAME:
        if a.family and b.family:
            return TITLE_AND_PAGES if _share_most_authors(a, b) else ""
        return TITLE_AND_PAGES if _same_venue(a.venue, b.venue) else ""
    if not (same_author and a.title and b.title) or _differ(a.issue, b.issue):
        return ""
    is_article = 1 < a.first_page <= max(a.last_page, b.last_page) - 2
    # Each database has its own way to cite the work that a notice is about.
    if titles == _Titles.SIMILAR and (is_article or (a.is_notice and b.is_notice)):
        return TITLE_AND_PAGES
    # One title is a translation, or was revised.
    same_volume = _agree(a.volume, b.volume) and not _in_other_venues(a, b)
    certain = _same_venue(a.venue, b.venue) or (same_volume and _share_most_authors(a, b))
    return AUTHOR_AND_PAGES if same_run and certain else ""


def published_apart(a: Description, b: Description) -> bool:
    """Say whether the year, volume, pages, issue or venue rule out one publication."""
    other_year = a.year and b.year and abs(a.year - b.year) > 1
    if _differ(a.volume, b.volume):
        return not (a.year == b.year and _is_mistyped(a, b))
    if other_year:
        return not (_agree(a.volume, b.volume) and _is_mistyped(a, b))
    if _start_on_one_page(a, b):
        return False  # databases disagree about issues, and rename journals
    if _differ(a.issue, b.issue) or (_on_other_pages(a, b) and not _is_repaginated(a, b)):
        return True
    same_issue = _agree(a.volume, b.volume) and _agree(a.issue, b.issue) and a.year == b.year
    if same_issue and _letters(a, b) >= _LONG:
        return False
    return _in_other_venues(a, b)


def plainly_differ(a: Description, b: Description) -> bool:
    """Say whether two records that share a DOI or an address are different works all the same."""
    if not (a.title and b.title) or evidence(a, b):
        return False
    titles = _compare_titles(a, b)
    if titles == _Titles.UNLIKE or _are_siblings(a, b):
        return True
    strangers = bool(a.family and b.family) and not (
        same_first_author(a, b) or _share_most_authors(a, b)
    )
    if titles == _Titles.SAME:  # a letter and its reply, or each chapter's "Introduction"
        is_short = _letters(a, b) < _SHORT
        return strangers and (is_short or _on_other_pages(a, b))
    if titles == _Titles.SIMILAR and not _is_respelled(a, b):
        return True
    return strangers or _on_other_pages(a, b)


def _are_siblings(a: Description, b: Description) -> bool:
    """Say whether they are two parts of a series, or studies of opposite groups."""
    # Databases drop signs, so only one that stands in another's place counts.
    return _differ(a.part, b.part) or (len(a.signs) == len(b.signs) and a.signs != b.signs)


def _is_respelled(a: Description, b: Description) -> bool:
    """Tell a title that one database respelled from a sibling abstract's, by the words replaced."""
    ours, theirs = (
        "".join(word for word in one.title if word not in other.title)
        for one, other in ((a, b), (b, a))
    )
    begin_alike = ours[:1] == theirs[:1] and (ours + theirs).isalpha()  # unlike "male", "female"
    return begin_alike and SequenceMatcher(None, ours, theirs).ratio() >= 0.6


def _letters(a: Description, b: Description) -> int:
    return min(len("".join(a.title)), len("".join(b.title)))


def _agree(ours: object, theirs: object) -> bool:
    return bool(ours) and ours == theirs


def _differ(ours: object, theirs: object) -> bool:
    return bool(ours and theirs) and ours != theirs


def _start_on_one_page(a: Description, b: Description) -> bool:
    if not _agree(a.first_page, b.first_page):
        return False
    if _differ(a.issue, b.issue) and _may_be_a_column(a, b):
        return False
    if _is_front_matter(a, b) and _in_other_venues(a, b):
        return False
    if a.first_page == 1:  # so does every thesis, preprint and numbered article
        return _agree(a.volume, b.volume)
    return _agree(a.volume, b.volume) or _agree(a.year, b.year)


def _is_front_matter(a: Description, b: Description) -> bool:
    return _letters(a, b) < _SHORT and a.first_page < _FRONT_PAGES


def _may_be_a_column(a: Description, b: Description) -> bool:
    """An issue's number is often wrong. But where each issue starts again at page 1, a regular
    column keeps its title and its few pages.
    """
    if a.first_page >= _FRONT_PAGES and _letters(a, b) >= _LONG:
        return False
    is_article = a.last_page == b.last_page >= a.first_page + _COLUMN_PAGES
    return not (is_article and a.title == b.title) or _is_front_matter(a, b)


def _on_other_pages(a: Description, b: Description) -> bool:
    # Pages "1-12" stand in for an article's number, or for pages not yet assigned.
    if any(one.first_page == 0 or one.first_page == 1 < one.last_page for one in (a, b)):
        return False
    is_apart = a.last_page < b.first_page or b.last_page < a.first_page
    return is_apart and a.is_numbered == b.is_numbered


def _is_mistyped(a: Description, b: Description) -> bool:
    """With the title, journal and run of pages all equal, one odd number is a slip."""
    same_title = a.title == b.title and _letters(a, b) >= _LONG
    return same_title and _fill_one_run(a, b) and _same_venue(a.venue, b.venue)


def _fill_one_run(a: Description, b: Description) -> bool:
    # Journals that number their articles start each on page 1.
    return 1 < a.first_page == b.first_page and a.last_page == b.last_page >= a.first_page + 2


def _is_repaginated(a: Description, b: Description) -> bool:
    """A volume may hold a paper and its one-page abstract, but not the whole paper twice."""
    return (
        _agree(a.volume, b.volume)
        and min(a.last_page - a.first_page, b.last_page - b.first_page) >= 2
        and _letters(a, b) >= _LONG
        and a.title == b.title
    )


def _compare_titles(a: Description, b: Description) -> _Titles:
    if not (a.title and b.title):
        return _Titles.UNLIKE
    shorter, longer = sorted(("".join(a.title), "".join(b.title)), key=len)
    if shorter == longer:
        return _Titles.SAME
    by_words = _by_words(a.title, b.title)
    # Some databases cut a long title short, in the middle of a word.
    is_cut = len(shorter) >= _LONG and longer.startswith(shorter)
    return max(by_words, _Titles.EXTENDED) if is_cut else by_words


def _by_words(ours: tuple[str, ...], theirs: tuple[str, ...]) -> _Titles:
    if 2 * len(set(ours) & set(theirs)) < min(len(set(ours)), len(set(theirs))):
        return _Titles.UNLIKE
    only_ours = only_theirs = False
    for step, start, end, low, high in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        went, came = ours[start:end], theirs[low:high]
        if step == "equal" or _is_misspelling("".join(went), "".join(came)):
            continue
        if len(went) == len(came) and all(map(_is_misspelling, went, came)):
            continue
        only_ours, only_theirs = only_ours or bool(went), only_theirs or bool(came)
    if only_ours and only_theirs:
        return _Titles.SIMILAR
    return _Titles.EXTENDED if only_ours or only_theirs else _Titles.SAME


def _is_misspelling(ours: str, theirs: str) -> bool:
    """Allow one slip in a word. A digit or a first letter is no slip: "atypical", "CD4"."""
    if ours == theirs:
        return True
    start = _letters_in_common(ours, theirs)
    end = _letters_in_common(ours[start:][::-1], theirs[start:][::-1])
    went, came = ours[start : len(ours) - end], theirs[start : len(theirs) - end]
    # One letter for another often makes a different word: "Iran" and "Iraq", "nitrate", "nitrite".
    is_variant = {went, came} == {"s", "z"}
    is_slip = len(went + came) == 1 or is_variant or (len(went) == 2 and went == came[::-1])
    return is_slip and start > 0 and min(len(ours), len(theirs)) > 3 and (went + came).isalpha()


def _letters_in_common(ours: str, theirs: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
    return next(differing, min(len(ours), len(theirs)))


def same_first_author(a: Description, b: Description) -> bool:
    if not (a.family and b.family):
        return False
    # Databases split double names in different places, and swap family and given names.
    return a.family == b.family or any(
        _is_misspelling(family, word)
        for one, other in ((a, b), (b, a))
        for word in [*name_words(people(other.author)[0]), "".join(other.family)]
        for family in one.family
    )


def _share_most_authors(a: Description, b: Description) -> bool:
    ours, theirs = _families(a), _families(b)
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))


def _families(record: Description) -> set[str]:
    return {word for name in people(record.author) for word in family_name(name)[-1:]}


def _in_other_venues(a: Description, b: Description) -> bool:
    return bool(a.venue and b.venue) and not _same_venue(a.venue, b.venue)


def _same_venue(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    if not (ours and theirs):
        return False
    if ours == theirs:
        return True
    shorter, longer = sorted((ours, theirs), key=len)
    if len(shorter) > 3 and f" {' '.join(shorter)} " in f" {' '.join(longer)} ":
        return True  # a conference's name, with its number or its sponsor
    if len(shorter) == 1 < len(longer):  # "JAMA", or "BMJ British Medical Journal"
        initials = "".join(word[0] for word in longer)
        return shorter[0] == initials or (shorter[0], shorter[0]) == (longer[0], initials[1:])
    # Words may follow a long name, but "Cancer" is not "Cancer Research".
    return (len(shorter) == len(longer) or len(shorter) > 2) and all(
        map(_abbreviates, shorter, longer)
    )


def _abbreviates(ours: str, theirs: str) -> bool:
    shorter, longer = sorted((ours, theirs), key=len)
    letters = iter(longer)
    return shorter[0] == longer[0] and all(letter in letters for letter in shorter)
