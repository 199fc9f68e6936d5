"""Live progress that ends as one status line, in a single output that is updated in place."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from webmagic.broker.runtime.job import Report

_SECONDS_BETWEEN_UPDATES = 0.25

_in_magic = ContextVar("in_magic", default=False)


@contextlib.contextmanager
def always_shown() -> Iterator[None]:
    token = _in_magic.set(True)
    try:
        yield
    finally:
        _in_magic.reset(token)


def watch(report: Report) -> Callable[[], None] | None:
    """Magics always get a status line. Python calls get one for batches, so loops stay quiet."""
    in_cell = threading.current_thread() is threading.main_thread()
    if _in_magic.get() or (in_cell and len(report.jobs) > 1):
        return _Line(report).update
    return None


class _Line:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._handle: Any = None
        self._due = _SECONDS_BETWEEN_UPDATES

    def update(self) -> None:
        from IPython.core.getipython import get_ipython
        from IPython.display import display

        report = self._report
        if not report.finished:
            # A terminal cannot redraw an output, so it gets the last line only.
            if report.seconds < self._due or not hasattr(get_ipython(), "kernel"):
                return
            self._due = report.seconds + _SECONDS_BETWEEN_UPDATES
        bundle, metadata = _output(report)
        if self._handle:
            self._handle.update(bundle, raw=True, metadata=metadata)
        else:
            redrawn = None if report.finished else True
            self._handle = display(bundle, raw=True, metadata=metadata, display_id=redrawn)


def _output(report: Report) -> tuple[dict[str, str], dict[str, Any]]:
    from webmagic.frames.views import markup
    from webmagic.frames.views.status_line import status_line

    status, cited, hashes = status_line(report), "", []
    if report.finished and report.citable:
        hashes = list(dict.fromkeys(snapshot.hash for snapshot in report.snapshots))
        # With no rows, this is the only place to cite the search from.
        if len(hashes) == 1 and not any(report.operation.columns(report.snapshots).values()):
            cited = hashes[0]
    bundle = markup.status_output([(status, cited)])
    if not report.finished and len(report.jobs) > 1:
        done = sum(job.done for job in report.jobs)
        bar = markup.element("progress", value=done, max=len(report.jobs))
        line = markup.line(bar + " " + markup.dim(markup.text(status)), "font-size:12px")
        bundle["text/html"] = str(markup.wrapper(line))
    return bundle, {"webmagic": {"hashes": hashes}}
