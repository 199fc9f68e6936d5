"""The one line that says how a batch went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from webmagic.broker.runtime.job import Job, Report
from webmagic.text import count, duration, one_line
from webmagic.text.option_names import spell


def status_line(report: Report) -> str:
    jobs = report.jobs
    done = [job for job in jobs if job.done]
    if not report.finished:
        progress = f" {len(done):,} of {len(jobs):,} done" if len(jobs) > 1 else ""
        if rows := sum(job.rows_so_far for job in jobs):
            progress += f"{',' if progress else ''} {count(rows, 'result')} so far"
        return f"{report.operation.in_progress}…{progress} · {int(report.seconds)} s"
    answered = [job for job in done if not job.error]
    parts = [
        tally(job.provider for job in answered),
        _summary(report, done),
        tally(job.source for job in answered or filter(_was_asked, done)),
    ]
    if passed := dict.fromkeys(name for job in answered for name in job.passed_over):
        parts.append(f"after trying {', '.join(passed)}")
    if len(jobs) > 1 and len(done) < len(jobs):
        parts.append(f"{len(jobs) - len(done):,} not done")
    parts += [_archival(report, done), duration(report.seconds)]
    return one_line(" · ".join(filter(None, parts)))


def _summary(report: Report, done: list[Job]) -> str:
    if not done and len(report.jobs) > 1:
        return ""
    snapshots = [job.snapshot for job in done if job.snapshot]
    summary = report.operation.summary(snapshots, len(done) or 1)
    repeats = len(report.rows) - len(report.jobs)
    return f"{summary}, and {count(repeats, 'repeat')}" if repeats else summary


def _was_asked(job: Job) -> bool:
    """A request that we refused, or could not deliver, was not "live"."""
    return job.source != "live" or any(attempt.sent for attempt in job.attempts)


def tally(names: Iterable[str]) -> str:
    counts = Counter(names)
    if len(counts) == 1:
        return next(iter(counts))
    return ", ".join(f"{number:,} {name}" for name, number in counts.most_common())


def _archival(report: Report, done: list[Job]) -> str:
    archived = sum(job.archived for job in done)
    if not archived:
        return "not archived"
    share = "" if archived == len(done) else f"{archived:,} of {len(done):,} "
    said = f"{share}archived in {report.archive_name}"
    if any(job.pin_kept for job in done):
        said += f" beside the pinned version ({spell('repin', True)} moves the pin)"
    if any(job.other_key for job in done):
        said += ", as recorded with another key"
    if any(job.earlier_identity for job in done):
        said += ", matched by an earlier release's looser rules"
    if any(job.drifted for job in done):
        said += f" under other settings than today's ({spell('repin', True)} asks again)"
    return said
