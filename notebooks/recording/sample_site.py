"""The sample web, served over HTTPS behind a proxy on loopback."""

import contextlib
import re
import tomllib
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

import trustme

from tests.support.network import serving_as, tunnel_to
from tests.support.standin import Answer, StandIn, redirect

CONTENT = Path(__file__).parent / "content"
HOSTS = ("*.example.org", "*.example.com", "*.example.net", "doi.org")
_YEAR_OF_UPDATE = 2026  # its papers came out after the review's first search
_SECTION = r"<sec><title>\1</title>\2</sec>"


@contextlib.contextmanager
def sample_site(folder):
    """Yield the environment variables that send a process's HTTPS requests to the sample web."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    with StandIn(tls=serving_as(authority, *HOSTS)) as site, StandIn() as proxy:
        _publish_index(site, "pages")
        _publish_index(site, "papers")
        # Asked a second time, the observatory has revised its file.
        site.on("/annual-means.csv", _csv("annual-means.csv"), _csv("annual-means-revised.csv"))
        site.on("/emissions", _emissions())
        proxy.on("", tunnel_to(site))
        yield {"HTTPS_PROXY": proxy.url, "SSL_CERT_FILE": str(folder / "authority.pem")}


def _publish_index(site, name):
    index = tomllib.loads(_text(f"{name}.toml"))
    listed = {}
    for entry in index["entries"]:
        body, queries = entry.pop("body", None), entry.pop("queries")
        for query in queries:
            listed.setdefault(query, []).append({"snippet": entry.get("abstract")} | entry)
        path = urlsplit(entry["url"]).path
        if "doi" in entry:
            site.on(f"/{entry['doi']}", redirect(entry["url"]))
            site.on(path, article(entry, body) if body else _page(entry, _abstract(entry)))
        elif body:
            site.on(path, _page(entry, body))

    def search(request):
        # A query that nobody wrote results for must stop the recording, not pass for "none".
        found = listed.get(request.params["q"])
        if found is None:
            return Answer(status=400)
        if since := request.params.get("since"):
            return {"results": [entry for entry in found if entry["published"] >= since]}
        return {"results": [entry for entry in found if entry.get("year", 0) < _YEAR_OF_UPDATE]}

    site.on(f"/{name}", search)


def article(entry, body):
    """Return a paper as JATS. `body` has an `h2` above each section."""
    sections = re.sub(r"<h2>(.*?)</h2>(.*?)(?=<h2>|\Z)", _SECTION, body, flags=re.DOTALL)
    fields = {name: escape(entry[name]) for name in ("venue", "doi", "title", "abstract")}
    xml = Template(_text("article.xml")).substitute(fields, sections=sections)
    return Answer(xml, headers={"Content-Type": "application/xml"})


def _abstract(entry):
    return f"<h2>Abstract</h2><p>{escape(entry['abstract'])}</p>"


def _page(entry, body):
    tags = [
        ("author", entry.get("author")),
        ("article:published_time", entry.get("published")),
        ("citation_doi", entry.get("doi")),
        *(("citation_author", name) for name in entry.get("authors", ())),
    ]
    metadata = "\n".join(f'<meta name="{name}" content="{escape(it)}">' for name, it in tags if it)
    template = Template(_text("page.html"))
    return template.substitute(title=escape(entry["title"]), metadata=metadata, body=body)


def _emissions():
    """Invent a rising series, newest first, in the form that the World Bank's API gives."""
    records = [
        {"date": str(year), "value": 1400 + 42 * (year - 1970) + year * 37 % 90}
        for year in range(2025, 1969, -1)
    ]
    return [{"page": 1, "pages": 1, "note": "SAMPLE DATA, invented."}, records]


def _csv(name):
    return Answer(_text(name), headers={"Content-Type": "text/csv; charset=utf-8"})


def _text(name):
    return (CONTENT / name).read_text(encoding="utf-8")
