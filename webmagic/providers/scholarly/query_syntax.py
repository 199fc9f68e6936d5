"""Split a scholarly query into terms, so that each catalogue can be asked the same thing.

Plain words must all match. "Phrases", AND, OR, NOT, -word and brackets keep their usual sense.
"""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

_TOKEN = r"""
    (?P<bracket>[()])
    | (?P<operator>ANDNOT|AND|OR|NOT)(?=[\s("]|$)
    | (?P<minus>(?<![^\s(])-(?=["(]|[^\W\d]))
    | (?:(?P<field>{fields}):(?=\S))?
      (?: "(?P<phrase>[^"]*)" (?P<proximity>~\d+(?:~"[^"]*")?)?
        | (?P<range>\[[^\[\]]+\ TO\ [^\[\]]+\])
        | (?P<word>[^\s()"]+)
        | (?=\() )
"""
# Short tags are also chemistry, as in "[Au] nanoparticles", so they must touch their term.
PUBMED_TAG = re.compile(
    r"""\[(?:mesh(?:\ [a-z ]+)?|majr|tiab|title(?:/abstract)?|text\ word|all\ fields|author|journal
           |publication\ type|pdat|date\ -\ [a-z]+|subheading|supplementary\ concept|language)
         (?::\ ?[~\w]+)?\]
      | (?<=[\w"”*)])\[(?:mh|sh|ti|ab|tw|au|ad|pt|dp|la|ta|nm|ot|sb|all)(?::\ ?[~\w]+)?\]""",
    re.IGNORECASE | re.VERBOSE,
)
_OVID_FIELD = "(?:ti|ab|kw|kf|tw|mp|sh|pt|hw|af|ot)"
_DATABASE_SYNTAX = re.compile(
    rf"""\b(?:TITLE-ABS(?:-KEY)?(?:-AUTH)?|AUTHKEY|INDEXTERMS)\ ?\( | \bTITLE\( | \bPUBYEAR\ ?[<>=]
      | \bTS\ ?= | \b(?:TI|AB|AK|AU|SO|PY|ALL)\ ?=\ ?[("]  # Web of Science
      | (?<=\s)(?:(?i:NEAR|NEXT)/|W/|PRE/|(?i:adj))\d{{1,2}}(?=\s)  # words near each other
      | (?<=['’"])/(?:exp|de|mj)\b | (?<=[\w'’")*]):{_OVID_FIELD}(?:,{_OVID_FIELD})*\b  # Embase
      | (?<=[\w")*$?])\.{_OVID_FIELD}(?:(?:,{_OVID_FIELD})+\.?|\.)(?!\w) | \bexp\ [\w ,*-]+/(?!\w)
      | \(M[HM]\ "  # EBSCO
    """,
    re.VERBOSE,
)
TITLE_AND_ABSTRACT = re.compile(r"\s*title_and_abstract:", re.IGNORECASE)


class QueryTerm(NamedTuple):
    """One word, phrase, range, operator or bracket of a query."""

    kind: Literal["word", "phrase", "range", "operator", "(", ")"]
    text: str
    field: str = ""  # of a term, or of all the terms in a bracket
    proximity: str = ""  # after a phrase: ~5, or ~5~"another phrase"

    def __str__(self) -> str:
        text = f'"{self.text}"{self.proximity}' if self.kind == "phrase" else self.text
        return f"{self.field}:{text}" if self.field else text


def split(query: str, fields: str = "(?!)") -> list[QueryTerm]:
    """Return the terms, without stray punctuation. `fields` matches the service's field names."""
    terms: list[QueryTerm] = []
    field = ""
    query = re.sub("[“”„]", '"', query)
    for match in re.finditer(_TOKEN.format(fields=fields), query, re.VERBOSE):
        field = match["field"] or field
        if match["bracket"]:
            terms.append(
                QueryTerm("(", "(", field) if match["bracket"] == "(" else QueryTerm(")", ")")
            )
        elif match["operator"] or match["minus"]:
            operator = match["operator"] or "NOT"
            terms.append(QueryTerm("operator", operator.replace("ANDNOT", "NOT")))
        elif match["range"]:
            terms.append(QueryTerm("range", match["range"], field))
        elif not match[0] or match[0] == f"{field}:":
            continue  # the field is for the bracket that follows
        elif re.search(r"\w", text := match["phrase"] or match["word"] or ""):
            proximity = match["proximity"] or ""
            terms.append(QueryTerm("phrase" if match["phrase"] else "word", text, field, proximity))
        field = ""
    return _balanced(terms)


def database_syntax(query: str) -> str | None:
    """Return the first field or operator of a subscription database that is not in a phrase."""
    found = _DATABASE_SYNTAX.search(re.sub('["“][^"”]*["”]', '""', query))
    return found[0] if found else None


def join(terms: list[QueryTerm]) -> str:
    text = ""
    for term in terms:
        tight = not text or text.endswith("(") or term.kind == ")"
        text += str(term) if tight else f" {term}"
    return text


def _balanced(terms: list[QueryTerm]) -> list[QueryTerm]:
    """Drop brackets that pair with none, or hold nothing, as in "1) the f() function"."""
    kept: list[QueryTerm] = []
    opened: list[int] = []
    for term in terms:
        if term.kind == "(":
            opened.append(len(kept))
        elif term.kind == ")":
            if not opened:
                continue
            if opened.pop() == len(kept) - 1:
                kept.pop()
                continue
        kept.append(term)
    return [term for position, term in enumerate(kept) if position not in opened]
