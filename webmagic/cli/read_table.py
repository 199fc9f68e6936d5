"""Reading back a table that the command, or pandas, saved."""

from __future__ import annotations

import contextlib
import csv
import io
from pathlib import Path

import orjson
import pandas as pd

from webmagic.cli.output import FORMULA_STARTS
from webmagic.cli.shared_options import read_text
from webmagic.errors import Code, WebError
from webmagic.request.operations.fetch import COLUMNS as FETCH
from webmagic.request.operations.search import SCHOLARLY_COLUMNS as SCHOLARLY
from webmagic.text import one_line
from webmagic.works.formats.delimited import table_headed

SUFFIXES = (".csv", ".tsv", ".json", ".parquet")

_NOT_TEXT = {"year": "Int64", "retracted": "boolean"}
# No bibliography uses these, so one with a cell such as 1,400 or n/a stays as it was typed.
_UNCITED = {"position", "http_status", "cited_by"}


def read_frame(name: str) -> pd.DataFrame:
    """Read JSON or Parquet by its suffix, and otherwise text. Standard input is "-"."""
    read = {".json": _json, ".parquet": _parquet}.get(Path(name).suffix.lower(), _delimited)
    try:
        return _with_times(_with_counts(read(name)))
    except ImportError:
        cause, fix = "Reading Parquet needs pyarrow.", "Install it, or save the table as CSV."
    except OSError as error:
        cause, fix = f"Cannot read {name}: {error.strerror or error}.", "Check the path."
    except (ValueError, TypeError) as error:
        cause = f"{name} is not a readable table: {one_line(str(error), 120).rstrip('.')}."
        fix = "Save it again with --format csv, or with the frame's to_csv."
    raise WebError(Code.INVALID_INPUT, cause, fix)


def _delimited(name: str) -> pd.DataFrame:
    saved = read_text(name)
    if not (table := table_headed(saved, "hash") or table_headed(saved, "url")):
        cause = f"{name} is not a saved table: no column is headed url or hash."
        raise WebError(Code.INVALID_INPUT, cause, "Give a .csv, .tsv, .json or .parquet table.")
    # Left to guess, pandas reads the query "2024" as a number and the title "NA" as missing.
    types = dict.fromkeys((*SCHOLARLY, *FETCH), "str") | _NOT_TEXT
    for heading in types.keys() & table.header.names:
        table.place_of(heading)
    header = table.header
    names = [
        ours if ours in types else cell
        for ours, cell in zip(header.names, header.cells, strict=True)
    ]
    del types["truncated"]  # guessed, so that it is a flag unless someone has typed over a cell
    text = io.StringIO()
    csv.writer(text).writerows([names, *(row.cells[: len(names)] for row in table.checked_body())])
    text.seek(0)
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
    frame = pd.DataFrame(orjson.loads(read_text(name))).reset_index(drop=True)
    return frame.astype({column: kind for column, kind in _NOT_TEXT.items() if column in frame})


def _parquet(name: str) -> pd.DataFrame:
    # Given a name, pandas would also follow a URL.
    with open(name, "rb") as file:
        return pd.read_parquet(file)


def _with_counts(frame: pd.DataFrame) -> pd.DataFrame:
    for column in _UNCITED & set(frame.columns):
        with contextlib.suppress(ValueError, TypeError):
            frame[column] = pd.to_numeric(frame[column]).astype("Int64")
    return frame


def _with_times(frame: pd.DataFrame) -> pd.DataFrame:
    if "retrieved_at" not in frame:
        return frame
    times = frame["retrieved_at"]
    if pd.api.types.is_numeric_dtype(times):  # to_json's default
        times = pd.to_datetime(times, utc=True, unit="ms")
    times = pd.to_datetime(times, utc=True, format="ISO8601")
    return frame.assign(retrieved_at=times.dt.as_unit("us"))
