"""The folder in which a notebook runs: itself, what git tracks and what the user names."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from webmagic.archives.runs.isolate import LARGE, LARGE_LIST
from webmagic.errors import Code, WebError

_LARGE_BYTES = 16_000_000
_NAMED = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|([^\s'":,]+)""")
_IS_ABSENT = re.compile(
    r"no (?:such|module|file)|not ?found|exist|(?:not|to) (?:open|read|find)", re.I
)
_MODULE = re.compile(r"No module named '(\w+)")


class CleanFolder:
    """Lasts for one execution. Files are known by their real paths."""

    def __init__(
        self, scratch: Path, notebook: Path, named: Iterable[Path], archive: Iterable[Path]
    ) -> None:
        self._notebook, self._scratch, left_out = notebook, scratch, list(archive)
        tracked = [notebook, *_tracked(notebook.parent)]
        self._named = set(_files_in(named, left_out))
        files = {*_files_in(tracked, left_out), *self._named}
        self.root = Path(os.path.commonpath([file.parent for file in files]))
        self.copied_root = scratch / "work" / self.root.name
        self.path = self.copy_of(notebook.parent)
        (scratch / LARGE).mkdir()
        self._large: list[bytes] = []
        self._copied = {file: self._copy(file) for file in files}
        for file in self._named:  # the notebook may know one of these as ~/...
            if file.is_relative_to(Path.home()) and not file.is_relative_to(notebook.parent):
                link = scratch / "home" / file.relative_to(Path.home())
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(self.copy_of(file))
        (scratch / LARGE_LIST).write_bytes(b"\0".join(self._large))

    def copy_of(self, real: Path) -> Path:
        return self.copied_root / real.relative_to(self.root)

    def _copy(self, file: Path) -> int:
        copy, within = self.copy_of(file), file.relative_to(self.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            # Through a link of the user's, a write would pass the overlay and reach the original.
            is_large = file.stat().st_size > _LARGE_BYTES and file.resolve() == file
            if is_large and file != self._notebook and os.name == "posix":
                copy.symlink_to(self._scratch / LARGE / within)
                self._large.append(bytes(within))
            else:
                shutil.copy2(file, copy)
        except OSError as error:
            cause = f"Cannot copy {file} to a clean folder: {error.strerror}."
            raise WebError(Code.INVALID_INPUT, cause, "Check the file, and TMPDIR.") from None
        written = copy.lstat().st_mtime_ns
        if os.name == "posix":
            os.utime(copy, ns=(0, written), follow_symlinks=False)  # so that a read shows
        return written

    def needed(self) -> set[Path]:
        """Return the files that were named or read. Where the disk does not say, that is all."""
        probe = self._scratch / LARGE_LIST
        os.utime(probe, (0, 1))
        probe.read_bytes()
        shows_reads = probe.stat().st_atime > 0

        def is_unread(copy: Path) -> bool:
            return shows_reads and os.path.lexists(copy) and copy.lstat().st_atime == 0

        read = {file for file in self._copied if not is_unread(self.copy_of(file))}
        return (read | self._named) - {self._notebook}

    def written(self) -> list[str]:
        names = []
        for folder, _, files in os.walk(self.copied_root):
            for copy in (Path(folder, name) for name in files if "__pycache__" not in folder):
                real = self.root / copy.relative_to(self.copied_root)
                if not copy.is_symlink() and self._copied.get(real) != copy.stat().st_mtime_ns:
                    names.append(name_of(real, self._notebook.parent))
        return sorted(names)

    def missed_in(self, message: str) -> str | None:
        """Return a file that an error names, if the user has it and this folder does not."""
        if not _IS_ABSENT.search(message):
            return None
        modules = [name + ending for name in _MODULE.findall(message) for ending in (".py", "")]
        message = message.replace(os.fspath(self.copied_root), os.fspath(self.root))
        for name in [*modules, *map("".join, _NAMED.findall(message))]:
            real = Path(os.path.normpath(self._notebook.parent / name))
            if real.is_relative_to(home := self._scratch / "home"):
                is_absent, real = not os.path.exists(real), Path.home() / real.relative_to(home)
            elif real.is_relative_to(self.root):
                is_absent = not os.path.exists(self.copy_of(real))
            else:
                is_absent = not os.path.isabs(name) and name.strip("./") != ""
            if is_absent and os.path.exists(real):
                return os.fspath(real)
        return None


def name_of(file: Path, folder: Path) -> str:
    """From outside the user's home, a relative path into it would spell out the user's name."""
    if file.is_relative_to(Path.home()) and not folder.is_relative_to(Path.home()):
        return f"~/{file.relative_to(Path.home()).as_posix()}"
    return Path(os.path.relpath(file, folder)).as_posix()


def _tracked(folder: Path) -> list[Path]:
    command = ["git", "ls-files", "-z", "--recurse-submodules", ":/"]
    try:
        listed = subprocess.run(command, cwd=folder, capture_output=True).stdout
    except OSError:  # no git
        return []
    return [Path(os.path.normpath(folder / os.fsdecode(one))) for one in listed.split(b"\0") if one]


def _files_in(paths: Iterable[Path], left_out: list[Path]) -> Iterator[Path]:
    for path in paths:
        if any(path.is_relative_to(one) for one in left_out):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.parent.resolve().is_relative_to(path.resolve()):
            inside = (one for one in path.iterdir() if one.name not in (".git", "__pycache__"))
            yield from _files_in(inside, left_out)
