"""Small replies in each provider's own format, for the stand-in to serve.

A row is a dict with `url` and, optionally, `title`, `snippet` and `published` (YYYY-MM-DD).
The catalogues also take `authors` ("Family, Given"), `doi`, `venue`, `cited_by` and `retracted`.

    server.on("/duckduckgo", duckduckgo_page(rows(3)))
    server.on("/openalex", catalogue("openalex", works(250)))
    server.on("/jina-cn", jina_page("Some text."))
"""

from base64 import urlsafe_b64encode
from datetime import UTC, date, datetime
from email.utils import format_datetime
from html import escape
from urllib.parse import quote

from tests.support.standin import Answer


def rows(count=3, topic="heat pump", host="example.org"):
    """Rows about `topic`. Bing's pass the off-topic check when the query is the topic."""
    return [
        {
            "url": f"https://{host}/{number}",
            "title": f"{topic} {number}",
            "snippet": f"All about {topic}, part {number}.",
        }
        for number in range(1, count + 1)
    ]


def works(count=3, topic="coral bleaching", prefix="10.5555/work"):
    return [
        {
            "url": f"https://doi.org/{prefix}.{number}",
            "title": f"{topic} {number}",
            "snippet": f"We study {topic}, part {number}.",
            "published": f"{2000 + number % 25}-03-15",
            "authors": [f"Family{number}, Given"],
            "doi": f"{prefix}.{number}",
            "venue": "Journal of Examples",
            "cited_by": number,
        }
        for number in range(1, count + 1)
    ]


def _html(row, field):
    return escape(row.get(field) or "")


def _dated(row, template):
    """Format the row's date, as in "{:%b %d, %Y}", or return None if it has none."""
    return row.get("published") and template.format(date.fromisoformat(row["published"]))


def _document(body):
    return f"<!doctype html><html><head><title>Search</title></head><body>{body}</body></html>"


# Result pages. With no rows, each is the engine's "no results".


def duckduckgo_page(rows):
    entries = "".join(
        f"""<div class="result web-result"><h2 class="result__title">
        <a class="result__a" href="//duckduckgo.com/l/?uddg={quote(row["url"], safe="")}&amp;rut=0"
        >{_html(row, "title")}</a></h2>
        <div class="result__extras__url">{_dated(row, "<span>{}T00:00:00.0000000</span>") or ""}
        </div><a class="result__snippet">{_html(row, "snippet")}</a></div>"""
        for row in rows
    )
    none = '<div class="result web-result result--no-result"><span class="no-results"></span></div>'
    return _document(f'<div id="links">{entries or none}</div>')


def duckduckgo_block(status=202):
    return Answer(_document('<form id="challenge-form" action="/anomaly.js"></form>'), status)


def bing_page(rows):
    def link(url):
        encoded = urlsafe_b64encode(url.encode()).decode().rstrip("=")
        return f"https://www.bing.com/ck/a?!&amp;&amp;p=0&amp;u=a1{encoded}&amp;ntb=1"

    entries = "".join(
        f"""<li class="b_algo"><h2><a href="{link(row["url"])}">{_html(row, "title")}</a></h2>
        <p>{_dated(row, '<span class="news_dt">{:%b %d, %Y}</span> · ') or ""}
        {_html(row, "snippet")}</p></li>"""
        for row in rows
    )
    none = '<li class="b_no"><h1>No results</h1></li>'
    return _document(f'<ol id="b_results">{entries or none}</ol>')


def bing_block():
    return _document('<div class="captcha"><div id="turnstile-widget"></div></div>')


def brave_page(rows):
    entries = "".join(
        f"""<div class="snippet" data-type="web"><a href="{_html(row, "url")}">
        <div class="site-name-content"><div>Site</div></div>
        <div class="title">{_html(row, "title")}</div></a><div class="content">
        {_dated(row, '<span class="t-secondary">{:%d %B %Y} -</span>') or ""}
        {_html(row, "snippet")}</div></div>"""
        for row in rows
    )
    return _document(entries or '<section id="bad-results-info-banner">No matches</section>')


