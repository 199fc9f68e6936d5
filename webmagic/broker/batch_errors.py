"""When a finished batch is an error, and when it is a table with some failures in it."""

from __future__ import annotations

from webmagic.broker.runtime.job import Job, Report
from webmagic.errors import WebError, warn
from webmagic.text import first_few, one_line
from webmagic.text.option_names import spell

_NAMED = 5


def error_of(job: Job) -> WebError:
    assert job.error
    return WebError(job.error.code, job.error.cause, job.error.fix, attempts=job.attempts)


def raise_if_any_failed(report: Report, *, keep_going: bool) -> None:
    """For an operation whose failures have no row. `keep_going` turns some into a warning."""
    if failed := [job for job in report.jobs if job.error]:
        raise_if_all_failed(report)
        if not keep_going:
            go_on = spell("keep_going", True)
            fix = f"The rest are stored: run it again to resume, or add {go_on}."
            if report.mode.refresh:  # which would ask for them all again
                fix = f"The rest are stored. Refresh only those that failed, or add {go_on}."
            raise _summary(failed, report, fix)
        warn(f"{_summary(failed, report).cause} The table has the rest.")


def raise_if_all_failed(report: Report) -> None:
    if report.jobs and all(job.error for job in report.jobs):
        raise _summary(report.jobs, report)


def _summary(failed: list[Job], report: Report, fix: str = "") -> WebError:
    first = error_of(failed[0])
    if len(report.jobs) == 1:
        return first
    names = first_few([f'"{one_line(job.request.redacted, 50)}"' for job in failed], _NAMED)
    cause = f"{len(failed):,} of {len(report.jobs):,} {report.operation.plural} failed: {names}. "
    cause += f"The first: {first.cause}" if len(failed) > 1 else first.cause
    attempts = [attempt for job in failed for attempt in job.attempts]
    return WebError(first.code, cause, fix or first.fix, attempts=attempts)
