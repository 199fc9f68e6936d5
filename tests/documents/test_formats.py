"""The registry of document formats, and the identifiers that users type."""

import io

import pytest

from tests.documents.samples import pdf, read_tables
from tests.support.formats import office
from webmagic.documents import formats, read_body, reader_version
from webmagic.errors import WebError
from webmagic.works.identifiers import doi_in_field, find_doi, typed_arxiv_id, typed_doi

BODIES = {
    "pdf": (pdf([["Tides follow the moon."]]), "text/html"),
    "docx": (office.docx(office.paragraph("Tides follow the moon.")), office.DOCX),
    "xlsx": (office.xlsx(Empty=[]), office.XLSX),
    "jats": (b"<article><front/></article>", "text/html"),
    "feed": (b"<rss><channel/></rss>", "text/plain"),
    "html": (b"<!doctype html><p>Tides follow the moon.", "application/pdf"),
    "text": (b"Tides follow the moon.", "text/plain"),
    "data": (b"port,height\nBrest,6.1\n", "text/csv"),
}


@pytest.mark.parametrize("format", formats.FORMATS, ids=lambda format: format.name)
def test_each_format_reads_its_own_bodies(format):
    body, content_type = BODIES[format.name]
    assert read_body(io.BytesIO(body), content_type, "").format == format.name
    assert reader_version(format.name) == format.version
    if format.table_reader:
        assert read_tables(body, content_type, "") == []
    else:
        with pytest.raises(WebError, match=f"this is {format.description}"):
            read_tables(body, content_type, "")


def test_a_missing_or_unknown_format_has_a_version():
    assert reader_version(None) == reader_version("html")
    assert reader_version("from a later release") == reader_version("data")


@pytest.mark.parametrize("doi", ["10.1038/Nature14539", "10.1000.10/Ab(1)2"])
def test_a_doi_is_the_same_wherever_it_stands(doi):
    assert typed_doi(doi) == typed_doi(f"DOI: {doi}") == doi
    assert find_doi(f"(see {doi}).") == find_doi(f"https://doi.org/{doi}?x=1") == doi
    assert doi_in_field(f"https://doi.org/{doi}") == doi
    assert typed_doi(f"see {doi}") is None


@pytest.mark.parametrize("name", ["1706.03762v5", "math.GT/0309136", "cond-mat.soft/0309136"])
def test_an_arxiv_id_is_typed_with_its_prefix(name):
    assert typed_arxiv_id(f"arXiv:{name}") == name
    assert typed_arxiv_id(name) is None
