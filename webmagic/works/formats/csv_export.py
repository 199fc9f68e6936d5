"""Exports with a record to a row: Scopus's CSV, and the tables that other databases write."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections.abc import Iterator

from webmagic.errors import WebError
from webmagic.works.formats.delimited import DelimitedRow, possible_headers, table_headed
from webmagic.works.given_names import is_given_name
from webmagic.works.names import is_organisation, starts_with_particle
from webmagic.works.record import ExportedWork, ExportError, split_list, unreadable


def _letters(heading: str) -> str:
    return "".join(filter(str.isalnum, heading))


# The headings of each field, best first. The two-letter ones are Web of Science's.
_HEADINGS = {
    name: list(map(_letters, headings.split(",")))
    for name, headings in {
        "title": "title, article title, document title, item title, primary_title, "
        "display_name, ti",
        "authors": "author full names, af, authors, author, author names, contributors, "
        "authorships.author.display_name, authorships.raw_author_name, au",
        "editors": "editors, editor, book editors, be",
        "kinds": "document type, item type, document identifier, content type, publication type, "
        "type, doctype, dt, pt",
        "written_year": "year, publication year, published year, pubyear, py",
        "date": "date, publication date, date of publication, date published, "
        "pubdate, published, pd",
        "venue": "source title, publication title, journal, journal/book, venue, pubtitle, so, "
        "journal title, primary_location.source.display_name, publication, source",
        "series": "series, book series title, se",
        "volume": "volume, journal volume, volume number, biblio.volume, vl",
        "issue": "issue, journal issue, issue number, biblio.issue, is",
        "pages": "page start, start page, first page, pages, pagination, biblio.first_page, bp",
        "last_page": "page end, end page, last page, biblio.last_page, ep",
        "article_number": "art. no., article number, ar",
        "doi": "doi, item doi, digitalobjectidentifier, di",
        "pmid": "pubmed id, pmid, medline pmid, ids.pmid, pm",
        "urls": "url, link, pdf link, documenturl, plink, articleurl, external url, id",
        "abstract": "abstract, abstract note, ab",
        "keywords": "author keywords, index keywords, keywords, keywords plus, ieee terms, "
        "manual tags, automatic tags, mesh terms, subjects, keywords.display_name, de",
        "publisher": "publisher, pu",
        "isbn": "isbn, isbns, bn",
        "times_cited": "cited by, article citation count, times cited, cited_by_count, "
        "citing works count, tc",
        "retracted": "is_retracted",
    }.items()
}
_HAS_INITIALS = re.compile(r"\w (?:[A-Z][.-]*){1,5}$|^[A-Z]\. ?\w")
_PUBMED_NAME = re.compile(r".*[a-z].* [A-Z]{1,4}(?: [JS]r| \d[a-z]{2})?")


def title_heading(opening: str) -> str:
    """Return the heading of the titles, or "" if no row has that and one other that we know."""
    known = {heading for headings in _HEADINGS.values() for heading in headings}
    for row in possible_headers(opening):
        names = {_letters(name): name for name in row.names}
        titles = [names[heading] for heading in _HEADINGS["title"] if heading in names]
        if titles and len(known.intersection(names) - {"id"}) > 1:
            return titles[0]
    return ""


def read(text: str) -> Iterator[ExportedWork]:
    heading = title_heading(text)
    if heading == "ti" and "\tTI\t" in text[:2000]:
        # Web of Science quotes nothing, so a title may begin with a quotation mark.
        cells = (line.replace('"', '""').split("\t") for line in text.split("\n"))
        text = "\n".join("\t".join(f'"{cell}"' for cell in line) for line in cells)
    try:
        if not (table := table_headed(text, heading)):
            raise ExportError("has rows that do not match its heading", "Export the file again.")
        table.place_of(heading)
        rows = list(table.checked_body())
    except WebError as error:
        raise ExportError(f"cannot be read. {error.cause.rstrip('.')}", error.fix) from None
    except csv.Error as error:
        raise ExportError(f"cannot be read as a table: {error}", "Export it again.") from None
    places, width = field_places(table.header), len(table.header.cells)
    # A spreadsheet may leave out empty cells at a row's end, but a database writes them all.
    are_whole = all(len(row.cells) >= width for row in rows[:-1])
    for row in rows:
        is_short = row is rows[-1] and len(rows) > 1 and are_whole and len(row.cells) < width
        if row.raw.startswith('"') and (is_short or row.raw.count('"') % 2):
            raise unreadable(f"line {row.line}", "has been cut short", row.raw)
        yield record_in(row, places)


def field_places(header: DelimitedRow) -> dict[str, list[int]]:
    """Return the columns that may give each field, best first."""
    names = list(map(_letters, header.names))
    places = {
        field: [names.index(heading) for heading in headings if heading in names]
        for field, headings in _HEADINGS.items()
    }
    if len(places["venue"]) > 1 and "source" in names:
        places["venue"].pop()  # there it names the database
    return places


def record_in(row: DelimitedRow, places: dict[str, list[int]]) -> ExportedWork:
    cells = {
        field: [cell for at in where if at < len(row.cells) and (cell := row.cells[at].strip())]
        for field, where in places.items()
    }
    lists = {
        "kinds": cells.pop("kinds"),
        "urls": [url for cell in cells.pop("urls") for url in cell.split() if "://" in url],
        "keywords": [word for cell in cells.pop("keywords") for word in _keywords(cell)],
    }
    retracted = [cell.lower() for cell in cells.pop("retracted")] == ["true"]
    first = {field: found[0] if found else "" for field, found in cells.items()}
    first["pmid"] = first["pmid"].removeprefix("PUBMED ")  # Cochrane's label
    for field in ("pmid", "volume", "issue", "pages", "last_page", "times_cited"):
        first[field] = _number(first[field])
    is_named = first["title"] and first["title"].lower() not in ("total", "totals", "sum")
    is_work = is_named or first["doi"] or first["pmid"] or first["venue"] or lists["urls"]
    if not is_work and (first["title"] or first["authors"]):  # with neither, it is only blank
        raise unreadable(f"line {row.line}", "has no title, source, address or DOI", row.raw)
    people = {field: _names(first.pop(field)) for field in ("authors", "editors")}
    return ExportedWork(place=f"line {row.line}", retracted=retracted, **lists, **people, **first)  # type: ignore[arg-type]


def _number(cell: str) -> str:
    """Undo a spreadsheet's way with a whole number, as in 12.0, 1,084 and 1.5E+01."""
    cell = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"\d{1,3}(?:[,.' ]\d{3})+", cell):
        return re.sub(r"\D", "", cell)
    # 3.12E+07 has lost its last five digits.
    power = re.fullmatch(r"\d\.?(\d*)E\+0(\d)", cell)
    is_exact = len(power[1]) >= int(power[2]) if power else re.fullmatch(r"\d{1,12}\.0+", cell)
    return str(round(float(cell))) if is_exact else cell


