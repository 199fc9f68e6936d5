"""Reading back a table that the command, or pandas, saved."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING

from webmagic.cli.options import read_text
from webmagic.cli.output import FORMULA_STARTS
from webmagic.errors import Code, WebError
from webmagic.text import one_line

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".json", ".parquet")

_NOT_TEXT = {
    **dict.fromkeys(("position", "http_status", "year", "cited_by"), "Int64"),
    **dict.fromkeys(("truncated", "retracted"), "boolean"),
}


def read_frame(name: str) -> pd.DataFrame:
    """Read a CSV, JSON or Parquet file by its suffix, or CSV from standard input for "-"."""
    suffix = ".csv" if name == "-" else Path(name).suffix.lower()
    if suffix not in SUFFIXES:
        fix = "Give a .csv, .json or .parquet file."
        raise WebError(Code.INVALID_INPUT, f"{name} is not a saved table.", fix)
    try:
        return _with_times({".csv": _csv, ".json": _json, ".parquet": _parquet}[suffix](name))
    except ImportError:
        cause, fix = "Reading Parquet needs pyarrow.", "Install it, or save the table as CSV."
    except OSError as error:
        cause, fix = f"Cannot read {name}: {error.strerror or error}.", "Check the path."
    except (ValueError, TypeError) as error:
        cause = f"{name} is not a readable table: {one_line(str(error), 120).rstrip('.')}."
        fix = "Save it again with --format csv, or with the frame's to_csv."
    raise WebError(Code.INVALID_INPUT, cause, fix)


def _csv(name: str) -> pd.DataFrame:
    import pandas as pd

    from webmagic.operations.fetch import COLUMNS as FETCH
    from webmagic.operations.search import SCHOLARLY_COLUMNS as SCHOLARLY

    # Left to guess, pandas reads the query "2024" as a number and the title "NA" as missing.
    types = dict.fromkeys((*SCHOLARLY, *FETCH), "str") | _NOT_TEXT
    text = io.StringIO(read_text(name))
    frame = pd.read_csv(text, dtype=types, keep_default_na=False, na_values=[""])
    for column in frame.columns:
        if pd.api.types.is_string_dtype(frame[column].dtype):
            frame[column] = frame[column].map(unguarded).astype(frame[column].dtype)
    return frame


def unguarded(cell: object) -> object:
    """Drop the apostrophe that kept a spreadsheet from running the cell."""
    if isinstance(cell, str) and cell[:1] == "'" and cell[1:].lstrip().startswith(FORMULA_STARTS):
        return cell[1:]
    return cell


def _json(name: str) -> pd.DataFrame:
    import orjson
    import pandas as pd

    frame = pd.DataFrame(orjson.loads(read_text(name))).reset_index(drop=True)
    return frame.astype({column: kind for column, kind in _NOT_TEXT.items() if column in frame})


def _parquet(name: str) -> pd.DataFrame:
    import pandas as pd

    # Given a name, pandas would also follow a URL.
    with open(name, "rb") as file:
        return pd.read_parquet(file)


def _with_times(frame: pd.DataFrame) -> pd.DataFrame:
    import pandas as pd

    if "retrieved_at" not in frame:
        return frame
    times = frame["retrieved_at"]
    if pd.api.types.is_numeric_dtype(times):  # to_json's default
        times = pd.to_datetime(times, utc=True, unit="ms")
    times = pd.to_datetime(times, utc=True, format="ISO8601")
    return frame.assign(retrieved_at=times.dt.as_unit("us"))
