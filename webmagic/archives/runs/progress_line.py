"""One line that says how far a run has got, and goes when it ends."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from webmagic.capture.activity import running_shell
from webmagic.frames.views import markup
from webmagic.text import one_line


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    shown, handle = "", None

    def show(text: str) -> None:
        nonlocal shown, handle
        if text == shown:
            return
        shown = text
        if hasattr(running_shell(), "kernel"):
            from IPython.display import DisplayHandle

            draw: Any = handle.update if handle else (handle := DisplayHandle()).display
            bundle = markup.status_output([(text, "")])
            draw(bundle, raw=True, metadata={"webmagic": {"hashes": []}})
        elif sys.stderr.isatty():
            print(f"\r\x1b[K{one_line(text, 78)}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        show("")
