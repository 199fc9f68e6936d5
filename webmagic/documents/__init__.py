"""Turn the bytes of a page into text, metadata and tables. Nothing here does any I/O."""

from webmagic.documents.formats import reader_version
from webmagic.documents.html.stand_ins.meta_refresh import MAX_STUB_BYTES, refresh_target
from webmagic.documents.page import Page
from webmagic.documents.read import read_body, read_page, stand_in_for

__all__ = [
    "MAX_STUB_BYTES",
    "Page",
    "read_body",
    "read_page",
    "reader_version",
    "refresh_target",
    "stand_in_for",
]
