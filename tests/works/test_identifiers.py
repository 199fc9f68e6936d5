import pytest

from tests.support.documents import FILLER, page
from tests.support.standin import redirect


@pytest.mark.parametrize(
    ("typed", "host", "target"),
    [
        ("10.5555/Work.1", "doi.org", "/10.5555/Work.1"),
        ("- DOI: 10.5555/a(b)<c>#d", "doi.org", "/10.5555/a(b)%3Cc%3E%23d"),
        ("arXiv:2401.00001v2", "arxiv.org", "/abs/2401.00001v2"),
        ("<arxiv:hep-th/9901001>", "arxiv.org", "/abs/hep-th/9901001"),
    ],
)
def test_a_doi_or_arxiv_id_is_fetched_from_its_resolver(shell, sites, typed, host, target):
    sites.on("/", page(FILLER))
    pages = shell.run(f"%%web_fetch\n{typed}")
    assert pages[["url", "status"]].values.tolist() == [[f"https://{host}{target}", "ok"]]
    assert [(one.headers["host"], one.target) for one in sites.requests] == [(host, target)]


def test_what_an_identifier_fetched_is_cited_as_a_paper(web, sites):
    sites.on("/10.5555/a", redirect("https://journal.example.org/article"))
    sites.on("/article", page(FILLER, citation_journal_title="Journal of Examples"))
    sites.on("/abs/", page(FILLER))

    pages = web.fetch(["doi:10.5555/a", "arXiv:2401.00001", "10.5555/unknown"])

    assert pages["final_url"][0] == "https://journal.example.org/article"
    cited = web.cite(pages, "refs.bib")
    assert cited["type"].tolist()[:2] == ["article-journal", "article"]
    assert cited["evidence"].tolist() == ["read", "read", "unread"]
    assert cited["doi"][0] == "10.5555/a"