def _keywords(cell: str) -> list[str]:
    return cell.split("|") if "|" in cell else split_list(cell)


def _names(cell: str) -> list[str]:
    if "|" in cell:
        return cell.split("|")
    people, _, groups = cell.partition(";")
    # PubMed parts people with commas, and puts groups after a semicolon.
    if groups and all(_PUBMED_NAME.fullmatch(name) for name in people.split(",")):
        return [*people.split(","), *groups.removesuffix(".").split(";")]
    if ";" in cell:
        return cell.split(";")
    if " and " in cell and not is_organisation(cell.replace(" and ", " ")):
        return [name for part in cell.split(" and ") for name in _names(part)]
    if is_organisation(cell) and not _HAS_INITIALS.search(cell.partition(",")[0]):
        return [cell]
    if "." not in cell[:-1] and _HAS_INITIALS.search(cell.partition(",")[0]):
        cell = cell.removesuffix(".")  # PubMed ends the list like a sentence
    pieces = [piece.strip() for piece in cell.split(",")]
    # With only commas, "Lund B., Rao C." is two people, and "Lund, Bo" one.
    names: list[str] = []
    for piece in filter(None, pieces):
        is_given = re.fullmatch(r"(?:\w\.[ -]?)+|[JS]r\.?|[A-Z]{1,3}", piece)
        if names and (is_given or (len(pieces) == 2 and not _is_whole(names[0], piece))):
            names[-1] += f", {piece}"
        else:
            names.append(piece)
    return names


def _is_whole(first: str, second: str) -> bool:
    """Say whether two pieces are two people, rather than a family name and given ones."""
    if _HAS_INITIALS.search(first):
        return True
    is_inverted = starts_with_particle(first) or (
        is_given_name(second.split()[-1]) and not is_given_name(first.split()[0])
    )
    return " " in first and " " in second and not is_inverted