def brave_block(status=429):
    return Answer(_document('<script>start({page:"/captcha"})</script>'), status)


# Search APIs.


def _results(rows, snippet_field, date_field=None, date_template="{}"):
    return [
        {"url": row["url"], "title": row.get("title"), snippet_field: row.get("snippet")}
        | ({date_field: _dated(row, date_template)} if date_field else {})
        for row in rows
    ]


def tavily_results(rows):
    results = _results(rows, "content", "published_date", "{:%a, %d %b %Y} 09:00:00 GMT")
    return {"query": "", "results": results}


def exa_results(rows):
    results = _results(rows, "highlights", "publishedDate", "{}T09:00:00.000Z")
    for result in results:
        result |= {"id": result["url"], "highlights": list(filter(None, [result["highlights"]]))}
    return {"requestId": "0", "results": results}


def brave_results(rows):
    results = _results(rows, "description", "page_age", "{}T09:00:00")
    for result in results:
        result["description"] = _html(result, "description")
    return {"type": "search", "query": {}} | ({"web": {"results": results}} if rows else {})


def firecrawl_results(rows):
    return {"success": True, "data": {"web": _results(rows, "description")}}


def searxng_results(rows, down=()):
    results = _results(rows, "content", "publishedDate", "{}T00:00:00")
    return {"results": results, "unresponsive_engines": [[name, "timeout"] for name in down]}


# Catalogues. Each builds the page that starts at `start` of `total` results.


def _names(row):
    return [name.partition(", ")[::2] for name in row.get("authors", [])]


def _natural_names(row):
    return [f"{given} {family}".strip() for family, given in _names(row)]


def _year(row):
    return int(row["published"][:4]) if row.get("published") else None


def _total(rows, total, start):
    return start + len(rows) if total is None else total


def openalex_page(rows, total=None, start=0):
    def work(number, row):
        index = {}
        for position, word in enumerate((row.get("snippet") or "").split()):
            index.setdefault(word, []).append(position)
        return {
            "id": f"https://openalex.org/W{number}",
            "doi": row.get("doi") and f"https://doi.org/{row['doi']}",
            "title": row.get("title"),
            "type": "article",
            "publication_date": row.get("published"),
            "publication_year": _year(row),
            "authorships": [{"author": {"display_name": name}} for name in _natural_names(row)],
            "primary_location": {
                "landing_page_url": row["url"],
                "source": {"display_name": row.get("venue"), "type": "journal"},
            },
            "cited_by_count": row.get("cited_by", 0),
            "is_retracted": row.get("retracted", False),
            "abstract_inverted_index": index or None,
        }

    results = [work(number, row) for number, row in enumerate(rows, start + 1)]
    meta = {"count": _total(rows, total, start), "next_cursor": str(start + len(rows))}
    return {"meta": meta, "results": results}


def crossref_page(rows, total=None, start=0):
    items = [
        {
            "DOI": row.get("doi") or f"10.5555/{number}",
            "type": "journal-article",
            "title": [_html(row, "title")],
            "abstract": f"<jats:p>{_html(row, 'snippet')}</jats:p>",
            "author": [{"family": family, "given": given} for family, given in _names(row)],
            "container-title": [_html(row, "venue")],
            "issued": {"date-parts": [[int(n) for n in row.get("published", "").split("-") if n]]},
            "is-referenced-by-count": row.get("cited_by", 0),
            "updated-by": [{"type": "retraction"}] if row.get("retracted") else [],
        }
        for number, row in enumerate(rows, start + 1)
    ]
    message = {"total-results": _total(rows, total, start), "items": items}
    return {"status": "ok", "message": message}


