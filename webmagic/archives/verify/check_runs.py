"""What may be said of a notebook's replay without running it: what its archive reports."""

from __future__ import annotations

import shlex
from pathlib import Path

from webmagic.archives.runs.recorded_run import FoundRun, find_run, run_files
from webmagic.archives.verify.check_objects import ObjectCheck
from webmagic.archives.verify.check_pins import PinCheck
from webmagic.storage.archive import Archive


def run_of(path: Path, archive: Archive) -> FoundRun | None:
    """Return a document's recorded run, if it is a notebook. Raises if any run is damaged."""
    return find_run(archive, path) if is_notebook(path) and run_files(archive) else None


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def untested(notebook: Path, reason: str = "") -> str:
    name = shlex.quote(str(notebook))
    return (
        f"Whether {notebook} replays is untested{reason and f': since its recorded run, {reason}'}."
        f" To find out, run `webmagic replay {name}`; `webmagic record` also keeps the result."
    )


def replay_remark(notebook: Path, found: FoundRun, objects: ObjectCheck, pins: PinCheck) -> str:
    """Repeat the archive's claim only while everything that the run rested on is as it was."""
    run, archive = found.run, pins.archive
    if found.mismatch:
        return untested(notebook, found.mismatch)
    for use in run.uses(archive):
        if objects.finding(use.hash).status != "ok" or (use.recording and pins.fault_of(use)):
            return untested(notebook, f"{use.hash[:19]} is no longer what {archive.name} replays")
    if changed := run.changed_files(notebook):
        return untested(notebook, f"{changed[0]} has changed or is missing")
    uncut = " The network was not cut." * (not run.network_cut)
    return (
        f"The archive {archive.name} reports that {notebook} replayed on {run.replayed_at[:10]}, "
        f"with this code, these outputs and these pins.{uncut}"
    )
