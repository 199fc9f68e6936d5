"""When a finished batch is an error, and when it is a table with some failures in it."""

from __future__ import annotations

from webmagic.broker.runtime.job import Job, Report
from webmagic.errors import WebError, warn
from webmagic.storage.snapshot import Snapshot
from webmagic.text import one_line

_NAMED = 5


def error_of(job: Job) -> WebError:
    assert job.error
    return WebError(job.error.code, job.error.cause, job.error.fix, attempts=job.attempts)


def search_snapshots(report: Report, *, keep_going: bool) -> list[Snapshot]:
    """Return the searches that were answered. A failure raises, unless told to keep going."""
    if failed := [job for job in report.jobs if job.error]:
        whole = len(failed) == len(report.jobs)
        if whole or not keep_going:
            resume = "The rest are stored: run it again to resume, or add --keep-going."
            raise _summary(failed, report, "searches", "" if whole else resume)
        warn(f"{_summary(failed, report, 'searches').cause} The table has the rest.")
    return report.snapshots


def fetch_snapshots(report: Report) -> list[Snapshot]:
    """Return one snapshot for each input. Raises only if every one failed."""
    if report.jobs and all(job.error for job in report.jobs):
        raise _summary(report.jobs, report, "URLs")
    return report.snapshots


def _summary(failed: list[Job], report: Report, noun: str, fix: str = "") -> WebError:
    first = error_of(failed[0])
    if len(report.jobs) == 1:
        return first
    names = ", ".join(f'"{one_line(job.ask.shown, 50)}"' for job in failed[:_NAMED])
    names += f" and {len(failed) - _NAMED:,} more" if len(failed) > _NAMED else ""
    cause = f"{len(failed):,} of {len(report.jobs):,} {noun} failed: {names}. "
    cause += f"The first: {first.cause}" if len(failed) > 1 else first.cause
    attempts = [attempt for job in failed for attempt in job.attempts]
    return WebError(first.code, cause, fix or first.fix, attempts=attempts)
