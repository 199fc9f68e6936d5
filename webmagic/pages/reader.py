"""The reader's entry point, which loads the parser and the model only when first called."""

from __future__ import annotations

from webmagic.pages.page import Page

# Part of the cache key. Raise it with any change to what a page reads as.
READER_VERSION: int = 3


def read_page(html: str | bytes, url: str = "") -> Page:
    """Return a page's main text as Markdown, with its metadata. Links resolve against `url`.

    Raises WEB_TOO_LARGE past the limits on size and nesting, and nothing else.
    """
    from webmagic.pages.html_page import read_html
    from webmagic.pages.limits import check_size

    if isinstance(html, str):
        return read_html(html, url)
    check_size(len(html))
    encoding, text = decode(html, None, url)
    return read_html(text, url)._replace(encoding=encoding)


def decode(body: bytes, content_type: str | None, url: str) -> tuple[str, str]:
    """Return the encoding's name and the text."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(content_type, body, url=url)
