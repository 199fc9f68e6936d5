"""The entry point for tables, which loads pandas and the parser only when first called."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from webmagic.errors import Code, WebError
from webmagic.pages.read import decode
from webmagic.pages.sniff import SNIFFED_BYTES, sniff

if TYPE_CHECKING:
    import pandas as pd

_NAMES = {"pdf": "a PDF", "text": "plain text", "data": "a data file"}
_TABLE = re.compile("<table", re.IGNORECASE)


def read_tables(body: bytes, content_type: str | None, url: str) -> list[pd.DataFrame]:
    """Return a page's data tables in the order in which they begin.

    Anything but HTML is an error, since an empty list would say that it has no tables.
    """
    from webmagic.pages.dom.limits import check_size
    from webmagic.pages.dom.parse import parse
    from webmagic.pages.tables.dataframes import data_frames

    kind = sniff(body[:SNIFFED_BYTES], content_type, url)
    if kind != "html":
        raise WebError(
            Code.INVALID_INPUT,
            f"tables() reads HTML, and this is {_NAMES[kind]}.",
            "Read its bytes instead, as in pd.read_csv(webmagic.open(url)).",
        )
    check_size(len(body))
    _, html = decode(body, content_type, url)
    return data_frames(parse(html)) if _TABLE.search(html) else []
