"""Whatever this pandas makes of text, so that a column with no values has the same type."""

from typing import Any

import pandas as pd

TEXT: Any = pd.Series(["text"]).dtype
