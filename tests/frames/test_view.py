"""One declaration gives a table both its HTML and its terminal text."""

from selectolax.lexbor import LexborHTMLParser

from webmagic.frames.table import Table
from webmagic.frames.views.view import HASH, Column, View, titled

DIGEST = "sha256:" + "a" * 64


class LinksView(View):
    layouts = (("text", "url", "hash"),)

    def columns(self):
        return [Column("Link", lambda row: titled(row["url"], row["text"])), HASH]

    def notes(self):
        return [f"{self.extent('link')}."]


class Links(Table):
    _views = (LinksView,)


def links():
    return Links({"text": ["<i>Home\x1b"], "url": ["https://example.org/"], "hash": [DIGEST]})


def test_a_declared_view_is_both_drawn_and_printed():
    bundle, _ = links()._repr_mimebundle_()
    page = LexborHTMLParser(bundle["text/html"])

    assert [cell.text() for cell in page.css(".headings td")] == ["", "Link", "Hash"]
    assert [cell.text() for cell in page.css("tr:not(.headings) td")] == ["0", "<i>Home", DIGEST]
    assert page.text().endswith("1 link.")
    assert bundle["text/plain"] == f"<i>Home\n   https://example.org/\n   {DIGEST}\n1 link."


def test_a_column_that_the_view_does_not_know_is_shown_by_pandas():
    assert 'class="dataframe"' in links().assign(mine=1)._repr_html_()
