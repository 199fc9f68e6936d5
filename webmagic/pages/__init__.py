"""Turn the bytes of a page into text, metadata and tables. Nothing here does any I/O."""

from webmagic.pages.content.bot_challenge import is_challenge
from webmagic.pages.page import Page
from webmagic.pages.read import READER_VERSION, read_body, read_page
from webmagic.pages.tables.read import read_tables

__all__ = ["READER_VERSION", "Page", "is_challenge", "read_body", "read_page", "read_tables"]
