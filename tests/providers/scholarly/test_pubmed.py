"""PubMed: its two steps, what it leaves out of a search, and its records."""

import json

import pytest

from tests.providers.helpers import KEY, fails, notice, values
from tests.support.needs import shared
from tests.support.replies import pubmed_record, pubmed_utilities, works
from tests.support.standin import Answer

QUERY = '"Coral Reefs"[Mesh] AND bleach*[tiab]'
SEARCH, RECORDS = "/pubmed/entrez/eutils/esearch", "/pubmed/entrez/eutils/efetch"


def found_ids(*ids):
    return {"esearchresult": {"count": str(len(ids)), "idlist": list(ids)}}


def record_set(*records):
    return f"<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>"


@pytest.fixture
def row_of(web, server):
    def read(pmid, body):
        server.on(SEARCH, found_ids(pmid))
        server.on(RECORDS, body)
        found = web.search("x", provider="pubmed")
        return web.session.snapshot(found["hash"][0]).rows[0]

    return read


def real(name):
    return shared("scholarly", "replies", "pubmed", name).read_bytes()


def test_its_own_syntax_goes_as_typed_and_the_translation_is_logged(web, server):
    translation = '"coral reefs"[MeSH Terms] AND "bleach*"[Title/Abstract]'
    server.on("/pubmed/", pubmed_utilities(works(400), querytranslation=translation))

    found = web.search(QUERY, provider="pubmed", limit="all")

    assert list(found.pmid) == [str(number) for number in range(1, 401)]
    assert server.requests[0].params["term"] == QUERY
    assert all(len(one.params["id"].split(",")) < 200 for one in server.received(RECORDS))
    assert values(web.search_log(found).iloc[0][["sent", "limit"]]) == [translation, "all"]
    assert not found.truncated.any()
    assert not notice(found)


def test_everything_that_it_left_out_is_in_the_notice(search):
    answer = pubmed_utilities(
        works(1),
        errorlist={"phrasesnotfound": ["zooxanthelae"], "fieldsnotfound": ["tiba"]},
        warninglist={
            "quotedphrasesnotfound": ['"reef grief"'],
            "phrasesignored": ["of"],
            "outputmessages": ["Wildcard search for 'co*' used only the first 600 variations"],
        },
    )
    said = notice(search("pubmed", answer))
    for words in ("without: zooxanthelae", "ignored: tiba", '"reef grief"', ": of.", "600"):
        assert words in said


def test_no_dropped_word_is_cut_from_the_notice_or_hidden(search, server, shell, capsys):
    words = [f"misspelling{number}" for number in range(90)]
    dropped = {"errorlist": {"phrasesnotfound": words}}
    assert ", ".join(words) in notice(search("pubmed", pubmed_utilities(works(1), **dropped)))
    server.on("/pubmed/", pubmed_utilities([], errorlist={"phrasesnotfound": ["korral"]}))
    assert shell.run("%web_search --provider pubmed korral").empty
    assert "searched without: korral" in capsys.readouterr().out


def test_it_resumes_with_the_ids_of_the_first_run(new_web, server):
    whole = pubmed_utilities(works(400))
    server.on("/pubmed/", whole, whole, *[Answer("Down", 500)] * 8, whole)
    with fails("UPSTREAM", "page 2 failed.*resumes"):
        new_web().search("coral", provider="pubmed", limit="all")

    found = new_web().search("coral", provider="pubmed", limit="all")

    assert found.pmid.nunique() == 400
    assert (len(server.received(SEARCH)), len(server.received(RECORDS))) == (1, 11)
    assert "Resumed at page 2" in notice(found)


def test_a_real_search_that_lost_its_most_specific_word(web, server):
    reply = json.loads(real("esearch-term-dropped.200.json"))
    ids = reply["esearchresult"]["idlist"]
    server.on(SEARCH, reply)
    server.on(RECORDS, record_set(*map(pubmed_record, works(100), sorted(ids))))

    found = web.search("APC p.E1317Q", provider="pubmed", limit=100)

    assert list(found.pmid) == ids
    assert "searched without: p.E1317Q" in notice(found)
    assert "Publication Type" in web.search_log(found).sent[0]


def test_a_row_that_matched_on_its_other_date_is_kept(search, server):
    found = search("pubmed", pubmed_utilities(works(3)), since=2002, until="2002")
    assert list(found.year) == [2001, 2002, 2003]
    sent = server.requests[0].params
    assert (sent["datetype"], sent["mindate"], sent["maxdate"]) == (
        "pdat",
        "2002/01/01",
        "2002/12/31",
    )


