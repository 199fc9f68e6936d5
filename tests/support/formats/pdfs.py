"""PDFs written operator by operator, on letter paper. y counts down from the top."""

import random
import zlib

FONTS = "/F 3 0 R/B 4 0 R/G 6 0 R"  # Helvetica, its bold, and the first of `objects`


def text(x, y, words, size=10, font="F"):
    escaped = words.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    encoded = escaped.encode("cp1252").decode("latin-1")
    return f"BT /{font} {size} Tf {x} {792 - y} Td ({encoded}) Tj ET\n"


def lines(*texts, x=72, y=130, size=10):
    return "".join(text(x, y + 1.2 * size * at, line, size) for at, line in enumerate(texts))


def rule(x0, y0, x1, y1):
    return f"{x0} {792 - y0} m {x1} {792 - y1} l S\n"


def cells(rows, x=72, y=200, width=110):
    """A table's text, drawn a column at a time."""
    return "".join(
        text(x + 4 + width * column, y + 12 + 16 * row, cell)
        for column, texts in enumerate(zip(*rows, strict=True))
        for row, cell in enumerate(texts)
        if cell
    )


def grid(rows, columns, x=72, y=200, width=110):
    right, bottom = x + width * columns, y + 16 * rows
    across = (rule(x, y + 16 * row, right, y + 16 * row) for row in range(rows + 1))
    down = (rule(x + width * at, y, x + width * at, bottom) for at in range(columns + 1))
    return "".join((*across, *down))


def stream(content, keys="", packed=True):
    if packed:
        content = zlib.compress(content.encode("latin-1")).decode("latin-1")
        keys += "/Filter/FlateDecode"
    return f"<<{keys}/Length {len(content)}>>\nstream\n{content}\nendstream"


def document(*pages, info="", catalog="", page="", resources="", objects=("null",), packed=True):
    """Each page is its content. `objects` are numbered from 6."""
    first = 6 + len(objects)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(pages)))
    font = "<</Type/Font/Subtype/Type1/BaseFont/{}/Encoding/WinAnsiEncoding>>".format
    bodies = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
        font("Helvetica"),
        font("Helvetica-Bold"),
        f"<<{info}>>",
        *objects,
    ]
    for content in pages:
        bodies += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(bodies) + 2} 0 R"
            f"/Resources<</Font<<{FONTS}>>{resources}>>{page}>>",
            stream(content, packed=packed),
        ]
    return assemble(bodies, "/Info 5 0 R")


def assemble(bodies, trailer_keys=""):
    """Number the objects from 1, the catalog first, and index them."""
    out, table = bytearray(b"%PDF-1.4\n"), "0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        table += f"{len(out):010} 00000 n \n"
        out += f"{number} 0 obj\n{body}\nendobj\n".encode("latin-1")
    size = len(bodies) + 1
    trailer = f"trailer<</Size {size}/Root 1 0 R{trailer_keys}>>\nstartxref\n{len(out)}\n%%EOF"
    return bytes(out) + f"xref\n0 {size}\n{table}{trailer}".encode()


def scatter_plot(points, mark="1 0 0 1 {x:.2f} {y:.2f} cm /M0 Do\n", around="q\n{}Q\n", **options):
    """By default it is drawn as Matplotlib draws one: a step and a marker for each point."""
    draw = random.Random(1)
    marks = "".join(mark.format(x=draw.gauss(0, 9), y=draw.gauss(0, 9)) for _ in range(points))
    marker = stream("0 0 m 1 1 l 1 0 l f", "/Type/XObject/Subtype/Form/BBox[0 0 2 2]")
    content = lines("Depth (in q ET) by site.") + around.format(marks) + lines("Below it.", y=600)
    return document(content, resources="/XObject<</M0 6 0 R>>", objects=[marker], **options)
