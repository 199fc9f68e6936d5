"""`record` and `replay`."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from webmagic.archives.runs.clean_folder import name_of
from webmagic.archives.runs.execution import Execution, Executor
from webmagic.archives.runs.in_kernel import Plan
from webmagic.archives.runs.kernel_environment import secret_names_in
from webmagic.archives.runs.progress_line import progress_line
from webmagic.archives.runs.recorded_run import (
    RecordedRun,
    UsedRecording,
    find_run,
    hash_beside,
    path_beside,
)
from webmagic.archives.runs.saved_notebook import SavedNotebook
from webmagic.broker.open_archive import open_archive, or_its_zip
from webmagic.broker.runtime.home import Home
from webmagic.errors import Code, Interrupted, WebError
from webmagic.request.identity import placeholder_for
from webmagic.request.snapshot import timestamp
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import StrPath
from webmagic.text import first_few, without_user_name
from webmagic.text.credentials import dummy_for, secret_variables
from webmagic.text.option_names import spell
from webmagic.text.urls import is_web_url

if TYPE_CHECKING:  # it imports pandas, which can wait until the kernel is starting
    from webmagic.archives.runs.run_table import RunTable

# Only a first guess. If the notebook turns out to open another archive, the run starts again.
_OPENING = re.compile(
    r"""^[ \t]*%web_archive +(?!-)([^\s"']+)(?: +[-#].*| *)$"""
    r"""|^[^#\n]*\bwebmagic\.archive\(\s*["']([^"'\n]+)["']\s*[,)]""",
    re.MULTILINE,
)
_LISTED = 8


def record(
    home: Home,
    path: StrPath,
    given: StrPath | None,
    allow: Sequence[str],
    ignore: Sequence[str],
    files: Sequence[StrPath],
    *,
    save: bool,
) -> RunTable:
    notebook = SavedNotebook(path)
    notebook.kernel_spec()  # before an archive is made
    named_files = [_existing(file) for file in files]
    with _executor(home, notebook, "What was recorded is kept. ") as executor:
        executor.files, named = named_files, _first_guess(notebook, given)
        for may_restart in (True, False):
            is_new = not os.path.lexists(named)
            archive = _folder_to_record_in(named)
            plan = _plan(notebook, named, archive.location, given, allow, ignore, offline=False)
            live = executor.run(plan, f"Recording {notebook.path.name}")
            if not (may_restart and live.report.opened not in ("", named)):
                break
            if is_new:
                shutil.rmtree(named)
            named = live.report.opened
        return _proved(executor, plan, archive, live, save=save)


def _proved(
    executor: Executor, plan: Plan, archive: Archive, live: Execution, *, save: bool
) -> RunTable:
    from webmagic.archives.runs.comparison import Comparison, row_of_failure
    from webmagic.archives.runs.run_table import Row, RunTable, verdict_of

    notebook, notes, report = executor.notebook, live.notes, live.report
    if live.written:
        notes.append(f"Files that it wrote were discarded: {first_few(live.written, _LISTED)}.")
    if live.failure:
        rows = [
            row_of_failure(live, number) or Row(number, "not compared", "It ran, with no replay.")
            for number in notebook.cells
        ]
        notes.append(f"What was recorded so far is kept in {archive.name}.")
        return RunTable.of(rows, verdict_of(rows, "", "Recording failed", is_cut=None), notes)
    secrets = secret_variables()
    placeholders = {
        name: placeholder
        if name in secrets
        and (placeholder := placeholder_for(secrets[name])) in report.placeholders
        else dummy_for(name)  # since a placeholder is a digest of the secret itself
        for name in sorted({*secrets, *secret_names_in(notebook.code) & set(os.environ)})
    }
    executor.placeholders = placeholders
    plan = msgspec.structs.replace(
        plan, offline=True, allow=report.allow, ignore=report.ignore, packages=[]
    )
    replayed = executor.run(plan, f"Replaying {notebook.path.name}")
    comparison = Comparison(
        live.cells, replayed, lambda: executor.run(plan, "Replaying again"), executor.secrets
    )
    rows = comparison.rows(notebook.cells)
    passed = f"Recorded in {archive.name}, and replayed."
    verdict = verdict_of(
        rows, passed, "Recorded, but its replay failed", is_cut=replayed.network_cut
    )
    if verdict.is_fault:
        # A request to this machine is no fault in itself, but may be why the replay failed.
        said = (
            one.get("data", {}).get("text/plain", "")
            for cell in live.cells.values()
            for one in cell.outputs
        )
        passed_by = re.findall(r"(?m)^Not recorded: .*", "\n".join(said))
        return RunTable.of(rows, verdict, [*notes, *dict.fromkeys(passed_by)])
    needed = sorted(filter(Path.is_file, live.needed | replayed.needed))
    names = [name_of(file, notebook.path.parent) for file in needed]
    run = RecordedRun(
        notebook=notebook.path.name,
        replayed_at=timestamp(),
        network_cut=replayed.network_cut,
        cells=[comparison.recorded_cell(*one) for one in notebook.cells.items()],
        allow=plan.allow,
        ignore=plan.ignore,
        files={name: hash_beside(notebook.path, name) for name in names},
        secret_variables=placeholders,
        recordings=sorted(
            UsedRecording(*use[1:])
            for use in replayed.used
            if use.hash and use.archive == archive.location
        ),
        packages=[f"{name}=={version}" for name, version in report.versions.items()],
    )
    run.keep_in(archive)
    if save:
        notebook.save(live.cells)
        notes.append(f"The new outputs are saved in {notebook.path.name}.")
    elif stale := [
        str(number)
        for (number, saved), cell in zip(notebook.cells.items(), run.cells, strict=True)
        if number in live.cells and not cell.shows(comparison.lines(saved, number))
    ]:
        notes.append(
            f"The saved outputs differ from this run's in {'cells' if stale[1:] else 'cell'} "
            f"{', '.join(stale)}. Add {spell('save', True)} to replace them."
        )
    return RunTable.of(rows, verdict, notes)


def replay(home: Home, path: StrPath, given: StrPath | None) -> RunTable:
    notebook = SavedNotebook(path)
    with _executor(home, notebook) as executor:
        named = _first_guess(notebook, given)
        for may_restart in (True, False):
            plan, run, notes = _prepare_replay(home, executor, named, given)
            replayed = executor.run(plan, f"Replaying {notebook.path.name}")
            if not (may_restart and replayed.report.opened not in ("", named)):
                break
            named = replayed.report.opened
        from webmagic.archives.runs.comparison import Comparison
        from webmagic.archives.runs.run_table import FAULTS, RunTable, verdict_of

        comparison = Comparison(
            notebook.cells,
            replayed,
            lambda: executor.run(plan, "Replaying again"),
            executor.secrets,
            run,
        )
        rows = comparison.rows(notebook.cells, has_outputs=notebook.has_outputs)
    if run and (changed := _changed_packages(run, replayed.report.versions)):
        rows = [
            row._replace(detail=f"{row.detail}\n{changed}") if row.status in FAULTS else row
            for row in rows
        ]
    verdict = verdict_of(rows, "Replayed.", "Replay failed", is_cut=replayed.network_cut)
    return RunTable.of(rows, verdict, [*notes, *replayed.notes])


def _prepare_replay(
    home: Home, executor: Executor, named: str, given: StrPath | None
) -> tuple[Plan, RecordedRun | None, list[str]]:
    notebook, location, run, notes = executor.notebook, named, None, []
    if given is not None or is_web_url(named) or or_its_zip(Path(named)).exists():
        archive = open_archive(
            home, named if is_web_url(named) else or_its_zip(Path(named)), create=False
        )
        found = find_run(archive, notebook.path)
        location, run = os.fspath(archive.path), found.run if found else None
    else:
        notes.append(f"There is no archive at {without_user_name(named)}, so none was used.")
    allow, ignore, files = (run.allow, run.ignore, run.files) if run else ([], [], {})
    plan = _plan(notebook, named, location, given, allow, ignore, offline=True)
    plan.packages = [one.partition("==")[0] for one in run.packages] if run else []
    executor.files = [path_beside(notebook.path, name) for name in files]
    for name in run.changed_files(notebook.path) if run else ():
        state = "has changed" if path_beside(notebook.path, name).is_file() else "is missing"
        notes.append(f"{name}, which the recorded run used, {state}.")
    guessed = {name: dummy_for(name) for name in secret_names_in(notebook.code)}
    executor.placeholders = run.secret_variables if run else guessed
    return plan, run, notes


@contextlib.contextmanager
def _executor(home: Home, notebook: SavedNotebook, kept: str = "") -> Iterator[Executor]:
    try:
        with progress_line() as progress:
            yield Executor(notebook, home.folders, home.known_secrets(), progress)
    except KeyboardInterrupt:
        raise Interrupted(f"Interrupted. {kept}{notebook.path.name} is unchanged.") from None


def _first_guess(notebook: SavedNotebook, given: StrPath | None) -> str:
    """One that the caller gives is found from the caller's folder, as any other argument is."""
    if given is None:
        lines = _OPENING.findall("\n".join(notebook.code))
        name, folder = "".join(lines[0]) if lines else "evidence", notebook.path.parent
    elif isinstance(given, str | os.PathLike) and os.fspath(given).strip():
        name, folder = os.fspath(given), Path.cwd()
    else:
        raise WebError(Code.INVALID_INPUT, "An archive needs a path.", "Try evidence.")
    return name if is_web_url(name) else os.path.abspath(folder / os.path.expanduser(name))


def _plan(
    notebook: SavedNotebook,
    named: str,
    archive: str,
    given: StrPath | None,
    allow: Sequence[str],
    ignore: Sequence[str],
    *,
    offline: bool,
) -> Plan:
    return Plan(
        named=named,
        archive=archive,
        is_explicit=given is not None,
        offline=offline,
        allow=list(allow),
        ignore=list(ignore),
        folder=os.fspath(notebook.path.parent),
        home=os.path.expanduser("~"),
    )


def _folder_to_record_in(named: str) -> Archive:
    if is_web_url(named) or or_its_zip(Path(named)).is_file():
        cause = f"{os.path.basename(named)} is a packed archive, which cannot be recorded in."
        fix = f"Unzip it, or name a folder with {spell('archive')}."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    return Archive.open(Path(named), create=True)


def _existing(file: StrPath) -> Path:
    if not isinstance(file, str | os.PathLike) or not os.path.exists(os.path.expanduser(file)):
        raise WebError(Code.INVALID_INPUT, f"There is no file or folder {file}.", "Check the path.")
    path = Path(os.path.abspath(os.path.expanduser(file)))
    return path.parent.resolve() / path.name


def _changed_packages(run: RecordedRun, versions: dict[str, str]) -> str:
    recorded = (one.partition("==") for one in run.packages)
    changed = [
        f"{name} {then} → {versions.get(name, 'not installed')}"
        for name, _, then in recorded
        if versions and versions.get(name) != then
    ]
    return f"Changed since the run: {', '.join(changed)}." if changed else ""
