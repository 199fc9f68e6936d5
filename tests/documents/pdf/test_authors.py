"""A paper has all its authors, or none."""

import re

import pytest

from tests.support.formats.pdfs import document, lines, text

ALL = "Ada Okoro; Bo Lund; Cy Rao"
BODY = lines("Abstract", *["The survey covered twelve reefs over three seasons."] * 8, y=260)


def paper(byline, author, body=BODY):
    """A figure in `byline` is raised, and a line feed starts a new line."""
    drawn = re.sub(r"(?<!\d)\d(?!\d)", r") Tj /F 8 Tf 4 Ts (\g<0>) Tj /F 12 Tf 0 Ts (", byline)
    drawn = drawn.replace("\n", ") Tj T* (")
    title = text(72, 100, "Coral cover in the northern lagoon", 22)
    page = f"{title} BT /F 12 Tf 15 TL 72 660 Td ({drawn}) Tj ET {body}"
    return document(page, info=f"/Author({author})")


@pytest.mark.parametrize(
    ("byline", "author", "read"),
    [
        ("Ada Okoro1, Bo Lund2 and Cy Rao1", "Ada Okoro", ALL),
        ("Ada Okoro1, Bo Lund2, Cy Rao1", "Ada Okoro", ALL),
        ("Ada Okoro1 & Bo Lund2 &\nCy Rao1", "", ALL),
        ("Ada Okoro1, Bo Lund2 and Cy A.\nRao1", "", "Ada Okoro; Bo Lund; Cy A. Rao"),
        ("Ada Okoro1, Bo Lund2 and Cy Rao1", "Ada Okoro, Bo Lund", ALL),
        ("Ada Okoro, Bo Lund, Cy Rao", ALL, ALL),
        ("Ada Okoro1", "Ada Okoro", "Ada Okoro"),
        ("Ada Okoro, Bo Lund, Cy Rao", "Ada Okoro", None),
        ("Ada Okoro, Bo Lund, Cy Rao", "Ada Okoro, Bo Lund", None),
        ("Ada Okoro1\nBo Lund2", "Ada Okoro", None),
        ("Ada Okoro\nBo Lund\nCy Rao\nDi Wu", "Ada Okoro, Bo Lund", None),
        ("Ada Okoro, Bo Lund, Cy Rao", "Ada Okoro, Cy Rao", None),
        ("Ada Okoro, Bo Lund, Cy Lund", "Ada Okoro, Cy Lund", None),
        ("Ada Okoro\nBo Lund\nCy A. Rao\nCoast University", ALL, ALL),
        ("Ada Okoro1, Bo Lund2\nCy Rao1", "Ada Okoro", None),
        ("Ada Okoro, MD; Bo Lund, PhD", "Ada Okoro", None),
        ("A. Okoro, B. Lund", "Okoro, Ada", None),
        ("Ada Okoro, Bo Lund", "Ada Okoro et al.", None),
        ("Ada Okoro1, Bo Lund2\nCy Rao, MD1", "Ada Okoro", None),
        ("Ada Okoro PhD1, Bo Lund PhD2 and Cy Rao MSc1", "", ALL),
        ("Ada Okoro1 Bo Lund2 Cy Rao1", "Ada Okoro", ALL),
        ("Ada Okoro1, Coast University, Port Town2", "Ada Okoro", None),
        ("Annual Report and Financial Statements 2020", "", None),
        ("Edited By Ada Okoro1 and Bo Lund2", "", None),
        ("Ada Okoro and Bo Lund", "Di Wu, Eve Moss", None),
    ],
)
def test_the_first_author_is_never_given_as_the_only_one(fetch, byline, author, read):
    found = fetch(paper(byline, author)).row.author

    assert (found if isinstance(found, str) else None) == read


@pytest.mark.parametrize(
    ("byline", "read"),
    [
        ("Ada Okoro\nBo Lund", None),
        ("Ada Okoro, MD; Bo Lund, PhD", None),
        ("Ada Okoro\nCoast University", "Ada Okoro"),
    ],
)
def test_nor_is_the_first_author_of_a_report_with_no_abstract(fetch, byline, read):
    found = fetch(paper(byline, "Ada Okoro", BODY.replace("Abstract", "Summary"))).row.author

    assert (found if isinstance(found, str) else None) == read
