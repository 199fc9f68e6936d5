"""Small pages and PDFs, written for these tests."""

import io

import webmagic
from tests.support.formats.pdfs import assemble
from webmagic.documents.formats import DecimalMark
from webmagic.documents.read import format_of

URL = "https://example.org/guides/pumps.html"

PARAGRAPHS = [
    "A heat pump does not make heat. It moves it from the air or the ground into a house, and so "
    "delivers about three units of warmth for each unit of electricity that it draws.",
    "The cost of fitting one depends mostly on the radiators. Houses built before the war often "
    "need larger ones, because the water in them runs cooler than it would from a boiler.",
    "In the trial, owners who had their controls explained to them used a fifth less power than "
    "those who were handed a manual, and were far less likely to call an engineer in winter.",
    "Noise was the worry that neighbours raised most often, yet only two of the four hundred "
    "installations drew a complaint, and both of those were cured with a rubber mounting.",
    "The authors conclude that training installers would do more for running costs than any "
    "likely gain in the machines themselves, and they ask for the grant to be tied to it.",
]


def site_page(body, head="<title>Heat pumps in old houses | Daily Example</title>"):
    """Put an article among the furniture of an ordinary news site."""
    links = "".join(f'<li><a href="/s/{n}">Section {n}</a></li>' for n in range(8))
    teasers = "".join(
        f'<li><a href="/story/{n}">Teaser for another story, number {n}</a></li>' for n in range(5)
    )
    return f"""<!doctype html><html lang="en"><head>{head}</head><body>
    <div class="cookie-banner"><p>We use cookies to improve your visit.</p><button>OK</button></div>
    <header class="site-header"><a href="/">Daily Example</a><ul class="menu">{links}</ul></header>
    <main><article><h1>Heat pumps in old houses</h1><div class="entry-content">{body}</div>
      <div class="share-buttons"><a href="/fb">Share on Facebook</a> <a href="/m">Email</a></div>
    </article>
    <aside class="sidebar"><h3>Related posts</h3><ul>{teasers}</ul></aside></main>
    <footer><p>© 2019 Daily Example. All rights reserved.</p></footer></body></html>"""


def shop(middle):
    """Put something between the furniture of a site that runs on scripts."""
    return f"""<title>Pumps | Example Supplies</title>
    <div class=cookie-notice><p>This shop does not work well when cookies are off.</p></div>
    <header><p>Free delivery on every order over £40</p><a href=/cart>Basket</a></header>{middle}
    <div class=newsletter><h2>Hear from us once a month</h2></div><script src=app.js></script>"""


def paragraphs(texts=PARAGRAPHS):
    return "".join(f"<p>{text}</p>" for text in texts)


def markdown(html):
    return webmagic.read_page(html, URL).text


def read_tables(body, content_type, url):
    """Read in this process, with nothing stored."""
    file = io.BytesIO(body)
    return format_of(file, content_type, url).read_tables(file, content_type, url, DecimalMark())


def pdf(pages, info="", trailer=""):
    """Each page is a list of lines, and a line is its text or (font size, text)."""
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids ["
        + " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
        + "] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< {info} >>",
    ]
    for n, lines in enumerate(pages):
        sized = [(10, line) if isinstance(line, str) else line for line in lines]
        shown = "".join(f"/F {size} Tf 0 -{size * 1.3} Td ({text}) Tj " for size, text in sized)
        stream = f"BT 40 780 Td {shown}ET"
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {6 + 2 * n} 0 R "
            "/Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    return assemble(objects, f"/Info 4 0 R {trailer}")
