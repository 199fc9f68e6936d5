"""Telling a panel when the kernel is busy, and when what it shows may have changed."""

from __future__ import annotations

import contextlib
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from webmagic.notebook.panel.panel import Panel

_POLL_SECONDS = 1
# Running the cell again leaves its old panel behind, unseen, and the kernel is not told.
_MOST_PANELS = 3


class Follower:
    """One panel's hooks in the shell, and its thread that watches the files.

    It lives until the panel is closed or retired, as the oldest panel is when there are too many,
    and as all are when the extension is unloaded.
    """

    def __init__(self, panel: Panel, shell: Any, paths: list[Path]) -> None:
        self._panel = panel
        self._events = shell.events
        self._paths = paths
        self._stopped = threading.Event()
        # Cells nest, under %%capture or %run. The one that makes the panel is already running.
        self._running_cells = int(shell.displayhook.exec_result is not None)
        self._hooks = {"pre_run_cell": self._before_cell, "post_run_cell": self._after_cell}

    def start(self) -> None:
        for event, hook in self._hooks.items():
            self._events.register(event, hook)
        owners = (getattr(hook, "__self__", 0) for hook in self._events.callbacks["pre_run_cell"])
        for older in [one for one in owners if isinstance(one, Follower)][:-_MOST_PANELS]:
            older._panel.retire()
        self._panel.set_waiting(self._running_cells > 0)
        threading.Thread(target=self._watch, name="webmagic-panel-files", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        for event, hook in self._hooks.items():
            # A new list, since the shell may be going through the old one.
            self._events.callbacks[event] = [
                other for other in self._events.callbacks[event] if other != hook
            ]

    def _before_cell(self, *_: object) -> None:
        self._running_cells += 1
        self._panel.set_waiting(True)

    def _after_cell(self, *_: object) -> None:
        self._running_cells = max(0, self._running_cells - 1)
        if not self._running_cells:
            try:
                self._panel.refresh()
            finally:
                self._panel.set_waiting(False)

    def _watch(self) -> None:
        seen = None
        while not self._stopped.wait(_POLL_SECONDS):
            if self._after_cell not in self._events.callbacks["post_run_cell"]:
                self._panel.retire()  # the extension was unloaded
            elif not self._running_cells:
                now = list(map(_version_of, self._paths))
                if now != seen or self._panel.is_counting_down:
                    seen = now
                    self._panel.refresh(count_usage=False)


def _version_of(path: Path) -> tuple[int, ...] | None:
    with contextlib.suppress(OSError):
        found = path.stat()
        return found.st_ino, found.st_mtime_ns, found.st_size
    return None
