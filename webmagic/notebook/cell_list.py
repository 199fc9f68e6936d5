"""Ending each cell with the list of what it used, so that the saved notebook can be verified."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from webmagic.broker import notebook_state

if TYPE_CHECKING:
    from webmagic.broker.runtime.job import Report
    from webmagic.broker.uses import Use

_FILES_NAMED = 3  # more than these share one line


def install(shell: Any) -> None:
    cells = CellList(shell)
    shell.events.register("pre_run_cell", cells.start)
    shell.events.register("post_run_cell", cells.finish)
    notebook_state.note_answers = cells.note_answers


class CellList:
    """Follows one shell's cells for as long as the extension is loaded.

    The list travels in the metadata of one last output. That shows the status of `open` and
    `tables`, which have no table of ours to show it, and is otherwise blank.
    """

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._folder = getattr(shell, "starting_dir", None) or os.getcwd()
        if notebook_state.run:  # which has a scratch folder for the notebook's own
            self._folder = notebook_state.run.folder
        self._depth = 0
        self._status_lines: dict[Use, str] = {}

    def start(self, info: object = None) -> None:
        from webmagic.broker import worker_mailbox

        self._depth += 1
        notebook_state.cell += 1
        worker_mailbox.publish()

    def note_answers(self, report: Report) -> None:
        from webmagic.broker import uses

        uses.note_answers(report)
        if report.mode.need_body and len(self._status_lines) <= _FILES_NAMED:
            from webmagic.frames.views.status_line import status_line

            job = report.jobs[0]
            if job.done and (use := uses.use_of(report, job)):
                self._status_lines.setdefault(use, status_line(report))

    def finish(self, result: Any = None) -> None:
        from webmagic.broker import uses

        self._depth = max(self._depth - 1, 0)
        if self._depth:
            return  # a cell within a cell, whose outputs %%capture would swallow
        used, known = uses.take(), self._status_lines
        self._status_lines = {}
        if notebook_state.run:
            notebook_state.run.used.update(used)
        if used:
            failed = result is not None and not result.success
            self._show(used, [] if failed else _lines(used, known))

    def _show(self, used: dict[Use, str], lines: list[tuple[str, str]]) -> None:
        from webmagic.citations.manuscripts.used_list import as_metadata

        if not (lines or hasattr(self._shell, "kernel")):
            return  # a terminal saves nothing
        metadata = as_metadata(used, self._folder)
        self._shell.display_pub.publish(_bundle(lines), {"webmagic": metadata})


def _lines(used: dict[Use, str], known: dict[Use, str]) -> list[tuple[str, str]]:
    """Return each line's text, and the hash that follows it."""
    opened = [use for use in used if use.as_bytes]
    if len(opened) <= _FILES_NAMED and all(use in known for use in opened):
        return [(known[use], use.hash) for use in opened]
    from webmagic.frames.views.status_line import tally
    from webmagic.text import count

    sources = tally(used[use] for use in opened)
    places = tally(
        f"archived in {os.path.basename(use.archive or '')}" if use.recording else "not archived"
        for use in opened
    )
    parts = [f"{count(len(opened), 'file')} asked for", sources, places]
    return [(" · ".join(parts), opened[0].hash if len(opened) == 1 else "")]


def _bundle(lines: list[tuple[str, str]]) -> dict[str, str]:
    if not lines:
        # With no data at all, nbconvert would warn of an output that it cannot show.
        return {"text/plain": "", "text/html": "<span hidden></span>"}
    from webmagic.frames.views import markup

    return markup.status_output(lines)
