"""The audit as tables: counts, and the log of attempts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson
import pandas as pd

from webmagic.errors import Attempt, warn
from webmagic.frames.table import UncitedTable
from webmagic.storage.audit import Audit
from webmagic.text import count

USAGE = ("searches", "fetches", "cache_hits", "replays", "fallbacks", "failures")
NO_PROVIDER = "(none)"

_ENTRY = ("time", "invocation", "kind", "request", "source")


def usage_frame(audit: Audit) -> pd.DataFrame:
    damaged: list[Path] = []
    starts: Counter[bytes] = Counter()
    for path, line in audit.lines(damaged):
        # Counting needs only the start of a line, which is much quicker than parsing all of it.
        start, found, _ = line.partition(b',"invocation":')
        if found and line.endswith(b"]}\n"):
            starts[start] += 1
        else:
            damaged.append(path)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for start, times in starts.items():
        try:
            entry = orjson.loads(start + b"}")
            provider, columns = str(entry["provider"] or NO_PROVIDER), _columns(entry)
        except (ValueError, LookupError, TypeError):
            damaged += [audit.folder] * times
        else:
            counts[provider].update(dict.fromkeys(columns, times))
    _report(damaged)
    rows = {name: counts[name] for name in sorted(counts)}
    rows["total"] = sum(counts.values(), Counter())
    values = [[row[column] for column in USAGE] for row in rows.values()]
    return pd.DataFrame(values, index=pd.Index(list(rows), name="provider"), columns=list(USAGE))


def _columns(entry: dict[str, Any]) -> list[str]:
    applies = (
        entry["kind"] == "search",
        entry["kind"] == "fetch",
        entry["source"] == "cached",
        entry["source"] == "replayed",
        entry["fallback"],
        entry["error"],
    )
    return [column for column, does in zip(USAGE, applies, strict=True) if does]


def log_frame(audit: Audit) -> pd.DataFrame:
    damaged: list[Path] = []
    rows: list[tuple[Any, ...]] = []
    for path, line in audit.lines(damaged):
        try:
            rows += list(_attempt_rows(orjson.loads(line)))
        except (ValueError, LookupError, TypeError):
            damaged.append(path)
    _report(damaged)
    frame = UncitedTable(rows, columns=[*_ENTRY, *Attempt._fields, "hash"])
    frame["time"] = pd.to_datetime(frame["time"], utc=True, format="ISO8601", errors="coerce")
    frame["pinned"] = frame["pinned"].astype("boolean")
    return frame.sort_values("time", kind="stable", ignore_index=True)


def _attempt_rows(entry: dict[str, Any]) -> Iterable[tuple[Any, ...]]:
    common = [entry[name] for name in _ENTRY]
    # A request that was refused before any provider was tried still gets its row.
    attempts = [Attempt(*fields) for fields in entry["attempts"]]
    for attempt in attempts or [Attempt(entry["provider"] or NO_PROVIDER, entry["error"] or "ok")]:
        answered = attempt.provider == entry["provider"] or not attempts
        yield (*common, *attempt, entry["hash"] if answered else None)


def _report(damaged: list[Path]) -> None:
    if damaged:
        warn(f"Left out {count(len(damaged), 'damaged part')} of the audit, in {damaged[0]}.")
