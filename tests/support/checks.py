"""Assertions and small pages that many tests share."""

import contextlib
import time
from datetime import UTC, datetime, timedelta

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


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def object_path(home, digest):
    return home / "store" / "objects" / digest[7:9] / digest[9:]


def move_clock(monkeypatch, seconds):
    """Make snapshots and rests look `seconds` older."""

    class Later(datetime):
        @classmethod
        def now(cls, tz=UTC):
            return datetime.now(tz) + timedelta(seconds=seconds)

    real_time = time.time
    monkeypatch.setattr("webmagic.storage.snapshot.datetime", Later)
    monkeypatch.setattr(time, "time", lambda: real_time() + seconds)
