"""Whatever this pandas makes of text, so that a column with no values has the same type."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

TEXT: Any = pd.Series(["text"]).dtype


def text_column(cells: Iterable[str | None], index: Any = None) -> pd.Series[Any]:
    """Make blank cells missing. The type is that of any text, even if they all are."""
    return pd.Series([cell or None for cell in cells], index, dtype=TEXT)
