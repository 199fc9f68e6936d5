"""Turn the bytes of a page into text, metadata and tables. Nothing here does any I/O."""

from webmagic.pages.body import read_body
from webmagic.pages.challenge import is_challenge
from webmagic.pages.page import Page
from webmagic.pages.reader import READER_VERSION, read_page
from webmagic.pages.tables import read_tables

__all__ = ["READER_VERSION", "Page", "is_challenge", "read_body", "read_page", "read_tables"]
