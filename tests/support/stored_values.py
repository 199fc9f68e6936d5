"""Values as JSON, so that what an earlier release returned can be compared with today's."""

import pandas as pd


def as_json(value):
    if isinstance(value, pd.DataFrame):
        table = value.astype(object).to_dict("split")
        return {part: as_json(table[part]) for part in ("columns", "index", "data")}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if pd.isna(value):
        return None
    return value.isoformat() if isinstance(value, pd.Timestamp) else value


def assert_same(value, expected):
    """A later release may add columns at the end of a table, and may change no value."""
    if isinstance(value, pd.DataFrame):
        value = value.iloc[:, : len(expected["columns"])]
    assert as_json(value) == expected
