"""Search and fetch in real JupyterLab, and in an HTML export."""

import subprocess
import sys

from playwright.sync_api import expect

from tests.support import replies
from tests.support.checks import article
from tests.support.lab import Lab, write_notebook

SNIPPET = "Costs from $5 to $10 <img src=x onerror=alert(1)>"
CELLS = (
    "%load_ext webmagic",
    "%web_archive evidence",
    '%%web_search --to hits --limit 20\n"heat pump" retrofit cost\nwhat does a heat pump cost?',
    "pages = %web_fetch --from hits",
    "pages",
    "/web-refresh heat pump grants 2027",
    "/web-usage",
)


def check_table(output):
    expect(output.get_by_role("link", name="Grants").first).to_be_visible()
    expect(output).to_contain_text(SNIPPET)
    assert output.locator("img, mjx-container, .MathJax").count() == 0
    digest = output.locator("td span[title^='sha256:']").first
    assert digest.bounding_box()["width"] < 150
    digest.click(click_count=3)
    selected = output.page.evaluate("getSelection().toString()").strip()
    assert selected == digest.get_attribute("title")
    assert len(selected) == 71


def test_tables_hold_in_both_themes_untrusted_and_exported(web, server, tmp_path):
    listed = [{"url": server.on("/page", article()), "title": "Grants", "snippet": SNIPPET}]
    server.on("/duckduckgo", replies.duckduckgo_page(listed))
    write_notebook(tmp_path / "first.ipynb", *CELLS)

    with Lab(tmp_path) as lab:
        lab.open("first.ipynb")
        lab.run_all()
        assert lab.errors() == []
        expect(lab.output(3)).to_contain_text("1 page read · live · archived in evidence")
        colours = set()
        for shade in ("light", "dark"):
            lab.theme(shade)
            check_table(lab.output(2))
            snippet = lab.output(2).get_by_text(SNIPPET).first
            colours.add(snippet.evaluate("node => getComputedStyle(node).color"))
        assert len(colours) == 2

        # A changed copy has no signature, so it opens as a reviewer's would.
        saved = lab.save().read_text(encoding="utf-8")
        (tmp_path / "copy.ipynb").write_text(saved.replace("2027", "2028"), encoding="utf-8")
        lab.open("copy.ipynb")
        assert not lab.page.evaluate("jupyterapp.shell.currentWidget.model.cells.get(2).trusted")
        check_table(lab.output(2))

        export = [sys.executable, "-m", "nbconvert", "--to", "html", "first.ipynb"]
        subprocess.run(export, check=True, capture_output=True)
        lab.page.goto((tmp_path / "first.html").as_uri(), wait_until="domcontentloaded")
        check_table(lab.page.locator(".jp-Cell-outputArea").nth(1))
