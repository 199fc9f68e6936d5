"""Small pages and PDFs for the stand-in to serve."""

from html import escape

from tests.support.formats.pdfs import assemble
from tests.support.standin import Answer

FILLER = (
    "This paragraph is here to give the page some length, and it concerns nothing in particular. "
    "It runs on for a while about weather, gardens and trains, so that it reads as ordinary prose "
    "and stands as a passage of its own."
)


def page(*paragraphs, title="A page", **meta):
    """Paragraphs are HTML. Each keyword is a <meta> tag, or a list of them."""
    tags = "".join(
        f'<meta name="{name}" content="{escape(value)}">'
        for name, values in meta.items()
        for value in ([values] if isinstance(values, str) else values)
    )
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return (
        f"<html><head><title>{escape(title)}</title>{tags}</head><article>{body}</article></html>"
    )


def pdf(*pages):
    """Each page is a list of lines."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for lines in pages:
        stream = "BT /F 10 Tf 14 TL 40 740 Td " + " ".join(f"({line}) '" for line in lines) + " ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    return Answer(assemble(objects), headers={"Content-Type": "application/pdf"})
