from __future__ import annotations

from io import BytesIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def read_tables(body: bytes, content_type: str | None, url: str) -> list[pd.DataFrame]:
    import pandas as pd

    return pd.read_html(BytesIO(body)) if b"<table" in body else []
