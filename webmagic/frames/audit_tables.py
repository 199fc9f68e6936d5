"""The audit as tables: counts, and the log of attempts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from webmagic.errors import Attempt, Code, warn
from webmagic.frames.full_table import FullTable
from webmagic.frames.table import UncitedTable
from webmagic.request.operations import CAPTURE, OPERATIONS
from webmagic.storage.audit import Audit, AuditEntry
from webmagic.text import count

USAGE = ("searches", "fetches", "cache_hits", "replays", "fallbacks", "failures", "sent")
NO_PROVIDER = "(none)"

_ENTRY = ("time", "invocation", "kind", "request", "source")
LOG = (
    *_ENTRY,
    *("provider", "outcome", "detail", "tier", "endpoint", "seconds", "proxy_mode", "proxied"),
    *("pinned", "hash", "reply_hash"),
)


def usage_frame(audit: Audit) -> pd.DataFrame:
    damaged: list[Path] = []
    alike: Counter[tuple[str | None, str, str, bool, bool]] = Counter()
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in audit.entries(damaged.append):
        # An interrupt is nobody's failure, and what it found waiting was never asked for.
        is_stopped = entry.error == Code.ABORTED
        if is_stopped and not any(map(_requests_sent, entry.attempts)):
            continue
        failed = bool(entry.error) and not is_stopped
        alike[entry.provider, entry.kind, entry.source, entry.fallback, failed] += 1
        for attempt in entry.attempts:
            if sent := _requests_sent(attempt):
                counts[attempt.provider]["sent"] += sent
    for (provider, kind, source, fallback, failed), times in alike.items():
        applies = {
            OPERATIONS[kind].plural if kind in OPERATIONS else kind: True,
            "cache_hits": source == "cached",
            "replays": source == "replayed",
            "fallbacks": fallback,
            "failures": failed,
        }
        counts[provider or NO_PROVIDER].update({name: times for name in applies if applies[name]})
    _report(damaged)
    rows = {name: counts[name] for name in sorted(counts)}
    rows["total"] = sum(counts.values(), Counter())
    columns = [*USAGE, CAPTURE.plural] if rows["total"][CAPTURE.plural] else list(USAGE)
    values = [[row[column] for column in columns] for row in rows.values()]
    return FullTable(values, index=pd.Index(list(rows), name="provider"), columns=columns)


def _requests_sent(attempt: Attempt) -> int:
    if attempt.sent is None:
        return int(attempt.outcome not in ("cached", "replayed", "skipped"))
    return attempt.sent


def log_frame(audit: Audit) -> pd.DataFrame:
    damaged: list[Path] = []
    rows = [row for entry in audit.entries(damaged.append) for row in _attempt_rows(entry)]
    _report(damaged)
    frame = UncitedTable(rows, columns=[*_ENTRY, "hash", *Attempt._fields])[list(LOG)]
    frame["time"] = pd.to_datetime(frame["time"], utc=True, format="ISO8601", errors="coerce")
    frame["pinned"] = frame["pinned"].astype("boolean")
    return frame.sort_values("time", kind="stable", ignore_index=True)


def _attempt_rows(entry: AuditEntry) -> Iterable[tuple[Any, ...]]:
    common = [getattr(entry, name) for name in _ENTRY]
    # A request that was refused before any provider was tried still gets its row.
    for attempt in entry.attempts or [Attempt(entry.provider or NO_PROVIDER, entry.error or "ok")]:
        answered = attempt.provider == entry.provider or not entry.attempts
        yield (*common, entry.hash if answered else None, *attempt)


def _report(damaged: list[Path]) -> None:
    if damaged:
        warn(f"Left out {count(len(damaged), 'damaged part')} of the audit, in {damaged[0]}.")
