"""Search and fetch in real JupyterLab, and in an HTML export."""

import re
from pathlib import Path

from nbconvert import HTMLExporter
from playwright.sync_api import expect

from tests.support import replies
from tests.support.checks import PROSE, article
from tests.support.lab import Lab, write_notebook
from tests.support.needs import missing
from tests.support.standin import Answer

SNIPPET = "Costs from $5 to $10 <img src=x onerror=alert(1)>"
MATHJAX = Path("/usr/share/javascript/mathjax/MathJax.js")  # Debian's, of the export's own series
PRICES = (
    f"It costs from $5 to $10. See example.org/{'x' * 90} {PROSE}</p>"
    "<table><tr><th>Home<th>Installed<th>Remarks<th>Checked"
    f"<tr><td>Semi-detached<td>£11,450<td>{PROSE}<td>2026-01-31</table>"
    f"<p><img src=/pixel.png alt=Chart> {PROSE * 4}"
)
CELLS = (
    "%load_ext webmagic",
    "%web_archive evidence",
    '%%web_search --to hits --limit 20\n"heat pump" retrofit cost\nwhat does a heat pump cost?',
    "pages = %web_fetch --from hits",
    "pages",
    "/web-refresh heat pump grants 2027",
    "/web-usage",
    "import webmagic\npages.head(1)",
    "webmagic.show(pages.loc[0])",
    "webmagic.quote(pages['hash'][0], 'It costs from $5 to $10')",
    "webmagic.search_log()",
    "webmagic.cite(pages, 'refs.bib')",
    "webmagic.passages(pages, 'costs installed', limit=2)",
    "webmagic.dedupe(hits).head(2)",
    "webmagic.changes(pages.iloc[[0, -1]])",
    "%web_archive",
    "webmagic.pack('evidence')",
    "webmagic.verify()",
    "from IPython.display import Markdown\nMarkdown('A formula, from $5 to $10')",
)
SEARCH, PAGES, CARD, SHOW, QUOTE, FORMULA = 2, 4, 7, 8, 9, 18

# Every word or number that stands on two lines. Only what is as long as an address may.
SPLIT_WORDS = r"""() => {
    const split = [];
    for (const root of document.querySelectorAll(".jp-OutputArea .mathjax_ignore")) {
        const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
        while (texts.nextNode()) {
            for (const run of texts.currentNode.data.matchAll(/(?<!\S)\S{1,31}(?!\S)/g)) {
                for (const word of run[0].matchAll(/[£$]?\d[\d,.-]*\d|\p{L}+/gu)) {
                    const range = new Range(), start = run.index + word.index;
                    range.setStart(texts.currentNode, start);
                    range.setEnd(texts.currentNode, start + word[0].length);
                    const boxes = [...range.getClientRects()].filter(box => box.width);
                    if (new Set(boxes.map(box => box.top)).size > 1) split.push(word[0]);
                }
            }
        }
    }
    return split;
}"""


def check_hash(output):
    digest = output.locator("span[title^='sha256:']").first
    assert digest.bounding_box()["width"] < 150
    digest.click(click_count=3)
    selected = output.page.evaluate("getSelection().toString()").strip()
    assert selected == digest.get_attribute("title")
    assert len(selected) == 71


def check_displays(page):
    output = page.locator(".jp-Cell").nth
    expect(output(FORMULA).locator("mjx-container, .MathJax_CHTML").first).to_be_visible()
    for index in (SEARCH, CARD, SHOW, QUOTE):
        expect(output(index).locator(".jp-OutputArea")).to_contain_text("from $5 to $10")
        assert output(index).locator("img, mjx-container, .MathJax_CHTML").count() == 0
        check_hash(output(index))

    last = output(SEARCH).locator("a").last
    box = output(SEARCH).locator(".folded")
    assert (
        box.evaluate("box => box.clientHeight <= 320 && getComputedStyle(box).overflowY") == "auto"
    )
    last.scroll_into_view_if_needed()
    expect(last).to_be_in_viewport()
    expect(output(PAGES).get_by_text("Row 23 was not read")).to_be_visible()

    for width in (700, 900, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_function(
            "width => Math.abs(document.querySelector('.jp-Notebook').offsetWidth - width) < 150",
            arg=width,
        )
        assert page.evaluate(SPLIT_WORDS) == []
        _, text, digest = output(PAGES).locator("tr:not([class])").first.locator("td").all()
        assert 1.5 * digest.bounding_box()["width"] < text.bounding_box()["width"] < width - 200


def write_tour(server, path):
    url = server.on("/page", article(text=PRICES))
    urls = [f"{url}?{number}" for number in range(11)] + [server.on("/gone", Answer("", 404))]
    listed = [{"url": url, "title": "Grants", "snippet": SNIPPET} for url in urls]
    server.on("/duckduckgo", replies.duckduckgo_page(listed))
    write_notebook(path, *CELLS)


def export(notebook, **options):
    """Write the notebook as HTML, and return that page's address."""
    exporter = HTMLExporter(mathjax_url=f"{MATHJAX.as_uri()}?config=TeX-AMS_CHTML-full", **options)
    page = notebook.with_suffix(".html")
    page.write_text(exporter.from_filename(notebook)[0], encoding="utf-8")
    return page.as_uri()


def test_displays_hold_in_both_themes_untrusted_and_exported(web, server, tmp_path):
    if not MATHJAX.exists():
        missing("libjs-mathjax is not installed")
    write_tour(server, tmp_path / "first.ipynb")

    with Lab(tmp_path) as lab:
        lab.open("first.ipynb")
        lab.run_all()
        assert lab.errors() == []
        expect(lab.output(3)).to_contain_text("and 12 repeats · live · archived in evidence")
        check_displays(lab.page)
        colours = set()
        for shade in ("light", "dark"):
            lab.theme(shade)
            snippet = lab.output(SEARCH).get_by_text(SNIPPET).first
            colours.add(snippet.evaluate("node => getComputedStyle(node).color"))
        assert len(colours) == 2

        # A changed copy has no signature, so it opens as a reviewer's would.
        saved = lab.save().read_text(encoding="utf-8")
        changed = saved.replace("grants 2027", "grants 2028")
        (tmp_path / "copy.ipynb").write_text(changed, encoding="utf-8")
        lab.open_instead("copy.ipynb")
        assert not lab.page.evaluate("jupyterapp.shell.currentWidget.model.cells.get(2).trusted")
        check_displays(lab.page)

        lab.page.goto(export(tmp_path / "first.ipynb"), wait_until="domcontentloaded")
        check_displays(lab.page)

        # JupyterLab's own export sanitises.
        sanitised = export(tmp_path / "first.ipynb", sanitize_html=True)
        lab.page.goto(sanitised, wait_until="domcontentloaded")
        exported = lab.page.locator(".jp-RenderedHTML.jp-OutputArea-output").all_inner_texts()
        assert re.findall(r"</?(?!img src=x)[a-z]+\b", "".join(exported)) == []
        expect(lab.page.locator(".headings").first).to_contain_text("Result")

    assert not server.received("/pixel.png")
