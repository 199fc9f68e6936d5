from typing import BinaryIO

from w3lib.encoding import html_to_unicode

from webmagic.pages.page import Page
from webmagic.pages.reader import read_page
from webmagic.text import inert


def read_body(file: BinaryIO, content_type: str | None, url: str) -> Page:
    file.seek(0)
    kind = content_type or "text/html"
    if "html" in kind:
        return read_page(html_to_unicode(content_type, file.read(10**7))[1], url)
    if kind.startswith("text/plain"):
        return Page(inert(html_to_unicode(content_type, file.read(10**7))[1]), kind="text")
    return Page(kind="data")
