"""The one line that says how a batch went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from webmagic.broker.runtime.job import Job, Report
from webmagic.text import count, duration, one_line


def status_line(report: Report) -> str:
    jobs = report.jobs
    done = [job for job in jobs if job.done]
    searching = jobs[0].ask.kind == "search"
    if not report.finished:
        verb = "Searching" if searching else "Fetching"
        progress = f" {len(done):,} of {len(jobs):,} done" if len(jobs) > 1 else ""
        return f"{verb}…{progress} · {int(report.seconds)} s"
    answered = [job for job in done if not job.error]
    parts = [
        _tally(job.provider for job in answered),
        _results(answered, len(jobs)) if searching else _pages(done),
        _tally(job.source for job in answered or done),
    ]
    if passed := dict.fromkeys(name for job in answered for name in job.passed_over):
        parts.append(f"after trying {', '.join(passed)}")
    if len(jobs) > 1 and len(done) < len(jobs):
        parts.append(f"{len(jobs) - len(done):,} not done")
    parts += [_archival(report, done), duration(report.seconds)]
    return one_line(" · ".join(filter(None, parts)))


def _tally(names: Iterable[str]) -> str:
    counts = Counter(names)
    if len(counts) == 1:
        return next(iter(counts))
    return ", ".join(f"{number:,} {name}" for name, number in counts.most_common())


def _results(answered: list[Job], asked: int) -> str:
    found = [job.snapshot.data for job in answered if job.snapshot]
    rows = sum(len(data["rows"]) for data in found)
    totals = [data.get("total") for data in found]
    summary = count(rows, "result") if rows else "no results"
    if totals and None not in totals and (total := sum(filter(None, totals))) > rows:
        summary = f"{rows:,} of {total:,} results"
    if asked == 1:
        return summary if answered else "failed"
    empty = sum(not data["rows"] for data in found)
    summary += f" for {count(len(found), 'search', 'searches')}"
    summary += f", {empty:,} with none" if empty and rows else ""
    return summary + (f", {asked - len(found):,} unanswered" if len(found) < asked else "")


def _pages(done: list[Job]) -> str:
    outcomes = Counter(job.snapshot.outcome for job in done if job.snapshot)
    others = [f"{n:,} {name.replace('_', ' ')}" for name, n in outcomes.items() if name != "ok"]
    return ", ".join([f"{count(outcomes['ok'], 'page')} read", *others])


def _archival(report: Report, done: list[Job]) -> str:
    archived = sum(job.archived for job in done)
    if not archived:
        return "not archived"
    share = "" if archived == len(done) else f"{archived:,} of {len(done):,} "
    said = f"{share}archived in {report.archive_name}"
    if any(job.pin_kept for job in done):
        said += " beside the pinned version (--repin moves the pin)"
    if any(job.drifted for job in done):
        said += " under other settings than today's (--repin asks again)"
    return said