def arxiv_feed(rows, total=None, start=0):
    """A row whose `url` is not on arXiv gets an identifier from its position."""

    def entry(number, row):
        url = (
            row["url"] if "arxiv.org" in row["url"] else f"http://arxiv.org/abs/2401.{number:05}v1"
        )
        authors = (f"<author><name>{escape(name)}</name></author>" for name in _natural_names(row))
        return f"""<entry><id>{escape(url)}</id><title>{_html(row, "title")}</title>
        <summary>{_html(row, "snippet")}</summary><arxiv:doi>{_html(row, "doi")}</arxiv:doi>
        <published>{_dated(row, "{}T09:00:00Z") or ""}</published>{"".join(authors)}</entry>"""

    feed = f"""<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"
    xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
    <opensearch:totalResults>{_total(rows, total, start)}</opensearch:totalResults>
    {"".join(entry(number, row) for number, row in enumerate(rows, start + 1))}</feed>"""
    return Answer(feed, headers={"Content-Type": "application/atom+xml"})


def europepmc_page(rows, total=None, start=0):
    results = [
        {
            "id": str(number),
            "source": "MED",
            "doi": row.get("doi"),
            "title": _html(row, "title"),
            "abstractText": _html(row, "snippet"),
            "authorList": {
                "author": [{"lastName": last, "firstName": first} for last, first in _names(row)]
            },
            "journalInfo": {"journal": {"title": row.get("venue")}},
            "firstPublicationDate": row.get("published"),
            "citedByCount": row.get("cited_by", 0),
            "pubTypeList": {"pubType": ["Retracted Publication"] if row.get("retracted") else []},
        }
        for number, row in enumerate(rows, start + 1)
    ]
    return {
        "hitCount": _total(rows, total, start),
        "nextCursorMark": f"after+{start + len(rows)}",
        "resultList": {"result": results},
    }


def pubmed_record(row, pmid):
    year, month, day = row["published"].split("-") if row.get("published") else ("", "", "")
    authors = "".join(
        f"<Author><LastName>{escape(family)}</LastName><ForeName>{escape(given)}</ForeName></Author>"
        for family, given in _names(row)
    )
    kind = "D016441" if row.get("retracted") else "D016428"
    return f"""<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article><Journal><JournalIssue>
    <PubDate><Year>{year}</Year><Month>{month}</Month><Day>{day}</Day></PubDate></JournalIssue>
    <Title>{_html(row, "venue")}</Title></Journal><ArticleTitle>{_html(row, "title")}</ArticleTitle>
    <ELocationID EIdType="doi">{_html(row, "doi")}</ELocationID>
    <Abstract><AbstractText>{_html(row, "snippet")}</AbstractText></Abstract>
    <AuthorList>{authors}</AuthorList>
    <PublicationTypeList><PublicationType UI="{kind}"/></PublicationTypeList>
    </Article></MedlineCitation></PubmedArticle>"""


def pubmed_utilities(rows, **search_fields):
    """Answer both the search and the requests for records. A row's position is its PMID."""

    def answer(request):
        fields = request.params | request.form
        if request.path.endswith("esearch.fcgi"):
            listed = min(int(fields["retmax"]), len(rows), 9999)
            ids = [str(number) for number in range(1, listed + 1)]
            return {"esearchresult": {"count": str(len(rows)), "idlist": ids, **search_fields}}
        records = (pubmed_record(rows[int(pmid) - 1], pmid) for pmid in fields["id"].split(","))
        body = f"<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>"
        return Answer(body, headers={"Content-Type": "text/xml"})

    return answer


def semanticscholar_page(rows, total=None, start=0):
    papers = [
        {
            "paperId": f"{number:040x}",
            "title": row.get("title"),
            "abstract": row.get("snippet"),
            "authors": [{"name": name} for name in _natural_names(row)],
            "externalIds": {"DOI": row.get("doi")},
            "venue": row.get("venue"),
            "year": _year(row),
            "publicationDate": row.get("published"),
            "citationCount": row.get("cited_by", 0),
        }
        for number, row in enumerate(rows, start + 1)
    ]
    total, end = _total(rows, total, start), start + len(rows)
    page = {"total": total, "offset": start} | ({"data": papers} if papers else {})
    return page | ({"next": end} if end < total else {})


