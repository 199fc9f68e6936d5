"""Running a notebook once, from top to bottom, in a new kernel."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import os
import re
import shlex
import sys
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from importlib import import_module
from itertools import groupby
from pathlib import Path
from string import Template
from typing import Any

import msgspec
import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from webmagic.archives.runs import in_kernel, isolate, kernel_environment, output_lines
from webmagic.archives.runs.clean_folder import CleanFolder
from webmagic.archives.runs.in_kernel import Plan, Report
from webmagic.archives.runs.janitor import scratch_folder
from webmagic.archives.runs.saved_notebook import SavedNotebook
from webmagic.broker.uses import Use
from webmagic.config.folders import Folders
from webmagic.errors import Code, WebError
from webmagic.net.own_environment import own_environment
from webmagic.storage.archive import Archive
from webmagic.text import duration, one_line
from webmagic.text.credentials import MASK
from webmagic.text.option_names import spell

LIMIT = "WEBMAGIC_CELL_SECONDS"
_HOUR = 3600
_REOPEN = re.compile(r"To record it, open its folder without \S+")  # advice for a live kernel
_IMPORT = "__import__('importlib').import_module('webmagic.{}')"  # leaves no name behind
_START = f"{_IMPORT.format('archives.runs.in_kernel')}.KernelRun().start(__import__('webmagic'))"
_RUN = f"{_IMPORT.format('broker.notebook_state')}.run"


@dataclass
class Execution:
    """What one run of a notebook did. Cells are known by their numbers."""

    cells: dict[int, Any] = field(default_factory=dict)  # those that ran, with their outputs
    failure: tuple[int, str] | None = None  # the cell that ended it, and why
    unchecked: dict[int, str] = field(default_factory=dict)  # why a cell cannot be compared
    report: Report = field(default_factory=Report)
    used: set[Use] = field(default_factory=set)
    needed: set[Path] = field(default_factory=set)
    written: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    network_cut: bool = False


@dataclass
class Executor:
    """Runs one notebook as often as a call of `record` or `replay` needs, one run at a time."""

    notebook: SavedNotebook
    folders: Folders
    secrets: Collection[str]
    progress: Callable[[str], None]
    files: list[Path] = field(default_factory=list)
    placeholders: Mapping[str, str] = field(default_factory=dict)

    def run(self, plan: Plan, doing: str) -> Execution:
        spec = self.notebook.kernel_spec()
        self.progress(f"{doing}: starting the kernel")
        with scratch_folder(in_kernel.SCRATCH) as scratch, ThreadPoolExecutor(1) as thread:
            kernel = _Kernel(self, plan, scratch, spec)
            # On a thread and loop of its own, since a caller's kernel is running its loop.
            running = thread.submit(contextvars.copy_context().run, asyncio.run, kernel.run())
            try:
                import_module("webmagic.archives.runs.run_table")  # pandas, while the kernel starts
                while not wait([running], 0.1).done:
                    if number := kernel.running_cell:
                        last = max(self.notebook.cells)
                        self.progress(f"{doing}: cell {number} of {last}")
            finally:
                kernel.is_stopped = True
            return running.result()


class _Manager(AsyncKernelManager):
    isolation: list[str]

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        command = super().format_kernel_cmd(extra_arguments)
        return [sys.executable, "-I", "-S", isolate.__file__, *self.isolation, *command]


class _Kernel:
    """One execution in progress. The caller's thread only reads its cell, and stops it."""

    def __init__(self, executor: Executor, plan: Plan, scratch: Path, spec: Any) -> None:
        self.running_cell, self.is_stopped = 0, False
        self._plan, self._scratch, self._done = plan, scratch, Execution()
        self._notebook = notebook = executor.notebook
        archive = [Path(plan.named), Path(plan.archive), Path(f"{plan.named}.zip")]
        self._folder = folder = CleanFolder(scratch, notebook.path, executor.files, archive)
        if not os.path.exists(plan.archive):
            empty = Archive.open(scratch / "empty" / Path(plan.archive).name, create=True)
            plan = msgspec.structs.replace(plan, archive=empty.location)
        plan.uses_flags = spell("files") != "files"
        (scratch / in_kernel.PLAN).write_bytes(msgspec.json.encode(plan))
        self._variables = self._environment(executor, spec.env)
        self._stand_ins = {
            os.fspath(folder.path): output_lines.FOLDER,
            os.fspath(folder.copied_root): output_lines.PROJECT,
            os.fspath(scratch / isolate.LARGE): output_lines.PROJECT,
            os.fspath(scratch / "home"): output_lines.HOME,
            os.fspath(scratch / "tmp"): output_lines.TEMPORARY,
            os.fspath(scratch): output_lines.TEMPORARY,
        } | dict.fromkeys(sorted(executor.secrets, key=len, reverse=True), MASK)
        self._manager = manager = _Manager(kernel_name=notebook.kernel_name, shutdown_wait_time=3)
        manager.isolation = [str(scratch), "cut" if plan.offline else "online", str(folder.root)]
        manager.connection_file = os.fspath(scratch / "kernel.json")
        if os.name == "posix":  # sockets in files still work when the network is cut
            manager.transport, manager.ip = "ipc", os.fspath(scratch / "k")
        assert manager.kernel_spec
        manager.kernel_spec.env = {}  # already applied, before the home changed
        new: Any = nbformat.v4
        cells = [new.new_code_cell(source) for source in notebook.code]
        self._client = NotebookClient(
            new.new_notebook(cells=cells),
            manager,
            allow_errors=True,
            record_timing=False,
            timeout=_limit(),
            raise_on_iopub_timeout=True,
            iopub_timeout=_HOUR,  # a busy machine may lag far behind a cell's output
        )

    def _environment(self, executor: Executor, of_kernel: Mapping[str, str]) -> dict[str, str]:
        own, scratch = own_environment(), self._scratch
        own |= {name: Template(value).safe_substitute(own) for name, value in of_kernel.items()}
        variables = kernel_environment.with_empty_home(own, scratch) | {
            in_kernel.SCRATCH: os.fspath(scratch),
            in_kernel.RUNNING: f"{own.get(in_kernel.RUNNING, '')}/{self._notebook.path.name}",
            "PWD": os.fspath(self._folder.path),
        }
        if self._plan.offline:
            return kernel_environment.for_replay(variables, scratch, executor.placeholders)
        return kernel_environment.for_recording(variables, scratch, executor.folders)

    async def run(self) -> Execution:
        work = asyncio.create_task(self._run())
        try:
            while not (work.done() or self.is_stopped):
                await asyncio.wait([work], timeout=0.1)
            work.cancel()
            await work
        finally:
            if self._manager.has_kernel:
                await self._manager.shutdown_kernel()
            if self._client.kc:
                self._client.kc.stop_channels()
        done, folder = self._done, self._folder
        done.needed, done.written = folder.needed(), folder.written()
        done.network_cut = (self._scratch / isolate.NETWORK_CUT).exists()
        for cell in done.cells.values():  # only now, as a later cell may update an earlier output
            cell.outputs = nbformat.from_dict(self._tidied(cell.outputs))
        return done

    async def _run(self) -> None:
        await self._start()
        done = self._done
        for index, (number, saved) in enumerate(self._notebook.cells.items()):
            if "skip-execution" in _tags(saved):
                done.unchecked[number] = "It is tagged skip-execution."
                continue
            self.running_cell = number
            cell = done.cells[number] = self._client.nb.cells[index]
            try:
                await self._client.async_execute_cell(cell, index)
                await self._hear()
            except CellTimeoutError:
                reason = f"It ran for over {duration(_limit())}. Set {LIMIT} to allow longer."
                done.failure = number, reason
                return
            except DeadKernelError:
                done.failure = number, "The kernel died."
                return
            if reason := self._why_it_failed(number, saved, cell):
                done.failure = number, self._hidden(reason)
                break
        with contextlib.suppress(DeadKernelError):
            await self._hear(is_last=True)

    async def _start(self) -> None:
        name, log = self._notebook.kernel_name, self._scratch / "kernel.log"
        with log.open("wb") as output:
            await self._client.async_start_new_kernel(
                cwd=os.fspath(self._folder.path), env=self._variables, stdout=output, stderr=output
            )
        kernel = self._client.kc = self._manager.client()
        kernel.start_channels()
        kernel.allow_stdin = False
        try:
            await kernel.wait_for_ready(timeout=120)
            error = await self._call(_START)
        except RuntimeError:
            said = log.read_bytes().decode(errors="replace").strip().rpartition("\n")[2]
            cause = f"The kernel {name} did not start. {self._hidden(one_line(said, 300))}"
            raise WebError(Code.INVALID_INPUT, cause, "Check that it starts in Jupyter.") from None
        if error:
            cause = f"The kernel {name} cannot start capture: {self._hidden(error)}."
            fix = "Run `%pip install --upgrade jupyter-webmagic` in that kernel."
            raise WebError(Code.INVALID_INPUT, cause, fix if "No module" in error else "")

    async def _call(self, code: str) -> str:
        """Run code of ours, with no output and no execution count. Return its error, if any."""
        assert self._client.kc
        reply = await self._client.async_wait_for_reply(self._client.kc.execute(code, silent=True))
        content = reply["content"] if reply else {}
        return "" if content.get("status") == "ok" else str(content.get("evalue", "no reply"))

    async def _hear(self, *, is_last: bool = False) -> None:
        done, file = self._done, self._scratch / in_kernel.REPORT
        if error := await self._call(f"{_RUN}.report(is_last={is_last})"):
            done.report.faults = [f"Capture could not say what this cell did: {error}"]
            return
        done.report = msgspec.json.decode(file.read_bytes(), type=Report)
        done.used.update(done.report.used)

    def _why_it_failed(self, number: int, saved: Any, cell: Any) -> str:
        done, reasons = self._done, list(self._done.report.faults[:3])
        with contextlib.suppress(FileNotFoundError):
            (self._scratch / in_kernel.CALLED_ITSELF).unlink()
            done.unchecked[number] = "It checks this notebook, which is skipped during a run."
        if self._plan.offline and any(use.asked == "unarchived" for use in done.report.used):
            reasons.append("It used an answer that is in no archive.")
        errors = output_lines.errors_of({"outputs": self._tidied(cell.outputs)})
        expected = output_lines.errors_of(saved) if "raises-exception" in _tags(saved) else []
        lines = output_lines.lines_of(cell)
        if errors and output_lines.with_stand_ins(expected, errors) != errors:
            raised = errors[-1].removeprefix("WebError: ")
            reasons += [one_line(errors[-1], 600)] * all(raised not in one for one in reasons)
            if missed := self._folder.missed_in(output_lines.errors_of(cell)[-1]):
                reasons.append(_how_to_bring(missed))
        elif missed := self._folder.missed_in("\n".join(x for x in lines if "No such file" in x)):
            done.notes.append(f"Cell {number} looked for a file. {_how_to_bring(missed)}")
        return _REOPEN.sub("Use `record` to add it to the archive.", "\n".join(reasons))

    def _hidden(self, text: str) -> str:
        for real, stand_in in self._stand_ins.items():
            text = text.replace(real, stand_in)
        return text

    def _tidied(self, outputs: list[Any]) -> list[Any]:
        """Join what was printed in pieces, as Jupyter does, and hide secrets and scratch paths."""
        joined: list[Any] = []
        for stream, group in groupby(outputs, lambda output: output.get("name")):
            run = list(group)
            joined += [{**run[0], "text": "".join(one["text"] for one in run)}] if stream else run
        return [output_lines.with_text_changed(output, self._hidden) for output in joined]


def _how_to_bring(file: str) -> str:
    name = os.path.relpath(file)
    flag = f"files=[{name!r}]" if spell("files") == "files" else f"--with {shlex.quote(name)}"
    return f"{name} is not in the clean folder. Add {flag} to record, or track it in git."


def _tags(cell: Any) -> Any:
    return cell.get("metadata", {}).get("tags", ())


def _limit() -> int:
    given = os.environ.get(LIMIT, str(_HOUR))
    if not given.isdecimal():
        cause = f"{LIMIT} cannot be {given!r}."
        raise WebError(Code.INVALID_INPUT, cause, "Give whole seconds, or 0 for no limit.")
    return int(given)
