"""A scratch folder that goes, with every process of its run, even if its owner is killed.

As a script, this waits for its standard input to close, and then cleans up.
"""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

_LONGEST_PARENT = 50  # characters; the kernel's sockets go in it, and their paths end at 104


@contextlib.contextmanager
def scratch_folder(variable: str) -> Iterator[Path]:
    """The run's processes are known by having the folder's path in this environment variable."""
    is_too_long = os.name == "posix" and len(tempfile.gettempdir()) > _LONGEST_PARENT
    folder = tempfile.TemporaryDirectory(
        prefix="webmagic-run-", dir="/tmp" if is_too_long else None, ignore_cleanup_errors=True
    )
    path = os.path.realpath(folder.name)
    command = [sys.executable, "-P", __file__, variable, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True), folder:
        try:
            yield Path(path)
        finally:
            _end_processes(variable, path)


def _end_processes(variable: str, folder: str) -> None:
    """A process group would miss `!` commands, which get a session of their own, and orphans."""
    import psutil

    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(variable) == folder:
                found |= {process, *process.children(recursive=True)}
    for process in found:
        with contextlib.suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    sys.stdin.read()
    if os.path.exists(sys.argv[2]):
        import shutil
        import time

        for _ in range(2):  # a dying process may still start another, or write a file
            _end_processes(*sys.argv[1:])
            time.sleep(0.1)
            shutil.rmtree(sys.argv[2], ignore_errors=True)
