"""What was captured since the last cell ended, and what was not, for the status line."""

from __future__ import annotations

import sys
from collections import Counter
from typing import Any

from webmagic.broker import uses
from webmagic.broker.runtime.job import Job
from webmagic.errors import warn
from webmagic.frames.views.status_line import tally
from webmagic.text import count, message_line
from webmagic.text.option_names import spell

_NOTES_SHOWN = 10


def running_shell() -> Any:
    """Return IPython's shell, without importing IPython into a plain script."""
    module = sys.modules.get("IPython")
    return module and module.get_ipython()


class Activity:
    """Lasts while an archive captures. Any thread adds to it, and the shell's shows it.

    Where there are no cells, each note is a warning, given once.
    """

    def __init__(self, archive_name: str, *, has_cells: bool) -> None:
        self.has_cells = has_cells
        self._archive_name = archive_name
        self._jobs: list[tuple[str, str, str]] = []  # each one's host, source and hash
        self._notes: Counter[str] = Counter()
        self._remarks: dict[str, None] = {}
        self._has_gone_out = False

    def answered(self, host: str, job: Job) -> None:
        assert job.snapshot
        if self.has_cells:
            self._jobs.append((host, job.source, job.snapshot.hash))
        if job.pin_kept:
            self._remarks["beside the pinned version (webmagic.pin moves the pin)"] = None
        if job.other_key:
            self._remarks["recorded with a key or address other than yours"] = None
        if job.earlier_identity:
            self._remarks["matched by an earlier release's looser rules"] = None
        if job.raced:
            self.note(
                f"{job.request.description}: another process recorded it meanwhile, with another "
                "answer, which is the one that replays. Run this again to get that."
            )
        for notice in job.snapshot.notices:
            self.note(f"{job.request.description}: {notice}")

    def note(self, text: str, *, counted: bool = True) -> None:
        is_new = text not in self._notes
        self._notes[text] += counted or is_new
        if is_new and not self.has_cells:
            warn(text)

    def went_out(self, text: str, *, counted: bool = True, is_fault: bool = True) -> None:
        self._has_gone_out = True
        if is_fault:
            uses.note_escape("unrecorded")
            uses.note_fault(text)
        self.note(text, counted=counted)

    def show(self) -> None:
        if not (self.has_cells and (self._jobs or self._notes)):
            return
        jobs, notes, remarks = self._jobs, self._notes, self._remarks
        self._jobs, self._notes, self._remarks = [], Counter(), {}
        lines = [
            message_line(text + (f" ({times:,} times)" if times > 1 else ""))
            for text, times in list(notes.items())[:_NOTES_SHOWN]
        ]
        if len(notes) > _NOTES_SHOWN:
            lines.append(f"And {len(notes) - _NOTES_SHOWN:,} more such notes.")
        status = self._status(jobs, list(remarks)) if jobs else ""
        self._has_gone_out = False
        _display(status, jobs[0][2] if len(jobs) == 1 else "", lines)

    def _status(self, jobs: list[tuple[str, str, str]], remarks: list[str]) -> str:
        hosts = list(dict.fromkeys(host for host, _, _ in jobs))
        # Nobody may take a cell that also reached the web for one that replayed.
        words = {"replayed": "from the archive"} if self._has_gone_out else {}
        parts = [
            ", ".join(hosts) if len(hosts) <= 2 else count(len(hosts), "host"),
            f"{count(len(jobs), 'request')} captured",
            tally(words.get(source, source) for _, source, _ in jobs),
            f"archived in {self._archive_name}",
        ]
        return message_line(" · ".join([*parts, *remarks]))


def allow_hint(address: str) -> str:
    """Call this with the spelling, of flags or of arguments, in which the archive was opened."""
    if spell("allow") == "allow":
        return f'Add allow=["{address}"] to record it.'
    return f"Add {spell('allow', address)} to record it."


def _display(status: str, digest: str, notes: list[str]) -> None:
    from webmagic.frames.views import markup

    bundle = markup.status_output([(status, digest)] if status else [], notes)
    if shell := running_shell():
        shell.display_pub.publish(bundle, {"webmagic": {"hashes": [digest] if digest else []}})
