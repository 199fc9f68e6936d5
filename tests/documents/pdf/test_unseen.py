"""What no viewer shows is not in the text, and a PDF with no text is not read."""

import pytest

from tests.support.formats.pdfs import document, stream, text

SEEN = text(72, 92, "Cover fell by 14%.")
DRAFT = text(72, 142, "Cover rose by 9%.") + text(72, 392, "Cover by year")
WINDOW = "60 380 340 120 re W n "


def form(content, keys="/BBox[0 0 612 792]"):
    return stream(
        content, f"/Subtype/Form{keys}/Resources<</Font<</F 3 0 R>>/XObject<</Y 7 0 R>>>>"
    )


@pytest.mark.parametrize(
    ("drawn", "forms"),
    [
        (f"q {WINDOW}{DRAFT} Q", ["null"]),
        ("/X Do", [form(DRAFT, "/BBox[60 380 400 500]")]),
        (f"q {WINDOW}/X Do Q", [form(DRAFT)]),
        (
            "q .8 0 0 .8 90 -200 cm /X Do Q",
            [form(DRAFT, "/BBox[60 380 400 500]/Matrix[1 0 0 1 9 99]")],
        ),
        ("/X Do", [form(f"1 0 0 1 50 -150 cm {WINDOW}/Y Do"), form(DRAFT)]),
        (text(72, -50, "Cover rose by 9%.") + text(72, 392, "Cover by year"), ["null"]),
    ],
    ids=["path", "box", "path round a form", "moved", "nested", "off the page"],
)
def test_clipped_text_is_left_out(fetch, drawn, forms):
    pdf = fetch(document(SEEN + drawn, objects=forms, resources="/XObject<</X 6 0 R>>"))

    assert pdf.text == "Cover fell by 14%.\n\nCover by year"


def test_a_line_ends_where_it_is_cut(fetch):
    page = "q 0 0 135 792 re W n " + text(72, 392, "Cover by year and site") + "Q"

    assert fetch(document(page)).text == "Cover by year"


@pytest.mark.parametrize("body", [document(""), document(SEEN)[:60]], ids=["scan", "damaged"])
def test_a_pdf_with_no_text_is_not_read(fetch, web, tmp_path, body):
    (tmp_path / "paper.pdf").write_bytes(body)

    for frame in fetch(body).frame, web.add(tmp_path / "paper.pdf"):
        assert frame["status"].tolist() == ["empty"]
        assert "The PDF" in frame["notice"][0]
        assert web.load(frame["hash"][0])["status"].tolist() == ["empty"]
        with web.open(frame["hash"][0]) as file:
            assert file.read() == body
