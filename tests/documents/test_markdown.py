import re
from html import escape, unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import webmagic
from tests.documents.samples import markdown

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])

CASES = {
    "headings": ("<h2>One <b>two</b><a href='#one'>¶</a></h2><p>x</p>", "## One two\n\nx"),
    "emphasis": ("<p>a<b> b </b><i>c</i> <s>d</s></p>", "a **b** *c* ~~d~~"),
    "emphasis that cannot hold": ("<p><b>Note:</b>this</p>", "Note:this"),
    "line breaks": ("<p>a<br>b<br> <br>c</p>", "a  \nb\n\nc"),
    "scripts": ("<p>10<sup>3</sup> H<sub>2</sub>O</p>", "10<sup>3</sup> H<sub>2</sub>O"),
    "footnote": ("<p>so<sup><a href='#n'>[1]</a></sup></p>", "so<sup>[1]</sup>"),
    "nested lists": (
        "<ol start=9><li>a<ul><li>b<li>c</ul><li>d<p>e</p></ol>",
        "9. a\n   - b\n   - c\n10. d\n\n    e",
    ),
    "list numbers": ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
    "quotes": (
        "<blockquote><p>a<p>b<blockquote>c</blockquote></blockquote>",
        "> a\n>\n> b\n>\n> > c",
    ),
    "code": (
        "<pre><code class='language-python'>if a &lt; b:\n    x_*y</code></pre>",
        "```python\nif a < b:\n    x_*y\n```",
    ),
    "code in lines": (
        "<div class='highlight-sh'><pre><div><span class=lineno>1</span>ls</div><div>cd</div>"
        "<button>Copy</button></pre></div>",
        "```sh\nls\ncd\n```",
    ),
    "code in a list": ("<ul><li>a<pre>b\n\nc</pre></ul>", "- a\n\n  ```\n  b\n\n  c\n  ```"),
    "fences in code": ("<pre>```</pre><p>a <code>`b*</code></p>", "````\n```\n````\n\na `` `b* ``"),
    "links": (
        "<p>See <a href='../a b'>[x]</a>, <a href='//b.org/c_(d)'>y</a> or "
        "<a href='javascript:z'>z</a>",
        r"See [\[x\]](https://example.org/a%20b), [y](https://b.org/c_(d)) or z",
    ),
    "base": ("<base href='/v2/'><p>See <a href=a>it</a>", "See [it](https://example.org/v2/a)"),
    "no image by accident": ("<p>Look!<a href='/a'>b</a>", r"Look\![b](https://example.org/a)"),
    "plain text stays plain": ("<p>snake_case [1] R&D a < b $5</p>", "snake_case [1] R&D a < b $5"),
    "syntax": ("<p>1. *a* &lt;b&gt; $1 $2</p><p># c</p>", "1\\. \\*a\\* \\<b> \\$1 \\$2\n\n\\# c"),
    "spans": (
        "<table><caption>T</caption><tr><th rowspan=2>A<th colspan=2>B<tr><th>x<th>y"
        "<tr><td rowspan=2>1<td>a|b<td>c<br>d<tr><td colspan=2>e</table>",
        "T\n\n| A | B / x | B / y |\n| --- | --- | --- |\n| 1 | a\\|b | c<br>d |\n| 1 | e | e |",
    ),
    "layout table": ("<table><tr><td><p>a</p><td><p>b</p></table>", "a\n\nb"),
    "KaTeX": (
        "<p>So <span class=katex><span class=katex-mathml><math><semantics><mi>x</mi><annotation "
        "encoding='application/x-tex'>x_1^*</annotation></semantics></math></span>"
        "<span class=katex-html>x1</span></span>.</p>",
        "So $x_1^*$.",
    ),
    "MathJax 2": (
        "<p>So <span class=MathJax_Preview>a</span><span class=MathJax>a</span>"
        "<script type='math/tex; mode=display'>a_i</script></p>",
        "So $$a_i$$",
    ),
    "TeX in text": (
        r"<script src=mathjax.js></script><p>If \(a_1 * b\), then \[c\]</p>",
        "If $a_1 * b$, then $$c$$",
    ),
    "MathML": (
        "<p><math><mfrac><msup><mi>x</mi><mn>2</mn></msup><msqrt><mi>y</mi></msqrt></mfrac></math>",
        r"$\frac{x^{2}}{\sqrt{y}}$",
    ),
    "formula image": ("<p>So <img class=latex alt='e^x' src=a.png></p>", "So $e^x$"),
    "control codes": ("<p>a\x1b[31m\u202eb\ud800</p>", "a[31mb"),
}


@pytest.mark.parametrize(("html", "expected"), CASES.values(), ids=CASES)
def test_html_becomes_markdown(html, expected):
    assert markdown(html) == expected


def test_links_do_not_spread_the_secret_in_the_page_address():
    page = webmagic.read_page("<p>See <a href='#b'>b</a>", "https://example.org/?api_key=hunter2")

    assert "example.org" in page.text
    assert "hunter2" not in page.text


PIECES = [*"ab1 *_`[]()<>!#\\&;~$|-+.:=", "&amp;", "<b>", "1. ", "](", "~~", "    "]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
STYLED = st.tuples(st.sampled_from(["span", "span", "b", "i", "s", "code", "a", "sup"]), TEXTS)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.lists(STYLED, max_size=4))
def test_rendering_the_markdown_shows_the_text_of_the_page(runs):
    html = "".join(f"<{tag} href=/x>{escape(text)}</{tag}>" for tag, text in runs)
    rendered = RENDERER.render(markdown(f"<p>{html} end</p>"))

    shown = unescape(re.sub(r"</?(p|strong|em|s|del|code|sup|a)( [^>]*)?>", "", rendered))
    assert "".join(shown.split()) == "".join("".join(text for _, text in runs).split()) + "end"


@pytest.mark.parametrize(
    ("href", "target"),
    [
        (r"..\tides\spring.html", "https://example.org/tides/spring.html"),
        (r"/tides\spring.html", "https://example.org/tides/spring.html"),
        ("%2e%2e/neap.html", "https://example.org/neap.html"),
        ("//Example.COM:443", "https://example.com/"),
    ],
)
def test_a_link_in_the_text_leads_where_a_browser_would_go(href, target):
    page = webmagic.read_page(
        f'<p>See <a href="{href}">the tables</a> first.', "https://example.org/a/b"
    )

    assert page.text == f"See [the tables]({target}) first."
