import ssl

import pytest
import trustme

from tests.review.documents import FILLER, page
from tests.support.standin import Raw, StandIn, redirect


@pytest.fixture
def resolvers(server, monkeypatch, tmp_path):
    """A stand-in for doi.org and arxiv.org, at the end of a tunnel through the usual one."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("doi.org", "arxiv.org", "journal.example.org").configure_cert(tls)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("HTTPS_PROXY", server.url)

    def tunnel(connection):
        connection.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        sites.finish_request(connection, None)

    with StandIn(tls=tls) as sites:
        server.on("", Raw(tunnel))
        yield sites


@pytest.mark.parametrize(
    ("typed", "host", "target"),
    [
        ("10.5555/Work.1", "doi.org", "/10.5555/Work.1"),
        ("- DOI: 10.5555/a(b)<c>#d", "doi.org", "/10.5555/a(b)%3Cc%3E%23d"),
        ("arXiv:2401.00001v2", "arxiv.org", "/abs/2401.00001v2"),
        ("<arxiv:hep-th/9901001>", "arxiv.org", "/abs/hep-th/9901001"),
    ],
)
def test_a_doi_or_arxiv_id_is_fetched_from_its_resolver(shell, resolvers, typed, host, target):
    resolvers.on("/", page(FILLER))
    pages = shell.run(f"%%web_fetch\n{typed}")
    assert pages[["url", "status"]].values.tolist() == [[f"https://{host}{target}", "ok"]]
    assert [(one.headers["host"], one.target) for one in resolvers.requests] == [(host, target)]


def test_what_an_identifier_fetched_is_cited_as_a_paper(web, resolvers):
    resolvers.on("/10.5555/a", redirect("https://journal.example.org/article"))
    resolvers.on("/article", page(FILLER, citation_journal_title="Journal of Examples"))
    resolvers.on("/abs/", page(FILLER))

    pages = web.fetch(["doi:10.5555/a", "arXiv:2401.00001", "10.5555/unknown"])

    assert pages["final_url"][0] == "https://journal.example.org/article"
    cited = web.cite(pages, "refs.bib")
    assert cited["type"].tolist()[:2] == ["article-journal", "article"]
    assert cited["evidence"].tolist() == ["read", "read", "unread"]
    assert cited["doi"][0] == "10.5555/a"