def test_a_long_query_is_posted_and_retried_and_the_key_is_never_stored(
    ready_web, server, tmp_path
):
    answer = pubmed_utilities(works(2), querytranslation=f"echo {KEY}")
    server.on("/pubmed/", Answer({"error": "API rate limit exceeded"}), answer)
    settings = {"providers.pubmed.api_key": KEY, "search.contact": "a@example.org"}
    query = " OR ".join(f"word{number}[tiab]" for number in range(300))

    assert len(ready_web(settings).search(query, provider="pubmed")) == 2

    _, search, records = server.requests
    assert (search.method, search.form["term"], search.form["api_key"]) == ("POST", query, KEY)
    assert (records.params["api_key"], records.params["email"]) == (KEY, "a@example.org")
    stored = [path for path in (tmp_path / "home" / "store").rglob("*") if path.is_file()]
    assert stored
    assert not any(KEY.encode() in path.read_bytes() for path in stored)


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ({"esearchresult": {"ERROR": "Search Backend failed"}}, "UPSTREAM"),
        ({"esearchresult": {"ERROR": "Invalid query"}}, "BAD_REQUEST"),
        ({"esearchresult": {"count": "40", "idlist": []}}, "UPSTREAM"),
        ({"error": "API rate limit exceeded"}, "RATE_LIMITED"),
        (Answer({"error": "API key invalid"}, 400), "UNAUTHORIZED"),
    ],
)
def test_an_error_is_never_no_results(search, answer, code):
    with fails(code):
        search("pubmed", answer)


def test_one_missing_record_is_named_and_many_are_an_outage(web, server):
    server.on(SEARCH, found_ids(*"12345"))
    records = list(map(pubmed_record, works(5), "12345"))
    server.on(RECORDS, record_set(*records[:2]), record_set(*records[:4]))
    with fails("UPSTREAM", "2 of the 5"):
        web.search("x", provider="pubmed")
    assert "did not send: 5." in notice(web.search("x", provider="pubmed"))


def test_the_corners_of_a_record(row_of):
    record = """<PubmedArticle><MedlineCitation><PMID>7</PMID><Article>
    <Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate>
    </JournalIssue></Journal><ArticleTitle>10<sup>6</sup> <i>E. coli</i> in the U.S.</ArticleTitle>
    <ELocationID EIdType="pii">e123</ELocationID>
    <ELocationID EIdType="doi" ValidYN="N">10.5555/wrong</ELocationID>
    <AuthorList><Author ValidYN="N"><LastName>Kign</LastName></Author>
    <Author><LastName>King</LastName><ForeName>M L</ForeName><Suffix>Jr</Suffix></Author>
    <Author><CollectiveName>The Reef Group</CollectiveName></Author></AuthorList>
    <PublicationTypeList><PublicationType UI="D016440"/></PublicationTypeList></Article>
    <CommentsCorrectionsList><CommentsCorrections RefType="RetractionOf"><PMID>8</PMID>
    </CommentsCorrections></CommentsCorrectionsList></MedlineCitation>
    <PubmedData><ReferenceList><Reference><ArticleIdList>
    <ArticleId IdType="doi">10.5555/cited</ArticleId></ArticleIdList></Reference></ReferenceList>
    </PubmedData></PubmedArticle>"""
    row = row_of("7", record_set(record))
    assert (row.title, row.year, row.published) == ("10^6 E. coli in the U.S.", 1998, None)
    assert (row.doi, row.pages, row.retracted) == (None, "e123", False)
    assert row.authors == ["King, M L, Jr", "The Reef Group"]


def test_a_real_retracted_article(row_of):
    row = row_of("9500320", real("efetch-retracted.200.xml"))
    assert (row.retracted, row.doi) == (True, "10.1016/s0140-6736(97)11096-0")
    assert (row.volume, row.issue, row.pages, row.published) == (
        "351",
        "9103",
        "637-641",
        "1998-02-28",
    )
    assert row.title.endswith("disorder in children")
    assert row.abstract.startswith("BACKGROUND: We investigated")
    assert "INTERPRETATION: We identified" in row.abstract
    assert "Child" in row.keywords


def test_a_real_abstract_with_formulas(row_of):
    row = row_of("30108519", real("efetch-mathml.200.xml"))
    assert "maximal oxygen uptake ( V.O2max )" in row.abstract
    assert row.doi == "10.3389/fphys.2018.01034"


def test_a_real_book(row_of):
    row = row_of("26468569", real("efetch-book.200.xml"))
    assert (row.work_type, row.doi, row.isbn) == ("book", "10.17226/21775", "9780309376662")
    assert row.title.startswith("Application of Modern Toxicology")
    assert (row.publisher, row.authors[1]) == (
        "National Academies Press (US)",
        "Committee on Toxicology",
    )


def test_a_real_chapter(row_of):
    row = row_of("20301382", real("efetch-book-chapter.200.xml"))
    assert (row.work_type, row.venue, row.year) == ("chapter", "GeneReviews®", 2003)
    assert row.authors == ["Goldstein, Amy", "Falk, Marni J"]
    assert str(row.editors[0]) == "Adam, Margaret P"
