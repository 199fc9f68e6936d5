"""The part of a run that lives in the notebook's kernel. It is imported first, so it is light."""

from __future__ import annotations

import contextlib
import os
import platform
import re
import sys
from pathlib import Path
from typing import Any

import msgspec

from webmagic.broker import notebook_state, uses
from webmagic.broker.uses import Use
from webmagic.errors import Code, WebError
from webmagic.request.identity import placeholders_sent
from webmagic.text.option_names import using_flags
from webmagic.text.urls import is_web_url

SCRATCH = "WEBMAGIC_RUN"  # the variable that names a run's scratch folder, in all its processes
RUNNING = "WEBMAGIC_RUNNING"  # the names of the notebooks being run, outermost first, after "/"
PLAN, REPORT, CALLED_ITSELF = "plan.json", "report.json", "called-itself"


class Plan(msgspec.Struct, kw_only=True):
    """What the kernel is told."""

    named: str  # the archive's absolute path or its address, as the notebook would name it
    archive: str  # the folder or zip to open for that
    is_explicit: bool  # it stands for whichever archive the notebook opens
    offline: bool
    allow: list[str]
    ignore: list[str]
    folder: str  # the real notebook's
    home: str
    uses_flags: bool = False  # in its messages, as the command does
    packages: list[str] | None = None  # whose versions are wanted; None for all that are imported


class Report(msgspec.Struct, kw_only=True):
    """What the kernel tells, after each cell."""

    faults: list[str] = []
    used: list[Use] = []
    # The rest holds for the run so far.
    opened: str = ""  # the first archive that the notebook itself asked for
    allow: list[str] = []
    ignore: list[str] = []
    placeholders: set[str] = set()  # of the secrets that requests have sent
    versions: dict[str, str] = {}


class KernelRun:
    """One for the life of the kernel, as `notebook_state.run`."""

    def __init__(self) -> None:
        self._scratch = Path(os.environ[SCRATCH])
        self._plan = plan = msgspec.json.decode((self._scratch / PLAN).read_bytes(), type=Plan)
        self._report = Report(allow=plan.allow, ignore=plan.ignore)
        self._clean_folder, self._empty_home = os.getcwd(), os.path.expanduser("~")
        self.folder = plan.folder
        self.used: dict[Use, str] = {}

    def start(self, package: Any) -> None:
        notebook_state.run = self
        with using_flags() if self._plan.uses_flags else contextlib.nullcontext():
            package.archive(None)

    def opening(
        self, path: Any, allowed: tuple[str, ...], ignored: Any
    ) -> tuple[Any, bool, tuple[str, ...], tuple[str, ...]]:
        """Return what a call of `archive` is to open, whether offline, and with which flags."""
        plan, report = self._plan, self._report
        report.allow = sorted({*report.allow, *allowed})
        report.ignore = sorted({*report.ignore, *ignored})
        if path is None:  # closing it would let the next request go unseen
            path = plan.archive
        elif isinstance(path, str | os.PathLike) and (given := os.fspath(path)).strip():
            path = plan.named if plan.is_explicit else self._outside(given)
            if not (report.opened or Path(path).is_relative_to(self._scratch)):
                report.opened = path
                if path != plan.named:
                    raise WebError(Code.ABORTED, "The run must start again, with this archive.")
            path = plan.archive if path == plan.named else path
            self._link(given, path)
        return path, plan.offline, tuple(report.allow), tuple(report.ignore)

    def _link(self, given: str, archive: str) -> None:
        """Make the archive appear where it was named, for a later `verify` or `pack` to find."""
        link = Path(os.path.abspath(os.path.expanduser(given)))
        if link.is_relative_to(self._scratch) and os.path.exists(archive):
            with contextlib.suppress(OSError):  # it is there already, or Windows allows no links
                link.with_suffix(".zip" if os.path.isfile(archive) else link.suffix).symlink_to(
                    archive
                )

    def _outside(self, given: str) -> str:
        """Return the path that this would be, had the notebook run where it is."""
        if is_web_url(given):
            return given
        path = Path(os.path.abspath(expanded := os.path.expanduser(given)))
        if path.is_relative_to(self._empty_home):
            return os.fspath(self._plan.home / path.relative_to(self._empty_home))
        if os.path.isabs(expanded) and not path.is_relative_to(self._scratch / "work"):
            return os.fspath(path)
        return os.path.abspath(Path(self.folder, os.path.relpath(path, self._clean_folder)))

    def report(self, *, is_last: bool = False) -> None:
        report = self._report
        report.faults, report.used = uses.take_faults(), list(self.used)
        self.used.clear()
        if is_last:
            report.versions = _versions(self._plan.packages)
            report.placeholders = set(placeholders_sent)
        (self._scratch / REPORT).write_bytes(msgspec.json.encode(report))


def calls_itself(*paths: object) -> bool:
    """Say whether a notebook that is being run asks about itself. If so, its cell is marked."""
    running = os.environ.get(RUNNING, "").split("/")[1:]
    if not any(os.path.basename(str(path)) in running for path in paths):
        return False
    Path(os.environ[SCRATCH], CALLED_ITSELF).touch()
    return True


def _versions(names: list[str] | None) -> dict[str, str]:
    from importlib import metadata

    if names is None:
        names = sorted({one.name for one in metadata.distributions() if _is_imported(one)})
    versions = {"python": platform.python_version()}
    for name in names:
        with contextlib.suppress(metadata.PackageNotFoundError, ValueError):
            versions.setdefault(name, metadata.version(name))
    return versions


def _is_imported(package: Any) -> bool:
    """`packages_distributions` would look at every installed file, which takes seconds."""
    listed = package.read_text("top_level.txt") or package.read_text("RECORD") or ""
    return not sys.modules.keys().isdisjoint(re.findall(r"(?m)^\w+(?![\w-])", listed))
