"""How many rows a table draws. pandas' `display.max_rows` moves each of these limits."""

from __future__ import annotations

import sys

import pandas as pd

SHOWN_ROWS = 300  # with their hashes, 5,000 rows then add under 1 MB to a notebook
_UNFOLDED_ROWS = 20
_PANDAS_DEFAULT = 60


def plain_rows() -> int:
    """Return how many rows are printed in a terminal, where nothing folds."""
    return int(pd.get_option("display.max_rows") or sys.maxsize)


def drawn_rows() -> int:
    """Return how many rows are in the HTML, folded or not."""
    return max(SHOWN_ROWS, plain_rows())


def unfolded_rows() -> int:
    """Return how many rows stand above the fold. Ours are taller than those of pandas."""
    return _UNFOLDED_ROWS if plain_rows() == _PANDAS_DEFAULT else plain_rows()
