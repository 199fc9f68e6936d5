"""Assertions and small pages that many tests share."""

import contextlib
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

import webmagic

PROSE = "Heat pumps move warmth from the air outside into a building, and use little power."


def article(title="Heat pumps", text=PROSE):
    return f"<title>{title}</title><article><h1>{title}</h1><p>{text}</p></article>"


@contextlib.contextmanager
def fails(code, *words):
    """The block must raise this code, in at most two lines that hold every one of `words`."""
    with pytest.raises(webmagic.WebError) as caught:
        yield caught
    error = caught.value
    assert error.code == code, str(error)
    assert type(error.code) is str
    assert len("\n".join(error._render_traceback_()).splitlines()) <= 2
    for word in words:
        assert word in str(error)


def rows_of(frame):
    def plain(value):
        if isinstance(value, pd.Timestamp):
            return value.isoformat()
        return None if pd.isna(value) else value

    rows = frame.astype(object).to_dict("records")
    return [{column: plain(value) for column, value in row.items()} for row in rows]


def assert_holds(frame, rows):
    """A later version may add columns, and may change no value."""
    assert len(frame) == len(rows)
    for found, expected in zip(rows_of(frame), rows, strict=True):
        assert {column: found[column] for column in expected} == expected


def wait_until(condition, seconds=120):
    """Poll for something that must happen. The limit is there only to end a failing test."""
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def object_path(home, digest):
    return home / "store" / "objects" / digest[7:9] / digest[9:]


def move_clock(monkeypatch, seconds):
    """Make snapshots and cooldowns look `seconds` older."""

    class Later(datetime):
        @classmethod
        def now(cls, tz=UTC):
            return datetime.now(tz) + timedelta(seconds=seconds)

    real_time = time.time
    monkeypatch.setattr("webmagic.request.snapshot.datetime", Later)
    monkeypatch.setattr(time, "time", lambda: real_time() + seconds)
