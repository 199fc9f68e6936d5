"""A notebook's run that was shown to replay, as its archive keeps it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import msgspec

from webmagic.archives.runs.output_lines import lines_of, source_of
from webmagic.archives.runs.varying_lines import fits
from webmagic.broker.uses import Asked, Use
from webmagic.citations.manuscripts.open_document import notebook_cells, read_text
from webmagic.storage.archive import RUNS, Archive
from webmagic.storage.atomic_files import write_file
from webmagic.storage.damage import NeedsNewerVersion, check_format, corrupt
from webmagic.storage.trees.folder_reader import FolderTree
from webmagic.text.hashes import PREFIX, hash_of, hash_of_file

FORMAT = 1
_MAX_BYTES = 64_000_000


class RecordedCell(msgspec.Struct, omit_defaults=True):
    code: str
    outputs: str
    varies: list[str] = []  # a pattern, as `varying_lines` makes them

    def shows(self, lines: list[str]) -> bool:
        return fits(lines, self.varies) if self.varies else outputs_digest(lines) == self.outputs


class UsedRecording(msgspec.Struct, frozen=True, order=True):
    asked: Asked
    as_bytes: bool
    hash: str
    recording: str  # its file within requests/, or "" for a read by hash


class RecordedRun(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    notebook: str  # its file's name
    replayed_at: str
    network_cut: bool = False
    cells: list[RecordedCell]  # each code cell that is not blank
    allow: list[str] = []
    ignore: list[str] = []
    files: dict[str, str] = {}  # each one's hash, by its path from the notebook's folder
    secret_variables: dict[str, str] = {}  # each one's placeholder
    recordings: list[UsedRecording] = []
    packages: list[str] = []  # as name==version

    def uses(self, archive: Archive) -> list[Use]:
        return [Use(archive.location, *msgspec.structs.astuple(one)) for one in self.recordings]

    def changed_files(self, notebook: Path) -> list[str]:
        """Return the names of its files that are missing beside this notebook, or have changed."""
        return [
            name for name, digest in self.files.items() if hash_beside(notebook, name) != digest
        ]

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"

    def keep_in(self, archive: Archive) -> None:
        content = self.encode()
        write_file(FolderTree(archive.location).path_to_write(_file_of(content)), content)


class FoundRun(NamedTuple):
    run: RecordedRun
    file: str  # within the archive
    mismatch: str  # what no longer matches, such as "the code of cell 3 has changed", or ""


def code_digest(cell: Mapping[str, Any]) -> str:
    return hash_of(source_of(cell).strip().encode(errors="replace"))


def outputs_digest(lines: list[str]) -> str:
    return hash_of("\n".join(lines).encode())


def path_beside(notebook: Path, name: str) -> Path:
    """Return where one of a run's files is on this machine."""
    folder = Path.home() if name.startswith("~/") else notebook.parent.resolve()
    return Path(os.path.normpath(folder / name.removeprefix("~/")))


def hash_beside(notebook: Path, name: str) -> str:
    """Return the hash of one of a run's files, or "" if it cannot be read."""
    # A stranger's run may name a network share, or a device that never ends.
    with contextlib.suppress(OSError):
        is_relative = not PureWindowsPath(name.removeprefix("~/")).anchor
        if is_relative and (path := path_beside(notebook, name)).is_file():
            with path.open("rb") as file:
                return hash_of_file(file)
    return ""


def code_cells(cells: Sequence[Any]) -> dict[int, Any]:
    """Return those that have code, by their number among all of the notebook's cells."""
    return {
        number: cell
        for number, cell in enumerate(cells, 1)
        if cell["cell_type"] == "code" and source_of(cell).strip()
    }


def run_files(archive: Archive) -> list[str]:
    """List the runs. A sync client's conflict copy has a longer name, and is not one."""
    names = archive.tree.names(RUNS)
    return [f"{RUNS}/{name}" for name in names if name.endswith(".json") and len(name) == 37]


def read_run(archive: Archive, file: str) -> RecordedRun:
    """Raise `CorruptFile` or `NeedsNewerVersion` if it cannot be used."""
    content, where = archive.tree.read(file, _MAX_BYTES) or b"", archive.tree.where(file)
    try:
        check_format(where, msgspec.json.decode(content, type=dict).get("format"), FORMAT)
        if _file_of(content) != file:
            raise corrupt(where, "has been altered")
        return msgspec.json.decode(content, type=RecordedRun)
    except msgspec.DecodeError:
        raise corrupt(where, "is not a recorded run") from None


def find_run(archive: Archive, notebook: Path) -> FoundRun | None:
    """Return the latest run that matches a saved notebook's code and outputs, or else the nearest.

    A run is this notebook's if it has the same name or the same code. One in a later format is
    passed over. Pins and files are the caller's to check, by `uses` and `files`.
    """
    with notebook_cells(notebook, read_text(notebook, errors="strict")) as saved:
        cells = code_cells([cell for _, _, cell in saved])
        shown = {number: (code_digest(cell), lines_of(cell)) for number, cell in cells.items()}
    code, found = [digest for digest, _ in shown.values()], []
    for file in run_files(archive):
        try:
            run = read_run(archive, file)
        except NeedsNewerVersion:
            continue
        has_code = [cell.code for cell in run.cells] == code
        if has_code or run.notebook == notebook.name:
            one = FoundRun(run, file, _mismatch(run, shown))
            found.append(((not one.mismatch, has_code, run.replayed_at, file), one))
    return max(found)[1] if found else None


def _mismatch(run: RecordedRun, shown: Mapping[int, tuple[str, list[str]]]) -> str:
    pairs = list(zip(shown.items(), run.cells, strict=False))
    for (number, (code, _)), recorded in pairs:
        if code != recorded.code:
            return f"the code of cell {number} has changed"
    if len(shown) != len(run.cells):
        return f"cells have been {'added' if len(shown) > len(run.cells) else 'removed'}"
    for (number, (_, lines)), recorded in pairs:
        if not recorded.shows(lines):
            return f"the saved outputs of cell {number} are not those of the run"
    return ""


def _file_of(content: bytes) -> str:
    return f"{RUNS}/{hash_of(content).removeprefix(PREFIX)[:32]}.json"
