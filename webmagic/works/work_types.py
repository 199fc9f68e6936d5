"""The CSL type for each export's word for a kind of work."""

from __future__ import annotations

from collections.abc import Iterable

# A line's first word is the CSL type. Web of Science's types are single letters.
_SPELLINGS = """
article-journal: jour, jfull, ejour, inpr, abst, j, journal article, journalarticle,
    review, letter, editorial, note, erratum, short survey, data paper, article in press,
    ieee journals, ieee early access articles, electronic article
article-magazine: mgzn, magazine article, magazinearticle, ieee magazines
article-newspaper: news, newspaper article, newspaperarticle
article: unpb, preprint, unpublished, unpublished work
paper-conference: conf, cpaper, c, inproceedings, conference, conference paper, conferencepaper,
    proceedings paper, conference proceeding, conference proceedings, ieee conferences
chapter: chap, echap, incollection, inbook, book chapter, book section, booksection
book: ebook, edbook, b, proceedings, collection, mvbook, booklet, edited book, electronic book
thesis: thes, phdthesis, mastersthesis, dissertation, dissertation/thesis
report: rprt, govdoc, techreport, government document
dataset: data, data set
software: comp, computer program, computerprogram
webpage: elec, web, online, electronic, www, web page
post-weblog: blog, blogpost
entry-encyclopedia: encyc, inreference, encyclopedia, encyclopediaarticle
patent: pat, p
standard: stand, ieee standards
manuscript: manscpt
"""
_TYPES = {
    word.strip(): kind
    for line in _SPELLINGS.strip().replace("\n ", " ").split("\n")
    for kind, _, words in [line.partition(": ")]
    for word in (kind, *words.split(","))
} | {"article": "article-journal"}  # only CSL means a preprint by that


def work_type_of(kinds: Iterable[str]) -> str | None:
    words = (word.strip().lower() for kind in kinds for word in kind.split(";"))
    return next((_TYPES[word] for word in words if word in _TYPES), None)
