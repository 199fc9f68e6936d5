"""The data tables of a stored page, and the JSON form in which an archive records them.

The manual describes that form. It names no type that depends on pandas' version.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from webmagic.broker.readings import Readings
from webmagic.broker.session import Session
from webmagic.documents.formats import DecimalMark
from webmagic.frames.text_type import TEXT

_PLAIN = {str, int, type(None)}  # most cells, which are passed over for speed
_MICROSECOND = timedelta(microseconds=1)
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "microseconds": lambda number: number * _MICROSECOND,
    "dict": lambda pairs: dict(_decoded(pairs)),
}


def tables(
    session: Session, url_or_hash: str, options: Mapping[str, Any], decimal: str | None
) -> list[pd.DataFrame]:
    body = session.document(url_or_hash, options)

    def read() -> list[pd.DataFrame]:
        # Earlier releases left a column such as 51,544 as text, and their notebooks rely on that.
        mark = DecimalMark(decimal, by_text=not readings.is_from_an_earlier_release(body.hash))
        with session.context() as context:
            return context.reader.tables(body.file, body.content_type, body.url, mark)

    with body.file, Readings(session, function="tables", decimal=decimal) as readings:
        if session.archive:
            frames = readings.of(
                body.hash,
                lambda: {"tables": list(map(_stored_form, read()))},
                lambda stored: list(map(_frame, stored["tables"])),
            )
        else:
            frames = read()
    for frame in frames:
        frame.attrs["hash"] = body.hash
    return frames


def _stored_form(frame: pd.DataFrame) -> dict[str, Any]:
    attrs, frame.attrs = frame.attrs, {}  # or pandas would copy them for each column
    columns = [_stored_column(label, column) for label, column in frame.items()]
    return {"columns": columns, "attrs": _encoded(attrs)}


def _stored_column(label: object, column: pd.Series[Any]) -> dict[str, Any]:
    dtype, values = str(column.dtype), np.array(column.array, dtype=object)
    if dtype != "object":
        values[pd.isna(values)] = None
    if pd.api.types.infer_dtype(values, skipna=True) == "string":
        dtype = "text"
    return {"label": _encoded(label), "dtype": dtype, "values": _encoded(values.tolist())}


def _array(column: dict[str, Any]) -> Any:
    dtype = TEXT if column["dtype"] == "text" else pd.api.types.pandas_dtype(column["dtype"])
    values = _decoded(column["values"])
    return np.array(values, dtype) if isinstance(dtype, np.dtype) else pd.array(values, dtype)


def _frame(stored: dict[str, Any]) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(map(_array, stored["columns"]))), copy=False)
    frame.columns = pd.Index([_decoded(one["label"]) for one in stored["columns"]])
    frame.attrs = _decoded(stored["attrs"])
    return frame


def _encoded(value: Any) -> Any:
    """Write what JSON lacks as an object with one key, which names its type."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, list):
        return [item if type(item) in _PLAIN else _encoded(item) for item in value]
    if isinstance(value, dict):  # whose keys may be the positions of columns with no name
        return {"dict": [_encoded([key, item]) for key, item in value.items()]}
    if isinstance(value, timedelta):
        return {"microseconds": value // _MICROSECOND}
    for kind in (datetime, date, time):
        if isinstance(value, kind):
            return {kind.__name__: value.isoformat()}
    raise TypeError(f"A table cannot be recorded with a {type(value).__name__} in it.")


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [item if type(item) in _PLAIN else _decoded(item) for item in value]
    if isinstance(value, dict):
        ((kind, content),) = value.items()
        return _DECODERS[kind](content)
    return value