def wikipedia_page(rows, total=None, start=0):
    total, end = _total(rows, total, start), start + len(rows)
    found = [{"title": row["title"], "snippet": _html(row, "snippet")} for row in rows]
    page = {"query": {"searchinfo": {"totalhits": total}, "search": found}}
    return page | ({"continue": {"sroffset": end, "continue": "-||"}} if end < total else {})


SEARCH_REPLIES = {
    "tavily": tavily_results,
    "exa": exa_results,
    "brave": brave_results,
    "firecrawl": firecrawl_results,
    "searxng": searxng_results,
    "duckduckgo": duckduckgo_page,
    "bing": bing_page,
    "brave-web": brave_page,
    "tavily-keyless": tavily_results,
    "firecrawl-keyless": firecrawl_results,
    "openalex": openalex_page,
    "crossref": crossref_page,
    "arxiv": arxiv_feed,
    "europepmc": europepmc_page,
    "pubmed": pubmed_utilities,
    "semanticscholar": semanticscholar_page,
    "wikipedia": wikipedia_page,
}
_SIZE_AND_START = {
    "crossref": ("rows", "offset"),
    "arxiv": ("max_results", "start"),
    "europepmc": ("pageSize", "cursorMark"),
    "semanticscholar": ("limit", "offset"),
    "wikipedia": ("srlimit", "sroffset"),
}


def window(provider, request):
    """Return the start and size of the page that a request asks a catalogue for."""
    params = request.params
    if provider == "openalex" and "cursor" in params:
        return int(params["cursor"].strip("*") or 0), int(params["per_page"])
    if provider == "openalex":
        return (int(params["page"]) - 1) * int(params["per_page"]), int(params["per_page"])
    size, start = _SIZE_AND_START[provider]
    return int(params.get(start, "").removeprefix("after+").strip("*") or 0), int(params[size])


def catalogue(provider, rows):
    """Return an answer that serves `rows` a page at a time, as the catalogue would."""
    if provider == "pubmed":
        return pubmed_utilities(rows)

    def answer(request):
        start, size = window(provider, request)
        return SEARCH_REPLIES[provider](rows[start : start + size], len(rows), start)

    return answer


# Readers. `status` is the target's, which each reports inside an HTTP 200.


def jina_page(text, title="A page", status=200, **fields):
    data = {"title": title, "content": text, "httpStatus": status, **fields}
    return {"code": 200, "status": 20000, "data": data}


def tavily_page(text, title="A page", status=200):
    if status >= 400:
        return {"results": [], "failed_results": [{"url": "", "error": f"{status} page not read"}]}
    return {"results": [{"url": "", "title": title, "raw_content": text}], "failed_results": []}


def exa_page(text, title="A page", status=200):
    if status >= 400:
        error = {"tag": f"CRAWL_HTTP_{status}", "httpStatusCode": status}
        return {"results": [], "statuses": [{"id": "", "status": "error", "error": error}]}
    page = {"id": "", "url": "", "title": title, "text": text}
    return {"results": [page], "statuses": [{"id": "", "status": "success"}]}


def firecrawl_page(text, title="A page", status=200, **metadata):
    metadata = {"title": title, "statusCode": status, **metadata}
    return {"success": True, "data": {"markdown": text, "metadata": metadata}}


def wayback_capture(html, captured="2019-05-04T10:20:30", status=200):
    time = format_datetime(datetime.fromisoformat(captured).replace(tzinfo=UTC), usegmt=True)
    return Answer(html, status, {"Memento-Datetime": time})


READER_REPLIES = {
    "jina": jina_page,
    "tavily": tavily_page,
    "exa": exa_page,
    "firecrawl": firecrawl_page,
}


def tavily_usage(used=250, limit=1000):
    account = {"current_plan": "Researcher", "plan_usage": used, "plan_limit": limit}
    return {"key": {"usage": used, "limit": None}, "account": account}


def firecrawl_credits(remaining=400, limit=500):
    return {"success": True, "data": {"remainingCredits": remaining, "planCredits": limit}}
